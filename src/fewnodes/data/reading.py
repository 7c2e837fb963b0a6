"""What every reader is told, what it returns, and the notes in which it says what it did."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pandas as pd

from fewnodes.data.cells import name_key
from fewnodes.errors import whole_number

Names = str | Iterable[str]
FOR_FILES = ("sheet", "header_line", "missing", "encoding")  # the options that a user may give
FOR_RECORDS = ("date", "date_order", "daily_mean", "daily_sum", "year_start", *FOR_FILES)


def as_list(names: Names | None) -> list[str]:
    if names is None:
        return []
    return [str(names)] if isinstance(names, str | int | float) else list(map(str, names))


class Note(NamedTuple):
    kind: Literal["read", "assumed", "skipped", "missing", "left out", "dropped", "filled", "split"]
    text: str


class Rule(NamedTuple):
    """How a column was read. A model keeps it, so that later rows are read alike."""

    kind: Literal["number", "text"]
    decimal: str = ""  # empty if nothing in the file showed it
    unit: str = ""
    codes: Sequence[float] = ()  # the numbers that meant "missing"
    traces: Sequence[float] = ()  # the numbers that meant "too little to measure"
    span: Sequence[float] = ()  # the least and the greatest true value


@dataclass(frozen=True)
class Options:
    """What settles a file's doubts. `rules` is given only when a model reads new rows."""

    sheet: str = ""
    header_line: int | None = None  # 0 if there is no header
    missing: Names = ()
    encoding: str = ""
    date: Names = ()
    date_order: str = ""
    daily_mean: Names = ()
    daily_sum: Names = ()
    year_start: int = 0
    version_1: bool = False  # read as the first release did, for a model that it trained
    rules: dict[str, Rule] | None = None  # by `name_key`

    def __post_init__(self) -> None:
        for name in ("missing", "date", "daily_mean", "daily_sum"):
            object.__setattr__(self, name, as_list(getattr(self, name)))
        if self.header_line is not None:
            whole_number("--header-line", self.header_line, least=0)
        for name in ("sheet", "encoding", "date_order"):
            object.__setattr__(self, name, str(getattr(self, name) or ""))

    def rule(self, name: str) -> Rule | None:
        return (self.rules or {}).get(name_key(name))


DEFAULTS = Options()


@dataclass(frozen=True)
class Reading:
    frame: pd.DataFrame
    rules: dict[str, Rule]
    notes: list[Note]
    lines: pd.Series = field(default_factory=pd.Series)  # where a table's rows are in its file
    options: dict[str, Any] = field(default_factory=dict)  # the arguments for reading later rows
    written: pd.DataFrame = field(default_factory=pd.DataFrame)  # a model's new rows, as typed

    def annotated(self) -> pd.DataFrame:
        """The frame with `attrs`. The rules are JSON, since pandas copies `attrs` at every step."""
        rules = json.dumps({name: rule._asdict() for name, rule in self.rules.items()})
        notes = [note.text for note in self.notes]
        self.frame.attrs = {"notes": notes, "options": self.options, "rules": rules}
        return self.frame


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}" if count == 1 else f"{count:,} {thing}s"


def listed(names: Sequence[object], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more
