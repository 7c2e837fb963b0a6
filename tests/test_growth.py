import numpy as np
import pandas as pd
import pytest

from fewnodes import InputError, aic, bic, efficiency_index, grow, parameter_count
from fewnodes.replication import paper1, printed
from fewnodes.selection.growth import RULES, by_criterion, choose


def test_criteria_by_hand():
    assert parameter_count([5, 2, 1]) == 15
    assert aic(sse=50, m=100, p=3) == pytest.approx(-69.314718 + 6)
    assert bic(sse=50, m=100, p=3) == pytest.approx(-69.314718 + 13.815511)
    assert np.isfinite(bic(0, 20, 3))


def test_efficiency_index_by_hand():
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
    data = paper1.simulated(truth, seed=0, setup=paper1.Setup(), m=250)
    settings = {"rate": 0.3, "tolerance": 1e-5, "epochs": 4000}
    grown = [grow(data.X, data.y, seed=seed, **settings) for seed in range(5)]
    # One start can end in a local minimum. Those that reach the noise, 0.02, must choose right.
    reached = [g for g in grown if g.table["mse"].get(truth, np.inf) < 1.1 * 0.02**2]
    assert {growth.nodes for growth in reached} == {truth}
    assert all(len(g.runs) == g.nodes + 1 and g.network.sizes == (5, g.nodes, 1) for g in grown)


def test_growth_says_when_the_limit_stopped_it():
    data = paper1.simulated(3, seed=0, setup=paper1.Setup(), m=100)
    assert not grow(data.X, data.y, most=1, epochs=10).settled
    assert len(grow(data.X, data.y, criterion="sweep", most=4, epochs=10).table) == 4


def test_river_patterns_use_only_the_past_and_the_training_years():
    experiment = paper1.river("chemung", paper1.Setup())
    X, y = experiment.X, experiment.y
    assert np.corrcoef(X[1:, 0], y[:-1])[0, 1] == pytest.approx(1)
    assert (y[:1093].min(), y[:1093].max()) == pytest.approx((0.05, 0.95))
    assert y.max() > 0.95
