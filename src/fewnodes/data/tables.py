"""Tables as people save them: CSV, TSV, space-separated text and workbooks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from fewnodes.data import cells
from fewnodes.data.files import read_rows
from fewnodes.data.layout import Grid, find_grid
from fewnodes.errors import InputError, unknown

File = str | PathLike[str]


def read_table(path: File, text: Iterable[str] = (), only: Iterable[str] = ()) -> pd.DataFrame:
    """The file's table, with floats in number columns and text in the others.

    Columns named in `text` stay text. If `only` names columns, a stray word in any other column
    is no error. `attrs["notes"]` lists what was skipped or counted as missing.
    """
    words, needed = ({name_key(name) for name in names} for names in (text, only))
    with opened(path) as grid:
        table = {}
        for name in grid.columns:
            values = None
            try:
                if name_key(name) not in words:
                    values = number_column(grid, name)
            except InputError:
                if not needed or name_key(name) in needed:
                    raise
            table[name] = _text_column(grid, name) if values is None else values
    frame = pd.DataFrame(table)
    frame.attrs["notes"] = grid.notes
    return frame


def name_key(name: object) -> str:
    """A column's name without its letter case, spaces and underscores."""
    return re.sub(r"[ _]", "", cells.tidy(name).casefold())


def find_column(frame: Iterable, name: object) -> str:
    """The frame's own spelling of the column `name`."""
    names = list(frame)
    found = [n for n in names if n == name] or [n for n in names if name_key(n) == name_key(name)]
    if not found:
        raise unknown("column", name, names)
    if len(found) > 1:
        raise InputError(f"{name!r} may mean {found[0]!r} or {found[1]!r}. Spell it as one does.")
    return found[0]


@contextmanager
def opened(path: File) -> Iterator[Grid]:
    """The file's grid. An InputError raised while it is in use gains the file's name."""
    notes: list[str] = []
    try:
        yield find_grid(*read_rows(Path(path).expanduser(), notes), notes)
    except InputError as error:
        raise InputError(f"{Path(path).name}: {error}") from None


def number_column(grid: Grid, name: str, record: bool = False) -> np.ndarray | None:
    """A column as floats, or None if it is text. In a `record`, a word such as Ice is a gap."""
    written = grid.columns[name]
    column, unit = cells.without_unit(written)
    marks = cells.decimal_marks(column)
    if not marks and grid.separator and any("," in cell or "." in cell for cell in column):
        marks = grid.decimal_marks or (set(",.") if grid.separator == ";" else set())
    commas = "," in marks and ("." not in marks or not any("." in cell for cell in column))
    values = cells.numbers(column, "," if commas else ".")
    absent = np.flatnonzero(np.isnan(values)).tolist()
    odd = {cell for cell in {column[i] for i in absent} if not cells.MISSING.fullmatch(cell)}
    odd = {cell for cell in odd if not record or re.search(r"\d", cell)}
    strays, count = [i for i in absent if column[i] in odd], len(values) - len(absent)
    if strays:
        # Levels such as 2, 4 and "more", or codes of which some are all digits, are text.
        few = len(strays) <= max(1, count / 10)
        measured = len(odd) <= 10 < len(np.unique(values))
        if len(strays) >= count + record or not (few or measured or record):
            return None
        raise InputError(
            f"{written[strays[0]][:60]!r} in line {grid.lines[strays[0]]}, column {name!r}, "
            "is not a number like the rest. Correct or empty it"
            + (f" and {len(strays) - 1} more in that column." if len(strays) > 1 else ".")
        )
    if not commas and marks != {"."}:
        for line, cell in zip(grid.lines, column, strict=True):
            if "," in cell and cells.UNSURE.fullmatch(cell):
                raise InputError(
                    f"{cell!r} in line {line}, column {name!r}, is ambiguous. Save the column as "
                    f"{cell.replace(',', '')} or as {cell.replace(',', '.')}, whichever it means."
                )
    if unit:
        grid.notes.append(f"Column {name!r}: read the numbers without their unit, {unit}.")
    values[cells.sentinels(values, record)] = np.nan
    if count or not record:
        _note_missing(grid, name, [written[i] for i in np.flatnonzero(np.isnan(values))])
    return values


def _text_column(grid: Grid, name: str) -> list[str | None]:
    """Words that differ only in letter case take their commonest spelling. Aa and AA stay apart."""
    column, tidied = grid.columns[name], {}
    spelling: dict[str, str] = {}
    for cell, _ in Counter(column).most_common():
        if not cells.BLANK.fullmatch(cell):
            word = cells.tidy(cell)
            tidied[cell] = spelling.setdefault(word.casefold() if word[2:] else word, word)
    if recased := [cell for cell, word in tidied.items() if word != cells.tidy(cell)]:
        grid.notes.append(
            f"Column {name!r}: merged {len(recased)} spelling(s) in another letter case, "
            f"such as {recased[0]!r} with {tidied[recased[0]]!r}."
        )
    _note_missing(grid, name, [cell for cell in column if cell not in tidied])
    return [tidied.get(cell) for cell in column]


def _note_missing(grid: Grid, name: str, marks: list[str]) -> None:
    if marks:
        kinds = Counter(repr(mark) if mark else "empty" for mark in marks).most_common(8)
        listed = ", ".join(f"{count} {mark}" for mark, count in kinds)
        grid.notes.append(f"Column {name!r}: {len(marks)} missing ({listed}).")
