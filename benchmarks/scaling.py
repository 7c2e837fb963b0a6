"""How the trainer and a search scale: threads, overhead, hard inputs, size, memory, start-up."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
from training import best_time, with_fewnodes, work

from fewnodes import Network, search
from fewnodes.replication.paper2 import Setup
from fewnodes.training import kernel


def threads_and_overhead():
    objective, factors, inside = Setup().objective(), Setup().factors, []
    search(objective, factors, "random", 27)
    compiled = kernel.present

    def timed(*arguments):
        taken, result = best_time(partial(compiled, *arguments), repeats=1)
        inside.append(taken)
        return result

    for method in ("ga", "lean"):
        options = {"population": 162} if method == "ga" else {}
        with tempfile.TemporaryDirectory() as store:
            kernel.present, inside[:], times = timed, [], []
            for workers in (1, 2):
                run = partial(search, objective, factors, method, 324, workers=workers, **options)
                times.append(best_time(partial(run, store=f"{store}/{workers}"), repeats=1)[0])
                kernel.present = compiled
        outside, gain = 1 - sum(inside) / times[0], times[0] / times[1]
        print(f"{method}, 324 trainings: {outside:.1%} outside the kernel; two threads {gain:.2f}x")


def slowdown(changed, usual, turns=15):
    """The median ratio of their times. They take turns, so that a busy host slows both alike."""
    runs = with_fewnodes(changed), with_fewnodes(usual)
    times = np.array([[best_time(run, repeats=1)[0] for run in runs] for _ in range(turns)])
    return np.median(times[:, 0] / times[:, 1])


def hard_inputs():
    w = work([[8, 25, 25, 1]] * 2, "logistic", momentum=0.9)
    saturated = [Network.random([8, 25, 25, 1], seed=seed, spread=500) for seed in range(2)]
    print(f"saturated units: {slowdown(replace(w, networks=saturated), w):.2f}x the time")
    print(f"denormal inputs: {slowdown(replace(w, X=w.X * 1e-310), w):.2f}x the time")


def size():
    w = replace(work([[8, 50, 50, 50, 50, 1]], "tanh"), epochs=10)
    longer = replace(w, X=np.tile(w.X, (10, 1)), Y=np.tile(w.Y, (10, 1)))
    wider = replace(w, networks=[Network.random([8, 162, 162, 162, 162, 1], "tanh")])
    for label, larger in (("patterns", longer), ("weights", wider)):
        print(f"ten times the {label}: {slowdown(larger, w):.1f}x the time")


def memory():
    objective, peaks = replace(Setup().objective(), epochs=1), []
    for budget in (300, 3000):
        tracemalloc.start()
        search(objective, Setup().factors, "ga", budget, population=150)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    print(f"memory for each further training: {(peaks[1] - peaks[0]) / 2700:.0f} bytes")


def start_up():
    def run(*arguments, **environment):
        command = [sys.executable, *arguments]
        subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)

    print(f"fewnodes --help: {best_time(lambda: run('-m', 'fewnodes', '--help'))[0]:.2f} s")
    train = "from fewnodes import Network, backprop; backprop([Network.random([1, 1])], [0], [1])"
    with tempfile.TemporaryDirectory() as cache:
        for label in ("first training, with imports and compilation", "the same, cached"):
            print(
                f"{label}: {best_time(lambda: run('-c', train, NUMBA_CACHE_DIR=cache), 1)[0]:.1f} s"
            )


if __name__ == "__main__":
    for measure in (threads_and_overhead, hard_inputs, size, memory, start_up):
        measure()
