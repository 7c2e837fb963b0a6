"""Training and testing a forecaster. Daily use is in test_forecast_daily.py."""

from pathlib import Path

import hydroeval
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import norm
from sklearn.linear_model import LinearRegression
from sklearn.metrics import brier_score_loss, mean_pinball_loss

from fewnodes import Forecaster, InputError, bic
from fewnodes.data import shipped
from fewnodes.models.river import skill, wording
from fewnodes.models.river.baselines import climatology
from fewnodes.models.river.blend import PULL, best_shares
from fewnodes.models.river.screening import Screen
from fewnodes.plots import rivers

RIVER = shipped.load("juniata")["1985":"1989"]
BOUNDS = ["prediction", "lower", "upper", "median"]
FULL = {"leads": [3, 1], "nodes": [16], "known_ahead": "Rainfall", "thresholds": [200]}


def fit(record, **settings):
    quick = {"target": "discharge", "nodes": [8], "members": 2}
    return Forecaster(**quick | settings).fit(record)


def series(values):
    return pd.Series(values, pd.date_range("2000", periods=len(values)), dtype=float)


def said(forecaster, lead=1):
    return wording.sentence(lead, skill.by_model(forecaster.metrics()).loc[lead])


@pytest.fixture(scope="module")
def fitted():
    return fit(RIVER, target="Discharge", **FULL)


@pytest.mark.slow
def test_altering_the_future_changes_no_earlier_forecast(fitted):
    for day in (fitted.test_from_, pd.Timestamp("1989-07-01")):
        altered = RIVER.copy()
        altered[day:] = np.random.default_rng(0).permutation(altered[day:]) * 3
        altered.iloc[-5] = 1e6
        other = fit(altered, **FULL)
        assert other.tested_model_.to_dict() == fitted.tested_model_.to_dict()
        ours, theirs = (f.test_ for f in (fitted, other))
        pd.testing.assert_frame_equal(ours[ours.index < day], theirs[theirs.index < day])
        blind = ["past_only", "ar2", "persistence", "climatology"]  # they read no coming rain
        ours, theirs = (test.loc[test.issued < day, blind] for test in (ours, theirs))
        assert len(ours) >= 2
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-12)


def test_the_test_is_the_last_fifth_or_starts_on_the_given_day(fitted):
    assert fitted.test_from_ == RIVER.index[len(RIVER) * 4 // 5]
    days = fit(RIVER, test_from="1988-01-01", leads=2).test_
    assert (days.issued.iloc[0], days.index[0]) == tuple(
        pd.to_datetime(["1987-12-31", "1988-01-02"])
    )
    assert list(days.observed) == list(RIVER.discharge["1988-01-02":])
    assert list(days.persistence) == list(RIVER.discharge["1987-12-31":"1989-12-29"])


def test_the_saved_model_learns_the_test_days_too(fitted):
    days = fitted.test_.query("lead == 3")
    again = fitted.predict(RIVER).query("lead == 3").set_index("date").prediction[days.index]
    assert ((again - days.observed) ** 2).sum() < 0.8 * ((days.network - days.observed) ** 2).sum()


def test_the_network_beats_the_baselines_with_honest_intervals(fitted):
    table = skill.by_model(fitted.metrics())
    assert table.nse[1].drop(["median", "past_only"]).idxmax() == "network"
    assert table.rmse[3, "network"] < 0.9 * table.rmse[3, "past_only"]
    assert f"past alone, NSE is {table.nse[3, 'past_only']:.3f}" in said(fitted, 3)
    assert "at every lead" in wording.verdict(table) and table.days[1].nunique() == 1
    assert table.loc[(1, "network"), ["coverage_low", "coverage_high"]].between(0.8, 0.98).all()
    days = fitted.test_
    missed_low, missed_high = days.observed < days.lower, days.observed > days.upper
    assert 0.01 < missed_low.mean() < 0.12 and 0.01 < missed_high.mean() < 0.12
    assert 0.35 < (days.observed < days["median"]).mean() < 0.65
    width = (days.upper - days.lower).groupby(days.high).median()
    assert width[True] > 2 * width[False]


def test_the_distribution_is_that_of_a_simulated_river_with_known_noise():
    noise, logs = np.random.default_rng(0).normal(0, 0.2, 5000), [0.0]
    for step in noise:
        logs.append(0.8 * logs[-1] + step)
    days = fit(np.exp(series(logs)).to_frame("discharge"), thresholds=1.2).test_
    for name, z in {"lower": -1.645, "median": 0, "upper": 1.645}.items():
        truth = days.persistence**0.8 * np.exp(0.2 * z)
        assert np.log(days[name] / truth).abs().mean() < 0.04
    chance = norm.sf(np.log(1.2), 0.8 * np.log(days.persistence), 0.2)
    assert (days["p(>1.2)"] - chance).abs().mean() < 0.04


def test_ar2_matches_scikit_learn(fitted):
    flow, cut = RIVER.discharge.to_numpy()[1:], len(RIVER) * 4 // 5 - 1
    x = np.column_stack([flow[1:-1], flow[:-2]])
    expected = LinearRegression().fit(x[: cut - 2], flow[2:cut]).predict(x[cut - 2 :])
    assert np.allclose(fitted.test_.query("lead == 1").ar2, expected.clip(0))


def test_climatology_is_the_mean_of_a_month_about_the_date():
    usual = climatology(series(range(1, 101)))  # 1 January to 9 April
    assert (usual[49], usual[364], usual[200]) == (50, 8, 50.5)


def test_a_blend_has_the_shares_that_a_general_optimiser_finds():
    errors = np.random.default_rng(0).normal(size=(200, 3)) @ [[2, 1, 3], [0, 1, 0], [0, 0, 1]]
    least = np.linalg.norm(errors, axis=0).min()

    def loss(shares):
        return np.sum((errors @ shares / least) ** 2) + PULL**2 * np.sum((shares - [1, 0, 0]) ** 2)

    whole = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
    expected = minimize(loss, [1, 0, 0], bounds=[(0, 1)] * 3, constraints=whole, tol=1e-12).x
    assert best_shares(errors) == pytest.approx(expected, abs=1e-5)


def test_measures_match_hydroeval_and_scikit_learn(fitted):
    days, ours = fitted.test_.query("lead == 1"), skill.by_model(fitted.metrics()).loc[1, "network"]
    pair = days.network.to_numpy(), days.observed.to_numpy()
    for name, sign in {"nse": 1, "kge": 1, "rmse": 1, "pbias": -1}.items():
        expected = sign * hydroeval.evaluator(getattr(hydroeval, name), *pair).flat[0]
        assert ours[name.removeprefix("p")] == pytest.approx(expected)
    ends = {"lower": 0.05, "upper": 0.95}
    pinball = sum(mean_pinball_loss(days.observed, days[n], alpha=a) for n, a in ends.items())
    assert ours.interval_score == pytest.approx(20 * pinball)
    passed = days.observed > 200
    usual = brier_score_loss(passed, [passed.mean()] * len(days))
    brier_skill = 1 - brier_score_loss(passed, days["p(>200)"]) / usual
    assert ours["brier_skill(>200)"] == pytest.approx(brier_skill) and brier_skill > 0.6


def test_measures_by_hand():
    found = skill.scores(series([1, 2, 4]), series([1, 2, 5]), series([1, 1, 2]))
    expected = {"nse": 0.785714, "bias": 100 / 7, "peak_error": 25, "skill": 0.8, "mae": 1 / 3}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    days = pd.DataFrame({"observed": [9, 9, 9, 5, 1, 1], "p(>5)": [1, 0.5, 0.4, 0.9, 0.6, 0]})
    found = skill.warning_scores(days, 5)
    assert (found["hits"], found["misses"], found["false_alarms"]) == (2, 1, 2)


def test_a_bad_forecast_is_called_bad():
    days = pd.DataFrame({"observed": [1.0, 3] * 5, "lead": 1}, series(range(10)).index)
    errors = {"network": 1.33, "persistence": 1, "linear": 2, "ar2": 2, "climatology": 2}
    days = days.assign(**{name: days.observed + error for name, error in errors.items()})
    marks = ["high", "low_forecast", "flood_forecast", "flood_observed", "filled"]
    days = days.assign(lower=2, upper=4, **dict.fromkeys(marks, False))
    table = skill.by_model(skill.metrics(days, []))
    assert "do not rely" in wording.verdict(table)
    for words in ("worse than", "77% more squared error", "too much water", "holds only 50%"):
        assert words in wording.sentence(1, table.loc[1])


def test_a_test_period_that_never_varies_is_undefined_with_the_reason():
    record = RIVER[:600].copy()
    record.iloc[470:] = 0
    assert "do not vary" in said(fit(record))


def test_a_random_walk_falls_back_on_persistence_and_is_said_to_have_no_skill():
    walk = series(np.random.default_rng(0).normal(size=1500).cumsum())
    found = fit(walk.to_frame("discharge"))
    assert found.tested_model_.outlooks[0].shares[0] < 0.6 and "no real gain" in said(found)


def test_only_a_river_that_has_run_backward_gets_negative_forecasts():
    shifted = RIVER[:800].assign(discharge=RIVER.discharge - 60)
    assert fit(shifted).predict(shifted).prediction.min() < -30
    dry = shifted.clip(0)
    found = fit(dry, thresholds=[-1, 0]).predict(dry)
    assert found[BOUNDS].min(axis=None) == 0 and found["p(>-1)"].min() == 1
    stays_dry = found[(dry.discharge.rolling(10).max() == 0)[found.issued].to_numpy()]
    assert stays_dry["median"].median() == 0 and stays_dry["p(>0)"].median() < 0.2


def test_units_change_nothing():
    metric, imperial = fit(RIVER[:800]), fit(RIVER[:800] * [1 / 25.4, 35.3147])
    pd.testing.assert_frame_equal(metric.candidates_, imperial.candidates_, rtol=1e-4)
    assert np.allclose(metric.test_.network * 35.3147, imperial.test_.network, rtol=1e-4)
    assert np.allclose(metric.test_.upper * 35.3147, imperial.test_.upper, rtol=1e-4)


def test_impossible_readings_are_named_and_train_as_gaps():
    wrecked, holed = RIVER[:800].copy(), RIVER[:800].copy()
    for row, column, value in [(200, 1, 1e6), (300, 0, 5000), (400, 1, -5), (700, 1, 88888)]:
        wrecked.iloc[row, column], holed.iloc[row, column] = value, np.nan
    found = fit(wrecked, test_from="1986-10-01")
    pd.testing.assert_frame_equal(found.test_, fit(holed, test_from="1986-10-01").test_)
    assert "'discharge' of 1e+06 on 1985-07-20, -5 on 1986-02-05, 88888 on" in found.notes_[0]


@pytest.mark.slow
def test_bic_gives_one_network_in_the_users_terms_beside_the_default():
    record = RIVER[:800]
    found = fit(record, method="bic", leads=2)
    [model], [chosen] = found.model_.predictors, found.candidates_.query("chosen").itertuples()
    [network] = model.networks
    assert model.target == "discharge(t+2)" and network.sizes[1:] == (chosen.nodes, 1)
    lags = {"discharge": chosen.days, "rainfall": chosen.other_days}
    plain = {f"{n}(t{-i or ''})": record[n].shift(i) for n in lags for i in range(lags[n])}
    assert [column.name for column in model.encoding.columns] == list(plain)
    by_hand = model.predict(pd.DataFrame(plain).bfill()[2:]).prediction
    ours = found.predict(record).set_index("issued").prediction
    assert np.allclose(by_hand.clip(0)[5:], ours[5:])
    flow = record.discharge.shift(-2)[2:-2]
    sse = ((by_hand - flow) ** 2).sum() * (0.9 / np.ptp(flow)) ** 2
    assert chosen.bic == pytest.approx(bic(sse, len(flow), network.parameters), rel=1e-3)
    assert list(found.test_.auto) == list(fit(record, leads=2).test_.network)
    assert "The default method has" in said(found, 2)


@pytest.mark.slow
def test_a_number_of_nodes_gives_one_network_of_that_size():
    [model] = fit(RIVER[:300], nodes=3, known_ahead=["rainfall"]).model_.predictors
    assert [network.sizes[1:] for network in model.networks] == [(3, 1)]
    assert "rainfall(t+1)" in [column.name for column in model.encoding.columns]


def test_useless_columns_are_left_out():
    record = RIVER[:300]
    period = pd.Series(1.0, record.index).where(np.arange(300) % 5 < 3)
    period.iloc[::100] = 2
    record = record.assign(station=7, row=range(300), ice=record.rainfall[:100], flag="A", p=period)
    found = fit(record)
    assert list(found.record_) == ["discharge", "rainfall"] and len(found.notes_) == 4
    assert list(fit(record, inputs="discharge").record_) == ["discharge"]


@pytest.mark.parametrize("settings", [{}, {"method": "bic"}, {"known_ahead": "rainfall"}], ids=str)
@pytest.mark.parametrize(("lead", "days"), [(1, 150), (7, 150), (21, 150), (22, 151), (30, 191)])
@pytest.mark.slow
def test_the_documented_least_record_is_the_real_one(lead, days, settings):
    with pytest.raises(InputError, match="Too few"):
        fit(RIVER[: days - 1], leads=lead, **settings)
    assert len(fit(RIVER[:days], leads=lead, **settings).test_) == max(31 - lead, 10)


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.delattr("fewnodes.models.river.forecaster.Training.add")


NEVER_RIGHT = [True, False, np.nan, pd.NA, "x", b"12", [None], [True], [np.nan], [[1]], {"a": 1}]
ALSO_WRONG = {
    "target": [None, -1, "", [], ["discharge"], RIVER.discharge],
    "leads": [None, -1, 0, 1.5, "", "1", []],
    "inputs": [None, -1, "", ["rainfall", "x"]],
    "test_from": [-1, 0, 0.8, [], ["1988-01-01"], pd.NaT, np.array([1, 2])],
    "seed": [None, -1, 1.5, "", [], [1]],
    "nodes": [None, -1, 0, 1.5, "", [], [8, 513]],
    "members": [None, -1, 0, 1.5, 51, "", [], [2]],
    "method": [None, -1, "", [], ["bic"], np.array(["auto", "bic"])],
    "known_ahead": [None, -1, "", ["rainfall", "x"]],
    "thresholds": [None, "", -np.inf, [1, None]],
}


@pytest.mark.parametrize("name", ALSO_WRONG)
def test_a_bad_setting_is_refused_in_one_line_before_any_training(name, no_training):
    for value in NEVER_RIGHT + ALSO_WRONG[name]:
        with pytest.raises(InputError, match=r"\A.+\.\Z|\A.+\?\Z"):
            fit(RIVER, **{name: value})


@pytest.mark.parametrize(
    ("record", "settings", "message"),
    [
        (RIVER, {"target": "dischrage"}, "Did you mean 'discharge'"),
        (RIVER, {"leads": [0]}, "at least 1"),
        (RIVER, {"leads": [400]}, "from 1 to 30"),
        (RIVER, {"leads": []}, "from 1 to 30"),
        (RIVER, {"nodes": 0}, "nodes must be a whole number"),
        (RIVER, {"nodes": None}, "nodes must be a whole number"),
        (RIVER, {"nodes": 10**6}, "nodes from 1 to 50"),
        (RIVER, {"members": 0}, "members must be a whole number"),
        (RIVER, {"seed": -1}, "seed must be"),
        (RIVER, {"method": "doe"}, "Unknown method"),
        (RIVER, {"known_ahead": "rain"}, "Did you mean 'rainfall'"),
        (RIVER, {"known_ahead": "discharge"}, "cannot be known ahead"),
        (RIVER, {"thresholds": ["high"]}, "finite number"),
        (RIVER, {"thresholds": np.inf}, "finite number"),
        (RIVER, {"test_from": "03/04/1988"}, "between 1985-01-01 and 1989-12-31"),
        (RIVER, {"test_from": "1985-02-01"}, "Too few"),
        (RIVER[:300], {"test_from": "1985-10-25"}, "Too few"),
        (RIVER, {"test_from": "1985-01-03"}, "Too few"),
        (RIVER, {"test_from": "1985-03-15", "leads": [1, 30]}, "training at lead 30: 41,"),
        (RIVER[:150], {"leads": [1, 22]}, "test at lead 22: 9,"),
        (RIVER[:200].set_axis(pd.date_range("2000", periods=200, freq="MS")), {}, "Too few"),
        (RIVER[:6], {}, "Too few"),
        (RIVER[::2], {}, "Too few"),
        (RIVER.assign(discharge=np.nan), {}, "Too few"),
        (RIVER.assign(discharge=5), {}, "does not vary"),
        (RIVER.assign(rainfall=0), {"known_ahead": "rainfall"}, "'rainfall' does not vary"),
        (RIVER.reset_index(), {}, "date for each"),
        (RIVER.discharge, {}, "is a DataFrame"),
        (None, {}, "is a DataFrame"),
        ("river.csv", {}, "Use read_record"),
        (RIVER.to_numpy(), {}, "is a DataFrame"),
        (RIVER[:0], {}, "is a DataFrame"),
        (pd.concat([RIVER, RIVER]), {}, "several rows"),
    ],
)
def test_mistakes_get_a_clear_error(record, settings, message, no_training):
    with pytest.raises(InputError, match=message):
        fit(record, **settings)


def test_an_untrained_forecaster_says_so():
    with pytest.raises(InputError, match="Call fit first"):
        Forecaster("discharge").predict(RIVER)


def test_figures_keep_a_name_as_text(fitted):
    days, style = fitted.test_.query("lead == 1"), Path(rivers.__file__).with_name("house.mplstyle")
    with plt.style.context(style):
        figures = [draw(days, "$a_$") for draw in (rivers.hydrograph, rivers.largest_floods)]
        latest = fitted.predict(RIVER, latest=True)
        figures.append(rivers.latest(RIVER.discharge.rename("$a_$"), latest, []))
        for figure in figures:
            figure.canvas.draw()
            assert "$a_$" in (figure.axes[0].get_ylabel(), figure.get_supylabel())
            plt.close(figure)


def test_rain_is_known_in_a_wet_climate_and_a_pressure_is_not_taken_for_it():
    generator = np.random.default_rng(0)
    rain = pd.Series(generator.gamma(1.5, 7, 1000))
    others = {"Rainfall": rain, "P": generator.normal(1000, 8, 1000), "wind": rain[::-1].to_numpy()}
    record = pd.DataFrame({"flow": rain.ewm(halflife=3).mean()} | others)
    screen = Screen.of(record)
    assert screen.rain == ["Rainfall"]
    names = {"DailyRain": True, "Précipitations": True, "Rainy River flow": False, 4711: False}
    for name, is_rain in names.items():
        assert bool(Screen.of(record.rename(columns={"Rainfall": name})).rain) == is_rain
    record.loc[997:, "Rainfall"], record.loc[997:, "flow"] = 0, [6, 5, 200]
    assert screen.impossible(record).flow.loc[lambda false: false].index.tolist() == [999]


def test_the_least_rain_is_possible_in_a_record_without_a_dry_day():
    rain = np.random.default_rng(0).gamma(0.3, 10, 400)
    record = pd.DataFrame({"flow": 1 + pd.Series(rain).ewm(halflife=3).mean(), "rain": rain})
    assert not Screen.of(record).impossible(record).any(axis=None)
