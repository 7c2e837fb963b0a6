"""The forecaster of version-1 model files, which predict as they always did. None is trained."""

from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np
import pandas as pd

from fewnodes.data.scaling import Scale
from fewnodes.models.model import Model
from fewnodes.models.recipe import Recipe
from fewnodes.models.river.days import lacking
from fewnodes.models.river.features import Features, power, season
from fewnodes.models.river.model import Issued, RiverModel
from fewnodes.models.river.outlook import output


@dataclass(repr=False)
class Version1(RiverModel):
    """It reads so many latest `days` one by one, and their mean over `memory` if that is not 0."""

    features: Features
    days: int
    memory: int
    leads: list[int]
    models: list[Model]
    reading: Recipe

    def issue(self, record: pd.DataFrame, latest: bool) -> Issued:
        inputs, volatility = self._inputs(record)
        beyond = self.features.beyond(record).any(axis=1).rolling(self.days, min_periods=1).max()
        floor, today, by_lead = self.features.floor, record.index[-1], []
        for model in self.models:
            change = (output(model, inputs) - model.offset) * volatility**0.3
            change += model.offset * np.tanh(volatility) ** 2
            flow = (record.iloc[:, 0][inputs.index] + change).clip(floor)
            lower, upper = (flow + volatility * margin for margin in model.margins(volatility))
            part = {"prediction": flow, "lower": lower.clip(floor), "upper": upper}
            by_lead.append(pd.DataFrame(part | {"outside": beyond[inputs.index] > 0}))
        window = max(self.days, self.memory)
        gaps = lacking(record, today, window)
        obstacle = gaps and f"it needs the latest {window} day(s), and the record lacks {gaps}"
        return Issued(by_lead, today, [], obstacle)

    def _inputs(self, record: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
        """The inputs on each day with a whole window, and the volatility: how far flow may move."""
        scaled, few = Scale(self.features.low, self.features.unit)(record), min(self.days, 2)
        flow, root = scaled.iloc[:, 0], power(scaled, 0.5)
        level, volatility = np.arcsinh(flow / 0.1), 0.05 + flow.abs()
        inputs = [level, root.iloc[:, 0], *map(root.iloc[:, 1:].shift, range(self.days))]
        inputs += map(scaled.iloc[:, 1:].shift, range(few))
        if self.days > 1:
            inputs += map(root.iloc[:, 0].diff().shift, range(self.days - 1))
            inputs.append(np.arcsinh(level.diff() / 0.1))
            volatility += 3 * flow.diff().abs()
        if self.memory:
            means = reduce(add, map(scaled.shift, range(self.memory))) / self.memory
            inputs += [np.arcsinh(means.iloc[:, 0] / 0.1), power(means.iloc[:, 1:], 0.5)]
        if self.features.season:
            inputs.append(pd.DataFrame(season(record.index), record.index))
        if self.features.rain:
            rain = pd.concat(map(scaled[self.features.rain].abs().shift, range(few)), axis=1)
            volatility += 2 / 3 * np.sqrt(flow.abs() + 0.05) * rain.mean(axis=1)
        known = pd.concat(inputs, axis=1, ignore_index=True).dropna()
        return known.rename(columns=str), volatility[known.index]

    @classmethod
    def from_dict(cls, body: dict[str, Any]) -> Self:
        ranges, reading = dict(body["features"]), Recipe(**body["reading"])
        ranges["rain"] = ranges.pop("showery")  # the file's name for it
        days, memory = ranges.pop("days"), ranges.pop("memory")
        models = [*map(Model.from_dict, body["predictors"])]
        return cls(Features(**ranges), days, memory, body["leads"], models, reading)
