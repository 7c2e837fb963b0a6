"""The default search, and the surface that guides it."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern

from fewnodes import search
from fewnodes.selection.space import Space
from fewnodes.tuning.guide import Guide, heights
from fewnodes.tuning.surface import Surface

POINTS = np.random.default_rng(0).random((30, 3))
HEIGHTS = abs(np.sin(3 * POINTS[:, 0]) - POINTS[:, 1])
BOX = dict.fromkeys("abc", (0.0, 1.0))


@pytest.mark.parametrize("turned", [False, True])
def test_the_surface_agrees_with_scikit_learn(turned):
    surface, new = Surface(POINTS, HEIGHTS, turned), np.random.default_rng(1).random((5, 3))
    kernel = (
        surface.matern * Matern(surface.lengths, nu=2.5) + surface.quadratic * DotProduct() ** 2
    )
    oracle = GaussianProcessRegressor(kernel, alpha=surface.noise, optimizer=None)
    oracle.fit(surface.z, HEIGHTS - surface.level)
    mean, covariance = oracle.predict((new - surface.centre) @ surface.axes, return_cov=True)
    assert surface.predict(new)[0] == pytest.approx(mean + surface.level)
    assert surface.predict(new)[1] == pytest.approx(covariance.diagonal())
    assert surface.predict(new, jointly=True)[1] == pytest.approx(covariance, abs=1e-9)


def test_the_slope_of_the_likelihood_is_its_derivative():
    surface = Surface(POINTS, HEIGHTS, turned=True)
    logs = surface.prior + 0.3
    numerical = approx_fprime(logs, lambda at: surface._cost(at)[0], 1e-6)
    assert surface._cost(logs)[1] == pytest.approx(numerical, rel=1e-3, abs=1e-3)


def test_a_penalty_is_a_modest_step():
    # The rises are 1, 1, 2, and then 1.5 times the 4 so far. The ninth decile is 4.
    assert heights(np.array([5, 6, 7, 9, 1e300])) == pytest.approx(
        [0, 0.25, 0.5, 1, 1 + np.log(2.5)]
    )


@pytest.mark.parametrize("seed", range(5))
def test_without_noise_it_recommends_the_best_run_however_rough_the_scores(seed):
    def rough(design, _):
        return sum(np.sin(997 * x) + x for x in design.values())

    found = search(rough, BOX, budget=9 + 6 * seed, seed=seed)
    assert rough(found.best, 0) == found.trials["score"].min()


@pytest.mark.parametrize(("noise", "best"), [(0, 0.6), (0.01, 0.6), (0.1, 0.3)])
@pytest.mark.slow
def test_only_enough_noise_overrules_a_lucky_run(noise, best):
    x = np.linspace(0, 1, 41)
    scores = (x - 0.3) ** 2 + 0.03 * (-1) ** np.arange(41)
    scores[24] = -0.12  # at 0.6
    guide = Guide(Space({"x": (0.0, 1.0)}), x[:, None], scores, noise, radius=np.inf)
    assert guide.best == pytest.approx([best], abs=0.08)


def test_the_unit_of_the_scores_changes_nothing():
    def designs(unit):
        return search(lambda d, s: unit * (d["a"] - d["b"] ** 2), BOX, budget=20).trials[[*BOX]]

    assert designs(1).equals(designs(2.0**-700)) and designs(1).equals(designs(2.0**700))
