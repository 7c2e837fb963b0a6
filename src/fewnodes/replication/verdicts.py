"""From rows to verdicts: tests with intervals, and the rules that combine them."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from fewnodes.selection.anova import anova
from fewnodes.selection.arrays import orthogonal_array

ENOUGH = 5  # independent runs; with fewer there is no interval and no verdict
RISK = 0.05
DECIDED = ("replicated", "not replicated")
MARGIN = 0.02  # of log10 SSE, or 5% of SSE: a lead known to be smaller than this is a draw


@dataclass(frozen=True)
class Evidence:
    """One test. It speaks for a claim if its interval lies above `bar`."""

    measure: str
    estimate: float
    units: np.ndarray  # a value for each independent run
    interval_at: Callable[[float], Sequence[float]]  # of a confidence level
    bar: float = 0.0
    margin: float = 0.0

    def interval(self, among: int = 1) -> tuple[float, float]:
        """The 95% interval, widened by Bonferroni's rule if this is one `among` several tests."""
        low, high = (
            self.interval_at(1 - RISK / among) if len(self.units) >= ENOUGH else [np.nan] * 2
        )
        return float(low), float(high)

    def finding(self, among: int = 1) -> str:
        if len(self.units) < ENOUGH:
            return "too few runs"
        low, high = (bound - self.bar for bound in self.interval(among))
        if low > 0 or high < 0:
            return "for" if low > 0 else "against"
        small = -self.margin < low and high < self.margin
        return "draw" if small and self.interval()[0] <= self.bar else "undecided"

    def __str__(self) -> str:
        low, high = self.interval()
        interval = "" if np.isnan(low) else f" [{low:z.3f}, {high:z.3f}]"
        return f"{self.measure}: {self.estimate:z.3f}{interval}"


def share(measure: str, shares: ArrayLike, bar: float = 0.5) -> Evidence:
    """The mean of the units' shares. Clopper and Pearson's interval counts each unit only once."""
    units = np.asarray(shares, dtype=float)
    yes, no = units.sum(), len(units) - units.sum()

    def interval(level: float) -> tuple[float, float]:
        low = stats.beta.interval(level, yes, no + 1)[0] if yes else 0
        return low, stats.beta.interval(level, yes + 1, no)[1] if no else 1

    return Evidence(measure, units.mean(), units, interval, bar)


def gain(measure: str, gains: ArrayLike) -> Evidence:
    """The mean of differences that are paired within a run, with Student's interval."""
    units = np.asarray(gains, dtype=float)

    def interval(level: float) -> tuple[float, float]:
        if np.ptp(units) == 0:  # SciPy warns of values that are all alike
            return units[0], units[0]
        return stats.ttest_1samp(units, 0).confidence_interval(level)

    return Evidence(measure, units.mean(), units, interval, margin=MARGIN)


def lead(measure: str, better: ArrayLike, worse: ArrayLike) -> Evidence:
    """How far the mean of `better` lies below that of `worse`, with Welch's interval."""
    a, b = np.asarray(better, dtype=float), np.asarray(worse, dtype=float)

    def interval(level: float) -> tuple[float, float]:
        with warnings.catch_warnings(action="ignore"):  # of searches that all end alike
            return stats.ttest_ind(b, a, equal_var=False).confidence_interval(level)

    runs = min(len(a), len(b))
    return Evidence(measure, b.mean() - a.mean(), b[:runs] - a[:runs], interval, margin=MARGIN)


def mean_share(tests: Sequence[Evidence]) -> Evidence:
    """One test's mean over specifications that share their units, as paper 1's share windows."""
    first = tests[0]
    return share(first.measure, np.mean([test.units for test in tests], axis=0), first.bar)


def mean_gain(tests: Sequence[Evidence]) -> Evidence:
    """One test's mean over specifications with runs of their own, so that each is a unit."""
    return gain(tests[0].measure, [test.estimate for test in tests])


def decide(tests: Sequence[Evidence], among: int = 1) -> str:
    """A claim needs all of its tests. Any one can refute it, so that allows for their number."""
    if not tests:
        return "not testable"
    if {test.finding(among * len(tests)) for test in tests} & {"against", "draw"}:
        return "not replicated"
    findings = {test.finding(among) for test in tests}
    if "too few runs" in findings:
        return "too few runs"
    return "replicated" if findings == {"for"} else "inconclusive"


class Claim(NamedTuple):
    text: str
    section: str  # of the paper; "" for an extension of ours
    published: str  # what follows "The paper"
    tests: Callable[[pd.DataFrame], list[Evidence]]  # the first is the one that is quoted
    parts: tuple[str, ...] = ("base",)  # of the study
    mean: Callable[[Sequence[Evidence]], Evidence] = mean_gain  # of a test, over specifications


class Case(NamedTuple):
    """A claim with its tests: in the base, under each specification, and on their mean."""

    claim: Claim
    base: list[Evidence]
    crossed: dict[str, list[Evidence]]
    means: list[Evidence]


def examine(claims: list[Claim], rows: pd.DataFrame, specifications: Iterable[str]) -> list[Case]:
    """The claims that `rows` can test. A specification counts if it repeats a claim's parts."""
    parts, cases = dict(list(rows.groupby("part"))), []
    for claim in [claim for claim in claims if set(claim.parts) <= set(parts)]:
        base = claim.tests(rows[rows["part"].isin(claim.parts)])
        prefix = "" if claim.parts == ("base",) else f"{', '.join(claim.parts)}, "
        done = [name for name in specifications if prefix + name in parts]
        crossed = {name: claim.tests(parts[prefix + name]) for name in done}
        means = [claim.mean(tests) for tests in zip(*crossed.values(), strict=True)]
        cases.append(Case(claim, base, crossed, means))
    return cases


def judge(
    paper: int, cases: list[Case], specifications: dict[str, dict]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each claim, and one for each claim and specification."""
    verdicts, curves = [], []
    for case in cases:
        claim, base, crossed, _ = case
        names = {"paper": paper, "claim": claim.text}
        for name, tests in crossed.items():
            figures = _figures(tests, "estimate") | {"finding": tests[0].finding()}
            curves.append(names | specifications[name] | figures)
        row: dict = names | {"published": claim.published}
        row |= _figures(base, "ours")
        row |= {"reason": "; ".join(map(str, base)), "section": claim.section}
        row |= {"base": row["verdict"], "specifications": len(crossed)}
        row |= dict.fromkeys(["rests_on", "moved_by", "perhaps_moved_by"], "")
        if crossed:
            row |= _across(case, len(specifications))
        if len(crossed) == len(specifications) > 0:
            row |= _movers([tests[0].estimate for tests in crossed.values()], specifications)
        if not claim.section:
            row["verdict"] = row["verdict"].replace("replicated", "supported")
        verdicts.append(row)
    return pd.DataFrame(verdicts), pd.DataFrame(curves)


def readable(verdicts: pd.DataFrame) -> pd.DataFrame:
    """The claims that were tested, with every test spelled out."""
    tested = verdicts[verdicts["runs"] > 0][["claim", "verdict", "runs", "reason"]]
    return tested.rename(columns={"runs": "independent results", "reason": "tests"})


def _figures(tests: list[Evidence], estimate: str) -> dict:
    if not tests:
        return {"verdict": decide(tests), "runs": 0}
    first = tests[0]
    values = np.round([first.estimate, *first.interval()], 4)
    row = dict(zip([estimate, "low", "high"], values, strict=True))
    return row | {"verdict": decide(tests), "runs": len(first.units), "measure": first.measure}


def _across(case: Case, planned: int) -> dict:
    """The verdict in the light of the specifications. One alone can dispute it, but not give it."""
    others = list(case.crossed.values())
    found, firm = ([decide(tests, among) for tests in others] for among in (1, planned))
    voices = {"the base": decide(case.base), "the specifications": decide(case.means)}
    deciding = {source: verdict for source, verdict in voices.items() if verdict in DECIDED}
    if set(DECIDED) <= {*deciding.values(), *firm}:
        verdict, deciding = "depends on assumptions", {}
    else:
        verdict = next(iter(deciding.values()), voices["the base"])
    refuting = [tests for tests, own in zip(others, found, strict=True) if own == "not replicated"]
    draws = sum("against" not in {t.finding(len(tests)) for t in tests} for tests in refuting)
    row = {"verdict": verdict, "rests_on": " and ".join(deciding), "draws": draws}
    for side, word in zip(("support", "refute"), DECIDED, strict=True):
        row |= {side: found.count(word), f"firmly_{side}": firm.count(word)}
    return row


def _movers(estimates: list[float], specifications: dict[str, dict]) -> dict:
    """Which assumptions move the estimates by more than the specifications otherwise scatter."""
    names = list(next(iter(specifications.values())))
    p = anova(orthogonal_array(len(names)), estimates, names)["p"].drop("error").sort_values()
    clear = p < RISK / len(names)
    kinds = {"moved_by": clear, "perhaps_moved_by": (p < RISK) & ~clear}
    return {kind: ", ".join(p.index[chosen]) for kind, chosen in kinds.items()}
