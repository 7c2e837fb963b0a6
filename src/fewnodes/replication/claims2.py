"""Paper 2's claims, each with the tests that decide it. The unit is a whole search."""

import pandas as pd

from fewnodes.replication.verdicts import Evidence, lead, verdict

ASSUMPTIONS = ("adaptive mutation", "bracketed narrowing", "ten times the epochs")
MEASURES = {
    "after_sixth": "medians of cycles 7-10",
    "tenth": "tenth-cycle median",
    "quartiles": "tenth-cycle quartiles",
    "last": "last-cycle median",
    "retrained": "retrained design",
}


def tests(searches: pd.DataFrame, variant: str = "base") -> dict[tuple[str, str], list[Evidence]]:
    """The tests by (claim, published). A method that `variant` leaves alone uses its base runs."""
    arms = dict(list(searches.groupby(["variant", "method"])))

    def arm(name: str) -> pd.DataFrame:
        """The searches of a method or, for the name of a variant, of DOE under that variant."""
        keys = [(variant, name), ("base", name), (name, "DOE") if variant == "base" else None]
        return next((arms[key] for key in keys if key in arms), searches[:0])

    def leads(better: str, worse: str, *measures: str) -> list[Evidence]:
        name = f"lead of {better} over {worse}"
        return [lead(f"{name}, {MEASURES[m]}", arm(better)[m], arm(worse)[m]) for m in measures]

    falls = [
        lead(f"fall of {name}'s median in ten cycles", arm(name)["tenth"], arm(name)["first"], True)
        for name in ("DOE", "GA 162", "GA 27")
    ]
    return {
        ("Both methods improve from cycle to cycle", "medians fall (Fig. 3)"): falls,
        ("DOE leads after the sixth cycle", "DOE lower (Fig. 3)"): leads(
            "DOE", "GA 162", "after_sixth"
        ),
        ("DOE's tenth-cycle distribution lies to the left", "DOE to the left (Fig. 4)"): (
            leads("DOE", "GA 162", "quartiles") + leads("DOE", "GA 27", "quartiles")
        ),
        ("GA 27 is the worst", "GA 27 worst (Fig. 4)"): (
            leads("GA 162", "GA 27", "tenth", "retrained")
            + leads("DOE", "GA 27", "tenth", "retrained")
        ),
        ("DOE designs a better network than GA at equal cost", "DOE better (section VI)"): (
            leads("DOE", "GA 162", "retrained", "last")
        ),
        ("A rate for each layer helps", "lower error (section III.3)"): (
            leads("DOE", "one rate", "retrained", "last")
        ),
        ("More layers help", "lower error (section I)"): (
            leads("DOE", "three layers", "retrained", "last")
            + leads("DOE", "five layers", "retrained", "last")
        ),
    }


def verdicts(searches: pd.DataFrame) -> pd.DataFrame:
    varied = {
        name: tests(searches, name) for name in ASSUMPTIONS if name in set(searches["variant"])
    }
    rows = [
        verdict(2, *key, evidence, otherwise={name: other[key] for name, other in varied.items()})
        for key, evidence in tests(searches).items()
    ]
    note = "Our copy of the paper has no values for its figures, and it does not give the epochs."
    rows.append(verdict(2, "The error levels in Figs. 3 and 4", "not available", note=note))
    return pd.DataFrame(rows)
