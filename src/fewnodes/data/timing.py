"""Which columns of a record say when, and the day and moment that they give each row."""

import re
from functools import reduce
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewnodes.data.cells import CLOCK, DATE_NAME, kind, name_key
from fewnodes.data.columns import find_column
from fewnodes.data.dates import date_numbers, from_parts, month_number, parse_days
from fewnodes.data.layout import Grid
from fewnodes.data.reading import Options
from fewnodes.errors import InputError, one_of

PARTS = {
    "year": "year|yr|yy|yyyy|jahr|année|a[nñ]o|ปี|พ.ศ.|年",
    "water year": r"wy|wyear|wateryr|wateryear|hydro\w*(year|jahr)|ปีน้ำ",
    "month": "month|mnth|mon|mo|mm|monat|mois|m[eê]s|เดือน|月",
    "day": "day|dy|dd|tag|jour|d[ií]a|วัน|日",
    "yday": "yday|doy|jday|dayofyear|julian(day)?",
    "water day": "dowy|wy?day|waterday|dayofwateryear",
    "clock": "hour|hr|hh|minute|hh:?mm|hrmn|hora|heure|uhrzeit",
}
WITHIN_A_YEAR = (["month", "day"], ["yday"], ["water day"], ["day"])
YEAR, MONTH, SMALL = r"(1[89]|2[0-6])\d\d", r"[0-3]?\d|[A-Za-z]{3,9}", r"[0-3]?\d"
PACKED = rf"{YEAR} ?[01]\d ?[0-3]\d([ T]?\d\d:?\d\d.*| ?\d\d)?"  # 20240131, perhaps with a time
COUNTED = rf"\d{{5}}|{YEAR}-?\d{{3}}|{SMALL}\W\D{{3,12}}\W\d+"  # a date only if named like one
FAR = np.timedelta64(300, "D")  # a lone date so far from all the others is a slip


class Timing(NamedTuple):
    days: pd.Series
    moments: np.ndarray  # a number for each distinct day and time
    columns: list[str]
    order: str  # "dmy" or "mdy", where that matters
    year_start: int  # the month in which a water year starts, or 0


def date_part(name: str) -> str:
    return next((part for part, words in PARTS.items() if re.fullmatch(words, name_key(name))), "")


def find_timing(grid: Grid, options: Options) -> Timing:
    order = options.date_order and one_of("date order", options.date_order.lower(), ["dmy", "mdy"])
    sample = {name: [_whole(cell) for cell in cells] for name, cells in grid.sample.items()}
    clocks = [name for name, cells in sample.items() if _is_clock(name, cells)]
    names = [find_column(grid.places, name) for name in options.date]
    names = names or _guess(sample, clocks, options.version_1)
    names = [name for name in names if name not in clocks] or names
    if all(map(date_part, names)):
        names.sort(key=lambda name: list(PARTS).index(date_part(name)))
    texts, start = _together(grid, names), options.year_start
    moments, _ = pd.factorize(_together(grid, names + clocks) if clocks else texts)
    shape = {2: r"\d{4} \d{1,3}", 3: r"\d{4} \d\d? \d\d?"}.get(len(names))
    if shape and date_part(names[-1]) != "month" and texts.str.fullmatch(shape, flags=re.A).all():
        texts, start = from_parts(texts, [*map(date_part, names)], start)
        if start:
            said = f"Took {names[0]!r} as water years that start in month {start}, each named "
            grid.note("assumed", said + "after the year in which most of it falls.")
    thai = bool(re.search("[ก-๙]", "".join([*grid.places, grid.remarks])))
    days, order, short = parse_days(texts, order, thai)
    _check(days, texts, grid.body.numbers, names[0])
    if short:
        years = f"{days.min():%Y} to {days.max():%Y}"
        grid.note("assumed", f"Took two-digit years as {years}. If not, write all four.")
    return Timing(days, moments, names + clocks, order, start)


def _whole(cell: str) -> str:
    """A part of a date that was written as a float, such as 1.987e+03, as a whole number."""
    return f"{float(cell):.15g}" if re.fullmatch(r"\d+\.(0*|\d+[eE]\+?\d+)", cell) else cell


def _is_clock(name: str, cells: list[str]) -> bool:
    shape = r"\d\d?:\d\d.*|[0-2]?\d\.(00|15|30|45)\.00"
    if re.fullmatch(r"(?i:time|zeit|เวลา)\W*(\w{3}\W*)?|UTC|GMT|[CEMP]ST|CET", name):
        shape += r"|\d{1,4}|[0-2]?\d[.h][0-5]\d?(\.[0-5]\d)?"  # 1800, 18.00 or 18.00.00
    return date_part(name) == "clock" or bool(cells) and all(re.fullmatch(shape, c) for c in cells)


def _guess(sample: dict[str, list[str]], clocks: list[str], version_1: bool) -> list[str]:
    """The column of dates that varies most, or else the columns that hold a date's parts."""

    def mostly(pattern: str, name: str) -> bool:
        return sum(bool(re.fullmatch(pattern, c)) for c in sample[name]) > len(sample[name]) / 2

    def is_dated(name: str) -> bool:
        spelt = sum(kind(cell) == "date" for cell in sample[name]) > len(sample[name]) / 2
        return spelt or mostly(f"{PACKED}|{COUNTED}" if DATE_NAME.search(name) else PACKED, name)

    def merit(name: str) -> tuple[int, ...]:
        likely = name not in clocks and not re.search("(?i)modif|updat|creat|retriev", name)
        plain = not CLOCK.search(sample[name][0])  # a period may start on the eve of its day
        ties = (len(set(sample[name])), plain) if len(dated) > 2 and not version_1 else ()
        return likely, len(set(map(date_numbers, sample[name]))), *ties

    if dated := list(filter(is_dated, sample)):
        _check_one_table(sample, [] if version_1 else dated)
        return [max(dated, key=merit)]
    by_part = {date_part(name): name for name in reversed(sample)}
    for within, year in product(WITHIN_A_YEAR, ("year", "water year")):
        if {year, *within} <= set(by_part):
            return [by_part[part] for part in (year, *within)]
    names = [name for name in sample if not month_number(name)]
    for shape, i in product([(YEAR, MONTH, SMALL), (SMALL, MONTH, YEAR)], range(len(names) - 2)):
        if all(map(mostly, shape, names[i : i + 3])):
            return names[i : i + 3]
    raise InputError(f"Found no dates. Name their columns with --date, from: {', '.join(names)}.")


def _check_one_table(sample: dict[str, list[str]], dated: list[str]) -> None:
    for one, other in sorted({*combinations(dated, 2)} - {*pairwise(sample)}):
        namesakes = re.fullmatch(rf"{re.escape(one.rstrip('1'))}\W*\d+\)?", other)
        pairs = zip(sample[one], sample[other], strict=False)
        if namesakes and any(date_numbers(a) != date_numbers(b) for a, b in pairs):
            said = f"{one!r} and {other!r} give different days, as tables side by side do."
            raise InputError(f"{said} Save each in a file of its own, or choose one with --date.")


def _together(grid: Grid, names: list[str]) -> pd.Series:
    """Each row's cells in these columns, side by side. A year or a month holds until the next."""
    columns = []
    for name, (cells, which) in zip(names, map(grid.cells, names), strict=True):
        if date_part(name) in ("year", "water year", "month") and "" in cells:
            which = which[np.maximum.accumulate(np.arange(len(which)) * (which != cells.index("")))]
        columns.append(np.array([*map(_whole, cells)] if "." in cells[0] else cells, object)[which])
    return pd.Series(reduce(lambda left, right: left + " " + right, columns), dtype=object)


def _check(days: pd.Series, texts: pd.Series, lines: np.ndarray, name: str) -> None:
    """Refuses a date that is unread, or lies far from a record that is otherwise dense."""
    steps = np.diff(np.sort(days.unique().to_numpy()))
    if days.hasnans:
        row, fault = days.isna().argmax(), "is not a date like the rest. Write all dates in one way"
        fault += ", such as 2024-01-31, or name their column with --date."
    elif len(steps) > 8 and np.median(steps) <= FAR / 100 and max(steps[0], steps[-1]) > FAR:
        row = days.argmin() if steps[0] > FAR else days.argmax()
        fault = "lies far from all other dates. Correct or delete it."
    else:
        return
    raise InputError(f"{texts[row][:60]!r} in line {lines[row]}, column {name!r}, {fault}")
