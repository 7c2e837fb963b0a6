"""Days laid across a grid, as yearbooks print them, rewritten with one line for each day."""

import re
from calendar import isleap, monthrange
from collections.abc import Iterator

from fewnodes.data.cells import kind
from fewnodes.data.codes import NINES
from fewnodes.data.dates import common_era, first_year, month_number
from fewnodes.data.series import is_label
from fewnodes.data.sheet import Row, Sheet, joined
from fewnodes.data.timing import date_part
from fewnodes.errors import InputError

When = tuple[int, int, int]  # a year, a month and a day, with 0 for a part that is not given
ISO = re.compile(r"[12]\d{3}-(0[1-9]|1[012])-\d\d( .*)?")  # as a workbook gives a date
TOP = 100  # lines among which a grid's header lies
YEAR = re.compile(r"(?<![\d.])(?:1[789]|2[0145])\d\d(?!\d|\.\d)")


def unrolled(sheet: Sheet) -> Sheet | None:
    """The titles as comments and a line for each day, if months or days head the columns."""
    top = next((i for i in range(min(TOP, len(sheet))) if _across(sheet.row(i))), None)
    days = [] if top is None else list(_days(sheet))
    if top is None or len({tuple(cells[:-1]) for _, cells in days}) <= len(days) / 3:
        return None  # with many rows a month, 31 columns are sites and not days
    first = min(_across(header := sheet.row(top)))
    stem = "" if month_number(header[first]) else re.sub(r"[\d:-]", "", header[first]).strip(" _.")
    name = stem if len(stem) > 1 and not date_part(stem) else "value"
    rows = [(i, [f"# {sheet.line(i)}"]) for i in range(top) if any(sheet.row(i))]
    rows += [(top, ["date", *filter(is_label, header[:first]), name]), *days]
    text = "\n".join(joined(cells, sheet.separator) for _, cells in rows)
    new = Sheet(text, sheet.separator, sheet.workbook)
    new.numbers, new.notes = sheet.numbers[[i for i, _ in rows]], sheet.notes
    new.note("assumed", f"Read a grid of days that starts on {min(c[0] for _, c in days)}.")
    return new


def _across(header: Row) -> dict[int, When]:
    """What each column says of the date, if they run through 12 months, or 31 or 365 days."""
    runs: dict[str, dict[int, When]] = {}
    numbered = 12 < len(header) < 28 and "day" in map(date_part, header[:2])
    for place, name in enumerate(header if len(header) >= 12 else []):
        if ISO.fullmatch(name):
            runs.setdefault("months", {})[place] = int(name[:4]), int(name[5:7]), 0
        elif month := int(name) if numbered and name.isdecimal() else month_number(name):
            runs.setdefault("months", {})[place] = 0, month, 0
        elif day := re.fullmatch(r"(\D*)(\d{1,3})(\D*)", name):
            runs.setdefault(f"{day[1]}#{day[3]}", {})[place] = 0, 0, int(day[2])
    for run in runs.values():
        _, months, days = zip(*run.values(), strict=True)
        by_month = months == tuple((months[0] + n - 1) % 12 + 1 for n in range(max(len(run), 12)))
        if by_month or len(run) in (31, 365, 366) and days == tuple(range(1, len(run) + 1)):
            return run
    return {}


def _days(sheet: Sheet) -> Iterator[tuple[int, Row]]:
    """Each cell's line, date, labels and value. Its column, row and titles each give a part."""
    header, across, titles, above, start = list[str](), dict[int, When](), [], [], 0
    for i, line in enumerate(sheet.numbers.tolist()):
        if heading := _across(row := sheet.row(i)):
            shift = 1 if 0 in heading else 0  # the column of days has no name
            header, across = [""] * shift + row, {p + shift: when for p, when in heading.items()}
        keys = list(zip(header[: min(across, default=0)], row, strict=False))
        by_month = any(m for _, m, _ in across.values())
        years, number = _said_by(keys, 31 if by_month else 12)
        if heading or not (years if len(across) >= 365 and not by_month else number):
            titles.append(sheet.line(i))
            continue
        if YEAR.search(" ".join(titles)):
            above, start = titles, 0
        month = number if len(across) == 31 else 0
        parts = [(y, m or month, d or number) for y, m, d in across.values()]
        water = by_month or not years or any(date_part(name) == "water year" for name, _ in keys)
        titles, start = [], (start or parts[0][1]) if water else 0
        year = parts[0][0] or _year(years or above, start, line)
        dates = [(y or year + (m < start), m, d) for y, m, d in parts]
        cells = [row[place] if place < len(row) else "" for place in across]
        if sheet.separator == " " and len(row) <= max(across):  # a short month leaves no mark
            dates, cells = [when for when in dates if _exists(*when)], row[min(across) :]
            if len(cells) != len(dates):
                raise InputError(f"Line {line} lacks a value. Write NA for each gap.")
        labels = [cell for name, cell in keys if is_label(name)]
        for (y, m, d), cell in zip(dates, cells, strict=True):
            if _exists(y, m, d) or re.match(r"[0.,]*[1-9]", cell) and not NINES.fullmatch(cell):
                yield i, [f"{y}-{m:02}-{d:02}" if m else f"{y}-{d:03}", *labels, cell]


def _said_by(keys: list[tuple[str, str]], most: int) -> tuple[list[str], int]:
    """The year and the month or day that a row's first cells give, as names and their cells."""
    named = [cell for name, cell in keys if date_part(name) not in ("", "clock")]
    dated = [c for _, c in keys if kind(c) == "date" or month_number(c) or YEAR.match(c)][:1]
    counts = [cell for _, cell in keys if re.fullmatch(r"\d+(st|nd|rd|th|日)?", cell)]
    texts = counts if most > 12 else named or dated
    words = re.findall(r"\d{4,9}|\d{1,3}|[^\d\s/-]+", " ".join(texts))[:3]
    numbers = [int(word) if word.isdecimal() else month_number(word) for word in words]
    return [*filter(YEAR.fullmatch, words)], max((n for n in numbers if n <= most), default=0)


def _exists(year: int, month: int, day: int) -> bool:
    return day <= (monthrange(year, month)[1] if month else 365 + isleap(year))


def _year(texts: list[str], start: int, line: int) -> int:
    """The year in which a block begins, given the month `start` in which it does."""
    worded = [text for text in texts if re.search(r"(?i)year|a[nñ]o|jahr|ปี|年", text)]
    for lines in (texts, worded, texts[-2:]):
        years = sorted({common_era(int(year)) for year in YEAR.findall(" ".join(lines))})
        if len(years) == 1 or len(years) == 2 and start > 1 and years[1] == years[0] + 1:
            return first_year(years[0], start) if len(years) == 1 else years[0]
    raise InputError(f"The year of line {line} is unclear. Write it alone above the grid's header.")
