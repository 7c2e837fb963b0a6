"""A table as scaled patterns, and the error that a network makes on them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fewnodes.criteria import parameter_count, rmse
from fewnodes.models.encoding import PLAIN, PRODUCT, RAMP, Encoding
from fewnodes.models.model import in_chunks, sums
from fewnodes.models.trainers.gradients import misfit
from fewnodes.network import UNITS, Network

Rows = np.ndarray | slice
ALL = slice(None)
SAMPLE_ROWS = 4000
DESIGN_LEVELS = 5  # the most values that a factor of a designed experiment takes


@dataclass(frozen=True)
class Problem:
    x: np.ndarray
    y: np.ndarray  # one column, or one for each class
    kinds: np.ndarray  # of each feature
    owners: np.ndarray  # for each feature and column, how many times the one reads the other
    folds: list[tuple[np.ndarray, np.ndarray]]  # training rows and held-out rows

    @classmethod
    def of(cls, encoding: Encoding, values: np.ndarray, y: np.ndarray, folds: list) -> Self:
        plain = len(encoding.terms())
        counts = [plain, len(encoding.centre) - plain, len(encoding.products)]
        kinds = np.repeat([PLAIN, RAMP, PRODUCT], counts)
        return cls(encoding.encode(values), y, kinds, encoding.owners(), folds)

    def narrowed(self, features: np.ndarray) -> Self:
        """The problem with these features alone, all of which a small network is to read."""
        kinds = np.full(len(features), PLAIN)
        return replace(self, x=self.x[:, features], kinds=kinds, owners=self.owners[features])

    @property
    def plain(self) -> int:
        return int((self.kinds == PLAIN).sum())

    @property
    def sample(self) -> slice:
        """Enough rows to judge a node or an input by."""
        return slice(None, None, len(self.y) // SAMPLE_ROWS + 1)

    @property
    def designed(self) -> bool:
        return all(len(np.unique(own)) <= DESIGN_LEVELS for own in self.x.T[: self.plain])

    @property
    def suits_quadratic(self) -> bool:
        """Whether this is a designed experiment, or has too few rows for a node an input."""
        count, plain = len(self.y), self.plain
        if PRODUCT not in self.kinds or (self.kinds != RAMP).sum() + 2 >= count:
            return False
        return self.designed or parameter_count([plain, plain + 1, 1]) > count / 2

    @property
    def output(self) -> str:
        return "softmax" if self.y.shape[1] > 1 else "linear"

    def sums(self, network: Network, rows: np.ndarray) -> np.ndarray:
        return in_chunks(lambda part: sums(network, self.x[part, : network.sizes[0]]), rows)

    def misfit(self, found: np.ndarray, rows: Rows = ALL) -> float:
        return misfit(UNITS[self.output](found), self.y[rows], self.output)

    def error(self, found: np.ndarray, rows: Rows = ALL) -> float:
        """The log loss, or the RMSE of the scaled target."""
        if self.output == "softmax":
            return self.misfit(found, rows) / len(found)
        return rmse(found - self.y[rows])
