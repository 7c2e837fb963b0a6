"""Trains networks on a problem, by whichever trainer suits their size."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from fewnodes.jobs.pool import mapped
from fewnodes.models.encoding import PRODUCT
from fewnodes.models.table.problem import Problem
from fewnodes.models.trainers.marquardt import SETTLE, marquardt
from fewnodes.models.trainers.muon import Schedule, muon
from fewnodes.models.trainers.wide import Wide
from fewnodes.network import Network

AFFORDABLE = 4e8  # multiply-adds in a step of Levenberg-Marquardt, past which Muon is the better
FIRST_BIASES, FIRST_OUTPUTS = 0.6, 0.3  # hidden biases and output weights start this much smaller
SOFTENING = 0.02  # the share of a class label that is spread over all classes
EVIDENCE_ROWS = 150  # the most from which a wide network takes its settings
Family = tuple[list[Network], np.ndarray]  # the networks, and each row's held-out sums


@dataclass
class Learner:
    problem: Problem
    seed: int
    workers: int
    trainers: set[str] = field(default_factory=set)  # those used so far

    def narrowed(self, features: np.ndarray) -> Self:
        return replace(self, problem=self.problem.narrowed(features))

    def starts(
        self, hidden: Sequence[int], seeds: Sequence[int], spread: float = 1, unit: str = "tanh"
    ) -> list[Network]:
        """Random weights that keep each layer's sums near unit variance, and small outputs.

        A layer of no nodes is left out. Rectifiers read the ramps as well as the plain features.
        """
        problem = self.problem
        width = int((problem.kinds != PRODUCT).sum()) if unit == "relu" else problem.plain
        sizes = [width, *filter(None, hidden), problem.y.shape[1]]
        networks = [Network.random(sizes, unit, (self.seed, s), 1.0, problem.output) for s in seeds]
        for network in networks:
            for w, b in zip(network.weights, network.biases, strict=True):
                w *= spread * (3 / len(w)) ** 0.5  # an even draw from ±1 has variance 1/3
                b *= 0 if b is network.biases[-1] else FIRST_BIASES
            network.weights[-1] *= FIRST_OUTPUTS
        return networks

    def train(
        self,
        starts: list[Network],
        rows: list,
        steps: int = 60,
        affordable: float = AFFORDABLE,
        settle: int = SETTLE,
    ) -> list[Network]:
        """Train each network on its own rows: by `steps` of Levenberg-Marquardt, if affordable."""
        x, y, size = self.problem.x[:, : starts[0].sizes[0]], self.problem.y, starts[0].parameters
        if size**2 * (len(y) * max(y.shape[1] - 1, 1) + size) <= affordable:
            self.trainers.add("Levenberg-Marquardt with Bayesian regularisation")
            tasks = [(start, x[own], y[own]) for start, own in zip(starts, rows, strict=True)]
            return mapped(partial(marquardt, steps=steps, settle=settle), tasks, self.workers)
        self.trainers.add("minibatch descent (Muon and Adam) with weight decay")
        schedule = _schedule(len(y), robust=starts[0].activation == "relu")
        if self.problem.output == "softmax":  # labels are soon memorised: soften them, stop sooner
            y = (1 - SOFTENING) * y + SOFTENING / y.shape[1]
            schedule = replace(schedule, steps=schedule.steps // 2, decay=1.0, robust=False)
        seeds, stack = range(self.seed, self.seed + len(starts)), 4 if len(starts) > 4 else 2
        parts = [slice(first, first + stack) for first in range(0, len(starts), stack)]
        stacks = [(starts[part], x, y, rows[part], seeds[part], schedule) for part in parts]
        return sum(mapped(muon, stacks, self.workers), [])

    def cross_fit(
        self, hidden: Sequence[int], spread: float = 1, unit: str = "tanh", **how: Any
    ) -> Family:
        """A network for each fold, and each row's sums from the one that did not see it."""
        starts = self.starts(hidden, range(len(self.problem.folds)), spread, unit)
        networks = self.train(starts, [rows for rows, _ in self.problem.folds], **how)
        held_out = np.empty_like(self.problem.y)
        for network, (_, rows) in zip(networks, self.problem.folds, strict=True):
            held_out[rows] = self.problem.sums(network, rows)
        return networks, held_out

    def wide(self) -> Family:
        """As `cross_fit`. Each fold gives its settings, and then all rows give the weights."""
        problem, held_out = self.problem, np.empty_like(self.problem.y)
        x, y = problem.x, problem.y[:, 0]
        self.trainers.add("Bayesian linear regression")

        def fold(number: int, train: np.ndarray, check: np.ndarray) -> list[Network]:
            wide = Wide.random(problem.owners, problem.kinds, (self.seed, number))
            few = np.random.default_rng([self.seed, number]).permutation(train)[:EVIDENCE_ROWS]
            settings, _ = wide.tuned(x[few], y[few])
            parts = wide.networks(settings, x[train], y[train])
            held_out[check] = sum(problem.sums(part, check) for part in parts)
            return wide.networks(settings, x, y)

        tasks = [(number, *rows) for number, rows in enumerate(problem.folds)]
        return sum(mapped(fold, tasks, self.workers), []), held_out

    def best(self, starts: list[Network], **how: Any) -> tuple[Network, np.ndarray]:
        """The best fit to all rows that training makes of these starts, with its sums."""
        rows = np.arange(len(self.problem.y))
        networks = self.train(starts, [rows] * len(starts), **how)
        fits = [(network, self.problem.sums(network, rows)) for network in networks]
        return min(fits, key=lambda fit: self.problem.misfit(fit[1]))


def _schedule(rows: int, robust: bool) -> Schedule:
    """Steps grow with the rows, then with their root. Fitted to the benchmark's tuning tables."""
    steps = int(np.clip(min(0.8 * rows, 30 * rows**0.5), 200, 4000))
    batch = int(np.clip(rows // 4, 16, 128) if rows < 10_000 else 512)
    return Schedule(steps, batch, decay=0.5, robust=robust)
