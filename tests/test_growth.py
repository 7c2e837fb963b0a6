import numpy as np
import pandas as pd
import pytest

from fewnodes import InputError, aic, bic, efficiency_index, grow, parameter_count
from fewnodes.data import study_sets
from fewnodes.replication import paper1, printed
from fewnodes.selection.growth import RULES, by_criterion, choose


def test_criteria_by_hand():
    assert parameter_count([5, 2, 1]) == 15
    assert aic(sse=50, m=100, p=3) == pytest.approx(-69.314718 + 6)
    assert bic(sse=50, m=100, p=3) == pytest.approx(-69.314718 + 13.815511)
    assert np.isfinite(bic(0, 20, 3))


def test_efficiency_index_by_hand():
    assert efficiency_index(np.ma.masked_equal([1, 2, -999, 4], -999), [1, 2, 3, 4]) == 1
    outputs = np.array([[1, 101], [2, 102], [3, 103]])
    assert efficiency_index(outputs, [[2, 101], [2, 102], [2, 103]]) == 0.5  # of 0 and 1
    assert efficiency_index([1, 2, np.nan, 4], [1, 2, 3, 5]) == pytest.approx(0.785714, abs=1e-6)
    with pytest.raises(InputError, match="do not vary"):
        efficiency_index([2, 2], [1, 3])


def test_the_printed_tables_give_their_numbers_of_patterns():
    found = {station: printed.recover_patterns(station) for station in printed.TABLES}
    assert found == {"SRI": [2187, 2188], "KLM": [2187], "K32A": [1093]}


def test_the_rule_on_the_printed_values():
    values = {station: table.loc["BIC"].tolist() for station, table in printed.TABLES.items()}
    assert [by_criterion(v) for v in values.values()] == [2, 2, 2]
    assert by_criterion(values["K32A"], threshold=0.001) is None  # only eq. 14 stops it
    assert by_criterion([-10, np.nan]) == 1


def test_each_rule_by_hand():
    sse = np.array([9, 4, 0.9, 0.8, 0.85, 0.1])
    criteria = {"bic": [-100, -100.5, -120, -119, -130, -125], "aic": [-1, -2, -3, -2, -9, -9]}
    table = pd.DataFrame(criteria | {"sse": sse, "mse": sse / 500})
    assert [choose(table, rule) for rule in RULES] == [1, 3, 4, 2, 5]


@pytest.mark.parametrize("truth", [1, 2, 3])
def test_growth_recovers_a_known_size_unless_a_training_sticks(truth):
    X = study_sets.known_network(truth, seed=0, count=500)
    y = X.pop("y")
    settings = {"rate": 0.3, "tolerance": 1e-5, "epochs": 4000}
    grown = [grow(X, y, seed=seed, **settings) for seed in range(5)]
    # One start can end in a local minimum. Those that reach the noise, 0.02, must choose right.
    reached = [g for g in grown if g.table["mse"].get(truth, np.inf) < 1.1 * 0.02**2]
    assert {growth.nodes for growth in reached} == {truth}
    assert all(len(g.runs) == g.nodes + 1 and g.network.sizes == (5, g.nodes, 1) for g in grown)


def test_growth_says_when_the_limit_stopped_it():
    X = study_sets.known_network(3, seed=0, count=200)
    y = X.pop("y")
    assert not grow(X, y, most=1, epochs=10).settled
    assert len(grow(X, y, criterion="sweep", most=4, epochs=10).table) == 4


def test_patterns_by_hand():
    days = pd.date_range("2000", periods=12)
    record = pd.DataFrame({"flow": np.arange(12.0), "rain": 100 + np.arange(12.0)}, days)
    patterns = paper1.lagged(record.drop(days[8]), flows=2)
    assert list(patterns.index) == list(days[5:8])  # a gap costs its day and the next three
    assert patterns.iloc[0].tolist() == [4, 3, 104, 103, 102, 5]


def test_a_window_is_scaled_on_its_own_days_and_tested_on_the_others():
    patterns = paper1.lagged(study_sets.record("chemung"), 2)
    first, second = (paper1.Experiment(patterns, w, 1093, paper1.Setup()) for w in (1, 2))
    assert second.days[0] == first.days[-1] + pd.Timedelta(days=1)
    assert (first.y.min(), first.y.max()) == pytest.approx((0.05, 0.95))
    assert first.other_y.max() > 0.95 and len(first.other_y) == len(patterns) - 1093
    assert first.persistence[1:] == pytest.approx(first.other_y[:-1])


@pytest.mark.parametrize("river", paper1.WINDOWS)
def test_the_study_takes_every_window_that_fits(river):
    m, windows = paper1.WINDOWS[river]
    assert {len(paper1.lagged(study_sets.record(river), flows)) // m for flows in (2, 5)} == {
        windows
    }


def test_the_cost_of_an_epoch_from_table_1_predicts_the_times_of_table_2():
    table = printed.TABLES["KLM"]
    predicted = table.loc["Epoch"] * [printed.seconds_an_epoch(p) for p in (8, 15, 22)]
    assert predicted.tolist() == pytest.approx(table.loc["Time (seconds)"].tolist(), rel=0.02)
