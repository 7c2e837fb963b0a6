"""Running the whole design on some rows of a dataset, and scoring it on the others."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np
import pandas as pd
from scipy.stats import binom, binomtest, rankdata

from fewnodes.criteria import rmse
from fewnodes.models.metrics import covered, nse
from fewnodes.models.model import Model
from fewnodes.models.table.dataset import Dataset
from fewnodes.models.table.estimators import NetworkClassifier, NetworkEstimator, NetworkRegressor
from fewnodes.models.trainers.gradients import log_losses

WORST_LOSS = -np.log(1e-15)  # of one row in a score, as when its class was never trained on
DRAWS, RANGE = 200, (0.025, 0.975)  # resamplings of the test rows, and the quantiles that are given
CHANCE = 0.05  # the level of the tests of significance


def fit(
    data: Dataset,
    method: str = "auto",
    nodes: int | None = None,
    rows: np.ndarray | None = None,
    most: int | None = None,
    n_jobs: int = -1,
) -> NetworkEstimator:
    """An estimator fitted to these `rows`, by default all, or to a random `most` of them."""
    rows = np.arange(len(data.y)) if rows is None else rows
    rows = np.sort(np.random.default_rng(data.seed).permutation(rows)[:most])
    kind = NetworkClassifier if data.classify else NetworkRegressor
    estimator = kind(method, data.seed, n_jobs, drop_ids=False, nodes=nodes, drop_slips=False)
    groups = None if data.groups is None else data.groups.iloc[rows]
    return estimator.fit(data.X.iloc[rows], data.y.iloc[rows], groups)


def misses(model: Model, values: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Each row's residual or log loss, for what the model's encoding read."""
    outputs = model.outputs(values)
    if not model.classes:
        return observed - outputs[:, 0]
    right = observed[:, None] == np.array(model.classes, dtype=object)
    return np.minimum(log_losses(outputs, right), WORST_LOSS)


def error(found: np.ndarray, classify: bool) -> float:
    """The log loss or the RMSE, from what `misses` found."""
    return float(np.mean(found)) if classify else rmse(found)


class Assessment:
    """Models, each on its own rows. `rows` has the predictions, `observed` values and `miss`."""

    def __init__(
        self, data: Dataset, parts: Sequence[tuple[Model, np.ndarray]], units: np.ndarray
    ) -> None:
        self.parts, self.classify, self.target = parts, data.classify, str(data.y.name)
        self.error_name = "log loss" if data.classify else "RMSE"
        self.counts = data.y.value_counts() if data.classify else pd.Series()  # commonest first
        tables = []
        for model, rows in parts:
            X, y = data.X.iloc[rows], data.y.iloc[rows].to_numpy()
            miss = misses(model, model.encoding.read(X), y)
            tables.append(model.predict(X).assign(observed=y, miss=miss, unit=units[rows]))
        self.rows = pd.concat(tables, ignore_index=True)
        chances = self.rows.reindex(columns=[f"p({name})" for name in self.counts.index])
        self.chances = chances.fillna(0).to_numpy()  # a fold may have lacked a class
        self.level = min(model.level for model, _ in parts)

    @property
    def error(self) -> float:
        return error(self.rows.miss, self.classify)

    def error_label(self, log: bool) -> str:
        """The error's name, if it is measured on the target's logarithm or if it is not."""
        return f"{self.error_name} of the logarithm" if log else self.error_name

    @property
    def hits(self) -> pd.Series:
        """Whether each class was right, or each interval held."""
        return self.rows.observed == self.rows.prediction if self.classify else covered(self.rows)

    def scores(self, chosen: np.ndarray | slice = slice(None)) -> dict[str, float]:
        """The scores on all rows, or on the `chosen` ones. `recall` is that of the rarest class."""
        observed, miss = self.rows.observed.iloc[chosen], self.rows.miss.to_numpy()[chosen]
        hits = self.hits.to_numpy()[chosen]
        if not self.classify:
            scores = {"rmse": rmse(miss), "mae": abs(miss).mean()}
            return scores | {"nse": nse(observed, observed - miss), "coverage": hits.mean()}
        truth = observed.to_numpy(object)[:, None] == self.counts.index.to_numpy(object)
        return {
            "log_loss": miss.mean(),
            "accuracy": hits.mean(),
            "commonest": truth[:, 0].mean(),
            "recall": hits[truth[:, -1]].mean() if truth[:, -1].any() else np.nan,
            "auc": _auc(truth, self.chances[chosen]),
        }

    def ranges(self, seed: int) -> pd.DataFrame:
        """Each score's `low` and `high` end, from resampling the units that were held out."""
        generator, (place, units) = np.random.default_rng(seed), pd.factorize(self.rows.unit)
        draws = generator.multinomial(len(units), np.full(len(units), 1 / len(units)), DRAWS)
        scores = [self.scores(np.repeat(np.arange(len(place)), draw[place])) for draw in draws]
        ends = pd.DataFrame(scores).quantile(list(RANGE)).set_axis(["low", "high"]).T
        hits = self.hits[self.rows.observed.isin(self.counts.index[-1:])]  # of the rarest class
        if hits.nunique() == 1:  # resampling would show no doubt, however few the rows
            ends.loc["recall"] = binomtest(int(hits.sum()), len(hits)).proportion_ci()
        return ends

    def stretch(self) -> float:
        """How much wider the intervals must be to keep their promise; 1 if they seem to."""
        rows = self.rows
        if self.classify or binom.cdf(self.hits.sum(), len(rows), self.level) > CHANCE:
            return 1.0
        ends = rows[["observed", "prediction", "lower", "upper"]].astype(float)
        if all(model.log for model, _ in self.parts) and (ends > 0).all(axis=None):
            ends = np.log(ends)
        miss, low, high = (ends[end] - ends.prediction for end in ("observed", "lower", "upper"))
        needed = (miss / high.where(miss > 0, low)).abs().replace(np.inf, np.nan).dropna()
        rank = min(ceil(self.level * (len(needed) + 1)), len(needed))
        return max(float(np.sort(needed)[rank - 1]), 1.0) if rank else 1.0


def _auc(truth: np.ndarray, chances: np.ndarray) -> float:
    """How often a row of a class outranks one of another for it, averaged over the classes."""
    members = truth.sum(axis=0)
    pairs = members * (len(truth) - members)
    wins = (rankdata(chances, axis=0) * truth).sum(axis=0) - members * (members + 1) / 2
    return float(np.mean(wins[pairs > 0] / pairs[pairs > 0])) if pairs.any() else np.nan


def widened(model: Model, factor: float) -> Model:
    return replace(model, band=[[at, factor * low, factor * high] for at, low, high in model.band])
