"""A file's lines of text, the notes on how they were read, and the limits on their size."""

import copy
import csv
import io
import re
from typing import Any, Self

import numpy as np

from fewnodes.data.reading import Note
from fewnodes.errors import InputError

Row = list[str]
LIMITS = {"megabytes": 200, "rows": 2_000_000, "columns": 2_000, "cells": 20_000_000}
SAMPLE = 60  # lines that show what the data look like


class Sheet:
    """Lines as spans of one text, so that only those that are looked at become Python objects."""

    def __init__(self, text: str, separator: str = ",", workbook: bool = False) -> None:
        if not re.search(r'[^\s,;|"]', text):
            raise InputError("It is empty. Save the table again.")
        self.text, self.separator = text.encode(errors="replace"), separator
        self.bytes, self.workbook = np.frombuffer(self.text, np.uint8), workbook
        within_limits(rows=np.count_nonzero(breaks := self.bytes[:-1] == ord("\n")))
        edges = np.r_[0, np.flatnonzero(breaks) + 1, len(self.text)]
        self.starts, self.ends, self.numbers = edges[:-1], edges[1:], np.arange(1, len(edges))
        self.notes: list[Note] = []  # shared with every sheet that is taken from this one

    def __len__(self) -> int:
        return len(self.starts)

    def note(self, kind: Any, text: str) -> None:
        self.notes.append(Note(kind, text))

    def line(self, index: int) -> str:
        return self.text[self.starts[index] : self.ends[index]].decode().rstrip("\n")

    def row(self, index: int) -> Row:
        within_limits(columns=len(row := split(self.line(index), self.separator)))
        return row

    def sample(self) -> list[int]:
        """Lines from first to last, and the last ten in case a preamble fills most of the file."""
        return sorted({*range(0, len(self), len(self) // SAMPLE + 1), *range(len(self))[-10:]})

    def count(self, character: str) -> np.ndarray:
        """How often a character comes between the start of each line and that of the next."""
        return np.add.reduceat(self.bytes == ord(character), self.starts, dtype=np.uint16)

    def take(self, at: np.ndarray) -> Self:
        part = copy.copy(self)
        part.starts, part.ends, part.numbers = self.starts[at], self.ends[at], self.numbers[at]
        return part

    def stream(self) -> io.BytesIO:
        """These lines as a file. An unbroken run needs no copy, but may have more text after it."""
        if (self.starts[1:] != self.ends[:-1]).any():
            spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
            return io.BytesIO(b"".join(self.text[start:end] for start, end in spans))
        whole = io.BytesIO(self.text)
        whole.seek(self.starts[0])
        return whole


def within_limits(**sizes: Any) -> None:
    for name, size in sizes.items():
        if size > LIMITS[name]:
            said = f"It has {size:,.0f} {name}, past the limit of {LIMITS[name]:,}."
            raise InputError(f"{said} Keep only the rows and columns that you need.")


def split(line: str, separator: str) -> Row:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def joined(cells: Row, separator: str) -> str:
    quoted = ('"' + c.replace('"', '""') + '"' if c and not c.isalnum() else c for c in cells)
    return separator.join(quoted).replace("\n", " ").replace("\r", " ")
