"""The literature's concrete benchmark, steadiness over seeds, and time and memory when simulated.

python benchmarks/tables_scale.py concrete
python benchmarks/tables_scale.py seeds
python benchmarks/tables_scale.py large [ROWS [METHOD]]
python benchmarks/tables_scale.py command [ROWS]
"""

import resource
import sys
import tempfile
import time
from contextlib import chdir

import numpy as np
import pandas as pd
from interfaces import measure
from sklearn.datasets import make_friedman1
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit

from fewnodes import NetworkRegressor
from fewnodes.data import shipped
from fewnodes.models.metrics import covered
from fewnodes.models.table.dataset import prepare
from fewnodes.models.table.findings import Findings
from fewnodes.models.table.wording import ranged


def concrete():
    """20 random 90/10 splits as published work makes them, then 10 that keep each mix whole."""
    X = shipped.load("concrete")
    y = X.pop("compressive_strength")
    mixes = X.groupby(list(X.columns.drop("age"))).ngroup()
    for name, splits, groups in (
        ("random", ShuffleSplit(20, test_size=0.1, random_state=0).split(X), None),
        ("by mix", GroupShuffleSplit(10, test_size=0.1, random_state=0).split(X, y, mixes), mixes),
    ):
        errors, coverages = [], []
        for train, test in splits:
            own = None if groups is None else groups[train]
            model = NetworkRegressor().fit(X.iloc[train], y[train], own)
            found = model.predict_table(X.iloc[test])
            errors.append(rmse(y[test], found.prediction))
            coverages.append(covered(found.assign(observed=y[test])).mean())
        held = np.mean(coverages)
        spread = np.std(errors, ddof=1) / len(errors) ** 0.5
        print(f"{name}: {np.mean(errors):.2f} ± {spread:.2f} MPa, coverage {held:.1%}")


def seeds():
    """How the size that BIC chooses, and a small table's score, move with the seed."""
    X = shipped.load("concrete")
    y, unused = X.pop("compressive_strength"), range(100, 112)  # in setting the rule for the size
    tables = [NetworkRegressor("bic", seed).fit(X, y).candidates_ for seed in unused]
    print("nodes on concrete:", [table.nodes[table.chosen].item() for table in tables])
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        X.assign(y=y).sample(45, random_state=0).to_csv("table.csv", index=False)
        for seed in range(5):
            score = Findings.of(prepare("table.csv", "y", seed=seed)).score("nse")
            print(f"R² on 45 of its rows: {ranged(score)}")


def large(rows="100000", method="auto"):
    """Friedman's simulated function of 5 inputs among 20. No model can get below an RMSE of 1."""
    X, y = make_friedman1(int(rows) + 10_000, 20, noise=1, random_state=0)
    start = time.perf_counter()
    model = NetworkRegressor(method).fit(X[10_000:], y[10_000:])
    seconds, error = time.perf_counter() - start, rmse(y[:10_000], model.predict(X[:10_000]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in kB
    print(f"{rows} rows, {method}: {seconds:.1f} s, {peak:.0f} MB, test RMSE {error:.3f}")


def command(rows="100000"):
    """The same simulated table through `fewnodes fit`, to its report, and `fewnodes predict`."""
    X, y = make_friedman1(int(rows), 20, noise=1, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y).round(6)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        table.to_csv("table.csv", index=False)
        table.head(100).to_csv("new.csv", index=False)
        for words in ("fit table.csv --target y --out out", "predict out/model.json new.csv"):
            print(f"{words}: {measure('-m', 'fewnodes', *words.split())}")


if __name__ == "__main__":
    jobs = {"concrete": concrete, "seeds": seeds, "large": large, "command": command}
    jobs[sys.argv[1]](*sys.argv[2:])
