"""Our own search: one orthogonal array, and then the runs that a response surface finds promising.

Unlike paper 2's cycle it forgets no run, and it repeats a design only to measure the noise. It
recommends a design that it has tried.
"""

import math
from dataclasses import dataclass
from itertools import count
from statistics import median_low

import numpy as np
from threadpoolctl import ThreadpoolController

from fewnodes.errors import at_least, whole_number
from fewnodes.selection.arrays import smallest_adequate
from fewnodes.selection.space import Levels, Space
from fewnodes.selection.trials import Cycle, Steps, Trials, with_failures_as_worst
from fewnodes.tuning.guide import Guide

FIRST_LEVELS = {2: (0.25, 0.75), 3: (0.15, 0.5, 0.85)}
GROWTH, LARGEST_BATCH = 60, 100  # a cycle gains a run for every 60 that are done
MEMORY = 300  # the most runs under one surface
REACH = 0.8  # how far out among those runs a local surface is trusted
CHECKS = (3, 30)  # the cycles that repeat the best design; every tenth does too, once noise is seen
COUNTABLE = 12  # each value of a range this short is tried


@dataclass(frozen=True)
class Lean:
    """After the array, each cycle asks for at least `batch` runs, which can go side by side."""

    batch: int = 1

    def steps(self, trials: Trials) -> Steps:
        space, generator, blas = trials.space, trials.generator, ThreadpoolController()
        least = whole_number("batch", self.batch)
        at_least("batch", least, 1, below=LARGEST_BATCH + 1)
        points = new = _first_points(space, trials.budget, generator)
        yield from trials.afford(len(points))
        scores = told = (yield from trials.run(points, 1)).ravel()
        trials.arrays.append(Cycle(points, with_failures_as_worst(scores)[:, None]))
        best, tried, bowl = points[scores.argmin()], set(), False
        changes: list[float] = []  # between two runs of one design
        for cycle in count(2):
            tried |= {point.tobytes() for point in new}
            noise = median_low(changes or [0])
            near, radius = _neighbours(space.distances(points, best), len(space), cycle, bowl)
            kept = np.union1d(near, len(points) - len(told) + told.argmin())  # it may lie far off
            with blas.limit(limits=1):  # small matrices are slower on several threads
                guide = Guide(space, points[kept], scores[kept], noise, radius)
            trials.best = best = guide.best
            bowl = guide.surface.bowl
            yield from trials.afford(1)
            size = min(max(least, min(len(points) // GROWTH, LARGEST_BATCH)), trials.left)
            before = float(scores[(points == best).all(axis=1)].min())
            due = cycle in CHECKS or (any(changes) and cycle % 10 == 6)
            repeat = due and before < np.inf
            new = np.array([*([best] if repeat else []), *_overlooked(space, points, best)][:size])
            if room := size - len(new):
                with blas.limit(limits=1):
                    # Try the surface's own optimum when there is room, and always at the end.
                    greedy = size >= 4 or size == trials.left or (bowl and cycle % 4 == 0)
                    new = np.array([*new, *guide.promising(room, tried, generator, greedy)])
            told = (yield from trials.run(new, cycle)).ravel()
            points, scores = np.vstack([points, new]), np.append(scores, told)
            if repeat and told[0] < np.inf:
                changes.append(abs(float(told[0]) - before))


def _first_points(space: Space, budget: int, generator: np.random.Generator) -> np.ndarray:
    """An array, dealt to the factors at random. Several listed levels can share one of its own."""
    effects = sum(f.count - 1 if isinstance(f, Levels) else 2 for f in space.factors)
    array = generator.permutation(smallest_adequate(len(space), effects, budget // 3), axis=1)
    points, base = np.empty(array.shape), array.max() + 1
    for i, factor in enumerate(space.factors):
        for level, label in enumerate(generator.permutation(base)):
            rows = np.flatnonzero(array[:, i] == label)
            if isinstance(factor, Levels):
                shared = generator.permutation(range(level % factor.count, factor.count, base))
                rows = generator.permutation(rows)
                points[rows, i] = factor.position(np.resize(shared, len(rows)))
            else:
                points[rows, i] = FIRST_LEVELS[base][level]
    return space.snapped(points)


def _neighbours(
    distances: np.ndarray, factors: int, cycle: int, bowl: bool
) -> tuple[np.ndarray, float]:
    """The nearest third of the runs, and their reach. A bowl or a fifth early cycle takes all."""
    runs, nearest = len(distances), np.argsort(distances, kind="stable")
    wanted = min(max(6 * factors + 10, runs // 3), MEMORY)
    if runs <= wanted or bowl or (cycle % 5 == 0 and runs <= MEMORY * 2 / 3):
        return nearest[:: math.ceil(runs / MEMORY)], np.inf
    return nearest[:wanted], REACH * distances[nearest[wanted - 1]]


def _overlooked(space: Space, points: np.ndarray, best: np.ndarray) -> list[np.ndarray]:
    """The centre, and the best point at each level that has had its chance and is still untried."""
    ordered = [factor.ordered for factor in space.factors]
    [centre] = space.snapped(np.where(ordered, 0.5, points[:1]))
    missing = [] if (points == centre).all(axis=1).any() else [centre]
    for i, factor in enumerate(space.factors):
        countable = isinstance(factor, Levels) or factor.count <= COUNTABLE
        if countable and len(points) > 3 * factor.count:
            every = factor.snapped(np.linspace(0, 1, 9 * int(factor.count))).round(4)
            own = np.arange(len(space)) == i
            missing += [np.where(own, at, best) for at in np.setdiff1d(every, points[:, i])]
    return missing
