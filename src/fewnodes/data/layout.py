"""Where the table lies among a file's titles, comments, units and totals."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from fewnodes.data.cells import UNIT, decimal_marks, kind, tidy
from fewnodes.errors import InputError

TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|avg|std|sd|min|max|summe|gesamt)\W*", re.I)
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
    header, start = _top(rows)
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
            name = tidy(name or f"column {place}")
            if name in columns:
                notes.append(f"The second column named {name!r} is now '{name} ({place})'.")
                name = f"{name} ({place})"
            columns[name] = column or ("",) * len(body)
    return Grid(columns, lines, separator, notes)


def _comment(row: Row) -> bool:
    return row[0][:1] == "#" and (row[0][:2] in ("#", "# ") or not any(row[1:]))


def _top(rows: list[Row]) -> tuple[int | None, int]:
    """The header's index, if there is a header, and the index of the first row of data."""
    data = [row for row in rows[:: len(rows) // 200 + 1] if not _comment(row)]
    data = data[len(data) // 2 :]
    width = max((sum(map(bool, row)) for row in data), default=1)
    values = {}  # the kind of each column that holds numbers or dates
    for place, column in enumerate(zip_longest(*data, fillvalue="")):
        seen = Counter(map(kind, column))
        best = max(("number", "date"), key=seen.__getitem__)
        if seen[best] and seen[best] >= seen["word"]:
            values[place] = best
    if not values:
        header = next((i for i, row in enumerate(rows) if sum(map(bool, row)) >= width), 0)
        return header, header + 1
    dated = {place: "date" for place in values if values[place] == "date"}

    def kinds(i: int, places: dict[int, str] = values) -> list[str]:
        found = [kind(rows[i][place]) if place < len(rows[i]) else "missing" for place in places]
        return ["fit" if a == b else a for a, b in zip(found, places.values(), strict=True)]

    def plain(i: int) -> bool:
        return not _comment(rows[i]) and kinds(i).count("fit") > len(values) / 2

    # Find sure data, then climb through the rows with gaps or stray words above it.
    reach = range(min(len(rows), 2000))
    runs = (i for n in (3, 1) for i in reach if all(map(plain, range(len(rows))[i : i + n])))
    start = next(runs, reach[-1])
    while start and not _comment(rows[start - 1]):
        if "fit" not in kinds(start - 1, dated or values) and set(kinds(start - 1)) != {"missing"}:
            break
        start -= 1
    headers = []
    for i in range(start - 1, max(start - 5, -1), -1):
        names = [cell for cell in rows[i] if cell]
        if "date" in map(kind, names):
            break
        if len(names) > width / 2 and not re.fullmatch(r"[-=_|: ]+", "".join(names)):
            units = sum(bool(UNIT.fullmatch(name)) for name in names) >= len(names) / 2
            fits = len(rows[i]) <= max(map(len, data))
            headers.append((fits and not units, min(len(set(names)), width), fits, i))
    if headers:
        return max(headers)[-1], start
    for i in range(start, min(start + 5, len(rows))):  # a header with numbers among its names
        if not dated and "word" in kinds(i) and sum(map(bool, rows[i])) >= width - 1:
            return i, i + 1
        if plain(i):
            break
    return None, start


def _footer(body: list[tuple[int, Row]]) -> bool:
    """Whether the last row is a total, or a remark under a table of three columns or more."""
    cells = [cell for cell in body[-1][1] if cell]
    words = [cell for cell in cells if kind(cell) == "word"]
    if len(words) == 1 and TOTAL.fullmatch(words[0]) and "date" not in map(kind, cells):
        place = body[-1][1].index(words[0])
        above = [row[place].casefold() for _, row in body[:-1] if len(row) > place]
        return words[0].casefold() not in above and (place == 0 or len(above) > 2)
    return cells == words and len(cells) == 1 and " " in cells[0] and len(body[0][1]) > 1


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
