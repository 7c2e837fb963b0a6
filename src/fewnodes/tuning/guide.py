"""Where to run next: a surface is fitted to some runs, and asked for its expected improvement."""

import numpy as np
from scipy.special import ndtr

from fewnodes.selection.anova import in_units
from fewnodes.selection.space import Space
from fewnodes.selection.trials import with_failures_as_worst
from fewnodes.tuning.surface import Surface

DRAWS, ROUNDS = 300, 4  # candidates, each round drawn about the most promising so far
CLIFF = 1.5  # the most by which one step up the sorted scores may raise their range
MISFIT = 2  # noises by which the runs may stray from a bowl
HIGHEST = 5  # the greatest of the `heights`
DOUBT = 8  # noises by which the recommended design's mean may lie above the lowest


def heights(scores: np.ndarray) -> np.ndarray:
    """The scores from 0, with 1 at their ninth decile. A penalty or a failure is a modest step."""
    values, ranks = np.unique(with_failures_as_worst(scores) / 2, return_inverse=True)
    rising = [0.0]
    for number, step in enumerate(np.diff(values).tolist()):
        free = number < max(2, len(values) // 5)  # the lowest scores set the scale
        rising.append(rising[-1] + (step if free else min(step, CLIFF * rising[-1])))
    knee = np.quantile(rising[1:] or [1], 0.9, method="lower")
    above = np.log(np.maximum(rising, knee)) - np.log(knee)
    return (np.minimum(rising, knee) / knee + above.clip(max=HIGHEST - 1))[ranks]


class Guide:
    """What these runs say, within `radius` of the best. `noise` is the scatter between repeats."""

    def __init__(
        self, space: Space, points: np.ndarray, scores: np.ndarray, noise: float, radius: float
    ) -> None:
        order = np.argsort(scores, kind="stable")
        points, scores = points[order], scores[order]
        self.space, self.radius, self.noisy = space, radius, noise > 0
        local, x, y = radius < np.inf, space.spread(points), heights(scores)
        self.surface = Surface(x, y, turned=local)
        if self.noisy and not local:  # where one quadratic will do, it sees through noise best
            bowl = Surface(x, y, turned=False, bowl=True)
            finite, unit = in_units(scores[np.isfinite(scores)])
            residual = float(np.sqrt(bowl.noise) / (y.std() or 1) * finite.std()) * unit
            if bowl.cost < self.surface.cost and residual < MISFIT * noise:
                self.surface = bowl
        fitted = self.surface.predict(x)[0].round(9)
        self.elite = points[np.argsort(fitted, kind="stable")[: max(8, len(points) // 3)]]
        self.target = fitted.min()
        # The surface may overrule the scores only as far as the noise allows.
        designs = np.unique(points, axis=0, return_inverse=True)[1].ravel()
        means = np.bincount(designs, scores / np.bincount(designs)[designs])[designs]
        credible = means <= float(means.min()) + DOUBT * noise
        self.best = points[np.where(credible & np.isfinite(scores), fitted, np.inf).argmin()]

    def _gain(self, mean: np.ndarray, variance: np.ndarray, target: float) -> np.ndarray:
        """Expected improvement, less where a run would show only noise (Huang et al. 2006)."""
        sd, noise = np.sqrt(variance.clip(1e-12)), self.surface.noise if self.noisy else 0
        if self.surface.bowl:  # its lowest point is best fixed by runs that are far apart
            return sd * np.exp(target - mean)
        z = (target - mean) / sd
        improvement = sd * (z * ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
        return improvement * (1 - np.sqrt(noise / (noise + sd**2)))

    def _about(self, parents: np.ndarray, generator: np.random.Generator) -> np.ndarray:
        """Steps of many sizes: half in some of the factors, and half along the elite's lines."""
        shape, half = (DRAWS, len(self.space)), DRAWS // 2
        moved = generator.random(shape) < generator.uniform(1 / shape[1], 1, (DRAWS, 1))
        sizes = 10 ** generator.uniform(-2.5, -0.3, (DRAWS, 1))
        steps = sizes * generator.normal(size=shape) * moved
        lines = generator.choice(self.elite, half) - generator.choice(self.elite, half)
        steps[:half] = 10 ** generator.uniform(-1.3, 0.2, (half, 1)) * lines
        afresh = generator.random(shape) < 0.1 / shape[1]
        return np.where(afresh, generator.random(shape), generator.choice(parents, DRAWS) + steps)

    def _candidates(self, tried: set[bytes], generator: np.random.Generator) -> np.ndarray:
        """Untried points: the surface's lowest, and then the others by their gain."""
        space = self.space
        pool = np.vstack([generator.random((DRAWS, len(space))), self.elite[:5]])
        parents = self.elite[:5]
        for _ in range(ROUNDS):
            pool = space.snapped(np.vstack([pool, self._about(parents, generator)]))
            pool = np.array([p for p in np.unique(pool, axis=0) if p.tobytes() not in tried])
            if not len(pool):
                return self.elite
            near = space.distances(pool, self.best) <= self.radius
            pool = pool[near] if near.any() else pool
            mean, variance = self.surface.predict(space.spread(pool))
            gain = self._gain(mean, variance, self.target)
            mean, gain = mean.round(9), gain.round(9)  # so that ties fall alike on any machine
            order = np.lexsort((mean, -gain, mean > mean.min()))
            pool = pool[order[: 2 * DRAWS]]
            parents = pool[:6]
        return pool

    def promising(
        self, count: int, tried: set[bytes], generator: np.random.Generator, greedy: bool
    ) -> np.ndarray:
        """The best points to run together. If `greedy`, the first is the surface's lowest."""
        pool, target = self._candidates(tried, generator)[: 20 * count], self.target
        chosen: list[int] = []
        mean, covariance = self.surface.predict(self.space.spread(pool), jointly=True)
        for _ in range(min(count, len(pool))):
            gain = self._gain(mean, covariance.diagonal(), target).round(9)
            gain[chosen] = -1
            chosen.append(i := 0 if greedy and not chosen else int(gain.argmax()))
            # Believe the surface about this run, so that the next one goes elsewhere.
            if (variance := covariance[i, i] + self.surface.noise) <= 0:
                break  # far from its runs, rounding swamps the surface
            shared = covariance[i] / np.sqrt(variance)
            covariance -= np.outer(shared, shared)
            target = min(target, mean[i])
        others = np.delete(pool, chosen, axis=0)
        return np.resize(np.vstack([pool[chosen], others]), (count, len(self.space)))
