"""The trainer beside its peers on one core, in nanoseconds a pattern and network.

JAX is timed twice: as installed, and with the XLA option that compiles a whole loop into one
function. Each time the better of looped and vmapped counts, without compilation.
"""

import multiprocessing
import os
import time
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
import peers
from numba import njit

from fewnodes import Network, backprop
from fewnodes.training import blocks

XLA_OPTION = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"
PATTERNS = 1000


def best_time(run, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - started)
    return min(times), result


def work(shapes, activation, momentum=0.0):
    generator = np.random.default_rng(0)
    networks = [Network.random(sizes, activation, seed) for seed, sizes in enumerate(shapes)]
    X = generator.uniform(-1, 1, (PATTERNS, shapes[0][0]))
    Y = 0.5 + 0.4 * np.sin(X @ generator.normal(size=(shapes[0][0], shapes[0][-1])))
    size = sum(network.parameters + 200 for network in networks)
    return peers.Work(networks, X, Y, 2**-7, momentum, epochs=max(50, 2_000_000 // size))


def cases():
    generator = np.random.default_rng(2027)
    shapes = [([5, 2, 1], "logistic", 0.5), *(([8, *[n] * 4, 1], "tanh", 0) for n in (25, 50))]
    for number in range(5):
        hidden = 2 * generator.integers(1, 25, generator.integers(1, 5)) + 1
        sizes = [generator.integers(3, 16), *hidden, generator.integers(2, 6)]
        shapes.append((sizes, ["tanh", "logistic"][number % 2], 0.5 * (number % 2)))
    for count in (16, 1):
        for sizes, activation, momentum in shapes:
            name = f"{count} × {'-'.join(map(str, sizes))}{', momentum' if momentum else ''}"
            yield name, work([sizes] * count, activation, momentum)
    generation = [[8, *generator.integers(1, 51, 4), 1] for _ in range(162)]
    yield "162 different shapes", work(generation, "bipolar")


def with_fewnodes(w):
    def run(epochs=w.epochs):
        runs = backprop(w.networks, w.X, w.Y, w.rate, w.momentum, epochs, 0, workers=1)
        return runs[0].network.weights

    run(epochs=1)
    return run


def nanoseconds(peer, w, repeats=3, tolerance=1e-9, reference=with_fewnodes):
    """A peer's time, once its weights are seen to agree with those of `reference`."""
    seconds, weights = best_time(peer(w), repeats)
    ours = reference(replace(w, networks=w.networks[:1]))()
    gap = max(abs(a - b).max() for a, b in zip(weights, ours, strict=True))
    assert gap < tolerance, f"the weights differ by {gap}"
    return seconds * 1e9 / (len(w.networks) * len(w.X) * w.epochs)


def jax_times(flags):
    os.environ["XLA_FLAGS"] = flags
    times = {}
    for name, w in cases():
        w = replace(w, epochs=w.epochs // 25)  # as good as all: a call costs it little
        times[name] = nanoseconds(peers.with_jax, w)
        if name.startswith("16 "):
            times[name] = min(times[name], nanoseconds(lambda w: peers.with_jax(w, True), w))
    return times


@njit
def multiply_add(block, shape, rounds):
    x = blocks.load(block, 0, shape)
    for _ in range(rounds):
        x = blocks.fma(x, 0.5, 1.0)
    blocks.store(block, 0, x)


def main():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    peak = best_time(lambda: multiply_add(np.ones(128), blocks.Shape((16, 8, 1)), 10**7))[0] / 1.28
    rows = {}
    for name, w in cases():
        row = rows[name] = {"fewnodes": nanoseconds(with_fewnodes, w, repeats=2)}
        # Each weight needs a multiply-add forward, one to move it and, past layer 1, one back.
        needed = [(3 + bool(w.momentum)) * n.parameters - n.weights[0].size for n in w.networks]
        row["of peak"] = peak * np.mean(needed) / row["fewnodes"]
        if name.startswith("16 "):
            one = replace(w, networks=w.networks[:1], epochs=1)
            row["NumPy"] = nanoseconds(peers.with_numpy, one, repeats=1)
            linear = partial(peers.with_numpy, linear=True)
            row["scikit-learn"] = nanoseconds(peers.with_scikit_learn, one, 1, reference=linear)
            if peers.has_fann():  # its floor on the slope shows with tanh, which saturates sooner
                allowed = 0.05 if one.networks[0].activation == "tanh" else 1e-9
                row["FANN"] = nanoseconds(
                    peers.with_fann, replace(one, epochs=5), 1, tolerance=allowed
                )
    table = pd.DataFrame.from_dict(rows, orient="index")
    for label, flags in (("JAX", ""), ("JAX tuned", XLA_OPTION)) if find_spec("jax") else ():
        with multiprocessing.get_context("spawn").Pool(1) as fresh:  # XLA reads its flags once
            table[label] = pd.Series(fresh.apply(jax_times, [flags]))
        table[f"× {label}"] = table[label] / table["fewnodes"]
    print(f"One multiply-add takes {peak:.4f} ns at the core's peak.")
    print(table.round(2).to_string(na_rep=""))


if __name__ == "__main__":
    main()
