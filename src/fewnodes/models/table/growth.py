"""The method `bic`: the fewest nodes, and the fewest inputs, that the data justify."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fewnodes.criteria import parameter_count
from fewnodes.models.table import pruning
from fewnodes.models.table.learner import Learner
from fewnodes.models.table.pruning import Fit

SIZES = (*range(11), 12, 14, 16, 20, 24, 28, 32)  # hidden nodes that are tried, in turn
PATIENCE, MOST_PATIENCE = 3, 6  # sizes past the lowest BIC, if the last is clearly worse and if not
MARGIN = 2  # a BIC difference below this is no evidence for the larger network
FEW, FRESH = 4, 2  # up to so many nodes, so many starts from scratch compete with a grown network
TRIED, SPREAD, NEW_OUTPUT = 256, 1.5, 0.01  # random nodes, their weights, and a new one's output
RETURNING = 8  # the most dropped features that a larger network tries again
SWEEPS, REACH = 3, 5  # and the sizes that each one visits
GROWN, STEPS = 2, 40  # starts from a smaller network, and the training of any start
# In standard errors: a BIC that is clearly worse, one that may yet be chosen, and a trend that is
# as good as its lowest. They were set for a steady choice on the concrete table.
CLEAR, PLAUSIBLE, NEAR = 2, 3, 0.75


def grow(learner: Learner, nodes: int | None, prune: bool) -> tuple[list[Fit], pd.DataFrame]:
    """Networks of one hidden layer, up to `nodes` or else until they stop lowering the BIC."""
    problem, features = learner.problem, np.arange(learner.problem.plain)
    count = len(problem.y)
    if prune:
        features, prune = pruning.screen(learner)
    fits = [_best(learner, features, learner.narrowed(features).starts([], [0]), prune)]
    if nodes is None and problem.suits_quadratic:
        terms = np.arange(len(problem.kinds))
        quadratic = _best(learner, terms, learner.narrowed(terms).starts([], [0]), True)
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
        if nodes is None and _past_the_best(fits):
            break
    if nodes is None:
        _polish(learner, fits, features, prune)
    table = pd.DataFrame([_row(fit, problem.plain) for fit in fits])
    table["bic"] -= table["bic"].min()  # differences do not depend on the target's unit
    chosen = _smallest(fits) if nodes is None else len(fits) - 1
    return fits, table.assign(chosen=table.index == chosen)


def _past_the_best(fits: list[Fit]) -> bool:
    best = _lowest(fits)
    past = SIZES.index(fits[-1].nodes) - SIZES.index(best.nodes)
    clearly = fits[-1].bic - best.bic > CLEAR * _chance(fits[-1], best)
    return past >= (PATIENCE if clearly else MOST_PATIENCE)


def _polish(learner: Learner, fits: list[Fit], features: np.ndarray, prune: bool) -> None:
    """Sweep down and up around the best size: a neighbour may have found what a size missed."""
    for sweep in range(SWEEPS):
        top = min(int(np.argmin([fit.bic for fit in fits])) + 1, len(fits) - 1)
        places = [i for i in range(max(top - REACH, 0), top) if fits[i].nodes]
        if sweep % 2:
            for i in places:
                found = _grown(learner, fits[i], features, fits[i + 1].nodes, prune, sweep)
                fits[i + 1] = _lowest([fits[i + 1], found])
        else:
            for i in reversed(places):
                fits[i] = _lowest([fits[i], _smaller(learner, fits[i + 1], fits[i].nodes, prune)])


def _lowest(fits: list[Fit]) -> Fit:
    return min(fits, key=lambda fit: fit.bic)


def _larger(learner: Learner, last: Fit, features: np.ndarray, size: int, prune: bool) -> Fit:
    """The best network of this size, from the one before and, while it is small, from scratch."""
    fits = [_grown(learner, last, features, size, prune, 0)] if last.nodes else []
    if size <= FEW:
        starts = learner.narrowed(features).starts([size], range(size * FRESH, (size + 1) * FRESH))
        fits.append(_best(learner, features, starts, prune))
    return _lowest(fits)


def _grown(
    learner: Learner, fit: Fit, features: np.ndarray, size: int, prune: bool, seed: int
) -> Fit:
    """`fit` with the random nodes that best fit its errors, and its dropped inputs if few."""
    network, problem = fit.network, learner.problem
    features = features if len(features) <= len(fit.features) + RETURNING else fit.features
    x, y = problem.x[problem.sample, features], problem.y[problem.sample]
    first = np.zeros((len(features), fit.nodes))
    first[np.isin(features, fit.features)] = network.weights[0]
    _, nodes, outputs = replace(network, weights=[first, network.weights[1]]).layers(x)
    generator = np.random.default_rng([learner.seed, size, seed])
    weights = generator.normal(0, SPREAD / len(features) ** 0.5, (len(features), TRIED))
    biases = -np.einsum("ij,ji->i", x[generator.integers(len(x), size=TRIED)], weights)
    tried, known = np.tanh(x @ weights + biases), np.linalg.qr(np.c_[nodes, x, np.ones(len(x))])[0]
    tried -= known @ (known.T @ tried)
    gains = ((tried.T @ (y - outputs)) ** 2).sum(axis=1) / ((tried**2).sum(axis=0) + 1e-6)
    added, starts = size - fit.nodes, []
    second = np.vstack([network.weights[1], np.full((added, y.shape[1]), NEW_OUTPUT)])
    for new in np.resize(np.argsort(-gains), (GROWN, added)):
        layers = [np.hstack([first, weights[:, new]]), second]
        offsets = [np.append(network.biases[0], biases[new]), network.biases[1]]
        starts.append(replace(network, weights=layers, biases=offsets))
    return _best(learner, features, starts, prune, settle=0)


def _smaller(learner: Learner, fit: Fit, size: int, prune: bool) -> Fit:
    """`fit` cut to this size, by dropping the nodes that the others can best stand in for."""
    network, x = fit.network, learner.problem.x[learner.problem.sample, fit.features]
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


def _chance(fit: Fit, best: Fit) -> float:
    """The standard error of the difference between two BICs (Vuong, 1989), or else MARGIN."""
    return max(np.std(fit.deviances - best.deviances) * len(fit.deviances) ** 0.5, MARGIN)


def _smallest(fits: list[Fit]) -> int:
    """The first fit whose BIC exceeds the lowest by less than chance would make it.

    A larger network's BIC also has the luck of its training, so there a smooth trend decides.
    """
    bics = np.array([fit.bic for fit in fits])
    best = int(bics.argmin())
    bics, errors = bics - bics[best], np.array([_chance(fit, fits[best]) for fit in fits])
    if fits[best].nodes <= FEW:
        return int((bics < errors).argmax())
    roots = np.sqrt([fit.nodes for fit in fits])
    trend = np.polyval(np.polyfit(roots[roots > 1], bics[roots > 1], 2), roots)
    plausible = bics < PLAUSIBLE * errors
    close = trend <= trend[plausible].min() + NEAR * np.median(errors[roots > 1])
    return min(int((plausible & close).argmax()), best)


def _row(fit: Fit, plain: int) -> dict:
    shape = "quadratic" if fit.features.max() >= plain else fit.network.shape
    row = {"nodes": fit.nodes, "inputs": fit.inputs, "shape": shape}
    return row | {"parameters": fit.network.parameters, "error": fit.error, "bic": fit.bic}
