"""The forecast for one lead: an equation or a blend, and the distribution about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from fewnodes.data.scaling import Scale
from fewnodes.models.model import Model
from fewnodes.models.river.distribution import Spread, chance_name
from fewnodes.models.river.features import Features, latest_flow, power

BASE = 0.1  # of the mean flow: added before a square root, so that trickles do not dominate


def output(model: Model, columns: pd.DataFrame) -> np.ndarray:
    return model.outputs(model.encoding.read(columns))[:, 0]


def step_to(flow: np.ndarray, known: pd.DataFrame, scale: Scale) -> np.ndarray:
    """What the networks of a blend learn: the change in the square root of the flow."""
    return power(scale(flow) + BASE, 0.5) - power(scale(latest_flow(known)) + BASE, 0.5)


def flow_after(step: np.ndarray, known: pd.DataFrame, scale: Scale) -> np.ndarray:
    return scale.undo(power(power(scale(latest_flow(known)) + BASE, 0.5) + step, 2) - BASE)


def parts(
    known: pd.DataFrame, step: np.ndarray, line: np.ndarray, features: Features
) -> np.ndarray:
    """The forecasts of the networks, the regression and persistence, side by side."""
    flows = [flow_after(step, known, features.scale()), line, latest_flow(known)]
    return np.column_stack(flows).clip(features.floor)


def wetness(flow: np.ndarray, scale: Scale) -> np.ndarray:
    """From 0 on a dry river to nearly 1 at twice the mean flow."""
    return np.tanh(scale(flow).clip(0)) ** 2


@dataclass(repr=False)
class Outlook:
    """With `shares`, a blend of `parts`. Without, `predictor` gives the flow from plain values."""

    predictor: Model
    line: Model
    spread: Spread
    shares: list[float] = field(default_factory=list)
    water: float = 0.0  # added to a blend, times its `wetness`

    def expected(self, known: pd.DataFrame, features: Features) -> np.ndarray:
        if not self.shares:
            return output(self.predictor, known["plain"]).clip(features.floor)
        step, line = output(self.predictor, known["inputs"]), output(self.line, known["plain"])
        blend = parts(known, step, line, features) @ self.shares
        return blend + self.water * wetness(blend, features.scale())

    def __call__(
        self, known: pd.DataFrame, features: Features, thresholds: Sequence[float]
    ) -> pd.DataFrame:
        """By day of issue: the prediction, the quantiles, and the chance of each threshold."""
        flow, floor = self.expected(known, features), features.floor
        found = self.spread(known, flow, features.scale(), thresholds)
        found["lower"] = found["lower"].clip(floor, flow)
        found["upper"] = found["upper"].clip(flow)
        found["median"] = found["median"].clip(floor)
        found |= {chance_name(t): np.ones(len(flow)) for t in thresholds if t < floor}
        return pd.DataFrame({"prediction": flow} | found, known.index)

    @classmethod
    def from_dict(cls, body: dict[str, Any]) -> Self:
        predictor, line = Model.from_dict(body["predictor"]), Model.from_dict(body["line"])
        return cls(predictor, line, Spread.from_dict(body["spread"]), body["shares"], body["water"])
