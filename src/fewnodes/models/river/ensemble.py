"""Several networks trained together, each with some days held out."""

import numpy as np

from fewnodes.models.model import sums
from fewnodes.models.trainers.muon import Schedule, muon
from fewnodes.network import Network

EPOCHS, BATCH = 10, 128
STEPS = 100, 600  # the fewest and the most
FIRST_WEIGHTS = 0.3  # are drawn from plus or minus this


def ensemble(
    x: np.ndarray,
    y: np.ndarray,
    rows: list[np.ndarray],
    nodes: int,
    seed: int,
    output: str = "linear",
    robust: bool = False,
) -> list[Network]:
    """A network of two hidden layers for each mask of `rows`."""
    sizes, seeds = [x.shape[1], nodes, nodes, y.shape[1]], range(seed, seed + len(rows))
    starts = [Network.random(sizes, "relu", (seed, i), FIRST_WEIGHTS, output) for i in seeds]
    steps = int(np.clip(EPOCHS * rows[0].sum() // BATCH, *STEPS))
    schedule = Schedule(steps, BATCH, robust=robust)
    return muon(starts, x, y, [*map(np.flatnonzero, rows)], seeds, schedule)


def held_out_sums(trained: list[Network], x: np.ndarray, folds: list[np.ndarray]) -> np.ndarray:
    """For each row, the sums of the network that did not learn it."""
    found = np.empty((len(x), trained[0].sizes[-1]))
    for network, held in zip(trained, folds, strict=True):
        found[held] = sums(network, x[held])
    return found
