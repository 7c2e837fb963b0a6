"""What is known of a daily record on each day of issue, with its gaps filled from the past."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from fewnodes.data.scaling import Scale

WINDOW = 30  # days that a forecast looks back
LAGS, COMING_DAYS = 5, 7  # the most days of the past, and of the future, that enter one by one
LONGEST_GAP = 5  # days for which a column's latest values may be missing
LEAST_VALUES = 3  # of each column in the window
TRICKLE = 0.05  # flows below this share of the mean are not told apart by ratio
DROUGHT = 0.5  # how far below its least a flow's scale starts, in units
CHANGE = 0.1  # relative changes in flow beyond this are compressed
AMOUNT = "amount"  # ends the name of an input that grows in proportion to the rain

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Features:
    """Each column's training range, which frees the networks' inputs from the user's units.

    The tables that it makes have a row for each day of issue, and their columns in groups: `inputs`
    for networks, `plain` lagged values in the user's units, and `gaps`, which say what was filled.
    """

    columns: list[str]  # the target is first
    low: list[float]
    high: list[float]
    unit: list[float]  # from the least value to the mean
    rain: list[str]
    season: bool

    @property
    def floor(self) -> float:
        """No forecast is negative, unless the training record ever was."""
        return 0 if self.low[0] >= 0 else -np.inf

    def beyond(self, record: pd.DataFrame) -> pd.DataFrame:
        return (record < self.low) | (record > self.high)

    @classmethod
    def of(cls, record: pd.DataFrame, rain: list[str]) -> Self:
        low, season = record.min(), int(record.iloc[:, 0].count()) >= 2 * 365
        unit = record.mean() - low
        return cls(list(record), list(low), list(record.max()), list(unit), rain, season)

    def scale(self, column: int = 0) -> Scale:
        """To 1 at the mean, and to 0 at the least or, for the flow, at a worse drought."""
        low, unit = self.low[column], self.unit[column]
        origin = low if column else max(low - DROUGHT * unit, self.floor)
        return Scale(origin, low + unit - origin)

    def past(self, record: pd.DataFrame) -> pd.DataFrame:
        """What the latest WINDOW days tell, on each day that has enough of them."""
        inputs, plain, gaps = Columns(), Columns(), Columns()
        days = record.index[can_issue(record).all(axis=1)]
        for column, (name, values) in enumerate(record.items()):
            padded = np.append(np.full(WINDOW - 1, np.nan), values)
            window = sliding_window_view(padded, WINDOW)[record.index.isin(days), ::-1]
            missing = np.isnan(window)
            window = _by_mean(window) if name in self.rain else _by_line(window)
            describe = _rain if name in self.rain else _driver if column else _flow
            inputs |= _named(name, describe(self.scale(column)(window)))
            plain |= {term(name, -lag): window[:, lag] for lag in range(LAGS)}
            lost = {"age": np.sqrt(missing.argmin(axis=1)), "recent": _fading(missing, 1)}
            gaps |= _named(name, lost | {"share": missing.mean(axis=1)})
        if self.season:
            inputs |= season(days)
        return _table(days, inputs=inputs, plain=plain, gaps=gaps)

    def with_coming(
        self, past: pd.DataFrame, record: pd.DataFrame, names: Sequence[str], lead: int
    ) -> pd.DataFrame:
        """The rows of `past` for which `names` are known on the next `lead` days, with those."""
        inputs, plain = Columns(), Columns()
        for name in names:
            window = np.column_stack([record[name].shift(-day) for day in range(lead, 0, -1)])
            scaled = self.scale(self.columns.index(name))(window)
            describe = _coming_rain if name in self.rain else _driver
            inputs |= _named(f"coming {name}", describe(scaled))
            plain |= {term(name, lead - i): day for i, day in enumerate(window.T[:COMING_DAYS])}
        coming = _table(record.index, inputs=inputs, plain=plain).dropna()
        past = past[past.index.isin(coming.index)]
        return pd.concat([past, coming.loc[past.index]], axis=1)


def can_issue(record: pd.DataFrame) -> pd.DataFrame:
    """Whether each column has the values that a forecast on each day needs."""
    recent = record.notna().rolling(LONGEST_GAP + 1, min_periods=1).sum()
    return (recent > 0) & (record.notna().rolling(WINDOW, min_periods=1).sum() >= LEAST_VALUES)


def season(days: pd.DatetimeIndex) -> Columns:
    angle = 2 * np.pi * days.day_of_year.to_numpy() / 365.25
    return {"sine of season": np.sin(angle), "cosine of season": np.cos(angle)}


def term(name: str, day: int) -> str:
    """The name of a column's value, so many days after the day of issue."""
    return f"{name}(t{day:+d})" if day else f"{name}(t)"


def latest_flow(known: pd.DataFrame) -> np.ndarray:
    return known["plain"].iloc[:, 0].to_numpy()


def level(flow: Any) -> Any:
    """Like the logarithm of a scaled flow, but defined when the river is dry."""
    return np.arcsinh(flow / (2 * TRICKLE))


def rise(flow: np.ndarray, before: np.ndarray) -> np.ndarray:
    return np.arcsinh((level(flow) - level(before)) / CHANGE)


def power(values: Any, exponent: float) -> Any:
    """A power that keeps the sign."""
    return np.sign(values) * np.abs(values) ** exponent


# A window has a row for each day of issue, and runs from its latest day to its earliest.


def _by_mean(window: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(window), np.nanmean(window, axis=1, keepdims=True), window)


def _by_line(window: np.ndarray) -> np.ndarray:
    """A gap is bridged by a straight line, and one at either end takes the nearest value."""
    window, days = window.copy(), np.arange(WINDOW)
    for row in np.flatnonzero(np.isnan(window).any(axis=1)):
        known = ~np.isnan(window[row])
        window[row] = np.interp(days, days[known], window[row, known])
    return window


def _fading(window: np.ndarray, half_life: float) -> np.ndarray:
    weights = 0.5 ** (np.arange(window.shape[1]) / half_life)
    return window @ weights / weights.sum()


def _flow(window: np.ndarray) -> Columns:
    root = power(window[:, :4], 0.5)
    found = {"level": level(window[:, 0]), "root": root[:, 0]}
    found |= {f"step {lag}": root[:, lag] - root[:, lag + 1] for lag in range(3)}
    found |= {f"rise {lag}": rise(window[:, lag], window[:, lag + 1]) for lag in range(2)}
    for days in (7, WINDOW):
        found[f"mean of {days}"] = level(window[:, :days].mean(axis=1))
        found[f"least of {days}"] = level(window[:, :days].min(axis=1))
    return found


def _rain(window: np.ndarray) -> Columns:
    found = {f"root {lag}": power(window[:, lag], 0.5) for lag in range(3)}
    found |= {f"{lag} {AMOUNT}": window[:, lag] for lag in range(2)}
    return found | {f"fading {days}": power(_fading(window, days), 0.5) for days in (3, 15)}


def _coming_rain(window: np.ndarray) -> Columns:
    found = {f"root {lag}": power(day, 0.5) for lag, day in enumerate(window.T[:4])}
    found |= {f"{lag} {AMOUNT}": day for lag, day in enumerate(window.T[:3])}
    return found | {f"fading {days}": power(_fading(window, days), 0.5) for days in (1, 3, 15)}


def _driver(window: np.ndarray) -> Columns:
    found = {f"day {lag}": day for lag, day in enumerate(window.T[:2])}
    return found | {f"fading {days}": _fading(window, days) for days in (3, 15)}


def _named(name: str, found: Columns) -> Columns:
    return {f"{name}: {what}": values for what, values in found.items()}


def _table(days: pd.Index, **groups: Columns) -> pd.DataFrame:
    return pd.concat({name: pd.DataFrame(group, days) for name, group in groups.items()}, axis=1)
