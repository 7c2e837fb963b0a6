"""The experiment of Inohira and Yokoi (paper 2): whole searches, and what is measured of each."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fewnodes.data.scaling import Scale
from fewnodes.data.study_sets import Table, table
from fewnodes.errors import at_least, one_of, whole_number
from fewnodes.jobs.progress import Progress
from fewnodes.jobs.resources import Resources
from fewnodes.replication.paper1 import ORDERS
from fewnodes.selection.arrays import orthogonal_array
from fewnodes.selection.doe import NARROWINGS, RAISINGS
from fewnodes.selection.ga import MUTATIONS
from fewnodes.selection.objective import TrainingError, network_factors
from fewnodes.selection.space import Design
from fewnodes.selection.trials import MOST_TRIALS
from fewnodes.training.backprop import frozen_sse
from fewnodes.tuning.found import Found
from fewnodes.tuning.search import search

FRESH_SEEDS = range(2**31, 2**31 + 20)  # above any seed that a search draws
FOLDS = 5  # of the cross-validation of a recommended design
ACTIVATIONS = ("bipolar", "tanh")  # the sigmoids that range from -1 to 1
PERCENTS = range(5, 100, 5)  # the quantiles that are kept of the paper's last cycle


@dataclass(frozen=True)
class Setup:
    """The paper's scale, and our assumptions where it is silent."""

    cycles: int = 10
    replicates: int = 6  # the largest N
    hidden_layers: int = 4
    rate_per_layer: bool = True
    epochs: int = 50
    activation: str = "bipolar"
    spread: float = 0.5
    order: str = "shuffled once"
    order_seed: int = 0
    significance: float = 0.05
    first_spacing: float = 1 / 3
    narrowing: str = "always"
    raising: str = "until any"
    mutation: str = "adaptive"

    def __post_init__(self) -> None:
        for name, least in {"cycles": 2, "replicates": 1, "epochs": 1, "order_seed": 0}.items():
            whole_number(name, getattr(self, name), least)
        at_least("hidden_layers", self.hidden_layers, 1, below=20)  # L81 holds 40 factors
        at_least("spread", self.spread)
        at_least("significance", self.significance, 1e-12, below=1)
        at_least("first_spacing", self.first_spacing, 0.01, below=np.nextafter(0.5, 1))
        at_least("cycles times replicates", self.budget / self.runs, 2, MOST_TRIALS // self.runs)
        one_of("order", self.order, ORDERS)
        one_of("narrowing", self.narrowing, NARROWINGS)
        one_of("raising", self.raising, RAISINGS)
        one_of("mutation", self.mutation, MUTATIONS)
        one_of("activation", self.activation, ACTIVATIONS)

    @property
    def factors(self) -> dict[str, tuple]:
        return network_factors(self.hidden_layers, rate_per_layer=self.rate_per_layer)

    @property
    def runs(self) -> int:
        """The paper's 27, unless the factors need a larger array."""
        return max(27, len(orthogonal_array(len(self.factors))))

    @property
    def budget(self) -> int:
        return self.runs * self.replicates * self.cycles

    @property
    def gas(self) -> tuple[str, str]:
        """The names of the two GAs, which the paper calls GA 27 and GA 162."""
        return f"GA {self.runs}", f"GA {self.runs * self.replicates}"

    @property
    def methods(self) -> dict[str, dict]:
        """For each method's name, the options of `search`."""
        doe = ("replicates", "significance", "narrowing", "raising", "first_spacing")
        ga = {"method": "ga", "mutation": self.mutation}
        small_ga, large_ga = self.gas
        return {
            "DOE": {"method": "doe"} | {name: getattr(self, name) for name in doe},
            small_ga: ga | {"population": self.runs, "replicates": self.replicates},
            large_ga: ga | {"population": self.runs * self.replicates},
            "random": {"method": "random", "cycles": self.cycles},
        }

    def arranged(self, data: Table) -> Table:
        """Section III.1: inputs scaled to ±1 and outputs to ±0.99, in the order of training."""
        rows = np.arange(len(data.X))
        if self.order == "shuffled once":
            np.random.default_rng(self.order_seed).shuffle(rows)
        X, Y, groups = (part[rows] for part in data)
        return Table(Scale.by_range(X, -1, 1)(X), Scale.by_range(Y, -0.99, 0.99)(Y), groups)

    def objective(self, data: Table | None = None) -> TrainingError:
        X, Y, _ = self.arranged(data or table("concrete"))
        training = TrainingError(X, Y, self.epochs, self.activation, spread=self.spread)
        return replace(training, shuffle=self.order == "shuffled each epoch")

    def search(
        self, method: str, seed: int, data: Table, resources: Resources, progress: Progress = None
    ) -> Found:
        options: dict = self.methods[method] | vars(resources)
        # The budget marks the store, so that a shorter search is never taken up and extended.
        options |= {"progress": progress, "seed": seed, "fingerprint": self.budget}
        return search(self.objective(data), self.factors, budget=self.budget, **options)


def by_cycle(found: Found, cycles: int) -> dict[str, float]:
    """The paper's measures: each cycle's median score, and the distribution in its last cycle."""
    scores = found.trials["score"].fillna(np.inf).groupby(found.trials["cycle"])
    medians, spent = scores.median().round(6), scores.size().cumsum()
    row = {f"median{cycle}": medians[cycle] for cycle in range(1, cycles + 1)}
    row |= {f"spent{cycle}": spent[cycle] for cycle in range(1, cycles + 1)}
    row |= {f"q{p}": round(scores.get_group(cycles).quantile(p / 100), 6) for p in PERCENTS}
    return row | {"last": medians.iloc[-1], "trainings": len(found.trials)}


def retrained(objective: TrainingError, design: Design, resources: Resources) -> float:
    """The design's mean score on seeds that no search has seen."""
    tasks = [(design, seed) for seed in FRESH_SEEDS]
    return float(np.mean(resources.results(objective, tasks, "retrained", objective.fingerprint)))


def _fold_sse(objective: TrainingError, folds: np.ndarray, design: Design, fold: int) -> float:
    X, y, held = objective.X, objective.y, folds == fold
    run = replace(objective, X=X[~held], y=y[~held]).train(design, FRESH_SEEDS[fold])
    return frozen_sse(run.network, X[held], y[held])


def measures(found: Found, setup: Setup, data: Table, resources: Resources) -> dict:
    """A search's row: the paper's measures, then ours of the design that it recommends."""
    objective = setup.objective(data)
    # Each group of rows, such as one mix of concrete, goes whole into a random fold.
    groups = np.unique(setup.arranged(data).groups, axis=0, return_inverse=True)[1].ravel()
    folds = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % FOLDS
    tasks = [(found.best, int(fold)) for fold in np.unique(folds)]
    mark = objective.fingerprint, folds
    held_out = resources.results(partial(_fold_sse, objective, folds), tasks, "held-out", mark)
    return by_cycle(found, setup.cycles) | {
        "retrained": retrained(objective, found.best, resources),
        "held_out_sse": float(np.sum(held_out)),
        "design": " ".join(map(str, found.best.values())),
    }


@dataclass
class Bowl:
    """A simulated score: 0 at an optimum drawn by `seed`, and about 1/3 at a random design.

    Concrete's scores span about as much. In a "coupled" bowl, neighbouring factors interact.
    """

    shape: str  # "additive" or "coupled"
    place: str  # "corner" or "inside"
    noise: float
    seed: int

    def __post_init__(self) -> None:
        draws = np.random.default_rng([self.seed, 1]).random(9)
        self.optimum = draws.round() if self.place == "corner" else 0.25 + draws / 2

    def __call__(self, design: Design, seed: int) -> float:
        misses = np.array(list(design.values())) - self.optimum
        height = np.mean(misses**2)
        if self.shape == "coupled":
            height = 0.1 * height + 0.9 * np.mean(np.diff(misses) ** 2) / 2
        steepness = 1 if self.place == "corner" else 3  # random designs lie nearer to the inside
        return round(steepness * height + np.random.default_rng(seed).normal(0, self.noise), 10)
