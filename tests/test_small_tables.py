"""Small, skewed, designed and faulty tables, all simulated, with what their owner should get."""

import threading
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from threadpoolctl import threadpool_info, threadpool_limits

from fewnodes import InputError, NetworkRegressor, load_model, read_table
from fewnodes.criteria import rmse
from fewnodes.models.inputs import why_useless
from fewnodes.models.model import band_level, error_band
from fewnodes.models.table import faults, layouts, wording
from fewnodes.models.table.assessment import Assessment, fit, widened
from fewnodes.models.table.dataset import prepare
from fewnodes.models.table.findings import Findings
from fewnodes.models.times import as_date, as_days, date_order
from fewnodes.models.trainers.blas import one_thread
from fewnodes.models.trainers.wide import Wide
from fewnodes.plots import fonts
from fewnodes.running.commands import _default_folder
from fewnodes.running.page import new_exporter, rendered

TABLES = Path(__file__).with_name("fixtures") / "tables"


def table(name, target):
    X = read_table(TABLES / name)
    return X, X.pop(target)


def uniform(rows, columns, seed=0):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.uniform(-1.5, 1.5, (rows, columns))).add_prefix("x")
    return X, generator.normal(size=rows)


@pytest.fixture
def prepared(tmp_path):
    def read(frame, target="y", **options):
        frame.to_csv(tmp_path / "table.csv", index=False)
        return prepare(tmp_path / "table.csv", target, **options)

    return read


@pytest.mark.slow
def test_a_life_is_modelled_by_its_logarithm_and_noise_is_dropped():
    found = Findings.of(prepare(TABLES / "fatigue.csv", "Cycles"), "bic")
    rows = found.test.rows
    assert found.saved.log and (rows.lower > 0).all()
    assert (rows.miss / rows.observed).abs().median() < 0.23
    assert list(found.model.left_out_) == ["Humidity"]
    assert (len(rows), found.model.n_rows_) == (90, 90)  # all are scored, and all are trained on
    score = found.score("rmse")
    assert score.low < score.value == pytest.approx(rmse(rows.miss)) and score.value < score.high
    assert found.sizes.unseen[1] < found.sizes.unseen[0]
    assert "is that same model" in " ".join(wording.verdict(found))
    assert "logarithm of 'Cycles'" in wording.methods(found)
    shown = layouts.scores(found).to_string() + layouts.sizes(found).to_string()
    assert not {"nse", "True", "False", "nan", "NaN"} & set(shown.split())


def test_a_skewed_target_with_even_errors_keeps_its_scale():
    X, noise = uniform(80, 1)
    X = np.exp(2 * X)
    assert not NetworkRegressor("linear").fit(X, 1 + X.x0 + noise / 10).predictor_.log


def test_a_count_gets_no_negative_prediction_or_bound():
    X, _ = uniform(80, 1)
    counts = np.random.default_rng(0).poisson(np.exp(2 * X.x0))
    found = NetworkRegressor("linear").fit(X, counts).predict_table(X)
    assert found.prediction.min() == found.lower.min() == 0


@pytest.mark.parametrize("method", ["auto", "bic"])
def test_a_designed_experiment_is_fitted_as_by_a_quadratic(method):
    X, y = table("ccd.csv", "Yield")
    peer = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(X, y)
    grid = pd.DataFrame([200, 30, 7] + uniform(500, 3)[0].to_numpy() * [20, 10, 1], columns=list(X))
    found = NetworkRegressor(method).fit(X, y).predict(grid)
    assert rmse(found - peer.predict(grid)) < 0.7  # which is the spread of the replicates
    assert peer.predict(grid)[found.argmax()] > peer.predict(grid).max() - 0.3


def test_the_centre_of_a_design_is_never_held_out_whole():
    data = prepare(TABLES / "ccd.csv", "Yield")
    [trial], centre = data.trials, (data.X == [200, 30, 7]).all(axis=1).to_numpy()
    assert all(centre[train].any() for train, _ in trial.folds)


@pytest.mark.parametrize(("method", "useful"), [("auto", 60), ("bic", 60), ("bic", 2)])
@pytest.mark.slow
def test_a_wide_table_does_no_worse_than_the_baseline(method, useful):
    X, noise = uniform(540, 60)
    y = X.iloc[:, :useful].sum(axis=1) / useful**0.5 + noise / 3
    ours, line = (NetworkRegressor(m).fit(X[:40], y[:40]) for m in (method, "linear"))
    errors = [rmse(model.predict(X[40:]) - y[40:]) for model in (ours, line)]
    assert errors[0] < (1.02 if useful == 60 else 0.7) * errors[1]


@pytest.mark.slow
def test_bic_drops_noise_and_keeps_an_input_with_no_linear_effect(tmp_path):
    right = 0
    for seed in range(10):
        X, noise = uniform(80, 4, seed)
        model = NetworkRegressor("bic", seed, 1).fit(X, X.x0 + X.x1**2 + noise / 5)
        right += list(model.left_out_) == ["x2", "x3"]
    assert right >= 9
    model.save(tmp_path / "model.json")
    needed = X.drop(columns=list(model.left_out_))
    assert load_model(tmp_path / "model.json").predict(needed).equals(model.predict_table(X))


def test_nodes_fixes_the_size():
    X, noise = uniform(40, 2)
    for nodes, shape in {0: "2-1", 3: "2-3-1"}.items():
        [network] = NetworkRegressor(nodes=nodes).fit(X, X.x0 + noise).predictor_.networks
        assert network.shape == shape
    for wrong in ({"nodes": -1}, {"nodes": 2.5}, {"nodes": 999}, {"nodes": 2, "method": "ga"}):
        with pytest.raises(InputError, match="nodes"):
            NetworkRegressor(**wrong).fit(X, noise)


@pytest.mark.parametrize("rows", [10, 19, 45])
def test_intervals_hold_the_level_that_they_state(rows):
    draws = np.random.default_rng(0).normal(size=(2000, rows + 1))
    bands = [error_band(np.zeros(rows), own[1:])[0] for own in draws]
    held = np.mean(
        [low <= own[0] <= high for (_, low, high), own in zip(bands, draws, strict=True)]
    )
    assert band_level(rows) - 0.02 < held < band_level(rows) + 0.04


def test_few_rows_state_a_lower_level():
    X, noise = uniform(11, 1)
    notes = NetworkRegressor("linear").fit(X, noise).predict_table(X).attrs["notes"]
    assert "only 83%" in notes[-1]


def test_intervals_that_fail_their_test_are_widened_until_they_hold(prepared):
    X, noise = uniform(300, 1)
    data, rows = prepared(X.assign(y=X.x0 + noise)), np.arange(300)
    model = fit(data, "linear").predictor_
    assert Assessment(data, [(model, rows)], rows).stretch() == 1
    assert Assessment(data, [(widened(model, 0.5), rows)], rows).stretch() == pytest.approx(2, 0.1)


def test_the_verdict_on_unequal_classes_gives_recall_beside_guessing():
    found = Findings.of(prepare(TABLES / "weld.csv", "result"), nodes=0)
    rows, headline = found.test.rows, wording.verdict(found)[0]
    caught = ((rows.observed == "fail") & (rows.prediction == "fail")).sum()
    assert f"finds {caught} of 23 'fail'" in headline and "AUC is 0.8" in headline
    assert "always guessing 'pass' is right for 92%" in headline


def test_a_recall_from_four_rows_has_a_wide_range(prepared):
    X, _ = uniform(80, 1)
    recall = Findings.of(prepared(X.assign(y=X.index < 4)), nodes=0).score("recall")
    assert list(recall) == pytest.approx([0, 0, 1 - 0.025**0.25])


def test_time_carries_drift_and_the_test_lies_later(tmp_path, predict_files):
    data = prepare(TABLES / "dates.xlsx", "Yield")
    for train, test in data.trials[0].folds:
        assert data.X.Date.iloc[train].max() < data.X.Date.iloc[test].min()
    fit(data).save(tmp_path / "model.json")
    (tmp_path / "new.csv").write_text("Date,T,P\n2025-10-08,200,3\n2027-01-01,200,3\n")
    found = predict_files(tmp_path / "model.json", tmp_path / "new.csv")
    assert found.prediction[0] == pytest.approx(54, abs=1)
    assert found.outside.tolist() == [False, True]


def test_time_is_found_backwards_out_of_order_or_outside_the_inputs(prepared):
    frame = read_table(TABLES / "dates.xlsx")
    for data in (prepared(frame[::-1], "Yield"), prepared(frame, "Yield", inputs=["T", "P"])):
        assert data.trials[0].rows == "later rows"
    shuffled = prepared(frame.sample(frac=1, random_state=0), "Yield")
    assert [trial.name for trial in shuffled.trials] == ["test", "later rows"]


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%y-%m-%d", "%Y%m%d", "%d %b %Y"]
)
def test_one_date_reads_as_it_did_among_many(form):
    days = pd.date_range("2024-12-20", periods=30)
    written = pd.Series(days.strftime(form))
    order = date_order(written)
    alone = [as_date(as_days(written[[i]], order).item()) for i in (0, 14)]
    assert alone == ["2024-12-20", "2025-01-03"]


def test_times_of_day_months_and_a_stray_word():
    cells = pd.Series(["1900-03-01 06:00", "1900-03-01 6:00 PM", None, "1900-04"], name="when")
    assert as_days(cells, "ymd") == pytest.approx([61.25, 61.75, np.nan, 92], nan_ok=True)
    assert as_days(pd.Series(pd.to_datetime(["1900-03-01 12:00"])), "ymd") == [61.5]
    with pytest.raises(InputError, match="'when' holds dates, but 'soon'"):
        as_days(cells.fillna("soon"), "ymd")


@pytest.mark.parametrize(("no", "yes"), [(None, "x"), (np.nan, 1.0), (False, True), (None, True)])
def test_ticks_and_booleans_are_two_levels_however_they_are_spelt(no, yes):
    X, y = table("tick.csv", "y")
    X["treated"] = [yes if ticked else no for ticked in X.treated.notna()]
    model = NetworkRegressor("linear").fit(X, y)
    new = X.iloc[[0] * 5].assign(treated=pd.array([no, 0, yes, 1, "TRUE"], object))
    found = model.predict_table(new)
    assert (found.prediction - found.prediction.iloc[0]).tolist() == pytest.approx(
        [0, 0, 5, 5, 5], abs=0.1
    )
    assert not found.filled.any() and not found.outside.any()


@pytest.mark.parametrize("mark", ["1.000", "2,500", "5%", "2,50 kg", "$5"])
def test_a_number_among_blanks_is_a_tick_in_files(mark, tmp_path):
    sep, decimal = ";," if "," in mark else ",."
    (X, noise), path = uniform(30, 1), tmp_path / "table.csv"
    frame = X.assign(added=np.where(noise > 0, mark, ""), y=X.x0 + 5 * (noise > 0))
    frame.to_csv(path, index=False, sep=sep, decimal=decimal, float_format="%.3f")
    found = fit(prepare(path, "y"), "linear").predictor_.predict_files([path])
    assert found.prediction.tolist() == pytest.approx(frame.y.tolist(), abs=0.01)


def test_several_marks_are_one_tick():
    X = pd.DataFrame({"done": ["x", None, "X", "", "✓", None] * 3})
    found = NetworkRegressor("linear").fit(X, [5, 1] * 9).predict_table(X)
    assert found.prediction.tolist() == pytest.approx([5, 1] * 9) and not found.filled.any()


def test_a_tick_is_no_gap_and_can_be_the_target():
    data = prepare(TABLES / "tick.csv", "y")
    assert not [note for note in data.notes if note.kind in ("missing", "filled")]
    assert prepare(TABLES / "tick.csv", "treated").y.value_counts()["(empty)"] == 102


@pytest.mark.parametrize(
    ("values", "constant"),
    [
        ([0.3, 0.1 + 0.2], True),
        ([0.3, float(np.float32(0.3))], True),
        ([0, 0.1 + 0.2 - 0.3, 1 - 0.9 - 0.1], True),
        ([1.6e-19, 3.2e-19], False),
        ([1e-15, 2e-15], False),
        ([1_700_000_000, 1_700_000_001], False),
    ],
)
def test_only_rounding_dust_counts_as_constant(values, constant):
    assert bool(why_useless(pd.Series(values * 5, name="ratio"))) == constant


def test_a_mix_at_several_ages_is_also_scored_whole(prepared):
    X, noise = uniform(30, 2)
    frame = X.assign(y=noise).merge(pd.DataFrame({"age": [3, 7, 28]}), how="cross")
    usual, new = prepared(frame.assign(y=frame.y + frame.age)).trials
    assert "'age'" in new.how and new.name == "new settings"
    assert all(set(train // 3).isdisjoint(test // 3) for train, test in new.folds)
    assert len(prepared(X.assign(y=noise)).trials) == 1


def test_a_slipped_cell_is_named_and_does_no_harm():
    data = prepare(TABLES / "outlier.csv", "y")
    assert [note.text[:30] for note in data.cautions] == ["Dropped line 8: its 'a', 1e+09"]
    X, y = table("outlier.csv", "y")
    with pytest.warns(UserWarning, match="data row 7"):
        model = NetworkRegressor("linear").fit(X, y)
    assert np.array_equal(model.predict(X), fit(data, "linear").predict(X))


@pytest.mark.parametrize("seed", range(5))
def test_slipped_points_are_found_and_long_tails_are_not(seed):
    X, noise = uniform(60, 3, seed)
    X, y = X + 5, (20 + 3 * X.x0 + noise / 2).rename("y")
    slipped = X.assign(x1=X.x1.mask(X.index == 3, 10 * X.x1))
    assert [s[:2] for s in faults.slips(slipped, y.mask(y.index == 9, y / 10))] == [
        (3, "x1"),
        (9, "y"),
    ]
    assert not faults.slips(X.assign(x2=np.exp(2 * noise)), y)
    assert not faults.slips(slipped, y + 10 * slipped.x1)  # the target follows, so both are real


@pytest.mark.parametrize("power", [0.8, -1.5])
@pytest.mark.parametrize("seed", range(5))
def test_the_ends_of_a_power_law_are_kept_and_its_slips_are_found(power, seed):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame({"area": generator.lognormal(5, 1, 800), "rain": generator.uniform(1, 3, 800)})
    y = (X.area**power * X.rain**1.5 * generator.lognormal(0, 0.2, 800)).rename("flood")
    assert not faults.slips(X, y)
    assert [slip.row for slip in faults.slips(X, y.mask(y.index == 0, 1000 * y))] == [0]


@pytest.mark.parametrize("seed", range(5))
def test_the_largest_load_is_kept_among_loads_of_zero(seed):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame({"flow": [0.5, 1, 205, *generator.lognormal(2, 0.8, 57)]})
    y = (0.05 * X.flow**1.8 * generator.lognormal(0, 0.3, 60)).round().rename("load")
    assert y.min() == 0 and not faults.slips(X, y)


@pytest.mark.parametrize("factor", [-1, 0.001, 1000])
def test_a_slipped_sign_or_point_on_a_rating_curve_is_found(factor):
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"stage": [1, *generator.lognormal(0, 0.5, 59)]})
    y = (12 * X.stage**1.8 * generator.lognormal(0, 0.06, 60)).rename("flow")
    assert [slip.row for slip in faults.slips(X, y.mask(y.index == 0, factor * y))] == [0]


def test_the_ends_of_a_heavy_tail_are_kept():
    X, _ = uniform(2000, 2)
    returns = pd.Series(stats.t.ppf((np.arange(2000) + 0.5) / 2000, df=4), name="return")
    assert not faults.slips(X, returns)


def test_an_extreme_dose_that_saturates_the_response_is_kept():
    X, noise = uniform(40, 2)
    dose = (3 * X.x0 + 5).mask(X.index == 7, 1000)
    X, y = X.assign(x0=dose), 100 * dose / (dose + 3) + noise
    assert not faults.slips(X, y)
    assert [slip.row for slip in faults.slips(X, y.mask(y.index == 7, 60))] == [7]


def test_a_runaway_is_kept_where_the_inputs_point_to_it():
    X, noise = uniform(40, 2)
    y, (middle, top) = (5 + X.x0 + noise / 5).rename("y"), X.x0.argsort().iloc[[20, -1]]
    assert not faults.slips(X, y.mask(y.index == top, 80))
    for row, value in ((middle, 80), (top, 1e6), (top, -80)):
        assert [slip.row for slip in faults.slips(X, y.mask(y.index == row, value))] == [row]


def test_the_extreme_readings_of_a_rare_class_are_kept(prepared):
    X, _ = uniform(60, 2)
    X.loc[[3, 4], "x0"] = X.loc[9, "x1"] = 90
    data = prepared(X.assign(y=np.where(X.x0 > 50, "fail", "pass")))
    assert set(X.index) - set(data.X.index) == {9}


def test_a_precise_instrument_is_no_copy_but_a_rounded_conversion_is(prepared):
    X, noise = uniform(40, 2)
    y = (20 + 10 * X.x0).round(2)
    sensors = {"fine": (y / 10 + noise / 200).round(4), "coarse": y + X.x1}
    data = prepared(pd.DataFrame(sensors | {"psi": (y * 14.5038).round(), "y": y}))
    assert list(data.X) == ["fine", "coarse"]


def test_a_reading_whose_limit_sets_the_class_is_named(prepared):
    X, noise = uniform(60, 2)
    [caution] = prepared(X.assign(y=X.x0 > 0.5)).cautions
    assert caution.text.startswith("'x0' repeats")
    assert not prepared(X.assign(y=X.x0 + noise > 0.5)).cautions


@pytest.mark.parametrize(("name", "least"), [("Air (°C)", -4), ("ΔV", -4), ("mass", 0)])
def test_a_signed_quantity_may_be_predicted_below_zero(name, least):
    X = pd.DataFrame({"height": np.arange(20.0)})
    y = (20 - X.height + np.sin(9 * X.height) / 9).rename(name)
    found = NetworkRegressor("linear").fit(X, y).predict_table(X.head(1) + 24)
    assert found.prediction[0] == pytest.approx(least, abs=0.2)
    assert found.upper[0] > found.prediction[0]
    assert ("Raised 1 prediction" in found.attrs["notes"][-1]) == (least == 0)


def test_a_count_of_cycles_is_an_input_and_one_of_runs_is_not(prepared):
    X, noise = uniform(40, 1)
    assert list(prepared(X.assign(run=range(40), cycle=range(1, 41), y=noise)).X) == ["x0", "cycle"]


def test_readings_that_tie_by_chance_are_not_related_rows(prepared):
    X, noise = uniform(60, 2)
    assert len(prepared(X.assign(x1=X.x1.round(1), y=noise)).trials) == 1


def test_a_copy_of_the_target_is_left_out_unless_it_may_be_the_cause(prepared):
    data = prepare(TABLES / "leak.csv", "y")
    assert "y_copy" not in data.X and "'y_copy': it repeats the target" in data.cautions[0].text
    named = prepare(TABLES / "leak.csv", "y", ["a", "y_copy"])
    assert "y_copy" in named.X and "repeats the target" in named.cautions[0].text
    X, noise = uniform(40, 2)
    assert "x0" in prepared(X.assign(y=2 * X.x0)).X
    assert "other" not in prepared(X.assign(y=np.exp(y := X.x0 + noise / 3), other=y)).X
    assert "code" not in prepared(X.assign(y=noise > 0, code=(noise > 0) * 7)).X


def test_outside_marks_odd_combinations_and_holes_but_few_ordinary_rows():
    X, noise = uniform(1200, 2)
    X = X.assign(x1=X.x0**2 + noise / 20)  # the rows lie along a curve
    model = NetworkRegressor("linear").fit(X[:200], X.x0[:200] + noise[:200])
    found = model.predict_table(pd.DataFrame({"x0": [1, 0, 1.4], "x1": [1, 1.5, 0.1]}))
    assert found.outside.tolist() == [False, True, True]
    assert "no training row combines" in found.attrs["notes"][0]
    outside = model.predict_table(X).outside
    assert not outside[:200].any() and outside[200:].mean() < 0.06
    assert not replace(model.predictor_, region=None).predict(X.assign(x1=1)[:200]).outside.any()


def test_the_wide_networks_gradient_and_weights():
    x, y = uniform(30, 4)
    x, kinds = x.to_numpy(), np.array([0, 0, 1, 2])
    wide = Wide.random(np.array([[1, 0], [0, 1], [1, 0], [1, 1]]), kinds, (0, 0))
    settings = wide.prior[0] + 0.3
    slope = approx_fprime(settings, lambda own: wide.cost(own, x, y)[0])
    assert wide.cost(settings, x, y)[1] == pytest.approx(slope, abs=1e-5)
    basis, (nodes, line) = wide.basis(settings, x), wide.networks(settings, x, y)
    ridge = np.linalg.solve(
        basis.T @ basis + np.exp(2 * settings[0]) * np.eye(basis.shape[1]), basis.T @ y
    )
    assert (nodes.predict(x[:, :2]) + line.predict(x))[:, 0] == pytest.approx(basis @ ridge)


def test_overlapping_fits_leave_blas_as_it_was():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    entered, leave = threading.Event(), threading.Event()

    def second():
        with one_thread():
            entered.set()
            leave.wait()

    with threadpool_limits(2, user_api="blas"):
        before, other = threads(), threading.Thread(target=second)
        with one_thread():  # the first to begin is the first to end
            other.start()
            entered.wait()
            during = threads()
        leave.set()
        other.join()
        assert (during, threads()) == ({1}, before)


def test_two_targets_never_share_a_default_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plus, minus = (_default_folder("cells", target) for target in ("CD4+", "CD4-"))
    assert plus == Path("out/cells-CD4-") != minus
    assert [_default_folder("cells", target) for target in ("CD4-", "CD4+")] == [minus, plus]


def test_no_warning_lands_in_the_page():
    streams = {"stderr": "/home/me/x.py: UserWarning", "stdout": "an answer"}
    outputs = [nbformat.v4.new_output("stream", name=k, text=v) for k, v in streams.items()]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=outputs)])
    page = rendered(notebook, new_exporter())
    assert "an answer" in page and "/home" not in page


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("name", ["ความเค้น", "温度"])
def test_a_label_finds_an_installed_font(name):
    figure, ax = plt.subplots()
    ax.set_xticks([0], [name])
    plt.close(figure)
    if not fonts.find_fonts(figure):
        pytest.skip("no installed font has these letters")
    figure.canvas.draw()
