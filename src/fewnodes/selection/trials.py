"""The contract that all methods share: ask for some points, and be told their scores.

A method is a generator. It waits in `Trials.run` for scores, and in `Trials.afford` for more
budget, so it never ends. Before it waits again, it leaves its recommendation in `Trials.best`.
"""

import sys
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewnodes.errors import InputError
from fewnodes.jobs.journal import read_journal
from fewnodes.selection.anova import in_units
from fewnodes.selection.space import Design, Space

MOST_TRIALS = 1_000_000
Steps = Generator[None, None, Any]


@dataclass
class Cycle:
    """One orthogonal array and what was analysed on it."""

    points: np.ndarray  # (runs, factors) positions from 0 to 1
    scores: np.ndarray  # (runs, replicates), in which a failure counts as worse than any other


class Trials:
    """A design, a seed and a cycle for each trial, and the scores told so far."""

    def __init__(self, space: Space, budget: int, seed: int) -> None:
        self.space, self.budget = space, budget
        self.seeds, self.generator = np.random.default_rng(seed).spawn(2)
        self.tasks: list[tuple[Design, int]] = []
        self.cycles: list[int] = []
        self.scores: dict[int, float] = {}  # NaN is a failure
        self.waiting: dict[int, tuple[Design, int]] = {}  # the tasks that have no score yet
        self.arrays: list[Cycle] = []
        self.best: np.ndarray | None = None
        self._used_seeds: set[int] = set()

    @property
    def left(self) -> int:
        return self.budget - len(self.tasks)

    def afford(self, trainings: int) -> Steps:
        """Wait until the budget holds this many more."""
        if self.budget < trainings:
            raise InputError(f"One cycle takes {trainings} trainings; the budget is {self.budget}.")
        while self.left < trainings:
            yield

    def run(self, points: np.ndarray, cycle: int, replicates: int = 1) -> Steps:
        """Scores as (points, replicates), each from a fresh seed. A failure is infinite."""
        designs = [design for design in map(self.space.design, points) for _ in range(replicates)]
        numbers = range(len(self.tasks), len(self.tasks) + len(designs))
        self.tasks += [(design, self._fresh_seed()) for design in designs]
        self.waiting = {trial: self.tasks[trial] for trial in numbers}
        self.cycles += [cycle] * len(designs)
        yield
        scores = np.array([self.scores[trial] for trial in numbers])
        return np.where(np.isnan(scores), np.inf, scores).reshape(-1, replicates)

    def record(self, trial: int, score: float) -> None:
        del self.waiting[trial]
        self.scores[trial] = score

    def _fresh_seed(self) -> int:
        seed = int(self.seeds.random() * 2**31)
        while seed in self._used_seeds:
            seed = (seed + 1) % 2**31
        self._used_seeds.add(seed)
        return seed

    def table(self, trials: list[int]) -> pd.DataFrame:
        """The factors and seed of these trials. Levels of mixed types stay as they were given."""
        columns = {}
        for name in self.space.names:
            values = [self.tasks[trial][0][name] for trial in trials]
            mixed = len({type(value) for value in values}) > 1
            columns[name] = pd.Series(values, index=trials, dtype=object if mixed else None)
        seeds = pd.Series([self.tasks[trial][1] for trial in trials], index=trials, dtype=int)
        return pd.DataFrame(columns | {"seed": seeds}).rename_axis("trial")


def read_trials(path: str | Path) -> pd.DataFrame:
    """The trials at `path`, one file of a search's `store`, in the order in which they finished.

    >>> _ = search(lambda design, seed: 1, {"x": (0, 9)}, "random", 5, store="kept", fingerprint=1)
    >>> from glob import glob
    >>> read_trials(glob("kept/*")[0]).shape
    (5, 3)
    """
    rows = [design | {"seed": seed, "score": score} for (design, seed), score in read_journal(path)]
    return pd.DataFrame(rows)


def with_failures_as_worst(scores: np.ndarray) -> np.ndarray:
    """Keep an array balanced: a failure scores one standard deviation above the worst run."""
    finite, unit = in_units(scores[np.isfinite(scores)])
    worst = float(finite.max() + (finite.std() or 1.0)) * unit if finite.size else 0.0
    return np.where(np.isfinite(scores), scores, min(worst, sys.float_info.max))
