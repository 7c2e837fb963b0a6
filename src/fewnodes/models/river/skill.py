"""How good forecasts are, in the measures that hydrologists quote."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fewnodes.criteria import rmse
from fewnodes.models.metrics import covered, nse
from fewnodes.models.river.distribution import QUANTILES, chance_name

MODELS = ("network", "median", "past_only", "auto", "linear", "ar2", "persistence", "climatology")
MEASURES = ["nse", "kge", "rmse", "mae", "bias", "peak_error", "skill"]
FLOODS, FLOOD_DAYS = 5, 10  # the peaks to score, and how far apart they must be
KINDS = ["low", "high", "low_forecast", "flood_forecast", "flood_observed", "filled"]  # of day
WARNING = 0.5  # a chance of at least this counts as a warning


def floods(observed: pd.Series, count: int = FLOODS) -> list[pd.Timestamp]:
    """The days of the highest peaks, highest first, each from a flood of its own."""
    peaks: list[pd.Timestamp] = []
    while len(observed) and len(peaks) < count:
        peaks.append(observed.idxmax())
        observed = observed[abs((observed.index - peaks[-1]).days) > FLOOD_DAYS]
    return peaks


def scores(observed: pd.Series, forecast: pd.Series, persistence: pd.Series) -> dict[str, float]:
    """Each measure over the same days, or NaN where it is undefined.

    `bias` and `peak_error` are percentages, positive when the forecast is too high.
    """
    error, peaks = forecast - observed, floods(observed)
    spread = _ratio(forecast.std(), observed.std())
    volume = _ratio(forecast.sum(), observed.sum())
    correlation = _ratio(forecast.cov(observed), forecast.std() * observed.std())
    return {
        "nse": nse(observed, forecast),
        "kge": 1 - float(np.linalg.norm([correlation - 1, spread - 1, volume - 1])),
        "rmse": rmse(error),
        "mae": error.abs().mean(),
        "bias": 100 * _ratio(error.sum(), abs(observed.sum())),
        "peak_error": 100 * _ratio(error[peaks].sum(), observed[peaks].abs().sum()),
        "skill": 1 - _ratio((error**2).sum(), ((persistence - observed) ** 2).sum()),
    }


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else np.nan


def interval_score(days: pd.DataFrame) -> float:
    """The interval's mean width, plus each miss over the chance of a miss on that side."""
    missed = (days.observed - days.observed.clip(days.lower, days.upper)).abs()
    return (days.upper - days.lower + missed / QUANTILES["lower"]).mean()


def warning_scores(days: pd.DataFrame, threshold: float) -> dict[str, float]:
    """Brier's skill is against the share of these same days that passed the threshold."""
    chance, passed = days[chance_name(threshold)], days.observed > threshold
    warned = chance >= WARNING
    return {
        "brier_skill": 1 - _ratio(((chance - passed) ** 2).mean(), passed.var(ddof=0)),
        "hits": (warned & passed).sum(),
        "misses": (~warned & passed).sum(),
        "false_alarms": (warned & ~passed).sum(),
    }


def metrics(test: pd.DataFrame, thresholds: Sequence[float]) -> pd.DataFrame:
    """A row for each lead, model and measure of a Forecaster's `test_`."""
    rows = []
    for lead, days in test.groupby("lead"):
        for model in days.filter(MODELS):
            found = scores(days.observed, days[model], days.persistence) | {"days": len(days)}
            if model == "network":
                inside, kinds = covered(days), days.assign(low=~days.high)[KINDS]
                found["coverage"] = inside.mean()
                found |= {f"coverage_{kind}": inside[on].mean() for kind, on in kinds.items()}
                found["interval_score"] = interval_score(days)
                for threshold in thresholds:
                    ending = chance_name(threshold).removeprefix("p")
                    found |= {n + ending: v for n, v in warning_scores(days, threshold).items()}
            rows += [(model, "test", metric, value, lead) for metric, value in found.items()]
    return pd.DataFrame(rows, columns=["model", "split", "metric", "value", "lead"])


def by_model(metrics: pd.DataFrame) -> pd.DataFrame:
    """Every measure side by side, with a row for each lead and model."""
    table = metrics.set_index(["lead", "model", "metric"]).value
    order = table.index.droplevel("metric").unique()
    return table.unstack().reindex(order).rename_axis(columns=None)
