"""A local quadratic response surface, with its uncertainty.

Coordinates are centred on the current array and scaled by its spacing. A quadratic fits worse far
from the centre, so a run's variance is taken as noise × (1 + misfit × distance⁶). The misfit, the
weight of interactions and the ridge are those with the highest marginal likelihood.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

MISFITS = (0.001, 0.05, 2.0)
INTERACTIONS = (0.1, 0.7)  # their prior size beside that of a main effect
RIDGES = 10 ** np.linspace(-2, 1.5, 6)
DRAWS = 32
BOLDNESS = 0.7  # draws spread this share of the posterior's width


@dataclass
class Surface:
    slopes: np.ndarray  # (DRAWS, factors)
    curvatures: np.ndarray  # (DRAWS, factors, factors)
    adequate: bool  # one quadratic explains nearly everything, near and far

    def minima(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Where each drawn surface leads from the centre, by gradient descent inside a box."""
        z, rate = np.zeros_like(self.slopes), 1 / (abs(self.curvatures).sum(axis=2) + 0.01)
        for _ in range(60):
            gradient = self.slopes + (self.curvatures @ z[:, :, None])[:, :, 0]
            z = np.clip(z - rate * gradient, low, high)
        return z


def squared_distance(z: np.ndarray) -> np.ndarray:
    """From the centre, in units that give the current array's runs a mean of 1."""
    return 1.5 * (z**2).mean(axis=1)


def fit_surface(z: np.ndarray, scores: np.ndarray, generator: np.random.Generator) -> Surface:
    """Bayesian ridge regression of the scores on 1, z and all products of two factors."""
    runs, factors = z.shape
    y = (scores - np.median(scores)) / (scores.std() or 1.0)
    i, j = np.triu_indices(factors)
    terms = np.column_stack([np.ones(runs), z, z[:, i] * z[:, j]])
    fits = []
    for misfit, interaction in product(MISFITS, INTERACTIONS):
        prior = np.concatenate([[3.0], np.ones(factors), np.where(i == j, 1, interaction)])
        weights = (1 + misfit * squared_distance(z) ** 3) ** -0.5
        design, target = terms * prior * weights[:, None], y * weights
        values, vectors = np.linalg.eigh(design.T @ design)
        projected = vectors.T @ (design.T @ target)
        for ridge in RIDGES:
            noise = (target @ target - np.sum(projected**2 / (values + ridge))) / runs + 1e-12
            cost = runs * np.log(noise) + np.log1p(values / ridge).sum() - 2 * np.log(weights).sum()
            fits.append((cost, misfit, noise, prior, values + ridge, vectors, projected))
    _, misfit, noise, prior, precisions, vectors, projected = min(fits, key=lambda fit: fit[0])
    mean = vectors @ (projected / precisions)
    root = (vectors * np.sqrt(noise / precisions)) @ vectors.T
    half = BOLDNESS * generator.standard_normal((DRAWS // 2, len(mean))) @ root
    draws = (mean + np.vstack([half, -half])) * prior
    upper = np.zeros((DRAWS, factors, factors))
    upper[:, i, j] = draws[:, factors + 1 :]
    adequate = misfit == MISFITS[0] and noise < 0.05
    return Surface(draws[:, 1 : factors + 1], upper + upper.swapaxes(1, 2), adequate)
