"""From a user's columns to the scaled numbers that a network reads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fewnodes.errors import InputError

MAX_LEVELS = 500  # of one text column
MAX_WIDTH = 2000  # inputs, counting each level as one
MAX_CELLS = 50_000_000  # rows times inputs
ID = re.compile(r"(?i:(^|[\W_])(id|rownames|serial|unnamed)[\W_\d]*$)|[a-z]I[Dd]$")
NUMBERING = re.compile(r"(?i)(^|[\W_])(no|nr|number|index|row)\W*$|#$")  # or a Reynolds number


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (int(count) != 1)}"


def listed(names: Sequence[str], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def labels(values: pd.Series) -> pd.Series:
    """Values as text, so that 3, 3.0 and " 3" are one level. Empty cells become NaN."""

    def label(value: object) -> str | None:
        whole = isinstance(value, float) and value.is_integer()
        return str(int(value) if whole else value).strip() or None  # type: ignore[call-overload]

    return values.astype(object).map(label, na_action="ignore")


def numbers(values: pd.Series) -> np.ndarray:
    """Values as floats with NaN for empty cells, or an error that names the first bad cell."""
    given = values if pd.api.types.is_numeric_dtype(values) else labels(values)
    parsed = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    if (bad := given.notna().to_numpy() & ~(np.abs(parsed) < 1e100)).any():
        row = int(bad.argmax())
        raise InputError(
            f"Column {values.name!r} needs finite numbers, but data row {row + 1} holds "
            f"{str(values.iloc[row])[:40]!r}. Correct that cell or empty it."
        )
    return parsed


def holds_numbers(values: pd.Series) -> bool:
    """Whether a column is a quantity. Text that is nearly all numbers is one, with stray words."""
    if (kind := values.infer_objects().dtype).kind != "O" or isinstance(kind, pd.CategoricalDtype):
        return kind.kind in "iuf"
    parsed = pd.to_numeric(values.dropna(), errors="coerce")
    return parsed.nunique() > 10 and parsed.notna().mean() >= 0.9


def identifies(values: pd.Series) -> bool:
    """Whether a column only names the rows: mostly unique text, or unique and named like an id."""
    if not holds_numbers(values):
        return values.nunique() > max(values.count() * 0.6, 9)
    known, name = pd.Series(numbers(values)).dropna(), str(values.name)
    if not known.is_unique or (known % 1).any():
        return False
    dense = known.max() - known.min() < 3 * len(known)
    return bool(ID.search(name) or (dense and NUMBERING.search(name)))


@dataclass
class Column:
    """One input as it was in training: a text column has `levels`, a number column `knots`."""

    name: str
    levels: list[str] = field(default_factory=list)
    knots: list[float] = field(default_factory=list)  # from the least value to the greatest
    gaps: bool = False  # some cells were empty, so emptiness is an input too

    def read(self, values: pd.Series) -> np.ndarray:
        """Numbers, or positions in `levels` with -1 for a new one. Empty cells are NaN."""
        if not self.levels:
            return numbers(values)
        text = labels(values)
        exact = {level: i for i, level in enumerate(self.levels)}
        loose = {level.casefold(): i for level, i in exact.items()}
        codes = {v: exact.get(v, loose.get(v.casefold(), -1)) for v in text.dropna().unique()}
        return text.map(codes).to_numpy(float)

    def outside(self, values: np.ndarray) -> np.ndarray:
        return values < 0 if self.levels else (values < self.knots[0]) | (values > self.knots[-1])

    def remarks(self, given: pd.Series, values: np.ndarray) -> Iterator[str]:
        """Sentences on the cells that are empty or outside the training range."""
        start = f"Column {self.name!r}:"
        if empty := np.isnan(values).sum():
            yield f"{start} {counted(empty, 'empty cell')} filled with the training average."
        if (outside := self.outside(values)).any():
            start += f" {counted(outside.sum(), 'row')}"
            if self.levels:
                new = listed(labels(given[outside]).unique())
                yield (
                    f"{start} with a level never seen in training ({new}) predicted as the "
                    f"average of the known levels: {listed(self.levels)}."
                )
            else:
                low, high = self.knots[0], self.knots[-1]
                yield f"{start} outside the training range, {low:g} to {high:g}."

    def terms(self) -> list[str]:
        """The names of the plain features. Of two levels, the second says it all."""
        levels = self.levels[len(self.levels) == 2 :]
        names = [f"[{self.name} is {level}]" for level in levels] or [self.name]
        return names + [f"[{self.name} is empty]"] * self.gaps

    def plain(self, values: np.ndarray) -> Iterator[np.ndarray]:
        if self.levels:
            for code in range(len(self.levels) == 2, len(self.levels)):
                yield np.where(values >= 0, values == code, np.nan)
        else:
            yield values
        if self.gaps:
            yield np.isnan(values)

    def ramps(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """A feature that climbs from 0 to 1 between each two knots, to make bends easy to learn."""
        if len(self.knots) > 2:
            for low, high in zip(self.knots, self.knots[1:], strict=False):
                yield np.clip((values - low) / (high - low), 0, 1)


@dataclass
class Encoding:
    """Every column's plain features, then every column's ramps, less `centre` and over `scale`."""

    columns: list[Column]
    centre: list[float]
    scale: list[float]

    @classmethod
    def learn(cls, frame: pd.DataFrame, ramps: bool = False) -> "Encoding":
        """The encoding of the columns of `frame` that vary."""
        room = min(400, MAX_CELLS // 2 // len(frame))  # for all the ramps together
        count = int(np.clip(min(room // max(frame.shape[1], 1), len(frame) // 16), 1, 16))
        found = (_describe(frame[name], count if ramps else 1) for name in frame)
        self = cls([c for c in found if len(c.levels or c.knots) > 1], [], [])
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
            self.scale.append(spread or 1.0 if i < width else 1.0)
        return self

    def terms(self) -> list[str]:
        return [term for column in self.columns for term in column.terms()]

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
        x = np.empty((len(values), len(self.centre)))
        for i, feature in enumerate(self._features(values)):
            x[:, i] = feature
        x -= self.centre
        x /= self.scale
        x[np.isnan(x)] = 0
        return x


def _describe(values: pd.Series, ramps: int) -> Column:
    name = str(values.name)
    if holds_numbers(values):
        known = numbers(values)
        known = known[~np.isnan(known)]
        knots = np.unique(known)
        if len(knots) > ramps + 1:
            knots = np.unique(np.quantile(known, np.linspace(0, 1, ramps + 1), method="nearest"))
        return Column(name, knots=knots.tolist(), gaps=len(known) < len(values))
    text = labels(values)
    levels = sorted(text.dropna().unique())
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"Column {name!r} has {len(levels):,} levels, past the limit of {MAX_LEVELS}. "
            "Merge the rare ones or leave the column out."
        )
    return Column(name, levels=levels, gaps=bool(text.isna().any()))
