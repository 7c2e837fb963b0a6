"""Days laid across a grid, as yearbooks print them, rewritten with one line for each day."""

import re
from calendar import isleap, monthrange
from collections.abc import Iterator
from itertools import pairwise

from fewnodes.data.cells import kind
from fewnodes.data.codes import NINES
from fewnodes.data.dates import ISO, common_era, first_year, month_number
from fewnodes.data.reading import Note
from fewnodes.data.series import is_label
from fewnodes.data.sheet import Row, Sheet, joined
from fewnodes.data.timing import date_part
from fewnodes.errors import InputError

When = tuple[int, int, int]  # a year, month and day; with month 0, the day of the year
Day = tuple[int, When, Row]  # a line's index, and the date and cells of one of its days
TOP = 100  # lines among which a grid's header lies
YEAR = re.compile(r"(?<![\d.])(?:1[789]|2[0145])\d\d(?!\d|\.\d)")


def unrolled(sheet: Sheet) -> Sheet | None:
    """The titles as comments and a line for each day, if months or days head the columns."""
    for top in range(min(TOP, len(sheet))):
        if _month_columns(header := sheet.row(top)):
            names, days = ["value"], list(_months_across(sheet))
            break
        if places := _day_columns(header):
            stem = re.sub(r"\d+", "", header[places[0]]).strip(" _.")
            name = stem if len(stem) > 1 and not date_part(stem) else "value"
            names = [*filter(is_label, header[: places[0]]), name]
            days = list(_days_across(sheet, top, places))
            break
    else:
        return None
    if len({(when, *cells[:-1]) for _, when, cells in days}) <= len(days) / 3:
        return None  # many rows a month: these are 31 sites, and not days
    lines = [(i, f"# {sheet.line(i)}".replace("\n", " ")) for i in range(top) if any(sheet.row(i))]
    lines.append((top, joined(["date", *names], sheet.separator)))
    for i, (year, month, day), cells in days:
        measured = re.match(r"[0.,]*[1-9]", cells[-1]) and not NINES.fullmatch(cells[-1])
        if measured or _exists(year, month, day):  # else it only fills the grid
            date = f"{year}-{month:02}-{day:02}" if month else f"{year}-{day:03}"
            lines.append((i, joined([date, *cells], sheet.separator)))
    new = Sheet.of("\n".join(line for _, line in lines))
    said = f"Read a grid of days that starts in {min(when for _, when, _ in days)[0]}."
    numbers, notes = sheet.numbers[[i for i, _ in lines]], [*sheet.notes, Note("assumed", said)]
    return Sheet(new.text, new.starts, new.ends, numbers, sheet.separator, notes, sheet.workbook)


def _exists(year: int, month: int, day: int) -> bool:
    return day <= (monthrange(year, month)[1] if month else 365 + isleap(year))


def _month_columns(header: Row) -> dict[int, int]:
    """The month of each column, if twelve or more follow in turn: as names, dates or numbers."""
    numbered = len(header) < 28 and "day" in map(date_part, header[:2])
    months = {}
    for place, name in enumerate(header if len(header) >= 12 else []):
        number = name[5:7] if ISO.fullmatch(name) else name if numbered else ""
        if month := int(number) if re.fullmatch(r"0?\d|1[012]", number) else month_number(name):
            months[place] = month
    in_turn = len(months) >= 12 and all(b == a % 12 + 1 for a, b in pairwise(months.values()))
    return months if in_turn else {}


def _day_columns(header: Row) -> list[int]:
    """The places of the first name that is numbered from 1 to 31, 365 or 366."""
    stems: dict[str, dict[int, int]] = {}
    for place, name in enumerate(header if len(header) >= 31 else []):
        if found := re.fullmatch(r"(\D*)(\d{1,3})(\D*)", name):
            stems.setdefault(found[1] + "\0" + found[3], {})[int(found[2])] = place
    runs = [list(range(1, last + 1)) for last in (31, 365, 366)]
    return next((list(places.values()) for places in stems.values() if list(places) in runs), [])


def _months_across(sheet: Sheet) -> Iterator[Day]:
    """Each block has a row for each day of the month, under a title or beside a column of years."""
    months: dict[int, int] = {}
    titles: list[str] = []
    for i in range(len(sheet)):
        if found := _month_columns(row := sheet.row(i)):
            shift, first = min(found) == 0, row[min(found)]  # the column of days may have no name
            months, above = {p + shift: m for p, m in found.items()}, [*titles, sheet.line(i)]
            continue
        keys = row[: min(months, default=0)]
        if not (day := next((int(c) for c in keys if re.fullmatch(r"[0-2]?\d|3[01]", c)), 0)):
            titles.append(sheet.line(i))
            continue
        titles, start, years = [], months[min(months)], list(filter(YEAR.fullmatch, keys))
        dated = ISO.fullmatch(first) and not years
        year = int(first[:4]) if dated else _year(years or above, start, sheet.numbers[i])
        dates = [(year + (start - 1 + n) // 12, m, day) for n, m in enumerate(months.values())]
        cells = [row[place] if place < len(row) else "" for place in months]
        if sheet.separator == " " and len(row) <= max(months):  # short months leave no mark
            dates, cells = [when for when in dates if _exists(*when)], row[min(months) :]
            if len(cells) != len(dates):
                raise InputError(f"Line {sheet.numbers[i]} lacks a month. Write NA for each gap.")
        yield from ((i, when, [cell]) for when, cell in zip(dates, cells, strict=True))


def _days_across(sheet: Sheet, top: int, places: list[int]) -> Iterator[Day]:
    """Each row is a month or a year, which its first cells or the titles name."""
    header, titles, start = sheet.row(top), [*map(sheet.line, range(top + 1))], 0
    parts = [date_part(name) for name in header[: places[0]]]
    for i in range(top + 1, len(sheet)):
        row = [*sheet.row(i), *[""] * len(header)][: len(header)]
        named = [cell for cell, part in zip(row, parts, strict=False) if part not in ("", "clock")]
        dated = [
            c for c in row[: places[0]] if kind(c) == "date" or month_number(c) or YEAR.match(c)
        ]
        words = re.findall(r"\d{4}|\d\d?|[^\d\s/-]+", " ".join(named or dated[:1]))
        years = list(filter(YEAR.fullmatch, words))
        small = [int(word) if word.isdecimal() else month_number(word) for word in words[:3]]
        month = max((number for number in small if number <= 12), default=0)  # the day is the 1st
        if row == header or not (years if len(places) > 31 else month):
            titles, start = [*titles[-TOP:], sheet.line(i)] if not start else [sheet.line(i)], 0
            continue
        start, month = start or month, month if len(places) == 31 else 0
        water = "water year" in parts or not years
        year = _year(years or titles, start if water else 1, sheet.numbers[i])
        labels = [
            cell for cell, name in zip(row, header[: places[0]], strict=False) if is_label(name)
        ]
        for day, place in enumerate(places, 1):
            yield i, (year + (water and month < start), month, day), [*labels, row[place]]


def _year(texts: list[str], start: int, line: int) -> int:
    """The year in which a block begins, given the month `start` in which it does."""
    worded = [text for text in texts if re.search(r"(?i)year|a[nñ]o|jahr|ปี|年", text)]
    for lines in (texts, worded, texts[-2:]):
        years = sorted({common_era(int(year)) for year in YEAR.findall(" ".join(lines))})
        if len(years) == 1:
            return first_year(years[0], start)
        if len(years) == 2 and start > 1 and years[1] == years[0] + 1:
            return years[0]
    raise InputError(f"The year of line {line} is unclear. Write it alone above the grid's header.")
