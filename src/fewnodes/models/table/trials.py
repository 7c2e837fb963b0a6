"""Which rows are held out to score a design: at random, later in time, or by whole settings."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fewnodes.errors import InputError
from fewnodes.models.inputs import why_useless
from fewnodes.models.table import splits
from fewnodes.models.table.splits import Clock, Folds

TINY, SMALL = 60, 500  # rows up to which there are ten folds, and up to which all five are run
ENOUGH = 200  # test rows, for a larger table


class Trial(NamedTuple):
    name: str  # the `split` in metrics.csv
    rows: str  # what the test rows are, in words
    how: str  # how they were chosen, in words
    folds: Folds
    units: np.ndarray  # the rows that were held out together


def plan(
    X: pd.DataFrame,
    y: pd.Series,
    classify: bool,
    units: np.ndarray,
    clock: Clock | None,
    group: str,
    seed: int,
) -> list[Trial]:
    """The test for the headline, and then any harder ones that the table calls for."""
    count, strata = 10 if len(y) <= TINY else 5, splits.codes(y.to_frame()) if classify else None
    whole = f", in whole groups of {group!r}" if group else ""
    folds = splits.folds(units, count, seed, strata)
    trials = [Trial("at random", "unseen rows", f"at random{whole}", folds, units)]
    if clock and (folds := splits.forward(units, clock.times, count)):
        how = f"as the latest by {clock.name!r}{whole}, with only earlier rows to train on"
        later = Trial("later rows", "later rows", how, folds, units)
        trials = [later] if clock.in_order and _usable(X, y, folds) else [*trials, later]
    if not group and trials[0].name == "at random" and (related := splits.settings(X)):
        name, sets = related
        how = f"together with all rows that differ from them only in {name!r}"
        folds = splits.folds(sets, count, seed, strata)
        trials.append(Trial("new settings", "new settings", how, folds, sets))
    trials = [trial._replace(folds=_usable(X, y, trial.folds)) for trial in trials]
    if not trials[0].folds:
        raise InputError("Too few rows differ for any to be held out. Add more, or regroup them.")
    return [trials[0]._replace(name="test"), *(trial for trial in trials[1:] if trial.folds)]


def _usable(X: pd.DataFrame, y: pd.Series, folds: Folds) -> Folds:
    """The folds that leave something to learn. A large table needs only the first of them."""

    def teaches(rows: np.ndarray) -> bool:
        idle = all(why_useless(own.iloc[rows], ids=False) for _, own in X.items())
        return y.iloc[rows].nunique() > 1 and not idle

    folds = [fold for fold in folds if teaches(fold[0])]
    tested = np.cumsum([len(test) for _, test in folds])
    return folds if len(y) <= SMALL else folds[: np.searchsorted(tested, ENOUGH) + 1]
