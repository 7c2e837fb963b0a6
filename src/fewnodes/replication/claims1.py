"""Paper 1's claims, each with its test. The unit is a window of a river, with its seeds."""

from functools import partial

import numpy as np
import pandas as pd

from fewnodes.criteria import aic, bic, parameter_count
from fewnodes.replication import printed
from fewnodes.replication.paper1 import INPUTS, SHOWN, TRUE_SIZES
from fewnodes.replication.verdicts import Claim, Evidence, mean_share, share
from fewnodes.selection.growth import by_criterion, by_hirose

PLATEAU = 0.1  # a network that stops with a lower efficiency index has learnt nothing
RULES = ["BIC", "AIC", "no penalty", "no eq. 14", "record's unit", "lowest BIC"]
RULES += ["trial and error", "Hirose"]
TIE = 1.02  # errors within 2% count as equal, which is about the precision of the printed tables
# What stopped the growth, by whether eq. 14 alone, and the penalty alone, would have done so.
CAUSES = {(True, True): "either", (True, False): "eq. 14", (False, True): "the penalty"}


def outcome(run: dict, threshold: float = 0.01) -> dict:
    """What the paper's rule, and each rival, makes of one row's raw errors."""
    m, sizes = run["patterns"], range(1, run["most"] + 1)
    sse, epochs = ({n: run[f"{name}{n}"] for n in sizes} for name in ("sse", "epochs"))
    p = {n: parameter_count([INPUTS, n, 1]) for n in sizes}
    bics = {n: bic(sse[n], m, p[n]) for n in sizes}
    stalled = {n: 1 - sse[n] / run["sst"] < PLATEAU for n in sizes}  # eq. 15
    time = {n: np.inf if stalled[n] else epochs[n] * printed.seconds_an_epoch(p[n]) for n in SHOWN}
    in_units = [bic(sse[n] * run["unit"] ** 2, m, p[n]) for n in sizes]
    rules = {
        "BIC": by_criterion(list(bics.values()), threshold),
        "AIC": by_criterion([aic(sse[n], m, p[n]) for n in sizes], threshold),
        "no penalty": by_criterion([bic(sse[n], m, 0) for n in sizes], threshold),
        "no eq. 14": by_criterion(list(bics.values()), 0),
        "trial and error": by_criterion(list(sse.values()), 0),
        "Hirose": by_hirose([sse[n] / m for n in sizes]),
        "lowest BIC": min(sizes, key=bics.__getitem__),
        "record's unit": by_criterion(in_units, threshold),
    }
    chosen = {rule: nodes or sizes[-1] for rule, nodes in rules.items()}
    n = chosen["BIC"]
    if n == sizes[-1]:
        cause = "the limit"
    elif stalled[n + 1]:
        cause = "a plateau"
    elif sse[n + 1] >= sse[n]:
        cause = "no fall in error"
    else:
        cause = CAUSES.get((chosen["no penalty"] == n, chosen["no eq. 14"] == n), "both")
    return chosen | {
        "stopped by": cause,
        "two": n == 2,
        "learnt": not stalled[n],
        "least error": not stalled[n] and sse[n] <= TIE * min(sse[size] for size in SHOWN),
        "fastest": not stalled[2] and time[2] <= min(time.values()),
        "faster": time[2] < min(time[3], time[5]),
        "minimal": not stalled[n] and sse[n] <= TIE * run[f"further{n}"],
        "smaller": chosen["lowest BIC"] < min(sizes, key=sse.__getitem__),
        "still to fall": 1 - run[f"further{n}"] / sse[n],
        "stalls": stalled[1],
        "other sse": run[f"other{n}"],
    }


def outcomes(runs: pd.DataFrame, threshold: float = 0.01) -> pd.DataFrame:
    found = pd.DataFrame([outcome(run, threshold) for run in runs.to_dict("records")], runs.index)
    found["true size"] = runs["river"].map(TRUE_SIZES).astype("Int64")  # a real river has none
    return runs[["part", "river", "window", "seed"]].join(found)


def _windows(column: str, bar: float, rows: pd.DataFrame) -> list[Evidence]:
    return [share("share of runs", rows.groupby(["river", "window"])[column].mean(), bar)]


def _recovery(rows: pd.DataFrame) -> list[Evidence]:
    """For each true size, the largest first, how often it is chosen. A data set is a window."""
    truth = rows["true size"]
    shares = (rows["BIC"] == truth).groupby([truth, rows["window"]]).mean()
    return [share(f"share of runs, true size {n}", shares[n]) for n in truth.unique()[::-1]]


def _audit(threshold: float, _: pd.DataFrame) -> list[Evidence]:
    """Nine BIC values and three choices. These are no sample, so one exception would refute."""
    checks = [by_criterion(t.loc["BIC"].tolist(), threshold) == 2 for t in printed.TABLES.values()]
    for station, m in printed.PATTERNS.items():
        checks += printed.audit(station, m)["agrees"].tolist()
    held = float(np.mean(checks))
    return [Evidence("share of checks", held, np.array(checks), lambda _: (held, held), bar=0.99)]


def claims(threshold: float = 0.01) -> list[Claim]:
    """To be judged on the rows of `outcomes`."""

    def usual(text: str, section: str, published: str, column: str, bar: float = 0.5) -> Claim:
        return Claim(text, section, published, partial(_windows, column, bar), mean=mean_share)

    audit = "The printed tables follow from eq. 10 and the stopping rule"
    optimal = "The algorithm finds the optimal size (tested on simulated data)"
    efficient = "The efficiency indices at the Thai gauges are 0.99, 0.94 and 0.71"
    all_three, two_of_three = "shows it in all three tables", "shows it in two of its three tables"
    return [
        Claim(audit, "5", "prints them in Tables 1-3", partial(_audit, threshold), parts=()),
        usual("The algorithm chooses 5-2-1", "5", "finds it at all three stations", "two"),
        usual("The chosen network has the least error", "5", two_of_three, "least error"),
        usual("5-2-1 is the fastest to train", "5", "says so", "fastest"),
        usual("5-2-1 trains faster than the larger networks", "5", all_three, "faster"),
        usual("The chosen network converges to the minimal point", "5", "says so", "minimal"),
        usual("BIC's penalty tends to give smaller networks", "3", "says so", "smaller", 0.05),
        Claim(optimal, "6", "says so", _recovery, ("known sizes",), mean_share),
        Claim(efficient, "5", "prints them", lambda _: [], parts=()),
    ]
