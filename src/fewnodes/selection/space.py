"""The factors of a search, each mapped onto the range 0 to 1 as in paper 2, section III.2."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from fewnodes.errors import InputError

Design = dict[str, Any]
RESERVED = ("trial", "cycle", "seed", "score", "state", "error")
FEW_VALUES = 5  # a range of no more whole numbers than this is searched as a list of levels
APART = 0.7  # on two axes, this puts unordered levels as far apart as the ends of a range
MOST_FACTORS = MOST_LEVELS = 1000


@dataclass(frozen=True)
class Range:
    """Whole-number bounds give whole numbers. With `log`, equal ratios are equal steps."""

    low: float
    high: float
    log: bool = False
    ordered = True

    @property
    def count(self) -> float:
        whole = isinstance(self.low, Integral) and isinstance(self.high, Integral)
        return int(self.high) - int(self.low) + 1 if whole else math.inf

    def value(self, position: float) -> float:
        # A fixed grid, so that the last bit of a search's arithmetic cannot change a design.
        position = round(min(max(float(position), 0.0), 1.0), 4)
        if self.log:
            value = float(f"{self.low * (self.high / self.low) ** position:.6g}")
        else:
            digits = 6 - math.floor(math.log10(self.high - self.low))
            value = round(self.low + position * (self.high - self.low), digits)
        if self.count < math.inf:
            return round(value)
        return float(min(max(value, self.low), self.high))

    def snapped(self, positions: np.ndarray) -> np.ndarray:
        """One position for each value, so that equal designs are equal points."""
        if self.count == math.inf:
            return positions
        scale, unscale = (np.log, np.exp) if self.log else (np.positive, np.positive)
        low, high = scale(float(self.low)), scale(float(self.high))
        return (scale(np.rint(unscale(low + positions * (high - low)))) - low) / (high - low)


@dataclass(frozen=True)
class Levels:
    """Values of any type, with an equal share of the range each. Numbers are `ordered`."""

    values: Sequence
    ordered: bool

    @property
    def count(self) -> int:
        return len(self.values)

    def index(self, positions: Any) -> Any:
        return np.minimum(positions * self.count, self.count - 1).astype(int)

    def position(self, indices: Any) -> Any:
        return (np.asarray(indices) + 0.5) / self.count

    def value(self, position: float) -> Any:
        return self.values[self.index(position)]

    def snapped(self, positions: np.ndarray) -> np.ndarray:
        return self.position(self.index(positions))


class Space:
    """Factors by name. A list is a set of levels, and a tuple is a range."""

    def __init__(self, factors: Mapping[str, Sequence]) -> None:
        if not isinstance(factors, Mapping) or not 0 < len(factors) <= MOST_FACTORS:
            raise InputError(
                f'A search needs factors, such as {{"n": (1, 9)}}: 1 to {MOST_FACTORS}.'
            )
        if taken := [name for name in factors if name in RESERVED]:
            raise InputError(f"A factor cannot be named {taken[0]!r}: the results use that name.")
        self.names = list(factors)
        self.factors = [_factor(name, given) for name, given in factors.items()]

    def __len__(self) -> int:
        return len(self.factors)

    def snapped(self, points: np.ndarray) -> np.ndarray:
        pairs = zip(self.factors, points.clip(0, 1).T, strict=True)
        return np.column_stack([factor.snapped(column) for factor, column in pairs]).round(4)

    def spread(self, points: np.ndarray) -> np.ndarray:
        """The points with an axis for each unordered level, so that all those are equally near."""
        columns = []
        for factor, positions in zip(self.factors, points.T, strict=True):
            if factor.ordered:
                columns.append(positions)
            else:
                indices = np.floor(positions[:, None] * factor.count)
                columns.append(APART * (indices == np.arange(factor.count)))
        return np.column_stack(columns)

    def distances(self, points: np.ndarray, origin: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self.spread(points) - self.spread(origin[None]), axis=1).round(9)

    def design(self, point: np.ndarray) -> Design:
        parts = zip(self.names, self.factors, point, strict=True)
        return {name: factor.value(position) for name, factor, position in parts}


def _factor(name: str, given: Any) -> Range | Levels:
    match given:
        case tuple([Real() as low, Real() as high, *scale]) if scale in ([], ["log"]):
            bounds = Range(low, high, bool(scale))  # type: ignore[arg-type]
            if not -math.inf < bounds.low - bounds.high < 0:
                raise InputError(f"The range of {name!r} is empty or endless: {given!r}.")
            if bounds.log and bounds.low <= 0:
                raise InputError(f"The log range of {name!r} must start above 0: {given!r}.")
            few = bounds.count <= FEW_VALUES
            return Levels(range(given[0], given[1] + 1), ordered=True) if few else bounds
        case [Real(), Real(), "log"]:
            raise InputError(f"A list is a set of levels. Give {name!r} as {tuple(given)!r}.")
        case list() | range() | np.ndarray(ndim=1) if 0 < len(given) <= MOST_LEVELS:
            values = given.tolist() if isinstance(given, np.ndarray) else list(given)
            numbers = all(isinstance(value, Real) for value in values)
            return Levels(sorted(values) if numbers else values, numbers)
    raise InputError(
        f'{name!r} needs (low, high), (low, high, "log") or a list of 1 to {MOST_LEVELS} levels, '
        f"not {given!r:.60}."
    )
