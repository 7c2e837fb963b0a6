"""The table among a sheet's titles, comments, units and totals, parsed by pandas."""

import re
import warnings
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from fewnodes.data.cells import decimal_marks, kind, tidy
from fewnodes.data.codes import declared_codes
from fewnodes.data.edges import Profile, find_end, is_silent
from fewnodes.data.header import find_top
from fewnodes.data.reading import Options, counted, listed
from fewnodes.data.sheet import SAMPLE, Row, Sheet, within_limits
from fewnodes.errors import InputError

File = str | PathLike[str]
OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)  # it rounds the last bit
EXACT = {"float_precision": "round_trip"} if OLD_PANDAS else {}
REMARKS = 1000  # the lines, and the characters of each, that are searched for what they declare
HINT = "If the header was mistaken, give --header-line, or 0 for none."


class Grid:
    """A table's columns by name. `remarks` are the lines around it that are not data."""

    def __init__(self, body: Sheet, header: Row, remarks: str) -> None:
        self.body, self.header, self.remarks, self.note = body, header, remarks, body.note
        self.declared_codes = declared_codes(remarks)
        self.empty_lines: list[int] = []  # the numbers of rows whose cells are all empty
        typed = self._parsed(keep_default_na=False, na_values=["", "NA"], **EXACT)
        self.places: dict[str, int] = {}  # a column with neither a name nor a cell has none
        for place, own in enumerate(map(tidy, header)):
            name = own or f"{'unnamed' if any(header) else 'column'} {place + 1}"
            while name in self.places:
                name += f" ({place + 1})"
                self.note("read", f"The second column named {own!r} is now {name!r}.")
            if own or typed[place].notna().any():
                self.places[name] = place
        if not self.places:
            raise InputError("It has no values. Save the table again.")
        rows = [body.row(i) for i in body.sample()]
        self.sample = {n: [r[i] for r in rows if any(r[i : i + 1])] for n, i in self.places.items()}
        self.typed = {name: typed[place].to_numpy() for name, place in self.places.items()}

    def _parsed(self, **how: Any) -> pd.DataFrame:
        how |= {"sep": self.body.separator, "skipinitialspace": True, "skip_blank_lines": False}
        how |= {"names": range(len(self.header)), "nrows": len(self.body), "index_col": False}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(self.body.stream(), **how)

    @cached_property
    def written(self) -> pd.DataFrame:
        frame = self._parsed(dtype=object, na_filter=False).fillna("")
        return frame[list(self.places.values())].set_axis(list(self.places), axis=1)

    def cells(self, name: str) -> tuple[list[str], np.ndarray]:
        """A column's distinct cells, and which of them each row holds."""
        words = pd.api.types.infer_dtype(self.typed[name], skipna=False) == "string"
        which, distinct = pd.factorize(self.typed[name] if words else self.written[name].to_numpy())
        return list(map(str.strip, distinct)), which

    @cached_property
    def decimal_marks(self) -> set[str]:
        spelt = [n for n, v in self.typed.items() if v.dtype.kind == "O" and self.has_numbers(n)]
        columns = [*self.sample.values(), *(self.cells(name)[0] for name in spelt)]
        return {"."} if self.body.workbook else set().union(*map(decimal_marks, columns))

    def has_numbers(self, name: str) -> bool:
        """False if the sample shows words alone, which spares reading every cell as a number."""
        sample = self.sample[name]
        return len(sample) < SAMPLE / 2 or any(kind(c) in ("number", "missing") for c in sample)


def find_grid(sheet: Sheet, options: Options) -> Grid:
    profile = Profile(sheet)
    names, header, start = find_top(sheet, profile, options)
    kept = _data_lines(sheet, start, find_end(sheet, profile, start))
    if not kept.any():
        raise InputError(f"It has no rows of data under a header. Save it again. {HINT}")
    width = _checked_width(sheet, kept, len(names), profile.width)
    remarks = [i for i in np.flatnonzero(~kept).tolist() if any(sheet.row(i))]
    if skipped := sheet.numbers[[i for i in remarks if i != header]].tolist():
        said = f"Skipped {counted(len(skipped), 'line')} of titles, comments, units or totals"
        sheet.note("skipped", f"{said}, at line {listed(skipped, 10)}.")
    if not names:
        sheet.note("assumed", f"Found no header, so columns go by position. {HINT}")
    declaring = "\n".join(sheet.line(i)[:REMARKS] for i in remarks[:REMARKS])
    grid = Grid(sheet.take(kept), [*names, *[""] * (width - len(names))], declaring)
    top = max((i for i in remarks if i < start), default=-1)
    empty = np.setdiff1d(np.flatnonzero(~kept[: np.flatnonzero(kept)[-1]]), [*range(top), *remarks])
    grid.empty_lines = [int(sheet.numbers[i]) for i in empty if sheet.line(i) or width == 1]
    return grid


def _data_lines(sheet: Sheet, start: int, end: int) -> np.ndarray:
    """Which lines are data: not empty, no comment, and not the top of a file that was joined on."""
    top = [i for i in range(start)[-SAMPLE:] if re.search(r"[^\W\d]", sheet.line(i))]
    repeats, openings = [*map(sheet.row, top)], [sheet.line(i)[:3] for i in top]
    suspect = tuple(map(str.encode, (*openings, *"\n \t\xa0#", sheet.separator, '""', '"#')))
    kept = np.zeros(len(sheet), bool)
    kept[start:end] = True
    alike = np.isin(sheet.bytes[sheet.starts], [opening[0] for opening in suspect])
    for i in np.flatnonzero(kept & alike).tolist():
        if sheet.text.startswith(suspect, sheet.starts[i]):  # no other line needs a second look
            kept[i] = not is_silent(row := sheet.row(i)) and row not in repeats
    return kept


def _checked_width(sheet: Sheet, kept: np.ndarray, named: int, usual: int) -> int:
    """The most cells in a row. Refuses a row whose cells may have slipped, or a file cut short."""
    body, widths = sheet.take(kept), sheet.count(sheet.separator)[kept].astype(int) + 1
    within_limits(cells=widths.sum())
    due, spaced = named or usual, body.separator == " "
    for i in np.flatnonzero((widths != usual) | (widths > due) | spaced & (widths < due)).tolist():
        widths[i] = len(row := body.row(i))
        slipped = named and any(row[named : named + 1])  # past an empty cell, it is a side note
        if slipped or spaced and len(row) < due:
            raise InputError(
                f"Line {body.numbers[i]} has {len(row)} cells, not {due}. Name every column, write "
                f"NA for a gap, and put quotes round a cell that holds {body.separator!r}. {HINT}"
            )
    if len(body) > 1 and widths[-1] < min(due, widths[:-1].min()):
        raise InputError(f"It seems cut off in line {body.numbers[-1]}. Complete or delete it.")
    width = max(int(widths.max()), named)
    within_limits(columns=width, cells=width * len(body))
    return width
