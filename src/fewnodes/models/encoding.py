"""From a user's columns to the scaled numbers that a network reads."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import combinations_with_replacement, pairwise
from typing import Self

import numpy as np
import pandas as pd

from fewnodes.data.reading import counted, listed
from fewnodes.data.scaling import Scale
from fewnodes.errors import InputError
from fewnodes.models import inputs
from fewnodes.models.inputs import EMPTY, NO, YES, as_floats, as_labels, why_useless
from fewnodes.models.times import as_date, as_days

MAX_LEVELS = 500  # of one text column
MAX_WIDTH = 2000  # inputs, counting each level as one
MAX_CELLS = 50_000_000  # rows times inputs
MAX_RAMPS, COLUMN_RAMPS = 300, 40  # in all, and for one column
RAMP_ROWS = 10  # the fewest rows for each of a column's ramps
MAX_FACTORS = 10  # plain features, past which they have too many products
HORIZON = 0.25  # a date within this share of the training span after its end is not outside
PLAIN, RAMP, PRODUCT = range(3)  # the kinds of feature, in their order
LEAST_SHARE = 0.01  # of the least training value: a logarithm is taken of nothing smaller


@dataclass
class Column:
    """One input as it was in training: a text column has `levels`, a number column `knots`."""

    name: str
    levels: list[str] = field(default_factory=list)
    knots: list[float] = field(default_factory=list)  # from the least value to the greatest
    gaps: bool = False  # some cells were empty, so emptiness is an input too
    dates: str = ""  # if the numbers are days, the order in which dates were written
    log: bool = False  # the plain feature is the logarithm
    switch: bool = False  # the two levels mean no and yes, however those are spelt

    def spellings(self) -> dict[str, int]:
        """The position in `levels` that each word stands for, whatever its letter case."""
        others = dict.fromkeys(NO, 0) | dict.fromkeys(YES, 1) if self.switch else {}
        return others | {level.casefold(): i for i, level in enumerate(self.levels)}

    def read(self, values: pd.Series) -> np.ndarray:
        """Numbers, or positions in `levels` with -1 for a new one. Empty cells are NaN."""
        if not self.levels:
            return as_days(values, self.dates) if self.dates else as_floats(values)
        text = as_labels(values)
        exact = {level: i for i, level in enumerate(self.levels)}
        loose = self.spellings()
        codes = {v: exact.get(v, loose.get(v.casefold(), -1)) for v in text.dropna().unique()}
        if self.switch:  # a mark that is a number may be typed as 1.0 or 2,50
            codes |= {v: loose.get(_without_trailing_zeros(v), -1) for v in codes if codes[v] < 0}
        found = text.map(codes).to_numpy(float)
        return np.nan_to_num(found, nan=exact.get(EMPTY, np.nan))

    @property
    def least(self) -> float:
        """The smallest number of which the logarithm is taken."""
        return LEAST_SHARE * self.knots[0]

    def outside(self, values: np.ndarray) -> np.ndarray:
        if self.levels:
            return values < 0
        low, high = self.knots[0], self.knots[-1]
        return (values < low) | (values > high + (HORIZON * (high - low) if self.dates else 0))

    def remarks(self, given: pd.Series, values: np.ndarray) -> Iterator[str]:
        """Sentences on the cells that are empty or outside the training range."""
        start = f"Column {self.name!r}:"
        if empty := np.isnan(values).sum():
            yield f"{start} {counted(empty, 'empty cell')} filled with the training average."
        if (outside := self.outside(values)).any():
            start += f" {counted(outside.sum(), 'row')}"
            if self.levels:
                new = listed(as_labels(given[outside]).unique())
                yield (
                    f"{start} with a level never seen in training ({new}) predicted as the "
                    f"average of the known levels: {listed(self.levels)}."
                )
            else:
                ends = self.knots[0], self.knots[-1]
                low, high = (as_date(end) if self.dates else f"{end:g}" for end in ends)
                yield f"{start} outside the training range, {low} to {high}."

    @property
    def featured(self) -> range:
        """The levels that get a feature. Of two, the second says it all."""
        return range(1 if len(self.levels) == 2 else 0, len(self.levels))

    def terms(self) -> list[str]:
        """The names of the plain features."""
        names = [f"[{self.name} is {self.levels[code]}]" for code in self.featured]
        names = names or [f"log({self.name})" if self.log else self.name]
        return [*names, f"[{self.name} is empty]"] if self.gaps else names

    def plain(self, values: np.ndarray) -> Iterator[np.ndarray]:
        if self.levels:
            for code in self.featured:
                yield np.where(values >= 0, values == code, np.nan)
        else:
            yield np.log(np.maximum(values, self.least)) if self.log else values
        if self.gaps:
            yield np.isnan(values)

    def ramps(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """A feature that climbs from 0 to 1 between each two knots, to make bends easy to learn."""
        if len(self.knots) > 2:
            for low, high in pairwise(self.knots):
                yield np.clip((values - low) / (high - low), 0, 1)


@dataclass
class Encoding:
    """Every column's plain features, then every column's ramps, less `centre` and over `scale`.

    Last come the `products`, each of two plain features after their scaling.
    """

    columns: list[Column]
    centre: list[float]
    scale: list[float]
    products: list[list[int]] = field(default_factory=list)

    @classmethod
    def learn(cls, frame: pd.DataFrame, ramps: bool = False, logs: Collection[str] = ()) -> Self:
        """The encoding of the columns of `frame` that vary, with the logarithms of `logs`."""
        room = min(MAX_RAMPS, MAX_CELLS // 2 // len(frame)) // max(frame.shape[1], 1)
        count = max(min(room, len(frame) // RAMP_ROWS, COLUMN_RAMPS), 1) if ramps else 1
        varying = [values for _, values in frame.items() if not why_useless(values, ids=False)]
        self = cls([_describe(values, count, values.name in logs) for values in varying], [], [])
        width = len(self.terms())
        if not width:
            raise InputError("No input varies from row to row. Add a column that does.")
        if width > MAX_WIDTH or width * len(frame) > MAX_CELLS:
            raise InputError(
                f"{len(frame):,} rows by {width:,} inputs (a text column counts once a level) is "
                f"past the limit of {MAX_WIDTH:,} inputs or {MAX_CELLS:,} cells. Use fewer."
            )
        for i, feature in enumerate(self._features(self.read(frame))):
            self.centre.append(float(np.nanmean(feature)))
            binary = np.nanmin(feature) == 0 and np.isin(feature[feature > 0], 1).all()
            spread = 0.5 if binary else float(np.nanstd(feature))  # a rare level must not shout
            self.scale.append(spread if spread and i < width else 1.0)  # ramps keep their scale
        return self

    def terms(self) -> list[str]:
        return [term for column in self.columns for term in column.terms()]

    def add_products(self) -> None:
        """Add the squares and products of a quadratic, if there are few enough."""
        if (width := len(self.terms())) <= MAX_FACTORS:
            owner = self.owners()[:width].argmax(axis=1)
            squared = [self.columns[i].knots and not self.columns[i].gaps for i in owner]
            pairs = combinations_with_replacement(range(width), 2)
            self.products = [[i, j] for i, j in pairs if owner[i] != owner[j] or squared[i]]

    def owners(self) -> np.ndarray:
        """For each feature and column, how many times the feature reads the column."""
        plain = [len(column.terms()) for column in self.columns]
        ramps = [len(c.knots) - 1 if len(c.knots) > 2 else 0 for c in self.columns]
        each = np.eye(len(self.columns), dtype=np.int8)
        single = np.vstack([each.repeat(plain, axis=0), each.repeat(ramps, axis=0)])
        return np.vstack([single, *(single[i] + single[j] for i, j in self.products)])

    def narrowed(self, features: np.ndarray) -> "Encoding":
        """The encoding of these features alone, which leave out whole columns, or products."""
        single = [int(i) for i in features if i < len(self.centre)]
        pairs = [self.products[i - len(self.centre)] for i in features[len(single) :]]
        return Encoding(
            [self.columns[i] for i in np.flatnonzero(self.owners()[single].any(axis=0))],
            [self.centre[i] for i in single],
            [self.scale[i] for i in single],
            [[single.index(i) for i in pair] for pair in pairs],
        )

    def read(self, frame: pd.DataFrame) -> np.ndarray:
        """The columns, found by name, as an array of (rows, columns): see `Column.read`."""
        if missing := [c.name for c in self.columns if c.name not in frame]:
            raise InputError(f"The model needs the column {listed(missing)}. Add or rename it.")
        return np.column_stack([column.read(frame[column.name]) for column in self.columns])

    def _features(self, values: np.ndarray) -> Iterator[np.ndarray]:
        for kind in (Column.plain, Column.ramps):
            for column, own in zip(self.columns, values.T, strict=True):
                yield from kind(column, np.ascontiguousarray(own))

    def encode(self, values: np.ndarray) -> np.ndarray:
        """What `read` gave, scaled. An empty cell or a new level gets the training average."""
        x = np.zeros((len(values), len(self.centre) + len(self.products)))
        for i, feature in enumerate(self._features(values)):
            x[:, i] = Scale(self.centre[i], self.scale[i])(feature)
        x[np.isnan(x)] = 0
        for place, (i, j) in enumerate(self.products, len(self.centre)):
            x[:, place] = x[:, i] * x[:, j]
        return x


def _without_trailing_zeros(number: str) -> str:
    return re.sub(r"[.,](\d*?)0*$", r".\1", number).removesuffix(".")


def _describe(values: pd.Series, ramps: int, log: bool) -> Column:
    name = str(values.name)
    if (known := inputs.as_quantity(values)) is not None:
        known = known[~np.isnan(known)]
        knots = np.unique(known)
        if len(knots) > ramps + 1:
            knots = np.unique(np.quantile(known, np.linspace(0, 1, ramps + 1), method="nearest"))
        gaps, dates = len(known) < len(values), inputs.holds_dates(values)
        return Column(name, knots=knots.tolist(), gaps=gaps, dates=dates, log=log)
    text = as_labels(values)
    levels = sorted(text.dropna().unique())
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"Column {name!r} has {len(levels):,} levels, past the limit of {MAX_LEVELS}. "
            "Merge the rare ones or leave the column out."
        )
    if inputs.is_tick(values):
        return Column(name, [EMPTY, text.mode()[0]], switch=True)
    switch = len(levels) == 2 and levels[0].casefold() in NO and levels[1].casefold() in YES
    return Column(name, levels, gaps=bool(text.isna().any()), switch=switch)
