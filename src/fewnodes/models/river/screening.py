"""Lone readings that cannot be true. Each is judged by the days up to its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

JUMP = 10  # a lone reading is this many times the one before it, or more
# How many usual spans a reading may lie beyond the usual range:
DRIVER_SPANS, FLOW_SPANS = 10, 30  # of an input, and of the flow when the rain is unknown
DRY_SPANS, STORM_SPANS = 3, 100  # of the flow in dry weather, and more for the heaviest usual rain


@dataclass(frozen=True)
class Screen:
    """Each column's usual range, which a few false readings cannot move. The target is first."""

    bottom: list[float]
    top: list[float]
    rain: list[str]  # the columns that, like rain, are near their least on a quarter of the days

    @classmethod
    def of(cls, record: pd.DataFrame) -> Self:
        rank = max(3, len(record) // 1000)
        bottom = record.apply(lambda values: values.nsmallest(rank).max())
        top = record.apply(lambda values: values.nlargest(rank).min())
        above = record.clip(bottom, top, axis=1) - bottom
        often_dry = above.quantile(0.25) < 0.1 * above.mean()
        return cls(list(bottom), list(top), [n for n in record.columns[1:] if often_dry[n]])

    def impossible(self, record: pd.DataFrame) -> pd.DataFrame:
        """Whether each reading leaps far out of the usual range, or an amount drops to nothing."""
        bottom, span = np.array(self.bottom), np.subtract(self.top, self.bottom)
        height = (record - bottom) / np.where(span, span, np.nan)
        allowed = pd.DataFrame(float(DRIVER_SPANS), record.index, record.columns)
        storm = height[self.rain].clip(0).rolling(3).sum().max(axis=1)
        allowed.iloc[:, 0] = (DRY_SPANS + STORM_SPANS * storm**2).fillna(FLOW_SPANS)
        beyond = (height > 1 + allowed) | (height < -allowed)
        leaps = height.abs() > JUMP * height.ffill().shift().fillna(0).abs()
        amount = record.columns.isin([record.columns[0], *self.rain]) & (bottom >= 0)
        before = record.ffill().shift()
        vanishes = (record < bottom / JUMP) & (before >= 2 * bottom) | (record < 0) & (before >= 0)
        return beyond & leaps | vanishes & amount

    def __call__(self, record: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """The record with a gap for each impossible reading, and sentences that name them."""
        false, notes = self.impossible(record), []
        for name in record.columns[false.any()]:
            readings = record[name][false[name]]
            named = [f"{value:g} on {day:%Y-%m-%d}" for day, value in readings.tail(5).items()]
            more = f", and {len(readings) - 5:,} earlier" if len(readings) > 5 else ""
            notes.append(f"Took as missing the impossible {name!r} of {', '.join(named)}{more}.")
        return record.mask(false), notes
