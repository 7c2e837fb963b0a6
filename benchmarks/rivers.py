"""The forecaster against LightGBM on the same test days, with and without the coming rain.

    python benchmarks/rivers.py [SEEDS]      # accuracy, intervals and gaps
    python benchmarks/rivers.py small        # --method bic, one day ahead
    python benchmarks/rivers.py time         # seven leads on 36 years

Ratios are geometric means over rivers, leads and seeds. No river here was used for tuning, except
that the first release was tuned on the shipped three before their test years.
"""

import subprocess
import sys
import time
from dataclasses import replace
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import rivers_peer

from fewnodes import Forecaster
from fewnodes.data import shipped, study_sets
from fewnodes.models.metrics import covered
from fewnodes.models.river.skill import interval_score

UNSEEN = ["tamaulipas", "sarapiqui", "girnock", "fulda"]
RIVERS = [*UNSEEN, *shipped.RIVERS]
LEADS = [1, 3, 7]
MISSING = 0.05  # the share of values removed at random
RATIOS = ["squared_error", "interval_score", "median_error"]


def records() -> dict[str, pd.DataFrame]:
    return {n: study_sets.record(n).set_axis(["discharge", "rainfall"], axis=1) for n in RIVERS}


def dated(model, record: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """The `test` rows, with the forecasts that `model` makes from `record` where it makes one."""
    facts = test[["issued", "lead", "observed", "persistence"]]
    return facts.merge(model.predict(record), how="left", on=["issued", "lead"])


def compare(record: pd.DataFrame, seeds: int):
    """A row for each seed, lead and state of knowledge."""
    peers, flow = {}, record.discharge
    for seed in range(seeds):
        fitted = Forecaster("discharge", LEADS, seed=seed, known_ahead=["rainfall"]).fit(record)
        earlier, informed = flow[flow.index < fitted.test_from_], fitted.tested_model_
        holed = record.mask(np.random.default_rng(seed).random(record.shape) < MISSING)
        for ahead, model in {False: replace(informed, known_ahead=[]), True: informed}.items():
            whole, gappy = (dated(model, days, fitted.test_) for days in (record, holed))
            for lead, days in whole.groupby("lead"):
                if (lead, ahead) not in peers:
                    peers[lead, ahead] = rivers_peer.forecasts(
                        record, fitted.test_from_, lead, ahead
                    )
                found = measures(days, peers[lead, ahead], gappy.loc[days.index], earlier)
                yield {"seed": seed, "rain_ahead": ahead, "lead": lead} | found


def measures(days: pd.DataFrame, peer: pd.DataFrame, gappy: pd.DataFrame, earlier: pd.Series):
    peer = peer.loc[days.issued].set_axis(days.index).assign(observed=days.observed).dropna()
    days, inside = days.loc[peer.index], covered(days.loc[peer.index])
    errors = days[["prediction", "median", "persistence"]].sub(days.observed, axis=0)
    errors["peer"] = peer.prediction - days.observed
    squared, absolute = (errors**2).mean(), errors.abs().mean()
    kinds = {
        "all": days.observed.notna(),
        "flood": days.prediction > earlier.quantile(0.95),
        "low": days.prediction <= earlier.quantile(0.25),
    }
    found = {
        "nse": 1 - squared.prediction / days.observed.var(ddof=0),
        "skill": 1 - squared.prediction / squared.persistence,
        "squared_error": squared.prediction / squared.peer,
        "interval_score": interval_score(days) / interval_score(peer),
        "median_error": absolute["median"] / absolute.persistence,
        "issued": gappy.prediction.notna().mean(),
        "gappy_days": gappy.prediction.count(),
        "gappy_inside": covered(gappy).sum(),
    }
    for kind, on in kinds.items():
        found |= {f"{kind}_days": on.sum(), f"{kind}_inside": inside[on].sum()}
    return found


def summary(rows: pd.DataFrame) -> pd.Series:
    """Coverage is pooled over the days."""
    kinds = ("all", "flood", "low", "gappy")
    coverage = {k: rows[f"{k}_inside"].sum() / (rows[f"{k}_days"].sum() or np.nan) for k in kinds}
    found = {"nse": rows.nse.mean(), "least_skill": rows.skill.min()}
    found |= dict(np.exp(np.log(rows[RATIOS]).mean()))
    return pd.Series(found | coverage | {"least_issued": rows.issued.min()})


def main(rivers: dict[str, pd.DataFrame], seeds: int) -> pd.DataFrame:
    rows = [{"river": n} | row for n, record in rivers.items() for row in compare(record, seeds)]
    table = pd.DataFrame(rows).assign(unseen=lambda table: table.river.isin(UNSEEN))
    for by in (["river"], ["lead"], ["unseen"], []):
        found = table.groupby(["rain_ahead", *by]).apply(summary, include_groups=False)
        print(found.round(3).to_string(), end="\n\n")
    cases = table.groupby(["river", "rain_ahead", "lead"])[RATIOS[:2]].mean()
    print(
        f"Of {len(cases)} cases, those in which LightGBM does better:", (cases > 1).sum().to_dict()
    )
    return table


def small() -> None:
    """The NSE of one small network, beside the default method's and the simple forecasts'."""
    found = {}
    for river, record in records().items():
        metrics = Forecaster("discharge", method="bic").fit(record).metrics()
        found[river] = metrics.query("metric == 'nse'").set_index("model").value
    print(pd.DataFrame(found).T[["network", "auto", "linear", "persistence"]].round(3))


def timing() -> None:
    command = [sys.executable, "-m", "fewnodes", "forecast", shipped.path("juniata")]
    command += ["--target", "discharge", "--lead", *"1234567"]
    for options in ([], ["--known-ahead", "rainfall"]):
        with TemporaryDirectory() as out:
            start = time.perf_counter()
            subprocess.run([*command, *options, "--out", out], check=True, capture_output=True)
            print(f"{time.perf_counter() - start:.1f} s", *options)


if __name__ == "__main__":
    if sys.argv[1:] == ["time"]:
        timing()
    elif sys.argv[1:] == ["small"]:
        small()
    else:
        main(records(), int(sys.argv[1]) if len(sys.argv) > 1 else 3)
