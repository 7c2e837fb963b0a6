"""A fitted model as plain data. It needs NumPy and pandas alone, so `predict` starts quickly."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewnodes.data.encoding import Column, Encoding
from fewnodes.errors import InputError
from fewnodes.models import modelfile
from fewnodes.network import Network, softmax

COVERAGE = 0.9
CHUNK = 8192  # rows encoded at once


def sums(network: Network, x: np.ndarray) -> np.ndarray:
    """The last layer before any softmax. A network reads the leading features that fit it."""
    return network.layers(x[:, : network.sizes[0]])[-2] @ network.weights[-1] + network.biases[-1]


def error_band(predicted: np.ndarray, observed: np.ndarray) -> list[list[float]]:
    """Rows of (prediction, low error, high error), from predictions for rows held out of training.

    These are conformal quantiles, taken in up to eight classes of at least 100 predictions, so
    that intervals widen where errors do.
    """
    band = []
    for rows in np.array_split(np.argsort(predicted), np.clip(len(predicted) // 100, 1, 8)):
        errors = np.sort(observed[rows] - predicted[rows])
        rank = max(int((len(rows) + 1) * (1 - COVERAGE) / 2 + 1e-9), 1)
        band.append([predicted[rows].mean(), min(errors[rank - 1], 0), max(errors[-rank], 0)])
    return np.array(band).tolist()


@dataclass(repr=False)
class Predictor:
    """`offset` plus the networks' outputs times their `shares`; with `classes`, its softmax."""

    target: str
    encoding: Encoding
    networks: list[Network]
    shares: list[float]
    offset: float
    classes: list[Any]
    band: list[list[float]]

    def outputs(self, values: np.ndarray) -> np.ndarray:
        """One column of predictions, or each class's probability, for what `encoding.read` gave."""
        total = np.full((len(values), len(self.classes) or 1), self.offset, dtype=float)
        for start in range(0, len(values), CHUNK):
            x = self.encoding.encode(values[start : start + CHUNK])
            for network, share in zip(self.networks, self.shares, strict=True):
                total[start : start + CHUNK] += share * sums(network, x)
        return softmax(total) if self.classes else total

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A row for each row of `frame`: the prediction, its interval or probabilities, and marks.

        `outside` marks rows beyond the training range and `filled` rows with an empty input.
        Sentences about both are in `attrs["notes"]`.
        """
        values = self.encoding.read(frame)
        outputs = self.outputs(values)
        if self.classes:
            result = {"prediction": np.array(self.classes)[outputs.argmax(axis=1)]}
            result |= {f"p({c})": p for c, p in zip(self.classes, outputs.T, strict=True)}
        else:
            y, (at, low, high) = outputs[:, 0], np.transpose(self.band)
            result = {"prediction": y}
            result |= {"lower": y + np.interp(y, at, low), "upper": y + np.interp(y, at, high)}
        columns = list(zip(self.encoding.columns, values.T, strict=True))
        result["outside"] = np.any([column.outside(own) for column, own in columns], axis=0)
        result["filled"] = np.isnan(values).any(axis=1)
        table = pd.DataFrame(result, index=frame.index)
        table.attrs["notes"] = [n for c, own in columns for n in c.remarks(frame[c.name], own)]
        return table

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"networks": [_plain(network) for network in self.networks]}

    @classmethod
    def from_dict(cls, body: dict[str, Any]) -> "Predictor":
        columns = [Column(**column) for column in body["encoding"]["columns"]]
        encoding = Encoding(columns, body["encoding"]["centre"], body["encoding"]["scale"])
        networks = [Network(**network) for network in body["networks"]]
        parts: dict[str, Any] = {"encoding": encoding, "networks": networks}
        self = cls(**body | parts)
        self.predict(pd.DataFrame({c.name: [np.nan] for c in columns}))  # do the parts fit?
        return self

    def save(self, path: str | Path) -> None:
        modelfile.write(path, "table", self.to_dict())

    def __repr__(self) -> str:
        shapes = pd.Series([network.shape for network in self.networks]).value_counts(sort=False)
        return f"Predictor({self.target!r}: {', '.join(f'{n} x {s}' for s, n in shapes.items())})"


def _plain(network: Network) -> dict[str, Any]:
    layers = {name: [a.tolist() for a in getattr(network, name)] for name in ("weights", "biases")}
    return {"activation": network.activation, "output": network.output} | layers


def load_model(path: str | Path) -> Predictor:
    """The model of a table that `fewnodes fit` or an estimator's `save` wrote."""
    kind, body = modelfile.read(path)
    if kind != "table":
        raise InputError(f"{path} holds a {kind} model, not a table's. Use `fewnodes predict`.")
    with modelfile.intact(path):
        return Predictor.from_dict(body)
