"""Orthogonal arrays: each pair of columns holds every pair of levels equally often."""

import warnings

import numpy as np

from fewnodes.errors import InputError, whole_number

with warnings.catch_warnings(action="ignore"):  # it imports imp and has invalid escapes
    from pyDOE2 import fullfact, pbdesign

MOST_COLUMNS = 40  # those of L81
# A difference scheme: any two of its columns differ by 0, 1 and 2 (modulo 3) equally often.
L18_SCHEME = "000000", "001122", "010212", "012021", "021201", "022110"


def orthogonal_array(factors: int) -> np.ndarray:
    """The smallest of L9, L27 and L81 that holds `factors`, as (runs, factors) levels 0, 1, 2.

    >>> orthogonal_array(9).shape
    (27, 9)
    """
    if whole_number("factors", factors) > MOST_COLUMNS:
        raise InputError(f"L81, the largest array, holds {MOST_COLUMNS} factors, not {factors}.")
    rank = next(rank for rank in (2, 3, 4) if (3**rank - 1) // 2 >= factors)
    runs = fullfact([3] * rank).astype(int)
    # A column for each direction in GF(3)^rank: the vectors whose last non-zero entry is 1.
    generators = np.array([g for g in runs if g.any() and g[g > 0][-1] == 1])
    # Columns from the end alias main effects with the fewest interactions; with nine factors
    # they are columns 5-13 of the standard L27, which have minimum aberration.
    return runs[:, ::-1] @ generators[-factors:].T % 3


def smallest_adequate(factors: int, effects: int, most_runs: int) -> np.ndarray:
    """The smallest of L9, L18, L27 and L81 with runs to spare after the mean and `effects`.

    If that has over `most_runs`, the largest that has not is taken; L9 is always affordable.
    If no affordable array holds the factors, Plackett and Burman's array of two levels is taken.
    """
    scheme = np.array([[*row] for row in L18_SCHEME], dtype=int)
    l18 = np.vstack([np.column_stack([scheme + shift, range(6)]) for shift in range(3)]) % 3
    l9, l27, l81 = map(orthogonal_array, (4, 13, max(factors, MOST_COLUMNS)))
    wide = [array[:, -factors:] for array in (l9, l18, l27, l81) if array.shape[1] >= factors]
    if affordable := [array for array in wide if len(array) <= max(most_runs, 9)]:
        return next((array for array in affordable if len(array) > effects + 1), affordable[-1])
    runs = next(runs for runs in (8, 12, 16, 20, 24, 32, 40, 48) if runs > factors + 1)
    return (pbdesign(runs - 1)[:, :factors] > 0).astype(int)
