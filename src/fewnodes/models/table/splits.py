"""Splits that keep together the rows that would give each other away."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fewnodes.errors import InputError
from fewnodes.models.inputs import holds_dates
from fewnodes.models.times import as_days

Folds = list[tuple[np.ndarray, np.ndarray]]  # training rows and held-out rows
TIME = re.compile(r"(?i)(^|[\W_])(date|year|timestamp)($|[\W_])")  # numbers that may tell the time
LEAST_TIMES, IN_ORDER = 4, 0.5  # distinct dates; steps one way, less the others, as a share
CENTRE = 0.08  # the least share of the rows that the centre of a designed experiment has
EARLIEST = 0.6  # a test in time trains on at least this share of the rows
LEAST_SETTINGS, RELATED = 8, 0.8  # sets of related rows, and the most for each distinct row


class Clock(NamedTuple):
    name: str
    times: np.ndarray
    in_order: bool  # the rows run forwards or backwards in time


def units(inputs: pd.DataFrame, target: ArrayLike, groups: ArrayLike | None = None) -> np.ndarray:
    """A label for each row, shared by the rows of one group and by rows with the same inputs.

    In a replicated experiment with a handful of settings that would leave too little to split.
    There only whole duplicates are tied, and if even they leave under five units, only groups.
    """
    rows = len(inputs)
    own, same = labels(groups, rows), codes(inputs)
    whole = codes(pd.DataFrame({"inputs": same, "target": np.asarray(target)}))
    same = np.where(_centre(same), rows + whole, same)
    for ties, enough in ((same, 20), (whole, 5)):
        # Each row links its group to its tie, which are numbered apart. What is linked is a unit.
        links = coo_array((np.ones(rows), (own, rows + ties)), shape=(3 * rows, 3 * rows))
        tied = pd.factorize(connected_components(links, directed=False)[1][own])[0]
        if tied.max() + 1 >= min(enough, (own.max() + 2) / 2):
            return tied
    return own


def _centre(same: np.ndarray) -> np.ndarray:
    """The rows of one much repeated setting. Without its centre, a designed experiment is blind."""
    counts = np.bincount(same)
    *_, second, first = 0, *np.sort(counts)
    return (same == counts.argmax()) & (first >= max(CENTRE * len(same), 2 * second + 1))


def codes(frame: pd.DataFrame) -> np.ndarray:
    """A number for each row, the same for equal rows."""
    return pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0]


def labels(groups: ArrayLike | None, rows: int) -> np.ndarray:
    """A number for each row's group. With no `groups`, each row is one."""
    if groups is None:
        return np.arange(rows)
    if np.shape(groups) != (rows,):
        raise InputError(f"groups needs one label for each of the {rows} rows.")
    return codes(pd.DataFrame(np.asarray(groups)))


def folds(units: np.ndarray, count: int, seed: int, strata: ArrayLike | None = None) -> Folds:
    """Up to `count` pairs of (training rows, held-out rows). No unit is on both sides.

    The units are dealt out in turn, so each fold gets its share of each of the `strata`.
    """
    _, first, place = np.unique(units, return_index=True, return_inverse=True)
    if len(first) < 2:
        raise InputError("The rows form one group (1 sample), which cannot be split. Add more.")
    order = np.random.default_rng(seed).permutation(len(first))
    if strata is not None:
        order = order[np.argsort(np.asarray(strata)[first][order], kind="stable")]
    fold = (np.argsort(order) % count)[place]
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def periods(units: np.ndarray, times: np.ndarray, count: int) -> np.ndarray:
    """For each row, which of `count` stretches of time its unit begins in, from 0."""
    starts = pd.Series(times).groupby(units).transform("min").fillna(-np.inf)
    return ((starts.rank(method="min") - 1) * count // len(units)).to_numpy(int)


def forward(units: np.ndarray, times: np.ndarray, count: int) -> Folds:
    """The latest periods, last first, each with all the rows before it to train on."""
    period = periods(units, times, count)
    latest = np.unique(period)[:0:-1]
    latest = latest[: max(np.sum(latest >= EARLIEST * count), 1)]
    return [(np.flatnonzero(period < k), np.flatnonzero(period == k)) for k in latest]


def clock(frame: pd.DataFrame) -> Clock | None:
    """The column that best tells the time."""
    found = []
    for name, values in frame.items():
        dated = holds_dates(values)
        if dated or (TIME.search(str(name)) and values.dtype.kind in "iuf"):
            times = as_days(values, dated) if dated else values.to_numpy(float, na_value=np.nan)
            steps = np.sign(np.diff(times[~np.isnan(times)]))
            order = abs(steps[steps != 0].mean()) if steps.any() else 0
            if pd.Series(times).nunique() >= LEAST_TIMES and (dated or order == 1):
                found.append((order, str(name), times))
    if not found:
        return None
    order, name, times = max(found, key=lambda column: column[0])
    return Clock(name, times, order >= IN_ORDER)


def settings(inputs: pd.DataFrame) -> tuple[str, np.ndarray] | None:
    """The input in which alone many rows differ, and a label for each setting of the others."""
    hashes = {
        name: pd.util.hash_array(codes(inputs[[name]]) * inputs.shape[1] + place)
        for place, name in enumerate(inputs)
    }
    whole = np.sum(list(hashes.values()), axis=0)  # less one column's part, it is the others' hash
    others = {name: pd.factorize(whole - own)[0] for name, own in hashes.items()}
    sets = {name: labels.max() + 1 for name, labels in others.items()}
    most = RELATED * len(np.unique(whole))
    names = [n for n in sets if LEAST_SETTINGS <= sets[n] <= most]
    if inputs.shape[1] == 2:  # readings of one other input tie by chance
        names = [name for name in names if inputs[name].nunique() <= most]
    if not names or _centre(codes(inputs)).any():
        return None
    name = min(names, key=lambda n: (inputs[n].nunique() > sets[n], sets[n]))
    return str(name), others[name]


def inner(
    inputs: pd.DataFrame, y: np.ndarray, groups: np.ndarray, classify: bool, count: int, seed: int
) -> Folds:
    """The folds within one fit. Rows in order of time are held out a period at a time."""
    tied, time = units(inputs, y, groups), clock(inputs)
    if time and time.in_order and (period := periods(tied, time.times, count)).any():
        tied = period
    return folds(tied, count, seed, y if classify else None)
