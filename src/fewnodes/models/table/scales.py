"""Whether a skewed target, and skewed inputs, are better modelled by their logarithms."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import skew

from fewnodes.data.scaling import Scale
from fewnodes.models.encoding import Encoding
from fewnodes.models.inputs import as_floats, holds_numbers
from fewnodes.models.table.learner import EVIDENCE_ROWS
from fewnodes.models.table.problem import Problem
from fewnodes.models.trainers.wide import Wide

TARGET_SKEW, INPUT_SKEW = 0.5, 1.0  # the least for which a logarithm is tried
STRONG = 3  # the log evidence that each use of logarithms must gain: odds of 20 to 1
Option = tuple[bool, list[str]]


def skewed(values: np.ndarray, least: float = TARGET_SKEW) -> bool:
    """Whether the values are positive, and have a long upper tail that their logarithms lack."""
    known = values[~np.isnan(values)]
    if len(np.unique(known)) < 3 or known.min() <= 0 or known.max() < 2 * known.min():
        return False
    return skew(known) > max(least, abs(skew(np.log(known))))


def logarithms(frame: pd.DataFrame, y: np.ndarray, unsigned: bool, seed: int) -> Option:
    """Whether to take the target's, and the inputs of which to, by a wide network's evidence."""
    numbers = {str(name): as_floats(own) for name, own in frame.items() if holds_numbers(own)}
    names = [name for name, own in numbers.items() if skewed(own, INPUT_SKEW)]
    targets = [False, True] if unsigned and skewed(y) else [False]
    options = list(product(targets, [[], names] if names else [[]]))
    rows = np.random.default_rng(seed).permutation(len(y))[:EVIDENCE_ROWS]

    def cost(option: Option) -> float:
        log, logs = option
        encoding, target = Encoding.learn(frame, logs=logs), np.log(y) if log else y
        scale = Scale.standard(target)
        problem = Problem.of(encoding, encoding.read(frame.iloc[rows]), scale(target[rows]), [])
        wide = Wide.random(problem.owners, problem.kinds, (seed, 0))
        # The Jacobian makes every option a density of the target in its own unit.
        jacobian = len(rows) * np.log(scale.unit or 1) + (target[rows].sum() if log else 0)
        return wide.tuned(problem.x, problem.y)[1] + jacobian + STRONG * (log + bool(logs))

    return min(options, key=cost) if len(options) > 1 else options[0]
