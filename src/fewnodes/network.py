"""A feed-forward network: its weights, and eq. 4 of Sureerattanan and Phien (paper 1)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from fewnodes.criteria import parameter_count, unmasked
from fewnodes.errors import InputError, at_least, one_of, whole_number

# Each sigmoid is low + (1 - low) / (1 + exp(-gain * y)). The values are (low, gain).
SIGMOIDS = {"logistic": (0.0, 1.0), "bipolar": (-1.0, 1.0), "tanh": (-1.0, 2.0)}
MOST_PARAMETERS = 20_000_000


def softmax(y: np.ndarray) -> np.ndarray:
    raised = np.exp(y - y.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


UNITS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "logistic": lambda y: 0.5 + 0.5 * np.tanh(0.5 * y),
    "bipolar": lambda y: np.tanh(0.5 * y),
    "tanh": np.tanh,
    "relu": lambda y: np.maximum(y, 0.0),
    "linear": lambda y: y,
    "softmax": softmax,
}


def forward(
    weights: list[np.ndarray], biases: list[np.ndarray], units: list[str], x: np.ndarray
) -> list[np.ndarray]:
    """Every layer's values, from `x` on (eq. 4). A leading axis may run over several networks."""
    values = [x]
    for w, b, unit in zip(weights, biases, units, strict=True):
        sums = values[-1] @ w
        sums += b
        values.append(UNITS[unit](sums))
    return values


def as_patterns(name: str, values: ArrayLike, width: int) -> np.ndarray:
    """`values` as a finite array with a row for each pattern and `width` columns."""
    try:
        array = unmasked(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers only: {error}.") from None
    if array.ndim == 1 and width == 1:
        array = array[:, None]
    if array.ndim != 2 or array.shape[1] != width:
        raise InputError(f"{name} has shape {array.shape}; the network needs (patterns, {width}).")
    if not np.isfinite(array).all():
        row, column = np.argwhere(~np.isfinite(array))[0]
        raise InputError(f"{name} has NaN or infinity in row {row}, column {column}.")
    return array


@dataclass(eq=False, repr=False)
class Network:
    """A feed-forward network. `Network.random` makes one to train.

    Args:
        weights, biases: For each layer, an array of (inputs, outputs) and one of (outputs,).
        activation: The nodes' function: "logistic", "bipolar", "tanh" or "relu".
        output: The last layer's function, if it differs: "linear" or "softmax".

    >>> Network([np.array([[2.0]])], [np.array([1.0])], output="linear").predict([3]).item()
    7.0
    """

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    activation: str = "logistic"
    output: str | None = None

    def __post_init__(self) -> None:
        for unit in (self.activation, self.output or self.activation):
            one_of("activation", unit, UNITS)
        self.weights = [np.asarray(w, dtype=float) for w in self.weights]
        self.biases = [np.asarray(b, dtype=float) for b in self.biases]
        shapes, lengths = [w.shape for w in self.weights], [b.shape for b in self.biases]
        if (
            not shapes
            or any(len(shape) != 2 or 0 in shape for shape in shapes)
            or any(left[1] != right[0] for left, right in pairwise(shapes))
            or lengths != [shape[1:] for shape in shapes]
        ):
            raise InputError(f"Weights of shapes {shapes} and biases of {lengths} do not chain.")

    @classmethod
    def random(
        cls,
        sizes: Sequence[int],
        activation: str = "logistic",
        seed: int | Sequence[int] = 0,
        spread: float = 0.5,
        output: str | None = None,
    ) -> "Network":
        """Layers of these `sizes`, with weights and biases drawn by `seed` from ±`spread`.

        `activation` and `output` are as for `Network`.

        >>> Network.random([5, 2, 1])
        Network(5-2-1, logistic, 15 parameters)
        """
        sizes = [whole_number("A layer's size", size) for size in sizes]
        if len(sizes) < 2:
            raise InputError(f"A network needs an input and an output layer, not {sizes}.")
        if (count := parameter_count(sizes)) > MOST_PARAMETERS:
            raise InputError(f"{count:,} weights are past the limit of {MOST_PARAMETERS:,}.")
        at_least("spread", spread)
        generator = np.random.default_rng(seed)
        layers = [(2 * generator.random((n + 1, m)) - 1) * spread for n, m in pairwise(sizes)]
        return cls([w[:-1] for w in layers], [w[-1] for w in layers], activation, output)

    @property
    def sizes(self) -> tuple[int, ...]:
        return (len(self.weights[0]), *(len(b) for b in self.biases))

    @property
    def shape(self) -> str:
        """The sizes as the papers write them, such as 5-2-1."""
        return "-".join(map(str, self.sizes))

    @property
    def parameters(self) -> int:
        return parameter_count(self.sizes)

    @property
    def units(self) -> list[str]:
        """The name of each layer's function."""
        return [self.activation] * (len(self.weights) - 1) + [self.output or self.activation]

    def layers(self, x: np.ndarray) -> list[np.ndarray]:
        """Every layer's values for checked patterns `x`, from the inputs to the outputs."""
        return forward(self.weights, self.biases, self.units, x)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The outputs for `X`, which has a row for each pattern, as (patterns, outputs)."""
        return self.layers(as_patterns("X", X, self.sizes[0]))[-1]

    def __repr__(self) -> str:
        output = f", {self.output} output" if self.output else ""
        return f"Network({self.shape}, {self.activation}{output}, {self.parameters} parameters)"
