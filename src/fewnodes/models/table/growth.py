"""The method `bic`: the fewest nodes, and the fewest inputs, that the data justify."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewnodes.criteria import parameter_count
from fewnodes.models.table import pruning
from fewnodes.models.table.learner import Learner
from fewnodes.models.table.problem import Problem
from fewnodes.models.table.pruning import CURVATURE_ROWS, Fit
from fewnodes.network import Network

SIZES = (*range(11), 12, 14, 16, 20, 24, 28, 32)  # hidden nodes that are tried, in turn
PATIENCE = 3  # sizes past the lowest BIC
MARGIN = 2  # a BIC difference below this is no evidence for the larger network
FRESH, GROWN, STEPS = 2, 2, 40  # starts from scratch and from the size before, and their training
FEW = 4  # nodes, past which one fresh start is enough
NEW_OUTPUT = 0.1  # a new node's output weights shrink by this, so that it spoils nothing at first


class Growth(NamedTuple):
    fits: list[Fit]
    table: pd.DataFrame  # a row for each fit


def grow(learner: Learner, nodes: int | None, prune: bool) -> Growth:
    """Networks of one hidden layer, up to `nodes` or else until they stop lowering the BIC."""
    problem, features = learner.problem, np.arange(learner.problem.plain)
    count = len(problem.y)
    if prune:
        features, prune = pruning.screen(learner)
    fits = [_best(learner, features, learner.narrowed(features).shallow([], range(1)), prune)]
    if nodes is None and problem.suits_quadratic:
        terms = np.arange(len(problem.kinds))
        quadratic = _best(learner, terms, learner.narrowed(terms).shallow([], range(1)), True)
        fits += [quadratic] if quadratic.features.max() >= problem.plain else []
    last = fits[0]
    sizes = SIZES if nodes is None else [*(size for size in SIZES if size < nodes), nodes]
    for size in sizes[1:]:
        if nodes is None and parameter_count([len(last.features), size, 1]) > count:
            break
        last = _larger(learner, last, features, size, prune)
        if nodes is None and last.free > count / 2:
            break
        fits.append(last)
        lowest = min(fits, key=lambda fit: fit.bic).nodes
        if nodes is None and SIZES.index(size) - SIZES.index(lowest) >= PATIENCE:
            break
    for i in range(len(fits) - 1, 0, -1):  # a larger network may have found what a smaller missed
        if fits[i - 1].nodes and fits[i].bic < fits[i - 1].bic + fits[i].free:
            smaller = _smaller(learner, fits[i], fits[i - 1].nodes, prune)
            fits[i - 1] = min(fits[i - 1], smaller, key=lambda fit: fit.bic)
    table = pd.DataFrame([_row(fit, problem) for fit in fits])
    table["bic"] -= table["bic"].min()  # differences do not depend on the target's unit
    chosen = _smallest(fits) if nodes is None else len(fits) - 1
    return Growth(fits, table.assign(chosen=table.index == chosen))


def _larger(learner: Learner, last: Fit, features: np.ndarray, size: int, prune: bool) -> Fit:
    """The best network of this size. Fresh starts may bring back an input that was dropped."""
    seeds = range(size * (FRESH + GROWN), (size + 1) * (FRESH + GROWN))
    starts = learner.narrowed(features).shallow([size], seeds[: FRESH if size <= FEW else 1])
    fits = [_best(learner, features, starts, prune)]
    if last.nodes:
        added = learner.narrowed(last.features).shallow([size - last.nodes], seeds[FRESH:], 2)
        starts = [_joined(last.network, more) for more in added]
        fits.append(_best(learner, last.features, starts, prune, settle=0))
    return min(fits, key=lambda fit: fit.bic)


def _smaller(learner: Learner, fit: Fit, size: int, prune: bool) -> Fit:
    """`fit` cut to this size, by dropping the nodes that the others can best stand in for."""
    network, x = fit.network, learner.problem.x[:CURVATURE_ROWS, fit.features]
    nodes = np.column_stack([network.layers(x)[1], np.ones(len(x))])
    outputs = np.vstack([network.weights[1], network.biases[1]])
    gram, kept = nodes.T @ nodes + 1e-3 * np.eye(len(outputs)), np.arange(len(outputs))
    while len(kept) > size + 1:
        inverse = np.linalg.inv(gram[np.ix_(kept, kept)])
        i = ((outputs**2).sum(axis=1) / np.diag(inverse))[:-1].argmin()
        outputs = np.delete(outputs - np.outer(inverse[i], outputs[i]) / inverse[i, i], i, axis=0)
        kept = np.delete(kept, i)
    weights = [network.weights[0][:, kept[:-1]], outputs[:-1]]
    start = replace(network, weights=weights, biases=[network.biases[0][kept[:-1]], outputs[-1]])
    return _best(learner, fit.features, [start], prune, settle=0)


def _best(learner: Learner, features: np.ndarray, starts: list, prune: bool, **how: int) -> Fit:
    fit = Fit.trained(learner, features, starts, steps=STEPS, **how)
    return pruning.pruned(learner, fit) if prune else fit


def _joined(network: Network, more: Network) -> Network:
    first = np.hstack([network.weights[0], more.weights[0]])
    second = np.vstack([network.weights[1], NEW_OUTPUT * more.weights[1]])
    biases = [np.append(network.biases[0], more.biases[0]), network.biases[1]]
    return Network([first, second], biases, network.activation, network.output)


def _smallest(fits: list[Fit]) -> int:
    """The first fit whose BIC exceeds the lowest by less than chance would make it."""
    best = min(fits, key=lambda fit: fit.bic)

    def close(fit: Fit) -> bool:
        error = np.std(fit.deviances - best.deviances) * len(fit.deviances) ** 0.5  # Vuong's
        return fit.bic - best.bic < max(MARGIN, error)

    return next(i for i, fit in enumerate(fits) if close(fit))


def _row(fit: Fit, problem: Problem) -> dict:
    shape = "quadratic" if fit.features.max() >= problem.plain else fit.network.shape
    row = {"nodes": fit.nodes, "inputs": fit.inputs, "shape": shape}
    return row | {"parameters": fit.network.parameters, "error": fit.error, "bic": fit.bic}
