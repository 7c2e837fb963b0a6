"""All that the report on a table rests on: the models, their tests and their scores."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from fewnodes.jobs.pool import mapped
from fewnodes.jobs.progress import Progress
from fewnodes.models.model import Model
from fewnodes.models.table.assessment import Assessment, error, fit, misses, widened
from fewnodes.models.table.dataset import Dataset
from fewnodes.models.table.estimators import NetworkEstimator
from fewnodes.models.table.methods import chosen_method
from fewnodes.models.trainers.blas import one_thread

SIDE_ROWS = 3000  # the most for the small network, if it is not the model that was asked for
SIDE_BY_SIDE = 50_000  # cells, up to which whole designs share the cores, and not their networks
METRICS = ["model", "split", "metric", "value", "low", "high"]


@dataclass(frozen=True, repr=False)
class Findings:
    """`network` is the model that was asked for, `bic` the small one, and `linear` the baseline."""

    data: Dataset
    fitted: dict[str, NetworkEstimator]  # on all rows
    tests: dict[tuple[str, str], Assessment]  # by model and split
    sizes: pd.DataFrame  # the small network's candidates, with their errors on `unseen` rows
    metrics: pd.DataFrame
    stretch: float  # by which the saved model's intervals were widened

    @classmethod
    def of(
        cls,
        data: Dataset,
        method: str = "auto",
        nodes: int | None = None,
        progress: Progress = None,
    ) -> Self:
        """Each design is run on all rows, and again from the start for every fold of a trial."""
        chosen_method(method, nodes)
        designs = {"network": partial(fit, data, method, nodes)}
        designs["linear"] = partial(fit, data, "linear")
        if method != "bic" and nodes is None:
            designs["bic"] = partial(fit, data, "bic", most=SIDE_ROWS)
        folds = _run(data, designs, progress)
        fitted = {name: folds[name, "train"][0][0] for name in designs}
        units, tests = {trial.name: trial.units for trial in data.trials}, {}
        for (name, split), own in folds.items():
            parts = [(estimator.predictor_, rows) for estimator, rows in own]
            tests[name, split] = Assessment(data, parts, units.get(split, data.units))
        small = "bic" if "bic" in designs else "network"
        fitted["bic"] = fitted[small]
        tests |= {("bic", split): tests[small, split] for split in ("train", "test")}
        sizes = _with_unseen(data, fitted["bic"].candidates_, folds[small, "test"])
        stretch = max(tests["network", trial.name].stretch() for trial in data.trials)
        fitted["network"].predictor_ = widened(fitted["network"].predictor_, stretch)
        return cls(data, fitted, tests, sizes, _metrics(tests, data.seed), stretch)

    @property
    def model(self) -> NetworkEstimator:
        return self.fitted["network"]

    @property
    def saved(self) -> Model:
        return self.model.predictor_

    @property
    def test(self) -> Assessment:
        return self.tests["network", "test"]

    def score(self, metric: str, split: str = "test", model: str = "network") -> pd.Series:
        """Its `value`, and the `low` and `high` ends of its range."""
        return self.metrics.set_index(METRICS[:3]).loc[(model, split, metric)]


def _run(data: Dataset, designs: dict[str, partial], progress: Progress) -> dict[tuple, list]:
    """By design and split, each fold's estimator with its test rows. "train" is all rows."""
    every, together = np.arange(len(data.y)), data.X.size <= SIDE_BY_SIDE
    splits = {"train": [(every, every)]} | {trial.name: trial.folds for trial in data.trials}
    keys = [(n, s) for s in splits for n in designs if n != "bic" or s in ("train", "test")]
    jobs = [(name, train) for name, split in keys for train, _ in splits[split]]

    def run(name: str, train: np.ndarray) -> NetworkEstimator:
        estimator = designs[name](rows=train, n_jobs=1 if together else -1)
        if progress and name == "network":
            progress(1)
        return estimator

    with one_thread():
        results = iter(mapped(run, jobs, None if together else 1))
    return {key: [(next(results), test) for _, test in splits[key[1]]] for key in keys}


def designs_needed(data: Dataset) -> int:
    """How often `Findings.of` reports progress."""
    return 1 + sum(len(trial.folds) for trial in data.trials)


def _metrics(tests: dict[tuple[str, str], Assessment], seed: int) -> pd.DataFrame:
    tables = []
    for model in ("network", "bic", "linear"):
        for split in [split for name, split in tests if name == model]:
            test = tests[model, split]
            table = pd.Series(test.scores()).to_frame("value").assign(model=model, split=split)
            ranged = model == "network" and split != "train"
            tables.append(table.join(test.ranges(seed)) if ranged else table)
    return pd.concat(tables).reset_index(names="metric")[METRICS]


def _with_unseen(data: Dataset, table: pd.DataFrame, folds: list) -> pd.DataFrame:
    """The candidates, with the test error of each size that every fold tried."""

    def kinds(candidates: pd.DataFrame) -> Iterable[tuple[int, bool]]:
        return zip(candidates.nodes, candidates["shape"] == "quadratic", strict=True)

    found: dict[object, list[np.ndarray]] = {}
    for estimator, rows in folds:
        X, y = data.X.iloc[rows], data.y.iloc[rows].to_numpy()
        for kind, model in zip(kinds(estimator.candidates_), estimator.sizes_, strict=True):
            found.setdefault(kind, []).append(misses(model, model.encoding.read(X), y))
    whole = {kind: np.concatenate(own) for kind, own in found.items() if len(own) == len(folds)}
    unseen = {kind: error(own, data.classify) for kind, own in whole.items()}
    return table.assign(unseen=[unseen.get(kind, np.nan) for kind in kinds(table)])
