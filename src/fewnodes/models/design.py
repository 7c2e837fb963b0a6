"""The ways to design networks for a table: auto, bic, doe, ga, and the linear baseline."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from math import log
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize, nnls

from fewnodes.criteria import bic, parameter_count
from fewnodes.models.predictor import CHUNK, sums
from fewnodes.network import UNITS, Network
from fewnodes.training.gradients import misfit
from fewnodes.training.marquardt import marquardt
from fewnodes.training.muon import muon

FOLDS = 8
RESTARTS = 4
SIZES = (*range(11), 12, 14, 16, 20, 24, 28, 32)  # hidden nodes that `bic` tries, in turn
PATIENCE = 3  # sizes past the lowest BIC
MARGIN = 2  # a BIC difference below this is no evidence for the larger network
SEARCH_BUDGET = 45


@dataclass
class Design:
    networks: list[Network]
    shares: np.ndarray
    held_out: np.ndarray  # for each row, the sums of networks that did not train on it
    table: pd.DataFrame  # the candidates, with the evidence for the choice


@dataclass
class Problem:
    """Scaled patterns with their folds. The first `plain` features are those without ramps."""

    x: np.ndarray
    y: np.ndarray
    plain: int
    folds: list[tuple[np.ndarray, np.ndarray]]
    seed: int
    pool: Executor
    trainers: set[str] = field(default_factory=set)  # those used so far

    @property
    def output(self) -> str:
        return "softmax" if self.y.shape[1] > 1 else "linear"

    def start(self, sizes: Sequence[int], unit: str, seed: int, spread: float = 1) -> Network:
        """Random weights that keep each layer's sums near unit variance, and small outputs."""
        network = Network.random(sizes, unit, (self.seed, seed), 1.0, self.output)
        for w in network.weights:
            w *= spread * (3 / len(w)) ** 0.5
        network.biases = [0.6 * b for b in network.biases[:-1]] + [0 * network.biases[-1]]
        network.weights[-1] *= 0.3
        return network

    def train(
        self, starts: list[Network], rows: list[np.ndarray], steps: int = 60, most: float = 4e8
    ) -> list[Network]:
        """Train each network on its rows, by Levenberg-Marquardt if a step costs under `most`."""
        size, count = starts[0].parameters, len(self.y)
        x = self.x[:, : starts[0].sizes[0]]
        if size**2 * (count * max(self.y.shape[1] - 1, 1) + size) <= most:
            self.trainers.add("Levenberg-Marquardt with Bayesian regularisation")
            fits = self.pool.map(lambda n, r: marquardt(n, x[r], self.y[r], steps), starts, rows)
            return list(fits)
        self.trainers.add("minibatch descent (Muon and Adam) with weight decay")
        deep = starts[0].activation == "relu"
        batch = int(np.clip(count // 4, 16, 128) if count < 10_000 else 512)
        steps = int(np.clip(min(0.8 * count, 30 * count**0.5), 200, 4000))
        y, decay, robust = self.y, 0.5, deep
        if self.output == "softmax":  # labels are soon memorised: soften them and stop sooner
            y, steps, decay, robust = 0.98 * y + 0.02 / y.shape[1], steps // 2, 1.0, False
        together = 4 if len(starts) > 4 else 2

        def descend(first: int) -> list[Network]:
            part = slice(first, first + together)
            seeds = [self.seed + i for i in range(len(starts))[part]]
            return muon(starts[part], x, y, rows[part], seeds, steps, batch, decay, robust)

        return sum(self.pool.map(descend, range(0, len(starts), together)), [])

    def sums(self, network: Network, rows: np.ndarray) -> np.ndarray:
        parts = np.array_split(rows, len(rows) // CHUNK + 1)
        return np.vstack([sums(network, self.x[part, : network.sizes[0]]) for part in parts])

    def misfit(self, found: np.ndarray, rows: np.ndarray | slice = slice(None)) -> float:
        return misfit(UNITS[self.output](found), self.y[rows], self.output)

    def error(self, found: np.ndarray, rows: np.ndarray | slice = slice(None)) -> float:
        """The log loss, or the RMSE of the scaled target."""
        mean = self.misfit(found, rows) / len(found)
        return mean if self.output == "softmax" else (2 * mean) ** 0.5

    def cross_fit(self, starts: list[Network], **how: Any) -> tuple[list[Network], np.ndarray]:
        """A network for each fold, and each row's sums from the one that did not see it."""
        networks = self.train(starts, [rows for rows, _ in self.folds], **how)
        held_out = np.empty_like(self.y)
        for network, (_, rows) in zip(networks, self.folds, strict=True):
            held_out[rows] = self.sums(network, rows)
        return networks, held_out

    def restart(self, hidden: Sequence[int], spread: float = 1) -> tuple[Network, np.ndarray]:
        """The best fit to all rows from several starts, with its sums."""
        rows = np.arange(len(self.y))
        starts = self.shallow(hidden, RESTARTS if any(hidden) else 1, spread)
        fits = [(n, self.sums(n, rows)) for n in self.train(starts, [rows] * len(starts))]
        return min(fits, key=lambda fit: self.misfit(fit[1]))

    def shallow(self, hidden: Sequence[int], count: int, spread: float = 1) -> list[Network]:
        """Starts for tanh networks on the plain features. A layer of no nodes is left out."""
        sizes = [self.plain, *filter(None, hidden), self.y.shape[1]]
        return [self.start(sizes, "tanh", seed, spread) for seed in range(count)]

    def single(self, network: Network, table: pd.DataFrame, spread: float = 1) -> Design:
        """One network, with the errors that its shape makes on rows it has not seen."""
        _, held_out = self.cross_fit(self.shallow(network.sizes[1:-1], len(self.folds), spread))
        return Design([network], np.ones(1), held_out, table)


def linear(problem: Problem) -> Design:
    network, found = problem.restart([])
    return problem.single(network, pd.DataFrame([_row(network, problem.error(found))]))


def by_bic(problem: Problem) -> Design:
    """The smallest network of one hidden layer whose BIC is within MARGIN of the lowest."""
    (count, outputs), networks, rows = problem.y.shape, [], []
    for nodes in SIZES:
        # A softmax is blind to what its sums share, so one output's parameters are not free.
        free = parameter_count([problem.plain, *[nodes] * bool(nodes), max(outputs - 1, 1)])
        if nodes and free > count / 2:
            break
        network, found = problem.restart([nodes])
        loss = 2 * problem.misfit(found)
        exact = 1e-12 * count  # below this, differences are rounding
        score = loss + free * log(count) if outputs > 1 else bic(max(loss, exact), count, free)
        networks.append(network)
        rows.append({"nodes": nodes, **_row(network, problem.error(found)), "bic": score})
        if len(rows) - 1 - np.argmin([row["bic"] for row in rows]) >= PATIENCE:
            break
    table = pd.DataFrame(rows)
    table["bic"] -= table["bic"].min()  # differences do not depend on the target's unit
    best = int((table["bic"] < MARGIN).argmax())
    return problem.single(networks[best], table.assign(chosen=table.index == best))


def by_search(method: str, problem: Problem) -> Design:
    """Paper 2's searches over two layers' sizes and the initial spread, on validation rows."""
    from fewnodes.selection.search import search  # slow to import, and only needed here

    check = np.concatenate([rows for _, rows in problem.folds[: max(len(problem.folds) // 4, 1)]])
    train = np.setdiff1d(np.arange(len(problem.y)), check)

    def objective(design: dict, seed: int) -> float:
        sizes = [problem.plain, *filter(None, (design["first"], design["second"]))]
        start = problem.start([*sizes, problem.y.shape[1]], "tanh", seed, design["spread"])
        return problem.error(problem.sums(problem.train([start], [train], 40)[0], check), check)

    space = {"first": (1, 20), "second": (0, 10), "spread": (0.3, 2.0)}
    extra: dict[str, Any] = {"population": 9} if method == "ga" else {}
    found = search(objective, space, method, budget=SEARCH_BUDGET, seed=problem.seed, **extra)
    first, second, spread = (found.best[factor] for factor in space)
    network, _ = problem.restart([int(first), int(second)], spread)
    table = found.trials[["cycle", *space, "score"]].rename(columns={"score": "error"})
    return problem.single(network, table, spread)


def blend(problem: Problem) -> Design:
    """Linear, small and deep networks, one of each a fold, weighted by their held-out errors."""
    count, outputs = len(problem.folds), problem.y.shape[1]
    nodes = int(np.clip(120 // (problem.plain + outputs + 1), 3, 8))
    deep = [problem.start([problem.x.shape[1], 48, 48, outputs], "relu", i) for i in range(count)]
    families = {
        "linear": problem.cross_fit(problem.shallow([], count), steps=30, most=1e8),
        "small": problem.cross_fit(problem.shallow([nodes], count), steps=30, most=5e7),
        "deep": problem.cross_fit(deep, most=0),
    }
    held_out = np.stack([found for _, found in families.values()], axis=-1)
    shares = _shares(problem, held_out)
    rows, networks, weights = [], [], []
    for (name, (members, found)), share in zip(families.items(), shares, strict=True):
        rows.append({"family": name, **_row(members[0], problem.error(found)), "share": share})
        if share:
            networks += members
            weights += [share / count] * count
    return Design(networks, np.array(weights), held_out @ shares, pd.DataFrame(rows))


def _shares(problem: Problem, held_out: np.ndarray) -> np.ndarray:
    """The weights, none negative, that fit the held-out rows best, drawn gently towards equal."""
    count = held_out.shape[-1]
    even = np.full(count, 1 / count)
    if problem.output == "linear":
        pull = 2 * min(problem.error(held_out[..., i]) for i in range(count))
        rows = np.vstack([held_out[:, 0], pull * np.eye(count)])
        return nnls(rows, np.append(problem.y, pull * even))[0]

    def loss(shares: np.ndarray) -> float:
        return problem.misfit(held_out @ shares) + 2 * np.sum((shares - even) ** 2)

    return minimize(loss, even, bounds=[(0, None)] * count).x


def _row(network: Network, error: float) -> dict:
    return {"shape": network.shape, "parameters": network.parameters, "error": error}


METHODS: dict[str, Callable[[Problem], Design]] = {
    "auto": blend,
    "bic": by_bic,
    "doe": partial(by_search, "lean"),
    "ga": partial(by_search, "ga"),
    "linear": linear,
}
