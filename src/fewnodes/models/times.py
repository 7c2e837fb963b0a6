"""A table's dates as a quantity: days since the origin that spreadsheets count from."""

import re

import numpy as np
import pandas as pd

from fewnodes.data.cells import DATE
from fewnodes.data.dates import SERIAL_ORIGIN, parse_days
from fewnodes.errors import InputError

ORIGIN, DAY = pd.Timestamp(SERIAL_ORIGIN), pd.Timedelta(days=1)
COMPACT = re.compile(r"(19\d\d|20\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:\.0)?$")  # 20250131
NUMERIC = re.compile(r"(\d{4}|\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d?)(?!\d)")
MONTH = re.compile(r"(19|20)\d\d[-/](0[1-9]|1[0-2])$|[a-z]{3,9}[ -](19|20)\d\d$", re.I)
CLOCK = r"(?i)(\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)? ?([ap]m)?"
ORDERS, PIVOT = ("ymd", "dmy", "mdy"), 1969  # and the first year that two digits can mean
SAMPLE, MOSTLY = 50, 0.8  # cells that are looked at, and the share of them that must be dates


def date_order(values: pd.Series) -> str:
    """Which of ORDERS a column's dates are read in. Empty if it does not hold dates."""
    if values.dtype.kind in "iuf" and not (values.to_numpy(float, na_value=0) > 1.9e7).any():
        return ""  # the usual case, quickly
    known = values.dropna()
    sample = [str(cell).strip() for cell in known.iloc[:: len(known) // SAMPLE + 1]]
    forms = [COMPACT] if values.dtype.kind in "iuf" else [COMPACT, DATE, MONTH]
    if sum(any(form.match(cell) for form in forms) for cell in sample) <= MOSTLY * len(sample):
        return ""
    if values.dtype.kind == "M":
        return ORDERS[0]
    readings = {order: _days(known.map(str), order) for order in ORDERS}
    # Where several orders are possible, a wrong one scatters the dates.
    best = min(ORDERS, key=lambda o: (-readings[o].count(), readings[o].diff().abs().sum()))
    return best if readings[best].count() > MOSTLY * len(known) else ""


def as_days(values: pd.Series, order: str) -> np.ndarray:
    """Days since ORIGIN, with the time of day as a fraction and NaN for an empty cell."""
    if values.dtype.kind == "M":
        return ((values.dt.tz_localize(None) - ORIGIN) / DAY).to_numpy(float, na_value=np.nan)
    cells = values.astype(object).map(lambda cell: str(cell).strip() or None, na_action="ignore")
    text, days = cells.dropna().astype(object), np.full(len(values), np.nan)
    if text.empty:
        return days
    dates = _days(text, order)
    if dates.hasnans:
        raise InputError(
            f"Column {values.name!r} holds dates, but {text.iloc[dates.isna().argmax()][:40]!r} "
            "is not one like the rest. Write it like 2025-01-31, or empty it."
        )
    clock = text.str.extract(CLOCK)
    hours, minutes, seconds = clock[[0, 1, 2]].astype(float).fillna(0).to_numpy().T
    half = clock[3].fillna("").astype(str).str.lower().to_numpy()
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "pm"))
    days[cells.notna()] = dates + (hours + minutes / 60 + seconds / 3600) / 24
    return days


def as_date(days: float) -> str:
    return f"{ORIGIN + days * DAY:%Y-%m-%d}"


def _days(text: pd.Series, order: str) -> pd.Series:
    """The whole days, with NaN for a cell that is not a date in this `order`."""
    which, cells = pd.factorize(text)
    written = pd.Series([_year_first(cell.strip(), order) for cell in cells], dtype=object)
    return ((parse_days(written, "", False)[0] - ORIGIN) / DAY).take(which).reset_index(drop=True)


def _year_first(cell: str, order: str) -> str:
    """A date of numbers alone as 2025-01-31, so that no other cell bears on what it means."""
    if MONTH.match(cell):  # which stands for its first day
        return f"{cell}-01" if cell[0].isdigit() else f"1 {cell}"
    if not (found := COMPACT.match(cell) or NUMERIC.match(cell)):
        return cell
    parts = dict(zip("ymd" if len(found[1]) == 4 else order, map(int, found.groups()), strict=True))
    year = parts["y"] if parts["y"] > 99 else PIVOT + (parts["y"] - PIVOT) % 100
    return f"{year}-{parts['m']:02}-{parts['d']:02}"
