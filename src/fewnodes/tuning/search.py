"""Search for the design that minimises a score, by any of four methods."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import count
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewnodes.errors import InputError, one_of, whole_number
from fewnodes.jobs.identity import identity
from fewnodes.jobs.journal import Journal
from fewnodes.jobs.pool import Pool
from fewnodes.jobs.progress import Progress
from fewnodes.selection.doe import Doe
from fewnodes.selection.ga import Ga
from fewnodes.selection.objective import TrainingError
from fewnodes.selection.space import Design, Space
from fewnodes.selection.trials import MOST_TRIALS, Steps, Trials
from fewnodes.tuning.found import Found
from fewnodes.tuning.lean import Lean

Objective = Callable[[Design, int], float]


@dataclass(frozen=True)
class AtRandom:
    """The control: designs drawn evenly, in equal cycles. It recommends the lowest score."""

    cycles: int = 10

    def steps(self, trials: Trials) -> Steps:
        lowest, numbers, cycles = np.inf, count(1), whole_number("cycles", self.cycles)
        while True:
            yield from trials.afford(1)
            points = trials.generator.random((trials.left, len(trials.space)))
            for batch in np.array_split(points, min(cycles, len(points))):
                scores = yield from trials.run(batch, next(numbers))
                if scores.min() < lowest:
                    lowest, trials.best = scores.min(), batch[scores.argmin()]


METHODS: dict[str, Any] = {"lean": Lean, "doe": Doe, "ga": Ga, "random": AtRandom}


class Search:
    """A search whose trials you run yourself: `ask` for designs, and `tell` their scores.

    Args:
        factors, method, budget, seed, options: As for `search`.
        store: A folder that keeps every score. A new `Search` like this one goes on from them.
        fingerprint: Tells this search apart from others like it in the same folder.

    >>> running = Search({"n": (1, 50)}, budget=27)
    >>> while len(runs := running.ask()):
    ...     running.tell((runs["n"] - 17) ** 2)
    >>> running.found.best
    {'n': 17}
    """

    def __init__(
        self,
        factors: Mapping[str, Sequence],
        method: str = "lean",
        budget: int = 405,
        seed: int = 0,
        store: str | Path | None = None,
        fingerprint: Any = None,
        **options: Any,
    ) -> None:
        self.method, kind = method, METHODS[one_of("method", method, METHODS)]
        for name in options:
            one_of(f"option of {method}", name, [option.name for option in fields(kind)])
        space, seed = Space(factors), whole_number("seed", seed, least=0)
        self._journal = Journal(store, f"{method}-{seed}", fingerprint, options, scores=True)
        # The note holds the budgets that the search has had, which a restart goes through again,
        # and the number of scores that it had when it was last asked.
        name = identity([*map(identity, factors.items())]) if store else ""
        self._note = self._journal.latest(name, _checked(budget))
        self._trials = Trials(space, self._note["budgets"][0], seed)
        self._steps = kind(**options).steps(self._trials)
        self._advance()

    def ask(self) -> pd.DataFrame:
        """The runs that await a score: their factors and `seed`. Empty once the budget is spent."""
        self._note = self._note | {"asked": len(self._trials.scores)}
        self._journal.note(self._note)
        return self._trials.table(list(self._trials.waiting))

    def tell(self, scores: Any) -> None:
        """Record a score for each run, in order. NaN or infinity is a failure.

        A dict or a Series of `scores`, by the numbers in the index of `ask`, may leave runs out.
        """
        waiting = self._trials.waiting
        if isinstance(scores, pd.Series):  # one that merely counts from 0 is a list
            counted = scores.index.name is None and scores.index.equals(pd.RangeIndex(len(waiting)))
            scores = scores.tolist() if counted else scores.to_dict()
        if isinstance(scores, Mapping):
            told = dict(scores)
        elif self._note["asked"] == len(self._trials.scores) and np.size(scores) == len(waiting):
            told = dict(zip(waiting, np.ravel(scores).tolist(), strict=True))
        else:
            raise InputError(f"Call ask, then tell a score for each of its {len(waiting)} runs.")
        if strays := [trial for trial in told if trial not in waiting]:
            raise InputError(f"Trial {strays[0]!r} awaits no score. Call ask to see which do.")
        told = {trial: _score(score) for trial, score in told.items()}  # all are checked first
        for trial, score in told.items():
            self._journal.note(self._note)
            self._journal.add(waiting[trial], None if math.isnan(score) else score)
            self._trials.record(trial, score)
        self._advance()

    def extend(self, budget: int) -> None:
        """Raise the `budget`, which counts the calls already made too."""
        budgets = self._note["budgets"]
        self._note = self._note | {"budgets": [*budgets, _checked(budget, least=budgets[-1] + 1)]}
        self._advance()

    @property
    def found(self) -> Found:
        """The recommendation and the trials so far."""
        trials, told = self._trials, sorted(self._trials.scores)
        scores = np.array([trials.scores[trial] for trial in told])
        if told and np.isnan(scores).all():
            raise InputError(f"All {len(told)} trials failed: by NaN, infinity or `catch`.")
        if trials.best is None:
            raise InputError("Nothing is found until the first cycle has all its scores.")
        table = trials.table(told).assign(score=scores)
        table.insert(0, "cycle", [trials.cycles[trial] for trial in told])
        table["state"] = np.where(np.isnan(scores), "failed", "complete")
        best = trials.space.design(trials.best)
        return Found(self.method, best, table, trials.space, list(trials.arrays))

    def _advance(self) -> None:
        """Go on until a score is needed that the store lacks, or the last budget is spent."""
        trials = self._trials
        while not trials.waiting:
            next(self._steps)
            if trials.waiting:
                for trial, score in self._journal.known(trials.waiting).items():
                    trials.record(trial, math.nan if score is None else _score(score))
            elif later := [budget for budget in self._note["budgets"] if budget > trials.budget]:
                trials.budget = later[0]
            else:
                return


def search(
    objective: Objective,
    factors: Mapping[str, Sequence],
    method: str = "lean",
    budget: int = 405,
    seed: int = 0,
    workers: int | None = None,
    executor: Any = None,
    store: str | Path | None = None,
    fingerprint: Any = None,
    progress: Progress = None,
    catch: Any = (),
    **options: Any,
) -> Found:
    """Search for the design with the lowest score. The result has `best`, `trials` and `anova`.

    Args:
        objective: A function of a design (a dict) and a seed. NaN or infinity is a failure.
        factors: By name, a list of levels, or a range: (low, high) or (low, high, "log").
            Two ints give whole numbers.
        method: "lean", "doe", "ga" or "random".
        options: For "lean": batch. For "doe": replicates, significance, narrowing, raising and
            first_spacing. For "ga": population, replicates and mutation. For "random": cycles.
        budget: The most calls of the objective. With `store`, a larger one extends a search.
        seed: Decides the designs, and the seeds that the objective is given.
        workers, executor: Threads, or a Dask client or any executor. Your function gets one thread.
        store: A folder in which finished calls are saved, to be reused.
        fingerprint: For `store`, the data and settings on which your function's scores depend.
        progress: Called with the number of calls just finished.
        catch: An exception's class, or several, to be counted as failures.

    >>> search(lambda design, seed: (design["n"] - 17) ** 2, {"n": (1, 50)}, budget=27).best
    {'n': 17}
    """
    caught = tuple(catch) if isinstance(catch, list | tuple) else (catch,)
    if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in caught):
        raise InputError(f"catch takes classes of exceptions, such as ValueError, not {catch!r}.")
    mark = _mark(objective, fingerprint) if store else None
    running = Search(factors, method, budget, seed, store, mark, **options)
    if workers is None and not getattr(objective, "thread_safe", False):
        workers = 1
    trials, report = running._trials, progress or (lambda count: None)
    report(len(trials.scores))
    with Pool(partial(_scored, objective, caught), workers, executor) as pool:
        while numbers := list(trials.waiting):
            for index, score in pool.completed(list(trials.waiting.values())):
                before = len(trials.scores)
                running.tell({numbers[index]: score})
                report(len(trials.scores) - before)
    return running.found


def _checked(budget: int, least: int = 1) -> int:
    if whole_number("budget", budget, least) > MOST_TRIALS:
        raise InputError(f"A budget of {budget:,} is past the limit of {MOST_TRIALS:,}.")
    return int(budget)


def _score(score: Any) -> float:
    if not isinstance(score, Real) and getattr(score, "shape", None) != ():
        raise InputError(f"Each run must return one number as its score, not {score!r}.")
    return float(score) if math.isfinite(score) else math.nan


def _scored(objective: Objective, caught: tuple, design: Design, seed: int) -> Any:
    try:
        return objective(dict(design), seed)
    except caught:
        return math.nan


def _mark(objective: Objective, fingerprint: Any) -> tuple:
    """All that the stored scores depend on."""
    own = getattr(objective, "fingerprint", None)
    if own is None and fingerprint is None:
        raise InputError(
            "To store trials of your own function, pass the data and settings that it depends "
            "on, such as fingerprint=(X, y, epochs), so that stale trials are never reused."
        )
    inherited = isinstance(objective, TrainingError) and type(objective) is not TrainingError
    return identity((objective, own)) if own is None or inherited else own, fingerprint
