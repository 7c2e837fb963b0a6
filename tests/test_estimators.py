"""The estimators on simulated tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import BayesianRidge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewnodes import InputError, NetworkClassifier, NetworkRegressor
from fewnodes.models import explain
from fewnodes.models.model import error_band
from fewnodes.models.table import growth, methods, splits


def table(rows=120, noise=0.1, seed=0):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.uniform(-2, 2, (rows, 2)), columns=["a", "b"])
    return X, 2 * np.tanh(2 * X.a) + np.tanh(3 * X.b - 1) + generator.normal(0, noise, rows)


@parametrize_with_checks([NetworkRegressor(n_jobs=1), NetworkClassifier(n_jobs=1)])
@pytest.mark.slow
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setattr("fewnodes.models.table.estimators.FOLDS", 2)  # the same code, sooner
    check(estimator)


def test_works_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), NetworkRegressor("bic"))
    assert cross_val_score(pipeline, *table(), cv=2).min() > 0.98


@pytest.mark.parametrize("method", ["auto", "bic"])
def test_far_from_zero_and_negative(method):
    i = np.arange(50.0)
    model = NetworkRegressor(method).fit(1e6 + i[:, None], -5000 + 200 * i)
    assert model.score(1e6 + i[:, None], -5000 + 200 * i) > 0.99
    assert model.predict([[1e6]]) == pytest.approx(-5000, abs=20)


@pytest.mark.parametrize("method", ["auto", "bic"])
def test_no_ceiling_and_a_mark_outside_the_range(method):
    x = np.arange(101.0)
    found = NetworkRegressor(method).fit(x[:, None], x).predict_table([[50], [150]])
    assert found.prediction.tolist() == pytest.approx([50, 150], abs=1)
    assert found.outside.tolist() == [False, True]


def test_bic_finds_the_true_size_in_any_unit():
    X, y = table()
    metres, feet = (NetworkRegressor("bic").fit(X * k, y * k) for k in (1, 35.3147))
    assert [m.predictor_.networks[0].shape for m in (metres, feet)] == ["2-2-1"] * 2
    assert metres.candidates_.nodes.max() in range(2 + growth.PATIENCE, 3 + growth.MOST_PATIENCE)
    assert feet.predict(X * 35.3147) == pytest.approx(metres.predict(X) * 35.3147, rel=1e-6)


def test_bic_looks_past_the_first_rise():
    X, _ = table(150)
    X["c"] = np.random.default_rng(1).normal(size=150)
    y = 3 * X.a + np.tanh(4 * X.b + 2) - np.tanh(4 * X.b - 2) + 0.1 * np.sin(np.arange(150))
    found = NetworkRegressor("bic").fit(X, y).candidates_
    assert found.bic[1] > found.bic[0]
    assert found.nodes[found.chosen].item() >= 2


@pytest.mark.parametrize("noise", [0, 1])
def test_bic_with_twenty_rows_and_eight_inputs(noise):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(20, 8))
    found = NetworkRegressor("bic").fit(X, X.sum(axis=1) + generator.normal(0, noise, 20))
    assert found.candidates_.parameters.max() <= 20
    assert np.isfinite(found.candidates_.bic).all()


def test_a_constant_target_is_predicted_exactly():
    model = NetworkRegressor("bic").fit(table()[0], np.full(120, 7.0))
    assert np.isfinite(model.candidates_.bic).all()
    assert model.predict(table(3)[0]).tolist() == [7, 7, 7]


def test_size_zero_is_least_squares():
    X, _ = table(200)
    y = 3 + X.a - 2 * X.b + np.random.default_rng(1).normal(0, 0.2, 200)
    model = NetworkRegressor("bic").fit(X, y)
    assert model.predictor_.networks[0].shape == "2-1"
    assert model.predict(X) == pytest.approx(
        sm.OLS(y, sm.add_constant(X)).fit().predict(), abs=1e-2
    )


def test_the_linear_baseline_stays_sound_on_a_wide_table():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(2000, 60))
    y = X.sum(axis=1) / 8 + generator.normal(size=2000)
    ours, peer = (m.fit(X[:80], y[:80]) for m in (NetworkRegressor("linear"), BayesianRidge()))
    assert ours.score(X[80:], y[80:]) > peer.score(X[80:], y[80:]) - 0.1


@pytest.mark.parametrize("method", ["doe", "ga"])
def test_searches_keep_their_budget_and_find_a_good_network(method):
    model = NetworkRegressor(method).fit(*table())
    assert 0 < len(model.candidates_) <= methods.SEARCH_BUDGET
    assert model.score(*table(500, 0, seed=1)) > 0.99


@pytest.mark.slow
def test_auto_is_accurate_calibrated_and_the_same_on_any_number_of_threads():
    one, two = (NetworkRegressor(n_jobs=n).fit(*table(300)) for n in (1, 2))
    assert one.predictor_.to_dict() == two.predictor_.to_dict()
    X, y = table(3000, seed=1)
    found = one.predict_table(X)
    assert np.std(found.prediction - y) < 0.11
    assert 0.86 < y.between(found.lower, found.upper).mean() < 0.95


@pytest.mark.parametrize("method", ["auto", "bic"])
def test_classes_get_honest_probabilities(method):
    (X, y), (new, truth) = table(300, 0.5), table(2000, 0.5, seed=1)
    names = np.array(["low", "mid", "top"])
    model = NetworkClassifier(method).fit(X, names[np.digitize(y, [-1, 1])])
    accuracy = model.score(new, names[np.digitize(truth, [-1, 1])])
    assert accuracy > 0.75
    assert model.predict_proba(new).max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


def test_error_band_by_hand():
    assert error_band(np.zeros(39), np.arange(39.0) - 10) == [[0, -9, 27]]  # 2nd from each end


def test_columns_go_by_name():
    X, y = table()
    model = NetworkRegressor("linear").fit(X, y)
    assert np.array_equal(model.predict(X[["b", "a"]].assign(extra="x")), model.predict(X))
    with pytest.raises(InputError, match="needs the column 'a'"):
        model.predict(X[["b"]])


def test_text_is_encoded_and_a_new_level_is_named():
    X = pd.DataFrame({"kiln": ["gas", "oil", "wood"] * 20})
    model = NetworkRegressor("bic").fit(X, X.kiln.map({"gas": 1, "oil": 5, "wood": 3}))
    assert model.predict(pd.DataFrame({"kiln": [" OIL", "gas"]})) == pytest.approx([5, 1], abs=1e-3)
    with pytest.warns(UserWarning, match="'kiln'.*'coal'.*'gas', 'oil', 'wood'"):
        assert model.predict(pd.DataFrame({"kiln": ["coal"]})) == pytest.approx(3, abs=1e-3)


def test_constants_and_ids_are_left_out():
    X, y = table()
    X = X.assign(same=1.0, SampleID=range(500, 620), name=[f"s{i}" for i in range(120)])
    with pytest.warns(UserWarning, match="'SampleID', 'name'"):
        model = NetworkRegressor("linear").fit(
            X.assign(humid=range(120), Reynolds_no=range(0, 12000, 100)), y
        )
    assert list(model.left_out_) == ["same", "SampleID", "name"]
    assert np.isfinite(model.held_out_).all()


def test_numbers_held_as_text_stay_a_quantity_whatever_their_gaps():
    X, y = table()
    X["b"] = X.b.astype(str).mask(X.index % 2 == 0, "")
    assert NetworkRegressor("linear").fit(X, y).predictor_.encoding.columns[1].knots
    with pytest.raises(InputError, match="needs finite numbers"):
        NetworkRegressor().fit(X.assign(a=X.a.astype(str).mask(X.index < 12, "?")), y)


def test_a_blend_has_no_equation():
    with pytest.raises(InputError, match="method bic"):
        explain.equation(NetworkRegressor().fit(*table(30)).predictor_)


def test_a_stray_word_is_named():
    X, y = table()
    X = X.astype(object)
    X.loc[6, "b"] = "broken"
    with pytest.raises(InputError, match="'b'.*row 7 holds 'broken'"):
        NetworkRegressor().fit(X, y)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"town": [f"t{i % 600}" for i in range(1800)]}), "600 levels"),
        (pd.DataFrame(np.eye(4, 2001) + np.arange(4)[:, None]), "2,001 inputs"),
        (pd.DataFrame({"a": [1, 2, np.inf]}), "row 3 holds 'inf'"),
        (pd.DataFrame({"a": [1, 1, 1]}), "No input varies"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), "named 'a'"),
    ],
)
def test_refusals(X, message):
    with pytest.raises(InputError, match=message):
        NetworkRegressor().fit(X, np.arange(len(X)))


NEVER_RIGHT = [1.5, np.nan, pd.NA, "", "no", [], [1], np.array([1, 2])]
ALSO_WRONG = {
    "method": [None, True, -1, ["bic"]],
    "random_state": [True, -1, 2**32, np.random.default_rng(0)],
    "n_jobs": [True, False, 0],
    "drop_ids": [None, -1],
    "nodes": [True, -1, 257],
    "drop_slips": [None, -1],
}


@pytest.mark.parametrize("kind", [NetworkRegressor, NetworkClassifier])
@pytest.mark.parametrize("name", ALSO_WRONG)
def test_a_bad_setting_is_named_before_any_training(kind, name, monkeypatch):
    monkeypatch.delattr("fewnodes.models.table.estimators.design")
    X, y = table()
    for value in NEVER_RIGHT + ALSO_WRONG[name]:
        with pytest.raises(InputError, match=name):
            kind(**{name: value}).fit(X, y > 0)


def test_a_failed_fit_leaves_the_estimator_unfitted():
    (X, y), model = table(), NetworkRegressor()
    with pytest.raises(InputError):
        model.fit(0 * X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_a_tick_column_may_be_named_self():
    X, y = table()
    X["self"] = [1, np.nan] * 60
    assert NetworkRegressor("linear").fit(X, y).predictor_.encoding.columns[-1].switch


@pytest.mark.parametrize("classify", [False, True])
def test_the_equation_gives_the_predictions(classify):
    X, y = table()
    X = X.assign(a=1e6 + X.a, b=X.b / 1000, kiln=["gas", "oil"] * 60)
    y = y + (X.kiln == "oil")
    kind, y = (NetworkClassifier, y.abs() > 1.5) if classify else (NetworkRegressor, 100 * y)
    model = kind("bic").fit(X, y)
    text = explain.equation(model.predictor_).replace("[kiln is oil]", "oil")
    known = {"tanh": np.tanh, "a": X.a, "b": X.b, "oil": X.kiln == "oil"}
    for line in text.splitlines()[: -1 if classify else None]:
        name, formula = line.split(" = ")
        known[name] = eval(formula, {}, known)
    assert "h1" in known
    if classify:
        p = 1 / (1 + np.exp(known["score(False)"] - known["score(True)"]))
        assert p.to_numpy() == pytest.approx(model.predict_proba(X)[:, 1], abs=1e-4)
    else:
        assert known["y"].to_numpy() == pytest.approx(model.predict(X), abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_no_fold_splits_duplicates_or_groups(seed):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.integers(40, size=(200, 2)))
    groups = generator.integers(120, size=200)
    pairs = splits.folds(splits.units(X, generator.normal(size=200), groups), 5, seed)
    assert sorted(np.concatenate([test for _, test in pairs])) == list(range(200))
    for train, test in pairs:
        assert not set(groups[train]) & set(groups[test])
        assert X.iloc[train].merge(X.iloc[test]).empty
