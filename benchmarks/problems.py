"""Problems for comparing searches. All but cancer and arm had a part in developing `lean`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import rosen
from sklearn.datasets import load_breast_cancer

from fewnodes.data import study_sets
from fewnodes.data.scaling import Scale
from fewnodes.replication.paper2 import FRESH_SEEDS, Setup
from fewnodes.selection.objective import TrainingError, network_factors


@dataclass
class Problem:
    objective: Callable
    factors: dict
    truth: Callable | None = None

    def quality(self, design):
        """The noise-free value if there is one, or else the mean over fresh seeds."""
        if self.truth:
            return self.truth(design)
        return float(np.mean([self.objective(design, seed) for seed in FRESH_SEEDS]))


def simulated(function, factors, noise):
    def truth(design):
        return float(function(np.array(list(design.values()))))

    def objective(design, seed):
        return truth(design) + np.random.default_rng(seed).normal(0, noise)

    return Problem(objective, {f"x{i}": (0.0, 1.0) for i in range(factors)}, truth)


def concrete():
    return Problem(Setup().objective(), Setup().factors)


def hartmann():
    """Hartmann's function of six factors: four wells, the deepest at -3.322."""
    widths = [[10, 3, 17, 3.5, 1.7, 8], [0.05, 10, 17, 0.1, 8, 14],
              [3, 3.5, 1.7, 10, 17, 8], [17, 8, 0.05, 10, 0.1, 14]]  # fmt: skip
    wells = [[1312, 1696, 5569, 124, 8283, 5886], [2329, 4135, 8307, 3736, 1004, 9991],
             [2348, 1451, 3522, 2883, 3047, 6650], [4047, 8828, 8732, 5743, 1091, 381]]  # fmt: skip

    def depth(x):
        distances = (np.array(widths) * (x - np.array(wells) / 1e4) ** 2).sum(axis=1)
        return -np.exp(-distances) @ [1, 1.2, 3, 3.2]

    return simulated(depth, 6, noise=0.1)


def valley():
    """A tilted, narrow valley in nine factors, all interacting, with its floor of 0 inside."""
    generator = np.random.default_rng(9)
    rotation, floor = np.linalg.qr(generator.normal(size=(9, 9)))[0], generator.uniform(0.2, 0.8, 9)
    steepness = np.geomspace(1, 100, 9)
    return simulated(lambda x: np.log10(1 + steepness @ (rotation @ (x - floor)) ** 2), 9, 0.05)


def rosenbrock():
    """Rosenbrock's curved valley in five factors on a log scale, with its floor of 0 inside."""
    return simulated(lambda x: np.log10(1 + rosen(4 * x - 2)), 5, noise=0.05)


def cancer():
    """Classification: the Wisconsin breast cancer table, scored on 169 validation rows."""
    X, y = load_breast_cancer(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    X, y = Scale.by_range(X[order[:400]], -1, 1)(X[order]), y[order, None]
    training = TrainingError(X[:400], y[:400], epochs=10, activation="logistic")

    def log_brier(design, seed):
        misses = training.train(design, seed).network.predict(X[400:]) - y[400:]
        return float(np.log10(np.mean(misses**2)).round(10))

    return Problem(log_brier, network_factors(2, (1, 20), momentum=(0, 0.95), spread=(0.01, 2)))


def arm():
    """Control: the torques of a simulated two-link arm (unit point masses and lengths)."""
    states, torques = study_sets.arm()
    torques = Scale.by_range(torques, -0.9, 0.9)(torques).round(9)
    factors = network_factors(2, (1, 25), momentum=(0, 0.95), spread=(0.01, 2))
    return Problem(TrainingError(states, torques, epochs=15), factors)


PROBLEMS = {f.__name__: f for f in (concrete, hartmann, valley, rosenbrock, cancer, arm)}
