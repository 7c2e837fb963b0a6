"""Lay networks of one shape out in the flat, padded arrays that the kernel reads.

Weights are cut into square blocks. Several networks may be interleaved, each in a lane of its own.
The block's side sets the order of summation, so it depends on the architecture alone. The number
of lanes and the length of a strip never change a result, so they may depend on how many networks
are waiting and on the processor.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numba.core import codegen, config

from fewnodes.criteria import parameter_count
from fewnodes.network import SIGMOIDS, Network
from fewnodes.training.blocks import Shape

SMALL = 400  # parameters up to which blocks have the small side
SMALL_SIDE, LARGE_SIDE = 2, 4
LANES = {1: np.inf, 2: 4000, 8: SMALL, 16: 100}  # lanes: the most parameters for which they pay
AVX512 = "+avx512f" in (config.CPU_FEATURES or codegen.get_host_cpu_features())  # type: ignore
STRIP_BLOCKS, STRIP_WEIGHTS = 4, (64 if AVX512 else 32)  # the most that fit the registers
CACHE_LINE = 8  # the numbers in 64 bytes

# A layer's blocks of nodes run from `first` to `end`. The weights into it start at block
# `weights`, with a row of blocks for each sending block, and learn at `rate`.
LAYER = np.dtype((np.record, [("first", "i8"), ("end", "i8"), ("weights", "i8"), ("rate", "f8")]))
Layer = Any  # one such record


class Pack(NamedTuple):
    x: np.ndarray  # these six have a value for each node and network
    e: np.ndarray
    b: np.ndarray
    db: np.ndarray
    rates: np.ndarray  # of the weights that leave a node; zero for padding, so that it never learns
    rated_x: np.ndarray  # rates * x for the last pattern learnt
    w: np.ndarray
    dw: np.ndarray
    X: np.ndarray  # the patterns, widened to whole blocks
    Y: np.ndarray
    layers: np.ndarray
    pending: np.ndarray  # one flag: whether the last pattern has yet to move the weights
    momentum: float | None
    low: float
    gain: float
    strip: Shape


def lanes(sizes: Sequence[int], waiting: int) -> int:
    """How many networks to interleave: more hide the sigmoid's latency but crowd the cache."""
    parameters = parameter_count(sizes)
    return max(n for n, most in LANES.items() if parameters <= most and n < 2 * waiting)


def pack(
    networks: Sequence[Network], X: np.ndarray, Y: np.ndarray, rates: list[float], momentum: float
) -> Pack:
    sizes, (low, gain) = networks[0].sizes, SIGMOIDS[networks[0].activation]
    side = SMALL_SIDE if parameter_count(sizes) <= SMALL else LARGE_SIDE
    lane_count = min(n for n in LANES if n >= len(networks))
    block_length = side * side * lane_count
    strip = Shape(min(STRIP_BLOCKS, max(1, STRIP_WEIGHTS // block_length)), side, side, lane_count)
    layers: np.ndarray = np.zeros(len(sizes), LAYER)
    nodes = weights = rows = 0  # in blocks
    for j, (size, rate) in enumerate(zip(sizes, [0.0, *rates], strict=True)):
        columns = _round_up(size, side) // side
        layers[j] = nodes, nodes + columns, weights, rate
        nodes += _round_up(columns, strip.half.blocks)  # the kernel takes nodes in half strips
        weights, rows = weights + rows * columns, columns
    arrays = _aligned([nodes * side * lane_count] * 6 + [weights * block_length] * 2)  # x to dw
    # A padding node's output is f(0), so with that target it has no error.
    patterns = _widened(X, side, 0.0), _widened(Y, side, (1 + low) / 2)
    packed = Pack._make(
        [*arrays, *patterns, layers, np.array([False]), momentum or None, low, gain, strip]
    )
    for layer, size, rate in zip(layers, sizes, rates, strict=False):
        packed.rates.reshape(-1, lane_count)[layer.first * side :][:size] = rate
    for lane, network in enumerate(networks):
        views = zip(_views(packed, lane), network.weights, network.biases, strict=True)
        for (grid, padded_biases), w, b in views:
            padded = np.zeros((len(grid) * side, len(padded_biases)))
            padded[: len(w), : len(b)] = w
            grid[:], padded_biases[: len(b)] = padded.reshape(grid.shape), b
    return packed


def unpack(packed: Pack, lane: int, like: Network) -> Network:
    weights, biases = [], []
    for (grid, b), (n, m) in zip(_views(packed, lane), pairwise(like.sizes), strict=True):
        weights.append(grid.reshape(-1, len(b))[:n, :m].copy())
        biases.append(b[:m].copy())
    return Network(weights, biases, like.activation, like.output)


def _views(packed: Pack, lane: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each layer of one network: weights as (block, node, block, node), and padded biases."""
    side, lane_count = packed.strip.senders, packed.strip.networks
    blocks, biases = packed.w[lane::lane_count].reshape(-1, side, side), packed.b[lane::lane_count]
    for below, layer in pairwise(packed.layers):
        rows, columns = below.end - below.first, layer.end - layer.first
        grid = blocks[layer.weights :][: rows * columns].reshape(rows, columns, side, side)
        yield grid.swapaxes(1, 2), biases[layer.first * side : layer.end * side]


def _round_up(number: int, multiple: int) -> int:
    return number + -number % multiple


def _widened(patterns: np.ndarray, side: int, padding: float) -> np.ndarray:
    wide = np.full((len(patterns), _round_up(patterns.shape[1], side)), padding)
    wide[:, : patterns.shape[1]] = patterns
    return wide


def _aligned(lengths: list[int]) -> list[np.ndarray]:
    """Zeroed arrays, side by side in memory, each starting on a cache line."""
    offsets = [0, *accumulate(_round_up(length, CACHE_LINE) for length in lengths)]
    memory = np.zeros(offsets[-1] + CACHE_LINE)
    memory = memory[-(memory.ctypes.data // memory.itemsize) % CACHE_LINE :]
    return [memory[offset:][:length] for offset, length in zip(offsets, lengths, strict=False)]
