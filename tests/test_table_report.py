"""From a simulated file to the report's numbers, the model file and predictions."""

import json
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn import metrics

from fewnodes import InputError, NetworkRegressor, load_model, read_table
from fewnodes.data.reading import Options
from fewnodes.data.writing import to_csv, write_text
from fewnodes.models import modelfile
from fewnodes.models.notes import alterations
from fewnodes.models.table import wording
from fewnodes.models.table.assessment import Assessment, fit
from fewnodes.models.table.dataset import prepare
from fewnodes.models.table.findings import Findings
from fewnodes.models.table.importance import importance, responses
from fewnodes.plots import tables as plots
from fewnodes.running.notebook import STYLE

FIXTURES = Path(__file__).with_name("fixtures")


def table(rows=80, seed=0):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.uniform(-2, 2, (rows, 2)).round(3), columns=["a", "b"])
    frame["kiln"] = generator.choice(["gas", "oil", "wood"], rows)
    return frame.assign(y=frame.a**2 + (frame.kiln == "oil") + generator.normal(0, 0.1, rows))


def assessed(data, method):
    """A design scored on the first fold."""
    train, test = data.trials[0].folds[0]
    return Assessment(data, [(fit(data, method, rows=train).predictor_, test)], data.units)


@pytest.mark.parametrize("method", ["auto", "bic", "doe"])
@pytest.mark.slow
def test_test_rows_influence_nothing(file, method):
    frame = table(50)
    data = prepare(file(frame), "y")
    train, test = data.trials[0].folds[0]
    frame.loc[test, "y"] = [1e6, *frame.y[test[:-1]]]
    frame.loc[test, "a"] *= 100
    changed = prepare(file(frame), "y", drop_slips=False)
    one, other = (fit(own, method, rows=train).predictor_.to_dict() for own in (data, changed))
    assert one == other


def test_duplicates_and_groups_stay_together(file):
    frame = pd.concat([table(40)] * 2, ignore_index=True)
    for train, test in prepare(file(frame), "y").trials[0].folds:
        assert set(test % 40).isdisjoint(train % 40)
    data = prepare(file(table().assign(Batch=np.arange(80) // 8)), "Y", group="batch")
    for train, test in data.trials[0].folds:
        assert set(test // 8).isdisjoint(train // 8)
    assert "Batch" not in data.X


def test_a_replicated_experiment_can_be_split_and_says_so(file):
    data = prepare(file(table()), "y", ["kiln"])
    assert all(data.X.kiln.iloc[train].nunique() == 3 for train, _ in data.trials[0].folds)
    assert "says little about new settings" in data.notes[-1].text


def test_everything_dropped_filled_or_left_out_is_counted(file):
    frame = table().assign(run=range(1, 81), same=5, id=range(900, 980))
    frame.loc[[1, 2], "y"] = frame.loc[[2, 3, 4], "a"] = frame.loc[[4, 5], "kiln"] = np.nan
    data = prepare(file(frame), "y")
    notes = " ".join(alterations(data.notes))
    for words in ("Dropped 2 rows", "inputs in 3 rows", "out 'run'", "out 'same'", "out 'id'"):
        assert words in notes
    assert np.isfinite(list(assessed(data, "bic").scores().values())).all()
    assert list(prepare(file(frame), "y", ["run", "a"]).X) == ["run", "a"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "kilm"}, "Did you mean 'kiln'"),
        ({"target": ""}, "Give the target"),
        ({"inputs": ["a", "y"]}, "is the target"),
        ({"inputs": ["same"]}, "No column is left"),
        ({"target": "same"}, "same in every row"),
        ({"target": "kiln", "task": "regression"}, "needs finite numbers"),
        ({"task": "classification"}, "different class in most rows"),
        ({"task": "regresion"}, "Did you mean 'regression'"),
        ({"group": "same"}, "too few to split"),
        ({"target": "rare"}, "Only 3 row"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_mistakes_get_one_line(file, settings, message):
    path = file(table().assign(same=1, rare=pd.Series([1, 2, 3])))
    with pytest.raises(InputError, match=message) as caught:
        prepare(path, **{"target": "y"} | settings)
    assert "\n" not in str(caught.value)


def test_scores_importance_and_responses_match_the_truth(file):
    data = prepare(file(table(200)), "y")
    test = assessed(data, "bic")
    [(model, rows)], scores = test.parts, test.scores()
    y, predicted = data.y.iloc[rows], model.predict(data.X.iloc[rows]).prediction
    assert scores["rmse"] == pytest.approx(metrics.root_mean_squared_error(y, predicted))
    assert scores["nse"] == pytest.approx(metrics.r2_score(y, predicted))
    assert "network beats" in wording.comparison(test, assessed(data, "linear"))
    assert list(importance(data, test).index) == ["a", "kiln", "b"]
    curves = responses(data, model, ["a", "kiln"])
    assert np.std(curves["a"].y - curves["a"].index ** 2) < 0.1
    assert curves["kiln"].y["oil"] - curves["kiln"].y["gas"] == pytest.approx(1, abs=0.1)


def test_a_log_model_is_judged_by_the_logarithm_for_what_it_relies_on(file):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 300))
    data = prepare(file(pd.DataFrame({"a": a, "b": b, "y": np.exp(2 * a + b + noise / 100)})), "y")
    rises = importance(data, assessed(data, "linear"))
    assert rises.name == "rise in test RMSE of the logarithm"
    # Two draws of a unit normal input differ by the root of two.
    assert rises.to_dict() == pytest.approx({"a": 2 * 2**0.5, "b": 2**0.5}, rel=0.15)


@pytest.mark.slow
def test_an_equation_that_is_no_better_than_the_mean_says_so(file):
    frame = table(60)
    for y, warned in ((frame.y, False), (np.random.default_rng(1).normal(size=60), True)):
        found = Findings.of(prepare(file(frame.assign(y=y)), "y"), "bic")
        assert ("do not rely on it" in wording.printed(found)) == warned


def test_scores_for_classes_match_scikit_learn(file):
    data = prepare(file(table()), "kiln")
    test = assessed(data, "linear")
    rows, scores, rarest = test.rows, test.scores(), data.y.value_counts().index[-1]
    chances = rows.filter(like="p(")
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(rows.observed, chances))
    auc = metrics.roc_auc_score(rows.observed, chances, multi_class="ovr")
    [recall] = metrics.recall_score(rows.observed, rows.prediction, labels=[rarest], average=None)
    assert (scores["auc"], scores["recall"]) == pytest.approx((auc, recall))


@pytest.mark.parametrize("method", ["auto", "bic"])
def test_says_plainly_when_a_line_is_enough(file, method):
    frame = table()
    data = prepare(file(frame.assign(y=frame.a + np.sin(np.arange(80)))), "y")
    assert "does not" in wording.comparison(assessed(data, method), assessed(data, "linear"))


@pytest.mark.parametrize("target", ["$a_$", "<b>x</b>"])
def test_odd_names_stay_text(file, target):
    frame = table().rename(columns={"a": "=1+1", "y": "$a_$", "kiln": "<b>x</b>"})
    data = prepare(file(frame), target)
    test = assessed(data, "linear")
    rises = importance(data, test)
    with plt.style.context(STYLE):
        for figure in (
            plots.agreement(test),
            plots.reliability(test),
            plots.importance(rises),
            plots.responses(responses(data, test.parts[0][0], rises.index), target),
        ):
            figure.canvas.draw()  # as mathematics, $a_$ would raise
            plt.close(figure)
    assert {ax.get_xlabel() for ax in figure.axes} == set(data.X)


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    frame = pd.DataFrame({"=1+1": ["@x", "-1+1", "-2e3"], "y": [-1.5, 2, 3]})
    assert to_csv(frame) == "'=1+1,y\n'@x,-1.5\n'-1+1,2.0\n-2e3,3.0\n"


@pytest.mark.parametrize("seed", range(6))
def test_a_saved_model_predicts_the_same_for_every_row_in_order(
    file, tmp_path, seed, predict_files
):
    frame = table(40, seed)
    frame.loc[seed, "b"] = np.nan
    data = prepare(file(frame), ["y", "kiln"][seed % 2], seed=seed)
    model = fit(data, ["auto", "bic", "linear"][seed % 3])
    model.save(tmp_path / "out/model.json")
    new = table(9, seed + 1)
    new.loc[2, ["a", "y"]], new.loc[3, ["a", "y"]] = np.nan, 50
    expected = model.predict_table(new)
    assert load_model(tmp_path / "out/model.json").predict(new).equals(expected)
    found = predict_files(
        tmp_path / "out/model.json", file(new.iloc[:, ::-1].rename(columns=str.upper))
    )
    pd.testing.assert_frame_equal(found[expected.columns], expected)
    assert (found.filled[2], found.outside[3]) == (True, True)
    assert "1 empty cell" in " ".join(found.attrs["notes"])


def test_version_1_files_keep_their_predictions(predict_files):
    found = predict_files(FIXTURES / "model-v1.json", FIXTURES / "model-v1-rows.csv")
    # Worked from the rules in docs/model-file.md.
    assert found.prediction.tolist() == pytest.approx(
        [10, 10 + 2 * np.tanh(2) + 1.5, 10 + 2 * np.tanh(-1), 10 + 2 * np.tanh(4) + 1.5]
    )
    assert (found.upper - found.prediction).tolist()[0] == pytest.approx(2)
    assert found.outside.tolist() == [False, False, False, True]
    assert found.filled.tolist() == [False, False, True, False]


def test_predict_passes_other_columns_through_as_written(file, predict_files):
    rows = pd.DataFrame({"lower": ["007", "008"], "heat": [1, 2], "kiln": "gas"})
    found = predict_files(FIXTURES / "model-v1.json", file(rows))
    assert found["lower (given)"].tolist() == ["007", "008"]


def test_a_row_of_empty_cells_keeps_its_place(tmp_path, predict_files):
    (tmp_path / "new.csv").write_text('heat,kiln,note\n,,\n1,gas,"two\nlines"\n,,\n2,oil,\n\n')
    found = predict_files(FIXTURES / "model-v1.json", tmp_path / "new.csv")
    assert found.filled.tolist() == [True, False, True, False]


def test_predict_names_the_missing_column(file, predict_files):
    with pytest.raises(InputError, match="needs the column 'kiln'"):
        predict_files(FIXTURES / "model-v1.json", file(pd.DataFrame({"heat": [1, 2], "b": [3, 4]})))


@pytest.mark.slow
def test_predict_imports_nothing_heavy():
    code = (
        "import sys; from fewnodes import load_model;"
        "load_model(sys.argv[1]).predict_files(sys.argv[2:]);"
        "print({'sklearn', 'scipy', 'numba', 'matplotlib'} & set(sys.modules))"
    )
    files = [FIXTURES / "model-v1.json", FIXTURES / "model-v1-rows.csv"]
    assert subprocess.check_output([sys.executable, "-c", code, *files], text=True) == "set()\n"


def test_any_damage_gets_a_clear_error(tmp_path):
    whole = json.dumps(json.loads((FIXTURES / "model-v1.json").read_bytes())).encode()
    generator, path = np.random.default_rng(0), tmp_path / "model.json"
    damaged = [
        b"",
        b"[]",
        b"null",
        b"[" * 100_000,
        generator.bytes(99),
        whole.replace(b"10.0", b"11.0"),
    ]
    for at in generator.integers(len(whole), size=100):
        damaged += [whole[:at], whole[:at] + b"\0" + whole[at + 1 :]]
    for data in damaged:
        path.write_bytes(data)
        with pytest.raises(InputError, match="is damaged"):
            load_model(path)
    body = json.loads(whole)["body"]
    for key in body:  # a true checksum on a body that lacks a part
        rest = {k: v for k, v in body.items() if k != key}
        envelope = json.loads(whole) | {"body": rest, "sha256": modelfile.checksum(rest)}
        path.write_text(json.dumps(envelope))
        with pytest.raises(InputError, match="is damaged"):
            load_model(path)


def test_newer_and_absent_files(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        load_model(tmp_path / "model.json")
    (tmp_path / "model.json").write_text('{"format": "fewnodes-model", "version": 3}')
    with pytest.raises(InputError, match="version 3.*Upgrade"):
        load_model(tmp_path / "model.json")


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write_text(tmp_path / "model.json", "old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_text(tmp_path / "model.json", "new")
    assert (tmp_path / "model.json").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 1


def test_one_new_row_reads_as_it_did_in_training(tmp_path, predict_files):
    frame = table(60).assign(a=np.arange(60) * 100 - 2000, share=np.arange(60) % 17)
    frame.loc[[3, 9], "b"] = -200
    lines = [
        f"{r.a:,};{r.b};{r.share}%;{r.y}".translate(str.maketrans(",.", ".,"))
        for r in frame.itertuples()
    ]
    (tmp_path / "all.csv").write_text(
        "\n".join(["Kiln;Two;of;May", "น้ำ;b;share;y", *lines]), "cp874"
    )
    data = prepare(tmp_path / "all.csv", "y", options=Options(header_line=2, encoding="cp874"))
    model = fit(data, "linear")
    model.save(tmp_path / "model.json")
    rows = {
        "1.200;2;5%": [1200, 2, 5],
        "-999;-200;5": [-999, np.nan, 5],
        "0;-9999;": [0, None, None],
        "0;2;0,5%": [0, 2, 0.5],
        "0;2;0": [0, 2, 0],
    }
    for row, values in rows.items():
        (tmp_path / "new.csv").write_text(f"น้ำ;b;share\n{row}\n", "cp874")
        found = predict_files(tmp_path / "model.json", tmp_path / "new.csv")
        expected = model.predict(pd.DataFrame([values], columns=list(data.X), dtype=float))
        assert found.prediction.tolist() == pytest.approx(expected)
    (tmp_path / "new.csv").write_text("น้ำ;b;share\n1;2;5 mm\n", "cp874")
    with pytest.raises(InputError, match="in mm, but was in % in training"):
        predict_files(tmp_path / "model.json", tmp_path / "new.csv")
    (tmp_path / "new.csv").write_text("น้ำ;b;share\n1;2;0,05\n", "cp874")
    with pytest.raises(InputError, match="0.05 in line 2 may mean 0.05% or 5%"):
        predict_files(tmp_path / "model.json", tmp_path / "new.csv")


def test_a_unit_may_follow_a_no_break_space_as_in_french(tmp_path):
    rows = [f"{n},5\xa0%;{n}\u202f200\xa0kg;{n}" for n in (1, 2, 3)]
    (tmp_path / "mixes.csv").write_text("\n".join(["ash;load;y", *rows]), "utf-8")
    assert read_table(tmp_path / "mixes.csv").iloc[1].tolist() == [2.5, 2200, 2]


def test_fractions_among_percentages_are_refused(tmp_path):
    path = tmp_path / "mixes.csv"
    path.write_text("ash,y\n19%,1\n5%,2\n8%,3\n0,4\n0.23,5\n")
    with pytest.raises(InputError, match="0.23 in line 6 may mean 0.23% or 23%"):
        read_table(path)
    rows = [f"{n}%,1" if n < 20 else f"{n / 100},1" for n in range(5, 60)]
    path.write_text("\n".join(["ash,y", *rows]))
    with pytest.raises(InputError, match="may mean 0.2% or 20%"):
        read_table(path)
    path.write_text("ash,y\n19%,1\n5%,2\n8%,3\n12,4\n0.5,5\n")
    assert read_table(path).ash.tolist() == [19, 5, 8, 12, 0.5]


def test_a_version_1_model_still_takes_a_percentage_as_a_fraction(tmp_path, predict_files):
    book = openpyxl.Workbook()
    book.active.append(["heat", "kiln"])
    book.active.append([0.5, "gas"])
    book.active["A2"].number_format = "0%"
    book.save(tmp_path / "new.xlsx")
    modelfile.save_model(old := load_model(FIXTURES / "model-v1.json"), tmp_path / "v2.json")
    expected = old.predict(pd.DataFrame({"heat": [0.5], "kiln": "gas"})).prediction
    for path in (FIXTURES / "model-v1.json", tmp_path / "v2.json"):
        assert predict_files(path, tmp_path / "new.xlsx").prediction.equals(expected)


def test_a_column_read_as_text_stays_text_in_an_estimator(file):
    frame = read_table(file(table().assign(zip=10_000 + np.arange(80) % 12)), text=["zip"])
    model = NetworkRegressor("linear").fit(frame[["a", "zip"]], frame.y)
    assert len(model.predictor_.encoding.columns[1].levels) == 12


def test_a_version_1_model_knows_only_the_codes_that_it_was_trained_with(tmp_path, predict_files):
    heats = [*range(1, 20), -200, -200, -9999]
    pd.DataFrame({"heat": heats, "kiln": "gas"}).to_csv(tmp_path / "new.csv", index=False)
    found = predict_files(FIXTURES / "model-v1.json", tmp_path / "new.csv")
    assert found.filled.tolist() == [heat == -9999 for heat in heats]
