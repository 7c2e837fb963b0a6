"""The table among a sheet's titles, comments, units and totals, parsed by pandas."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewnodes.data.cells import CLOCK, decimal_marks, kind, tidy
from fewnodes.data.edges import Profile, find_end, is_silent
from fewnodes.data.files import read_sheet
from fewnodes.data.header import find_top, names_in
from fewnodes.data.reading import Note, Options, counted, listed
from fewnodes.data.sheet import SAMPLE, Row, Sheet, within_limits
from fewnodes.errors import InputError

File = str | PathLike[str]
OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)  # it rounds the last bit
EXACT = {"float_precision": "round_trip"} if OLD_PANDAS else {}
REMARKS = 1000  # lines that are searched for what they declare
HINT = "If the header was mistaken, give --header-line, or 0 for none."


@dataclass(frozen=True)
class Grid:
    """The table's rows, and its columns by name."""

    body: Sheet
    places: dict[str, int]  # of the columns in a row
    width: int
    remarks: str = ""  # the lines that are not data
    empty_lines: tuple[int, ...] = ()  # rows whose cells are all empty

    def _parsed(self, **how: Any) -> pd.DataFrame:
        header = self.body.separator.join(map(str, range(self.width))) + "\n"
        source = io.BytesIO(b"".join([header.encode(), *self.body.runs()]))
        how |= {"sep": self.body.separator, "skipinitialspace": True, "skip_blank_lines": False}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(source, usecols=list(self.places.values()), index_col=False, **how)
        return frame.set_axis(list(self.places), axis=1)

    @cached_property
    def typed(self) -> pd.DataFrame:
        """Plain numbers come as numbers, so that most cells never become Python objects."""
        words = {str(self.places[n]): object for n in self.places if not self.has_numbers(n)}
        return self._parsed(dtype=words, keep_default_na=False, na_values=["", "NA"], **EXACT)

    @cached_property
    def written(self) -> pd.DataFrame:
        return self._parsed(dtype=object, na_filter=False).fillna("")

    def cells(self, name: str) -> tuple[list[str], np.ndarray]:
        """A column's distinct cells, and which of them each row holds."""
        column = np.asarray(self.typed[name])
        if pd.api.types.infer_dtype(column, skipna=False) != "string":
            column = np.asarray(self.written[name])
        which, distinct = pd.factorize(column)
        return list(map(str.strip, distinct)), which

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        rows = [self.body.row(i) for i in self.body.sample()]
        return {n: [r[i] for r in rows if any(r[i : i + 1])] for n, i in self.places.items()}

    @cached_property
    def decimal_marks(self) -> set[str]:
        spelt = [n for n, v in self.typed.items() if v.dtype.kind == "O" and self.has_numbers(n)]
        columns = [*self.sample.values(), *(self.cells(name)[0] for name in spelt)]
        return {"."} if self.body.workbook else set().union(*map(decimal_marks, columns))

    def has_numbers(self, name: str) -> bool:
        """False if the sample shows words alone, which spares reading every cell as a number."""
        sample = self.sample[name]
        return len(sample) < SAMPLE / 2 or any(kind(c) in ("number", "missing") for c in sample)


@contextmanager
def opened(path: File, options: Options) -> Iterator[Sheet]:
    """The file's sheet. An InputError raised while it is in use gains the file's name."""
    try:
        with np.errstate(all="ignore"):
            yield read_sheet(Path(path).expanduser(), options)
    except InputError as error:
        raise InputError(f"{Path(path).name}: {error}") from None
    except (csv.Error, pd.errors.ParserError):
        raise InputError(f'{Path(path).name}: A cell is too long. Look for a stray ".') from None


def find_grid(sheet: Sheet, options: Options) -> Grid:
    if not re.search(rb'[^\s,;|"]', sheet.text):
        raise InputError("It is empty. Save the table again.")
    profile = Profile(sheet)
    header, start = find_top(sheet, profile, options)
    kept = _data_lines(sheet, start, find_end(sheet, profile, start))
    if not kept.any():
        raise InputError(f"It has no rows of data under a header. Save it again. {HINT}")
    body = sheet.take(kept)
    names = [] if header is None else _completed(names_in(sheet, header), body, profile)
    width = _checked_width(body, len(names), profile.width)
    places, notes = _places(body, names, width)
    others = {i: any(sheet.row(i)) for i in np.flatnonzero(~kept).tolist()}
    remarks = [i for i, said in others.items() if said]
    if skipped := sheet.numbers[[i for i in remarks if i != header]].tolist():
        said = f"Skipped {counted(len(skipped), 'line')} of titles, comments, units or totals: "
        notes.append(Note("skipped", f"{said}{listed(skipped, 10)}."))
    if not names:
        notes.append(Note("assumed", f"Found no header, so columns go by position. {HINT}"))
    top, end = max((i for i in remarks if i < start), default=-1), np.flatnonzero(kept)[-1]
    empty = [i for i in others if top < i < end and not others[i] and (sheet.line(i) or width == 1)]
    body = replace(body, notes=[*sheet.notes, *notes])
    declaring = "\n".join(sheet.line(i)[:REMARKS] for i in remarks[:REMARKS])
    return Grid(body, places, width, declaring, tuple(sheet.numbers[empty].tolist()))


def _data_lines(sheet: Sheet, start: int, end: int) -> np.ndarray:
    """Which lines are data: not empty, no comment, and not the top of a file that was joined on."""
    top = [i for i in range(max(start - SAMPLE, 0), start) if re.search(r"[^\W\d]", sheet.line(i))]
    repeats = [sheet.row(i) for i in top]
    openings = [sheet.line(i).split(sheet.separator)[0] or "#" for i in top]
    suspect = tuple(map(str.encode, (*openings, *"\n \t\xa0#", sheet.separator, '""', '"#')))
    firsts = np.frombuffer(sheet.text, np.uint8).take(sheet.starts, mode="clip")
    kept = np.zeros(len(sheet), bool)
    kept[start:end] = (sheet.starts < sheet.ends)[start:end]
    for i in np.flatnonzero(kept & np.isin(firsts, [opening[0] for opening in suspect])).tolist():
        if sheet.text.startswith(suspect, sheet.starts[i]):  # no other line needs a second look
            kept[i] = not is_silent(row := sheet.row(i)) and row not in repeats
    return kept


def _completed(names: Row, body: Sheet, profile: Profile) -> Row:
    """A header that is one name short leaves out the time after a date, or R's row names."""
    if not len(names) == profile.width - 1 > 1:
        return names
    if profile.date is not None and body.separator == " ":
        after = profile.date + 1
        if after < profile.width and all(CLOCK.match(row[after]) for row in profile.rows):
            return [*names[:after], "hh:mm", *names[after:]]
    rows = [body.row(i) for i in body.sample()]
    counts = rows[0][0] == "1" or 0 not in profile.values or body.line(0).startswith('"')
    distinct = len({row[0] for row in rows}) == len(rows)
    return ["", *names] if counts and distinct and any(row[-1] for row in rows) else names


def _places(body: Sheet, names: Row, width: int) -> tuple[dict[str, int], list[Note]]:
    """Each column's name, made distinct. One with neither a name nor a cell is no column."""
    padded = [*map(tidy, names), *[""] * (width - len(names))]
    unnamed = {str(place): place for place, name in enumerate(padded) if not name}
    cells = Grid(body, unnamed, width).typed if unnamed else pd.DataFrame()
    places, notes = dict[str, int](), []
    for place in [i for i, name in enumerate(padded) if name or cells[str(i)].notna().any()]:
        name = own = padded[place] or f"{'unnamed' if names else 'column'} {place + 1}"
        while name in places:
            name += f" ({place + 1})"
        if name != own:
            notes.append(Note("read", f"The second column named {own!r} is now {name!r}."))
        places[name] = place
    if not places:
        raise InputError("It has no values. Save the table again.")
    return places, notes


def _checked_width(body: Sheet, named: int, usual: int) -> int:
    """The most cells in a row. Refuses a row whose cells may have slipped, or a file cut short."""
    widths, spaced = body.count(body.separator) + 1, body.separator == " "
    usual = named if named and spaced else usual
    for i in np.flatnonzero((widths != usual) | (widths > (named or usual))).tolist():
        widths[i] = len(row := body.row(i))
        if named and any(row[named : named + 1]):  # past an empty cell, it is a note at the side
            raise InputError(
                f"Line {body.numbers[i]} has {len(row)} cells but the header has {named}. Name "
                f"every column, and put quotes round a cell that holds {body.separator!r}. {HINT}"
            )
        if spaced and len(row) < usual:
            raise InputError(
                f"Line {body.numbers[i]} has {len(row)} cells, not {usual}. Write NA for a missing "
                f"value, and put quotes round a name with spaces. {HINT}"
            )
    if len(body) > 1 and widths[-1] < min(named or usual, widths[:-1].min()):
        raise InputError(f"It seems cut off in line {body.numbers[-1]}. Complete or delete it.")
    width = max(int(widths.max()), named)
    within_limits(columns=width, cells=width * len(body))
    return width
