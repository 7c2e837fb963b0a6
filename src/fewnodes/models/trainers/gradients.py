"""The loss of a linear or softmax output, and the chain rule, for both batch trainers."""

from collections.abc import Iterator

import numpy as np

SLOPES = {"tanh": lambda a: 1 - a * a, "relu": lambda a: a > 0}  # from the unit's value


def log_losses(chances: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Minus the logarithm of the chance given to each row's class, kept finite. `y` is one-hot."""
    return -np.log(np.sum(chances * y, axis=1) + 1e-300)


def misfit(outputs: np.ndarray, y: np.ndarray, unit: str | None) -> float:
    """Half the squared error or, for a softmax and one-hot `y`, the cross-entropy.

    Either way its derivative by the last layer's sums is `outputs - y`.
    """
    if unit == "softmax":
        return float(log_losses(outputs, y).sum())
    return float(np.sum((outputs - y) ** 2) / 2)


def backward(
    weights: list[np.ndarray], activation: str, values: list[np.ndarray], delta: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """From the last layer to the first: its inputs, and `delta` carried back to its sums.

    The arrays may have a leading axis that runs over several networks.
    """
    for layer in reversed(range(len(weights))):
        yield values[layer], delta
        if layer:
            back = np.ascontiguousarray(weights[layer].mT)
            delta = delta * back if back.shape[-2] == 1 else delta @ back
            delta *= SLOPES[activation](values[layer])
