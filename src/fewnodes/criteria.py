"""The measures of Sureerattanan and Phien (paper 1): eqs. 9-12 and 15-18."""

import math
import sys
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from fewnodes.errors import InputError


def parameter_count(sizes: Sequence[int]) -> int:
    """The number of weights and biases (eq. 11)."""
    return sum(outputs * (inputs + 1) for inputs, outputs in pairwise(sizes))


def _misfit(sse: float, m: int, p: float) -> float:
    """M ln(MSE), with MSE from eq. 12. A perfect fit stays finite."""
    if sse < 0 or m < 1 or p < 0:
        raise InputError(f"A criterion needs sse >= 0, m >= 1 and p >= 0, not {sse}, {m}, {p}.")
    return m * math.log(max(sse / m, sys.float_info.min))


def aic(sse: float, m: int, p: float) -> float:
    """Akaike's criterion for `m` patterns and `p` parameters (eq. 9)."""
    return _misfit(sse, m, p) + 2 * p


def bic(sse: float, m: int, p: float) -> float:
    """The Bayesian criterion for `m` patterns and `p` parameters (eq. 10)."""
    return _misfit(sse, m, p) + p * math.log(m)


def efficiency_index(observed: ArrayLike, modelled: ArrayLike) -> float:
    """Nash and Sutcliffe's efficiency (eqs. 15-18), over the pairs with neither value missing."""
    y, fitted = (np.asarray(values, dtype=float).ravel() for values in (observed, modelled))
    if len(y) != len(fitted):
        raise InputError(f"There are {len(y)} observed values but {len(fitted)} modelled ones.")
    paired = ~(np.isnan(y) | np.isnan(fitted))
    y, fitted = y[paired], fitted[paired]
    if len(y) == 0 or np.ptp(y) == 0:
        raise InputError("The efficiency index is undefined: the observations do not vary.")
    return float(1 - np.sum((y - fitted) ** 2) / np.sum((y - y.mean()) ** 2))
