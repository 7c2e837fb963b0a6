"""Gauge records as downloaded: one row a day, number columns only, joined on the date."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from fewnodes.data.dates import find_dates
from fewnodes.data.encoding import numbers
from fewnodes.data.layout import Grid
from fewnodes.data.tables import File, find_column, name_key, number_column, opened
from fewnodes.errors import InputError, unknown

SITE = re.compile(
    r"(\w*site|\w*station|stn|\w*location|param(eter)?|(river|gau?ge)(?=.))"
    r"(no|id|number|name|code|cd)?"
)
FLAG = re.compile(
    r"(^|[\W_])(cd|code|id|no|flags?|quality|qualifier|qc|qn_\d|symbol|grade|status|type)(\W*$| \()"
    r"|^(year|month|day|doy|index|lat|latitude|lon|longitude)$",
    re.I,
)
COMPLETE = {"mean": 0.75, "sum": 0.95}  # the share of its usual readings that a day needs


def read_record(
    path: File | Sequence[File],
    date: str | Sequence[str] = (),
    date_order: str = "",
    daily_mean: str | Sequence[str] = (),
    daily_sum: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    strict: bool = True,
) -> pd.DataFrame:
    """One file or several as floats, with a row for every day and NaN in the gaps.

    `date` names the date's columns and `date_order` is "dmy" or "mdy", where the file leaves
    doubt. Sub-daily columns must be named in `daily_mean` or `daily_sum`. Columns in `keep` stay
    even if named like flags. Unless `strict`, a name that no file has is ignored.

    `attrs` holds the `notes` and the `options` for reading more.
    """
    paths = [path] if isinstance(path, str | PathLike) else list(path)
    date, daily_mean, daily_sum, keep = map(as_list, (date, daily_mean, daily_sum, keep))
    how = {name_key(name): "mean" for name in daily_mean}
    if both := [name for name in daily_sum if name_key(name) in how]:
        raise InputError(f"{both[0]!r} is in both --daily-mean and --daily-sum. Choose one.")
    how |= {name_key(name): "sum" for name in daily_sum}
    if not paths:
        raise InputError("There is no record to read. Give at least one file.")
    frames, notes, orders = [], [], set()
    seen: list[str] = []
    for file in paths:
        with opened(file) as grid:
            seen += grid.columns
            here = [name for name in date if name_key(name) in map(name_key, grid.columns)]
            named = date if strict and len(paths) == 1 else here
            stamps, used, order = find_dates(grid, named, date_order.lower())
            orders |= {order} - {""}
            frame = _measurements(grid, used, {*map(name_key, keep), *how})
            frames.append(_by_day(frame.set_axis(stamps.index), stamps, grid, how))
        notes += [f"{Path(file).name}: {note}" for note in grid.notes]
    record = _joined(frames, [Path(file).stem for file in paths], notes)
    for name in (*date, *daily_mean, *daily_sum):
        if strict and name_key(name) not in map(name_key, seen):
            raise unknown("column", name, seen)
    date_order = date_order or (orders.pop() if len(orders) == 1 else "")
    options = {"date_order": date_order, "daily_mean": daily_mean, "daily_sum": daily_sum}
    record.attrs = {"notes": notes, "options": {"date": date, **options}}
    return record


def daily(record: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The named columns of any DataFrame of days, as floats with a row for every day."""
    if not isinstance(record.index, pd.DatetimeIndex) or record.empty or record.index.hasnans:
        raise InputError("A record needs rows, with a date for each as its index. Use read_record.")
    days = record.index.tz_localize(None).normalize()
    if days.has_duplicates:
        raise InputError("The record has several rows for a day. Reduce them to one a day.")
    columns = {name: numbers(record[find_column(record, name)]) for name in names}
    return pd.DataFrame(columns, days).sort_index().asfreq("D")


def as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _measurements(grid: Grid, dates: list[str], keep: set[str]) -> pd.DataFrame:
    """The number columns that are not flags or station numbers."""
    columns, others = {}, []
    for name, cells in grid.columns.items():
        if name in dates:
            continue
        site = SITE.fullmatch(name_key(name)) and name_key(name) not in keep
        if site and len(sites := [*{c.casefold(): c for c in cells if c}.values()]) > 1:
            raise InputError(
                f"It holds more than one site or series: column {name!r} has {sites[0]!r} and "
                f"{sites[1]!r}. Save each in a file of its own."
            )
        flag = site or (FLAG.search(name) and name_key(name) not in keep)
        values = None if flag else number_column(grid, name, record=True)
        if values is None or (np.isnan(values).all() and name_key(name) not in keep):
            others.append(repr(name))
        else:
            columns[name] = values
    if not columns:
        raise InputError("It has dates but no column of numbers. Check that it holds the values.")
    if others:
        grid.notes.append(f"Left out as flags, labels or empty: {', '.join(others)}.")
    if len(columns) == 1 and re.fullmatch(r"column \d+", name := next(iter(columns))):
        grid.notes.append(f"Its one series, {name!r}, is called 'value'.")
        columns = {"value": columns[name]}
    return pd.DataFrame(columns)


def _by_day(
    frame: pd.DataFrame, stamps: pd.Series, grid: Grid, how: dict[str, str]
) -> pd.DataFrame:
    """One row for every day from the first to the last."""
    subdaily = stamps.nunique() > 1.5 * stamps.index.nunique()
    moments = frame.groupby(stamps.to_numpy() if subdaily else frame.index)
    clashes = (moments.transform("max") > moments.transform("min")).any(axis=1).to_numpy()
    if clashes.mean() > (0.01 if subdaily else 0):  # an hour repeats when the clocks go back
        groups = moments.ngroup().to_numpy()
        rows = np.flatnonzero(groups == groups[clashes.argmax()])
        raise InputError(
            f"Lines {grid.lines[rows[0]]} and {grid.lines[rows[-1]]} give different values for "
            f"{stamps.index[rows[0]]:%Y-%m-%d}. Delete the wrong one; if they are two sites, save "
            "each in a file of its own; if they are times of day, add a column of the times."
        )
    if not subdaily:
        days = frame.groupby("date").first()
    else:
        frame = frame[~(frame.assign(_=stamps.to_numpy()).duplicated().to_numpy())]
        days = _aggregated(frame, how, grid.notes)
    if not subdaily and len(frame) > len(days):
        grid.notes.append(f"Merged {len(frame) - len(days)} row(s) that repeat a day.")
    every = days.asfreq("D")
    if len(every) > len(days):
        grid.notes.append(f"{len(every) - len(days)} day(s) have no row and are gaps.")
    return every


def _aggregated(frame: pd.DataFrame, how: dict[str, str], notes: list[str]) -> pd.DataFrame:
    if not any(name_key(name) in how for name in frame):
        raise InputError(
            "It has several readings a day. Name the columns to average with --daily-mean (flow, "
            f"level) and those to add up with --daily-sum (rain), from: {', '.join(frame)}."
        )
    groups, days = frame.groupby("date"), {}
    rows = groups.size()
    usual = rows.rolling(15, center=True, min_periods=1).median()
    for name in frame:
        if not (rule := how.get(name_key(name))):
            notes.append(f"Left out {name!r}, which is not in --daily-mean or --daily-sum.")
            continue
        count = groups[name].count()
        whole = (count >= COMPLETE[rule] * usual) & ((count == rows) | (rule == "mean"))
        days[name] = groups[name].agg(rule).where(whole)
        notes.append(
            f"Column {name!r}: took each day's {rule}; {sum(~whole)} incomplete day(s) are gaps."
        )
    return pd.DataFrame(days)


def _joined(frames: list[pd.DataFrame], stems: list[str], notes: list[str]) -> pd.DataFrame:
    """Columns of one name are one series if they agree, and else take their files' names."""
    shared: dict[str, list[tuple[str, pd.Series]]] = {}
    for stem, frame in zip(stems, frames, strict=True):
        for name in frame:
            shared.setdefault(name_key(name), []).append((stem, frame[name]))
    columns = {}
    for parts in shared.values():
        sides = pd.concat([series for _, series in parts], axis=1, sort=True, ignore_index=True)
        name = parts[0][1].name
        if not (sides.max(axis=1) > sides.min(axis=1)).any():
            columns[name] = sides.max(axis=1)
            continue
        names = [f"{stem} {series.name}" for stem, series in parts]
        if len(set(names)) < len(names):
            raise InputError(f"Two columns of different values are both {name!r}. Rename one.")
        columns |= {new: series for new, (_, series) in zip(names, parts, strict=True)}
        notes.append(f"The files differ on {name!r}, so the columns are {', '.join(names)}.")
    return pd.concat(columns, axis=1, sort=True).asfreq("D").rename_axis("date")
