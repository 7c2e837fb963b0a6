"""The distribution of the flow about a forecast: its quantiles, and the chance of any threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fewnodes.data.scaling import Scale
from fewnodes.models.model import in_chunks, sums
from fewnodes.models.river.features import Columns, latest_flow, level, rise
from fewnodes.network import UNITS, Network

QUANTILES = {"lower": 0.05, "upper": 0.95, "median": 0.5}
SHIFT = 0.01  # of the mean flow: it moves the steepest part of a cube root off a dry river
TAIL = 8  # the fall in log-odds over half the edges' range, beyond the last of them


def chance_name(threshold: float) -> str:
    return f"p(>{threshold:.15g})"


def cube_root(flow: Any, scale: Scale) -> np.ndarray:
    """Errors are differences of these, which are of like size in drought and in flood."""
    return np.cbrt(scale(flow) + SHIFT)


def circumstances(known: pd.DataFrame, forecast: np.ndarray, scale: Scale) -> np.ndarray:
    """What the size of an error depends on: the inputs, the gaps and the forecast itself."""
    expected, latest = scale(forecast), scale(latest_flow(known))
    parts = [known["inputs"], known["gaps"], level(expected), rise(expected, latest)]
    return np.column_stack(parts)


def usual_size(x: np.ndarray, slopes: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """A first guess at the size of each error, whose logarithm is linear between two limits."""
    return np.exp(np.clip(x @ slopes, *limits))


@dataclass(repr=False)
class Spread:
    """Networks whose mean is the log-odds that an error, over its usual size, is within `edges`."""

    standard: Scale  # of the circumstances
    slopes: np.ndarray
    limits: np.ndarray
    networks: list[Network]
    edges: np.ndarray
    farthest: np.ndarray  # the greatest size of each scaled input in training
    rare: float  # the cube root of a flow that few training days exceeded

    def __call__(
        self, known: pd.DataFrame, forecast: np.ndarray, scale: Scale, thresholds: Sequence[float]
    ) -> Columns:
        """The flow's quantiles about each forecast, and its chance of passing each threshold."""
        roots, odds = self._curves(known, forecast, scale)
        found = Columns()
        for name, chance in QUANTILES.items():
            root = _interpolated(np.log(chance / (1 - chance)), odds, roots)
            found[name] = scale.undo(root**3 - SHIFT)
        for flow in thresholds:
            within = _interpolated(cube_root(flow, scale), roots, odds)
            found[chance_name(flow)] = UNITS["logistic"](-within).round(4)
        return found

    def _curves(self, known: pd.DataFrame, forecast: np.ndarray, scale: Scale) -> tuple[Any, Any]:
        """For each forecast, rising cube roots of flow, and the log-odds of staying within each."""

        def mean(x: np.ndarray) -> np.ndarray:
            return np.mean([sums(network, x) for network in self.networks], axis=0)

        x = self.standard(circumstances(known, forecast, scale))
        # Errors are learnt from ordinary days. Doubt grows in a rare flood, and past any seen.
        beyond = (abs(x) / self.farthest).clip(1)
        x, root = x / beyond, cube_root(forecast, scale)[:, None]
        doubt = np.sqrt((root / self.rare).clip(1) * beyond.max(axis=1, keepdims=True))
        odds, reach = np.sort(in_chunks(mean, x), axis=1), np.ptp(self.edges) / 2 + 1e-6
        odds = np.column_stack([odds[:, 0] - TAIL, odds, odds[:, -1] + TAIL])
        edges = np.array([self.edges[0] - reach, *self.edges, self.edges[-1] + reach])
        errors = np.outer(usual_size(x, self.slopes, self.limits), edges)
        median = _interpolated(0, odds, errors)[:, None]
        return root + median + doubt * (errors - median), odds

    @classmethod
    def from_dict(cls, body: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {name: np.array(values) for name, values in body.items()}
        parts["networks"] = [Network(**network) for network in body["networks"]]
        parts["standard"] = Scale(**body["standard"])
        return cls(**parts)


def _interpolated(x: Any, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """`np.interp` along each row."""
    rows, right = np.arange(len(xs)), np.sum(xs < x, axis=1).clip(1, xs.shape[1] - 1)
    a, b = (rows, right - 1), (rows, right)
    share = np.clip((x - xs[a]) / np.maximum(xs[b] - xs[a], 1e-12), 0, 1)
    return ys[a] + share * (ys[b] - ys[a])
