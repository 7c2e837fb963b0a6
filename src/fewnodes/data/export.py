"""CSV that a spreadsheet opens safely."""

import re

import pandas as pd

FORMULA = re.compile(r"\s*([=@]|[-+](?![\d.,]+([eE][-+]?\d+)?\Z))")  # -1.5 is just a number


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def to_csv(frame: pd.DataFrame) -> str:
    """The frame without its index. Text that would run as a formula gets a leading apostrophe."""
    safe = frame.rename(columns=_as_text)
    for i, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(i, frame.iloc[:, i].map(_as_text))
    return safe.to_csv(index=False, lineterminator="\n")
