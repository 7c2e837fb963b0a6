"""Gauge records as downloaded: one row a day, number columns only, joined on the date."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fewnodes.data.calendars import unrolled
from fewnodes.data.cells import name_key
from fewnodes.data.columns import find_column
from fewnodes.data.days import by_day
from fewnodes.data.files import opened
from fewnodes.data.layout import File, Grid, find_grid
from fewnodes.data.reading import FOR_RECORDS, Names, Note, Options, Reading, Rule, as_list
from fewnodes.data.series import measurements, quantities
from fewnodes.data.sheet import within_limits
from fewnodes.data.timing import find_timing
from fewnodes.errors import InputError, at_least


class Series(NamedTuple):
    path: Path
    name: str
    days: pd.Series
    rule: Rule


def read_record(
    path: File | Sequence[File],
    date: Names = (),
    date_order: str = "",
    daily_mean: Names = (),
    daily_sum: Names = (),
    keep: Names = (),
    strict: bool = True,
    *,
    year_start: int = 0,
    sheet: str = "",
    header_line: int | None = None,
    missing: Names = (),
    encoding: str = "",
) -> pd.DataFrame:
    """A daily record as floats, with a row for every day and NaN in the gaps.

    `attrs` holds the `notes` on what was done, and the `options` for reading later days.

    Args:
        path: One file, or several to join on the date.
        date: The date's column or columns, if they are not found.
        date_order: "dmy" or "mdy", if the dates leave doubt.
        daily_mean, daily_sum: Sub-daily columns to average, or to add up.
        keep: The columns that you need, even if they are named like flags.
        strict: Whether to refuse a name that no file has.
        year_start: The month in which water years start, if the rows do not show it.
        sheet, header_line, missing, encoding: As for `read_table`.

    >>> from fewnodes.data import shipped
    >>> list(read_record(shipped.path("juniata")))
    ['rainfall', 'discharge']
    """
    options = Options(
        sheet, header_line, missing, encoding, date, date_order, daily_mean, daily_sum, year_start
    )
    return parse_record(path, keep, options, strict).annotated()


def parse_record(
    path: File | Sequence[File], keep: Names, options: Options, strict: bool = True
) -> Reading:
    """The whole result behind `read_record`."""
    paths = [path] if isinstance(path, str | PathLike) else list(path)
    if not paths:
        raise InputError("There is no record to read. Give at least one file.")
    at_least("year_start", options.year_start, 0, below=13)
    how = {name_key(name): "mean" for name in options.daily_mean}
    if both := [name for name in options.daily_sum if name_key(name) in how]:
        raise InputError(f"{both[0]!r} is in both --daily-mean and --daily-sum. Choose one.")
    how |= {name_key(name): "sum" for name in options.daily_sum}
    wanted = {*map(name_key, as_list(keep)), *how}
    series, notes, timings, seen = list[Series](), list[Note](), [], list[str]()
    for file in paths:
        with opened(file, options) as sheet:
            days = unrolled(sheet)
            grid = find_grid(days or sheet, replace(options, header_line=None) if days else options)
            here = [name for name in options.date if name_key(name) in map(name_key, grid.places)]
            named = options.date if strict and len(paths) == 1 else here
            timings.append(timing := find_timing(grid, replace(options, date=named)))
            divider, levels = quantities(grid, timing, wanted)
            for level, rows in levels.items():
                own = Grid(grid.body.take(rows), grid.header, grid.remarks) if divider else grid
                columns = measurements(own, [*timing.columns, divider], level, wanted, options)
                frame = pd.DataFrame({n: c[0] for n, c in columns.items()}, timing.days.array[rows])
                frame = by_day(frame, timing.moments[rows], own.body, how, wanted)
                series += [Series(Path(file), n, frame[n], columns[n][1]) for n in frame]
                seen += [*grid.places, *frame]
        notes += [Note(kind, f"{Path(file).name}: {text}") for kind, text in sheet.notes]
    for name in (*options.date, *options.daily_mean, *options.daily_sum) if strict else ():
        find_column(dict.fromkeys(seen), name)
    orders = {timing.order for timing in timings} - {""}
    order = options.date_order or (orders.pop() if len(orders) == 1 else "")
    later = {name: getattr(options, name) for name in FOR_RECORDS}
    later |= {"date_order": order, "year_start": max(timing.year_start for timing in timings)}
    return replace(_joined(series, list(dict.fromkeys(notes))), options=later)


def _joined(series: list[Series], notes: list[Note]) -> Reading:
    """Columns of one name are one series if they agree, and else take their files' names."""
    namesakes, several = defaultdict(list), series[0].path != series[-1].path
    for one in series:  # within a single file, T and t stay apart
        namesakes[name_key(one.name) if several else one.name].append(one)
    joined = {}
    for first, *rest in namesakes.values():
        whole = reduce(pd.Series.combine_first, [one.days for one in rest], first.days)
        if not any((one.days - whole).abs().max() > 0 for one in rest):
            joined[first.name] = first._replace(days=whole)
            continue
        apart = {f"{one.path.stem} {one.name}": one for one in (first, *rest)}
        if len(apart) <= len(rest):
            raise InputError(f"Two different columns are both {first.name!r}. Rename one.")
        joined |= apart
        notes.append(Note("read", f"The files differ, so they give {', '.join(apart)}."))
    frame = pd.concat({name: one.days for name, one in joined.items()}, axis=1, sort=True)
    within_limits(cells=(frame.index[-1] - frame.index[0]).days * frame.shape[1])
    rules = {name: one.rule for name, one in joined.items()}
    return Reading(frame.asfreq("D").rename_axis("date"), rules, notes)
