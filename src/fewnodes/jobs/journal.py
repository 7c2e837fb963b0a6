"""Finished work, saved a line at a time so that a killed run can resume.

A file is JSON Lines: a header with the format's version, then one task and its result a line, and
among them a search's budgets. Its name is a digest of all else that the results depend on.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fewnodes.errors import InputError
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


def _records(path: str | Path) -> Iterator[dict]:
    """Each line of a file. One that a kill cut short is passed over."""
    with Path(path).open("rb") as lines:
        for line in lines:
            record = None
            with suppress(ValueError):
                record = json.loads(line)
            if isinstance(record, dict):
                if (version := record.get("version", VERSION)) != VERSION:
                    raise InputError(f"{path} has format {version}: upgrade fewnodes to read it.")
                yield record


def read_journal(path: str | Path) -> Iterator[tuple[Any, Any]]:
    """Each saved task with its result."""
    return ((r["task"], r["result"]) for r in _records(path) if r.keys() >= {"task", "result"})


class Journal:
    """The results of tasks that were run before. Without a folder it saves nothing."""

    def __init__(self, folder: str | Path | None, label: str, *identity: Any) -> None:
        self.saved: dict[str, Any] = {}
        self.budgets: list[dict] = []
        self.names: dict[int, Any] = {}
        self.path = Path(folder) / f"{label}-{digest(*identity)}.jsonl" if folder else None
        if self.path and self.path.exists():
            self.saved = {json.dumps(task): result for task, result in read_journal(self.path)}
            self.budgets = [r for r in _records(self.path) if r.keys() == {"search", "budgets"}]

    def known(self, tasks: Mapping[int, tuple]) -> dict[int, Any]:
        """The saved results of those numbered tasks that have one."""
        keys = {number: self._json(task) for number, task in tasks.items()} if self.path else {}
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

    def stages(self, search: str, budget: int) -> list[int]:
        """The rising budgets that lead this search to `budget`, by way of those it had before."""
        noted = [record["budgets"] for record in self.budgets[::-1] if record["search"] == search]
        starts = [[stage for stage in stages if stage <= budget] for stages in noted]
        return sorted({*max(starts, key=lambda stages: stages[-1:], default=[]), budget})

    def note_stages(self, search: str, budgets: list[int]) -> None:
        if (record := {"search": search, "budgets": list(budgets)}) not in self.budgets[-1:]:
            self.budgets.append(record)
            self._append(record)

    def _json(self, value: Any) -> str:
        def named(level: Any) -> Any:
            """An object is named as it first was, for a training may change it."""
            if id(level) not in self.names:
                name = getattr(level, "__name__", type(level).__name__)
                plain = isinstance(level, np.number | np.bool_)
                self.names[id(level)] = level.item() if plain else f"{name} {identity(level)[:12]}"
            return self.names[id(level)]

        return json.dumps(value, default=named)

    def _append(self, record: dict) -> None:
        if not self.path:
            return
        records = [record]
        if not self.path.exists() or self.path.stat().st_size == 0:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            records.insert(0, {"format": "fewnodes-trials", "version": VERSION})
        with self.path.open("a") as file:  # a leading newline seals a half-written last line
            file.write("".join(f"\n{self._json(record)}" for record in records))
