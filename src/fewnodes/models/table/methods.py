"""The ways to design networks for a table: auto, bic, doe, ga, and the linear baseline."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize, nnls

from fewnodes.errors import InputError, one_of, whole_number
from fewnodes.models.encoding import RAMP
from fewnodes.models.table.growth import grow
from fewnodes.models.table.learner import AFFORDABLE, Family, Learner
from fewnodes.models.table.problem import Problem
from fewnodes.models.table.pruning import Fit
from fewnodes.network import Network

SEARCH_FACTORS = {"first": (1, 20), "second": (0, 10), "spread": (0.3, 2.0)}
SEARCH_BUDGET, POPULATION, RESTARTS = 45, 9, 4
SMALL_PARAMETERS, SMALL_NODES = 120, (3, 8)  # the size of a blend's small network, and its bounds
DEEP_NODES = (48, 48)
WIDE_ROWS = 3000  # past which the wide family adds nothing
CROWDED = 3  # with fewer rows an input, a blend must show that it beats the linear model
MOST_NODES = 256
# How firmly a blend's shares are drawn towards the usual ones, for classes and for a quantity,
# and each family's usual weight at equal errors. All were set on the benchmark's tuning tables.
PULL, FIRM_PULL = 2, 10
TRUST = {"linear": 0.3, "small": 1, "deep": 2, "wide": 2, "quadratic": 1}


class Choice(NamedTuple):
    networks: list[Network]
    shares: np.ndarray
    held_out: np.ndarray  # for each row, the sums of networks that did not train on it
    table: pd.DataFrame  # the candidates, with the evidence for the choice
    features: np.ndarray | None = None  # those that the networks read, if some were dropped
    sizes: Sequence[Fit] = ()  # for `bic`, each candidate


def linear(learner: Learner) -> Choice:
    network, found = learner.best(learner.starts([], [0]))
    return _single(learner, network, pd.DataFrame([_row(network, learner.problem.error(found))]))


def by_bic(learner: Learner, nodes: int | None = None, prune: bool = True) -> Choice:
    fits, table = grow(learner, nodes, prune)
    best = fits[table["chosen"].argmax()]
    choice = _single(learner.narrowed(best.features), best.network, table)
    return choice._replace(features=best.features, sizes=fits)


def by_search(method: str, learner: Learner, **options: Any) -> Choice:
    """Paper 2's searches over SEARCH_FACTORS, scored on a quarter of the rows."""
    from fewnodes.tuning.search import search  # slow to import, and only needed here

    problem = learner.problem
    check = np.concatenate([rows for _, rows in problem.folds[: max(len(problem.folds) // 4, 1)]])
    train = np.setdiff1d(np.arange(len(problem.y)), check)

    def objective(design: dict, seed: int) -> float:
        *hidden, spread = design.values()
        [network] = learner.train(learner.starts(hidden, [seed], spread), [train], steps=40)
        return problem.error(problem.sums(network, check), check)

    found = search(objective, SEARCH_FACTORS, method, SEARCH_BUDGET, learner.seed, **options)
    first, second, spread = found.best.values()
    network, _ = learner.best(learner.starts([int(first), int(second)], range(RESTARTS), spread))
    table = found.trials[["cycle", *SEARCH_FACTORS, "score"]].rename(columns={"score": "error"})
    return _single(learner, network, table, spread)


def blend(learner: Learner) -> Choice:
    """Several families of networks, one of each a fold, weighted by their held-out errors."""
    problem, (count, outputs) = learner.problem, learner.problem.y.shape
    nodes = int(np.clip(SMALL_PARAMETERS // (problem.plain + outputs + 1), *SMALL_NODES))
    families = {  # there are many networks, so each gets less time
        "linear": learner.cross_fit([], steps=30, affordable=AFFORDABLE / 4),
        "small": learner.cross_fit([nodes], steps=30, affordable=AFFORDABLE / 8),
        "deep": learner.cross_fit(DEEP_NODES, unit="relu", affordable=0),
    }
    if outputs == 1 and count <= WIDE_ROWS:
        families["wide"] = learner.wide()
    if problem.suits_quadratic:
        families["quadratic"] = _quadratic(learner)
    held_out = np.stack([found for _, found in families.values()], axis=-1)
    shares = _shares(problem, held_out, list(families))
    rows = [{"family": n, **_row(f[0][0], problem.error(f[1]))} for n, f in families.items()]
    table, blended, alone = pd.DataFrame(rows), held_out @ shares, np.eye(len(shares))
    # The classical model of a designed or a crowded table stands unless the blend shows a gain.
    if "quadratic" in families and problem.designed:
        shares = shares if _beats(problem, blended, held_out[..., -1], errors=2) else alone[-1]
    elif CROWDED * problem.plain > count and not _beats(problem, blended, held_out[..., 0]):
        return linear(learner)._replace(table=table.assign(share=alone[0]))
    networks, weights = [], []
    for (members, _), share in zip(families.values(), shares, strict=True):
        if share:
            networks += members
            # The wide family has two networks a fold, to be added.
            weights += [share / min(len(members), len(problem.folds))] * len(members)
    return Choice(networks, np.array(weights), held_out @ shares, table.assign(share=shares))


def _quadratic(learner: Learner) -> Family:
    """As `cross_fit`. The network reads every feature, with no weight on the ramps."""
    kinds = learner.problem.kinds
    narrow = learner.narrowed(terms := np.flatnonzero(kinds != RAMP))
    (network, _), weights = narrow.best(narrow.starts([], [0])), np.zeros((len(kinds), 1))
    weights[terms] = network.weights[0]
    return [replace(network, weights=[weights])], narrow.cross_fit([])[1]


def _beats(problem: Problem, ours: np.ndarray, theirs: np.ndarray, errors: int = 1) -> bool:
    """Whether these held-out sums gain more than so many standard `errors` over those."""
    rows = [slice(i, i + 1) for i in range(len(ours))]
    gains = [problem.misfit(theirs[row], row) - problem.misfit(ours[row], row) for row in rows]
    return np.mean(gains) > errors * np.std(gains) / len(gains) ** 0.5


def _shares(problem: Problem, held_out: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """The weights, none negative, that fit the held-out rows best, drawn towards the usual ones."""
    count = held_out.shape[-1]
    if problem.output == "linear":
        errors = np.array([problem.error(held_out[..., i]) for i in range(count)]) + 1e-12
        usual = np.array([TRUST[name] for name in names]) * (errors.min() / errors) ** 4
        pull, whole = FIRM_PULL * errors.min(), 1e3  # the last row makes the shares sum to 1
        rows = np.vstack([held_out[:, 0], pull * np.eye(count), np.full(count, whole)])
        return nnls(rows, np.hstack([problem.y[:, 0], pull * usual / usual.sum(), whole]))[0]
    even = np.full(count, 1 / count)

    def loss(shares: np.ndarray) -> float:
        return problem.misfit(held_out @ shares) + PULL * np.sum((shares - even) ** 2)

    bounds = [(0.01, None)] + [(0, None)] * (count - 1)  # even of noise, some model must remain
    return minimize(loss, even, bounds=bounds).x


def _single(learner: Learner, network: Network, table: pd.DataFrame, spread: float = 1) -> Choice:
    """One network, with the errors that its shape makes on rows it has not seen."""
    return Choice([network], np.ones(1), learner.cross_fit(network.sizes[1:-1], spread)[1], table)


def in_use(network: Network) -> int:
    """Its parameters, less the weights of the features that it ignores."""
    return network.parameters - int((network.weights[0] == 0).sum())


def _row(network: Network, error: float) -> dict:
    return {"shape": network.shape, "parameters": in_use(network), "error": error}


METHODS: dict[str, Callable[[Learner], Choice]] = {
    "auto": blend,
    "bic": by_bic,
    "doe": partial(by_search, "lean"),
    "ga": partial(by_search, "ga", population=POPULATION),
    "linear": linear,
}


def chosen_method(name: str, nodes: int | None) -> Callable[[Learner], Choice]:
    """The method of this `name`, or one network of so many `nodes`."""
    one_of("method", name, METHODS)
    if nodes is None:
        return METHODS[name]
    if name not in ("auto", "bic"):
        raise InputError(f"The method {name} sets the size itself. Leave out it or the nodes.")
    if whole_number("nodes", nodes, 0) > MOST_NODES:
        raise InputError(f"nodes must be at most {MOST_NODES}, not {nodes}.")
    return partial(by_bic, nodes=int(nodes), prune=name == "bic")
