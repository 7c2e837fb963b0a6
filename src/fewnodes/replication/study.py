"""The whole study: a plan of runs for each paper, and a row of raw results for each run."""

from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from functools import cache
from itertools import groupby, product
from pathlib import Path
from typing import Any

import pandas as pd

from fewnodes.data import study_sets
from fewnodes.jobs.ledger import Ledger
from fewnodes.jobs.pool import Pool
from fewnodes.jobs.resources import Resources
from fewnodes.replication import paper1, paper2
from fewnodes.selection.arrays import orthogonal_array
from fewnodes.tuning.search import search

FILES = {1: "paper1_runs.csv", 2: "paper2_searches.csv"}
# Three defensible values for each setting that a paper leaves open. There are only two sigmoids.
ASSUMPTIONS: dict[int, dict[str, tuple]] = {
    1: {
        "flows": (2, 3, 5),
        "margin": (0.0, 0.05, 0.15),
        "rate": (0.003, 0.01, 0.1),
        "momentum": (0.0, 0.5, 0.9),
        "spread": (0.1, 0.5, 1.0),
        "order": paper1.ORDERS,
    },
    2: {
        "epochs": (10, 50, 100),
        "activation": ("bipolar", "tanh", "bipolar"),
        "spread": (0.1, 0.5, 1.0),
        "order": paper1.ORDERS,
        "mutation": ("adaptive", "gaussian", "reflected"),
        "first_spacing": (1 / 4, 1 / 3, 1 / 2),
        "narrowing": ("always", "bracketed", "gentle"),
        "raising": ("until any", "until half", "each cycle"),
    },
}
NETWORKS: dict[str, dict] = {  # the variants that paper 2 expects to do worse than its own
    "one rate": {"rate_per_layer": False},
    "three layers": {"hidden_layers": 1},
    "five layers": {"hidden_layers": 3},
}
BOWLS = list(product(("additive", "coupled"), ("corner", "inside")))
BOWL_FACTORS = dict.fromkeys("abcdefghi", (0.0, 1.0))  # nine, like the paper's
NOISES = (0.0, 0.03, 0.1, 0.3)


def specifications(paper: int) -> dict[str, dict]:
    """The 27 ways in which an orthogonal array crosses a paper's assumptions."""
    levels = ASSUMPTIONS[paper]
    array = orthogonal_array(len(levels))
    rows = [{name: levels[name][i] for name, i in zip(levels, row, strict=True)} for row in array]
    return {f"specification {number}": row for number, row in enumerate(rows, start=1)}


def _plan1() -> Iterator[dict]:
    def runs(part: str, windows: list[tuple], seeds: range, **change: Any) -> Iterator[dict]:
        setup = asdict(paper1.Setup(**change))
        for (river, window, m), seed in product(windows, seeds):
            place = {"part": part, "river": river, "window": window, "patterns": m}
            yield place | setup | {"seed": seed}

    real = [(river, w + 1, m) for river, (m, count) in paper1.WINDOWS.items() for w in range(count)]
    simulated = [(name, w + 1, 1093) for name in paper1.TRUE_SIZES for w in range(12)]
    yield from runs("base", real, range(16))
    yield from runs("known sizes", simulated, range(16))
    for tolerance in (1e-3, 1e-5):
        yield from runs(f"tolerance {tolerance:g}", real, range(4), tolerance=tolerance)
    for name, change in specifications(1).items():
        yield from runs(name, real, range(4), **change)
    for name, change in specifications(1).items():
        yield from runs(f"known sizes, {name}", simulated, range(4), **change)


def _plan2() -> Iterator[dict]:
    def runs(part: str, methods: list[str], seeds: range, **change: Any) -> Iterator[dict]:
        problem = {"part": part, "problem": "concrete", "noise": 0.0}
        setup = asdict(paper2.Setup()) | change
        for seed, method in product(seeds, methods):  # the methods share a seed's order of the rows
            yield problem | setup | {"order_seed": seed, "method": method, "seed": seed}

    *rivals, control = paper2.Setup().methods
    yield from runs("base", [*rivals, control], range(20))
    for (shape, place), noise in product(BOWLS, NOISES):
        yield from runs("bowls", rivals, range(20), problem=f"{shape} {place}", noise=noise)
    for name, change in NETWORKS.items():
        yield from runs(name, ["DOE"], range(10), **change)
    for name in study_sets.OTHER_TABLES:
        yield from runs(name, rivals, range(10), problem=name)
    for number, (name, change) in enumerate(specifications(2).items(), start=1):
        yield from runs(name, rivals, range(100 * number, 100 * number + 5), **change)
    longer = paper2.Setup(epochs=500, replicates=2)
    yield from runs("500 epochs", ["DOE", *longer.gas], range(5), **asdict(longer))


@cache
def plan(paper: int) -> pd.DataFrame:
    """A row of settings for every run, in the order in which they are computed."""
    return pd.DataFrame(_plan1() if paper == 1 else _plan2())


def _setup(kind: type, run: dict) -> Any:
    return kind(**{field.name: run[field.name] for field in fields(kind)})


def experiment(run: dict) -> paper1.Experiment:
    """The window of a river that a row of paper 1 describes."""
    setup, window, m = _setup(paper1.Setup, run), run["window"], run["patterns"]
    if run["river"] in paper1.WINDOWS:
        patterns = paper1.lagged(study_sets.record(run["river"]), setup.flows)
        return paper1.Experiment(patterns, window, m, setup)
    patterns = study_sets.known_network(paper1.TRUE_SIZES[run["river"]], seed=window, count=2 * m)
    return paper1.Experiment(patterns, 1, m, setup)


def _one_window(*runs: dict) -> list[dict]:
    rows = experiment(runs[0]).rows([run["seed"] for run in runs])
    return [run | row for run, row in zip(runs, rows, strict=True)]


def _computed1(runs: list[dict], resources: Resources) -> Iterator[list[dict]]:
    """The seeds of one window train together."""
    tasks = [tuple(seeds) for _, seeds in groupby(runs, lambda run: run | {"seed": None})]
    with Pool(_one_window, resources.workers, resources.executor) as pool:
        yield from (rows for _, rows in pool.completed(tasks))


def _computed2(runs: list[dict], resources: Resources) -> Iterator[list[dict]]:
    for run in runs:
        setup, method, seed = _setup(paper2.Setup, run), run["method"], run["seed"]
        if run["part"] == "bowls":
            shape, place = run["problem"].split()
            bowl = paper2.Bowl(shape, place, run["noise"], seed)
            options = setup.methods[method]
            found = search(bowl, BOWL_FACTORS, budget=setup.budget, seed=seed, **options)
            row = paper2.by_cycle(found, setup.cycles)
            row["retrained"] = replace(bowl, noise=0)(found.best, seed)
        else:
            data = study_sets.table(run["problem"])
            found = setup.search(method, seed, data, resources)
            row = paper2.measures(found, setup, data, resources)
        yield [run | row]


def ledger(paper: int, folder: str | Path) -> Ledger:
    return Ledger(plan(paper), Path(folder, FILES[paper]))


def baselines(folder: str | Path) -> pd.DataFrame:
    """Simple forecasts' errors for each window. They are stored, as not every river is shipped."""
    windows = plan(1).query("part == 'base' and seed == 0").reset_index(drop=True)
    kept = Ledger(windows, Path(folder, "paper1_baselines.csv"))
    if missing := kept.missing():
        kept.add([run | experiment(run).baselines() for run in missing])
    return kept.rows()


def computed(paper: int, runs: list[dict], resources: Resources) -> Iterator[list[dict]]:
    """The rows of these planned runs, a few at a time, as they finish."""
    return _computed1(runs, resources) if paper == 1 else _computed2(runs, resources)
