"""Two faults that would mislead a model: a slipped cell, and a copy of the target."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import skew
from sklearn.linear_model import RidgeCV

from fewnodes.models.encoding import Encoding
from fewnodes.models.inputs import as_labels, as_quantity, why_useless
from fewnodes.models.table.scales import skewed

LEAST_ROWS, RARE = 10, 0.01  # slips are sought in so many rows, and are at most this share or two
# A slip's distance, in ranges of the other values; and the same if those are fewer than FEW.
GAP, FEW_GAP, FEW = 3.0, 15.0, 8
STRETCH = 2.5  # a ratio of the greatest to the median that makes a column long-tailed
TAIL = 0.1  # a slipped target lies within this share of either end
WILD, ODD, PLAUSIBLE = 7, 4, 2.5  # misses of a linear model, in standard deviations
PILOT_ROWS = 5000  # in more, one target within reach of the rest does no harm
SHIFTS = 10.0 ** np.array([-3, -2, -1, 1, 2, 3])  # what a slipped decimal point does
SAME, NEARLY = 0.9999, 0.999  # correlations of a copy, and of what may be one
UNEXPLAINED = 0.9  # if the other inputs leave more than this share, the "copy" may be the cause


class Slip(NamedTuple):
    row: int
    column: str
    cell: object

    def sentence(self, place: str) -> str:
        cell = f"{self.cell:g}" if isinstance(self.cell, float) else str(self.cell)
        return (
            f"Dropped {place}: its {self.column!r}, {cell}, is far from what the other rows "
            "make likely, and looks like a slip."
        )


def slips(inputs: pd.DataFrame, target: pd.Series | None) -> list[Slip]:
    """The cells that lie far from all others. If the target follows an input, both are real."""
    if len(inputs) < LEAST_ROWS:
        return []
    far = {name: _far(own) for name, own in _quantities(inputs).items()}
    found = [Slip(row, name, inputs[name].iloc[row]) for name, rows in far.items() for row in rows]
    if target is None:
        return found
    y, suspects = target.to_numpy(float), [slip.row for slip in found]
    others, wild = np.delete(y, suspects), _far(y)
    if len(others) < len(y) / 2:  # so many cannot all be slips
        return []
    reach = np.ptp(others) / 2
    found = [slip for slip in found if others.min() - reach <= y[slip.row] <= others.max() + reach]
    rest = np.delete(np.arange(len(y)), [*suspects, *wild])
    wild = [row for row in wild if row not in suspects]
    if LEAST_ROWS <= len(rest) <= PILOT_ROWS:
        wild += rest[_shifted(inputs.iloc[rest], y[rest])].tolist()
    return sorted(found + [Slip(row, str(target.name), y[row]) for row in wild])


def _quantities(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    read = {str(name): as_quantity(values) for name, values in frame.items()}
    return {name: numbers for name, numbers in read.items() if numbers is not None}


def _most(rows: int) -> int:
    return max(int(RARE * rows), 2 if rows >= 2 * LEAST_ROWS else 1)


def _far(values: np.ndarray) -> list[int]:
    """The few rows, at either end, that a wide gap parts from the rest."""
    known = np.sort(values[~np.isnan(values)])
    most = _most(len(known))
    core = known[most:-most]
    if len(known) < LEAST_ROWS or len(distinct := np.unique(core)) < 2:
        return []
    gap = GAP if len(distinct) >= FEW else FEW_GAP
    stretched = core[0] > 0 and core[-1] > STRETCH * np.median(core)
    if stretched or (len(distinct) > 2 and abs(skew(core - core[0])) > 1):
        # A long tail has wide gaps by nature, so it is judged on a scale like the logarithm's.
        origin = 0 if core[0] >= 0 else np.median(core)
        unit = np.quantile(abs(distinct[distinct != origin] - origin), 0.25)
        known, values = (np.arcsinh((own - origin) / unit) for own in (known, values))
        gap = gap / GAP
    high, low = _last_before_gap(known, most, gap), -_last_before_gap(-known[::-1], most, gap)
    return np.flatnonzero((values < low) | (values > high)).tolist()


def _last_before_gap(known: np.ndarray, most: int, gap: float) -> float:
    """Among the top `most` of these rising values, where a step is first `gap` ranges wide."""
    tops = known[-most - 1 :]
    wide = np.diff(tops) > gap * (tops[:-1] - known[most])
    return tops[wide.argmax() if wide.any() else -1]


def _foreseen(inputs: pd.DataFrame, y: np.ndarray) -> np.ndarray:
    """What a ridge regression makes of each `y` when it is fitted to the others."""
    if all(why_useless(values, ids=False) for _, values in inputs.items()):
        return np.full(len(y), y.mean())
    encoding = Encoding.learn(inputs)
    x = encoding.encode(encoding.read(inputs))
    ridge = RidgeCV(np.logspace(-2, 3, 6), scoring="neg_mean_squared_error", store_cv_results=True)
    tried = ridge.fit(x, y).cv_results_
    return tried[:, abs(tried - y[:, None]).mean(axis=0).argmin()]


def _shifted(inputs: pd.DataFrame, y: np.ndarray) -> list[int]:
    """The rare rows whose target is wildly wrong, and would be right with its point moved."""
    scaled = np.log if skewed(np.sort(y)[: -_most(len(y))]) else np.asarray
    foreseen = _foreseen(inputs, scaled(y))
    misses = abs(scaled(y) - foreseen)
    usual = np.quantile(misses, 0.9, method="lower") / 1.645  # a standard deviation, if normal
    mended = abs(scaled(np.outer(SHIFTS, y)) - foreseen).min(axis=0)
    if usual < 1e-3 * scaled(y).std() or (misses > ODD * usual).sum() > _most(len(y)):
        return []
    lone = (y < np.quantile(y, TAIL)) | (y > np.quantile(y, 1 - TAIL))
    return np.flatnonzero(lone & (misses > WILD * usual) & (mended < PLAUSIBLE * usual)).tolist()


def copies(inputs: pd.DataFrame, target: pd.Series, classify: bool) -> dict[str, bool]:
    """The inputs that repeat the target, and whether each is surely a copy and not its cause."""
    found = {}
    for name, values in inputs.items():
        likeness = _same_classes(values, target) if classify else _same_numbers(values, target)
        if likeness >= NEARLY:
            found[str(name)] = likeness >= SAME
    others = inputs.drop(columns=list(found))[:PILOT_ROWS]
    if others.empty:
        return dict.fromkeys(found, False)
    if classify or not any(found.values()):
        return found
    y = target[:PILOT_ROWS].rank().to_numpy()
    explained = np.var(y - _foreseen(others, y)) < UNEXPLAINED * np.var(y)
    named = re.compile(rf"(?<![^\W_]){re.escape(str(target.name))}(?![^\W\d_])", re.I)
    return {name: sure and bool(explained or named.search(name)) for name, sure in found.items()}


def _same_numbers(values: pd.Series, target: pd.Series) -> float:
    """The correlation, also of logarithms. Rows in the very same order count as NEARLY."""
    pair = pd.DataFrame({"x": as_quantity(values), "y": target.to_numpy()}, dtype=float).dropna()
    if len(pair) < len(target) / 2 or pair.nunique().min() < FEW:
        return 0
    logs = np.log(pair.loc[:, pair.min() > 0]).add_prefix("log ")
    table = pair.join(logs).corr().abs().filter(regex="x$", axis=0).filter(regex="y$")
    ordered = len(pair) >= 3 * LEAST_ROWS and abs(pair.corr("spearman").x.y) >= NEARLY
    return max(table.max(axis=None), NEARLY * ordered)


def _same_classes(values: pd.Series, target: pd.Series) -> float:
    """1 if the column's values and the classes pair off, and NEARLY if they give the class away."""
    levels = as_labels(values).fillna("").to_numpy()
    count = len(set(levels))
    if count > len(target) / LEAST_ROWS or (target.groupby(levels).nunique() > 1).any():
        return 0
    return 1 if count == target.nunique() else NEARLY
