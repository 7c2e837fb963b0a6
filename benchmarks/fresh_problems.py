"""The problems on which `lean` is reported. They were fixed before it was developed, on others.

Four tune a real model. Six are simulated: five standard test functions, and a spring.
Half of the ten are noisy.
"""

import numpy as np
from problems import Problem, simulated
from sklearn.datasets import load_diabetes, load_digits
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import scale
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier

from fewnodes import TrainingError, network_factors
from fewnodes.data import shipped
from fewnodes.data.scaling import Scale


def exact(score, factors):
    return Problem(lambda design, seed: score(design), factors, score)


def svr():
    """Support vector regression of the diabetes table: validation RMSE, in standard deviations."""
    X, y = map(scale, load_diabetes(return_X_y=True))

    def error(design):
        model = SVR(**design).fit(X[:200], y[:200])
        return float(np.sqrt(np.mean((model.predict(X[200:]) - y[200:]) ** 2)))

    factors = {"C": (1e-2, 1e2, "log"), "gamma": (1e-4, 10.0, "log"), "epsilon": (1e-3, 1.0, "log")}
    return exact(error, factors)


def _concrete(rows):
    table = shipped.load("concrete").sample(rows, random_state=1).to_numpy()
    return table[:, :-1], table[:, -1:]


def kernel_ridge():
    """Kernel ridge regression of 400 rows of concrete, with levels: log10 of validation MSE."""
    X, y = map(scale, _concrete(400))

    def error(design):
        model = KernelRidge(**design).fit(X[:200], y[:200])
        return float(np.log10(np.mean((model.predict(X[200:]) - y[200:]) ** 2)))

    kernels = ["rbf", "laplacian", "poly", "linear"]
    ranges = {"alpha": (1e-4, 1e2, "log"), "gamma": (1e-3, 3.0, "log"), "degree": (2, 4)}
    return exact(error, {"kernel": kernels} | ranges)


def tree():
    """A randomised decision tree for the digits: the share wrong in validation. Noisy."""
    X, y = load_digits(return_X_y=True)

    def error(design, seed):
        model = DecisionTreeClassifier(**design, random_state=seed % 2**32).fit(X[:500], y[:500])
        return 1 - model.score(X[500:], y[500:])

    factors = {"criterion": ["gini", "entropy"], "splitter": ["best", "random"]}
    factors |= {"max_depth": (2, 20), "min_samples_leaf": (1, 40), "max_features": (0.02, 1.0)}
    return Problem(error, factors)


def network():
    """Paper 2's score for three hidden layers on 150 rows of concrete, in nine factors. Noisy."""
    X, y = (Scale.by_range(part, -0.9, 0.9)(part) for part in _concrete(150))
    factors = network_factors(3, (1, 16), momentum=(0, 0.9), spread=(0.05, 2))
    return Problem(TrainingError(X, y, epochs=20, activation="tanh"), factors)


def branin():
    """Two factors, and three optima of 0.398."""

    def height(x):
        a, b = 15 * x[0] - 5, 15 * x[1]
        trough = b - 5.1 * (a / 2 / np.pi) ** 2 + 5 * a / np.pi - 6
        return trough**2 + 10 * (1 - 1 / 8 / np.pi) * np.cos(a) + 10

    return simulated(height, 2, noise=0)


def ackley():
    """Four factors: a rippled funnel with its floor at 0. Noisy."""

    def height(x):
        z = 16 * (x - [0.3, 0.62, 0.77, 0.41])
        ripples = np.exp(np.cos(2 * np.pi * z).mean())
        return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(z**2))) - ripples

    return simulated(height, 4, noise=0.5)


def levy():
    """Six factors, many local optima, and a floor of 0."""

    def height(x):
        w = 1 + 3 * (x - [0.7, 0.25, 0.6, 0.35, 0.8, 0.45])
        middle = (w[:-1] - 1) ** 2 @ (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)
        last = (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)
        return np.sin(np.pi * w[0]) ** 2 + middle + last

    return simulated(height, 6, noise=0)


def styblinski():
    """Styblinski and Tang's two wells in each of three factors, the deepest at -117.5. Noisy."""
    return simulated(lambda x: np.polyval([0.5, 0, -8, 2.5, 0], 10 * x - 5).sum(), 3, noise=5)


def dixon_price():
    """Five chained factors on a log scale, with a floor of 0, among three idle ones. Noisy."""

    def height(x):
        z = 5 * x[:5] - 2
        return np.log10(1 + (z[0] - 1) ** 2 + np.arange(2, 6) @ (2 * z[1:] ** 2 - z[:-1]) ** 2)

    return simulated(height, 8, noise=0.1)


def spring():
    """The weight of a coil spring, at least 0.0127, plus a penalty for each broken constraint."""

    def weight(design):
        wire, coil, turns = design.values()
        deflection = 1 - coil**3 * turns / (71785 * wire**4)
        shear = (4 * coil**2 - wire * coil) / (12566 * (coil * wire**3 - wire**4))
        surge = 1 - 140.45 * wire / (coil**2 * turns)
        broken = [deflection, shear + 1 / (5108 * wire**2) - 1, surge, (wire + coil) / 1.5 - 1]
        return float((turns + 2) * coil * wire**2 + np.maximum(broken, 0).sum())

    return exact(weight, {"wire": (0.05, 0.2), "coil": (0.25, 1.3), "turns": (2, 15)})


REAL = svr, kernel_ridge, tree, network
FRESH = {f.__name__: f for f in (*REAL, branin, ackley, levy, styblinski, dixon_price, spring)}
