"""Moving a run's files into its folder: all of them or none, and erasing nothing.

`run.json` in the folder holds the request and a digest of each file. An unedited file of the same
request is replaced. Anything else that the folder's last run made, or that is in the way, moves to
`earlier/1`, `earlier/2` and so on. Other files are not touched.
"""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fewnodes.data.writing import drafting, move_all, write_text
from fewnodes.errors import InputError

RECORD = "run.json"


def file_digest(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def publishing(out: Path, request: Any) -> Iterator[Path]:
    """A draft folder, whose files move into `out` only if all goes well."""
    with _locked(out):
        shutil.rmtree(out / ".draft", ignore_errors=True)  # left by a run that was killed
        with drafting(out / ".draft") as draft:
            yield draft
            files = sorted(path for path in draft.rglob("*") if path.is_file())
            digests = {path.relative_to(draft).as_posix(): file_digest(path) for path in files}
            text = json.dumps({"request": request, "files": digests}, indent=1)
            write_text(draft / RECORD, text)
            names = [*digests, RECORD]
            room = _make_room(out, names, json.loads(text)["request"], draft / ".replaced")
            move_all(room + [(draft / name, out / name) for name in names])
            if kept := [place for _, place in room if not place.is_relative_to(draft)]:
                print(f"Moved {len(kept)} earlier files into {out / 'earlier'}.", file=sys.stderr)


def _make_room(out: Path, names: list[str], request: Any, spent: Path) -> list[tuple[Path, Path]]:
    try:
        last = json.loads((out / RECORD).read_text(encoding="utf-8"))
        digests, repeated = dict(last["files"]), last["request"] == request
    except (OSError, ValueError, LookupError, TypeError):
        digests, repeated = {}, False
    earlier = next(p for n in count(1) if not (p := out / "earlier" / str(n)).exists())
    moves = []
    own = [name for name in digests if not Path(name).anchor and ".." not in Path(name).parts]
    for name in sorted({*names, *own}):
        path = out / name
        if os.path.lexists(path):
            unedited = name == RECORD or (path.is_file() and file_digest(path) == digests.get(name))
            moves.append((path, (spent if repeated and unedited else earlier) / name))
    return moves


def _locked(out: Path) -> Any:
    try:
        out.mkdir(parents=True, exist_ok=True)
        return FileLock(out / ".lock").acquire(timeout=0)
    except Timeout:
        fault = f"Another run is writing to {out}. Wait, or choose another --out."
    except OSError as error:
        fault = f"Cannot write to {out}: {error.strerror}. Choose another --out."
    raise InputError(fault)
