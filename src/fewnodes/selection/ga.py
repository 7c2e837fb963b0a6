"""Paper 2's rival: a real-coded genetic algorithm after MATLAB's, on DEAP's operators."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from random import Random
from types import FunctionType

import numpy as np
from deap import tools

from fewnodes.errors import at_least, one_of, whole_number
from fewnodes.selection.anova import in_units
from fewnodes.selection.trials import MOST_TRIALS, Steps, Trials

ELITES = 2
CROSSOVER_SHARE = 0.8
MUTATIONS = ("adaptive", "gaussian", "reflected")
STEP_FACTOR = 4  # by which the adaptive step grows after a better generation, or else shrinks
Genes = list[float]


@dataclass(frozen=True)
class Ga:
    """Evolve a population, by default a tenth of the budget, scored by means of `replicates`.

    "adaptive" is MATLAB's mutation for a problem with bounds. "gaussian" is its mutation for one
    without, with each gene then clipped to the bounds; "reflected" folds it back inside instead.
    """

    population: int | None = None
    replicates: int = 1
    mutation: str = "gaussian"

    def __post_init__(self) -> None:
        one_of("mutation", self.mutation, MUTATIONS)
        whole_number("replicates", self.replicates)
        if self.population is not None:
            size = whole_number("population", self.population)
            at_least("population", size, ELITES + 1, below=MOST_TRIALS // 10 + 1)

    def steps(self, trials: Trials) -> Steps:
        n, step, previous_best = self.replicates, 1.0, np.inf
        size = self.population or max(trials.budget // n // 10, 8)
        points = trials.generator.random((size, len(trials.space)))
        for generation in count(1):
            fitness = np.empty(0)
            while len(fitness) < size:  # the budget can end within a generation
                yield from trials.afford(n)
                rest = points[len(fitness) :][: trials.left // n]
                scores, unit = in_units((yield from trials.run(rest, generation, n)))
                fitness = np.append(fitness, unit * scores.mean(axis=1))
                trials.best = points[fitness.argmin()]
            yield from trials.afford(n)
            improved, previous_best = fitness.min() < previous_best, fitness.min()
            step = min(1.0, step * STEP_FACTOR) if improved else step / STEP_FACTOR
            random = Random(int(trials.generator.integers(2**31)))
            if self.mutation == "adaptive":
                mutate = partial(feasible_step, step=step, random=random)
            else:
                generations = math.ceil(trials.budget // n / size)
                spread = 1 - generation / generations
                reflect = self.mutation == "reflected"
                mutate = partial(gaussian_step, spread=spread, reflect=reflect, random=random)
            ranked = points[np.argsort(fitness, kind="stable")]
            points = np.array(breed(ranked.tolist(), mutate, random))


def feasible_step(genes: Genes, step: float, random: Random) -> Genes:
    """Take the first random step that stays in bounds. After two tries a gene, change nothing."""
    for _ in range(2 * len(genes)):
        direction = [random.gauss(0, 1) for _ in genes]
        mutant = np.add(genes, np.multiply(direction, step / math.hypot(*direction)))
        if mutant.min() >= 0 and mutant.max() <= 1:
            return mutant.tolist()
    return genes


def gaussian_step(genes: Genes, spread: float, reflect: bool, random: Random) -> Genes:
    """Add normal noise to every gene, and then reflect or clip it into the range 0 to 1."""
    mutate = _drawing_from(random, tools.mutGaussian)
    mutant = np.array(mutate(genes, mu=0, sigma=spread, indpb=1)[0])
    return (1 - abs(mutant % 2 - 1) if reflect else mutant.clip(0, 1)).tolist()


def select(size: int, parents: int, random: Random) -> list[int]:
    """Stochastic universal sampling of ranks, each as likely as 1 / √rank. DEAP's is quadratic."""
    ends = np.cumsum([rank**-0.5 for rank in range(1, size + 1)])
    gap = ends[-1] / parents
    return np.searchsorted(ends[:-1], random.uniform(0, gap) + gap * np.arange(parents)).tolist()


def breed(ranked: list[Genes], mutate: Callable[[Genes], Genes], random: Random) -> list[Genes]:
    """The next generation: the elites, then children by crossover, then by mutation alone."""
    crossed = round(CROSSOVER_SHARE * (len(ranked) - ELITES))
    mutated = len(ranked) - ELITES - crossed
    parents = [list(ranked[i]) for i in select(len(ranked), 2 * crossed + mutated, random)]
    random.shuffle(parents)
    pairs = zip(parents[:crossed], parents[crossed : 2 * crossed], strict=True)
    cross = _drawing_from(random, tools.cxUniform)
    children = [cross(mother, father, indpb=0.5)[0] for mother, father in pairs]
    return ranked[:ELITES] + children + [mutate(genes) for genes in parents[2 * crossed :]]


def _drawing_from(random: Random, operator: FunctionType) -> Callable:
    """A copy of DEAP's operator that uses our generator, not the one that all threads share."""
    return FunctionType(operator.__code__, operator.__globals__ | {"random": random})
