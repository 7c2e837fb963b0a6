from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from fewnodes import InputError, anova, orthogonal_array
from fewnodes.selection.arrays import smallest_adequate


@pytest.mark.parametrize(
    ("factors", "runs"), [(1, 9), (4, 9), (5, 27), (9, 27), (13, 27), (14, 81), (40, 81)]
)
def test_the_smallest_array_is_balanced(factors, runs):
    array = orthogonal_array(factors)
    assert array.shape == (runs, factors)
    assert all(np.bincount(column).tolist() == [runs // 3] * 3 for column in array.T)
    for a, b in combinations(array.T, 2):
        assert np.bincount(3 * a + b).tolist() == [runs // 9] * 9


def test_nine_factors_alias_the_fewest_triples():
    columns = orthogonal_array(9).T
    aliased = sum(len(set(9 * a + 3 * b + c)) < 27 for a, b, c in combinations(columns, 3))
    assert aliased == 12  # the 12 lines of an affine plane; no nine columns have fewer


@pytest.mark.parametrize("factors", [0, 41, 2.5])
def test_impossible_arrays_are_refused(factors):
    with pytest.raises(InputError, match="factors"):
        orthogonal_array(factors)


@pytest.mark.parametrize(("factors", "replicates"), [(3, 1), (4, 2), (9, 1), (9, 6), (20, 3)])
def test_anova_agrees_with_statsmodels(factors, replicates):
    array = orthogonal_array(factors)
    scores = np.random.default_rng(factors).normal(array[:, :1] ** 2, 1, (len(array), replicates))
    data = pd.DataFrame(array.repeat(replicates, axis=0)).add_prefix("f")
    formula = "y ~ " + " + ".join(f"C({name})" for name in data)
    expected = anova_lm(ols(formula, data.assign(y=scores.ravel())).fit())
    ours = anova(array, scores)[["df", "sum_sq", "F", "p"]]
    np.testing.assert_allclose(ours, expected[["df", "sum_sq", "F", "PR(>F)"]], rtol=1e-8)


def test_anova_without_noise_finds_only_the_real_effect():
    array = orthogonal_array(9)
    assert (anova(array, 0.1 * array[:, 2] + 0.7)["p"] < 0.05).tolist() == [
        i == 2 for i in range(10)
    ]


def test_anova_refuses_an_unbalanced_array():
    with pytest.raises(InputError, match="not orthogonal"):
        anova(orthogonal_array(3)[:-1], np.arange(8))


def test_anova_takes_levels_held_as_floats():
    levels, scores = orthogonal_array(2).astype(float), np.arange(18.0).reshape(9, 2) ** 1.5
    assert anova(levels, scores)["sum_sq"].round(3).tolist() == [46.887, 49.224, 8739.813]


@pytest.mark.parametrize("most_runs", [9, 18, 27, 81])
def test_every_starting_array_is_orthogonal(most_runs):
    for factors in range(1, 41):
        array = smallest_adequate(factors, 2 * factors, most_runs)
        levels = array.max() + 1
        assert array.shape[1] == factors and (len(array) <= most_runs or levels == 2)
        ones = (array[:, :, None] == np.arange(levels)).reshape(len(array), -1).astype(int)
        apart = np.kron(np.eye(factors), np.ones((levels, levels))) == 0
        assert ((ones.T @ ones)[apart] == len(array) / levels**2).all()
