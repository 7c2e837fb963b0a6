"""Training the default forecast: networks, blended with a regression and persistence."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from fewnodes.criteria import rmse
from fewnodes.data.scaling import Scale
from fewnodes.models.encoding import Encoding
from fewnodes.models.model import Model
from fewnodes.models.river.calibration import spread
from fewnodes.models.river.features import AMOUNT, LAGS, WINDOW, latest_flow
from fewnodes.models.river.outlook import Outlook, flow_after, parts, step_to, wetness
from fewnodes.models.river.patterns import Patterns, ensemble, held_out_sums
from fewnodes.network import Network

PULL = 0.3  # how firmly a blend is drawn towards the networks alone
# A mean of square roots loses water. Putting it all back overshoots in dry years.
RESTORED = 0.5
TRIAL_MEMBERS = 4  # networks trained to judge a width


def mean_of(name: str, encoding: Encoding, trained: list[Network], scale: Scale) -> Model:
    """The mean of networks that learnt scaled values. A Spread takes the place of its band."""
    shares = [float(scale.unit) / len(trained)] * len(trained)
    return Model(name, encoding, trained, shares, float(scale.origin), [], [[0.0, 0.0, 0.0]])


def networks(patterns: Patterns, nodes: int, members: int, seed: int) -> tuple[Model, np.ndarray]:
    """The mean of networks that learn the step in flow, and the held-out steps.

    Most are cautious in a record storm: they have a robust loss, and read no amount of rain but
    only its square root. The amounts come last, and a network reads the leading inputs.
    """
    inputs = patterns.known["inputs"]
    inputs = inputs[sorted(inputs, key=lambda name: name.endswith(AMOUNT))]
    encoding = Encoding.learn(inputs[patterns.real])
    x = encoding.encode(encoding.read(inputs))
    roots = sum(not column.name.endswith(AMOUNT) for column in encoding.columns)
    step = step_to(patterns.observed, patterns.known, patterns.features.scale())
    unit, folds = step[patterns.real].std() or 1, patterns.folds(members)
    bold = max(members // 4, 1)
    y, rows = step[:, None] / unit, [patterns.real & ~held for held in folds]
    trained = ensemble(x, y, rows[:bold], nodes, seed, "squared")
    trained += ensemble(x[:, :roots], y, rows[bold:], nodes, seed + bold, "robust")
    model = mean_of("step", encoding, trained, Scale(0, unit))
    return model, unit * held_out_sums(trained, x, folds)[:, 0]


def regression(plain: pd.DataFrame, flow: np.ndarray) -> Model:
    """Least squares."""
    encoding = Encoding.learn(plain)
    x = encoding.encode(encoding.read(plain))  # centred
    weights = np.linalg.lstsq(x, flow[:, None] - flow.mean())[0]
    line = Network([weights], [np.zeros(1)], output="linear")
    return mean_of("flow", encoding, [line], Scale(flow.mean(), 1))


def best_shares(errors: np.ndarray) -> np.ndarray:
    """The weighted mean of the columns that has the least squares, drawn towards the first."""
    errors = errors / (np.linalg.norm(errors, axis=0).min() or 1)
    first = np.eye(errors.shape[1])[0]
    pull = PULL * (np.eye(len(first)) - first[:, None])
    # With a row that asks for a sum of 1, the solution is proportional to the constrained one.
    rows = np.vstack([errors, pull, np.ones(len(first))])
    shares = nnls(rows, np.append(np.zeros(len(rows) - 1), 1))[0]
    return shares / shares.sum()


def blended(patterns: Patterns, nodes: int, members: int, seed: int) -> Outlook:
    """Networks, a regression and persistence, in the shares that do best on held-out days."""
    predictor, steps = networks(patterns, nodes, members, seed)
    line, lines = patterns.cross_fit(regression)
    held_out = parts(patterns.known, steps, lines, patterns.features)
    shares = best_shares((held_out - patterns.observed[:, None]) * patterns.weights[:, None])
    blend, real = held_out @ shares, patterns.real
    wet = wetness(blend, patterns.features.scale())
    water = RESTORED * max(np.sum((patterns.observed - blend)[real]), 0) / (wet[real].sum() or 1)
    errors = spread(patterns, blend + water * wet, seed)
    return Outlook(predictor, line, errors, shares.tolist(), float(water))


def widths(patterns: Patterns, nodes: Sequence[int], seed: int) -> pd.DataFrame:
    """Each width's held-out error, as a share of persistence's. The lowest is `chosen`."""

    def weighted(forecasts: np.ndarray) -> float:
        return rmse((forecasts - patterns.observed) * patterns.weights)

    table = pd.DataFrame({"days": LAGS, "memory": WINDOW, "nodes": sorted(set(nodes))})
    steps = [networks(patterns, width, TRIAL_MEMBERS, seed)[1] for width in table.nodes]
    errors = [weighted(flow_after(s, patterns.known, patterns.features.scale())) for s in steps]
    table["error"] = np.divide(errors, weighted(latest_flow(patterns.known)) or 1)
    return table.assign(chosen=table.index == table.error.argmin())
