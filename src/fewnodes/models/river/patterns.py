"""The days that a forecaster learns from, and fits that hold some of them out in turn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fewnodes.errors import InputError
from fewnodes.models.model import Model, sums
from fewnodes.models.river.features import LONGEST_GAP, TRICKLE, WINDOW, Features, latest_flow
from fewnodes.models.river.outlook import output
from fewnodes.models.trainers.muon import Schedule, muon
from fewnodes.network import Network

LEAST_PATTERNS = 60
BLOCK = 200  # days in a row that are held out together. No fold keeps to one season.
GAPS = {1: 0.04, 2: 0.01, LONGEST_GAP: 0.05, WINDOW - 5: 0.003}  # length: daily chance of a start
WITH_GAPS = 0.5  # the share of days that are learnt again with simulated gaps
EPOCHS, BATCH = 10, 128
STEPS = 100, 600  # the fewest and the most
FIRST_WEIGHTS = 0.3  # are drawn from plus or minus this


def require_days(days: int, least: int, part: str) -> None:
    if days < least:
        raise InputError(
            f"Too few days have the values for {part}: {days}, where {least} are needed. Give a "
            "longer record, name fewer --inputs, or move --test-from."
        )


def with_gaps(record: pd.DataFrame, features: Features, seed: int) -> pd.DataFrame:
    """What would be known on some days had gauges failed, singly and all together."""
    generator, lost = np.random.default_rng(seed), np.zeros(record.shape, bool)
    for length, chance in GAPS.items():
        own = generator.random(record.shape) < chance / np.sqrt(record.shape[1])
        starts = pd.DataFrame(own | (generator.random((len(record), 1)) < chance / 2))
        lost |= starts.rolling(length, min_periods=1).sum().to_numpy() > 0
    past = features.past(record.mask(lost))
    if past.empty:
        return past
    gaps = past["gaps"].to_numpy()
    weights = 0.01 + gaps.mean(axis=1) + gaps[:, 0]  # an old flow costs most, so it is drawn most
    count = int(WITH_GAPS * len(past))
    return past.iloc[generator.choice(len(past), count, replace=False, p=weights / weights.sum())]


@dataclass
class Patterns:
    """What was `known` on days of issue, and the flow `observed` after `lead` days."""

    features: Features
    lead: int
    known: pd.DataFrame
    observed: np.ndarray
    real: np.ndarray  # false for the rows with simulated gaps

    @classmethod
    def of(cls, features: Features, lead: int, known: pd.DataFrame, flow: pd.Series) -> Self:
        """In `known`, a day's real row comes before any with simulated gaps."""
        observed = flow.shift(-lead)[known.index].to_numpy()
        known, observed = known[~np.isnan(observed)], observed[~np.isnan(observed)]
        days = int(flow[known.index.unique()].count())
        require_days(days, LEAST_PATTERNS, f"training at lead {lead}")
        return cls(features, lead, known, observed, ~known.index.duplicated())

    @property
    def weights(self) -> np.ndarray:
        """For judging errors, so that no single flood decides. Simulated gaps do not count."""
        return self.real * (TRICKLE + abs(self.features.scale()(latest_flow(self.known)))) ** -0.25

    def folds(self, count: int) -> list[np.ndarray]:
        """Masks of the rows to hold out in turn."""
        day, days = pd.factorize(self.known.index, sort=True)
        block = day // min(BLOCK, len(days) / count)
        return [block % count == fold for fold in range(count)]

    def cross_fit(
        self, fit: Callable[[pd.DataFrame, np.ndarray], Model]
    ) -> tuple[Model, np.ndarray]:
        """A model of the plain values, and each row's forecast by one that did not learn it."""
        plain, held_out = self.known["plain"], np.empty(len(self.known))
        for held in self.folds(4):
            rows = self.real & ~held
            held_out[held] = output(fit(plain[rows], self.observed[rows]), plain[held])
        return fit(plain[self.real], self.observed[self.real]), held_out


def ensemble(
    x: np.ndarray, y: np.ndarray, rows: list[np.ndarray], nodes: int, seed: int, loss: str
) -> list[Network]:
    """A network for each mask of `rows`. The `loss` is "squared", "robust" or "logistic"."""
    sizes, seeds = [x.shape[1], nodes, nodes, y.shape[1]], range(seed, seed + len(rows))
    last = "logistic" if loss == "logistic" else "linear"
    starts = [Network.random(sizes, "relu", (seed, i), FIRST_WEIGHTS, last) for i in seeds]
    steps = int(np.clip(EPOCHS * rows[0].sum() // BATCH, *STEPS))
    schedule = Schedule(steps, BATCH, robust=loss == "robust")
    return muon(starts, x, y, [*map(np.flatnonzero, rows)], seeds, schedule)


def held_out_sums(trained: list[Network], x: np.ndarray, folds: list[np.ndarray]) -> np.ndarray:
    """For each row, the sums of the network that did not learn it."""
    found = np.empty((len(x), trained[0].sizes[-1]))
    for network, held in zip(trained, folds, strict=True):
        found[held] = sums(network, x[held])
    return found
