"""Which day a text means, however it is spelt."""

import re
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from fewnodes.data.cells import CLOCK
from fewnodes.errors import InputError

MONTHS = (
    *("jan|ene|มค|มกรา", "fe[bv]|fév|กพ|กุมภา", "m[aä]r|มีค|มีนา", "a[pbv]r|เมย|เมษา"),
    *("ma[yi]|พค|พฤษภา", "jun|juin|มิย|มิถุนา", "jul|juil|กค|กรกฎา", "aug|ago|ao[uû]|สค|สิงหา"),
    *("se[pt]|กย|กันยา", "o[cku]t|ตค|ตุลา", "nov|พย|พฤศจิกา", "d[eé][cz]|dic|ธค|ธันวา"),
)
PLAIN = re.compile(r"(?:\d{1,4}+[-/.]\d\d?+[-/.]\d{1,4}+(?:[T ].*+)?+\n)++", re.A)
BUDDHIST_ERA, JULY, OCTOBER = 543, 7, 10
SERIAL_ORIGIN = date(1899, 12, 30)  # day 0 in a spreadsheet
SOON = date.today().year + 1  # a two-digit year is no later than this


@lru_cache(maxsize=1024)
def month_number(word: str) -> int:
    """The month that a word names, from 1, or else 0."""
    word = word.lower().replace(".", "")
    names = {n: rf"({starts})[^\d\s]{{0,6}}|0?{n}月" for n, starts in enumerate(MONTHS, 1)}
    return next((n for n, pattern in names.items() if re.fullmatch(pattern, word)), 0)


def first_year(water_year: int, start: int) -> int:
    """A water year is named after the calendar year in which most of it falls."""
    return water_year - (start > JULY)


def parse_days(texts: pd.Series, order: str, thai: bool) -> tuple[pd.Series, str, bool]:
    """The days, with NaT for a text unlike the rest; their order; and if a century was assumed."""
    lines = "\n".join(texts.tolist()) + "\n"
    if lines.count("\n") == len(texts) and PLAIN.fullmatch(lines):  # then all are read at once
        lines = re.sub("[T ].*", "", lines) if " " in lines or "T" in lines else lines
        numbers = np.fromstring(lines.translate(str.maketrans("-/.", "   ")), int, sep=" ")
        parts, named = numbers.reshape(-1, 3).T, np.zeros(1)
    else:
        numbers = np.array([date_numbers(text) for text in texts.tolist()]).T
        parts, named = numbers[:3], numbers[3]
        parts[:, named < min(named.max(), 1)] = -1  # a month's number among names may be the day
    orders = ["dmy"] if named.any() else ["dmy", "mdy", "ymd"]
    orders = ["ymd"] if np.median(parts[0]) > 99 else orders
    readings = {o: _days(dict(zip(o, parts, strict=True)), thai) for o in orders}
    whole = {o: days for o, days in readings.items() if not days.hasnans}
    if not whole:
        return max(readings.values(), key=pd.Series.count), "", False
    best = min(whole, key=lambda o: whole[o].max() - whole[o].min())  # 24-02-27 is not 27-02-24
    if best != "ymd" and {"dmy", "mdy"} <= set(whole):
        best, differ = order or "dmy", whole["dmy"] != whole["mdy"]
        if differ.any() and not order:
            raise InputError(
                f"Day and month are ambiguous in dates such as {texts[differ.argmax()]!r}. Write "
                "them like 2024-01-31, or give --date-order dmy if the day is first and "
                "--date-order mdy if the month is."
            )
    short = parts[best.index("y")].min() < 100
    return whole[best], "" if best == "ymd" or named.any() else best, short


def date_numbers(text: str) -> tuple[int, int, int, int]:
    """A date's three numbers as written, and the month if it is named, which then comes second."""
    text = CLOCK.sub(" ", text[:60]).strip()
    if packed := re.match(r"(\d{4})(\d\d)(\d\d)(?:\d\d){0,3}(?!\d)", text):
        return int(packed[1]), int(packed[2]), int(packed[3]), 0
    if counted := re.fullmatch(r"(?:([12]\d{3})[- ]?(\d{3})|(\d{5})(?:\.\d+)?)(?: \d\d?)*", text):
        year = common_era(int(counted[1] or 0))
        origin = date(year - 1, 12, 31) if year else SERIAL_ORIGIN
        day = origin + timedelta(int(counted[2] or counted[3]))
        return day.year if year in (0, day.year) else -1, day.month, day.day, 0
    words = re.findall(r"[^\d\s,/_-]{3,}", text)
    named = next(filter(None, map(month_number, reversed(words))), 0)
    numbers = [int(number) if len(number) < 5 else -1 for number in re.findall(r"\d+", text)]
    first, second, third = [*numbers[:1], *([named] if named else []), *numbers[1:], -1, -1, -1][:3]
    return first, second, third, named


def common_era(year: Any) -> Any:
    """A year, or an array of them. One from 2400 on is of the Buddhist era."""
    return year - BUDDHIST_ERA * (year >= 2400)


def _days(parts: dict[str, np.ndarray], thai: bool) -> pd.Series:
    year, month, day = (parts[part] for part in "ymd")
    short = (year >= 0) & (year < 100) & (2 * np.count_nonzero(year < 100) > len(year))
    buddhist = thai and (year[short] > SOON % 100).all()
    year = np.where(short, 2500 + year if buddhist else SOON - (SOON - year) % 100, year)
    year = common_era(year)
    first = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = first + (day - 1).astype("timedelta64[D]")
    real = (day > 0) & (days < first + np.timedelta64(1, "M")) & (month > 0) & (month <= 12)
    return pd.Series(days.astype("datetime64[us]")).where(real & (year >= 1700) & (year <= 2200))


def from_parts(texts: pd.Series, kinds: list[str], start: int) -> tuple[pd.Series, int]:
    """Dates from a year, a day and perhaps a month, and the month that starts a water year, or 0.

    A water year is known by its name, or by running on through New Year. A day of the year counts
    from January, unless it starts again with each water year.
    """
    parts = np.fromstring(" ".join(texts.tolist()), int, sep=" ").reshape(len(texts), -1).T
    year, day, monthly, named = parts[0], parts[-1], len(parts) == 3, kinds[0] == "water year"
    month = parts[1] if monthly else np.rint(day / 30.5).astype(int) % 12 + 1
    steps, new_year = np.diff(year), np.diff(31 * month * monthly + day) < -360
    counted = kinds[-1] == "water day" or not monthly and named and steps[new_year].any()
    if counted or named and not new_year.any():
        start = start or OCTOBER
    elif new_year.any() and not steps[new_year].any():
        firsts = [*month[1:][steps == 1], month[0] if len(day) >= 365 else start or OCTOBER]
        start = int(firsts[0])
    year, start = first_year(year, start), start if start > 1 else 0
    if monthly:
        dates = np.c_[year + (month < start), month, day].tolist()
        return pd.Series([f"{y}-{m}-{d}" for y, m, d in dates]), start
    opening = pd.to_datetime({"year": year, "month": start or 1, "day": 1}, errors="coerce")
    if counted:
        return (opening + pd.to_timedelta(day - 1, "D")).astype(object).map(str), start
    closing = np.r_[False, (steps == 0) & (np.diff(day) == 1)] & (start > 0)  # in a leap year
    year = year + (day < opening.dt.day_of_year + closing)
    return pd.Series(map("{} {:03}".format, year, day)), start
