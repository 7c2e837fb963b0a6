"""The design-of-experiments cycle of Inohira and Yokoi (paper 2), rebuilt from their text."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from fewnodes.errors import InputError, one_of, whole_number
from fewnodes.selection.anova import level_means, variance_table
from fewnodes.selection.arrays import orthogonal_array
from fewnodes.selection.space import Levels
from fewnodes.selection.trials import Cycle, Steps, Trials, with_failures_as_worst

NARROWINGS = {"always": 2, "bracketed": 2, "gentle": 1.5}  # what divides a factor's spacing
RAISINGS = ("until any", "until half", "each cycle")


@dataclass
class Bracket:
    """Three levels of a range. A significant factor moves to its best level, and narrows."""

    spacing: float
    narrowing: str
    best: float = 1 / 2

    def levels(self) -> np.ndarray:
        return np.clip(self.best, self.spacing, 1 - self.spacing) + self.spacing * np.arange(-1, 2)

    def learn(self, means: np.ndarray, significant: bool) -> None:
        if significant:
            self.best = self.levels()[means.argmin()]
            in_middle, at_bound = means.argmin() == 1, abs(self.best - 0.5) > 0.5 - 1e-9
            if self.narrowing != "bracketed" or in_middle or at_bound:
                self.spacing /= NARROWINGS[self.narrowing]


@dataclass
class Tournament:
    """Listed levels meet three at a time. The best stays on; if significant, the worst is out."""

    queue: list[float]  # the positions of the levels that are still in, with the best first
    best = property(lambda self: self.queue[0])

    def levels(self) -> np.ndarray:
        return np.resize(self.queue[:3], 3)

    def learn(self, means: np.ndarray, significant: bool) -> None:
        winner, *losers = np.sort(self.queue[:3])[np.argsort(means, kind="stable")]
        self.queue = [winner, *self.queue[3:], *(losers[:-1] if significant else losers)]


@dataclass(frozen=True)
class Doe:
    """Each cycle runs an orthogonal array N times, and moves the factors that prove significant.

    N rises from 2 to `replicates`: until any factor is significant, until half of them are, or by
    one each cycle. A "bracketed" factor narrows only if its best level is the middle or a bound.
    """

    replicates: int = 6
    significance: float = 0.05
    narrowing: str = "always"
    raising: str = "until any"
    first_spacing: float = 1 / 3

    def __post_init__(self) -> None:
        whole_number("replicates", self.replicates)
        one_of("narrowing", self.narrowing, NARROWINGS)
        one_of("raising", self.raising, RAISINGS)
        if not 0 < self.first_spacing <= 0.5:
            raise InputError(f"first_spacing must be in (0, 0.5], not {self.first_spacing!r}.")
        if not 0 < self.significance < 1:
            raise InputError(f"significance must lie between 0 and 1, not {self.significance!r}.")

    def steps(self, trials: Trials) -> Steps:
        array = orthogonal_array(len(trials.space))
        factors = [
            Tournament(list(factor.position(range(factor.count))))
            if isinstance(factor, Levels)
            else Bracket(self.first_spacing, self.narrowing)
            for factor in trials.space.factors
        ]
        enough = {"until any": 1, "until half": len(factors) / 2, "each cycle": 0}[self.raising]
        runs, n, moved = len(array), min(2, self.replicates), False
        for cycle in count(1):
            yield from trials.afford(runs)
            points = np.choose(array, np.transpose([factor.levels() for factor in factors]))
            scores = yield from trials.run(points, cycle, min(n, trials.left // runs))
            while True:
                balanced = with_failures_as_worst(scores)
                significant = self._significant(points, balanced)
                if significant.sum() >= enough or n == self.replicates or trials.left < runs:
                    break
                n += 1
                scores = np.hstack([scores, (yield from trials.run(points, cycle))])
            trials.arrays.append(Cycle(points, balanced))
            for factor, column, matters in zip(factors, points.T, significant, strict=True):
                factor.learn(level_means(column, balanced), matters)
            moved |= any(significant)  # until a factor moves, the centre is only a starting point
            best_run = points[level_means(np.arange(runs), balanced).argmin()]
            trials.best = np.array([factor.best for factor in factors]) if moved else best_run
            if self.raising == "each cycle":
                n = min(n + 1, self.replicates)

    def _significant(self, points: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Which factors pass the F test. With no error left to test against, any effect passes."""
        table = variance_table(points, scores)
        effects, error = table.iloc[:-1], table.iloc[-1]
        passed = effects["p"] < self.significance if error["df"] else effects["share"] > 0
        return passed.to_numpy()
