"""LightGBM with the features that a hydrologist would give it. Only the earlier days train it."""

import lightgbm
import numpy as np
import pandas as pd

SETTINGS = {
    "learning_rate": 0.03,
    "num_leaves": 15,
    "min_data_in_leaf": 10,
    "feature_fraction": 0.5,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "max_bin": 127,
    "num_threads": 1,
    "verbose": -1,
}
QUANTILE = {"objective": "quantile", "learning_rate": 0.05, "min_data_in_leaf": 30}
TREES = 300


def features(record: pd.DataFrame, lead: int, rain_ahead: bool) -> pd.DataFrame:
    """Lags, changes, means, wetness over months, the season and, if given, the coming rain."""
    flow, rain = record.discharge, record.rainfall
    trickle, angle = (
        0.01 * flow.expanding().mean() + 1e-9,
        2 * np.pi * record.index.day_of_year / 365.25,
    )
    x = [flow.shift(lag) for lag in range(4)] + [flow.diff().shift(lag) for lag in range(3)]
    x += [(flow + trickle) / (flow.shift(lag) + trickle) for lag in (1, 2, 7)]
    x += [flow.rolling(days, min_periods=1).mean() for days in (7, 30, 90)]
    x += [flow - flow.rolling(days, min_periods=1).min() for days in (7, 30)]
    x += [rain.shift(lag) for lag in range(5)] + [rain * np.sqrt(flow)]
    x += [rain.ewm(halflife=days).mean() for days in (1, 3, 7, 20, 60, 180)]
    for _, other in record.drop(columns=["discharge", "rainfall"]).items():
        x += [other, other.diff(), *(other.ewm(halflife=days).mean() for days in (3, 20))]
    x += [pd.Series(wave(angle), record.index) for wave in (np.sin, np.cos)]
    if rain_ahead:
        x += [rain.shift(-day) for day in range(1, lead + 1)]
        totals = [rain.rolling(days).sum().shift(-lead) for days in sorted({2, 3, lead})]
        totals += [rain.ewm(halflife=days).mean().shift(-lead) for days in (1, 3)]
        x += totals + [total * np.sqrt(flow) for total in totals]
    return pd.concat(x, axis=1, ignore_index=True)


def forecasts(record: pd.DataFrame, test_from: pd.Timestamp, lead: int, rain_ahead: bool):
    """By day of issue: the prediction, and the lower and upper ends of a 90% interval.

    It learns the change in the square root of flow, which did better than the change itself or
    the relative change on the rivers that were used for tuning.
    """
    x, root = features(record, lead, rain_ahead).to_numpy(), np.sqrt(record.discharge)
    step = root.where(root.index < test_from).shift(-lead) - root

    def forecast(**settings) -> pd.Series:
        known = lightgbm.Dataset(x[step.notna()], step.dropna())
        trees = lightgbm.train(SETTINGS | settings, known, TREES)
        return (root + trees.predict(x)).clip(0) ** 2

    ends = {"lower": forecast(**QUANTILE, alpha=0.05), "upper": forecast(**QUANTILE, alpha=0.95)}
    return pd.DataFrame({"prediction": forecast()} | ends)
