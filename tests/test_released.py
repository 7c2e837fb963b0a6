"""What users wrote for release 0.1.0 still runs, and what they stored with it opens whole."""

import io
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from papermill.cli import papermill

from fewnodes import TrainingError, network_factors, read_trials, search
from fewnodes.cli import main
from fewnodes.data import shipped

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / "tests" / "fixtures" / "released"
_, *SECTIONS = re.split("(?m)^## (.*)", (RELEASED / "README.md").read_text("utf-8"))
MANUAL = dict(zip(SECTIONS[::2], SECTIONS[1::2], strict=True))


def examples(language):
    pattern = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    pages = {page: "\n".join(pattern.findall(text)) for page, text in MANUAL.items()}
    return [pytest.param(text, id=page) for page, text in pages.items() if text]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("program", examples("python"))
def test_its_python_programs_run(program, capsys):
    exec(program, {})
    assert capsys.readouterr().out.count("\n") >= program.count("print(") > 0


@pytest.mark.slow
@pytest.mark.parametrize("commands", examples("sh"))
def test_its_commands_run(commands, capfd):
    mixes = shipped.load("concrete").iloc[::60, [0, 3, -1]]
    mixes.rename(columns={"compressive_strength": "strength"}).to_excel("mixes.xlsx", index=False)
    mixes.iloc[:3, :2].to_csv("new.csv", index=False)
    record = shipped.load("juniata")[:300]
    record["discharge"].to_csv("gauge.txt", sep="\t")
    record["rainfall"].to_csv("rain.csv")
    record[-7:].to_csv("latest.csv")  # that release asked for no more days
    shutil.copytree(ROOT / "notebooks", "notebooks")
    for line in commands.splitlines():
        match shlex.split(line.split(">")[0], comments=True):
            case ["fewnodes", command, *arguments]:
                assert main([command, *arguments]) == 0
                promised = "prediction,lower,upper" if command == "predict" else "model.json"
                assert promised in capfd.readouterr().out
            case ["papermill", *arguments]:
                papermill.main(arguments, standalone_mode=False)
                assert "seed = 3" in Path("mine.ipynb").read_text("utf-8")
            case words:
                assert words[0] == "source"


@pytest.mark.parametrize(
    ("model", "rows"),
    [("blend", "mixes"), ("small", "mixes"), ("classes", "mixes"), ("river", "days")],
)
def test_its_models_predict_as_they_did(model, rows, capfd):
    main(["predict", str(RELEASED / f"{model}.json"), str(RELEASED / f"{rows}.csv")])
    now = pd.read_csv(io.StringIO(capfd.readouterr().out))
    pd.testing.assert_frame_equal(now, pd.read_csv(RELEASED / f"{model}-predicted.csv"), rtol=1e-9)


def test_its_trials_open_whole_and_are_not_run_again(monkeypatch):
    [file] = shutil.copytree(RELEASED / "trials", Path("trials")).iterdir()
    stored = [json.loads(line) for line in file.read_text().split("\n")[2:]]
    expected = [[*row["task"][0].values(), row["task"][1], row["result"]] for row in stored]
    assert read_trials(file).to_numpy().tolist() == expected and len(expected) == 27
    monkeypatch.setattr(TrainingError, "train", lambda *_: pytest.fail("a trial was run again"))
    x = np.linspace(-1, 1, 20)
    found = search(TrainingError(x, x / 2, epochs=5), network_factors(1), "doe", 27, store="trials")
    assert sorted(found.trials["score"]) == sorted(row[-1] for row in expected)
    assert found.best == {"nodes1": 42, "rate1": 0.8333, "rate2": 0.5}  # as that release found
