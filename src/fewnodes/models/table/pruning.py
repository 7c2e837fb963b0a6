"""A network's BIC, and dropping the inputs that do not lower it."""

from dataclasses import dataclass, replace
from math import log
from typing import Any, Self

import numpy as np

from fewnodes.criteria import parameter_count, rmse
from fewnodes.models.table.learner import Learner
from fewnodes.models.trainers.gradients import log_losses
from fewnodes.models.trainers.marquardt import curvature, flattened
from fewnodes.network import Network, softmax

EXACT = 1e-12  # a mean squared error below this is rounding
MOST_PARAMETERS = 1500  # past which judging the inputs is too much work
RIDGE, CLASS_RIDGE = 0.01, 1.0  # weight decays, for each unit of noise; classes train with that
REFIT_STEPS, AT_ONCE = 20, 4  # after dropping so many inputs, or a third of them
WIDE, CLEARLY = 4, 0.97  # rows a feature below which a table is wide; a ratio of held-out errors


@dataclass(frozen=True)
class Fit:
    """A network that reads some of a problem's features, with its fit to every row."""

    network: Network
    features: np.ndarray
    inputs: int  # the columns behind those features
    error: float
    deviances: np.ndarray  # minus twice each row's log likelihood
    charge: float  # for each input

    @classmethod
    def trained(cls, learner: Learner, features: np.ndarray, starts: list, **how: Any) -> Self:
        """The best that training makes of these starts."""
        narrow = learner.narrowed(features)
        problem, (network, found) = narrow.problem, narrow.best(starts, **how)
        error = problem.error(found)
        if problem.output == "softmax":
            deviances = 2 * log_losses(softmax(found), problem.y)
        else:
            noise = max(error**2, EXACT)
            deviances = log(noise) + np.maximum((found - problem.y)[:, 0] ** 2, EXACT) / noise
        inputs = int(problem.owners.any(axis=0).sum())
        return cls(network, features, inputs, error, deviances, _charge(problem.owners.shape[1]))

    @property
    def nodes(self) -> int:
        return sum(self.network.sizes[1:-1])

    @property
    def free(self) -> int:
        """A softmax is blind to what its sums share, so one output's parameters are not free."""
        *layers, outputs = self.network.sizes
        return parameter_count([*layers, max(outputs - 1, 1)])

    @property
    def bic(self) -> float:
        penalty = self.free * log(len(self.deviances)) + self.inputs * self.charge
        return float(self.deviances.sum() + penalty)


def _charge(columns: int) -> float:
    """The extended BIC's price for picking an input from among these (Chen and Chen, 2008)."""
    return 2 * log(max(columns, 3))


def pruned(learner: Learner, fit: Fit) -> Fit:
    """`fit` without the inputs and products whose loss lowers its BIC, once it is retrained."""
    drops = _dispensable(learner, fit) if fit.network.parameters <= MOST_PARAMETERS else []
    drops = drops[: max(len(fit.features) // 3, AT_ONCE)]  # the curvature cannot see further
    while drops:
        kept, network = drops[-1], fit.network
        start = replace(network, weights=[network.weights[0][kept], *network.weights[1:]])
        trial = Fit.trained(learner, fit.features[kept], [start], steps=REFIT_STEPS, settle=0)
        if trial.bic < fit.bic:
            return pruned(learner, trial)
        drops = drops[: len(drops) // 2]
    return fit


def _dispensable(learner: Learner, fit: Fit) -> list[np.ndarray]:
    """The features that remain after each of the drops that should pay, the best drop first.

    The curvature foretells what a drop costs when the other weights make up for it, as in the
    Optimal Brain Surgeon (Hassibi and Stork, 1993).
    """
    problem, network = learner.problem, fit.network
    count, owners = len(problem.y), problem.owners[fit.features] > 0
    x = problem.x[problem.sample, fit.features]
    noise = 1 if problem.output == "softmax" else max(fit.error**2, EXACT**0.5)
    hessian = curvature(network, network.layers(x)) * count / len(x) / noise
    ridge = CLASS_RIDGE if problem.output == "softmax" else RIDGE
    inverse = np.linalg.inv(hessian + max(ridge, 1e-10 * hessian.max()) * np.eye(len(hessian)))
    theta, width = flattened(network), network.sizes[1]
    price = log(count) * (width if fit.nodes else max(width - 1, 1))  # of one feature
    products = np.eye(len(owners), dtype=bool)[fit.features >= problem.plain]
    groups = [(own, fit.charge) for own in owners.T] + [(own, 0.0) for own in products]
    kept, drops = np.ones(len(owners), bool), list[np.ndarray]()
    while True:
        offers = []
        for group, charge in groups:
            if (group & kept).any() and (kept & ~group).any():
                own = np.flatnonzero((group & kept).repeat(width))
                pull = np.linalg.solve(inverse[np.ix_(own, own)], theta[own])
                loss = count * np.log1p(abs(theta[own] @ pull) / count)
                offers.append((price * len(own) / width + charge - loss, group, own, pull))
        if not offers or (best := max(offers, key=lambda offer: offer[0]))[0] <= 0:
            return drops
        _, group, own, pull = best
        theta = theta - inverse[:, own] @ pull
        block = inverse[np.ix_(own, own)]
        inverse = inverse - inverse[:, own] @ np.linalg.solve(block, inverse[own])
        drops.append(kept := kept & ~group)


def screen(learner: Learner) -> tuple[np.ndarray, bool]:
    """The plain features to start from, and whether to drop any more of them.

    In a wide table many weak inputs may together beat any few. Held-out rows decide, between the
    linear model of all inputs and one whose inputs are picked afresh in each fold.
    """
    features = np.arange(learner.problem.plain)
    narrow = learner.narrowed(features)
    problem, count = narrow.problem, len(narrow.problem.y)
    if WIDE * len(features) < count:
        return features, True
    few = np.empty_like(problem.y)
    for train, check in problem.folds:
        own = narrow.narrowed(_picked(problem.x[train], problem.y[train], problem.owners))
        [network] = own.train(own.starts([], [0]), [train])
        few[check] = own.problem.sums(network, check)
    _, every = narrow.cross_fit([])
    if problem.error(every) < CLEARLY * problem.error(few):
        return features, False
    crowded = 2 * len(features) >= count  # too many for a fit of them all to judge any
    return _picked(problem.x, problem.y, problem.owners) if crowded else features, True


def _picked(x: np.ndarray, y: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """The features of the columns that forward selection by BIC adds to a linear model."""
    x, y, count = x - x.mean(axis=0), y - y.mean(axis=0), len(y)
    price, order, scores = log(count) + _charge(owners.shape[1]), [], []
    for size in range(min(max(count // 3, 1), x.shape[1])):
        lengths = (x**2).sum(axis=0) + 1e-9
        order.append(best := int((((x.T @ y) ** 2).sum(axis=1) / lengths).argmax()))
        unit = x[:, [best]] / lengths[best] ** 0.5
        x, y = x - unit @ (unit.T @ x), y - unit @ (unit.T @ y)
        scores.append(count * log(max(rmse(y) ** 2, EXACT)) + size * price)
    columns = owners[order[: np.argmin(scores) + 1]].any(axis=0)
    return np.flatnonzero(owners[:, columns].any(axis=1))
