"""A file's lines of text, and the limits on their size."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewnodes.data.reading import Note
from fewnodes.errors import InputError

Row = list[str]
LIMITS = {"megabytes": 200, "rows": 2_000_000, "columns": 2_000, "cells": 20_000_000}
SAMPLE = 60  # lines that show what the data look like


@dataclass(frozen=True)
class Sheet:
    """Lines as spans of one text, so that only those that are looked at become Python objects."""

    text: bytes
    starts: np.ndarray
    ends: np.ndarray
    numbers: np.ndarray  # of those lines in the file
    separator: str = ","
    notes: Sequence[Note] = ()
    workbook: bool = False

    @classmethod
    def of(cls, text: str) -> Self:
        data = text.encode(errors="replace")
        breaks = np.frombuffer(data, np.uint8) == ord("\n")
        within_limits(rows=int(np.count_nonzero(breaks)))
        edges = np.r_[0, np.flatnonzero(breaks) + 1, len(data)]
        return cls(data, edges[:-1], edges[1:], np.arange(1, len(edges)))

    def __len__(self) -> int:
        return len(self.starts)

    def line(self, index: int) -> str:
        return self.text[self.starts[index] : self.ends[index]].decode().rstrip("\n")

    def row(self, index: int) -> Row:
        row = split(self.line(index), self.separator)
        within_limits(columns=len(row))
        return row

    def sample(self) -> list[int]:
        """Lines from first to last, and the last ten in case a preamble fills most of the file."""
        every = range(len(self))
        return sorted({*every[:: len(self) // SAMPLE + 1], *every[-10:]})

    def count(self, character: str) -> np.ndarray:
        """How often each line holds the character."""
        found = np.frombuffer(self.text, np.uint8) == ord(character)
        within_limits(cells=int(np.count_nonzero(found)) / 2)  # a cell may have two quotes
        places = np.flatnonzero(found)
        return places.searchsorted(self.ends) - places.searchsorted(self.starts)

    def take(self, at: np.ndarray) -> Self:
        return replace(self, starts=self.starts[at], ends=self.ends[at], numbers=self.numbers[at])

    def runs(self) -> list[memoryview]:
        """The lines' text, in a piece for each unbroken run of them."""
        broken = self.starts[1:] != self.ends[:-1]
        spans = zip(self.starts[np.r_[True, broken]], self.ends[np.r_[broken, True]], strict=True)
        return [memoryview(self.text)[start:end] for start, end in spans]


def within_limits(**sizes: float) -> None:
    for name, size in sizes.items():
        if size > LIMITS[name]:
            raise InputError(
                f"It has {size:,.0f} {name}, past the limit of {LIMITS[name]:,}. "
                "Keep only the rows and columns that you need."
            )


def split(line: str, separator: str) -> Row:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def joined(cells: Row, separator: str) -> str:
    quoted = ('"' + c.replace('"', '""') + '"' if c and not c.isalnum() else c for c in cells)
    return separator.join(quoted).replace("\n", " ").replace("\r", " ")
