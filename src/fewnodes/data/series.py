"""Which of a record's columns are series, and which rows belong to each quantity."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from fewnodes.data.cells import name_key
from fewnodes.data.codes import MANY
from fewnodes.data.columns import ReadColumn, gathered, number_column
from fewnodes.data.layout import Grid
from fewnodes.data.reading import Note, Options, Reading, listed
from fewnodes.data.timing import Timing, date_part
from fewnodes.errors import InputError

SITE = re.compile(
    r"(\w*site|\w*station|stn|sta(?=id)|\w*location|esta[cç][aã]o|(river|gau?ge)(?=.))"
    r"(no|id|number|name|code|cd|codigo)?"
)
QUANTITY = re.compile(
    r"(param(eter)?|variable|element|quantity|measure|statistic|datatype|nivelconsistencia)"
    r"(no|id|name|code|cd)?"
)
FLAG = re.compile(
    r"(^|[\W_])(cd|code|id|no|flags?|quality|qualifier|qc|qn_\d|symbol|grade|status|type|attributes)"
    r"(\W*$| \()|^(index|#|record|souid|lat|latitude|lon|longitude)$|^period over|^days of accum",
    re.I,
)


def is_label(name: str) -> bool:
    """Whether a column says which site or which quantity a row is about."""
    return bool(SITE.fullmatch(name_key(name)) or QUANTITY.fullmatch(name_key(name)))


def quantities(grid: Grid, dates: Timing, keep: set[str]) -> tuple[str, dict[str, np.ndarray]]:
    """The column that tells quantities apart, if one does, and the rows of each of its levels."""
    repeats = len(dates.stamps) >= 1.5 * (dates.stamps.max() + 1)
    others = [n for n in grid.places if n not in dates.columns and not SITE.fullmatch(name_key(n))]
    for name in sorted(others, key=lambda name: not QUANTITY.fullmatch(name_key(name))):
        named = QUANTITY.fullmatch(name_key(name)) and name_key(name) not in keep
        if named or repeats and grid.typed[name].nunique() <= min(MANY, len(dates.stamps) / 3):
            levels, which = grid.cells(name)
            asked = any(name_key(f"{other} {levels[0]}") in keep for other in others)
            pairs = dates.stamps * len(levels) + which
            apart = named or pairs.is_unique and all(levels) and len(others) > 1
            if apart and (1 < len(levels) <= MANY**2 or asked):
                return name, {level: np.flatnonzero(which == i) for i, level in enumerate(levels)}
    return "", {"": np.arange(len(dates.stamps))}


def measurements(
    grid: Grid, others: list[str], level: str, keep: set[str], options: Options
) -> Reading:
    """The number columns, less flags and `others`. Only one in `keep`, or the last, is refused."""
    columns, labels, faults = {}, [], []
    for name in [name for name in grid.places if name not in others]:
        title = f"{name} {level}".strip()
        wanted = name_key(title) in keep
        if not wanted and SITE.fullmatch(name_key(name)):
            _one_site(grid, name)
        grades = name[:2] == "Q_" and name[2:] in grid.places  # as Q_RR does RR
        flag = not wanted and (is_label(name) or date_part(name) or FLAG.search(name) or grades)
        known = options.rule(title) or (options.rule("value") if _unnamed(name) else None)
        try:
            column = None if flag else number_column(grid, name, options, known, record=True)
        except InputError as error:
            if wanted:
                raise
            faults.append((title, error))
            continue
        if column and (wanted or column.rule.span):
            columns[title] = column
        else:
            labels.append(name)
    steady = [name for name, column in columns.items() if _is_steady(name, column)]
    for name in steady if len(steady) < len(columns) else []:
        if name_key(name) not in keep:
            labels.append(name)
            del columns[name]
    if not columns:
        raise faults[0][1] if faults else InputError("It has dates but no column of numbers.")
    notes = [Note("left out", f"Left out {name!r}: {error}") for name, error in faults]
    if labels:
        notes.append(
            Note("left out", f"Left out as flags, labels, constant or empty: {listed(labels)}.")
        )
    name = min(columns)
    if len(columns) == 1 and not faults and _unnamed(name) and name_key(name) not in keep:
        notes.append(Note("read", f"Its one series, {name!r}, is called 'value'."))
        columns = {"value": columns[name]}
    rows = gathered(grid, columns)
    return replace(rows, notes=rows.notes + notes)


def _is_steady(name: str, column: ReadColumn) -> bool:
    """Whether it is one number throughout, as a gauge's is. Zero throughout may be a drought."""
    enough = np.isfinite(column.values).all() and (len(column.values) > MANY or name == "column 1")
    return bool(enough) and 0 != column.rule.span[0] == column.rule.span[1]


def _unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+", name))


def _one_site(grid: Grid, name: str) -> None:
    sites = pd.Series(grid.cells(name)[0], dtype=object)
    sites = sites[(sites != "") & ~sites.str.casefold().duplicated()].tolist()
    if len(sites) > 1:
        raise InputError(
            f"It holds more than one site: column {name!r} has {sites[0]!r} and {sites[1]!r}. "
            "Save each in a file of its own."
        )
