"""Train networks by paper 1's per-pattern rule: check the input, then drive the kernel."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewnodes.errors import InputError, at_least, whole_number
from fewnodes.jobs.pool import Pool, checkpoint
from fewnodes.jobs.progress import Progress
from fewnodes.network import SIGMOIDS, Network, as_patterns
from fewnodes.training import kernel, packing
from fewnodes.training.packing import Pack

SLICE = 10**8  # weight updates between looks at Ctrl-C: well under a second
SLICE_EPOCHS = 10_000  # the most in a slice, which bounds the memory set aside for their errors
NEGLIGIBLE = 1e-150  # smaller inputs count as zero, so that no product is denormal
STOPS = ("epoch limit", "converged", "diverged")  # by the state in which the kernel left a run


@dataclass(eq=False, repr=False)
class Run:
    """One network's training, as `backprop` returns it."""

    network: Network  # the trained copy
    errors: np.ndarray  # the learning curve: each epoch's SE, summed while the weights moved
    sse: float  # SE with the final weights frozen; NaN if the training diverged
    stop: str  # one of STOPS

    @property
    def epochs(self) -> int:
        return len(self.errors)

    def __repr__(self) -> str:
        return f"Run({self.network.shape}, {self.stop} at epoch {self.epochs}, SE {self.sse:.6g})"


def backprop(
    networks: Sequence[Network],
    X: ArrayLike,
    y: ArrayLike,
    rate: float | Sequence[float] = 0.01,
    momentum: float = 0.0,
    epochs: int = 5000,
    tolerance: float = 1e-4,
    shuffle: bool = False,
    seed: int = 0,
    workers: int | None = None,
    executor: Any = None,
    progress: Progress = None,
) -> list[Run]:
    """Train a copy of each network. Each result has its `network`, `errors`, `sse` and `stop`.

    Args:
        networks: Of any shapes. Those of one shape train faster together than one by one.
        X, y: Inputs and targets, with a row for each pattern. Scale y to the sigmoid's range.
        rate: The learning rate of eq. 7, or one for each layer of weights.
        momentum: The share of a weight's last change that is added to its next, below 1.
        epochs: The most passes over the patterns.
        tolerance: Stop once an epoch changes SE by at most this share (eq. 13). 0 never stops.
        shuffle, seed: Whether each epoch takes the patterns in a new order, and its seed.
        workers, executor: Threads (by default one a core), or a Dask client or any executor.
        progress: Called with the number of networks just finished.

    >>> X, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> [run] = backprop([Network.random([2, 4, 1])], X, xor, rate=0.5, momentum=0.9, tolerance=0)
    >>> run.network.predict(X).round().ravel()
    array([0., 1., 1., 0.])
    """
    if not isinstance(networks, Sequence) or not all(isinstance(n, Network) for n in networks):
        raise InputError("backprop takes a list of networks, such as [Network.random([5, 2, 1])].")
    if not networks:
        return []
    X, Y = checked_patterns(X, y)
    trainer = Trainer(X, Y, rate, momentum, epochs, tolerance, seed if shuffle else None)
    alike = defaultdict(list)
    for index, network in enumerate(networks):
        trainer.check(network)
        alike[network.sizes, network.activation].append(index)
    runs: dict[int, Run] = {}
    with Pool(trainer, workers, executor) as pool:
        groups = []
        for (sizes, _), waiting in alike.items():
            share = math.ceil(len(waiting) / pool.workers)
            while waiting:
                count = packing.lanes(sizes, min(share, len(waiting)))
                groups.append(waiting[:count])
                waiting = waiting[count:]
        for index, done in pool.completed([([networks[i] for i in group],) for group in groups]):
            runs.update(zip(groups[index], done, strict=True))
            if progress:
                progress(len(done))
    return [runs[index] for index in range(len(networks))]


def frozen_sse(network: Network, X: np.ndarray, y: np.ndarray) -> float:
    """SE by the kernel, so that it has the same bits on every machine."""
    return backprop([network], X, y, rate=0, epochs=1, workers=1)[0].sse if len(X) else 0.0


def checked_patterns(X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """X and y as finite arrays with a row for each pattern."""
    X, Y = (
        as_patterns(name, values, np.shape(values)[-1] if np.ndim(values) > 1 else 1)
        for name, values in (("X", X), ("y", y))
    )
    if len(X) != len(Y) or len(X) == 0:
        raise InputError(f"X has {len(X)} patterns and y has {len(Y)}; both need the same, not 0.")
    return np.ascontiguousarray(np.where(abs(X) < NEGLIGIBLE, 0.0, X)), Y


@dataclass
class Trainer:
    """Checked patterns and settings. Calling it trains a few networks of one shape together."""

    X: np.ndarray
    Y: np.ndarray
    rate: float | Sequence[float]
    momentum: float
    epochs: int
    tolerance: float
    shuffle_seed: int | None = None

    def __post_init__(self) -> None:
        whole_number("epochs", self.epochs)
        if self.shuffle_seed is not None:
            whole_number("seed", self.shuffle_seed, least=0)
        at_least("momentum", self.momentum, below=1)
        at_least("tolerance", self.tolerance)
        for rate in np.ravel(self.rate).tolist():
            at_least("rate", rate)

    def check(self, network: Network) -> None:
        sizes, unit = network.sizes, network.activation
        if unit not in SIGMOIDS or network.output not in (None, unit):
            raise InputError(f"backprop needs one of {list(SIGMOIDS)} in every layer: {network}.")
        if (sizes[0], sizes[-1]) != (self.X.shape[1], self.Y.shape[1]):
            raise InputError(f"{network} does not fit X {self.X.shape} and y {self.Y.shape}.")
        if np.ndim(self.rate) and np.shape(self.rate) != (len(sizes) - 1,):
            raise InputError(f"{network} needs one rate or {len(sizes) - 1}, not {self.rate}.")
        if not _finite(network):
            raise InputError(f"{network} has NaN or infinity among its weights.")

    def __call__(self, networks: Sequence[Network]) -> list[Run]:
        rates = np.broadcast_to(self.rate, len(networks[0].weights)).tolist()
        pack = packing.pack(networks, self.X, self.Y, rates, float(self.momentum))
        generator = None if self.shuffle_seed is None else np.random.default_rng(self.shuffle_seed)
        in_order, states = np.arange(len(self.X)), np.full(len(networks), kernel.RUNNING)
        slice_epochs = min(max(1, SLICE // (len(pack.w) * len(self.X))), SLICE_EPOCHS)
        curves, last_se, epochs_left = [], np.full(pack.strip.networks, np.nan), self.epochs
        runs: dict[int, Run] = {}
        while len(runs) < len(networks):
            order = generator.permutation(in_order) if generator else in_order
            epochs = 1 if generator else min(epochs_left, slice_epochs)
            curves.append(self._present(pack, order, epochs, last_se, states))
            last_se, epochs_left = curves[-1][-1], epochs_left - len(curves[-1])
            going = (states == kernel.RUNNING) & (epochs_left > 0)
            if ended := [n for n in range(len(networks)) if not going[n] and n not in runs]:
                # This pass also applies the last pattern's update, so it comes before unpacking.
                [frozen_se] = self._present(pack, in_order, 1, last_se, states=None)
                errors = np.vstack(curves)
                for n in ended:
                    network = packing.unpack(pack, n, networks[n])
                    finite = _finite(network) and np.isfinite(frozen_se[n])
                    sse, state = (frozen_se[n], states[n]) if finite else (np.nan, kernel.DIVERGED)
                    runs[n] = Run(network, errors[:, n].copy(), float(sse), STOPS[state])
        return [runs[n] for n in range(len(networks))]

    def _present(
        self, pack: Pack, order: np.ndarray, epochs: int, last_se: np.ndarray, states: Any
    ) -> np.ndarray:
        """SE as (epochs, lanes). The networks learn and update `states`, unless that is None."""
        learn = states is not None
        se = np.vstack([last_se, np.zeros((epochs, len(last_se)))])
        length = max(1, SLICE // len(pack.w))
        for first in range(0, len(order), length):  # an epoch longer than a slice goes in parts
            checkpoint()
            part, ends_epoch = order[first : first + length], first + length >= len(order)
            watched = states if learn and ends_epoch else np.zeros(0, int)  # tested by eq. 13
            done = kernel.present(pack, part, learn, float(self.tolerance), se, watched)
        return se[1 : done + 1]


def _finite(network: Network) -> bool:
    return all(np.isfinite(array).all() for array in network.weights + network.biases)


@cache
def arithmetic() -> str:
    """A mark that changes whenever the trainer's bits do, found by training small networks."""
    X = np.arange(24.0).reshape(8, 3) / 12 - 1
    errors = [
        Trainer(X, X[:, :2] / 2, 0.5, momentum, 4, 0)([Network.random([3, 30, 9, 2], unit)])[0].sse
        for unit in SIGMOIDS
        for momentum in (0.0, 0.5)
    ]
    return repr((packing.SMALL, NEGLIGIBLE, errors))
