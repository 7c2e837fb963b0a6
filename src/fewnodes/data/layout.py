"""Where the table lies among a file's titles, comments, units and totals."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

from fewnodes.data.cells import UNIT, decimal_marks, kind, tidy
from fewnodes.errors import InputError

TOTAL = re.compile(r"(?:((?:grand )?totals?|sum|summe|gesamt)|mean|average|avg|std|sd)\W*", re.I)
Row = list[str]


@dataclass
class Grid:
    """The table's text by column, the line that each row came from, and what was passed over."""

    columns: dict[str, tuple[str, ...]]
    lines: list[int]
    separator: str
    notes: list[str]

    @cached_property
    def decimal_marks(self) -> set[str]:
        return set().union(*map(decimal_marks, self.columns.values()))


def find_grid(rows: list[Row], separator: str, notes: list[str]) -> Grid:
    filled = [(n, row) for n, row in enumerate(rows, 1) if any(row) and row[0][:3] != "```"]
    if not filled:
        raise InputError("It is empty. Save the table again.")
    rows = [row for _, row in filled]
    header, start = _top(rows, [n for n, _ in filled])
    names = list(rows[header]) if header is not None else []
    if names and names[0].startswith("#") and names[0] != "#":  # the header is a comment too
        names[0] = names[0].lstrip("# ")
    if separator == " " and names[:1] == ["#"]:
        del names[0]
    body = [(n, row) for n, row in filled[start:] if row != names and not _comment(row)]
    while len(body) > 1 and _footer(body):
        body.pop()
    if not body:
        raise InputError("It has no rows of data under a header. Save the whole table again.")
    lines = [n for n, _ in body]
    if len(filled) > len(body) + bool(names):
        used = {*lines, header is not None and filled[header][0]}
        other = [str(n) for n, _ in filled if n not in used]
        notes.append(
            f"Skipped {len(other)} line(s) of titles, comments, units or totals: "
            f"{', '.join(other[:10])}{', ...' * (len(other) > 10)}."
        )
    if not names:
        notes.append("Found no header, so the columns are named by their position.")
    _check_widths(body, len(names), separator)
    columns: dict[str, tuple[str, ...]] = {}
    cells = zip_longest(*(row for _, row in body), fillvalue="")
    for place, (name, column) in enumerate(zip_longest(names, cells), 1):
        if name or any(column or ()):
            name = tidy(name or f"{'unnamed' if names else 'column'} {place}")
            if name in columns:
                notes.append(f"The second column named {name!r} is now '{name} ({place})'.")
                name = f"{name} ({place})"
            columns[name] = column or ("",) * len(body)
    return Grid(columns, lines, separator, notes)


def _comment(row: Row) -> bool:
    return row[0][:1] == "#" and (row[0][:2] in ("#", "# ") or not any(row[1:]))


def _units(row: Row) -> float:
    """The share of a row's filled cells that are units."""
    return sum(bool(UNIT.fullmatch(cell)) for cell in row) / sum(map(bool, row))


def _top(rows: list[Row], lines: list[int]) -> tuple[int | None, int]:
    """The header's index, if there is a header, and the index of the first row of data."""
    data = [row for row in rows[:: len(rows) // 200 + 1] if not _comment(row)]
    data = data[len(data) // 2 :]
    width = max((sum(map(bool, row)) for row in data), default=1)
    values = {}  # the kind of each column that holds numbers or dates
    for place, column in enumerate(zip_longest(*data, fillvalue="")):
        seen = Counter(map(kind, column))
        best = max(("number", "date"), key=seen.__getitem__)
        if seen[best] >= max(seen["word"], len(data) / 2 if best == "date" else 1):
            values[place] = best
    if not values:
        header = next((i for i, row in enumerate(rows) if sum(map(bool, row)) >= width), 0)
        return header, header + 1
    dated = {place: "date" for place in values if values[place] == "date"}

    def kinds(i: int, places: dict[int, str] = values) -> list[str]:
        found = [kind(rows[i][place]) if place < len(rows[i]) else "missing" for place in places]
        return ["fit" if a == b else a for a, b in zip(found, places.values(), strict=True)]

    def plain(i: int) -> bool:
        full = sum(map(bool, rows[i])) > width / 2
        return full and not _comment(rows[i]) and kinds(i).count("fit") > len(values) / 2

    # Find sure data, then climb through the rows with gaps or stray words above it.
    reach = range(min(len(rows), 2000))
    runs = (i for i in reach[:-2] if plain(i) and plain(i + 2) and lines[i + 2] == lines[i] + 2)
    start = next(chain(runs, filter(plain, reach)), reach[-1])
    for i in reversed(range(start)):
        gap = set(kinds(i)) == {"missing"} and _units(rows[i]) < 1
        if not _comment(rows[i]):
            if not gap and "fit" not in kinds(i, dated or values):
                break
            start = i
    headers = []
    for i in range(start - 1, max(start - 5, -1), -1):
        names = [cell for cell in rows[i] if cell]
        if "date" in map(kind, names):
            break
        wide = len(names) + (not rows[i][0]) > width / 2  # a column of row numbers has no name
        if wide and not re.fullmatch(r"[-=_|: ]+", "".join(names)):
            fits = len(rows[i]) <= max(map(len, data))
            headers.append((fits and _units(names) < 0.5, min(len(set(names)), width), fits, i))
    if headers:
        header = max(headers)[-1]
        first = rows.index(rows[header])  # joined files repeat their header
        if first == header and dated:  # what has no date is no data
            return header, start
        return first, next((i for i in range(first + 1, start) if _units(rows[i]) < 0.5), start)
    for i in range(start, min(start + 5, len(rows))):  # a header with numbers among its names
        if not dated and "word" in kinds(i) and sum(map(bool, rows[i])) >= width - 1:
            return i, i + 1
        if plain(i):
            break
    return None, start


def _footer(body: list[tuple[int, Row]]) -> bool:
    """Whether the last row is a total, or a remark under the table."""
    cells = [cell for cell in body[-1][1] if cell]
    words = [cell for cell in cells if kind(cell) == "word"]
    total = TOTAL.fullmatch(words[0]) if len(words) == 1 else None
    if total and "date" not in map(kind, cells):  # in a short table, Average is likelier a grade
        place = body[-1][1].index(words[0])
        above = [row[place].casefold() for _, row in body[:-1] if len(row) > place]
        return words[0].casefold() not in above and len(above) > (1 if total[1] else 9)
    apart = len(body[-1][1]) == 1 or body[-1][0] > body[-2][0] + 1
    return apart and cells == words and len(cells) == 1 and len(body[0][1]) > 1


def _check_widths(body: list[tuple[int, Row]], width: int, separator: str) -> None:
    """Refuse a row whose cells may have slipped into other columns, or a file cut short."""
    usual = width or Counter(len(row) for _, row in body).most_common(1)[0][0]
    for line, row in body:
        if width and any(row[width:]):
            raise InputError(
                f"Line {line} has {len(row)} cells but the header has {width}. "
                f"Name every column, and put quotes round a cell that holds {separator!r}."
            )
        if separator == " " and len(row) < usual:
            raise InputError(
                f"Line {line} has {len(row)} cells, not {usual}. Write NA for a missing value, "
                "and put quotes round a name with spaces."
            )
    if len(body) > 1 and len(body[-1][1]) < usual <= min(len(row) for _, row in body[:-1]):
        raise InputError(f"It seems cut off in line {body[-1][0]}. Complete or delete that line.")
