import numpy as np
import pandas as pd
import pytest

from fewnodes.replication import claims2
from fewnodes.replication.verdicts import Evidence, decide, lead, share, verdict

FOR, AGAINST, UNDECIDED = (Evidence("x", mid, 9, mid - 1, mid + 1) for mid in (2, -2, 0.5))


def test_a_share_has_wilsons_interval():
    test = share("x", [True] * 8 + [False] * 2)
    assert (test.low, test.high) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert test.finding == "undecided"


def test_a_lead_has_the_textbook_interval_and_probability_of_improvement():
    generator = np.random.default_rng(0)
    a, b = generator.normal(0, 1, 400), generator.normal(1, 1, 400)
    test, error = lead("x", a, b), np.sqrt((a.var() + b.var()) / 400)
    assert (test.low, test.high) == pytest.approx(
        test.estimate + 1.96 * error * np.r_[-1, 1], abs=0.01
    )
    assert lead("x", [1, 2, 3, 4, 5], [3, 4, 5, 6, 7]).wins == 20.5 / 25
    assert lead("x", a, a + 0.01, paired=True).finding == "for"


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        ([FOR, FOR], "replicated"),
        ([FOR, UNDECIDED], "partly replicated"),
        ([FOR, AGAINST], "partly replicated"),
        ([UNDECIDED, AGAINST], "not replicated"),
        ([UNDECIDED], "inconclusive"),
        ([lead("x", [], [1])], "inconclusive"),
        ([], "not testable"),
    ],
)
def test_tests_combine_into_a_verdict(tests, expected):
    assert decide(tests) == expected


def test_the_reason_names_an_assumption_that_changes_the_outcome():
    row = verdict(1, "claim", "yes", [FOR], otherwise={"wide": [AGAINST], "narrow": [FOR]})
    assert "wide" in row["reason"] and "narrow" not in row["reason"]


@pytest.mark.parametrize(("doe", "expected"), [(0, "replicated"), (2, "not replicated")])
def test_paper_2s_verdict_follows_the_results(doe, expected):
    rows = [
        {"variant": "base", "method": method}
        | dict.fromkeys(["first", *claims2.MEASURES], level + n / 99)
        for method, level in {"DOE": doe, "GA 27": 1, "GA 162": 1}.items()
        for n in range(6)
    ]
    verdicts = claims2.verdicts(pd.DataFrame(rows)).set_index("claim")
    row = verdicts.loc["DOE designs a better network than GA at equal cost"]
    assert (row["verdict"], row["ours"], row["runs"]) == (expected, 1 - doe, 6)
