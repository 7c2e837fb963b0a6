"""Search for the design that minimises an objective, by any of four methods."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewnodes.errors import InputError, unknown, whole_number
from fewnodes.selection.anova import anova, level_means
from fewnodes.selection.doe import doe
from fewnodes.selection.ga import ga
from fewnodes.selection.journal import Journal, Progress
from fewnodes.selection.lean import lean
from fewnodes.selection.space import Design, Space
from fewnodes.selection.trials import Cycle, Objective, Scorer, Trials
from fewnodes.training.pool import Pool

MOST_TRIALS = 1_000_000


def at_random(trials: Trials) -> np.ndarray:
    """The control: designs drawn evenly, in ten cycles. It recommends the lowest score."""
    points = trials.generator.random((trials.budget, len(trials.space)))
    batches = np.array_split(points, min(10, trials.budget))
    scores = [trials.run(batch, cycle) for cycle, batch in enumerate(batches, start=1)]
    return points[np.vstack(scores).argmin()]


METHODS: dict[str, Callable] = {"lean": lean, "doe": doe, "ga": ga, "random": at_random}


@dataclass(eq=False, repr=False)
class Found:
    """A finished search: the design it recommends, and a row for each call of the objective."""

    method: str
    best: Design
    trials: pd.DataFrame
    space: Space
    arrays: list[Cycle]

    @property
    def failures(self) -> int:
        return int(self.trials["score"].isna().sum())

    @property
    def anova(self) -> pd.DataFrame | None:
        """The first cycle's ANOVA, which spans the whole space. None if no array was used."""
        return self.explain()[0] if self.arrays else None

    @property
    def effects(self) -> pd.DataFrame | None:
        """The first cycle's mean score at each level of each factor."""
        return self.explain()[1] if self.arrays else None

    def explain(self, cycle: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One cycle's ANOVA table and main effects."""
        if not 1 <= cycle <= len(self.arrays):
            raise InputError(f"This search has {len(self.arrays)} arrays, so no cycle {cycle}.")
        done = self.arrays[cycle - 1]
        rows = zip(
            self.space.factors.items(),
            done.levels,
            level_means(done.array, done.scores),
            strict=True,
        )
        effects = [
            (name, level, factor.value(positions[level]), means[level])
            for (name, factor), positions, means in rows
            for level in range(3)
        ]
        table = anova(done.array, done.scores, list(self.space.factors))
        return table, pd.DataFrame(effects, columns=["factor", "level", "value", "mean"])

    def __repr__(self) -> str:
        return (
            f"Found({self.method}, {len(self.trials)} trials, {self.failures} failed, {self.best})"
        )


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
    **options: Any,
) -> Found:
    """Minimise `objective(design, seed)` over `factors` in at most `budget` calls.

    A score of NaN or infinity counts as a failure. `options` go to the method. Your own function
    runs on one thread unless `workers` or `executor` says otherwise. With `store`, a folder,
    finished calls are saved and reused; your own function then needs a `fingerprint`, the data
    and settings on which its scores depend.
    """
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    known = list(inspect.signature(METHODS[method]).parameters)[1:]
    if strays := [name for name in options if name not in known]:
        raise unknown(f"option of {method}", strays[0], known or ["(it has none)"])
    space, budget = Space(factors), whole_number("budget", budget)
    seed = whole_number("seed", seed, least=0)
    if budget > MOST_TRIALS:
        raise InputError(f"A budget of {budget:,} is past the limit of {MOST_TRIALS:,}.")
    identity = _identity(objective, fingerprint) if store else None
    journal = Journal(store, f"{method}-{seed}", identity, options)
    if workers is None and not getattr(objective, "thread_safe", False):
        workers = 1
    with Pool(Scorer(objective), workers, executor) as pool:
        trials = Trials(space, budget, seed, pool, journal, progress)
        best = METHODS[method](trials, **options)
    found = Found(method, space.design(best), trials.table(), space, trials.arrays)
    if found.failures == len(found.trials):
        raise InputError(f"All {found.failures} trials failed: every score was NaN or infinite.")
    return found


def _identity(objective: Objective, fingerprint: Any) -> Any:
    if hasattr(objective, "fingerprint"):
        return objective.fingerprint, fingerprint
    if fingerprint is None:
        raise InputError(
            "To store trials of your own function, pass the data and settings that it depends "
            "on, such as fingerprint=(X, y, epochs), so that stale trials are never reused."
        )
    code = getattr(objective, "__code__", None)
    constants = [repr(c) for c in code.co_consts if not inspect.iscode(c)] if code else None
    return fingerprint, code and (code.co_code.hex(), code.co_names, constants)
