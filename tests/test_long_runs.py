"""Saving, resuming, stopping, and training on other processes."""

import logging
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import CancelledError, ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster
from distributed.comm import CommClosedError

from fewnodes import (
    InputError,
    Network,
    TrainingError,
    backprop,
    network_factors,
    read_trials,
    search,
)
from fewnodes.jobs.pool import connect
from fewnodes.selection import objective as objective_module

X = np.random.default_rng(0).uniform(-1, 1, (60, 3))
OBJECTIVE = TrainingError(X, X[:, 0] * X[:, 1], epochs=20)
FACTORS = network_factors(2, nodes=(1, 12))


def table(objective=OBJECTIVE, method="doe", **options):
    return search(objective, FACTORS, method, 162, **options).trials.to_csv()


@pytest.fixture
def trainings(monkeypatch):
    """The seeds of the trainings that really ran."""
    seeds, train = [], TrainingError.train
    monkeypatch.setattr(TrainingError, "train", lambda *a: seeds.append(a[2]) or train(*a))
    return seeds


@pytest.mark.parametrize("method", ["lean", "doe", "ga", "random"])
@pytest.mark.slow
def test_resumes_from_a_file_cut_anywhere(method, tmp_path, trainings):
    options = {"batch": 27} if method == "lean" else {}
    whole = table(method=method, store=tmp_path, **options)
    [file] = tmp_path.iterdir()
    saved = file.read_bytes()
    for cut in (0, 9, len(saved) // 3, len(saved) - 1):
        file.write_bytes(saved[:cut])
        kept, trainings[:] = len(read_trials(file)), []
        assert table(method=method, store=tmp_path, **options) == whole
        assert len(trainings) == 162 - kept
        assert len(read_trials(file)) == 162


@pytest.mark.slow
def test_other_data_settings_or_arithmetic_are_never_reused(tmp_path, trainings, monkeypatch):
    table(store=tmp_path)
    table(store=tmp_path)
    assert len(trainings) == 162
    table(replace(OBJECTIVE, y=np.nextafter(OBJECTIVE.y, 1)), store=tmp_path)
    table(replace(OBJECTIVE, epochs=21), store=tmp_path)
    monkeypatch.setattr(objective_module, "arithmetic", lambda: "other")
    table(store=tmp_path)
    assert len(trainings) == 4 * 162


def test_version_1_trials_open_whole_and_newer_ones_are_refused(tmp_path):
    file = Path(__file__).parent / "fixtures" / "trials-v1.jsonl"
    trials = read_trials(file)
    assert list(trials) == ["nodes", "rate", "seed", "score"]
    np.testing.assert_array_equal(trials, [[3, 0.25, 11, 1.5], [40, 0.75, 12, np.nan]])
    (tmp_path / "new.jsonl").write_text(file.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(InputError, match="upgrade"):
        read_trials(tmp_path / "new.jsonl")


SIGNALS = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send a child Ctrl-C")
# A job started in the background inherits "ignore Ctrl-C".
LISTEN = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
SEARCH = """
import sys, time
sys.path.insert(0, {here!r})
from test_long_runs import table
def progress(count):
    if count:
        print(flush=True)
        time.sleep(0.05)
table(store={store!r}, progress=progress, workers=2)
"""


@pytest.mark.parametrize("how", [pytest.param("interrupt", marks=SIGNALS), "kill"])
@pytest.mark.slow
def test_a_stopped_search_resumes_to_the_same_table(how, tmp_path, trainings):
    code = SEARCH.format(here=str(Path(__file__).parent), store=str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", LISTEN + code], stdout=subprocess.PIPE) as process:
        for _ in range(20):
            process.stdout.readline()
        process.kill() if how == "kill" else process.send_signal(signal.SIGINT)
    resumed = table(store=tmp_path)
    assert 0 < len(trainings) <= 142
    assert resumed == table()


@SIGNALS
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.slow
def test_ctrl_c_ends_a_training_that_would_take_days(workers):
    code = f"""
from fewnodes import Network, backprop
networks = [Network.random([1, 50, 50, 1])] * 2
backprop(networks, [0, 1], [0, 1], epochs=1, workers={workers})
print(flush=True)
backprop(networks, [0, 1] * 500, [0, 1] * 500, epochs=10**9, tolerance=0, workers={workers})
"""
    process = subprocess.Popen(
        [sys.executable, "-c", LISTEN + code], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    try:
        process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=300)[1]
    finally:
        process.kill()


@pytest.mark.slow
def test_any_executor_gives_the_same_table():
    with ProcessPoolExecutor(2, get_context("spawn")) as processes:
        assert table(executor=processes) == table()


@pytest.mark.slow
def test_a_cluster_gives_the_same_results_even_when_a_worker_is_killed():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        connect(cluster.scheduler_address) as client,
    ):
        networks = [Network.random([3, nodes, 1]) for nodes in (2, 3, 4)]
        remote, local = (
            backprop(networks, X, X[:, 0], epochs=9, executor=e) for e in (client, None)
        )
        assert [run.sse for run in remote] == [run.sse for run in local]

        victim, finished = cluster.workers[0].process.process, []

        def kill_midway(count):
            finished.append(count)
            if count and sum(finished) == 20:
                victim.kill()

        assert table(executor=client, progress=kill_midway) == table()
        assert not victim.is_alive()


@pytest.mark.parametrize("lost", ["scheduler", "last worker"])
@pytest.mark.slow
def test_a_lost_cluster_is_one_clear_line_and_the_run_resumes(lost, tmp_path, monkeypatch):
    monkeypatch.setattr("fewnodes.jobs.pool.PATIENCE", 0.1)
    options = {
        "processes": False,
        "host": "127.0.0.1",
        "protocol": "tcp",
        "dashboard_address": None,
    }
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        LocalCluster(n_workers=1, **options) as cluster,
        connect(cluster.scheduler_address) as client,
    ):
        part, finished = cluster.scheduler if lost == "scheduler" else cluster.workers[0], []

        def stop_midway(count):
            finished.append(count)
            if count and sum(finished) == 20:
                cluster.sync(part.close)

        with pytest.raises(ConnectionError, match=f"{lost} was lost"):
            table(executor=client, progress=stop_midway, store=tmp_path)
    for name in ("distributed.batched", "tornado.application"):  # only a race makes them log this
        for error, shown in [
            (CommClosedError(), False),
            (CancelledError(), False),
            (KeyError(), True),
        ]:
            record = logging.makeLogRecord({"exc_info": (type(error), error, None)})
            assert bool(logging.getLogger(name).filter(record)) == shown
    assert 20 <= len(read_trials(next(tmp_path.iterdir()))) < 162
    assert table(store=tmp_path) == table()


@pytest.mark.parametrize("score", ['"1.5"', "1,5", "1.5, 2"])
def test_a_wrongly_edited_score_is_refused_by_its_line(score, tmp_path):
    text = (Path(__file__).parent / "fixtures" / "trials-v1.jsonl").read_text()
    (tmp_path / "edited.jsonl").write_text(text.replace("1.5", score))
    with pytest.raises(InputError, match=r"Line \d of .* is damaged"):
        read_trials(tmp_path / "edited.jsonl")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("7.0}", "[7.0]}"),
        ("7.0}", "{}}"),
        ("7.0}", "8.0} # corrected"),
        ('"task": [', '"task": [1, '),
        ('"version": 1', '"version": "1"'),
        ("[3]", "[0]"),
    ],
)
def test_a_search_refuses_its_wrongly_edited_file(old, new, tmp_path):
    def run():
        return search(lambda *_: 7, {"x": (0, 9)}, "random", 3, store=tmp_path, fingerprint=1)

    run()
    [file] = tmp_path.iterdir()
    file.write_text(file.read_text().replace(old, new, 1))
    for opened in (run, lambda: read_trials(file)):
        with pytest.raises(InputError, match=r"Line \d of .* is damaged"):
            opened()


def test_a_score_edited_to_infinity_is_a_failure_and_a_zeroed_tail_is_passed_over(tmp_path):
    def run():
        return search(lambda *_: 7, {"x": (0, 9)}, "random", 3, store=tmp_path, fingerprint=1)

    run()
    [file] = tmp_path.iterdir()
    file.write_text(file.read_text().replace("7.0}", "-Infinity}", 1) + "\0" * 9)
    assert run().failures == 1


@pytest.mark.slow
def test_the_data_travel_to_the_cluster_once(monkeypatch):
    sent = []
    monkeypatch.setattr(
        TrainingError, "__getstate__", lambda o: sent.append(1) or vars(o), raising=False
    )
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster) as client:
        table(executor=client)
    assert 0 < len(sent) < 10  # Dask pickles an argument a few times to send it once


def test_an_unreachable_scheduler_is_a_clear_error():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # bound but not listening
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            connect(f"tcp://127.0.0.1:{ours.getsockname()[1]}", timeout=0.5)
