"""Finding a column by its name, and reading its cells as numbers or as text."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewnodes.data import cells, codes
from fewnodes.data.cells import name_key
from fewnodes.data.codes import MANY
from fewnodes.data.layout import Grid
from fewnodes.data.reading import Note, Options, Reading, Rule
from fewnodes.errors import InputError, unknown

GARBLED = re.compile(r"[\x80-\xff]{3}")  # as another alphabet looks in Windows-1252


class ReadColumn(NamedTuple):
    values: np.ndarray | pd.Series
    rule: Rule
    notes: list[Note]


def find_column(frame: Iterable, name: object) -> str:
    """The frame's own spelling of the column `name`."""
    names = list(frame)
    found = [n for n in names if n == name] or [n for n in names if name_key(n) == name_key(name)]
    if not found and not str(name).isascii() and GARBLED.search(str(names)):
        raise InputError(
            f"No column is {name!r}. The file's alphabet cannot be told from Windows-1252: give "
            "--encoding, such as cp874 for Thai or cp932 for Japanese."
        )
    if not found:
        raise unknown("column", name, names)
    if len(found) > 1:
        raise InputError(f"{name!r} may mean {found[0]!r} or {found[1]!r}. Spell it as one does.")
    return found[0]


def is_quantity(values: np.ndarray, strays: np.ndarray) -> bool:
    """Whether these are numbers with stray words, rather than levels such as 2, 4 and "more"."""
    count = np.isfinite(values).sum()
    measured = len(set(strays)) <= MANY < len(np.unique(values))
    return len(strays) < count and (len(strays) <= max(1, count / 10) or measured)


def number_column(
    grid: Grid, name: str, options: Options, known: Rule | None, record: bool = False
) -> ReadColumn | None:
    """A column as floats, or None if it is text. `known` is the rule by which training read it."""
    typed, marks = grid.typed[name].to_numpy(), grid.decimal_marks
    if known and known.decimal and marks <= {r.decimal for r in (options.rules or {}).values()}:
        marks = {known.decimal}  # the new file shows no habit that the training file lacked
    plain = typed.dtype.kind in "iu" or typed.dtype.kind == "f" and "," not in marks
    if plain and not np.isinf(typed).any():
        values, rule = typed.astype(float), Rule("number", min(marks) if len(marks) == 1 else "")
        gaps, zeros = Counter({"empty or NA": int(np.isnan(values).sum())}), 0
    elif spelt := _spelt_numbers(grid, name, marks, options, known, record):
        values, rule, gaps, zeros = spelt
    else:
        return None
    if known and rule.unit not in ("", known.unit) and (known.unit or rule.unit == "%"):
        was = f"was in {known.unit}" if known.unit else "was a plain number"
        raise InputError(f"Column {name!r} is in {rule.unit}, but {was} in training. Convert it.")
    traces = [*codes.declared_traces(grid.remarks, name), *(known.traces if known else ())]
    zeros += (dry := np.isin(values, traces)).sum()
    values[dry] = 0
    found = codes.find_codes(values, name, grid.remarks, options, known, record)
    gaps.update({repr(f"{code:.15g}"): int((values == code).sum()) for code in found})
    values[np.isin(values, found)] = np.nan
    span = [] if np.isnan(values).all() else [float(np.nanmin(values)), float(np.nanmax(values))]
    notes = _missing(name, +gaps)
    if rule.unit:
        said = f"Column {name!r}: read the numbers without their unit, {rule.unit}."
        notes.insert(0, Note("read", said))
    if zeros:
        notes.append(
            Note("assumed", f"Column {name!r}: took {zeros} trace or dry mark(s) as zero.")
        )
    if span and codes.is_amount(name) and len(np.unique(values[values < 0])) == 1:
        said = f"Column {name!r}: kept {span[0]:g}. If that is a code, give it after --missing."
        notes.append(Note("assumed", said))
    return ReadColumn(values, rule._replace(codes=found, traces=traces, span=span), notes)


def _spelt_numbers(
    grid: Grid, name: str, marks: set[str], options: Options, known: Rule | None, record: bool
) -> tuple[np.ndarray, Rule, Counter[str], int] | None:
    """Numbers among marks, units and words. In a `record`, a word such as Ice is a gap."""
    if not known and not record and not grid.has_numbers(name):
        return None
    written, which = grid.cells(name)
    column, unit = cells.without_unit(written)
    marks = cells.decimal_marks(column) or marks or set(",." if grid.body.separator == ";" else "")
    commas = "," in marks and ("." not in marks or not any("." in cell for cell in column))
    numbers = cells.parse_numbers(column, "," if commas else ".")
    words = np.flatnonzero(np.isnan(numbers)).tolist()
    from_zero = not codes.SIGNED.search(name) if record else codes.is_amount(name)
    if from_zero and (known or len(words) < len(column)):
        numbers[[i for i in words if codes.NOTHING.fullmatch(written[i])]] = 0
    absent = [i for i in words if np.isnan(numbers[i])]
    odd = [i for i in absent if cells.kind(column[i]) != "missing"]
    odd = [i for i in odd if written[i] not in options.missing]
    odd = [i for i in odd if not record or re.search(r"\d", column[i])]
    values, strays = numbers[which], np.flatnonzero(np.isin(which, odd))

    def place(row: int) -> str:
        return f"{written[which[row]][:60]!r} in line {grid.body.numbers[row]}, column {name!r},"

    if strays.size:
        mostly_numbers = len(strays) <= np.isfinite(values).sum()
        if not known and not (mostly_numbers if record else is_quantity(values, which[strays])):
            return None
        more = f" and {len(strays) - 1} more in that column" if len(strays) > 1 else ""
        raise InputError(
            f"{place(strays[0])} is not a number like the rest. Correct or empty it{more}, or "
            "give it after --missing."
        )
    unsure = [] if commas or marks == {"."} else filter(cells.UNSURE.fullmatch, column)
    if cell := next(iter(unsure), ""):
        raise InputError(
            f"{place(int(np.argmax(which == column.index(cell))))} is ambiguous. Save the column "
            f"as {cell.replace(',', '')} or as {cell.replace(',', '.')}, whichever it means."
        )
    rule = Rule("number", "," if commas else "." if marks else "", unit)
    zeros = np.isin(which, words).sum() - np.isnan(values).sum()
    return values, rule, _tally(written, which, absent), zeros


def text_column(grid: Grid, name: str, options: Options) -> ReadColumn:
    """Words that differ only in letter case take their commonest spelling."""
    written, which = grid.cells(name)
    words = cells.tidy("\0".join(written)).split("\0")
    keys, blank = [*map(cells.folded, words)], cells.BLANK | {*map(cells.folded, options.missing)}
    absent = [i for i, key in enumerate(keys) if key in blank]
    values, notes = np.array(words, dtype=object), _missing(name, _tally(written, which, absent))
    if len(set(keys)) < len(keys) and (merged := len(set(words)) - len(set(keys))):
        spelling = {cells.folded(w): w for w, _ in Counter(values[which]).most_common()[::-1]}
        values[:] = [spelling[key] for key in keys]
        rare, usual = next((a, b) for a, b in zip(words, values, strict=True) if a != b)
        said = f"Column {name!r}: merged {merged} spelling(s) in another letter case, such as "
        notes.insert(0, Note("read", f"{said}{rare!r} with {usual!r}."))
    values[absent] = None
    return ReadColumn(values[which], Rule("text"), notes)


def gathered(grid: Grid, columns: dict[str, ReadColumn]) -> Reading:
    return Reading(
        pd.DataFrame({name: column.values for name, column in columns.items()}, copy=False),
        {name: column.rule for name, column in columns.items()},
        [note for column in columns.values() for note in column.notes],
        pd.Series(grid.body.numbers),
    )


def _tally(written: list[str], which: np.ndarray, absent: list[int]) -> Counter[str]:
    marks = (written[i] for i in which[np.isin(which, absent)])
    return Counter(repr(mark) if mark else "empty" for mark in marks)


def _missing(name: str, gaps: Counter[str]) -> list[Note]:
    tally = ", ".join(f"{count} {mark}" for mark, count in gaps.most_common(8))
    return [Note("missing", f"Column {name!r}: {gaps.total()} missing ({tally}).")] if gaps else []
