"""Finished work, saved a line at a time so that a killed run can resume.

A file is JSON Lines: a header with the format's version, then one task and its result a line, and
among them notes on a search. Its name is a digest of all else that the results depend on.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fewnodes.errors import InputError, writing_to
from fewnodes.jobs.identity import identity
from fewnodes.jobs.pool import Pool
from fewnodes.jobs.progress import Progress

VERSION = 1


def digest(*parts: Any) -> str:
    """A short name for numbers, text, arrays and tables, and for lists and dicts of them."""

    def spelled(part: Any) -> Any:
        if not hasattr(part, "__array__"):
            raise InputError(f"A fingerprint holds numbers, text and arrays, not {part!r}.")
        array = np.asarray(part)
        if array.dtype == object or type(part) is not np.ndarray and array.ndim:
            return identity(part)  # its labels or its mask count too
        return array.shape, array.dtype.str, hashlib.sha256(array.tobytes()).hexdigest()

    return hashlib.sha256(json.dumps(parts, default=spelled).encode()).hexdigest()[:24]


def _is_whole(line: bytes) -> bool:
    """Whether a line that is not JSON was edited, rather than cut short or lost in a power cut."""
    closed = line.count(b"{") == line.count(b"}") > 0
    return closed and (line.rstrip().endswith(b"}") or b"\0" not in line)


def _records(path: str | Path, scores: bool) -> Iterator[dict]:
    """Each line of a file, except one that a kill cut short. A search's results are `scores`."""
    with Path(path).expanduser().open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                record = json.loads(line)
            except ValueError:
                if not _is_whole(line):
                    continue
                record = None
            match record:
                case {"version": int(version)} if version != VERSION:
                    raise InputError(f"{path} has format {version}: upgrade fewnodes to read it.")
                case {"task": [dict(), int()], "result": None | int() | float()}:
                    yield record
                case {"task": list(), "result": None | int() | float() | list() | dict()} if (
                    not scores
                ):
                    yield record
                case {"search": str(), "budgets": [*stages], "asked": _} if all(
                    type(n) is int and n > 0 for n in stages
                ):
                    yield record
                case {"version": int()}:
                    pass
                case _:
                    fix = "Delete it, or mend it: a score is written like 0.5, and a failure null"
                    raise InputError(f"Line {number} of {path} is damaged. {fix}.")


def read_journal(path: str | Path) -> Iterator[tuple[Any, Any]]:
    """Each design and seed that a search saved, with its score."""
    records = _records(path, scores=True)
    return ((record["task"], record["result"]) for record in records if "task" in record)


class Journal:
    """The results of tasks that were run before. Without a folder it saves nothing."""

    def __init__(
        self, folder: str | Path | None, label: str, *identity: Any, scores: bool = False
    ) -> None:
        self.saved: dict[str, Any] = {}
        self.notes: list[dict] = []
        self.names: dict[int, Any] = {}
        self.path: Path | None = None
        if folder:
            self.path = Path(folder).expanduser() / f"{label}-{digest(*identity)}.jsonl"
        if self.path and self.path.exists():
            for record in _records(self.path, scores):
                if "task" in record:
                    self.saved[json.dumps(record["task"])] = record["result"]
                if "search" in record:
                    self.notes.append(record)

    def known(self, tasks: Mapping[int, tuple]) -> dict[int, Any]:
        """The saved results of those numbered tasks that have one."""
        keys = (
            {number: json.dumps(self._plain(task)) for number, task in tasks.items()}
            if self.path
            else {}
        )
        return {number: self.saved[key] for number, key in keys.items() if key in self.saved}

    def add(self, task: tuple, result: Any) -> None:
        self._append({"task": task, "result": result})

    def results(self, pool: Pool, tasks: Sequence[tuple], progress: Progress = None) -> list[Any]:
        """Each task's result, running only those that have none."""
        results = self.known(dict(enumerate(tasks)))
        missing = [index for index in range(len(tasks)) if index not in results]
        if progress:
            progress(len(results))
        for position, result in pool.completed([tasks[index] for index in missing]):
            results[missing[position]] = result
            self.add(tasks[missing[position]], result)
            if progress:
                progress(1)
        return [results[index] for index in range(len(tasks))]

    def latest(self, search: str, budget: int) -> dict:
        """The newest note on this search, of those whose budgets come nearest to `budget`.

        Its budgets are cut or lengthened to end there, so that a larger one extends the search.
        """
        notes = [
            note | {"budgets": [stage for stage in note["budgets"] if stage <= budget]}
            for note in reversed(self.notes)
            if note["search"] == search
        ]
        notes.append({"search": search, "budgets": [], "asked": None})
        note = max(notes, key=lambda note: note["budgets"][-1:])
        return note | {"budgets": sorted({*note["budgets"], budget})}

    def note(self, note: dict) -> None:
        if note not in self.notes[-1:]:
            self.notes.append(note)
            self._append(note)

    def _plain(self, value: Any) -> Any:
        """What JSON can hold. Another object is named as it first was, as a run may change it."""
        if isinstance(value, np.number | np.bool_):
            return value.item()
        if isinstance(value, str | int | float | None):
            return value
        if isinstance(value, list | tuple):
            return [*map(self._plain, value)]
        if isinstance(value, dict):
            return {str(key): self._plain(item) for key, item in value.items()}
        if id(value) not in self.names:
            name = getattr(value, "__name__", type(value).__name__)
            self.names[id(value)] = f"{name} {identity(value)[:12]}"
        return self.names[id(value)]

    def _append(self, record: dict) -> None:
        if not self.path:
            return
        records = [record]
        with writing_to(self.path):
            if not self.path.exists() or self.path.stat().st_size == 0:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                records.insert(0, {"format": "fewnodes-trials", "version": VERSION})
            lines = [json.dumps(self._plain(record)) for record in records]
            with self.path.open("ab") as file:  # a leading newline seals a half-written last line
                file.write("".join(f"\n{line}" for line in lines).encode())
