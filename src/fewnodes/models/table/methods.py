"""The ways to design networks for a table: auto, bic, doe, ga, and the linear baseline."""

from collections.abc import Callable
from functools import partial
from math import log
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize, nnls

from fewnodes.criteria import bic, parameter_count
from fewnodes.models.table.learner import AFFORDABLE, Learner
from fewnodes.models.table.problem import Problem
from fewnodes.network import Network

SIZES = (*range(11), 12, 14, 16, 20, 24, 28, 32)  # hidden nodes that `bic` tries, in turn
PATIENCE = 3  # sizes past the lowest BIC
MARGIN = 2  # a BIC difference below this is no evidence for the larger network
SEARCH_FACTORS = {"first": (1, 20), "second": (0, 10), "spread": (0.3, 2.0)}
SEARCH_BUDGET, POPULATION = 45, 9
SMALL_PARAMETERS, SMALL_NODES = 120, (3, 8)  # the size of a blend's small network, and its bounds
DEEP_NODES = (48, 48)
PULL = 2  # how firmly a blend's shares are drawn towards equal ones


class Choice(NamedTuple):
    networks: list[Network]
    shares: np.ndarray
    held_out: np.ndarray  # for each row, the sums of networks that did not train on it
    table: pd.DataFrame  # the candidates, with the evidence for the choice


def linear(learner: Learner) -> Choice:
    network, found = learner.restart([])
    return _single(learner, network, pd.DataFrame([_row(network, learner.problem.error(found))]))


def by_bic(learner: Learner) -> Choice:
    """The smallest network of one hidden layer whose BIC is within MARGIN of the lowest."""
    problem, networks, rows = learner.problem, [], []
    count, outputs = problem.y.shape
    for nodes in SIZES:
        # A softmax is blind to what its sums share, so one output's parameters are not free.
        free = parameter_count([problem.plain, *filter(None, [nodes]), max(outputs - 1, 1)])
        if nodes and free > count / 2:
            break
        network, found = learner.restart([nodes])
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
    return _single(learner, networks[best], table.assign(chosen=table.index == best))


def by_search(method: str, learner: Learner, **options: Any) -> Choice:
    """Paper 2's searches over SEARCH_FACTORS, scored on a quarter of the rows."""
    from fewnodes.tuning.search import search  # slow to import, and only needed here

    problem = learner.problem
    check = np.concatenate([rows for _, rows in problem.folds[: max(len(problem.folds) // 4, 1)]])
    train = np.setdiff1d(np.arange(len(problem.y)), check)

    def objective(design: dict, seed: int) -> float:
        *hidden, spread = design.values()
        starts = learner.shallow(hidden, range(seed, seed + 1), spread)
        [network] = learner.train(starts, [train], steps=40)
        return problem.error(problem.sums(network, check), check)

    found = search(objective, SEARCH_FACTORS, method, SEARCH_BUDGET, learner.seed, **options)
    first, second, spread = found.best.values()
    network, _ = learner.restart([int(first), int(second)], spread)
    table = found.trials[["cycle", *SEARCH_FACTORS, "score"]].rename(columns={"score": "error"})
    return _single(learner, network, table, spread)


def blend(learner: Learner) -> Choice:
    """Linear, small and deep networks, one of each a fold, weighted by their held-out errors."""
    problem = learner.problem
    folds, outputs = range(len(problem.folds)), problem.y.shape[1]
    nodes = int(np.clip(SMALL_PARAMETERS // (problem.plain + outputs + 1), *SMALL_NODES))
    lines, small = learner.shallow([], folds), learner.shallow([nodes], folds)
    deep = [learner.start([problem.x.shape[1], *DEEP_NODES, outputs], "relu", i) for i in folds]
    families = {  # there are many networks, so each gets less time
        "linear": learner.cross_fit(lines, steps=30, affordable=AFFORDABLE / 4),
        "small": learner.cross_fit(small, steps=30, affordable=AFFORDABLE / 8),
        "deep": learner.cross_fit(deep, affordable=0),
    }
    held_out = np.stack([found for _, found in families.values()], axis=-1)
    shares = _shares(problem, held_out)
    rows, networks, weights = [], [], []
    for (name, (members, found)), share in zip(families.items(), shares, strict=True):
        rows.append({"family": name, **_row(members[0], problem.error(found)), "share": share})
        if share:
            networks += members
            weights += [share / len(members)] * len(members)
    return Choice(networks, np.array(weights), held_out @ shares, pd.DataFrame(rows))


def _shares(problem: Problem, held_out: np.ndarray) -> np.ndarray:
    """The weights, none negative, that fit the held-out rows best, drawn gently towards equal."""
    count = held_out.shape[-1]
    even = np.full(count, 1 / count)
    if problem.output == "linear":
        pull = PULL * min(problem.error(held_out[..., i]) for i in range(count))
        rows = np.vstack([held_out[:, 0], pull * np.eye(count)])
        return nnls(rows, np.append(problem.y, pull * even))[0]

    def loss(shares: np.ndarray) -> float:
        return problem.misfit(held_out @ shares) + PULL * np.sum((shares - even) ** 2)

    return minimize(loss, even, bounds=[(0, None)] * count).x


def _single(learner: Learner, network: Network, table: pd.DataFrame, spread: float = 1) -> Choice:
    """One network, with the errors that its shape makes on rows it has not seen."""
    starts = learner.shallow(network.sizes[1:-1], range(len(learner.problem.folds)), spread)
    return Choice([network], np.ones(1), learner.cross_fit(starts)[1], table)


def _row(network: Network, error: float) -> dict:
    return {"shape": network.shape, "parameters": network.parameters, "error": error}


METHODS: dict[str, Callable[[Learner], Choice]] = {
    "auto": blend,
    "bic": by_bic,
    "doe": partial(by_search, "lean"),
    "ga": partial(by_search, "ga", population=POPULATION),
    "linear": linear,
}
