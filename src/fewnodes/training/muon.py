"""A first-order trainer for networks or tables too large for Levenberg-Marquardt.

Minibatch descent with momentum. A hidden layer's update is made nearly orthogonal (Muon), so weak
directions learn as fast as strong ones; biases and the last layer follow Adam. Networks of one
shape are stacked and trained together, which shares NumPy's overhead and changes no result.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fewnodes.network import UNITS, Network
from fewnodes.training.gradients import backward

RATE = 0.04  # at its peak


def orthogonal(matrices: np.ndarray) -> np.ndarray:
    """The matrices with their singular values pushed towards 1, by Newton-Schulz steps."""
    if matrices.shape[-2] < matrices.shape[-1]:
        return orthogonal(np.ascontiguousarray(matrices.mT)).mT
    u = matrices / (np.sqrt(np.einsum("kij,kij->k", matrices, matrices)) + 1e-9)[:, None, None]
    for _ in range(3):
        gram = u.mT @ u
        factor = gram @ gram
        factor *= 2.0315
        factor -= 4.775 * gram
        np.einsum("kii->ki", factor)[...] += 3.4445
        u = u @ factor
    return u


def _batches(rows: np.ndarray, size: int, seed: int) -> Iterator[np.ndarray]:
    generator, queue = np.random.default_rng(seed), rows[:0]
    while True:
        while len(queue) < size:
            queue = np.concatenate([queue, generator.permutation(rows)])
        yield queue[:size]
        queue = queue[size:]


def muon(
    networks: Sequence[Network],
    x: np.ndarray,
    y: np.ndarray,
    rows: Sequence[np.ndarray],
    seeds: Sequence[int],
    steps: int,
    batch: int = 128,
    decay: float = 0.25,
    robust: bool = False,
) -> list[Network]:
    """Trained copies of same-shaped networks, each with its own `rows` of scaled `x` and `y`.

    `robust` tempers residuals above the batch's root mean square (a pseudo-Huber loss).
    """
    first, depth = networks[0], len(networks[0].weights)
    units = [UNITS[first.activation]] * (depth - 1) + [UNITS[first.output or "linear"]]
    weights = [np.array([n.weights[i] for n in networks]) for i in range(depth)]
    biases = [np.array([n.biases[i][None] for n in networks]) for i in range(depth)]
    state = [(p, np.zeros_like(p), np.zeros_like(p)) for p in weights + biases]
    draws = [_batches(own, batch, seed) for own, seed in zip(rows, seeds, strict=True)]
    ones = np.ones((1, batch))
    for step in range(1, steps + 1):
        chosen = np.array([next(draw) for draw in draws])
        values = [x[chosen]]
        for w, b, unit in zip(weights, biases, units, strict=True):
            sums = values[-1] @ w
            sums += b
            values.append(unit(sums))
        delta = values[-1] - y[chosen]
        if robust:
            delta /= np.sqrt(1 + delta**2 / (np.mean(delta**2, axis=1, keepdims=True) + 1e-30))
        layers = list(backward(weights, first.activation, values, delta))[::-1]
        slopes = [inputs.mT @ d for inputs, d in layers] + [ones @ d for _, d in layers]
        pace = RATE * min(10 * step / steps, (steps - step + 1) / (0.9 * steps))  # up, then down
        for i, ((parameter, mean, square), slope) in enumerate(zip(state, slopes, strict=True)):
            mean += 0.1 * (slope - mean)
            if i < depth:
                parameter *= 1 - pace * decay
            if i < depth - 1:
                parameter -= 3 * pace * orthogonal(0.9 * mean + 0.1 * slope)
            else:
                square += 0.05 * (slope**2 - square)
                parameter -= pace * mean / (np.sqrt(square / (1 - 0.95**step)) + 1e-6)
            # Descent is chaotic. A coarse grid absorbs the last bits in which processors differ.
            parameter.round(5, out=parameter)
    return [
        replace(network, weights=[w[k] for w in weights], biases=[b[k, 0] for b in biases])
        for k, network in enumerate(networks)
    ]
