"""Each feature through each interface, at a usual size and at ten times it, on simulated data.

Times include starting Python. Memory is the peak over all of a job's processes together.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

import fewnodes
from fewnodes.running.execution import NOTEBOOKS


def measure(*arguments):
    started, peak = time.perf_counter(), 0
    job = psutil.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while job.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [job, *job.children(recursive=True)]))
        time.sleep(0.05)
    assert job.returncode == 0, f"{arguments} failed"
    return f"{time.perf_counter() - started:.1f} s, {peak / 1e6:.0f} MB"


def write_inputs(rows):
    generator = np.random.default_rng(rows)
    x = generator.uniform(0, 1, (rows, 12))
    y = np.sin(5 * x[:, 0] * x[:, 1]) + abs(x[:, 2] - 0.4) + generator.normal(0, 0.1, rows)
    pd.DataFrame(x).add_prefix("x").assign(y=y).round(4).to_csv("table.csv", index=False)
    days = pd.date_range("1980-01-01", periods=int(1.3 * rows), name="date")
    rain = pd.Series(generator.gamma(0.3, 9, len(days)), days)
    flow = rain.shift(fill_value=0).ewm(halflife=3).mean() ** 1.5
    pd.DataFrame({"rain": rain, "flow": flow}).round(3).to_csv("river.csv")


FIT = "X = read_table('table.csv'); y = X.pop('y'); NetworkRegressor().fit(X, y)"
FORECAST = "Forecaster('flow').fit(read_record('river.csv'))"
PREDICT = "load_model('fit/model.json').predict(read_table('table.csv'))"
GROW = "r = read_record('river.csv'); r /= r.max(); grow(r[:-1], r.flow[1:], epochs=500)"
SEARCH = (
    "X = read_table('table.csv'); y = X.pop('y') / 3; "
    "search(TrainingError(X, y, epochs=1), network_factors(), 'doe', 1620)"
)
PAPER_1 = {"data": "river.csv", "target": "flow", "epochs": 500}
PAPER_2 = {"data": "table.csv", "target": "y", "epochs": 1}


def python(code):
    names = ", ".join(name for name in fewnodes.__all__ if f"{name}(" in code)
    return "-c", f"from fewnodes import {names}; {code}"


def command(line):
    return "-m", "fewnodes", *line.split()


def notebook(number, **parameters):
    [path] = NOTEBOOKS.glob(f"{number}_*.ipynb")
    return "-m", "papermill", path, "run.ipynb", "-y", json.dumps(parameters)


def replicate(number, parameters):
    given = " ".join(f"-p {name} {value}" for name, value in parameters.items())
    return command(f"replicate {number} {given}")


JOBS = {
    "fit, Python": python(FIT),
    "fit, command": command("fit table.csv --target y --out fit"),
    "fit, notebook": notebook("05", table="table.csv", target="y"),
    "predict, Python": python(PREDICT),
    "predict, command": command("predict fit/model.json table.csv"),
    "forecast, Python": python(FORECAST),
    "forecast, command": command("forecast river.csv --target flow --out forecast"),
    "forecast, notebook": notebook("06", records=["river.csv"], target="flow"),
    "predict every day, command": command("predict forecast/model.json river.csv"),
    "one small network, command": command("forecast river.csv --target flow --nodes 3 --out small"),
    "equation, command": command("equation small/model.json --as c"),
    "paper 1, Python": python(GROW),
    "paper 1, command": replicate("02", PAPER_1),
    "paper 1, notebook": notebook("02", **PAPER_1),
    "paper 2, Python": python(SEARCH),
    "paper 2, command": replicate("03", PAPER_2),
    "paper 2, notebook": notebook("03", **PAPER_2),
}

if __name__ == "__main__":
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    table = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for rows in (1000, 10_000):
            write_inputs(rows)
            label = f"{rows} rows, {int(1.3 * rows)} days"
            table[label] = {name: measure(*arguments) for name, arguments in JOBS.items()}
    print(pd.DataFrame(table).to_string())
