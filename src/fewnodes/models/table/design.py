"""From clean columns to a finished model: the scales, a method, the intervals and the region."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewnodes.data.scaling import Scale
from fewnodes.models.encoding import Encoding
from fewnodes.models.inputs import as_floats, holds_numbers
from fewnodes.models.model import Model, band_level, error_band
from fewnodes.models.region import MOST_FEATURES, Region
from fewnodes.models.table.faults import skewed
from fewnodes.models.table.learner import EVIDENCE_ROWS, Learner
from fewnodes.models.table.methods import WIDE_ROWS, Choice, blend
from fewnodes.models.table.problem import Problem
from fewnodes.models.trainers.wide import Wide

INPUT_SKEW = 1.0  # the least for which an input's logarithm is tried
STRONG = 3  # the log evidence that each use of logarithms must gain: odds of 20 to 1
Option = tuple[bool, list[str]]  # whether the target is a logarithm, and the inputs that are
# Names of quantities that can be negative, even if no training row is.
SIGNED = re.compile(
    r"(?i)[°º] ?[cf]|[℃℉δ∆]|อุณหภูมิ|温度|(^|[\W_])(temp|temperature|deg ?[cf]|celsius|delta|change"
    r"|diff|difference|offset|bias|anomaly|profit|dbm?|log(2|10)?|ln)($|[\W_])"
)


class Designed(NamedTuple):
    model: Model
    table: pd.DataFrame  # the candidates, with their errors on the scale that was modelled
    sizes: list[Model]  # for `bic`, each candidate, without intervals
    held_out: np.ndarray  # for each row, the outputs of networks that did not train on it
    trainers: list[str]


def design(
    frame: pd.DataFrame,
    y: np.ndarray,
    name: str,
    classes: list,
    folds: list,
    method: Callable[[Learner], Choice],
    seed: int,
    workers: int,
) -> Designed:
    """A model of `y`, which holds numbers or else positions in `classes`."""
    unsigned = not classes and y.min() >= 0 and not SIGNED.search(name)
    log, logs = (False, []) if classes else _logarithms(frame, y, unsigned, seed)
    target = np.eye(len(classes))[y] if classes else (np.log(y) if log else y)[:, None]
    scale = Scale(0.0, 1.0) if classes else Scale.standard(target[:, 0])
    encoding = Encoding.learn(frame, ramps=method is blend, logs=logs)
    if not classes and len(y) <= WIDE_ROWS:
        encoding.add_products()
    values = encoding.read(frame)
    learner = Learner(Problem.of(encoding, values, scale(target), folds), seed, workers)
    choice = method(learner)

    shares, offset = (scale.unit * choice.shares).tolist(), float(scale.origin)
    model = Model(name, encoding, choice.networks, shares, offset, classes, band=[])
    model.log, model.floor = log, 0.0 if unsigned and not log else None
    sizes = [
        replace(model, encoding=encoding.narrowed(fit.features), networks=[fit.network])
        for fit in choice.sizes
    ]
    widest = max(len(encoding.centre), *(network.sizes[0] for network in choice.networks))
    read = np.arange(widest) if choice.features is None else choice.features
    model.encoding = encoding.narrowed(read)
    model.region = _region(model.encoding, learner.problem.x, read)
    totals = scale.undo(choice.held_out)
    if not classes:
        model.band = error_band(totals[:, 0], (target - totals)[:, 0])
        model.level = band_level(len(y))
    table = choice.table.assign(error=choice.table["error"] * scale.unit)
    return Designed(model, table, sizes, model.finished(totals), sorted(learner.trainers))


def _logarithms(frame: pd.DataFrame, y: np.ndarray, unsigned: bool, seed: int) -> Option:
    """The use of logarithms for which a wide network has the most evidence."""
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


def _region(encoding: Encoding, x: np.ndarray, read: np.ndarray) -> Region | None:
    """That of the plain features, numbers first. Time always moves on, so it has no part."""
    columns = [column for column in encoding.columns for _ in column.terms()]
    features = [i for i, column in enumerate(columns) if not column.dates]
    features = sorted(features, key=lambda i: bool(columns[i].levels))[:MOST_FEATURES]
    return Region.learn(x[:, read[: len(columns)]], features) if features else None
