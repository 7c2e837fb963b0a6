"""What a column of a user's DataFrame holds, and whether a model can learn from it."""

import re

import numpy as np
import pandas as pd

from fewnodes.data.codes import MANY
from fewnodes.data.columns import is_quantity
from fewnodes.errors import InputError
from fewnodes.models.times import as_days, date_order

ID = re.compile(r"(?i:(^|[\W_])(id|rownames|serial|unnamed)[\W_\d]*$)|[a-z]I[Dd]$")
NUMBERING = re.compile(r"(?i)(^|[\W_])(no|nr|number|index|row)\W*$|#$")  # or a Reynolds number
ID_SHARE = 0.6  # text with more distinct values than this share of its rows only names them
ID_SPAN = 3  # a numbering spans at most this many times its rows
CONSTANT, NAMES_ROWS = "it does not vary", "it only names the rows"
YES, NO = ("true", "1", "yes", "y", "x", "✓", "✔"), ("false", "0", "no", "n")
EMPTY = ""  # the level of a tick column's empty cells
# Spreads, as shares of the value, that only rounding makes: of doubles, and of six digits.
DUST, COARSE_DUST = 1e-12, 2e-6


def as_labels(values: pd.Series) -> pd.Series:
    """Values as text, so that 3, 3.0 and " 3" are one level. Empty cells become NaN."""

    def label(value: object) -> str | None:
        whole = isinstance(value, float) and value.is_integer()
        return str(int(value) if whole else value).strip() or None  # type: ignore[call-overload]

    return values.astype(object).map(label, na_action="ignore")


def as_floats(values: pd.Series) -> np.ndarray:
    """Values as floats with NaN for empty cells, or an error that names the first bad cell."""
    if values.dtype == float and not (abs(numbers := values.to_numpy()) >= 1e100).any():
        return numbers  # the usual case, quickly
    given = values if pd.api.types.is_numeric_dtype(values) else as_labels(values)
    parsed = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    if (bad := given.notna().to_numpy() & ~(np.abs(parsed) < 1e100)).any():
        row = int(bad.argmax())
        raise InputError(
            f"Column {values.name!r} needs finite numbers, but data row {row + 1} holds "
            f"{str(values.iloc[row])[:40]!r}. Correct that cell or empty it."
        )
    return parsed


def declared_text(values: pd.Series) -> bool:
    """Whether someone chose the dtype "string" or "category"."""
    chosen = isinstance(values.dtype, pd.StringDtype) and values.dtype.na_value is pd.NA
    return chosen or isinstance(values.dtype, pd.CategoricalDtype)


def holds_numbers(values: pd.Series) -> bool:
    """Whether a column is a quantity. Text of many numbers is judged as a file's cells are."""
    if declared_text(values):
        return False
    if (kind := values.infer_objects().dtype.kind) != "O":
        return kind in "iuf"
    text = as_labels(values).dropna()
    parsed = pd.to_numeric(text, errors="coerce")
    return parsed.nunique() > MANY and is_quantity(parsed.to_numpy(float), text[parsed.isna()])


def holds_dates(values: pd.Series) -> str:
    """The order in which a column's dates are read, or "" if it holds none."""
    return "" if declared_text(values) else date_order(values)


def as_quantity(values: pd.Series) -> np.ndarray | None:
    """A column's numbers, or its dates as days. None for text."""
    if order := holds_dates(values):
        return as_days(values, order)
    return as_floats(values) if holds_numbers(values) else None


def is_tick(values: pd.Series) -> bool:
    """Whether text has empty cells, and otherwise one mark, or several spellings of yes."""
    if values.dtype.kind != "O" or not (text := as_labels(values)).hasnans:
        return False
    marks = {mark.casefold() for mark in text.dropna().unique()}
    return len(marks) == 1 or (bool(marks) and marks <= set(YES))


def with_ticks(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame`, in which a column of one number and empty cells has become text."""
    numbers = frame.select_dtypes("number")
    ticks = [name for name, own in numbers.items() if own.hasnans and own.nunique() == 1]
    frame = frame.copy()
    for name in ticks:
        frame[name] = as_labels(frame[name]).astype("string")
    return frame


def why_useless(values: pd.Series, ids: bool = True) -> str | None:
    """CONSTANT, or NAMES_ROWS if `ids` are looked for. None for a column worth learning from."""
    if (numbers := as_quantity(values)) is None:
        text = as_labels(values)
        if text.nunique(dropna=False) < 2:  # one word among empty cells is a tick
            return CONSTANT
        names_rows = text.nunique() > max(ID_SHARE * text.count(), MANY - 1)
    else:
        known, name = numbers[~np.isnan(numbers)], str(values.name)
        if _constant(distinct := np.unique(known)):
            return CONSTANT
        serial = len(distinct) == len(known) and not (known % 1).any()
        dense = known.max() - known.min() < ID_SPAN * len(known)
        names_rows = serial and bool(ID.search(name) or (dense and NUMBERING.search(name)))
    return NAMES_ROWS if ids and names_rows else None


def _constant(distinct: np.ndarray) -> bool:
    """Whether these numbers are one and the same but for rounding."""
    if len(distinct) < 2:
        return True
    size = abs(distinct).max()
    if size < DUST:  # what is left of a difference that should be 0 is a few powers of two
        bits = distinct * 2.0**62
        return size * 2.0**62 >= 0.5 and np.allclose(bits, bits.round(), rtol=1e-9, atol=0)
    retyped = len(distinct) <= 3 and (distinct % 1).any() and size < 1e4
    return np.ptp(distinct) <= size * (COARSE_DUST if retyped else DUST)
