"""A wide layer of random tanh nodes, whose output weights are found by Bayesian regression.

With many nodes this is a Gaussian process (Neal, 1996), but it keeps weights and no training rows.
The output also reads the features themselves. The evidence sets the noise, the relevance of each
column, the steepness of the nodes, and the amplitude of the nodes and of each kind of feature.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from fewnodes.models.encoding import PLAIN, PRODUCT
from fewnodes.network import Network

NODES, BIAS_SPREAD, ITERATIONS = 256, 1.5, 20
# The settings are logarithms, each with a normal prior: (mean, standard deviation).
NOISE, STEEPNESS, AMPLITUDE = (-1.0, 2.0), (0.0, 1.0), (0.0, 1.5)
KINDS = ((-0.5, 1.5), (-1.5, 1.5), (-1.5, 1.5))  # plain features, ramps and products
RELEVANCE = (0.0, 0.7)
FARTHEST = 4  # standard deviations that a setting may stray, which keeps the matrices sound


@dataclass(frozen=True)
class Wide:
    weights: np.ndarray  # of the nodes, before scaling
    biases: np.ndarray
    effects: np.ndarray  # of each setting on the log scale of the noise, the nodes and each input
    base: np.ndarray  # those log scales when every setting is 0
    prior: np.ndarray  # the means and the standard deviations

    @classmethod
    def random(cls, owners: np.ndarray, kinds: np.ndarray, seed: tuple[int, int]) -> Self:
        """For features of these `kinds`, where `owners` says which columns each one reads."""
        generator, plain = np.random.default_rng(seed), int((kinds == PLAIN).sum())
        weights = generator.normal(size=(plain, NODES))
        columns, (noise, amplitude, steepness, *of_kind) = owners.shape[1], np.eye(3 + len(KINDS))
        prior = np.transpose([NOISE, AMPLITUDE, STEEPNESS, *KINDS, *[RELEVANCE] * columns])
        shared = np.array([noise, amplitude, *[steepness] * plain, *(of_kind[k] for k in kinds)])
        effects = np.hstack([shared, np.vstack([np.zeros((2, columns)), owners[:plain], owners])])
        counts = np.array([columns, columns, max((kinds == PRODUCT).sum(), 1)])[kinds]
        base = -np.log([1, NODES, *[columns] * plain, *counts]) / 2
        return cls(weights, generator.normal(0, BIAS_SPREAD, NODES), effects, base, prior)

    def scales(self, settings: np.ndarray) -> list[np.ndarray]:
        """Those of the noise, the nodes' outputs, the nodes' inputs, and the features."""
        return np.split(np.exp(self.base + self.effects @ settings), [1, 2, 2 + len(self.weights)])

    def basis(self, settings: np.ndarray, x: np.ndarray) -> np.ndarray:
        """The nodes, the features and a constant, scaled so that their weights have variance 1."""
        _, amplitude, steepness, direct = self.scales(settings)
        nodes = np.tanh(x[:, : len(steepness)] * steepness @ self.weights + self.biases)
        return np.hstack([amplitude * nodes, x * direct, np.ones((len(x), 1))])

    def cost(self, settings: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the logarithm of the evidence times the prior, for each row, and its gradient."""
        noise, amplitude, steepness, _ = self.scales(settings)
        basis = self.basis(settings, x)
        factor, _ = lapack.dpotrf(_blurred(basis @ basis.T, noise), lower=True)
        root, _ = lapack.dtrtri(factor, lower=True)
        inverse = root.T @ root
        pull = inverse @ y
        by_covariance = inverse - np.outer(pull, pull)  # twice the derivative
        by_basis = by_covariance @ basis
        by_scale = np.einsum("ij,ij->j", by_basis, basis)
        by_sum = by_basis[:, :NODES] * (amplitude - basis[:, :NODES] ** 2 / amplitude)
        by_input = np.einsum("ij,ij->j", by_sum @ self.weights.T, x[:, : len(steepness)])
        by_noise, by_amplitude = noise**2 * np.trace(by_covariance), by_scale[:NODES].sum()
        slope = np.hstack([by_noise, by_amplitude, by_input * steepness, by_scale[NODES:-1]])
        strays = (settings - self.prior[0]) / self.prior[1]
        value = (y @ pull + strays @ strays) / 2 + np.log(np.diag(factor)).sum()
        return value / len(x), (slope @ self.effects + strays / self.prior[1]) / len(x)

    def tuned(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
        """The most probable settings for scaled `x` and `y`, and their cost."""
        mean, spread = self.prior
        bounds = np.column_stack([mean - FARTHEST * spread, mean + FARTHEST * spread])
        options = {"maxiter": ITERATIONS, "ftol": 2e-4}
        found = minimize(self.cost, mean, (x, y), jac=True, bounds=bounds, options=options)
        return found.x, found.fun * len(x)

    def networks(self, settings: np.ndarray, x: np.ndarray, y: np.ndarray) -> list[Network]:
        """The most probable fit, as the sum of a tanh network and a linear one."""
        noise, amplitude, steepness, direct = self.scales(settings)
        basis = self.basis(settings, x)
        if len(basis) < basis.shape[1]:  # the same answer from the smaller system
            found = basis.T @ np.linalg.solve(_blurred(basis @ basis.T, noise), y)
        else:
            found = np.linalg.solve(_blurred(basis.T @ basis, noise), basis.T @ y)
        nodes, features, constant = np.split(found[:, None], [NODES, -1])
        weights = [steepness[:, None] * self.weights, amplitude * nodes]
        return [
            Network(weights, [self.biases, np.zeros(1)], "tanh", "linear"),
            Network([direct[:, None] * features], [constant[0]], "tanh", "linear"),
        ]


def _blurred(gram: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """With the noise's variance on its diagonal, or as much as keeps it clear of rounding."""
    return gram + max(noise.item() ** 2, 1e-14 * np.trace(gram)) * np.eye(len(gram))
