"""The model file: one JSON envelope around a body of some kind. See docs/model-file.md."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fewnodes.errors import InputError

FORMAT, VERSION = "fewnodes-model", 1
MAX_BYTES = 200_000_000


def _checksum(body: Any) -> str:
    text = json.dumps(body, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def write_text(path: str | Path, text: str) -> None:
    """Write a whole file or, on any failure, leave the old one as it was."""
    path = Path(path)
    draft = path.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("x", encoding="utf-8", newline="") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def write(path: str | Path, kind: str, body: dict[str, Any]) -> None:
    """Save `body`, which holds plain JSON values with text keys and no NaN."""
    head = {"format": FORMAT, "version": VERSION, "kind": kind, "sha256": _checksum(body)}
    write_text(path, json.dumps(head | {"body": body}, separators=(",", ":")) + "\n")


@contextmanager
def intact(path: str | Path) -> Iterator[None]:
    """Turn any failure to make sense of a model file into one clear error."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise InputError(
            f"{path} is damaged or is not a fewnodes model. Give the model.json that "
            "`fewnodes fit` or `fewnodes forecast` wrote, or fit again."
        ) from None


def read(path: str | Path) -> tuple[str, dict[str, Any]]:
    """The kind and the body of a model file, checked against its checksum."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES)  # anything longer is cut short, and so fails to parse
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a model.json.") from None
    with intact(path):
        envelope = json.loads(data)
        if envelope["format"] != FORMAT:
            raise ValueError
        if envelope["version"] <= VERSION:
            if envelope["sha256"] != _checksum(envelope["body"]):
                raise ValueError
            return envelope["kind"], envelope["body"]
    raise InputError(
        f"{path} is a version {envelope['version']} model file, and this release reads up to "
        f"version {VERSION}. Upgrade fewnodes."
    )
