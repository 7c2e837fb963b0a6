"""Which inputs a model relies on, and how it responds to them."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd

from fewnodes.models.model import Model
from fewnodes.models.table.assessment import Assessment, error, misses
from fewnodes.models.table.dataset import UNTICKED, Dataset
from fewnodes.models.times import DAY, ORIGIN

SHUFFLED_CELLS, SHUFFLED_ROWS = 40_000, (100, 2000)  # few test rows are shuffled several times
SWEPT_INPUTS, SWEPT_ROWS, SWEPT_POINTS, SWEPT_LEVELS = 6, 100, 30, 12


def importance(data: Dataset, test: Assessment) -> pd.Series:
    """How much the test error rises when one input takes other rows' values, largest first."""
    generator = np.random.default_rng(data.seed)
    count = int(np.clip(SHUFFLED_CELLS // data.X.shape[1], *SHUFFLED_ROWS))
    # On a log scale, the plain error would heed the few largest rows alone.
    log = all(model.log for model, _ in test.parts) and (data.y > 0).all()
    missed = _log_misses if log else misses
    usual, found = [], {name: list[np.ndarray]() for name in data.X}
    for model, rows in test.parts:
        rows = np.resize(generator.permutation(rows), ceil(count * len(rows) / len(test.rows)))
        donors = generator.integers(len(data.y), size=len(rows))
        values, others = (model.encoding.read(data.X.iloc[own]) for own in (rows, donors))
        y, known = data.y.iloc[rows].to_numpy(), [column.name for column in model.encoding.columns]
        usual.append(missed(model, values, y))
        for name, parts in found.items():
            swapped = np.where(np.equal(known, name), others, values)
            parts.append(missed(model, swapped, y) if name in known else usual[-1])
    errors = {name: error(np.concatenate(parts), data.classify) for name, parts in found.items()}
    rises = pd.Series(errors, name=f"rise in test {test.error_label(log)}")
    return (rises - error(np.concatenate(usual), data.classify)).sort_values(ascending=False)


def _log_misses(model: Model, values: np.ndarray, observed: np.ndarray) -> np.ndarray:
    return np.log(observed / model.outputs(values)[:, 0])


def responses(data: Dataset, model: Model, names: Sequence[str]) -> dict[str, pd.DataFrame]:
    """For the first named inputs, the mean output over the rows as each alone sweeps its range."""
    rows = np.random.default_rng(data.seed).permutation(len(data.y))[:SWEPT_ROWS]
    values, curves = model.encoding.read(data.X.iloc[rows]), {}
    known = [column.name for column in model.encoding.columns]
    for name in [name for name in names if name in known][:SWEPT_INPUTS]:
        column = model.encoding.columns[i := known.index(name)]
        levels = [level or UNTICKED for level in column.levels[:SWEPT_LEVELS]]
        grid = np.arange(len(levels)) if levels else np.array(column.knots)
        if not levels:
            few = data.X[name].nunique() == len(grid) == 2
            grid = np.linspace(grid[0], grid[-1], 2 if few else SWEPT_POINTS)
        swept = np.tile(values, (len(grid), 1))
        swept[:, i] = np.repeat(grid, len(values))
        means = model.outputs(swept).reshape(len(grid), len(values), -1).mean(axis=1)
        index = ORIGIN + grid * DAY if column.dates else levels or grid
        curves[name] = pd.DataFrame(means, index, model.classes or [model.target])
    return curves
