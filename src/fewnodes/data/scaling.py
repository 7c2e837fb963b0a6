"""The papers' scaling: each column stretched linearly between two values."""

import numpy as np


def rescale(values: np.ndarray, low: float, high: float, fit: int | None = None) -> np.ndarray:
    """Map each column's range in its first `fit` rows (by default all) onto `low` to `high`."""
    known = values[:fit]
    return low + (high - low) * (values - known.min(axis=0)) / np.ptp(known, axis=0)
