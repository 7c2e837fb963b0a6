"""Two faults that would mislead a model: a slipped cell, and a copy of the target."""

import re
from collections.abc import Callable, Collection
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata, skew
from sklearn.linear_model import RidgeCV

from fewnodes.models.encoding import Encoding
from fewnodes.models.inputs import as_labels, as_quantity, why_useless

LEAST_ROWS, RARE = 10, 0.01  # slips are sought in so many rows, and are at most this share or two
# A slip's distance, in ranges of the other values; and the same if those are fewer than FEW.
GAP, FEW_GAP, FEW = 3.0, 15.0, 8
TARGET_SKEW = 0.5  # the least for which a logarithm is tried
STRETCH = 2.5  # a ratio of the greatest to the median that makes a column long-tailed
TAIL = 0.1  # a slipped target lies within this share of either end; and a rare class's share
# In ranges of the other targets: how far one must pass them to follow an input, along its trend or
# against it; and the most by which a real runaway passes them.
ALONG, AGAINST, RUNAWAY = 0.1, 0.5, 100
WILD, ODD, PLAUSIBLE = 7, 4, 2.5  # misses of a linear model, in standard deviations
APART = 2  # a slip misses by this many times the worst true row, unlike the end of a long tail
PILOT_ROWS = 5000  # in more, one target within reach of the rest does no harm
SHIFTS = 10.0 ** np.array([-3, -2, -1, 1, 2, 3])  # what a slipped decimal point does
SAME, NEARLY = 0.9999, 0.999  # correlations of a copy, and of what may be one
DECIMALS = range(-9, 13)  # to which a column may have been rounded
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


def slips(inputs: pd.DataFrame, target: pd.Series, classify: bool = False) -> list[Slip]:
    """The cells that lie far from all others, unless the rest of their row bears them out."""
    if len(inputs) < LEAST_ROWS:
        return []
    numbers = {str(n): x for n, own in inputs.items() if (x := as_quantity(own)) is not None}
    found = [Slip(row, n, inputs[n].iloc[row]) for n, x in numbers.items() for row in _far(x)]
    if classify:  # an extreme reading may be just what makes a rare class
        shares = target.map(target.value_counts(normalize=True)).to_numpy()
        return [slip for slip in found if shares[slip.row] > TAIL]
    y = target.to_numpy(float)
    rest = np.delete(np.arange(len(y)), [slip.row for slip in found])
    if len(rest) < len(y) / 2:  # so many cannot all be slips
        return []
    found = [slip for slip in found if not _follows(y, numbers[slip.column], slip.row, rest)]
    far = np.isin(rest, _far(y))
    wild = rest[far & ~_runaways(inputs.iloc[rest], y[rest], far)].tolist() if far.any() else []
    if LEAST_ROWS <= len(rest := rest[~far]) <= PILOT_ROWS:
        wild += rest[_shifted(inputs.iloc[rest], y[rest])].tolist()
    return sorted(found + [Slip(row, str(target.name), y[row]) for row in wild])


def _follows(y: np.ndarray, x: np.ndarray, row: int, rest: np.ndarray) -> bool:
    """Whether the target goes beyond that of the `rest` in the row where this input does."""
    x, beyond = x - np.nanmean(x[rest]), y[row] - y[row].clip(y[rest].min(), y[rest].max())
    along = beyond * x[row] * np.nansum(x[rest] * y[rest]) > 0
    return abs(beyond) > (ALONG if along else AGAINST) * np.ptp(y[rest])


def _runaways(inputs: pd.DataFrame, y: np.ndarray, far: np.ndarray) -> np.ndarray:
    """Whether each row is among the few whose inputs point furthest the way its target went."""
    place, step = rankdata(_foreseen(inputs, rankdata(y))), y - np.median(y)
    leading = np.where(step > 0, len(y) + 1 - place, place) <= _most(len(y))
    return leading & (abs(step) < RUNAWAY * np.ptp(y[~far]))


def skewed(values: np.ndarray, least: float = TARGET_SKEW) -> bool:
    """Whether the values are positive, and have a long upper tail that their logarithms lack."""
    known = values[~np.isnan(values)]
    if len(np.unique(known)) < 3 or known.min() <= 0 or known.max() < 2 * known.min():
        return False
    return skew(known) > max(least, abs(skew(np.log(known))))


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


def _foreseen(inputs: pd.DataFrame, y: np.ndarray, logs: Collection[str] = ()) -> np.ndarray:
    """What a ridge regression makes of each `y` when it is fitted to the others."""
    if all(why_useless(values, ids=False) for _, values in inputs.items()):
        return np.full(len(y), y.mean())
    encoding = Encoding.learn(inputs, logs=logs)
    x = encoding.encode(encoding.read(inputs))
    ridge = RidgeCV(np.logspace(-2, 3, 6), scoring="neg_mean_squared_error", store_cv_results=True)
    tried = ridge.fit(x, y).cv_results_
    return tried[:, abs(tried - y[:, None]).mean(axis=0).argmin()]


def _shifted(inputs: pd.DataFrame, y: np.ndarray) -> list[int]:
    """The rare rows whose target is wildly wrong, and would be right but for its point or sign."""
    scaled = _even_scale(y)
    foreseen = _best_foreseen(inputs, scaled(y))
    misses = abs(scaled(y) - foreseen)
    usual = _deviation(misses)
    mended = abs(scaled(np.vstack([np.outer(SHIFTS, y), abs(y)])) - foreseen).min(axis=0)
    if usual < 1e-3 * scaled(y).std() or (misses > ODD * usual).sum() > _most(len(y)):
        return []
    lone = (y < np.quantile(y, TAIL)) | (y > np.quantile(y, 1 - TAIL))
    would_fit = mended < np.maximum(PLAUSIBLE * usual, misses / WILD)
    suspect = lone & (misses > WILD * usual) & would_fit
    if suspect.any():
        suspect &= ~_runaways(inputs, y, suspect)
    return np.flatnonzero(suspect & (misses > APART * misses[~suspect].max())).tolist()


def _even_scale(y: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The logarithm for a long tail, or its like that takes zeros; and otherwise no change."""
    most = _most(len(y))
    core = np.sort(y)[most:-most]
    if core[0] < 0 or not skewed(positive := core[core > 0]):
        return np.asarray
    return np.log if y.min() > 0 else lambda values: np.arcsinh(values / positive[0])


def _best_foreseen(inputs: pd.DataFrame, y: np.ndarray) -> np.ndarray:
    """From the inputs or, as suits a power law, their logarithms; and never beyond the targets."""
    numbers = {str(n): x for n, own in inputs.items() if (x := as_quantity(own)) is not None}
    positive = [name for name, x in numbers.items() if not (x <= 0).any()]
    tried = [_steadily_foreseen(inputs, y, logs) for logs in ([], positive)]
    return min(tried, key=lambda foreseen: _deviation(abs(y - foreseen)))


def _steadily_foreseen(inputs: pd.DataFrame, y: np.ndarray, logs: Collection[str]) -> np.ndarray:
    """Rows that it misses badly would bend the fit, so it is repeated with those put right."""
    first = _foreseen(inputs, y, logs).clip(y.min(), y.max())
    misses = abs(y - first)
    odd = misses > ODD * _deviation(misses)
    if not odd.any():
        return first
    return _foreseen(inputs, np.where(odd, first, y), logs).clip(y.min(), y.max())


def _deviation(misses: np.ndarray) -> float:
    """Their standard deviation if they are normal, which a few wild ones do not move."""
    return np.quantile(misses, 0.9, method="lower") / 1.645


def copies(inputs: pd.DataFrame, target: pd.Series, classify: bool) -> dict[str, bool]:
    """The inputs that repeat the target, and whether each is surely a copy and not its cause."""
    alike = _same_classes if classify else _same_numbers
    found = {str(n): f for n, own in inputs.items() if (f := alike(own, target)) is not None}
    others = inputs.drop(columns=list(found))[:PILOT_ROWS]
    if others.empty:
        return dict.fromkeys(found, False)
    if classify or not any(found.values()):
        return found
    y = rankdata(target[:PILOT_ROWS])
    explained = bool(np.var(y - _foreseen(others, y)) < UNEXPLAINED * np.var(y))
    return {name: sure and (explained or _named(name, target)) for name, sure in found.items()}


def _named(name: object, target: pd.Series) -> bool:
    word = rf"(?i)(?<![^\W_]){re.escape(str(target.name))}(?![^\W\d_])"
    return bool(re.search(word, str(name)))


def _same_numbers(values: pd.Series, target: pd.Series) -> bool | None:
    """None if they differ. True if only rounding parts them, as it never does two measurements."""
    pair = pd.DataFrame({"x": as_quantity(values), "y": target.to_numpy()}, dtype=float).dropna()
    if len(pair) < len(target) / 2 or pair.nunique().min() < FEW:
        return None
    likeness = abs(pair.corr("spearman").x.y) if len(pair) >= 3 * LEAST_ROWS else 0
    for (x, x_blur), (y, y_blur) in product(*map(_forms, pair.to_numpy().T)):
        likeness = max(likeness, r := abs(np.corrcoef(x, y)[0, 1]))
        if r >= SAME and (1 - r**2 <= x_blur + y_blur + 1e-11 or _named(values.name, target)):
            return True
    return False if likeness >= NEARLY else None


def _forms(values: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """The values and their logarithms, each with the most of its variance that rounding makes."""
    half = next((10.0**-k / 2 for k in DECIMALS if (values.round(k) == values).all()), 0)
    forms = [(values, half), *([(np.log(values), half / values)] if values.min() > 0 else [])]
    return [(form, np.mean(blur**2) / form.var()) for form, blur in forms]


def _same_classes(values: pd.Series, target: pd.Series) -> bool | None:
    """True if the column's values and the classes pair off, and False if they give them away."""
    levels = as_labels(values).fillna("").to_numpy()
    if (target.groupby(levels).nunique() > 1).any():
        return None
    if (count := len(set(levels))) <= len(target) / LEAST_ROWS:
        return count == target.nunique()
    if (numbers := as_quantity(values)) is None:
        return None
    ranked = target.to_numpy()[np.argsort(numbers)]  # a limit on one reading may set the class
    return False if (ranked[1:] != ranked[:-1]).sum() < target.nunique() else None
