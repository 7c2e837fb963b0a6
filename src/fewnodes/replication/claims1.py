"""Paper 1's claims, each with the tests that decide it. The unit is one seed on one river."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fewnodes.replication import printed
from fewnodes.replication.paper1 import SHOWN, STAND_INS, choices
from fewnodes.replication.verdicts import Evidence, share, verdict
from fewnodes.selection.growth import by_criterion

PLATEAU = 0.1  # a network that stops with a lower efficiency index has learnt nothing
TIE = 1.02  # errors within 2% are equal at the precision of the printed tables
STAND_IN = "Stand-in rivers."


def outcomes(trainings: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """For each river and seed, the chosen network's row and which claims held for it."""
    tables = []
    for _, rows in trainings.groupby("river", sort=False):
        rows = rows.assign(work=rows["epochs"] * rows["parameters"])
        limit = rows["nodes"].max()
        nodes = choices(rows, "bic", threshold).fillna(limit).rename("nodes").reset_index()
        chosen = rows.merge(nodes).set_index("seed").sort_index()
        least = rows[rows["nodes"].isin(SHOWN)].groupby("seed")[["sse", "work"]].min()
        tables.append(
            chosen.assign(
                two=chosen["nodes"] == 2,
                least_error=chosen["sse"] <= TIE * least["sse"],
                least_time=chosen["work"] <= least["work"],
                converged=(chosen["stop"] == "converged") & (chosen["ei"] >= PLATEAU),
                smaller=chosen["nodes"] < choices(rows, "trial and error", 0).fillna(limit),
            )
        )
    return pd.concat(tables).reset_index()


def _by_river(table: pd.DataFrame, holds: Callable) -> list[Evidence]:
    rivers = table.groupby("river", sort=False)
    return [share(f"share on the {name.title()}", holds(rows)) for name, rows in rivers]


def _audit() -> list[dict]:
    agree = [printed.audit(*station)["agrees"] for station in STAND_INS.values()]
    picks = [by_criterion(table.loc["BIC"].tolist()) == 2 for table in printed.TABLES.values()]
    # These are counts, not samples: one exception would refute the claim.
    recomputed = Evidence("share of the 9 values", float(np.mean(agree)), 1, bar=0.99)
    replayed = Evidence("share of the 3 tables", float(np.mean(picks)), 1, bar=0.99)
    return [
        verdict(1, "The printed BIC values follow from eq. 10", "Tables 1-3", [recomputed]),
        verdict(1, "The rule gives 5-2-1 on the printed values", "3 of 3 stations", [replayed]),
    ]


def verdicts(trainings: pd.DataFrame, varied: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """From the tables of `study` and `sensitivity`."""
    table = outcomes(trainings, threshold)
    claims = {
        "two": ("The algorithm chooses 5-2-1", "3 of 3 stations"),
        "least_error": ("The chosen network has the least error", "stated; in 2 of 3 tables"),
        "least_time": ("The chosen network takes the least time", "stated; in 0 of 3 tables"),
        "converged": ("The chosen network converges", "3 of 3 stations"),
        "smaller": ("BIC gives a smaller network than error alone", "stated (section 3)"),
    }
    others = {
        str(name): _by_river(rows, lambda river: river["nodes"] == 2)
        for name, rows in varied.groupby("variant", sort=False)
    }
    rows = _audit()
    for column, claim in claims.items():
        tests = _by_river(table, lambda river, column=column: river[column])
        rows.append(verdict(1, *claim, tests, STAND_IN, others if column == "two" else None))
    smallest = trainings[(trainings["river"] == "chemung") & (trainings["nodes"] == 1)]
    stalls = share("share on the Chemung", smallest["ei"] < PLATEAU, bar=0.05)
    rows.append(
        verdict(1, "5-1-1 can stop at once with EI = 0", "K32A, 45 epochs", [stalls], STAND_IN)
    )
    note = "We found no public copy of the Mae Klong records."
    rows.append(
        verdict(1, "The efficiency indices at the three stations", "0.99, 0.94, 0.71", note=note)
    )
    return pd.DataFrame(rows)
