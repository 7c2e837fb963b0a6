"""The experiment of Sureerattanan and Phien (paper 1): networks of each size on one window."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from fewnodes.data.scaling import Scale
from fewnodes.errors import InputError, at_least, one_of, whole_number
from fewnodes.jobs.progress import Progress
from fewnodes.jobs.resources import Resources
from fewnodes.network import Network
from fewnodes.selection.growth import candidate
from fewnodes.training.backprop import Run, arithmetic, backprop, frozen_sse

STAND_INS = {"susquehanna": "SRI", "juniata": "KLM", "chemung": "K32A"}  # for the paper's gauges
# The paper's numbers of patterns, and how many such windows fit each record without overlap.
WINDOWS = {
    "susquehanna": (2187, 6),
    "juniata": (2187, 6),
    "chemung": (1093, 12),
    "tamaulipas": (2187, 5),
    "sarapiqui": (1093, 3),
    "girnock": (1093, 1),
    "fulda": (1093, 3),
}
TRUE_SIZES = {f"simulated {nodes}": nodes for nodes in (1, 2, 3)}  # hidden nodes, by data set
ORDERS = ("as recorded", "shuffled once", "shuffled each epoch")
INPUTS, LEAST_PATTERNS = 5, 50
SHOWN = (1, 2, 3, 5)  # the hidden nodes of Figs. 2-4
FURTHER_EPOCHS = 1000  # trained after eq. 13 is met, to see whether the error still falls


@dataclass(frozen=True)
class Setup:
    """The paper's ε1, and our assumptions where it is silent."""

    tolerance: float = 1e-4
    flows: int = 2  # of the five inputs; the others are past rainfalls
    margin: float = 0.05  # the data are scaled to margin ... 1 - margin
    rate: float = 0.01
    momentum: float = 0.5
    spread: float = 0.5
    order: str = "as recorded"
    epochs: int = 20_000
    most: int = 5  # hidden nodes

    def __post_init__(self) -> None:
        one_of("order", self.order, ORDERS)
        whole_number("most", self.most, least=max(SHOWN))
        whole_number("epochs", self.epochs)
        for name in ("tolerance", "rate", "spread"):
            at_least(name, getattr(self, name))
        at_least("flows", self.flows, 1, below=INPUTS + 1)
        whole_number("flows", self.flows)
        at_least("margin", self.margin, below=0.5)
        at_least("momentum", self.momentum, below=1)


def lagged(record: pd.DataFrame, flows: int) -> pd.DataFrame:
    """For each day from the sixth, five past values and its discharge. A gap drops the day."""
    flow, *rains = (values for _, values in record.asfreq("D").items())
    days = range(1, INPUTS + 1)
    past = [(flow, day) for day in days[:flows]] + [(rain, day) for day in days for rain in rains]
    columns = {f"{values.name} -{day}": values.shift(day) for values, day in past[:INPUTS]}
    return pd.DataFrame(columns | {flow.name: flow})[flow.shift(INPUTS).notna()].dropna()


class Experiment:
    """Trains on window number `window`, of `m` patterns. The record's other days are a test."""

    def __init__(self, patterns: pd.DataFrame, window: int, m: int, setup: Setup) -> None:
        inside = np.arange((window - 1) * m, window * m)
        if m < LEAST_PATTERNS or window * m > len(patterns):
            raise InputError(
                f"The record gives {len(patterns):,} patterns, so no window {window} of {m:,}. "
                f"Change window or patterns, which must be at least {LEAST_PATTERNS}."
            )
        values, self.days, self.setup = patterns.to_numpy(), patterns.index[inside], setup
        self.scale = Scale.by_range(values[inside], setup.margin, 1 - setup.margin)
        if not self.scale.unit[-1]:
            raise InputError(f"The target does not vary in window {window}. Choose another window.")
        if setup.order == "shuffled once":
            inside = np.random.default_rng(0).permutation(inside)
        outside = np.delete(values, inside, axis=0)
        trained, others = self.scale(values[inside]), self.scale(outside)
        self.persistence = self.scale(outside[:, :1])[:, -1]  # yesterday's flow on today's scale
        self.X, self.y = trained[:, :-1], trained[:, -1]
        self.other_X, self.other_y = others[:, :-1], others[:, -1]

    def train(self, nodes: int, seeds: Sequence[int]) -> list[Run]:
        """A network with this many hidden nodes for each seed, trained until eq. 13 stops it."""
        setup = self.setup
        starts = [candidate(INPUTS, nodes, 1, seed, "logistic", setup.spread) for seed in seeds]
        return self._backprop(starts, setup.epochs, setup.tolerance)

    def _backprop(self, networks: list[Network], epochs: int, tolerance: float) -> list[Run]:
        rate, momentum = self.setup.rate, self.setup.momentum
        shuffle = self.setup.order == "shuffled each epoch"  # every seed gets the same orders
        return backprop(
            networks, self.X, self.y, rate, momentum, epochs, tolerance, shuffle, workers=1
        )

    def rows(self, seeds: Sequence[int]) -> list[dict]:
        """For each seed, the raw errors of every size, on which any rule can be replayed."""
        unit = self.scale.unit[-1] / (1 - 2 * self.setup.margin)  # the flow in one scaled unit
        shared = {"unit": unit, "sst": np.var(self.y) * len(self.y)}  # eq. 17
        rows = [shared.copy() for _ in seeds]
        for nodes in range(1, self.setup.most + 1):
            runs = self.train(nodes, seeds)
            further = self._backprop([run.network for run in runs], FURTHER_EPOCHS, tolerance=0)
            for row, run, later in zip(rows, runs, further, strict=True):
                row |= {f"epochs{nodes}": run.epochs, f"sse{nodes}": run.sse}
                row[f"further{nodes}"] = later.sse
                row[f"other{nodes}"] = frozen_sse(run.network, self.other_X, self.other_y)
        return rows

    def baselines(self) -> dict[str, float]:
        """The SE on the other days of their mean, of persistence and of a linear model."""
        X, other_X = (np.column_stack([x, np.ones(len(x))]) for x in (self.X, self.other_X))
        forecasts = {"mean": self.other_y.mean(), "persistence": self.persistence}
        forecasts["linear"] = other_X @ np.linalg.lstsq(X, self.y)[0]
        return {name: np.sum((self.other_y - values) ** 2) for name, values in forecasts.items()}


def run_all(
    experiments: list[Experiment], seeds: range, resources: Resources, progress: Progress = None
) -> list[list[dict]]:
    """Each experiment's rows. The store keeps raw errors, so no criterion can go stale in it."""
    mark = [(e.X, e.y, e.other_X, e.other_y, e.scale.unit, vars(e.setup)) for e in experiments]
    tasks = [(index, list(seeds)) for index in range(len(experiments))]
    rows = partial(_rows, experiments)
    return resources.results(rows, tasks, "growth", (mark, arithmetic()), progress)


def _rows(experiments: list[Experiment], index: int, seeds: list[int]) -> list[dict]:
    return experiments[index].rows(seeds)
