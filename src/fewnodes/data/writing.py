"""Files that are written whole or not at all, and CSV that a spreadsheet opens safely."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd

from fewnodes.errors import writing_to

FORMULA = re.compile(r"\s*([=@]|[-+](?![\d.,]+([eE][-+]?\d+)?\Z))")  # -1.5 is just a number


@contextmanager
def drafting(draft: Path) -> Iterator[Path]:
    """A new folder, which is removed afterwards with whatever was not moved out of it."""
    try:
        draft.mkdir(parents=True)
        yield draft.resolve()
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def move_all(moves: list[tuple[Path, Path]]) -> None:
    """Move each path to its place or, on any failure, put back those already moved."""
    with ExitStack() as undo:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()


def write_bytes(path: str | Path, content: bytes) -> None:
    """Write a whole file or, on any failure, leave the old one as it was."""
    path = Path(path).expanduser()
    with writing_to(path), drafting(path.parent / f".{uuid.uuid4().hex[:12]}") as draft:
        with (draft / "file").open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        move_all([(draft / "file", path)])


def write_text(path: str | Path, text: str) -> None:
    write_bytes(path, text.encode())


def to_csv(frame: pd.DataFrame) -> str:
    """The frame without its index. Text that would run as a formula gets a leading apostrophe."""
    safe = frame.rename(columns=_as_text)
    for i, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            safe.isetitem(i, frame.iloc[:, i].map(_as_text))
    return safe.to_csv(index=False, lineterminator="\n")


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value
