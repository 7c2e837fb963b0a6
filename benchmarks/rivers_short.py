"""One-day forecasts against a linear model and scikit-learn's MLP, on the same test days.

    python benchmarks/rivers_short.py [SEEDS]

The peers see three lags each of flow and rain, standardised. Errors are means over the seeds.
A five-year record is tested on one year, which one flood can decide, so each river's seven are
also pooled.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewnodes import Forecaster
from fewnodes.data import shipped
from fewnodes.models.metrics import covered

MODELS = ["network", "mlp", "linear"]


def dry_river(years: int = 20, seed: int = 0) -> pd.DataFrame:
    """A simulated river: seasonal storms, a soil store that spills, and a bed that leaks."""
    rng, days = np.random.default_rng(seed), pd.date_range("2000", periods=365 * years)
    wet = 0.5 + 0.5 * np.cos(2 * np.pi * days.day_of_year.to_numpy() / 365)
    rain = (rng.random(len(days)) < 0.02 + 0.35 * wet) * rng.gamma(0.8, 11, len(days))
    soil, quick, slow, flow = 0.0, 0.0, 0.0, []
    for fallen, season in zip(rain * rng.lognormal(0, 0.2, len(days)), wet, strict=True):
        flow.append(max(0.5 * quick + 0.08 * slow - 0.15, 0) * rng.lognormal(0, 0.03))
        spill = fallen * min(soil / 120, 1) ** 2
        soil = (soil + fallen - spill) * (0.95 + 0.04 * season)
        quick, slow = 0.5 * quick + 0.6 * spill, 0.92 * slow + 0.4 * spill
    return pd.DataFrame({"rainfall": rain, "discharge": flow}, days).round(3)


def compare(record: pd.DataFrame, seed: int) -> dict[str, float]:
    """Each model's mean squared error on the test days, with their variance and the coverage."""
    fitted = Forecaster("discharge", seed=seed).fit(record)
    test, x = fitted.test_, record.shift([0, 1, 2]).dropna()
    y = record.discharge[record.index < fitted.test_from_].shift(-1).dropna()[2:]
    mlp = make_pipeline(StandardScaler(), MLPRegressor(max_iter=500, random_state=seed))
    mlp = TransformedTargetRegressor(mlp, transformer=StandardScaler())
    mlp.fit(x.loc[y.index].to_numpy(), y)
    test = test.assign(mlp=mlp.predict(x.loc[test.issued].to_numpy()).clip(0))
    errors = test[MODELS].sub(test.observed, axis=0) ** 2
    coverage = covered(test).mean()
    return dict(errors.mean(), variance=test.observed.var(ddof=0), coverage=coverage)


def run(records: dict, seeds: int) -> pd.DataFrame:
    runs = {n: pd.DataFrame([compare(r, s) for s in range(seeds)]) for n, r in records.items()}
    return pd.DataFrame({name: found.mean() for name, found in runs.items()}).T


def report(title: str, errors: pd.DataFrame) -> None:
    table = 1 - errors[MODELS].div(errors.variance, axis=0)
    gain = 1 - errors.network / errors[["mlp", "linear"]].min(axis=1)
    print(f"\n{title}: test NSE")
    print(table.assign(less_error=gain, coverage=errors.coverage).round(3))
    print(f"Best on {sum(gain > 0)} of {len(gain)}, with {gain.mean():.1%} less error on average.")


def main(seeds: int) -> None:
    rivers = {name: shipped.load(name) for name in shipped.RIVERS}
    report("36 years", run(rivers, seeds))
    starts = range(1986, 2020, 5)
    short = run({(n, y): r[str(y) : str(y + 4)] for n, r in rivers.items() for y in starts}, seeds)
    report("Five years", short)
    report("Five years, pooled", short.groupby(level=0, sort=False).mean())
    report("A simulated dry river", run({f"{n} years": dry_river(n) for n in (5, 20)}, seeds))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
