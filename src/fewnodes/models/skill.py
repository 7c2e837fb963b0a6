"""How good forecasts are, in the measures that hydrologists quote."""

import numpy as np
import pandas as pd

from fewnodes.criteria import efficiency_index

MODELS = ("network", "linear", "ar2", "persistence")
DECIMALS = {"nse": 3, "kge": 2, "rmse": 9, "bias": 1, "peak_error": 0, "skill": 2}
FLOODS, FLOOD_DAYS = 5, 10  # the peaks to score, and how far apart they must be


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
        "nse": efficiency_index(observed, forecast) if observed.nunique() > 1 else np.nan,
        "kge": 1 - float(np.linalg.norm([correlation - 1, spread - 1, volume - 1])),
        "rmse": float(np.sqrt((error**2).mean())),
        "bias": 100 * _ratio(error.sum(), abs(observed.sum())),
        "peak_error": 100 * _ratio(error[peaks].sum(), observed[peaks].abs().sum()),
        "skill": 1 - _ratio((error**2).sum(), ((persistence - observed) ** 2).sum()),
    }


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else np.nan


def metrics(test: pd.DataFrame) -> pd.DataFrame:
    """A row for each lead, model and measure of a Forecaster's `test_`."""
    rows = []
    for lead, days in test.groupby("lead"):
        inside = _inside(days)
        for model in MODELS:
            found = scores(days.observed, days[model], days.persistence) | {"days": len(days)}
            if model == "network":
                found["coverage"] = inside.mean()
                found["coverage_low"] = inside[~days.high].mean()
                found["coverage_high"] = inside[days.high].mean()
            rows += [(model, "test", metric, value, lead) for metric, value in found.items()]
    return pd.DataFrame(rows, columns=["model", "split", "metric", "value", "lead"])


def verdict(lead: int, table: pd.DataFrame) -> str:
    """A plain sentence on one lead, from its measures by model."""
    ours, start = table.loc["network"], f"{lead} day{'s' * (lead > 1)} ahead:"
    if np.isnan(ours.nse):
        return f"{start} NSE and skill are undefined, because the test days' values do not vary."
    start += f" NSE {ours.nse:.3f}, skill against persistence {ours.skill:.2f}."
    if not ours.skill > 0.05:
        return f"{start} The network is no real gain on repeating the latest value."
    rival = table.rmse[["linear", "ar2"]].idxmin()
    gain, name = 1 - (ours.rmse / table.rmse[rival]) ** 2, "AR(2)" if rival == "ar2" else "linear"
    if gain < 0.02:
        return f"{start} The network does not beat the {name} model by any useful margin."
    return f"{start} The network has {gain:.0%} less squared error than the {name} model."


def by_model(metrics: pd.DataFrame) -> pd.DataFrame:
    """The measures side by side, with a row for each lead and model."""
    table = metrics.pivot_table("value", ["lead", "model"], "metric", sort=False, dropna=False)
    return table[list(DECIMALS)].rename_axis(columns=None)


def intervals(test: pd.DataFrame) -> pd.DataFrame:
    """The intervals' coverage and median width, for low and high flows apart."""
    flows = test.high.map({False: "low", True: "high"}).rename("flows")
    groups = test.assign(inside=_inside(test), width=test.upper - test.lower).groupby(
        ["lead", flows]
    )
    table = {"days": groups.size(), "coverage": groups.inside.mean().map("{:.0%}".format)}
    return pd.DataFrame(table).join(figures(groups[["width"]].median()))


def exceeded(days: pd.DataFrame) -> pd.DataFrame:
    """Points of the flow-duration curves."""
    shares = np.array([1, 10, 50, 90, 99])
    points = days[["observed", "network"]].quantile(1 - shares / 100)
    points.index = pd.Index([f"{share}% of days" for share in shares], name="reached on")
    return points.rename(columns={"network": "forecast"})


def _inside(days: pd.DataFrame) -> pd.Series:
    return days.observed.between(days.lower, days.upper)


def figures(table: pd.DataFrame) -> pd.DataFrame:
    """Flows as text, to four significant figures whatever their unit."""
    return table.map(lambda x: np.format_float_positional(x, 4, fractional=False, trim="-"))


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """The table of `by_model`, to the digits that mean something."""
    return (
        (table.round(DECIMALS) + 0)
        .assign(rmse=figures(table[["rmse"]]))
        .astype(object)
        .fillna("undefined")
    )
