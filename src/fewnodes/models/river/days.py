"""A user's record as a row for every day, under the names that a model knows."""

import re
from collections.abc import Sequence

import pandas as pd

from fewnodes.data.cells import name_key
from fewnodes.data.columns import find_column
from fewnodes.errors import InputError
from fewnodes.models.inputs import as_floats

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:[0-2]\d|3[01])"
_MONTHS = "january february march april may june july august september october november december"
_NAMED = f"(?<![a-z])(?:{'|'.join(f'{name}|{name[:3]}' for name in _MONTHS.split())})"
_FORMS = [
    rf"{_YEAR}[-_. ]?{_MONTH}[-_. ]?{_DAY}(?:[-_T ]?\d\d(?:[-_.:h]?\d\d){{1,2}}Z?)?",
    rf"(?:{_DAY}[-_. ]?{_MONTH}|{_MONTH}[-_. ]?{_DAY})[-_. ]?{_YEAR}",
    rf"\d\d?[-_.]\d\d?[-_.](?:{_YEAR}|\d\d)|{_YEAR}[-_.]\d\d?(?:[-_.]\d\d?)?",
    rf"(?:\d\d?[-_. ]?)?{_NAMED}[-_. ]?(?:\d\d?[-_., ]+)?{_YEAR}",
]
# A date, or the number that a browser gives a second download. A gauge's number is neither.
STAMP = re.compile(rf"(?<!\d)(?:{'|'.join(_FORMS)})(?!\d)|\(\d+\)", re.I)


def daily(record: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The named columns of any DataFrame of days, as floats with a row for every day."""
    days = checked(record).index.tz_localize(None).normalize()
    if days.has_duplicates:
        raise InputError("The record has several rows for a day. Reduce them to one a day.")
    columns = {name: as_floats(record[_column(record, name)]) for name in names}
    return pd.DataFrame(columns, days).sort_index().asfreq("D")


def checked(record: pd.DataFrame) -> pd.DataFrame:
    dated = isinstance(record, pd.DataFrame) and isinstance(record.index, pd.DatetimeIndex)
    if not dated or record.empty or record.index.hasnans:
        raise InputError("A record is a DataFrame with a date for each row. Use read_record.")
    if record.columns.has_duplicates:
        raise InputError("The record has two columns of one name. Rename one.")
    return record


def _column(record: pd.DataFrame, name: str) -> str:
    """A column that is named after its file is found whatever the date in that name."""

    def undated(name: str) -> str:
        return name_key(STAMP.sub("", str(name)))

    alike = [own for own in record if undated(own) == undated(name)]
    rivals = [own for own in record if str(own).endswith(f" {name}")]  # as the reader renames
    if not alike and len(rivals) > 1:
        raise InputError(
            f"{name!r} may mean {rivals[0]!r} or {rivals[1]!r}. If files differ on a day that they "
            "share, such as fallen and forecast rain, keep that day in only one."
        )
    return alike[0] if len(alike) == 1 and undated(name) else find_column(record, name)


def spans(days: pd.DatetimeIndex) -> str:
    """Such as "2024-01-01 to 2024-01-03, 2024-01-09"."""
    dates = days.to_series()
    runs = dates.dt.strftime("%Y-%m-%d").groupby((dates.diff().dt.days != 1).cumsum())
    return ", ".join(" to ".join(dict.fromkeys(run.iloc[[0, -1]])) for _, run in runs)


def lacking(record: pd.DataFrame, last: pd.Timestamp, days: int) -> str:
    """Which values the record lacks in so many `days` up to the `last`, in words."""
    gaps = record.reindex(pd.date_range(end=last, periods=days)).isna()
    return " and ".join(f"{n!r} on {spans(gaps.index[no])}" for n, no in gaps.items() if no.any())
