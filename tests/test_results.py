"""The shipped results are those of the code as it stands, and the docs quote them truly."""

import re

import numpy as np
import pandas as pd
import pytest
import refresh

from fewnodes.jobs.ledger import Ledger
from fewnodes.jobs.resources import Resources
from fewnodes.replication import claims1, claims2, paper2, study
from fewnodes.replication.verdicts import examine, gain, judge
from fewnodes.running.notebook import NOTEBOOKS, SHIPPED


# Notebooks 02 and 03 recompute base rows too, and nbval checks that they all match.
@pytest.mark.parametrize(
    ("paper", "sample"),
    [
        (1, "part == 'base' and river == 'sarapiqui' and window == 2 and seed in (3, 11)"),
        (1, "part == 'known sizes' and river == 'simulated 2' and window == 1 and seed == 0"),
        (1, "part == 'specification 3' and river == 'fulda' and window == 1 and seed == 1"),
        (2, "part == 'bowls' and noise == 0.1 and seed == 7 and problem == 'coupled inside'"),
        (2, "part == 'three layers' and seed == 3"),
    ],
)
@pytest.mark.slow
def test_missing_rows_are_recomputed_to_the_bit(paper, sample, tmp_path):
    name = study.FILES[paper]
    header, *lines = (SHIPPED / name).read_text().splitlines(keepends=True)
    lost = pd.read_csv(SHIPPED / name).query(sample).index
    (tmp_path / name).write_text(header + "".join(np.delete(lines, lost)), newline="")
    waiting = study.ledger(paper, SHIPPED).missing()
    runs = [run for run in study.ledger(paper, tmp_path).missing() if run not in waiting]
    assert len(runs) == len(lost) > 0
    assert runs[0]["part"] not in set(study.ledger(paper, tmp_path).finished()["part"])
    for new in study.computed(paper, runs, Resources()):
        study.ledger(paper, tmp_path).add(new)
    assert (tmp_path / name).read_bytes() == (SHIPPED / name).read_bytes()


def test_the_baselines_are_shipped_and_follow_from_the_rivers(tmp_path, monkeypatch):
    recomputed = study.baselines(tmp_path)
    monkeypatch.setattr(study, "experiment", lambda _: pytest.fail("a river was needed"))
    pd.testing.assert_frame_equal(study.baselines(SHIPPED), recomputed, rtol=1e-9)


def test_a_row_that_differs_in_its_last_bit_does_not_match():
    rows = study.ledger(1, SHIPPED).finished().head(3).copy()
    rows.loc[0, "sse2"] = np.nextafter(rows.loc[0, "sse2"], 9)
    assert "2 of 3 recomputed rows match" in study.ledger(1, SHIPPED).compared(rows)
    assert "none like them" in study.ledger(1, SHIPPED).compared(rows.assign(rate=0.02))


def test_rows_of_another_plan_are_kept_but_not_counted(tmp_path):
    def ledger(*seeds):
        return Ledger(pd.DataFrame({"part": "base", "seed": seeds}), tmp_path / "rows.csv")

    for seed in (1, 2):
        ledger(seed).add([{"part": "base", "seed": seed, "score": seed / 3}])
    assert ledger(2).finished()["score"].tolist() == [2 / 3]
    assert ledger(1, 2, 3).missing() == [{"part": "base", "seed": 3}]


@pytest.mark.slow
def test_the_shipped_verdicts_and_specifications_follow_from_the_rows():
    rows = {
        1: claims1.outcomes(study.ledger(1, SHIPPED).finished()),
        2: study.ledger(2, SHIPPED).finished(),
    }
    claims = {1: claims1.claims(), 2: claims2.claims(paper2.Setup())}
    varied = {p: study.specifications(p) for p in (1, 2)}
    judged = [judge(p, examine(claims[p], rows[p], varied[p]), varied[p]) for p in (1, 2)]
    for name, tables in zip(["verdicts", "specifications"], zip(*judged, strict=True), strict=True):
        columns = ["claim", "verdict", "low", "high"]
        ours, stored = pd.concat(tables, ignore_index=True), pd.read_csv(SHIPPED / f"{name}.csv")
        pd.testing.assert_frame_equal(ours[columns], stored[columns], check_dtype=False)


@pytest.mark.parametrize("runs", [5, 10, 20])
def test_a_lead_covers_no_difference_when_searches_vary_as_ours_do(runs):
    """With no true difference, either method is as likely to have had a pair's better score."""
    base = study.ledger(2, SHIPPED).finished().query("part == 'base'")
    columns = {"median10": "", "last": "", "retrained": ""}
    leads = [test.units - test.estimate for test in claims2.leads(base, "DOE", "GA 162", **columns)]
    generator, shape = np.random.default_rng(0), (runs, 20_000)
    drawn = generator.choice(np.concatenate(leads), shape) * generator.choice([-1, 1], shape)
    low, high = gain("x", drawn).interval_at(0.95)
    assert np.mean((low < 0) & (high > 0)) >= 0.94


@pytest.mark.parametrize("path", refresh.PAGES, ids=lambda path: path.name)
def test_the_docs_quote_the_findings_that_nbval_recomputes(path):
    page = path.read_text("utf-8")
    assert refresh.QUOTE.search(page)
    assert refresh.quoted(page, NOTEBOOKS / "00_findings.ipynb") == page
    own_words = refresh.QUOTE.sub("", page).split("## Your own data")[0]
    assert set(re.findall(r"\d+%|\b0\.\d+", own_words)) <= {"95%"}  # no result stands unquoted
