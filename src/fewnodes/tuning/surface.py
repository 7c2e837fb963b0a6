"""A Gaussian process as the response surface (Rasmussen and Williams 2006, chapters 2 and 5).

Its covariance is Matérn's 5/2, with a length for each axis, plus that of a full quadratic, which
sees a tilted valley from few runs.
"""

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

# Normal priors, as (mean, sd), on the logarithms of the variances of Matérn's term, the quadratic
# and the noise, and on that of each length. A bowl is a quadratic and noise alone.
ANY_SHAPE = (0, 1.5), (-1, 2), (-5, 3)
BOWL = (-10, 1), (-5, 2), (-4, 3)
LENGTH = (-0.14, 0.6)
ADDITIVE = 10  # in a bowl, the weight of each factor's own terms against the interactions


class Surface:
    """Fitted to `heights` from 0 to about 1 at `points`, both sorted from the best run.

    If `turned`, its axes are those along which the better half of the points lie.
    """

    def __init__(
        self, points: np.ndarray, heights: np.ndarray, turned: bool, bowl: bool = False
    ) -> None:
        width, better = points.shape[1], points[: len(points) // 2]
        self.centre, self.heights, self.bowl = points.mean(axis=0), heights, bowl
        # The height that is expected far from all runs: a poor one, unless this is a bowl.
        self.level = heights.mean() if bowl else (heights.mean() + heights.max()) / 2
        size = max(np.sqrt(points.var(axis=0).sum()), 1e-4)
        self.axes = np.eye(width) / size
        if turned:  # the diagonal breaks ties, which rounding would break differently by machine
            spread = np.cov(better.T) / size**2 + 1e-6 * np.diag(np.arange(width))
            self.axes = np.linalg.eigh(spread)[1] / size
        self.z = (points - self.centre) @ self.axes
        self.prior, self.doubt = np.transpose([*(BOWL if bowl else ANY_SHAPE), *[LENGTH] * width])
        bounds = [(-14, 6)] * len(self.prior)
        fit = minimize(self._cost, self.prior, jac=True, bounds=bounds, options={"maxfun": 20})
        self.cost = self._cost(fit.x.round(2))[0]  # on a grid, so the last bit seldom matters

    def _quadratic(self, products: np.ndarray, of_squares: np.ndarray) -> np.ndarray:
        """A bowl expects each factor's own slope and curve to outweigh the interactions."""
        own = products + len(self.lengths) * of_squares
        return self.quadratic * ((1 + products) ** 2 + (ADDITIVE * own if self.bowl else 0))

    def _terms(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Matérn's covariance (eq. 4.17), the quadratic's, and the former's slope by -r²/2."""
        r = np.sqrt(5) * cdist(a / self.lengths, b / self.lengths)
        decay = self.matern * np.exp(-r)
        quadratic = self._quadratic(a @ b.T, a**2 @ b.T**2)
        return (1 + r + r * r / 3) * decay, quadratic, 5 / 3 * (1 + r) * decay

    def _cost(self, logs: np.ndarray) -> tuple[float, np.ndarray]:
        """Take these settings. Returns minus their log posterior (eq. 5.8), and its slope (5.9)."""
        self.matern, self.quadratic, self.noise, *self.lengths = np.exp(logs)
        matern, quadratic, slope = self._terms(self.z, self.z)
        y = self.heights - self.level
        self.root = cholesky(matern + quadratic + self.noise * np.eye(len(y)), lower=True)
        self.weights = cho_solve((self.root, True), y)
        inverse = lapack.dpotri(self.root, lower=True)[0]
        excess = inverse + np.tril(inverse, -1).T - np.outer(self.weights, self.weights)
        pull, z = excess * slope, self.z / self.lengths
        shared = np.vdot(excess, matern), np.vdot(excess, quadratic)
        by_variance = np.array([*shared, excess.trace() * self.noise]) / 2
        by_length = pull.sum(axis=0) @ z**2 - (z * (pull @ z)).sum(axis=0)
        surprise = (logs - self.prior) / self.doubt
        cost = y @ self.weights / 2 + np.log(self.root.diagonal()).sum() + surprise @ surprise / 2
        return cost, np.append(by_variance, by_length) + surprise / self.doubt

    def predict(self, points: np.ndarray, jointly: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Each point's mean (eq. 2.25), and its variance or, `jointly`, their covariance (2.24)."""
        z = (points - self.centre) @ self.axes
        cross = np.add(*self._terms(self.z, z)[:2])
        mean = self.level + self.weights @ cross
        known = solve_triangular(self.root, cross, lower=True)
        if jointly:
            return mean, np.add(*self._terms(z, z)[:2]) - known.T @ known
        prior = self.matern + self._quadratic((z**2).sum(axis=1), (z**4).sum(axis=1))
        return mean, prior - (known**2).sum(axis=0)
