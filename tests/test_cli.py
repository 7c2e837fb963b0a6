import io
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from fewnodes.cli import main
from fewnodes.data import shipped

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """The command, run in an awkwardly named folder. Returns its status, output and errors."""
    (folder := tmp_path / "mes données {x}").mkdir()
    monkeypatch.chdir(folder)

    def command(*arguments):
        return main([*map(str, arguments)]), *capfd.readouterr()

    return command


def self_contained(path):
    page = Path(path).read_text(encoding="utf-8")
    assert "data:image/png;base64" in page
    assert not re.search(r'<script|<link|src="(?!data:)', page)
    return page


SMALL = ["-p", "epochs", 1, "-p", "cycles", 3, "-p", "replicates", 2]


@pytest.mark.slow
def test_your_table_through_paper_2_with_labels_that_follow_the_parameters(run):
    x = np.random.default_rng(0).uniform(-2, 2, (40, 2))
    table = pd.DataFrame({"a": x[:, 0], "kiln": ["gas", "oil"] * 20, "<b>y</b>": x.prod(axis=1)})
    table.to_csv("t.csv", sep=";", decimal=",", index=False)
    own = ["-p", "data", "t.csv", "-p", "target", "<b>y</b>", "-p", "hidden_layers", 2]
    status, out, err = run("replicate", "3", *SMALL, *own, "--workers", 2)
    assert "0/648" in err and "left" in err  # the kernel's progress bar
    assert status == 0 and "too few runs            After cycle 2, DOE" in out
    verdicts = pd.read_csv("out/verdicts.csv")
    assert list(verdicts)[:7] == ["paper", "claim", "published", "ours", "low", "high", "verdict"]
    searches = pd.read_csv("out/tables/paper2_searches.csv")
    assert searches["method"].tolist() == ["DOE", "GA 27", "GA 54", "random"]
    assert searches["trainings"].tolist() == [162] * 4
    assert "<svg" in Path("out/figures/paper2_levels.svg").read_text(encoding="utf-8")
    page = self_contained("out/report.html")
    assert "40 rows" in page and "<math" in page and "&lt;b&gt;y" in page
    assert not re.search("GA 162|tenth|MPa|<b>y", re.sub('base64,[^"]*', "", page))


@pytest.mark.slow
def test_a_sweep_of_your_record_through_paper_1(run):
    shipped.load("juniata")[:400].rename(columns={"discharge": "Q"}).to_csv("river.csv")
    own = ["-p", "data", "river.csv", "-p", "target", "q", "-p", "seeds", 2, "-p", "epochs", 30]
    assert run("replicate", "02", *own, "--vary", "threshold", 0.001, 0.01)[0] == 0
    sweep = pd.read_csv("out/sweep.csv")
    audit = sweep[sweep["claim"].str.startswith("The printed")]
    assert audit[["threshold", "verdict"]].to_numpy().tolist() == [
        [0.001, "not replicated"],  # the rule would have gone on at K32A
        [0.01, "replicated"],
    ]
    for folder in audit["folder"]:
        assert Path("out", folder, "02_bic_structure.ipynb").exists()
        assert set(pd.read_csv(f"out/{folder}/tables/paper1_runs.csv")["patterns"]) == {316}
        assert list(pd.read_csv(f"out/{folder}/tables/paper1_table1.csv"))[1] == "5-1-1"
    assert len(list(Path("out/trials").iterdir())) == 1  # both replay the same trainings


def test_a_record_with_more_columns_than_inputs_is_refused(run):
    shipped.load("juniata")[:400].eval("a = rainfall + 1\nb = a * 2\nc = b * 2").to_csv("river.csv")
    status, _, err = run("replicate", "02", "-p", "data", "river.csv")
    assert status == 1 and "Set inputs to some of ['rainfall', 'a', 'b', 'c']" in err


@pytest.mark.slow
def test_the_report_opens_on_the_findings(run):
    status, out, _ = run("replicate", "00", "01")
    page = self_contained("out/report.html")
    titles = re.findall("<h1.*?>([^<]*)", page)
    assert status == 0 and "replicated" in titles[0] and titles[1] == "This run"
    assert all(f'id="{anchor}"' in page for anchor in re.findall('href="#(.*?)"', page))
    assert pd.read_csv("out/verdicts.csv")["claim"].is_unique and "$$" not in page


def test_a_request_that_would_take_days_says_so_before_it_starts(run, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("fewnodes.running.commands.execute", stop)
    assert "days of work" in run("replicate", "03", "-p", "epochs", 50_000)[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["replicate", "-p", "sede", "1"], "Did you mean 'seed'"),
        (["replicate", "-p", "seed", "one"], "seed must be a whole number"),
        (["replicate", "-p", "mutation", "gausian"], "Unknown mutation 'gausian'"),
        (["replicate", "-p", "significance", "2"], "significance must be"),
        (["replicate", "-p", "window", "7"], "no window 7 of 2,187"),
        (["replicate", "03", "-p", "cycles", 10_000], "cycles times replicates"),
        (["replicate", "00", "-p", "rows", "absent"], "given as rows lacks"),
        (["replicate", "-p", "data", "file"], "02 for a daily record"),
        (["replicate", "03", "-p", "epochs", 10**9], "years"),
        (["replicate", "02", "--vary", "rate", "0.1", "-1"], "rate must be at least 0"),
        (["replicate", "02", "--vary", "rate"], "needs values"),
        (["replicate", "-p", "seed", "1", "--vary", "seed", "2"], "set twice"),
        (["replicate", "09"], "Unknown replication notebook"),
        (["replicate", "--out", "file/out"], "Cannot write to"),
        (["fit", "absent.csv", "--target", "y"], "no file 'absent.csv'"),
        (["predict", "file", "file"], "not a fewnodes model"),
    ],
)
def test_a_mistake_gets_one_line(run, arguments, message):
    Path("file").touch()
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (1, "", 1) and message in err


@pytest.mark.slow
def test_a_failing_notebook_is_kept_and_earlier_results_stay_whole(run):
    Path("out").mkdir()
    Path("out/report.html").write_text("earlier")
    status, _, err = run("fit", shipped.path("concrete"), "--target", "agee", "--out", "out")
    assert status == 1 and "Did you mean 'age'" in err and "Traceback" not in err
    assert "InputError" in Path("out/05_your_table.failed.ipynb").read_text(encoding="utf-8")
    assert Path("out/report.html").read_text() == "earlier" and not Path("out/figures").exists()


def test_a_second_run_into_one_folder_is_refused(run):
    with FileLock("out/.lock"):
        status, _, err = run("replicate", "01")
    assert status == 1 and "Another run" in err


@pytest.mark.slow
def test_plain_papermill_refuses_a_misspelt_parameter(tmp_path):
    notebook = ROOT / "notebooks" / "01_backpropagation.ipynb"
    command = [sys.executable, "-m", "papermill", notebook, tmp_path / "a.ipynb", "-p", "sede", "1"]
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode != 0 and "Did you mean 'seed'" in done.stderr


@pytest.mark.slow
def test_fit_then_predict(run):
    x = np.random.default_rng(0).uniform(-2, 2, (80, 2))
    table = pd.DataFrame(
        {"<b>x</b>": x[:, 0], "$a_$": x[:, 1], "=1+1": np.tanh(2 * x[:, 0]) + x[:, 1]}
    )
    table.to_csv("é 1.csv", sep=";", decimal=",", index=False)
    assert run("fit", "é 1.csv", "--target", "=1+1", "--method", "bic", "--keep-slips")[0] == 0
    [folder] = Path("out").iterdir()
    assert "drop_slips = False" in (folder / "05_your_table.ipynb").read_text(encoding="utf-8")
    page = self_contained(folder / "report.html")
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "<b>x</b>" not in page
    metrics = pd.read_csv(folder / "metrics.csv").set_index(["model", "split", "metric"])["value"]
    assert metrics["network", "test", "rmse"] < 0.05
    status, out, _ = run("predict", folder / "model.json", "é 1.csv")
    predicted = pd.read_csv(io.StringIO(out))
    assert status == 0 and list(predicted)[:3] == ["prediction", "lower", "upper"]
    np.testing.assert_allclose(predicted["prediction"], table["=1+1"], atol=0.1)


@pytest.mark.slow
def test_forecast_then_predict(run):
    record = shipped.load("juniata")[:"1986-12-31"]
    record["discharge"].to_csv("flow.csv")
    record["rainfall"].to_csv("rain.csv")
    arguments = "flow.csv", "rain.csv", "--target", "discharge", "--lead", 1, 2, "--out", "o"
    small = "--nodes", 2, "--known-ahead", "rainfall", "--threshold", 150
    status, out, _ = run("forecast", *arguments, *small)
    assert status == 0 and "upper bound" in out and "The default method has" in out
    page = self_contained("o/report.html")
    assert page.index("flow.csv") < page.index("Verdict") < page.index("<img")
    assert "false_alarms" in page and "discharge(t+2) = " in page
    assert set(pd.read_csv("o/metrics.csv")["lead"]) == {1, 2}
    status, out, _ = run("predict", "o/model.json", "flow.csv", "rain.csv")
    assert status == 0 and "1987-01-02" in out and "p(>150)" in out


def test_help_loads_no_heavy_library(python):
    code = "import sys, fewnodes.cli as c; c.parser().format_help(); print(*sys.modules)"
    assert not {"numpy", "pandas", "numba", "papermill"} & set(python(code).split())


@pytest.mark.slow
def test_a_wheel_runs_on_its_own(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    (tmp_path / "site/fewnodes/running/report.css").write_text("/* from the wheel */")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    command = [sys.executable, "-m", "fewnodes", "replicate", "01"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert "from the wheel" in self_contained(tmp_path / "out" / "report.html")
    assert (tmp_path / "site/fewnodes/results/paper1_runs.csv").exists()
    assert (tmp_path / "site/fewnodes/data/sets/concrete.csv").exists()
