"""Searches that the user runs, extends and stores."""

import subprocess
import sys
import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from fewnodes import InputError, Search, TrainingError, read_trials, search
from fewnodes.jobs.identity import identity

METHODS = ["lean", "doe", "ga", "random"]
FACTORS = {"unit": [np.tanh, np.sin, abs], "n": (1, 50), "x": (0.0, 1.0)}


def score(design, seed):
    return design["unit"](design["x"] + design["n"] / 50) + seed % 10 / 100


def scores(runs):
    return [score(run, run["seed"]) for run in runs.to_dict("records")]


def finish(running):
    while len(runs := running.ask()):
        running.tell(scores(runs))
    return running.found


@pytest.mark.parametrize("method", METHODS)
def test_a_search_restarted_at_every_step_equals_the_loop(method, tmp_path):
    budget = 14 if method == "lean" else 36
    while len(runs := Search(FACTORS, method, budget, 3, tmp_path).ask()):
        some = runs[::-2]  # a few, and out of order
        Search(FACTORS, method, budget, 3, tmp_path).tell(pd.Series(scores(some), some.index))
    found, whole = (
        Search(FACTORS, method, budget, 3, tmp_path).found,
        search(score, FACTORS, method, budget, 3),
    )
    assert list(runs) == [*FACTORS, "seed"]
    assert found.trials.equals(whole.trials) and found.best == whole.best


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.slow
def test_an_extension_repeats_no_call(method, tmp_path):
    def stored(budget):
        return search(score, FACTORS, method, budget, store=tmp_path, fingerprint=1).trials

    short, long = stored(27), stored(90)
    [file] = tmp_path.iterdir()
    assert len(read_trials(file)) == len(long) == 90 and long[:27].equals(short)
    assert stored(90).equals(long) and stored(27).equals(short) and len(read_trials(file)) == 90
    finish(running := Search(FACTORS, method, 27))
    running.extend(90)
    assert finish(running).trials.equals(long)


def test_a_script_that_tells_cannot_be_run_twice(tmp_path):
    def reopened():
        return Search({"weights": [{np.int64(0): 1}, None]}, "random", 3, store=tmp_path)

    reopened().ask()
    reopened().tell([0.5])
    with pytest.raises(InputError, match="Call ask"):
        reopened().tell([0.5])


def test_wrong_scores_are_refused_and_none_of_them_is_kept():
    running = Search({"x": (0.0, 1.0)}, "doe", 54)
    runs = running.ask()
    for wrong, message in [
        ([1, 2], "each of its 18"),
        ({0: 1, 99: 1}, "Trial 99"),
        ({0: 1, 1: "a"}, "one number"),
    ]:
        with pytest.raises(InputError, match=message):
            running.tell(wrong)
    with pytest.raises(InputError, match="Nothing is found"):
        _ = running.found
    assert running.ask().equals(runs)
    running.tell(runs["x"].tolist())
    for twice in (runs["x"], runs["x"].tolist()):
        with pytest.raises(InputError, match="Call ask"):
            running.tell(twice)


@pytest.mark.parametrize(
    "source",
    [
        "def f(d, s): return d['x'] - EDIT",
        "def f(d, s, c=EDIT): return d['x'] - c",
        "def f(d, s, *, c=EDIT): return d['x'] - c",
        "def f(d, s): return sum(v - EDIT for v in d.values())",
        "f = (lambda c: lambda d, s: d['x'] - c)(EDIT)",
        "f = functools.partial(lambda d, s, c: d['x'] - c, c=EDIT)",
        "class C:\n def __call__(self, d, s): return self.c\n c = property(lambda _: EDIT)\nf=C()",
        "class C:\n def m(self, d, s): return EDIT\nf = C().m",
        "@dataclass\nclass C:\n c: int\n def m(self, d, s): return self.c\nf = C(EDIT).m",
        "@functools.cache\ndef g(n): return g(n - 1) if n else EDIT\ndef f(d, s): return g(2)",
        "g = lambda d, s, c: c\nf = functools.update_wrapper(functools.partial(g, c=EDIT), g)",
        "steps = dict.fromkeys([EDIT, 10 - EDIT])\nf = lambda d, s: [*steps][0]",
        "from numpy import mean, ma\nv = ma.masked_equal([2, 8], EDIT)\nf = lambda d, s: mean(v)",
        "from collections import namedtuple\nv = namedtuple('V', 'a')(EDIT)\nf = lambda d, s: v.a",
        "import enum\nclass E(enum.Enum):\n a = EDIT\nf = lambda d, s: E.a.value",
        "import math\nlog = (n for n in ())\nf = lambda d, s: math.log(EDIT)",
        "f = lambda d, s: 1\nf.lock = (n for n in ())\nf.fingerprint = EDIT",
        "data = pd.DataFrame({'a': [EDIT]})\ndef f(d, s): return data['a'][0]",
        "class C(TrainingError):\n def __call__(self, d, s): return EDIT\nf = C([1], [1])",
    ],
)
def test_an_edited_function_is_run_afresh_and_a_moved_one_is_not(source, tmp_path):
    def run(edit, above=""):
        scope = {"__name__": "__main__", "pd": pd, "TrainingError": TrainingError}
        scope["dataclass"] = dataclass
        exec(f"import functools\n{above}{source.replace('EDIT', edit)}", scope)
        search(scope["f"], {"x": (0, 9)}, "random", 2, store=tmp_path, fingerprint=1)
        return sum(len(read_trials(file)) for file in tmp_path.iterdir())

    assert [run("2"), run("2", above="\n\n"), run("8")] == [2, 2, 4]


@pytest.mark.slow
def test_a_function_is_the_same_in_another_process_until_its_helper_changes(tmp_path):
    script = "from random import gauss\nfrom numpy.random import normal\n"
    script += "import helper\nfrom fewnodes.jobs.identity import identity\n"
    script += "print(identity(lambda d: d in {'a', 'b', 'c'} and helper.g() + gauss() + normal()))"

    def named(value):
        (tmp_path / "helper.py").write_text(f"def g(): return {value}")
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path)

    assert named(1) == named(1) != named(2)


def test_a_tables_labels_are_part_of_a_fingerprint(tmp_path):
    table = pd.DataFrame({"a": [2.0], "b": [8.0]})
    for data in (table, table.copy(), table.set_axis(["b", "a"], axis=1)):
        search(score, FACTORS, "random", 1, store=tmp_path, fingerprint=data)
    assert len(list(tmp_path.iterdir())) == 2


def test_what_cannot_be_identified_is_refused():
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be identified.*lock"):
        identity(lambda d, s: lock.locked())
