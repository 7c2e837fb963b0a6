"""What is known of a daily record on each day. No value here depends on a later day."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
import pandas as pd

CHANGE = 0.1  # relative changes in flow beyond this are compressed
TRICKLE = 0.05  # flows below this share of the mean are not told apart by ratio


def lagged(record: pd.DataFrame, days: int) -> pd.DataFrame:
    """Each column's latest `days` values, by the day of issue. Across a gap they are NaN."""
    daily = record.asfreq("D")
    return pd.concat({lag: daily.shift(lag) for lag in range(days)}, axis=1)


def ahead(flow: pd.Series, lead: int) -> pd.Series:
    """The flow `lead` days after each day of issue."""
    return flow.asfreq("D").shift(-lead)


@dataclass(frozen=True)
class Features:
    """A recipe for a network's inputs. `columns` starts with the target.

    Each column is measured up from its `low` in its `unit`, so the user's units do not matter.
    `days` latest days enter one by one, and the mean of the latest `memory` days if that is not 0.
    """

    columns: list[str]
    low: list[float]
    high: list[float]
    unit: list[float]
    showery: list[str]  # the columns that behave like rain
    season: bool
    days: int = 1
    memory: int = 0

    @classmethod
    def of(cls, record: pd.DataFrame) -> "Features":
        low, unit = record.min(), record.mean() - record.min()
        showery = record.quantile(0.25) < low + 0.1 * unit
        names, high = list(record), list(record.max())
        season = int(record.iloc[:, 0].count()) >= 2 * 365
        return cls(names, list(low), high, list(unit), [n for n in names[1:] if showery[n]], season)

    @property
    def window(self) -> int:
        """The number of days in a row that a forecast needs."""
        return max(self.days, self.memory)

    def __call__(self, record: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
        """The inputs on each day with a whole window, and how restless the river is that day."""
        daily = (record[self.columns].asfreq("D") - self.low) / self.unit
        flow, drivers, root = daily.iloc[:, 0], daily.iloc[:, 1:], _root(daily)
        level = np.arcsinh(flow / (2 * TRICKLE))  # like a logarithm, but defined when dry
        inputs = [level, root.iloc[:, 0], lagged(root.iloc[:, 1:], self.days)]
        inputs.append(lagged(drivers, min(self.days, 2)))
        restless = 0.05 + flow.abs()
        if self.days > 1:
            inputs += [lagged(root.iloc[:, :1].diff(), self.days - 1)]
            inputs += [np.arcsinh(level.diff() / CHANGE)]
            restless += 3 * flow.diff().abs()
        if self.memory:
            # A plain sum, unlike a running one, does not depend on where the record starts.
            means = reduce(add, map(daily.shift, range(self.memory))) / self.memory
            inputs += [np.arcsinh(means.iloc[:, 0] / (2 * TRICKLE)), _root(means.iloc[:, 1:])]
        if self.season:
            angle = 2 * np.pi * daily.index.day_of_year.to_series(daily.index) / 365.25
            inputs += [np.sin(angle), np.cos(angle)]
        if self.showery:
            rain = lagged(daily[self.showery].abs(), min(self.days, 2)).mean(axis=1)
            restless += 2 / 3 * np.sqrt(flow.abs() + TRICKLE) * rain
        known = pd.concat(inputs, axis=1, ignore_index=True).dropna()
        return known.rename(columns=str), restless[known.index]


def _root(values: pd.DataFrame) -> pd.DataFrame:
    return np.sign(values) * np.sqrt(values.abs())
