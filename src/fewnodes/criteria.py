"""The measures of Sureerattanan and Phien (paper 1): eqs. 9-12 and 15-18."""

import math
import sys
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from fewnodes.errors import InputError


def parameter_count(sizes: Sequence[int]) -> int:
    """The number of weights and biases in layers of these `sizes` (eq. 11).

    >>> parameter_count([5, 2, 1])
    15
    """
    return sum(outputs * (inputs + 1) for inputs, outputs in pairwise(sizes))


def _misfit(sse: float, m: int, p: float) -> float:
    """M ln(MSE), with MSE from eq. 12. A perfect fit stays finite."""
    if sse < 0 or m < 1 or p < 0:
        raise InputError(f"A criterion needs sse >= 0, m >= 1 and p >= 0, not {sse}, {m}, {p}.")
    return m * math.log(max(sse / m, sys.float_info.min))


def aic(sse: float, m: int, p: float) -> float:
    """Akaike's criterion for a squared error `sse` on `m` patterns with `p` parameters (eq. 9).

    >>> aic(sse=100, m=100, p=3)
    6.0
    """
    return _misfit(sse, m, p) + 2 * p


def bic(sse: float, m: int, p: float) -> float:
    """The Bayesian criterion for a squared error `sse` on `m` patterns, `p` parameters (eq. 10).

    >>> round(bic(sse=1.41, m=1093, p=15))  # 5-2-1 in the paper's Table 3
    -7167
    """
    return _misfit(sse, m, p) + p * math.log(m)


def rmse(errors: ArrayLike) -> float:
    """The square root of eq. 12's mean squared error."""
    return float(np.sqrt(np.mean(np.square(errors))))


def unmasked(values: ArrayLike) -> np.ndarray:
    """Floats, with NaN for any that are masked."""
    return np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)


def efficiency_index(observed: ArrayLike, modelled: ArrayLike) -> float:
    """Nash and Sutcliffe's efficiency of `modelled` values against `observed` ones (eqs. 15-18).

    1 is perfect and 0 is no better than the mean. A pair with a NaN or a masked value is left out.
    Several outputs, as columns, give the mean of their own efficiencies.

    >>> efficiency_index([1, 2, 3], [1, 2, 4])
    0.5
    """
    y, fitted = unmasked(observed).squeeze(), unmasked(modelled).squeeze()
    if y.shape != fitted.shape:
        raise InputError(f"The observed values have shape {y.shape}, the modelled {fitted.shape}.")
    if y.ndim > 1:
        return float(np.mean(list(map(efficiency_index, y.T, fitted.T))))
    paired = ~(np.isnan(y) | np.isnan(fitted))
    y, fitted = y[paired], fitted[paired]
    if len(y) == 0 or np.ptp(y) == 0:
        raise InputError("The efficiency index is undefined: the observations do not vary.")
    return float(1 - np.sum((y - fitted) ** 2) / np.sum((y - y.mean()) ** 2))
