import gc
import os
import subprocess
import sys

import matplotlib
import pytest

from fewnodes import load_model

matplotlib.use("agg")  # a desktop would otherwise get a window for each figure
gc.set_threshold(100_000)  # thousands of tests make a heap that is slow to scan


@pytest.fixture
def file(tmp_path):
    """Save text exactly as it is, or a frame as CSV, and return the path."""

    def save(content):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "file.csv").write_bytes(text.encode())
        return tmp_path / "file.csv"

    return save


@pytest.fixture
def predict_files():
    """What `fewnodes predict` computes."""
    return lambda model, *files: load_model(model).predict_files(files)


@pytest.fixture
def python():
    """Run code in a fresh interpreter and return what it printed."""

    def run(code, **environment):
        command, environment = [sys.executable, "-c", code], os.environ | environment
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
