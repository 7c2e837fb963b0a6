"""Tables 1-3 of Sureerattanan and Phien (paper 1) as printed, and an audit of them."""

import numpy as np
import pandas as pd

from fewnodes.criteria import bic, parameter_count

ROWS = ["Epoch", "SE", "EI", "BIC", "Time (seconds)"]
SIZES = {"5-1-1": (5, 1, 1), "5-2-1": (5, 2, 1), "5-3-1": (5, 3, 1)}
_COLUMNS = {
    "SRI": [
        (3170, 0.85, 0.98, -17123.94, 824),
        (4644, 0.30, 0.99, -19322.81, 1364),
        (6053, 0.30, 0.99, -19256.75, 1958),
    ],
    "KLM": [
        (2476, 1.73, 0.92, -15556.93, 644),
        (2360, 1.30, 0.94, -16125.14, 693),
        (2901, 1.34, 0.94, -16011, 953),
    ],
    "K32A": [
        (45, 4.86, 0, -5862.53, 6),
        (1549, 1.41, 0.71, -7166.56, 227),
        (2254, 1.31, 0.73, -7194.67, 367),
    ],
}
TABLES = {name: pd.DataFrame(columns, list(SIZES), ROWS).T for name, columns in _COLUMNS.items()}
PATTERNS = {"SRI": 2187, "KLM": 2187, "K32A": 1093}  # as `recover_patterns` finds
_SECONDS_A_PARAMETER, _FIXED_SECONDS = np.polyfit(
    [parameter_count(sizes) for sizes in SIZES.values()],
    TABLES["SRI"].loc["Time (seconds)"] / TABLES["SRI"].loc["Epoch"],
    deg=1,
)
ROUNDING = 0.005  # SE is printed to two decimals


def audit(station: str, m: int) -> pd.DataFrame:
    """Each printed BIC beside eq. 10 for `m` patterns, with the range that SE's rounding allows."""
    rows = {}
    for name, sizes in SIZES.items():
        se, printed = TABLES[station].loc[["SE", "BIC"], name]
        p = parameter_count(sizes)
        low, high = bic(se - ROUNDING, m, p), bic(se + ROUNDING, m, p)
        rows[name] = (printed, bic(se, m, p), low, high, low <= printed <= high)
    columns = ["printed", "eq. 10", "low", "high", "agrees"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def recover_patterns(station: str) -> list[int]:
    """Every M, which the paper does not give, at which all of a table's BIC values agree."""
    se, printed = TABLES[station].loc[["SE", "BIC"], "5-2-1"]
    misses = [abs(bic(se, m, parameter_count(SIZES["5-2-1"])) - printed) for m in range(1, 10_000)]
    nearest = int(np.argmin(misses)) + 1
    return [m for m in range(nearest - 20, nearest + 21) if audit(station, m)["agrees"].all()]


def seconds_an_epoch(parameters: int) -> float:
    """An epoch's cost on the authors' computer, by a line through the times of Table 1."""
    return _SECONDS_A_PARAMETER * parameters + _FIXED_SECONDS
