"""Finding a column by its name, and reading its cells as numbers or as text."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from fewnodes.data import cells, codes
from fewnodes.data.layout import Grid
from fewnodes.data.reading import Options, Rule
from fewnodes.errors import InputError, unknown

Column = tuple[np.ndarray, Rule]
EITHER = "empty or NA"  # a gap in a column that pandas read alone
GARBLED = re.compile(r"[\x80-\xff]{3}")  # as another alphabet looks in Windows-1252


def find_column(frame: Iterable, name: object) -> str:
    """The frame's own spelling of the column `name`."""
    names, key = list(frame), cells.name_key(name)
    found = [n for n in names if n == name] or [n for n in names if cells.name_key(n) == key]
    if not found and not str(name).isascii() and GARBLED.search(str(names)):
        said = f"No column is {name!r}. The file's alphabet cannot be told from Windows-1252"
        raise InputError(f"{said}: give --encoding, such as cp874 for Thai or cp932 for Japanese.")
    if not found:
        raise unknown("column", name, names)
    if len(found) > 1:
        raise InputError(f"{name!r} may mean {found[0]!r} or {found[1]!r}. Spell it as one does.")
    return found[0]


def is_quantity(values: np.ndarray, strays: np.ndarray) -> bool:
    """Whether these are numbers with stray words, rather than levels such as 2, 4 and "more"."""
    count = np.isfinite(values).sum()
    measured = len(set(strays)) <= codes.MANY < len(np.unique(values))
    return len(strays) < count and (len(strays) <= max(1, count / 10) or measured)


def number_column(
    grid: Grid, name: str, options: Options, known: Rule | None, record: bool = False
) -> Column | None:
    """A column as floats, or None if it is text. `known` is the rule by which training read it."""
    typed, marks = grid.typed[name], grid.decimal_marks
    if known and known.decimal and marks <= {r.decimal for r in (options.rules or {}).values()}:
        marks = {known.decimal}  # the new file shows no habit that the training file lacked
    plain = typed.dtype.kind in "iu" or typed.dtype.kind == "f" and "," not in marks
    if plain and not np.isinf(typed).any():
        values, rule = typed.astype(float), Rule("number", min(marks) if len(marks) == 1 else "")
        gaps, zeros = Counter({EITHER: int(np.isnan(values).sum())}), 0
    elif spelt := _spelt_numbers(grid, name, marks, options, known, record):
        values, rule, gaps, zeros = spelt
    else:
        return None
    traces = [*codes.declared_traces(grid.remarks, name), *(known.traces if known else ())]
    zeros += (dry := np.isin(values, traces)).sum()
    values[dry] = 0
    found = codes.find_codes(values, name, grid.declared_codes, options, known, record)
    gaps.update({f"{code:.15g}": int((values == code).sum()) for code in found})
    values[np.isin(values, found)] = np.nan
    span = [] if np.isnan(values).all() else [float(np.nanmin(values)), float(np.nanmax(values))]
    if known and rule.unit not in ("", known.unit) and (known.unit or rule.unit == "%"):
        was = f"was in {known.unit}" if known.unit else "was a plain number"
        raise InputError(f"Column {name!r} is in {rule.unit}, but {was} in training. Convert it.")
    if (known or rule).unit == "%":
        _refuse_fractions(grid, name, values)
    if rule.unit == "%":
        grid.note("assumed", f"Column {name!r} is in percent, so 10% was read as 10.")
    elif rule.unit:
        grid.note("read", f"Column {name!r}: read the numbers without their unit, {rule.unit}.")
    _note_gaps(grid, name, +gaps if span or not record else Counter())
    if zeros:
        grid.note("assumed", f"Column {name!r}: took {zeros} trace or dry mark(s) as zero.")
    if codes.is_amount(name) and len(np.unique(values[values < 0])) == 1:
        grid.note("assumed", f"Column {name!r}: kept {span[0]:g}. If it is a code, give --missing.")
    return values, rule._replace(codes=found, traces=traces, span=span)


def _refuse_fractions(grid: Grid, name: str, values: np.ndarray) -> None:
    """Among percentages, numbers that lack the sign and never pass 1 may be fractions."""
    written, which = grid.cells(name)
    bare = np.array(["%" not in cell for cell in written])[which] & (abs(values) > 0)
    if bare.any() and abs(values[bare]).max() <= 1:
        value, line = values[bare][0], grid.body.numbers[bare.argmax()]
        raise InputError(
            f"Column {name!r} is in percent, so {value:g} in line {line} may mean {value:g}% or "
            f"{100 * value:g}%. Write all its numbers with the % sign."
        )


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
    from_zero = not re.search(codes.SIGNED, name) if record else codes.is_amount(name)
    if from_zero and not options.version_1 and (known or len(words) < len(column)):
        traces = [i for i in words if codes.NOTHING.fullmatch(written[i])]
        numbers[[i for i in traces if written[i] not in options.missing]] = 0
    odd = [i for i in words if np.isnan(numbers[i]) and cells.kind(column[i]) != "missing"]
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
        unwanted = "" if known else " To do without the column, name the others in --inputs."
        raise InputError(
            f"{place(strays[0])} is not a number like the rest. Correct or empty it{more}, or "
            f"give it after --missing.{unwanted}"
        )
    unsure = [] if commas or marks == {"."} else filter(cells.UNSURE.fullmatch, column)
    if cell := next(iter(unsure), ""):
        raise InputError(
            f"{place(int(np.argmax(which == column.index(cell))))} is ambiguous. Save the column "
            f"as {cell.replace(',', '')} or as {cell.replace(',', '.')}, whichever it means."
        )
    rule = Rule("number", "," if commas else "." if marks else "", unit)
    zeros = np.isin(which, words).sum() - np.isnan(values).sum()
    return values, rule, Counter(written[i] for i in which[np.isnan(values)]), zeros


def text_column(grid: Grid, name: str, options: Options) -> Column:
    """Words that differ only in letter case take their commonest spelling. Aa and AA stay apart."""
    written, which = grid.cells(name)
    if (known := options.rule(name)) and known.unit:  # a tick such as 5 kg was learnt as 5
        written = cells.without(known.unit, written)
    text = cells.tidy("\0".join(written))
    blank = cells.BLANK | {*map(str.casefold, options.missing)}
    words, keys = np.array(text.split("\0"), dtype=object), text.casefold().split("\0")
    absent = [i for i, key in enumerate(keys) if key in blank and words[i] != "Na"]
    if len(set(keys)) < len(keys):
        commonest_last = Counter(words[which]).most_common()[::-1]
        usual = {word.casefold(): word for word, _ in commonest_last if len(word) > 2}
        if rare := sorted({word for word in words if usual.get(word.casefold(), word) != word}):
            said = f"merged {len(rare)} spelling(s) in another letter case, such as {rare[0]!r}"
            grid.note("read", f"Column {name!r}: {said} with {usual[rare[0].casefold()]!r}.")
        words[:] = [usual.get(word.casefold(), word) for word in words]
    words[absent] = None
    _note_gaps(grid, name, Counter(written[i] for i in which[np.isin(which, absent)]))
    return words[which], Rule("text")


def _note_gaps(grid: Grid, name: str, gaps: Counter[str]) -> None:
    words = {"": "empty", EITHER: EITHER}
    if tally := ", ".join(f"{n} {words.get(mark, repr(mark))}" for mark, n in gaps.most_common(8)):
        grid.note("missing", f"Column {name!r}: {gaps.total()} missing ({tally}).")
