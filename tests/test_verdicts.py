"""The intervals, the verdict rule and each claim's test, on made-up rows whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import CompareMeans

from fewnodes.replication import claims1, claims2, paper2, printed, study
from fewnodes.replication.verdicts import Claim, decide, examine, gain, judge, lead, share

SPREAD = np.linspace(-0.1, 0.1, 9)
FOR, AGAINST, UNDECIDED = (gain("x", mean + SPREAD) for mean in (1, -1, 0.01))
MARGINAL_FOR, MARGINAL_AGAINST = (gain("x", mean + SPREAD) for mean in (0.055, -0.055))
DRAW, FEW = gain("x", SPREAD / 10), gain("x", [1, 1.1, 1.2, 1.3])


def test_intervals_agree_with_statsmodels():
    assert share("x", [1] * 8 + [0] * 2).interval() == pytest.approx(
        proportion_confint(8, 10, method="beta")
    )
    a, b = [1, 2, 3, 4, 9], [3, 4, 5, 6, 7, 7]
    expected = CompareMeans.from_data(b, a).tconfint_diff(usevar="unequal")
    assert lead("x", a, b).interval() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("runs", "other_runs", "ratio"), [(5, 5, 1), (5, 5, 3), (10, 10, 3), (20, 10, 3), (20, 20, 1)]
)
def test_a_lead_covers_the_truth_at_the_studys_sizes(runs, other_runs, ratio):
    generator = np.random.default_rng(0)
    a, b = generator.normal(0, 1, (runs, 20_000)), generator.normal(0, ratio, (other_runs, 20_000))
    low, high = lead("x", a, b).interval_at(0.95)  # a column for each simulated study
    assert 0.94 <= np.mean((low < 0) & (high > 0)) < 0.97


@pytest.mark.parametrize("runs", [5, 20])
def test_a_gain_covers_the_truth_at_the_studys_sizes(runs):
    low, high = gain("x", np.random.default_rng(0).normal(size=(runs, 20_000))).interval_at(0.95)
    assert 0.94 <= np.mean((low < 0) & (high > 0)) < 0.96


@pytest.mark.parametrize("truth", [0.02, 0.05, 0.3, 0.5, 0.9])
def test_a_share_covers_the_truth_even_if_a_windows_seeds_always_agree(truth):
    intervals = np.array([share("x", np.arange(36) < yes).interval() for yes in range(37)])
    covers = (intervals[:, 0] <= truth) & (truth <= intervals[:, 1])
    assert stats.binom.pmf(range(37), 36, truth)[covers].sum() >= 0.95


def test_with_no_true_lead_four_tests_seldom_decide():
    studies = np.random.default_rng(0).normal(size=(200, 4, 2, 5))
    verdicts = [decide([lead("x", *pair) for pair in tests]) for tests in studies]
    assert verdicts.count("inconclusive") >= 0.95 * len(studies)


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        ([FOR, MARGINAL_FOR], "replicated"),
        ([FOR, UNDECIDED], "inconclusive"),
        ([FOR, FOR, FOR, AGAINST], "not replicated"),
        ([MARGINAL_AGAINST], "not replicated"),
        ([MARGINAL_AGAINST, UNDECIDED, UNDECIDED], "inconclusive"),
        ([FOR, FOR, gain("x", (0.055 + SPREAD) / 10)], "replicated"),  # small, but no draw
        ([DRAW], "not replicated"),
        ([FEW], "too few runs"),
        ([FOR, FEW], "too few runs"),
        ([], "not testable"),
    ],
)
def test_tests_combine_into_a_verdict(tests, expected):
    assert decide(tests) == expected


def judged(effect, finished=27):
    specifications = study.specifications(2)
    parts = {"base": {"epochs": 50}} | dict(list(specifications.items())[:finished])
    noise = np.random.default_rng(0)
    rows = pd.concat(
        pd.DataFrame({"part": part, "x": noise.normal(effect(settings), 0.1, 5)})
        for part, settings in parts.items()
    )
    claim = Claim("x is positive", "I", "", lambda rows: [gain("x", rows["x"])])
    verdicts, curve = judge(2, examine([claim], rows, specifications), specifications)
    return verdicts.iloc[0], curve


def test_the_assumption_that_turns_a_claim_is_found():
    row, curve = judged(lambda settings: -1 if settings["epochs"] == 100 else 1)
    assert (row["base"], row["verdict"]) == ("replicated", "depends on assumptions")
    assert (row["support"], row["refute"], row["moved_by"]) == (18, 9, "epochs")
    assert curve.groupby("epochs")["estimate"].mean().round().tolist() == [1, 1, -1]


def test_many_weak_specifications_together_overturn_the_base():
    row, curve = judged(lambda settings: -0.04 if "order" in settings else 1)
    assert (curve["verdict"] == "inconclusive").sum() > 20
    assert (row["base"], row["verdict"]) == ("replicated", "depends on assumptions")


def test_no_assumption_is_blamed_for_noise_or_before_all_have_run():
    row, _ = judged(lambda _: 1)
    assert (row["verdict"], row["moved_by"]) == ("replicated", "")
    assert row["rests_on"] == "the base and the specifications"
    row, _ = judged(lambda _: 1, finished=10)
    assert row["specifications"] == 10 and row["moved_by"] == row["perhaps_moved_by"] == ""


@pytest.mark.parametrize(("side", "verdict"), [(1, "replicated"), (-1, "not replicated")])
def test_the_specifications_decide_where_the_base_is_open(side, verdict):
    row, _ = judged(lambda settings: side if "order" in settings else 0)
    assert (row["base"], row["verdict"]) == ("inconclusive", verdict)
    assert row["rests_on"] == "the specifications"


@pytest.mark.parametrize(("side", "count"), [(1, "firmly_support"), (-1, "firmly_refute")])
def test_one_firm_specification_can_dispute_a_verdict_but_not_give_one(side, count):
    odd = study.specifications(2)["specification 5"]
    row, _ = judged(lambda settings: side if settings == odd else 0)
    assert (row["verdict"], row[count]) == ("inconclusive", 1)
    row, _ = judged(lambda settings: side if settings == odd else -side)
    assert (row["verdict"], row[count]) == ("depends on assumptions", 1)


def test_a_verdict_says_when_it_rests_on_the_base_alone():
    signs = iter(np.resize([0.06, -0.06], 27))
    row, _ = judged(lambda settings: next(signs) if "order" in settings else 1)
    assert (row["verdict"], row["rests_on"]) == ("replicated", "the base")


@pytest.mark.slow
def test_scatter_between_specifications_is_not_blamed_on_an_assumption():
    scatter = np.random.default_rng(1)
    blamed = [judged(lambda _: scatter.normal(0, 0.5))[0]["moved_by"] for _ in range(20)]
    assert sum(map(bool, blamed)) <= 3  # one is expected


def test_a_claim_is_crossed_with_the_specifications_of_its_own_part():
    parts = ["base", "one", "two", "known sizes", "known sizes, two"]
    rows = pd.DataFrame({"part": parts, "x": range(5)})

    def crossed(*parts):
        claim = Claim("", "I", "", lambda rows: [gain("x", rows["x"])], parts)
        [case] = examine([claim], rows, ["one", "two"])
        return {name: test.estimate for name, [test] in case.crossed.items()}

    assert crossed("base") == {"one": 1, "two": 2}
    assert crossed("known sizes") == {"two": 4}
    assert crossed("base", "one") == {}


def test_paper_1s_specifications_share_their_windows_and_add_no_units():
    same = share("x", np.arange(36) < 20)
    for claim in [claim for claim in claims1.claims() if claim.parts]:
        assert claim.mean([same] * 27).interval() == pytest.approx(same.interval())


def printed_run(station, sst):
    """A printed table as a row. The unprinted sizes repeat 5-3-1."""
    table, run = printed.TABLES[station], {"most": 5, "unit": 1, "sst": sst}
    for nodes in range(1, 6):
        epochs, sse = table.iloc[:2, min(nodes, 3) - 1]
        run |= {f"epochs{nodes}": epochs, f"sse{nodes}": sse}
        run |= {f"further{nodes}": 0.9 * sse, f"other{nodes}": 0}
    return run | {"patterns": printed.PATTERNS[station]}


def test_paper_1s_outcomes_on_its_own_tables():
    klm, k32a = claims1.outcome(printed_run("KLM", 21)), claims1.outcome(printed_run("K32A", 4.86))
    assert (klm["stopped by"], k32a["stopped by"]) == ("no fall in error", "both")
    assert claims1.outcome(printed_run("K32A", 4.86), threshold=0.02)["stopped by"] == "eq. 14"
    assert (k32a["BIC"], k32a["no penalty"], k32a["no eq. 14"], k32a["Hirose"]) == (2, 3, 3, 1)
    holding = [
        {name for name, value in o.items() if value is np.True_ or value is True}
        for o in (klm, k32a)
    ]
    assert holding == [
        {"two", "learnt", "least error", "faster"},
        {"two", "learnt", "faster", "fastest", "stalls"},  # its quicker 5-1-1 has stalled
    ]


@pytest.mark.parametrize(
    ("fall", "cause"),
    [(0.01, "either"), (0.04, "eq. 14"), (0.09, "both"), (-0.01, "no fall in error")],
)
def test_what_stops_the_growth(fall, cause):
    """At KLM's size, the penalty needs a fall of 2.4% in SE, eq. 14 of 7.2%, and both of 9.3%."""
    run = printed_run("KLM", 21)
    assert claims1.outcome(run | {"sse3": run["sse2"] * (1 - fall)})["stopped by"] == cause


def test_networks_that_learnt_nothing_do_not_have_the_least_error():
    outcome = claims1.outcome(printed_run("KLM", 21) | {f"sse{n}": 20.9 for n in range(1, 6)})
    assert not (outcome["least error"] or outcome["learnt"])


def test_recovery_is_counted_for_each_true_size():
    rows = pd.DataFrame(
        {"part": "known sizes", "true size": size, "window": window, "BIC": min(size, 2)}
        for size in (1, 2, 3)
        for window in range(12)
    )
    [claim] = [claim for claim in claims1.claims() if claim.parts == ("known sizes",)]
    assert [test.estimate for test in claim.tests(rows)] == [0, 1, 1]
    assert decide(claim.tests(rows)) == "not replicated"


def searches(doe_medians):
    """Searches whose GAs fall steadily, from 2 and from 2.5."""
    steady = np.linspace(2, 1, 10)
    methods = {"DOE": doe_medians, "GA 162": steady, "GA 27": steady + 0.5}
    return pd.DataFrame(
        {"part": "base", "method": method, "seed": seed, "held_out_sse": 1 + noise}
        | {f"median{c + 1}": median + noise * (c % 2) for c, median in enumerate(medians)}
        | {f"q{p}": medians[-1] + p / 100 + noise for p in paper2.PERCENTS}
        | dict.fromkeys(["last", "retrained"], medians[-1] + noise)
        for method, medians in methods.items()
        for seed, noise in enumerate(np.roll(SPREAD / 5, len(method)))
    )


@pytest.mark.filterwarnings("ignore:Precision loss")
@pytest.mark.parametrize(
    ("medians", "failing"),
    [
        (np.linspace(2.3, 0.5, 10), []),
        (np.linspace(0.9, 0.5, 10), ["DOE gains on the GA after cycle 6"]),
        (
            np.r_[np.linspace(3, 1.8, 7), 0.7, 0.6, 0.5],
            ["After cycle 6, DOE is better than the GA"],
        ),
    ],
)
def test_paper_2s_verdicts_follow_the_results(medians, failing):
    rows = searches(medians)
    rows["median7"] += np.resize(SPREAD / 9, len(rows))
    rows["median9"] += np.resize(SPREAD / 9, len(rows))
    verdicts, _ = judge(2, examine(claims2.claims(paper2.Setup()), rows, {}), {})
    tested = verdicts.query("section != '' and runs > 0")
    assert len(tested) == 7
    assert tested.query("verdict != 'replicated'")["claim"].tolist() == failing


def test_the_words_of_a_claim_follow_the_setup():
    words = " ".join(claim.text for claim in claims2.claims(paper2.Setup(cycles=3, replicates=2)))
    assert "In cycle 3" in words and "After cycle 2" in words and "10" not in words
