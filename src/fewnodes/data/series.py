"""Which of a record's columns are series, and which rows belong to each quantity."""

import re

import numpy as np
import pandas as pd

from fewnodes.data.cells import name_key
from fewnodes.data.codes import MANY
from fewnodes.data.columns import Column, number_column
from fewnodes.data.layout import Grid
from fewnodes.data.reading import Options, listed
from fewnodes.data.timing import Timing
from fewnodes.errors import InputError

SITE = r"\w*site|\w*station|stn|sta(?=id)|\w*location|esta[cç][aã]o|(river|gau?ge)(?=.)"
QUANTITY = "param(eter)?|variable|element|quantity|measure|statistic|datatype|nivelconsistencia"
UNNAMED = re.compile(r"column \d+")
FLAG = re.compile(
    r"(^|[\W_])(cd|code|id|no|flags?|quality|qual|qualifi(er|cation)|qc|qn_\d|symbol|grade|statu[st]"
    r"|type|attributes)(\W*$| \()|^(code|flag|qc)[ _]|^period over|^days of accum"
    r"|^((water.?)?year|wy|month|day|doy|index|#|record|souid|lat|latitude|lon|longitude)$",
    re.I,
)


def is_label(name: str, of: str = f"{SITE}|{QUANTITY}") -> bool:
    """Whether a column says which site or which quantity a row is about."""
    return bool(re.fullmatch(f"({of})(no|id|number|name|code|cd|codigo)?", name_key(name)))


def quantities(grid: Grid, dates: Timing, keep: set[str]) -> tuple[str, dict[str, np.ndarray]]:
    """The column that tells quantities apart, if one does, and the rows of each of its levels."""
    moments = dates.moments
    repeats, few = len(moments) >= 1.5 * (moments.max() + 1), min(MANY, len(moments) / 3)
    others = [n for n in grid.places if n not in dates.columns and not is_label(n, SITE)]
    for name in sorted(others, key=lambda name: not is_label(name)):
        named = is_label(name) and name_key(name) not in keep
        if named or repeats and len(others) > 1 and len(pd.unique(grid.typed[name])) <= few:
            levels, which = grid.cells(name)
            asked = any(name_key(f"{other} {levels[0]}") in keep for other in others)
            apart = named or all(levels) and len(set(moments * len(levels) + which)) == len(which)
            if apart and (1 < len(levels) <= MANY**2 or asked):
                return name, {level: np.flatnonzero(which == i) for i, level in enumerate(levels)}
    return "", {"": np.arange(len(moments))}


def measurements(
    grid: Grid, others: list[str], level: str, keep: set[str], options: Options
) -> dict[str, Column]:
    """The number columns, less flags and `others`. Only one in `keep`, or the last, is refused."""
    columns, faults = dict[str, Column](), {}
    names = {f"{name} {level}".strip(): name for name in grid.places if name not in others}
    for title, name in names.items():
        wanted, unnamed = name_key(title) in keep, UNNAMED.fullmatch(name)
        if not wanted and is_label(name, SITE):
            sites = list({cell.casefold(): cell for cell in grid.cells(name)[0] if cell}.values())
            if len(sites) > 1:
                said = f"It holds more than one site: column {name!r} has {listed(sites, 2)}."
                raise InputError(f"{said} Save each in a file of its own.")
        grades = name[:2] == "Q_" and name[2:] in grid.places  # as Q_RR does RR
        if wanted or not (is_label(name) or FLAG.search(name) or grades):
            known = options.rule(title) or (options.rule("value") if unnamed else None)
            try:
                column = number_column(grid, name, options, known, record=True)
                columns |= {title: column} if column and (wanted or column[1].span) else {}
            except InputError as error:
                if wanted:
                    raise
                faults[title] = error
                grid.note("left out", f"Left out {title!r}: {error}")
    if not columns:
        raise next(iter(faults.values()), InputError("It has dates but no column of numbers."))
    varied = {n: c for n, c in columns.items() if name_key(n) in keep or not _is_steady(n, c[0])}
    columns = varied or {n: c for n, c in columns.items() if n != "column 1"} or columns
    if labels := [name for title, name in names.items() if title not in [*columns, *faults]]:
        grid.note("left out", f"Left out as flags, labels, constant or empty: {listed(labels)}.")
    name, *more = list(columns) + list(faults)
    if more or not UNNAMED.fullmatch(name) or name_key(name) in keep:
        return columns
    grid.note("read", f"Its one series, {name!r}, is called 'value'.")
    return {"value": columns[name]}


def _is_steady(name: str, values: np.ndarray) -> bool:
    """Whether it is one number throughout, as a gauge's is. Zero throughout may be a drought."""
    return (len(values) > MANY or name == "column 1") and 0 != values.min() == values.max()
