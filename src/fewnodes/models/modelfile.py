"""The model file: one JSON envelope around a body of some kind. See docs/model-file.md."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from fewnodes.data.writing import write_text
from fewnodes.errors import InputError
from fewnodes.models.model import Model
from fewnodes.models.river.model import RiverModel
from fewnodes.models.river.version1 import Version1
from fewnodes.models.river.version2 import Version2

FORMAT, VERSION = "fewnodes-model", 2
KINDS: dict[tuple[str, int], Any] = {
    ("table", 1): Model,
    ("table", 2): Model,
    ("forecast", 1): Version1,
    ("forecast", 2): Version2,
}
MAX_BYTES = 200_000_000
DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def checksum(body: Any) -> str:
    text = json.dumps(body, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def save_model(model: Model | RiverModel, path: str | Path) -> None:
    kind, body = "table" if isinstance(model, Model) else "forecast", model.to_dict()
    head = {"format": FORMAT, "version": VERSION, "kind": kind, "sha256": checksum(body)}
    write_text(path, json.dumps(head | {"body": body}, separators=(",", ":")) + "\n")


def load_model(path: str | Path) -> Model | RiverModel:
    """The model at `path`, which a command or a `save` method wrote.

    A table's model can `predict` from a DataFrame of rows, and a forecaster's from one of days.

    >>> table = pd.DataFrame({"x": range(20)})
    >>> NetworkRegressor("linear").fit(table, 2 * table.x).save("model.json")
    >>> list(load_model("model.json").predict(table))
    ['prediction', 'lower', 'upper', 'outside', 'filled']
    """
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MAX_BYTES)  # anything longer is cut short, and so fails to parse
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a model.json.") from None
    fault = (
        "is damaged or is not a fewnodes model. Give the model.json that `fewnodes fit` or "
        "`fewnodes forecast` wrote, or fit again."
    )
    with suppress(*DAMAGE):
        envelope = json.loads(data)
        if envelope["format"] == FORMAT and envelope["version"] > VERSION:
            fault = (
                f"is a version {envelope['version']} model file, and this release reads up to "
                f"version {VERSION}. Upgrade fewnodes."
            )
        elif envelope["format"] == FORMAT and envelope["sha256"] == checksum(envelope["body"]):
            kind, version, body = envelope["kind"], envelope["version"], envelope["body"]
            model = KINDS[kind, version].from_dict(body if version > 1 else _from_version_1(body))
            model.reading.for_reading({})  # are its options known?
            return model
    raise InputError(f"{path} {fault}")


def _from_version_1(body: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept no rules, knew a fixed list of codes, and learnt a workbook's 10% as 0.1."""
    body = dict(body)
    body["reading"] = {"options": body.pop("options", {}) | {"version_1": True}, "rules": {}}
    if "predictors" in body:
        body["predictors"] = [_from_version_1(predictor) for predictor in body["predictors"]]
    return body
