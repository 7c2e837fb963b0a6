"""Levenberg-Marquardt with Bayesian regularisation: MacKay's evidence sets the weight decay.

The objective is misfit + sum(decay * parameter**2) / 2. The weights that leave one input share a
decay, so an input that does not help fades out; so do each later layer's weights, and each
layer's biases. No rows are held back, and nothing needs tuning.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from fewnodes.models.trainers.gradients import backward, misfit
from fewnodes.network import Network

CHUNK = 2048  # rows of the Jacobian held at once
PRIOR = 0.3  # each group counts one more weight, of this variance, so its decay stays finite
FIRST_DAMPING, DAMPING_RISE, TRIES = 0.03, 4, 12  # for each row; after a failed step; such steps
IDLE = 1e-5  # a step that gains a smaller share of the objective has done nothing
SETTLE, ROUND = 4, 3  # the evidence waits for a rough fit, then resets the decay every third step


def flattened(network: Network) -> np.ndarray:
    """Every parameter in one vector: for each layer, the weights by row and then the biases."""
    layers = zip(network.weights, network.biases, strict=True)
    return np.concatenate([part.ravel() for layer in layers for part in layer])


def rebuilt(network: Network, vector: np.ndarray) -> Network:
    """The same network with the parameters of `vector`."""
    blocks, start = [], 0
    for inputs, outputs in (w.shape for w in network.weights):
        blocks.append(vector[start : start + (inputs + 1) * outputs].reshape(-1, outputs))
        start += blocks[-1].size
    return replace(network, weights=[b[:-1] for b in blocks], biases=[b[-1] for b in blocks])


def gradient(network: Network, values: list[np.ndarray], y: np.ndarray) -> np.ndarray:
    """The misfit's derivative by each parameter, given `values = network.layers(x)`."""
    parts: list[np.ndarray] = []
    for inputs, delta in backward(network.weights, network.activation, values, values[-1] - y):
        parts[:0] = (inputs.T @ delta).ravel(), delta.sum(axis=0)
    return np.concatenate(parts)


def curvature(network: Network, values: list[np.ndarray]) -> np.ndarray:
    """The Gauss-Newton matrix J'J, which stands in for the misfit's second derivatives."""
    total = np.zeros((network.parameters,) * 2)
    for start in range(0, len(values[0]), CHUNK):
        chunk = [layer[start : start + CHUNK] for layer in values]
        jacobian = np.empty((len(total), len(chunk[0])))  # transposed: rows run along memory
        for root in _roots(chunk[-1], network.output):
            end = len(total)
            for layer in backward(network.weights, network.activation, chunk, root):
                inputs, delta = (np.ascontiguousarray(part.T) for part in layer)
                block = jacobian[end - (len(inputs) + 1) * len(delta) : end]
                end -= len(block)
                block = block.reshape(-1, *delta.shape)
                np.multiply(inputs[:, None], delta, out=block[:-1])
                block[-1] = delta
            total += jacobian @ jacobian.T
    return total


def _roots(outputs: np.ndarray, unit: str | None) -> list[np.ndarray]:
    """Vectors whose outer products sum to the misfit's Hessian by the last layer's sums."""
    if unit != "softmax":
        return [np.broadcast_to(row, outputs.shape) for row in np.eye(outputs.shape[1])]
    p = outputs + 1e-12  # the Cholesky factor of diag(p) - pp' has a closed form
    tails, roots = np.cumsum(p[:, ::-1], axis=1)[:, ::-1], []
    for c in range(p.shape[1] - 1):
        root = -p / tails[:, [c + 1]]
        root[:, :c], root[:, c] = 0, 1
        roots.append(root * np.sqrt(p[:, [c]] * tails[:, [c + 1]] / tails[:, [c]]))
    return roots


def _groups(network: Network) -> np.ndarray:
    """For each parameter, the number of the group whose decay it shares."""
    inputs, first = network.weights[0].shape
    # One weight says too little about its own decay, so a linear model is a ridge regression.
    sizes = [first] * (inputs + 1) if len(network.weights) > 1 else [inputs * first, first]
    for w in network.weights[1:]:
        sizes += [w.size, w.shape[1]]
    return np.repeat(np.arange(len(sizes)), sizes)


def _determined(hessian: np.ndarray, decay: np.ndarray) -> np.ndarray:
    """How far the data, and not the decay, fix each parameter: MacKay's gamma, from 0 to 1."""
    factor, _ = lapack.dpotrf((hessian + np.diag(decay)).T, lower=True, overwrite_a=True)
    inverse, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
    return np.clip(1 - decay * np.einsum("ij,ij->j", inverse, inverse), 0, 1)


def marquardt(
    network: Network,
    x: np.ndarray,
    y: np.ndarray,
    steps: int = 60,
    decay: float | None = None,
    settle: int = SETTLE,
) -> Network:
    """A trained copy of `network`, for scaled `x` and `y`. Give `decay` to hold it fixed.

    The evidence waits for `settle` steps, which a network that already fits does not need.
    """
    theta, groups, unit = flattened(network), _groups(network), network.output
    # Where classes separate, the evidence would let the weights grow without end.
    least = 1.0 if unit == "softmax" else 1e-10 * len(x)
    decays = np.full(len(theta), max(least, 0.1) if decay is None else decay)
    values, damping, idle_steps = network.layers(x), FIRST_DAMPING * len(x), 0
    error = misfit(values[-1], y, unit)
    for step in range(steps):
        hessian = curvature(network, values)
        if decay is None and step >= settle and (step - settle) % ROUND == 0:
            gamma = _determined(hessian, decays)
            noise = 1 if unit == "softmax" else 2 * error / max(y.size - gamma.sum(), y.size / 10)
            precision = (np.bincount(groups, gamma) + 1) / (np.bincount(groups, theta**2) + PRIOR)
            decays = np.maximum(noise * precision, least)[groups]
        slope = gradient(network, values, y) + decays * theta
        before = error + decays @ theta**2 / 2
        for _ in range(TRIES):  # damp the step until it goes downhill
            system = (hessian + np.diag(decays + damping)).T
            _, move, failed = lapack.dposv(system, slope, lower=True, overwrite_a=True)
            moved = rebuilt(network, theta - move)
            values = moved.layers(x)
            error = misfit(values[-1], y, unit)
            gain = before - error - decays @ (theta - move) ** 2 / 2
            if gain > 0 and not failed:
                break
            damping *= DAMPING_RISE
        else:
            break
        share = gain / (move @ (slope + damping * move) / 2)  # of the gain that was foreseen
        damping *= max(1 / 3, 1 - (2 * share - 1) ** 3)  # Nielsen's rule
        network, theta = moved, theta - move
        idle_steps = idle_steps + 1 if gain < IDLE * before and step >= settle else 0
        if idle_steps > ROUND:  # a whole round of the evidence changed nothing
            break
    return network
