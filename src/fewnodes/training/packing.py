"""Lay networks of one shape out in the flat, padded arrays that the kernel reads.

Weights are cut into square blocks, and several networks may be interleaved lane by lane. The
block's side sets the order of summation, so it depends on the architecture alone. The number of
lanes never changes a result, so it may depend on how many networks are waiting.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from fewnodes.criteria import parameter_count
from fewnodes.network import SIGMOIDS, Network
from fewnodes.training.blocks import Shape

SMALL = 400  # parameters up to which blocks have side 2; above it, side 4
LANES = {1: np.inf, 2: 4000, 8: SMALL, 16: 100}  # the most parameters for which each pays


class Pack(NamedTuple):
    x: np.ndarray  # these five have a value for each node and network
    e: np.ndarray
    b: np.ndarray
    db: np.ndarray
    rates: np.ndarray  # of the weights that leave a node; zero for padding, which so stays inert
    w: np.ndarray
    dw: np.ndarray
    starts: np.ndarray  # each layer's first block of nodes, then the end of the last
    blocks: int  # of weights
    side: int
    momentum: float
    low: float
    gain: float
    links: Shape
    senders: Shape
    receivers: Shape
    networks: Shape
    targets: Shape


def block_side(sizes: Sequence[int]) -> int:
    return 2 if parameter_count(sizes) <= SMALL else 4


def lanes(sizes: Sequence[int], waiting: int) -> int:
    """How many networks to interleave: more hide the sigmoid's latency but crowd the cache."""
    parameters = parameter_count(sizes)
    return max(n for n, most in LANES.items() if parameters <= most and n < 2 * waiting)


def pack(networks: Sequence[Network], rates: Sequence[float], momentum: float) -> Pack:
    sizes, side = networks[0].sizes, block_side(networks[0].sizes)
    count = min(count for count in LANES if count >= len(networks))
    spans = [-(-size // side) for size in sizes]
    starts = np.array([0, *accumulate(spans)])
    blocks = sum(rows * columns for rows, columns in pairwise(spans))
    x, e, b, db, node_rates, w, dw = _aligned(
        [starts[-1] * side * count] * 5 + [blocks * side * side * count] * 2
    )
    shapes = [(side, side, count), (side, 1, count), (1, side, count), (1, 1, count), (1, side, 1)]
    low, gain = SIGMOIDS[networks[0].activation]
    packed = Pack(
        x, e, b, db, node_rates, w, dw, starts, blocks, side, momentum, low, gain,
        *map(Shape, shapes),
    )  # fmt: skip
    for start, size, rate in zip(starts, sizes, rates, strict=False):
        node_rates.reshape(-1, count)[start * side :][:size] = rate
    for lane, network in enumerate(networks):
        layers = zip(_layers(packed, lane), network.weights, network.biases, strict=True)
        for (grid, padded_biases), weights, biases in layers:
            padded = np.zeros((len(grid) * side, len(padded_biases)))
            padded[: len(weights), : len(biases)] = weights
            grid[:], padded_biases[: len(biases)] = padded.reshape(grid.shape), biases
    return packed


def unpack(packed: Pack, lane: int, like: Network) -> Network:
    weights, biases = [], []
    for (grid, b), (n, m) in zip(_layers(packed, lane), pairwise(like.sizes), strict=True):
        weights.append(grid.reshape(-1, len(b))[:n, :m].copy())
        biases.append(b[:m].copy())
    return Network(weights, biases, like.activation, like.output)


def padded_targets(packed: Pack, Y: np.ndarray) -> np.ndarray:
    """`Y` widened to whole blocks with f(0), which a padding node meets exactly."""
    targets = np.full((len(Y), Y.shape[1] + -Y.shape[1] % packed.side), (1 + packed.low) / 2)
    targets[:, : Y.shape[1]] = Y
    return targets


def _layers(packed: Pack, lane: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Views of one network: weights as (block, node, block, node), and padded biases."""
    side, _, count = packed.links.axes
    blocks, biases = packed.w.reshape(-1, side, side, count), packed.b[lane::count]
    for first_i, (first_k, end) in zip(packed.starts, pairwise(packed.starts[1:]), strict=False):
        rows, columns = first_k - first_i, end - first_k
        layer, blocks = blocks[: rows * columns, ..., lane], blocks[rows * columns :]
        grid = layer.reshape(rows, columns, side, side).swapaxes(1, 2)
        yield grid, biases[first_k * side : end * side]


def _aligned(lengths: list[int]) -> list[np.ndarray]:
    """Zeroed arrays, side by side in memory, each starting on a 64-byte cache line."""
    offsets = [0, *accumulate(length + -length % 8 for length in lengths)]
    memory = np.zeros(offsets[-1] + 8)
    memory = memory[-memory.ctypes.data % 64 // 8 :]
    return [memory[offset:][:length] for offset, length in zip(offsets, lengths, strict=False)]
