"""Paper 2's claims, each with its tests on the paper's own measure.

The unit is a whole search. Those with one seed share the order of the rows, so leads are paired.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from fewnodes.replication.paper2 import PERCENTS, Setup
from fewnodes.replication.verdicts import Claim, Evidence, gain

BEST = 10  # percent: "the best" scores are this share of both methods' scores together
FIG_3, FIG_4 = ("IV", "shows it in Fig. 3"), ("IV", "reads it from Fig. 4")
CITED, OURS = "cites earlier work for it", ("", "makes no such claim")


def leads(rows: pd.DataFrame, better: str, worse: str, **measures: str) -> list[Evidence]:
    """For each column in `measures`, with its description, one method's lead over another."""
    a, b = (rows[rows["method"] == method].set_index("seed") for method in (better, worse))
    name = f"lead of {better} over {worse}"
    return [gain(f"{name} {how}", b[column] - a[column]) for column, how in measures.items()]


def _chance_of_the_best(ga: str, rows: pd.DataFrame) -> list[Evidence]:
    columns = [f"q{percent}" for percent in PERCENTS]
    quantiles = [rows.loc[rows["method"] == m, columns].to_numpy() for m in ("DOE", ga)]
    bar = np.percentile(np.hstack(quantiles), BEST, axis=1, keepdims=True)  # for each seed
    ours, theirs = ((searches <= bar).mean(axis=1) for searches in quantiles)
    return [gain(f"DOE's extra chance of a score in the best {BEST}%", ours - theirs)]


def _noise_helps_doe(ga: str, column: str, rows: pd.DataFrame) -> list[Evidence]:
    """On each bowl, how much DOE's lead grows from no noise to the most. Seeds fix the optimum."""
    tests = []
    for bowl, own in rows.groupby("problem", sort=False):
        scores = own.pivot_table(column, "seed", ["method", "noise"])
        ahead = scores[ga] - scores["DOE"]
        tests.append(gain(f"growth of DOE's lead, {bowl}", ahead.iloc[:, -1] - ahead.iloc[:, 0]))
    return tests


def _other_network(rows: pd.DataFrame) -> list[Evidence]:
    scores = dict(list(rows[rows["method"] == "DOE"].set_index("seed").groupby("part")["last"]))
    base = scores.pop("base")
    ahead = {name: (own - base).dropna() for name, own in scores.items()}
    return [gain(f"lead over {name} in DOE's last cycle", own) for name, own in ahead.items()]


def claims(setup: Setup) -> list[Claim]:
    """The paper's cycles 6 and 10, and its GA 27 and GA 162, follow the setup."""
    (small, ga), last, turn = setup.gas, setup.cycles, round(0.6 * setup.cycles)
    medians = {f"median{cycle}": f"in cycle {cycle}" for cycle in range(last, 0, -1)}
    late = dict(list(medians.items())[: last - turn])
    final = f"median{last}"

    def doe_leads(**measures: str) -> Callable[[pd.DataFrame], list[Evidence]]:
        return lambda rows: leads(rows, "DOE", ga, **measures)

    def falls(rows: pd.DataFrame) -> list[Evidence]:
        fall = rows["median1"] - rows[final]
        methods = dict.fromkeys(["DOE", ga, small])
        return [gain(f"fall of {m}'s median", fall[rows["method"] == m]) for m in methods]

    def overtakes(rows: pd.DataFrame) -> list[Evidence]:
        early = [column for column in medians if column not in late]
        change = rows[list(late)].mean(axis=1) - rows[early].mean(axis=1)
        return doe_leads(change=f"after cycle {turn}, less that before")(rows.assign(change=change))

    def worst(rows: pd.DataFrame) -> list[Evidence]:
        rivals = [method for method in (ga, "DOE") if method != small]
        return [test for m in rivals for test in leads(rows, m, small, **{final: medians[final]})]

    def unseen(rows: pd.DataFrame) -> list[Evidence]:
        return doe_leads(held="on held-out rows")(rows.assign(held=np.log10(rows["held_out_sse"])))

    def ignores_variance(rival: str) -> Claim:
        text = f"{rival} loses because it ignores variance (tested on simulated scores)"
        return Claim(text, "V", "says so", partial(_noise_helps_doe, rival, final), ("bowls",))

    quartiles = doe_leads(q50="at the median", q25="at the lower quartile", q75="at the upper one")
    equal_cost = doe_leads(last="when the budget is spent")
    best = partial(_chance_of_the_best, ga)
    depths = ("base", "three layers", "five layers")
    return [
        Claim("Both methods' median scores fall", *FIG_3, falls),
        Claim(f"After cycle {turn}, DOE is better than the GA", *FIG_3, doe_leads(**late)),
        Claim(f"DOE gains on the GA after cycle {turn}", "IV", "implies it", overtakes),
        Claim(f"In cycle {last}, DOE's distribution of scores is lower", *FIG_4, quartiles),
        Claim("DOE is likelier to get the best score", *FIG_4, best),
        Claim(f"{small} is the worst", "V", "reads it from Fig. 4", worst),
        Claim("DOE is better than the GA for the same computation", "VI", "says so", equal_cost),
        *map(ignores_variance, (ga, small)),
        Claim("A rate for each layer helps", "III.3", CITED, _other_network, ("base", "one rate")),
        Claim("More layers lower the error", "I", CITED, _other_network, depths),
        Claim("The scores are as low as plotted", "IV", "has plots that we lack", lambda _: [], ()),
        Claim("DOE recommends the better design", *OURS, doe_leads(retrained="on retraining")),
        Claim("DOE's design does better on unseen rows", *OURS, unseen),
    ]
