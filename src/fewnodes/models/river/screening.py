"""Readings that cannot be true. No forecast depends on a judgement of a later day."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fewnodes.data.codes import FLOW, RAIN

JUMP = 10  # a lone reading is this many times the one before it, or more
# How many usual spans a reading may lie beyond the usual range:
DRIVER_SPANS, FLOW_SPANS = 10, 30  # of an input, and of the flow when the rain is unknown
DRY_SPANS, STORM_SPANS = 3, 100  # of the flow in dry weather, and more for the heaviest usual rain
SPIKE = 0.5  # spans that a flow may stand above its least for one dry day alone


@dataclass(frozen=True)
class Screen:
    """Each column's usual range, which a few false readings cannot move. The target is first."""

    bottom: list[float]
    top: list[float]
    rain: list[str]  # the columns that are taken for rain

    @classmethod
    def of(cls, record: pd.DataFrame) -> Self:
        rank = max(3, len(record) // 1000)
        bottom = record.apply(lambda values: values.nsmallest(rank).max())
        top = record.apply(lambda values: values.nlargest(rank).min())
        above = record.clip(bottom, top, axis=1) - bottom
        often_dry = above.quantile(0.25) < 0.1 * above.mean()
        # In a wet climate few days are dry, so there the name must tell. A pressure P is never 0.
        named = np.array([_named_like_rain(str(name)) for name in record])
        rain = often_dry | named & bottom.between(0, 0.1 * top)
        return cls(list(bottom), list(top), [name for name in record.columns[1:] if rain[name]])

    def impossible(self, record: pd.DataFrame) -> pd.DataFrame:
        """Whether each reading leaps far out of the usual range, or an amount drops to nothing."""
        bottom, height = np.array(self.bottom), self._height(record)
        allowed = pd.DataFrame(float(DRIVER_SPANS), record.index, record.columns)
        allowed.iloc[:, 0] = (DRY_SPANS + self._storm(height)).fillna(FLOW_SPANS)
        beyond = (height > 1 + allowed) | (height < -allowed)
        leaps = height.abs() > JUMP * height.ffill().shift().fillna(0).abs()
        amount = record.columns.isin([record.columns[0], *self.rain]) & (bottom >= 0)
        before = record.ffill().shift()
        least = np.where(record.columns.isin(self.rain), 0, bottom / JUMP)  # rain may stop
        vanishes = (record < least) & (before >= 2 * bottom) | (record < 0) & (before >= 0)
        false = beyond & leaps | vanishes & amount
        # A failed gauge repeats itself, and each repeat is as false as the first reading.
        verdicts = false.astype(float).mask(record.isna() | (record == before))
        return (verdicts.ffill() == 1) & record.notna()

    def spikes(self, record: pd.DataFrame) -> pd.Series:
        """The flows that only the next day shows to be false: they stand alone, without rain."""
        height = self._height(record)
        flow, allowed = height.iloc[:, 0], SPIKE + self._storm(height).fillna(1)
        lone = flow > JUMP * np.maximum(flow.shift(), flow.shift(-1))
        return record.iloc[:, 0][lone & (flow > allowed)]

    def _height(self, record: pd.DataFrame) -> pd.DataFrame:
        """From 0 at the bottom of the usual range to 1 at its top."""
        span = np.subtract(self.top, self.bottom)
        return (record - self.bottom) / np.where(span, span, np.nan)

    def _storm(self, height: pd.DataFrame) -> pd.Series:
        """The spans of flow that three days' rain may explain."""
        return STORM_SPANS * height[self.rain].clip(0).rolling(3).sum().max(axis=1) ** 2

    def __call__(self, record: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """The record with a gap for each impossible reading, and sentences that name them."""
        false = self.impossible(record)
        notes = [taken_as_missing(record[n][false[n]]) for n in record.columns[false.any()]]
        return record.mask(false), notes


def _named_like_rain(name: str) -> bool:
    return bool(re.search(RAIN, name, re.I)) and not re.search(FLOW, name, re.I)


def taken_as_missing(false: pd.Series) -> str:
    latest = ", ".join(f"{value:g} on {day:%Y-%m-%d}" for day, value in false.tail(5).items())
    more = f", and {len(false) - 5:,} earlier" if len(false) > 5 else ""
    return f"Took as missing the impossible {false.name!r} of {latest}{more}."
