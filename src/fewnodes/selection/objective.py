"""Paper 2's performance index as an objective for `search`, and the factors that it understands."""

import math
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import ClassVar

import numpy as np

from fewnodes.errors import InputError, at_least, unknown, whole_number
from fewnodes.jobs.journal import digest
from fewnodes.network import Network
from fewnodes.selection.space import MOST_FACTORS, Design
from fewnodes.training.backprop import Run, Trainer, arithmetic, checked_patterns

Bounds = tuple[float, float]
MOST_NODES = 10_000


def network_factors(
    hidden_layers: int = 4,
    nodes: Bounds = (1, 50),
    rate: Bounds = (0.0, 1.0),
    rate_per_layer: bool = True,
    momentum: Bounds | None = None,
    spread: Bounds | None = None,
) -> dict[str, tuple]:
    """Factors for any depth. The defaults are paper 2's nine (section III.2).

    Args:
        hidden_layers: The depth.
        nodes, rate: The bounds of each layer's size and learning rate.
        rate_per_layer: Whether each layer of weights has a rate of its own.
        momentum, spread: Bounds, if these are to be searched too.

    >>> network_factors(hidden_layers=1)
    {'nodes1': (1, 50), 'rate1': (0.0, 1.0), 'rate2': (0.0, 1.0)}
    """
    at_least("hidden_layers", whole_number("hidden_layers", hidden_layers), 1, MOST_FACTORS // 2)
    layers = range(1, hidden_layers + 2)
    node_bounds = tuple(whole_number("A node count", count) for count in nodes)
    at_least("A node count", max(node_bounds), 1, below=MOST_NODES + 1)
    factors: dict[str, tuple] = {f"nodes{j}": node_bounds for j in layers[:-1]}
    reals = {f"rate{j}": rate for j in layers} if rate_per_layer else {"rate": rate}
    for name, bounds in (reals | {"momentum": momentum, "spread": spread}).items():
        if bounds is None:
            continue
        if bounds[0] < 0 or (name == "momentum" and bounds[1] >= 1):
            raise InputError(f"{name} cannot be negative, nor momentum reach 1: {bounds}.")
        factors[name] = (float(bounds[0]), float(bounds[1]), *bounds[2:])
    return factors


@dataclass(eq=False, repr=False)
class TrainingError:
    """log10 of the squared error after a fixed number of epochs (section III.3).

    A design gives `nodes1`, `nodes2`, ... (or `nodes`), and may override `rate` (or give `rate1`,
    `rate2`, ...), `momentum` and `spread`.

    Args:
        X, y: The patterns, scaled to the sigmoid's range.
        epochs, rate, momentum, shuffle: As for `backprop`.
        activation, spread: As for `Network.random`.

    >>> x = np.array([-1, 1])
    >>> TrainingError(x, x / 2, epochs=500)({"nodes": 3}, seed=0) < -2
    True
    """

    X: np.ndarray
    y: np.ndarray
    epochs: int = 50
    activation: str = "bipolar"
    rate: float = 0.1
    momentum: float = 0.0
    spread: float = 0.5
    shuffle: bool = False
    thread_safe: ClassVar[bool] = True

    def __post_init__(self) -> None:
        self.X, self.y = checked_patterns(self.X, self.y)

    @property
    def fingerprint(self) -> str:
        # `shuffle` counts only when it is on, so that trials saved without that setting are found.
        settings = {name: value for name, value in vars(self).items() if value is not False}
        return digest(settings, arithmetic())

    def train(self, design: Design, seed: int) -> Run:
        depth = sum(name.startswith("nodes") for name in design)
        node_names = ["nodes"] if "nodes" in design else [f"nodes{j + 1}" for j in range(depth)]
        rate_names = [f"rate{j + 1}" for j in range(len(node_names) + 1)]
        given = {"rate": self.rate, "momentum": self.momentum, "spread": self.spread}
        known = (*node_names, *rate_names, *given)
        if strays := [name for name in design if name not in known]:
            raise unknown("factor", strays[0], known)
        given |= design
        sizes: list = [self.X.shape[1], *(given[name] for name in node_names), self.y.shape[1]]
        network = Network.random(sizes, self.activation, seed, given["spread"])
        rates = [given.get(name, given["rate"]) for name in rate_names]
        order_seed = seed if self.shuffle else None
        trainer = Trainer(self.X, self.y, rates, given["momentum"], self.epochs, 0, order_seed)
        trainer.check(network)
        return trainer([network])[0]

    def __call__(self, design: Design, seed: int) -> float:
        sse = max(self.train(design, seed).sse, math.ulp(0))  # a perfect fit stays finite
        return float(Decimal(sse).log10(Context(prec=20)))  # the same bits with any C library
