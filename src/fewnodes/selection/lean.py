"""An orthogonal-array search that wastes no training.

It differs from paper 2's cycle in three ways. Each array is run once, in a fresh arrangement, so
that new runs see new combinations. All runs near the centre, old and new, feed one response
surface, which also sees interactions. And the next centre is an average over plausible surfaces,
so that a weak effect moves it a little rather than not at all.
"""

import numpy as np

from fewnodes.selection.arrays import orthogonal_array
from fewnodes.selection.surface import fit_surface, squared_distance
from fewnodes.selection.trials import Cycle, Trials, with_failures_as_worst

FIRST_SPACING = 0.42  # the outer levels start near the ends of each range
NEAR = 15  # the squared distance within which a run informs the surface
MEMORY = 1000  # latest runs considered
REACH = 1.5  # the longest step, in spacings
SURE, UNSURE = 0.75, 0.9  # how a factor narrows in each of 15 cycles


def lean(trials: Trials) -> np.ndarray:
    array, generator = orthogonal_array(len(trials.space)), trials.generator
    runs, factors = array.shape
    trials.require(runs)
    pace = min(max(15 / (trials.budget // runs), 0.5), 2)  # fewer cycles narrow faster
    finest = np.clip(trials.space.steps, 1e-3, 0.5)
    centre, spacing = np.full(factors, 0.5), np.maximum(FIRST_SPACING, finest)
    points, scores = np.empty((0, factors)), np.empty(0)
    # A full array leaves no freedom for error, so the first ANOVA then needs a replicate.
    replicates = 2 if runs == 2 * factors + 1 and trials.budget >= 4 * runs else 1
    while trials.left >= runs:
        low, high = np.maximum(centre - spacing, 0), np.minimum(centre + spacing, 1)
        levels = trials.space.snapped(np.linspace(low, high, 3)).T
        cycle = Cycle(_rearranged(array, generator), levels, np.empty(0))
        new = trials.run(cycle.points, len(trials.arrays) + 1, replicates)
        cycle.scores = with_failures_as_worst(new)
        trials.arrays.append(cycle)
        points = np.vstack([points, cycle.points.repeat(replicates, axis=0)])[-MEMORY:]
        scores, replicates = np.append(scores, new)[-MEMORY:], 1

        z = (points - centre) / spacing
        near = squared_distance(z) < NEAR
        surface = fit_surface(z[near], with_failures_as_worst(scores[near]), generator)
        minima = surface.minima(
            *np.clip([-centre / spacing, (1 - centre) / spacing], -REACH, REACH)
        )
        step = minima.mean(axis=0)
        centre = (centre + step * spacing).round(4)  # a grid, so that rounding cannot pile up
        narrowing = np.where(minima.std(axis=0) < 1 / 3, SURE, UNSURE)
        narrowing[(abs(step) > 0.8 * REACH) & (abs(centre - 0.5) < 0.49)] = 1  # still travelling
        # Where a quadratic is adequate, wide levels beat the noise best.
        narrowing **= pace * (0.2 if surface.adequate else 1)
        spacing = np.maximum((spacing * narrowing.round(3)).round(4), finest)
    return centre


def _rearranged(array: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Columns dealt to factors at random and levels relabelled. It stays orthogonal."""
    labels = generator.permuted(np.tile([0, 1, 2], (array.shape[1], 1)), axis=1)
    return np.take_along_axis(labels.T, generator.permutation(array, axis=1), axis=0)
