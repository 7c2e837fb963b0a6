"""Where the training rows lie, as a few ellipsoids, so that an odd combination can be marked."""

from dataclasses import dataclass
from typing import Self

import numpy as np

MOST_FEATURES, MOST_ROWS = 40, 5000
HALVINGS, CELL_ROWS = 4, 5  # a cell is halved while each half has this many rows for each feature
ROUNDS = 3  # in which each row moves to the nearest centre
SHARED = 0.02  # the share of all rows' covariance that each cell adds to its own
BLUR, BINARY_BLUR = 0.002, 0.25  # the least variance of a number, and of a feature with two values
FOLDS, TYPICAL = 5, 0.99  # a cell reaches as far as this share of held-out rows lie


@dataclass
class Region:
    """For each cell, its centre and the axes that make it a ball of radius 1."""

    features: list[int]
    centres: list[list[float]]
    axes: list[list[list[float]]]

    @classmethod
    def learn(cls, x: np.ndarray, features: list[int]) -> Self:
        """The region of these `features` of the scaled rows `x`. It holds every one of them."""
        x = x[:, features]
        (centres, axes), sample = _cells(x), x[:: len(x) // MOST_ROWS + 1]
        fold = np.arange(len(sample)) % FOLDS
        new = [_distances(sample[fold == k], *_cells(sample[fold != k])) for k in np.unique(fold)]
        reach = np.quantile(np.concatenate([found.min(axis=1) for found in new]), TYPICAL)
        own = _distances(x, centres, axes)
        radii = np.full(own.shape[1], max(reach, 1))
        np.maximum.at(radii, own.argmin(axis=1), 1.01 * own.min(axis=1))
        return cls(features, centres.tolist(), (axes / radii[:, None, None]).tolist())

    def distances(self, x: np.ndarray) -> np.ndarray:
        """For each of the scaled rows and each cell, a distance that is at most 1 inside."""
        return _distances(x[:, self.features], np.array(self.centres), np.array(self.axes))


def _distances(x: np.ndarray, centres: np.ndarray, axes: np.ndarray) -> np.ndarray:
    lengths = [np.linalg.norm((x - c) @ own, axis=1) for c, own in zip(centres, axes, strict=True)]
    return np.column_stack(lengths)


def _covariance(x: np.ndarray) -> np.ndarray:
    return np.atleast_2d(np.cov(x.T, bias=True))


def _cells(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres of the cells, and the matrices that whiten each."""
    binary = ((x == x.min(axis=0)) | (x == x.max(axis=0))).all(axis=0)
    blur = SHARED * _covariance(x) + np.diag(np.where(binary, BINARY_BLUR, BLUR))
    cells = [x]
    for _ in range(HALVINGS):
        cells = [half for cell in cells for half in _halves(cell)]
    for _ in range(ROUNDS):  # a straight cut may join two arms of a curve, which this undoes
        means = [cell.mean(axis=0) for cell in cells if len(cell) >= CELL_ROWS]
        centres = np.array(means or [x[0]])
        nearest = ((centres**2).sum(axis=1) - 2 * x @ centres.T).argmin(axis=1)
        cells = [x[nearest == k] for k in np.unique(nearest)]
    axes = [np.linalg.cholesky(np.linalg.inv(_covariance(cell) + blur)) for cell in cells]
    return np.array([cell.mean(axis=0) for cell in cells]), np.array(axes)


def _halves(cell: np.ndarray) -> list[np.ndarray]:
    """The cell cut across its longest axis, or whole if a half would have too few rows."""
    longest = np.linalg.eigh(_covariance(cell))[1][:, -1]
    side = (cell - cell.mean(axis=0)) @ longest > 0
    enough = min(side.sum(), (~side).sum()) >= CELL_ROWS * (cell.shape[1] + 1)
    return [cell[side], cell[~side]] if enough else [cell]
