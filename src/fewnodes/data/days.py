"""From a record's rows, which may repeat a day or divide it, to one row a day."""

from typing import Any

import numpy as np
import pandas as pd

from fewnodes.data.cells import name_key
from fewnodes.data.sheet import Sheet
from fewnodes.errors import InputError

COMPLETE = {"mean": 0.75, "sum": 0.95}  # the share of its usual readings that a day needs
SUBDAILY = 1.5  # a record with more times a day than this has several readings a day
CLOCK_CHANGES = 0.01  # the share of its times that may clash, as an hour repeats each autumn


def by_day(
    rows: pd.DataFrame, moments: np.ndarray, body: Sheet, how: dict[str, str], keep: set[str]
) -> pd.DataFrame:
    """`rows` is indexed by day. `how` gives "mean" or "sum" by a column's key."""
    days, asked = rows, {name: how[name_key(name)] for name in rows if name_key(name) in how}
    if len(pd.unique(moments)) > rows.index.nunique() * (1 if asked else SUBDAILY):
        rows = _agreeing(rows, moments, CLOCK_CHANGES, body, keep)
        days = _aggregated(rows[~rows.assign(_=moments).duplicated()], asked, body)
    elif rows.index.has_duplicates:
        days = _agreeing(rows, rows.index, 0, body, keep).groupby(level=0).first()
        body.note("dropped", f"Merged {len(rows) - len(days)} row(s) that repeat a day.")
    if gaps := (days.index.max() - days.index.min()).days + 1 - len(days):
        body.note("missing", f"{gaps} day(s) have no row and are gaps.")
    return days.sort_index()


def _agreeing(rows: pd.DataFrame, when: Any, share: float, body: Sheet, keep: set) -> pd.DataFrame:
    """The columns with one value at each time, but for a `share`. A needed one must be such."""
    clashes = (groups := rows.groupby(when)).transform("max") > groups.transform("min")
    torn = rows.columns[clashes.mean() > share]
    spare = len(torn) < rows.shape[1] and any(name_key(name) in keep for name in rows)
    for name in torn:
        if name_key(name) in keep or not spare:
            first, *_, last = body.numbers[when == when[row := clashes[name].argmax()]]
            raise InputError(
                f"Lines {first} and {last} give different values for {rows.index[row].date()}. "
                "Delete the wrong one; if they are two sites, save each in a file of its own; if "
                "they are times of day, give --daily-mean or --daily-sum and a column of the times."
            )
        body.note("left out", f"Left out {name!r}: it has two values for a day.")
    return rows.drop(columns=torn)


def _aggregated(rows: pd.DataFrame, asked: dict[str, str], body: Sheet) -> pd.DataFrame:
    if not asked:
        raise InputError(
            "It has several readings a day. Name the columns to average with --daily-mean (flow, "
            f"level) and those to add up with --daily-sum (rain), from: {', '.join(rows)}."
        )
    for name in rows.columns.drop(list(asked)):
        body.note("left out", f"Left out {name!r}, which is not in --daily-mean or --daily-sum.")
    groups, days = rows.groupby(level=0), {}
    usual = (size := groups.size()).rolling(15, center=True, min_periods=1).median()
    for name, rule in asked.items():
        count = groups[name].count()
        whole = (count >= COMPLETE[rule] * usual) & ((count == size) | (rule == "mean"))
        days[name] = groups[name].agg(rule).where(whole)
        said = f"took each day's {rule}; {sum(~whole)} incomplete day(s) are gaps"
        body.note("missing", f"Column {name!r}: {said}.")
    return pd.DataFrame(days)
