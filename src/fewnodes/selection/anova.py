"""Analysis of variance for the main effects of an orthogonal array."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import fdtrc

from fewnodes.criteria import unmasked
from fewnodes.errors import InputError

NEGLIGIBLE = 1e-24  # a mean square up to this share of the scores' squared range is rounding error


def in_units(scores: np.ndarray) -> tuple[np.ndarray, float]:
    """The scores divided by a power of two, and that power. This keeps their squares finite."""
    unit = np.ldexp(0.5, np.frexp(abs(scores[np.isfinite(scores)]).max(initial=0))[1])
    return scores / unit, float(unit)


def level_means(column: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The mean score at each of one factor's levels."""
    y, unit = in_units(scores)
    return unit * np.array([y.mean(axis=1)[column == level].mean() for level in np.unique(column)])


def anova(array: ArrayLike, scores: ArrayLike, names: list[str] | None = None) -> pd.DataFrame:
    """Each factor's df, sum of squares, share of the total, F and p. The rest is error.

    Args:
        array: Levels as (runs, factors), such as those from `orthogonal_array`.
        scores: One for each run, or (runs, replicates).
        names: The factors' names.

    >>> array = orthogonal_array(2)
    >>> anova(array, scores=array[:, 0], names=["rate", "idle"])["share"].to_dict()
    {'rate': 1.0, 'idle': 0.0, 'error': 0.0}
    """
    levels, y = np.asarray(array), unmasked(scores)
    if levels.ndim != 2 or y.ndim not in (1, 2) or len(y) != len(levels):
        raise InputError(f"Scores of shape {y.shape} do not fit an array of shape {levels.shape}.")
    if not np.isfinite(y).all():
        raise InputError("The scores hold NaN or infinity; ANOVA needs every run.")
    for a, b in combinations(map(_indicators, levels.T), 2):
        if not np.array_equal(len(y) * a.T @ b, np.outer(a.sum(axis=0), b.sum(axis=0))):
            raise InputError("The array is not orthogonal; use orthogonal_array.")
    return variance_table(levels, y.reshape(len(levels), -1), names)


def variance_table(
    array: np.ndarray, scores: np.ndarray, names: list | None = None
) -> pd.DataFrame:
    """A factor's sum of squares is what the fit loses without it, which holds for any array."""
    y, unit = in_units(scores.ravel())
    terms = [_indicators(column.repeat(scores.shape[1])) for column in array.T]

    def fit(terms: list[np.ndarray]) -> tuple[np.ndarray, int]:
        X = np.column_stack([np.ones(len(y)), *terms])
        effects, _, rank, _ = np.linalg.lstsq(X, y - y.mean(), rcond=1e-9)
        return X @ effects, int(rank)

    full_fit, full_rank = fit(terms)
    others = [fit(terms[:i] + terms[i + 1 :]) for i in range(len(terms))]
    others.append((y - y.mean(), len(y)))  # the error is the distance from a perfect fit
    squares = np.array([((full_fit - fitted) ** 2).sum() for fitted, _ in others])
    freedom = np.array([abs(full_rank - rank) for _, rank in others])
    with np.errstate(all="ignore"):
        squares[(squares <= NEGLIGIBLE * np.ptp(y) ** 2 * len(y)) | (np.ptp(y) == 0)] = 0
        mean_squares = squares / freedom
        ratios = np.append(mean_squares[:-1] / mean_squares[-1], np.nan)
        columns = {"df": freedom, "sum_sq": squares * unit * unit, "share": squares / squares.sum()}
    columns |= {"F": ratios, "p": fdtrc(freedom, freedom[-1], ratios)}
    return pd.DataFrame(columns, index=[*(names or range(len(terms))), "error"])


def _indicators(column: np.ndarray) -> np.ndarray:
    """A column for each level, which is 1 in the runs at that level and 0 in the others."""
    return (column[:, None] == np.unique(column)).astype(float)
