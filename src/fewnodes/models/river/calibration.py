"""Learning the distribution of a forecast's errors from days that the forecast did not learn."""

import numpy as np
from scipy.optimize import minimize_scalar

from fewnodes.data.scaling import Scale
from fewnodes.models.river.distribution import Spread, circumstances, cube_root, usual_size
from fewnodes.models.river.patterns import Patterns, ensemble, held_out_sums
from fewnodes.network import Network

TAILS = np.array([0.002, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5])  # shares beyond the edges
NODES, MEMBERS = 20, 4
RIDGE, RIDGE_ROWS = 0.1, 100  # the penalty on slopes: for each row, and once
RARE_DAYS = 150  # a flow above the mean is rare if fewer training days reached it


def spread(patterns: Patterns, held_out: np.ndarray, seed: int) -> Spread:
    """The distribution of the flow about the `held_out` forecasts."""
    scale, dry = patterns.features.scale(), patterns.observed <= patterns.features.floor
    flowing = ~dry | dry.all()
    x = circumstances(patterns.known, held_out, scale)
    standard, folds = Scale.standard(x), patterns.folds(MEMBERS)
    x, roots = standard(x), cube_root(patterns.observed, scale)
    errors = roots - cube_root(held_out, scale)
    slopes, limits = _size_of(errors[flowing], x[flowing])
    errors /= usual_size(x, slopes, limits)
    edges = np.unique(np.quantile(errors[flowing], [*TAILS, *1 - TAILS]).round(6))
    within = 1.0 * ((errors[:, None] <= edges) | dry[:, None])  # a dry day is below every edge
    trained = ensemble(x, within, [~held for held in folds], NODES, seed, "logistic")
    _temper(trained, held_out_sums(trained, x, folds), within)
    farthest, rare = abs(x).max(axis=0).clip(1), np.sort(roots[patterns.real])[-RARE_DAYS:][0]
    return Spread(standard, slopes, limits, trained, edges, farthest, max(rare, 1))


def _size_of(errors: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and limits of `usual_size`, by ridge regression."""
    sizes = np.log(abs(errors) + 0.1 * np.median(abs(errors)) + 1e-9)
    centred, penalty = x - x.mean(axis=0), (RIDGE * len(x) + RIDGE_ROWS) * np.eye(x.shape[1])
    slopes = np.linalg.solve(centred.T @ centred + penalty, centred.T @ sizes)
    return slopes, np.quantile(x @ slopes, [0.005, 0.995])


def _temper(trained: list[Network], odds: np.ndarray, within: np.ndarray) -> None:
    """Networks are too sure of what few days taught. Held-out `odds` say how far to trust them."""
    usual = np.log((within.sum(axis=0) + 0.5) / ((1 - within).sum(axis=0) + 0.5))

    def surprise(trust: float) -> float:
        mixed = trust * odds + (1 - trust) * usual
        return np.mean(np.logaddexp(0, mixed) - within * mixed)

    trust = round(minimize_scalar(surprise, bounds=(0, 1), options={"xatol": 1e-3}).x, 2)
    for network in trained:
        network.weights[-1][:] *= trust
        network.biases[-1][:] = trust * network.biases[-1] + (1 - trust) * usual
