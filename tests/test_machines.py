"""Narrow consoles, long paths, full disks and dying processes."""

import io
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

from fewnodes.cli import main
from fewnodes.errors import NotebookFailed
from fewnodes.models.modelfile import load_model, save_model
from fewnodes.running import execution

RELEASED = Path(__file__).parent / "fixtures" / "released"
PREDICT = ["predict", str(RELEASED / "river.json"), str(RELEASED / "days.csv")]
LIMITS = pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot limit a file's size")


def on_a_small_disk(room, code, *flags, **options):
    """Run code where no file can grow past `room` bytes."""
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))\n"
    command = [sys.executable, "-B", *flags, "-c", limit + code]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.slow
def test_a_thai_name_survives_a_western_console_and_a_long_temporary_folder(tmp_path):
    x = np.linspace(0, 1, 15)
    table = pd.DataFrame({"ปูน": x, "กำลัง": np.sin(3 * x), "คงที่": 1})
    table.to_csv(tmp_path / "ผสม.csv", index=False)
    (temporary := tmp_path / ("t" * 110)).mkdir()
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "TMPDIR": str(temporary)}

    def fewnodes(*arguments):
        command = [sys.executable, "-m", "fewnodes", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment)

    assert b"\\u0e01" in fewnodes("fit", "ผสม.csv", "--target", "กำลัง", "--nodes=1", "--out=o")
    assert "กำลัง" in (tmp_path / "o" / "report.html").read_text("utf-8")
    assert "ปูน,กำลัง" in fewnodes("predict", "o/model.json", "ผสม.csv").decode()
    assert "กำลัง = " in fewnodes("equation", "o/model.json").decode()


def test_output_that_is_taken_in_pieces_arrives_whole(monkeypatch):
    class Narrow(io.BytesIO):
        def write(self, data):
            return super().write(data[:100])

    outputs = io.BytesIO(), Narrow()
    streams = [io.TextIOWrapper(output, "utf-8") for output in outputs]
    for stream in streams:
        monkeypatch.setattr(sys, "stdout", stream)
        main(PREDICT)
    assert outputs[0].getvalue() == outputs[1].getvalue() and outputs[0].tell() > 1000


@LIMITS
@pytest.mark.parametrize("flags", [[], ["-u"]])
def test_output_that_is_cut_short_is_an_error(flags, tmp_path):
    files = [str(RELEASED / name) for name in ("small.json", "mixes.csv")]
    code = f"from fewnodes.cli import main; raise SystemExit(main(['predict', *{files}]))"
    with (tmp_path / "cut.csv").open("wb") as file:
        done = on_a_small_disk(100, code, *flags, stdout=file)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("fewnodes: Cannot write the output: File too")


@LIMITS
def test_a_full_disk_names_the_file_of_trials(tmp_path):
    code = "import fewnodes as f; f.search(lambda d, s: 1, {'x': (0, 9)}, 'random', store='kept', "
    done = on_a_small_disk(500, code + "fingerprint=1)", cwd=tmp_path)
    assert "InputError: Cannot write kept/random" in done.stderr


@LIMITS
@pytest.mark.slow
def test_a_full_disk_names_the_file_of_a_report_and_keeps_the_earlier_one(tmp_path):
    (tmp_path / "report.html").write_text("earlier")
    code = "from fewnodes.cli import main; raise SystemExit(main(['replicate', '01', '--out=.']))"
    done = on_a_small_disk(100_000, code, cwd=tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert f"Cannot write {tmp_path.resolve()}" in done.stderr.splitlines()[-1]
    assert (tmp_path / "report.html").read_text() == "earlier"


@pytest.mark.slow
def test_a_kernel_that_dies_is_one_clear_line(tmp_path, monkeypatch):
    notebook = execution.read("01_backpropagation")
    notebook.cells = [nbformat.v4.new_code_cell("import os; os._exit(1)")]
    monkeypatch.setattr(execution, "read", lambda _: notebook)
    with pytest.raises(NotebookFailed, match="process that ran 01 died"):
        execution.execute("01", {}, tmp_path)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    save_model(load_model(RELEASED / "small.json"), "~/model.json")
    assert (tmp_path / "model.json").exists() and load_model("~/model.json").target == "strength"
