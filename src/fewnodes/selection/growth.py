"""Choosing the number of hidden nodes: section 4 of paper 1, and the rules it argues against.

A rule reads the results of networks with 1, 2, 3, ... hidden nodes and returns the number it
chooses, or None if it would train a larger network first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewnodes.criteria import aic, bic, efficiency_index
from fewnodes.errors import at_least, one_of, whole_number
from fewnodes.network import Network
from fewnodes.training.backprop import Run, backprop, checked_patterns

CRITERIA = {"bic": bic, "aic": aic}
RULES = (*CRITERIA, "trial and error", "hirose", "sweep")


def by_criterion(values: Sequence[float], threshold: float = 0.01) -> int | None:
    """Steps 3 and 4: keep the previous network once the criterion rises or barely moves."""
    for nodes, (previous, current) in enumerate(pairwise(values), start=1):
        if not previous - current > threshold * abs(previous):  # eq. 14; NaN stops it too
            return nodes
    return None


def by_hirose(mse: Sequence[float], acceptable: float = 0.01) -> int | None:
    """The rule of Hirose et al. (section 1): the smallest network whose MSE is acceptable."""
    return next((nodes for nodes, value in enumerate(mse, start=1) if value < acceptable), None)


def choose(table: pd.DataFrame, rule: str, threshold: float = 0.01) -> int | None:
    """Apply one of RULES to rows made by `measure`. A sweep takes the lowest BIC of them all."""
    if rule in CRITERIA:
        return by_criterion(table[rule].tolist(), threshold)
    if rule == "trial and error":  # section 3: grow for as long as the error falls
        return by_criterion(table["sse"].tolist(), threshold=0)
    if rule == "hirose":
        return by_hirose(table["mse"].tolist())
    return int(table["bic"].fillna(np.inf).argmin()) + 1


def measure(run: Run, X: np.ndarray, Y: np.ndarray) -> dict[str, Any]:
    """The row of one size. The paper's Tables 1-3 print such measures as a column."""
    network, m, p = run.network, len(Y), run.network.parameters
    row: dict[str, Any] = {"nodes": network.sizes[1], "parameters": p, "epochs": run.epochs}
    varied = np.ptp(Y, axis=0) > 0  # a constant output has no efficiency index
    defined = np.isfinite(run.sse) and varied.any()
    ei = efficiency_index(Y[:, varied], network.predict(X)[:, varied]) if defined else np.nan
    row |= {"stop": run.stop, "sse": run.sse, "mse": run.sse / m, "ei": ei}
    return row | {name: formula(run.sse, m, p) for name, formula in CRITERIA.items()}


def candidate(
    inputs: int, nodes: int, outputs: int, seed: int, activation: str, spread: float
) -> Network:
    """Steps 1 and 3: every size starts from fresh random weights."""
    return Network.random([inputs, nodes, outputs], activation, (seed, nodes), spread)


@dataclass(eq=False, repr=False)
class Growth:
    """The chosen size, with a run and a table row for every size tried."""

    nodes: int
    settled: bool  # False if the rule still wanted more nodes at the limit
    runs: list[Run]
    table: pd.DataFrame

    @property
    def network(self) -> Network:
        return self.runs[self.nodes - 1].network

    def __repr__(self) -> str:
        ending = "" if self.settled else ", stopped by the limit"
        return f"Growth({self.network.shape}, chosen from {len(self.runs)} sizes{ending})"


def grow(
    X: ArrayLike,
    y: ArrayLike,
    criterion: str = "bic",
    threshold: float = 0.01,
    most: int = 20,
    seed: int = 0,
    activation: str = "logistic",
    spread: float = 0.5,
    momentum: float = 0.5,
    epochs: int = 20_000,
    **training: Any,
) -> Growth:
    """Paper 1's algorithm: add hidden nodes until the criterion stops improving.

    The result has the chosen `nodes` and `network`, and a `table` of every size tried.

    Args:
        X, y: The patterns, scaled to the sigmoid's range.
        criterion: "bic", "aic", "trial and error", "hirose" or "sweep".
        threshold: The paper's ε2, the least relative gain that earns a node.
        most: The most hidden nodes to try.
        seed, activation, spread: As for `Network.random`.
        momentum, epochs, training: As for `backprop`, whose `tolerance` is the paper's ε1.

    >>> x = np.linspace(0.1, 0.9, 50)
    >>> grow(x, x, rate=0.5).network.shape
    '1-1-1'
    """
    one_of("criterion", criterion, RULES)
    at_least("threshold", threshold)
    X, Y = checked_patterns(X, y)
    seed = whole_number("seed", seed, least=0)
    runs, rows = [], []
    for nodes in range(1, whole_number("most", most) + 1):
        network = candidate(X.shape[1], nodes, Y.shape[1], seed, activation, spread)
        runs += backprop([network], X, Y, momentum=momentum, epochs=epochs, seed=seed, **training)
        rows.append(measure(runs[-1], X, Y))
        table = pd.DataFrame(rows).set_index("nodes")
        chosen = choose(table, criterion, threshold)
        if chosen and criterion != "sweep":  # a sweep tries every size
            break
    return Growth(chosen or most, chosen is not None, runs, table)
