"""One-day forecasts against a linear model and scikit-learn's MLP, on the same test days.

    python benchmarks/rivers.py [SEEDS]

The peers see three lags each of flow and rain, standardised. Errors are means over the seeds.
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
from fewnodes.data.lags import ahead, lagged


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
    """Each model's squared error as a share of the variance, which is 1 - NSE."""
    fitted = Forecaster("discharge", seed=seed).fit(record)
    test, x = fitted.test_, lagged(record, 3).dropna()
    y = ahead(record.discharge[record.index < fitted.test_from_], 1).dropna()[2:]
    mlp = make_pipeline(StandardScaler(), MLPRegressor(max_iter=500, random_state=seed))
    mlp = TransformedTargetRegressor(mlp, transformer=StandardScaler())
    mlp.fit(x.loc[y.index].to_numpy(), y)
    test = test.assign(mlp=mlp.predict(x.loc[test.issued].to_numpy()).clip(0))
    errors = test[["network", "mlp", "linear"]].sub(test.observed, axis=0) ** 2
    coverage = test.observed.between(test.lower, test.upper).mean()
    return dict(errors.mean() / test.observed.var(ddof=0), coverage=coverage)


def main(seeds: int) -> None:
    rivers = {name: shipped.load(name) for name in shipped.RIVERS}
    groups = {
        "36 years": rivers,
        "5 years": {
            f"{name} {year}": record[str(year) : str(year + 4)]
            for name, record in rivers.items()
            for year in (1986, 1996, 2006, 2016)
        },
        "simulated, dries up": {f"{years} years": dry_river(years) for years in (5, 20)},
    }
    for group, records in groups.items():
        runs = {n: pd.DataFrame(compare(r, s) for s in range(seeds)) for n, r in records.items()}
        table = pd.DataFrame({name: run.mean() for name, run in runs.items()}).T
        table["less error"] = 1 - table.network / table[["mlp", "linear"]].min(axis=1)
        table[["network", "mlp", "linear"]] = 1 - table[["network", "mlp", "linear"]]
        print(f"\n{group}: test NSE\n{table.round(3)}\nmean {table['less error'].mean():.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3)
