"""Which line names the columns of the long run of data."""

import re
from itertools import takewhile

import numpy as np

from fewnodes.data.cells import CLOCK, DATE_NAME, kind, name_key
from fewnodes.data.codes import FLOW, RAIN, SIGNED
from fewnodes.data.edges import LONG_RUN, MOST, Profile, filled, find_start, is_silent, is_units
from fewnodes.data.reading import Options
from fewnodes.data.sheet import Row, Sheet
from fewnodes.errors import InputError

KEY = re.compile(r".*[:=]|station|site|gauge|river|name|units?|source|parameter", re.I)
MEASURED = re.compile(f"{SIGNED}|{RAIN}|{FLOW}")
DAY = r"\d+([-/.])\w+\2\d+|[12]\d{7}|[12]\d{3} \d\d? \d\d?|\d\d? (\d\d?|[A-Za-z]+) [12]\d{3}"
WHEN = re.compile(rf"({DAY})( \d\d?:\S+( [AP]M)?)?")  # a day in one cell or three, and its time


def find_top(sheet: Sheet, profile: Profile, options: Options) -> tuple[Row, int | None, int]:
    """The names and the index of their line, if there is a header, and that of the first data."""
    header = _known_header(sheet, options)
    start = find_start(sheet, profile) if header is None else header
    if header is None and options.header_line != 0:
        header = _header_above(sheet, profile, start, options)
        if header is None and _passed_for_data(sheet.row(start), profile):
            header = start
    if header is None:
        while start and profile.may_be_data(row := sheet.row(start - 1)) and not profile.words(row):
            start -= 1
        return [], None, start
    below, names = range(header + 1, len(sheet)), _spread(_names_in(sheet, header), sheet, profile)
    start = next((i for i in below if profile.may_be_data(sheet.row(i))), len(sheet))
    if len(names) == profile.width - 1 > 1 and start < len(sheet):
        rows = profile.rows
        keyed = 0 not in profile.values or re.match(r'"|1[^\d.]', sheet.line(start))
        if keyed and len({row[0] for row in rows}) == len(rows) and any(r[-1] for r in rows):
            names.insert(0, "")  # R gives the rows' names no header
    return names, header, start


def _names_in(sheet: Sheet, index: int) -> Row:
    """A line's cells as names, without the mark that makes a header a comment too."""
    first, *rest = sheet.row(index) or [""]
    if sheet.separator == " " and rest:  # a unit in brackets belongs to the name before it
        rest = [name.replace("\0", " ") for name in re.split(r"\0(?![(\[])", "\0".join(rest))]
    if first == "#" and rest:
        return rest if sheet.separator == " " else [first, *rest]
    return [first.lstrip("# "), *rest]


def _spread(names: Row, sheet: Sheet, profile: Profile) -> Row:
    """The names over their values, where the cells of a date and time share a name or have none."""
    at, short = profile.date or 0, profile.width - len(names)
    own = len([*takewhile(DATE_NAME.search, names[at:])])
    end, rows = at + own + short, profile.rows
    able = sheet.separator in " \t" and at + own < end < profile.width and any(r[-1] for r in rows)
    if able and all(WHEN.fullmatch(" ".join(r[at:end])) and not CLOCK.match(r[end]) for r in rows):
        cut = at + 1 if own else at
        return [*names[:cut], *[""] * short, *names[cut:]]
    return names


def _known_header(sheet: Sheet, options: Options) -> int | None:
    """The line that names the columns of a model, or else the one that the user named."""
    if wanted := set(options.rules or ()):
        lines = range(min(LONG_RUN, len(sheet)))
        found = [i for i in lines if wanted <= set(map(name_key, _names_in(sheet, i)))]
        if len(found) == 1 and (len(wanted) > 1 or not found[0]):
            return found[0]
    if options.header_line and options.header_line not in sheet.numbers:
        raise InputError(f"It has no line {options.header_line}. Check --header-line.")
    return int(sheet.numbers.searchsorted(options.header_line)) if options.header_line else None


def _header_above(sheet: Sheet, profile: Profile, start: int, options: Options) -> int | None:
    """The line that names the columns best, however far above it is; of equals, the lowest."""
    lines = {i: _names_in(sheet, i) for i in reversed(range(start))}
    if not options.version_1:  # over unnamed dates, "Flow Rain" is a header and "Mill Brook" is not
        lines |= {i: _spread(n, sheet, profile) for i, n in lines.items() if MEASURED.search(n[0])}
    nearest = next((i for i, names in lines.items() if not is_units(names)), None)
    prose = sheet.separator == " "  # then any sentence splits into what looks like names

    def dated(i: int) -> bool:
        return bool(DATE_NAME.search(profile.date_cell(lines[i])))

    def fits(i: int) -> bool:
        """A comment must have a name for each column, and so must a sentence above dates."""
        exact = len(lines[i]) == profile.width
        if sheet.line(i).startswith("#") and (is_silent(sheet.row(i)) or not exact):
            return exact and (dated(i) or i == nearest or not prose and profile.width > 2)
        return exact or dated(i) or not prose or profile.date is None

    def merit(i: int) -> tuple[int, ...]:
        names = lines[i]
        in_data = any(a == b != "" for r in profile.rows for a, b in zip(r, names, strict=False))
        words = {name for name in names if kind(name) == "word"}
        distinct = min(len(words) + (profile.date == 0 and not names[0]), profile.filled)
        remark = 0 if not is_silent(sheet.row(i)) else 2 if ", " in sheet.line(i) else 1
        spare = len(names) > profile.width or prose and len(names) < profile.width
        return dated(i), not is_units(names), not in_data, distinct, -remark, not spare

    able = [i for i, names in lines.items() if fits(i) and _may_be_names(names, profile)]
    best = max(able, key=merit, default=None)
    if best is None or not profile.date_cell(lines[best]) or dated(best):
        return best
    if profile.filled > 2:  # lines that start alike, as "station,id,7" does, are a list of keys
        beside = [lines[i][0] for i in (best - 1, best + 1) if i in lines and lines[i][0]]
        return None if lines[best][0] in beside else best
    # Above a date and one value, several lines of two words are a list of keys and values.
    pairs = [i for i in range(max(best - 1, 0), start) if not is_silent(sheet.row(i))]
    return None if sum(all(lines[i][:2]) and len(lines[i]) > 1 for i in pairs) > 1 else best


def _may_be_names(names: Row, profile: Profile) -> bool:
    """Whether a line has words over values, and is no key with its value, as "Station: Mill" is."""
    kinds = set(map(kind, names))
    one_short = len(names) == profile.width - 1 and "word" in kinds
    uneven = len(names) != profile.width and abs(filled(names) - profile.filled) > 1
    if not (profile.words(names) or one_short and profile.values) or "number" in kinds and uneven:
        return False
    colon = names[0].endswith(":") and not names[-1].endswith(":")
    key = colon or "date" in kinds or KEY.fullmatch(profile.date_cell(names))
    return profile.is_wide(names) and not key


def _passed_for_data(row: Row, profile: Profile) -> bool:
    """Whether the run's first row is its header: of years, of wavelengths, or above words."""
    if profile.values:
        numbered = _counts_up(row) and not all(map(_counts_up, profile.rows[-3:]))
        return profile.date is None and (numbered or bool(profile.words(row)))
    others = [other for other in profile.rows if other != row]
    columns = zip(*others, strict=True)
    recurring = sum(cell in column for cell, column in zip(row, columns, strict=False))
    return recurring < len(row) / 2 and profile.rows.count(row) <= 2 + len(others) / 20


def _counts_up(row: Row) -> bool:
    """Whether a row's numbers rise in even steps, which must be small if there are only two."""
    numbers = [cell for cell in row if kind(cell) == "number"]
    if len(numbers) < 2 or not all(re.fullmatch(r"[1-9]\d{2,3}", cell) for cell in numbers):
        return False
    steps = np.diff([*map(int, numbers)])
    even = (steps == np.median(steps)).mean() > MOST and (steps[0] <= 10 or len(steps) > 1)
    return even and min(steps) > 0 and (len(numbers) > 3 or kind(row[0]) != "number")
