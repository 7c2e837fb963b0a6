"""A fitted model as plain data. It needs NumPy and pandas alone, so `predict` starts quickly."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from fewnodes.data.columns import find_column
from fewnodes.data.layout import File
from fewnodes.data.reading import FOR_FILES, counted
from fewnodes.data.tables import parse_table
from fewnodes.errors import InputError
from fewnodes.models.encoding import Column, Encoding
from fewnodes.models.recipe import Recipe
from fewnodes.models.region import Region
from fewnodes.network import Network, forward, softmax

COVERAGE = 0.9
CHUNK = 8192  # rows passed through a network at once
LARGEST_LOG = 700  # whose exponential is still a float


def in_chunks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    return np.vstack([function(part) for part in np.array_split(rows, len(rows) // CHUNK + 1)])


def sums(network: Network, x: np.ndarray) -> np.ndarray:
    """The last layer before any softmax. A network reads the leading features that fit it."""
    units = [*network.units[:-1], "linear"]
    return forward(network.weights, network.biases, units, x[:, : network.sizes[0]])[-1]


def error_band(predicted: np.ndarray, misses: np.ndarray) -> list[list[float]]:
    """Rows of (prediction, low error, high error), from the misses on rows held out of training.

    These are conformal quantiles, taken in up to eight classes of at least 100 predictions, so
    that intervals widen where errors do.
    """
    band = []
    for rows in np.array_split(np.argsort(predicted), np.clip(len(predicted) // 100, 1, 8)):
        errors = np.sort(misses[rows])
        rank = max(int((len(rows) + 1) * (1 - COVERAGE) / 2 + 1e-9), 1)
        band.append([predicted[rows].mean(), min(errors[rank - 1], 0), max(errors[-rank], 0)])
    return np.array(band).tolist()


def band_level(rows: int) -> float:
    """The coverage that `error_band` can promise from so many misses."""
    return min(COVERAGE, (rows - 1) / (rows + 1))


@dataclass(repr=False)
class Model:
    """`offset` plus the networks' outputs times their `shares`; with `classes`, its softmax."""

    target: str
    encoding: Encoding
    networks: list[Network]
    shares: list[float]
    offset: float
    classes: list[Any]
    band: list[list[float]]
    reading: Recipe = field(default_factory=Recipe)
    log: bool = False  # the sum and the band are of the target's logarithm
    floor: float | None = None  # no prediction or bound is lower
    level: float = COVERAGE  # of the intervals
    region: Region | None = None  # where the training rows lie

    def totals(self, values: np.ndarray) -> np.ndarray:
        """The blended sums, for what `encoding.read` gave."""

        def blended(chunk: np.ndarray) -> np.ndarray:
            x = self.encoding.encode(chunk)
            total = np.full((len(x), len(self.classes) or 1), self.offset, dtype=float)
            for network, share in zip(self.networks, self.shares, strict=True):
                total += share * sums(network, x)
            return total

        return in_chunks(blended, values)

    def finished(self, totals: np.ndarray) -> np.ndarray:
        """Totals as probabilities, or in the target's unit."""
        if self.classes:
            return softmax(totals)
        return np.exp(totals.clip(max=LARGEST_LOG)) if self.log else totals.clip(self.floor, np.inf)

    def outputs(self, values: np.ndarray) -> np.ndarray:
        """One column of predictions, or each class's probability, for what `encoding.read` gave."""
        return self.finished(self.totals(values))

    def far(self, values: np.ndarray) -> np.ndarray:
        """Whether each row's inputs are unlike any training row's when taken together."""
        if (region := self.region) is None:
            return np.zeros(len(values), bool)
        distances = in_chunks(lambda part: region.distances(self.encoding.encode(part)), values)
        return (distances.min(axis=1) > 1) & ~np.isnan(values).any(axis=1)

    def margins(self, at: Any) -> list[np.ndarray]:
        """The low and the high error that the band gives for these predictions."""
        known, low, high = np.transpose(self.band)
        return [np.interp(at, known, errors) for errors in (low, high)]

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A row for each row of `frame`: the prediction, its interval or probabilities, and marks.

        `outside` marks rows far from the training rows and `filled` rows with an empty input.
        Sentences about both are in `attrs["notes"]`.
        """
        values = self.encoding.read(frame)
        totals = self.totals(values)
        if self.classes:
            outputs = self.finished(totals)
            result = {"prediction": np.array(self.classes)[outputs.argmax(axis=1)]}
            result |= {f"p({c})": p for c, p in zip(self.classes, outputs.T, strict=True)}
        else:
            low, high = self.margins(y := totals[:, 0].clip(self.floor, np.inf))
            ends = {"prediction": y, "lower": y + low, "upper": y + high}
            result = {name: self.finished(end) for name, end in ends.items()}
        columns = list(zip(self.encoding.columns, values.T, strict=True))
        beyond = np.any([column.outside(own) for column, own in columns], axis=0)
        result["outside"] = beyond | self.far(values)
        result["filled"] = np.isnan(values).any(axis=1)
        table = pd.DataFrame(result, index=frame.index)
        notes = [note for c, own in columns for note in c.remarks(frame[c.name], own)]
        if odd := (result["outside"] & ~beyond).sum():
            notes.append(
                f"Marked {counted(odd, 'row')} outside: each input is within its range, but no "
                "training row combines them so."
            )
        if self.floor is not None and (raised := (totals < self.floor).sum()):
            notes.append(f"Raised {counted(raised, 'prediction')} to 0: no target was negative.")
        if self.level < COVERAGE:
            notes.append(f"So few training rows allow intervals of only {self.level:.0%}.")
        table.attrs["notes"] = notes
        return table

    def predict_files(self, files: Sequence[File], **given: Any) -> pd.DataFrame:
        """The predictions for the one file in `files`, beside its own cells as they were typed."""
        if len(files) > 1:
            raise InputError("A table's model predicts from one file at a time. Give only one.")
        names = [column.name for column in self.encoding.columns]
        if dated := sorted(given.keys() - set(FOR_FILES)):
            raise InputError(f"--{dated[0].replace('_', '-')} is for a forecaster. Leave it out.")
        text = [column.name for column in self.encoding.columns if column.levels or column.dates]
        reading = parse_table(files[0], text, names, self.reading.for_reading(given))
        inputs, typed = pd.DataFrame(index=reading.lines), reading.written
        for name in names:
            with suppress(InputError):  # `predict` names all that are missing at once
                inputs[name] = reading.frame[find_column(reading.frame, name)].to_numpy()
        found = self.predict(inputs.reindex(typed.index))
        typed = typed.rename(columns=lambda name: f"{name} (given)" if name in found else name)
        result = pd.concat([found, typed], axis=1).reset_index(drop=True)
        result.attrs["notes"] = [note.text for note in reading.notes] + found.attrs["notes"]
        return result

    def to_dict(self) -> dict[str, Any]:
        body = asdict(self)
        for network in body["networks"]:
            network |= {name: [a.tolist() for a in network[name]] for name in ("weights", "biases")}
        return body

    @classmethod
    def from_dict(cls, body: dict[str, Any]) -> Self:
        columns = [Column(**column) for column in body["encoding"]["columns"]]
        encoding = Encoding(**body["encoding"] | {"columns": columns})
        networks = [Network(**network) for network in body["networks"]]
        parts: dict[str, Any] = {"encoding": encoding, "networks": networks}
        parts["region"] = Region(**body["region"]) if body.get("region") else None
        parts["reading"] = Recipe(**body["reading"])
        self = cls(**body | parts)
        self.predict(pd.DataFrame({c.name: [np.nan] for c in columns}))  # do the parts fit?
        return self

    def __repr__(self) -> str:
        shapes = pd.Series([network.shape for network in self.networks]).value_counts(sort=False)
        return f"Model({self.target!r}: {', '.join(f'{n} x {s}' for s, n in shapes.items())})"
