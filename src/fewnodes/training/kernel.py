"""Per-pattern backpropagation: eqs. 4-8 and 13 of Sureerattanan and Phien (paper 1).

The names are the paper's: x for node outputs, e for error signals, w for weights and dw for their
last change. In layer j, i counts blocks of sending nodes and k blocks of receiving nodes.
packing.py lays out the arrays. With NUMBA_DISABLE_JIT=1 this same file runs on NumPy alone.
"""

import numpy as np
from numba import njit

from fewnodes.training.blocks import (
    Block,
    Shape,
    clip,
    exp2,
    fma,
    full,
    load,
    rint,
    store,
    sum_receivers,
    sum_senders,
)
from fewnodes.training.packing import Pack

RUNNING, CONVERGED, DIVERGED = range(3)
LN2 = 0.6931471805599453
TINY = 2.0**-300  # keeps a fading change above the denormal numbers, on which processors are slow

BARE: dict = {"_nrt": False, "no_cfunc_wrapper": True}  # no reference counts, less to compile
INLINE: dict = BARE | {"forceinline": True, "no_cpython_wrapper": True}
inlined = njit(**INLINE)


@inlined
def f(y: Block, low: float, gain: float) -> Block:
    """The sigmoid (1 + low exp z) / (1 + exp z), z = -gain y, to 1e-15 by arithmetic alone."""
    y = clip(y, -40.0 / gain, 40.0 / gain)
    n = rint(y * (-gain / LN2))
    r = fma(n, -LN2, y * -gain)  # exp z = 2**n exp r
    square, scale = r * r, exp2(n)
    even = fma(fma(square, 30.0, 3360.0), square, 30240.0)
    odd = fma(square + 420.0, square, 15120.0)  # Padé: exp r = (even + r odd) / (even - r odd)
    above = fma(even, fma(scale, low, 1.0), odd * (r * fma(scale, low, -1.0)))
    return above / fma(even, scale + 1.0, odd * (r * (scale - 1.0)))


@inlined
def slope(x: Block, low: float, gain: float) -> Block:
    """f'(y) from x = f(y). For the logistic unit it is x (1 - x)."""
    steepness = gain / (1.0 - low)
    return fma(x, steepness, -low * steepness) * (1.0 - x)


@inlined
def forward(net: Pack) -> None:
    at = 0
    for j in range(len(net.starts) - 2):
        first_i, first_k, end = net.starts[j], net.starts[j + 1], net.starts[j + 2]
        for k in range(first_k, end):
            store(net.x, k, load(net.b, k, net.receivers))
        for i in range(first_i, first_k):
            x = load(net.x, i, net.senders)
            for k in range(first_k, end):
                y = load(net.x, k, net.receivers) + sum_senders(x * load(net.w, at, net.links))
                store(net.x, k, y)
                at += 1
        for k in range(first_k, end):
            store(net.x, k, f(load(net.x, k, net.receivers), net.low, net.gain))  # eq. 4


@inlined
def compare(net: Pack, actual: np.ndarray) -> Block:
    """Set the output layer's error signals and return the squared error."""
    first_k, end = net.starts[-2], net.starts[-1]
    squares = full(net.receivers, 0.0)
    for k in range(first_k, end):
        x = load(net.x, k, net.receivers)
        miss = load(actual, k - first_k, net.targets) - x
        store(net.e, k, slope(x, net.low, net.gain) * miss)  # eq. 5
        squares = fma(miss, miss, squares)
    return sum_receivers(squares)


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
def backward(net: Pack, a: float | None) -> None:
    origin = net.blocks
    for j in range(len(net.starts) - 3, -1, -1):
        first_i, first_k, end = net.starts[j], net.starts[j + 1], net.starts[j + 2]
        at = origin = origin - (first_k - first_i) * (end - first_k)
        for i in range(first_i, first_k):
            x = load(net.x, i, net.senders)
            rated_x = load(net.rates, i, net.senders) * x
            blame = full(net.links, 0.0)
            for k in range(first_k, end):
                w, e = load(net.w, at, net.links), load(net.e, k, net.receivers)
                blame = fma(e, w, blame)
                store(net.w, at, adjusted(w, net.dw, at, net.links, rated_x, e, a))
                at += 1
            if j > 0:
                store(net.e, i, slope(x, net.low, net.gain) * sum_receivers(blame))  # eq. 6
        rate = load(net.rates, first_i * net.side, net.networks)
        for k in range(first_k, end):  # a bias is the weight from a node whose x is 1
            b, e = load(net.b, k, net.receivers), load(net.e, k, net.receivers)
            store(net.b, k, adjusted(b, net.db, k, net.receivers, rate, e, a))


@njit(nogil=True, cache=True, **BARE)
def present(
    net: Pack,
    X: np.ndarray,
    Y: np.ndarray,
    order: np.ndarray,
    learn: bool,
    tolerance: float,
    se: np.ndarray,
    states: np.ndarray,
) -> int:
    """Present the patterns once for each row of `se` after its first, adding their errors to it.

    Returns the number of epochs done, early if a network has just converged or diverged.
    """
    for t in range(1, len(se)):
        for p in order:
            for i in range(X.shape[1]):
                store(net.x, i, full(net.networks, X[p, i]))
            forward(net)
            store(se[t], 0, load(se[t], 0, net.networks) + compare(net, Y[p]))
            if learn and net.momentum > 0:
                backward(net, net.momentum)
            elif learn:
                backward(net, None)
        stopped = False
        for n in range(len(states)):
            settled = tolerance > 0 and abs(se[t, n] - se[t - 1, n]) <= tolerance * se[t - 1, n]
            if states[n] == RUNNING and (settled or not np.isfinite(se[t, n])):
                states[n], stopped = CONVERGED if settled else DIVERGED, True  # eq. 13
        if stopped:
            return t
    return len(se) - 1
