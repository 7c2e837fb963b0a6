"""Per-pattern backpropagation: eqs. 4-8 and 13 of Sureerattanan and Phien (paper 1).

The names are the paper's: y for a node's sum and x = f(y) for its output, e for error signals, w
for weights, dw for their last change and a for the momentum. `rated_x` is x times the learning
rate. j counts layers, i blocks of sending nodes and k blocks of receiving nodes. A strip is a few
blocks of nodes, whose sums are taken side by side.

Weights move by one pattern's error signals just as the next pattern needs them. That gives the
same numbers as moving them at once, and leaves the backward pass nothing to do but read them.
packing.py lays out the arrays. With NUMBA_DISABLE_JIT=1 this same file runs on NumPy alone.
"""

from collections.abc import Callable

import numpy as np
from numba import njit

from fewnodes.training.blocks import (
    Block,
    Shape,
    clip,
    exp2,
    fma,
    load,
    rint,
    store,
    sum_receivers,
    sum_senders,
    zeros,
)
from fewnodes.training.packing import SMALL_SIDE, Layer, Pack

RUNNING, CONVERGED, DIVERGED = range(3)
LN2 = 0.6931471805599453
TINY = 2.0**-300  # keeps a fading change above the denormal numbers, on which processors are slow
SATURATED = 40.0  # beyond this |z| the sigmoid is within 1e-17 of its limit

# No reference counts, no checks for division by zero, and less to compile.
BARE: dict = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINE: dict = BARE | {"forceinline": True, "no_cpython_wrapper": True}
inlined = njit(**INLINE)


def cached(function: Callable) -> Callable:
    """Compile `function`, and keep the result on disk if any cache folder can be written."""
    try:
        return njit(nogil=True, cache=True, **BARE)(function)
    except RuntimeError:
        return njit(nogil=True, **BARE)(function)


@inlined
def f(y: Block, low: float, gain: float) -> Block:
    """The sigmoid (1 + low exp z) / (1 + exp z), z = -gain y, to 1e-15 by arithmetic alone."""
    y = clip(y, -SATURATED / gain, SATURATED / gain)
    n = rint(y * (-gain / LN2))
    r = fma(n, -LN2, y * -gain)  # exp z = 2**n exp r
    square, scale = r * r, exp2(n)
    even = fma(fma(square, 30.0, 3360.0), square, 30240.0)
    odd = fma(square + 420.0, square, 15120.0)  # Padé: exp r = (even + r odd) / (even - r odd)
    numerator = fma(even, fma(scale, low, 1.0), odd * (r * fma(scale, low, -1.0)))
    return numerator / fma(even, scale + 1.0, odd * (r * (scale - 1.0)))


@inlined
def slope(x: Block, low: float, gain: float) -> Block:
    """f'(y) from x = f(y). For the logistic unit it is x (1 - x)."""
    steepness = gain / (1.0 - low)
    return fma(x, steepness, -low * steepness) * (1.0 - x)


@inlined
def adjusted(
    w: Block, changes: np.ndarray, at: int, shape: Shape, rated_x: Block, e: Block, a: float | None
) -> Block:
    if a is None:
        return fma(rated_x, e, w)  # no momentum: eqs. 7 and 8 in half the memory
    dw = fma(rated_x, e, fma(load(changes, at, shape), a, TINY))  # eq. 7
    store(changes, at, dw)
    return w + dw  # eq. 8


@inlined
def current(
    net: Pack, arrays: tuple, at: int, shape: Shape, rated_x: Block, e: Block, pending: bool
) -> Block:
    """Read weights or biases, first moving them by the last pattern if that is `pending`."""
    values, changes = arrays
    w = load(values, at, shape)
    if pending:
        w = adjusted(w, changes, at, shape, rated_x, e, net.momentum)
        store(values, at, w)
    return w


@inlined
def weigh(net: Pack, layer: Layer, below: Layer, k: int, strip: Shape, pending: bool) -> None:
    """Sum the inputs of the strip of nodes at k. A bias is the weight from a node whose x is 1."""
    nodes, senders = strip.receiving, strip.single.sending
    e, at = load(net.e, k, nodes), layer.weights + k - layer.first
    y = current(net, (net.b, net.db), k, nodes, layer.rate, e, pending)
    for i in range(below.first, below.end):
        w = current(net, (net.w, net.dw), at, strip, load(net.rated_x, i, senders), e, pending)
        y = y + sum_senders(load(net.x, i, senders) * w)
        at += layer.end - layer.first
    store(net.x, k, f(y, net.low, net.gain) if strip.senders == SMALL_SIDE else y)  # eq. 4


@inlined
def across(step: Callable, net: Pack, layer: Layer, other: Layer, pending: bool) -> None:
    """Cover a layer with whole strips, and what is left with a half strip and a single block."""
    k = layer.first
    while k + net.strip.blocks <= layer.end:
        step(net, layer, other, k, net.strip, pending)
        k += net.strip.blocks
    if k + net.strip.half.blocks <= layer.end:
        step(net, layer, other, k, net.strip.half, pending)
        k += net.strip.half.blocks
    if k < layer.end:
        step(net, layer, other, k, net.strip.single, pending)


@inlined
def forward(net: Pack, inputs: np.ndarray, pending: bool) -> None:
    """Set every node's output for one pattern (eq. 4)."""
    senders, nodes = net.strip.single.sending, net.strip.half.receiving
    for i in range(net.layers[0].end):
        store(net.x, i, load(inputs, i, senders.shared) - zeros(senders))  # a copy for each lane
    for j in range(1, len(net.layers)):
        layer = net.layers[j]
        across(weigh, net, layer, net.layers[j - 1], pending)
        if net.strip.senders != SMALL_SIDE:  # a wide layer's sigmoids are faster side by side
            for k in range(layer.first, layer.end, nodes.blocks):
                store(net.x, k, f(load(net.x, k, nodes), net.low, net.gain))  # eq. 4


@inlined
def compare(net: Pack, actual: np.ndarray) -> Block:
    """Set the output layer's error signals and return the squared error."""
    layer, nodes = net.layers[-1], net.strip.single.receiving
    squares = zeros(nodes)
    for k in range(layer.first, layer.end):
        x = load(net.x, k, nodes)
        miss = load(actual, k - layer.first, nodes.shared) - x
        store(net.e, k, slope(x, net.low, net.gain) * miss)  # eq. 5
        squares = fma(miss, miss, squares)
    return sum_receivers(squares)


@inlined
def blame(net: Pack, layer: Layer, above: Layer, i: int, strip: Shape, _: bool) -> None:
    """Set the error signals of the strip of nodes at i. No update is pending by now."""
    receivers, row = strip.single.receiving, above.end - above.first
    total, at = zeros(strip), above.weights + (i - layer.first) * row
    for k in range(above.first, above.end):
        total = fma(load(net.e, k, receivers), load(net.w, at, strip, row), total)
        at += 1
    x = load(net.x, i, strip.sending)
    store(net.e, i, slope(x, net.low, net.gain) * sum_receivers(total))  # eq. 6


@inlined
def backward(net: Pack) -> None:
    """Set the hidden layers' error signals (eq. 6), from the last of them to the first."""
    nodes = net.strip.half.sending
    for i in range(0, net.layers[-1].first, nodes.blocks):  # kept for eq. 7, as x will change
        store(net.rated_x, i, load(net.rates, i, nodes) * load(net.x, i, nodes))
    for j in range(len(net.layers) - 2, 0, -1):
        across(blame, net, net.layers[j], net.layers[j + 1], False)


@cached
def present(
    net: Pack, order: np.ndarray, learn: bool, tolerance: float, se: np.ndarray, states: np.ndarray
) -> int:
    """Present the patterns once for each row of `se` after its first, adding their errors to it.

    The first row is the SE of the epoch before, for eq. 13. The result is the number of epochs
    done, which is fewer if a network that has a place in `states` converges or diverges.
    """
    one_per_lane = net.strip.single.sending.receiving
    for t in range(1, len(se)):
        for p in order:
            forward(net, net.X[p], net.pending[0])
            store(se[t], 0, load(se[t], 0, one_per_lane) + compare(net, net.Y[p]))
            if learn:
                backward(net)
            net.pending[0] = learn
        stopped = False
        for n in range(len(states)):  # eq. 13
            settled = tolerance > 0 and abs(se[t, n] - se[t - 1, n]) <= tolerance * se[t - 1, n]
            if states[n] == RUNNING and (settled or not np.isfinite(se[t, n])):
                states[n], stopped = CONVERGED if settled else DIVERGED, True
        if stopped:
            return t
    return len(se) - 1
