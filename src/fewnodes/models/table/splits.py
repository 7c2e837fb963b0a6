"""Which rows are held out: at random, later in time, or by settings; related rows together."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fewnodes.errors import InputError, whole_number
from fewnodes.models.inputs import holds_dates, why_useless
from fewnodes.models.times import as_days

Folds = list[tuple[np.ndarray, np.ndarray]]  # training rows and held-out rows
TIME = re.compile(r"(?i)(^|[\W_])(date|year|timestamp)($|[\W_])")  # numbers that may tell the time
LEAST_TIMES, IN_ORDER = 4, 0.5  # distinct dates; steps one way, less the others, as a share
CENTRE = 0.08  # the least share of the rows that the centre of a designed experiment has
EARLIEST = 0.6  # a test in time trains on at least this share of the rows
LEAST_SETTINGS, RELATED = 8, 0.8  # sets of related rows, and the most for each distinct row
TINY, SMALL = 60, 500  # rows up to which there are ten folds, and up to which all five are run
ENOUGH = 200  # test rows, for a larger table


class Trial(NamedTuple):
    name: str  # the `split` in metrics.csv
    rows: str  # what the test rows are, in words
    how: str  # how they were chosen, in words
    folds: Folds
    units: np.ndarray  # the rows that were held out together


class Clock(NamedTuple):
    name: str
    times: np.ndarray
    in_order: bool  # the rows run forwards or backwards in time


def check_seed(name: str, seed: object) -> None:
    if whole_number(name, seed, 0) >= 2**32:
        raise InputError(f"{name} must be below 2**32, not {seed}.")


def plan(
    X: pd.DataFrame,
    y: pd.Series,
    classify: bool,
    units: np.ndarray,
    time: Clock | None,
    group: str,
    seed: int,
) -> list[Trial]:
    """The test for the headline, and then any harder ones that the table calls for."""
    count, strata = 10 if len(y) <= TINY else 5, codes(y.to_frame()) if classify else None
    whole = f", in whole groups of {group!r}" if group else ""
    dealt = _usable(X, y, folds(units, count, seed, strata))
    trials = [Trial("test", "unseen rows", f"at random{whole}", dealt, units)]
    if time and (latest := _usable(X, y, forward(units, time.times, count))):
        how = f"as the latest by {time.name!r}{whole}, with only earlier rows to train on"
        if time.in_order:
            return [Trial("test", "later rows", how, latest, units)]
        trials.append(Trial("later rows", "later rows", how, latest, units))
    if not trials[0].folds:
        raise InputError("Too few rows differ for any to be held out. Add more, or regroup them.")
    if not group and (related := settings(X)):
        name, sets = related
        how = f"together with all rows that differ from them only in {name!r}"
        new = _usable(X, y, folds(sets, count, seed, strata))
        trials += [Trial("new settings", "new settings", how, new, sets)] if new else []
    return trials


def _usable(X: pd.DataFrame, y: pd.Series, folds: Folds) -> Folds:
    """The folds that leave something to learn. A large table needs only the first of them."""

    def teaches(rows: np.ndarray) -> bool:
        idle = all(why_useless(own.iloc[rows], ids=False) for _, own in X.items())
        return y.iloc[rows].nunique() > 1 and not idle

    folds = [fold for fold in folds if teaches(fold[0])]
    tested = np.cumsum([len(test) for _, test in folds])
    return folds if len(y) <= SMALL else folds[: np.searchsorted(tested, ENOUGH) + 1]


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
    second, first = np.sort(np.append(counts, 0))[-2:]
    return (same == counts.argmax()) & (first >= max(CENTRE * len(same), 2 * second + 1))


def codes(frame: pd.DataFrame) -> np.ndarray:
    """A number for each row, the same for equal rows."""
    if frame.columns.empty:
        return np.zeros(len(frame), int)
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
    sets = {name: own.max() + 1 for name, own in others.items()}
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
