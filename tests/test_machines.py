"""Narrow consoles, long paths, full disks and dying processes."""

import io
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

from fewnodes.cli import main
from fewnodes.errors import InputError, NotebookFailed
from fewnodes.models.modelfile import load_model, save_model
from fewnodes.running import commands, execution, kernel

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
    for name in ("pandas", "scipy"):  # neither the command nor its kernel may import these
        (tmp_path / f"{name}.py").write_text("raise SystemExit(3)")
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
@pytest.mark.slow
def test_output_that_is_cut_short_is_an_error(flags, tmp_path):
    files = [str(RELEASED / name) for name in ("small.json", "mixes.csv")]
    code = f"from fewnodes.cli import main; raise SystemExit(main(['predict', *{files}]))"
    with (tmp_path / "cut.csv").open("wb") as file:
        done = on_a_small_disk(100, code, *flags, stdout=file)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("fewnodes: Cannot write the output: File too")


@LIMITS
@pytest.mark.slow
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


@pytest.mark.slow
def test_a_kernel_that_dies_as_it_starts_is_one_clear_line(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel, "__name__", "fewnodes.errors")  # a module that ends at once
    with pytest.raises(NotebookFailed, match="did not start"):
        execution.execute("01_backpropagation", {}, tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_sigterm_leaves_no_draft_and_no_temporary_file(tmp_path, monkeypatch):
    def terminated(*_):
        assert signal.getsignal(signal.SIGTERM) != before
        with kernel.started() as started:
            files.append(Path(started.connection_file))
            signal.raise_signal(signal.SIGTERM)

    before, files = signal.getsignal(signal.SIGTERM), []
    monkeypatch.setattr(commands, "execute", terminated)
    with pytest.raises(SystemExit, match="143"):
        main(["replicate", "01", f"--out={tmp_path}"])
    assert not (tmp_path / ".draft").exists() and not files[0].parent.exists()
    assert signal.getsignal(signal.SIGTERM) == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows's names are never bytes")
def test_a_name_that_python_could_not_decode_is_refused_before_training(tmp_path):
    with pytest.raises(InputError, match=r"caf\\xe9.csv' is not .* text"):
        execution.execute("06_your_river", {"records": ["caf\udce9.csv"]}, tmp_path)


def test_closed_output_is_one_clear_line(capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert main(PREDICT) == 1
    assert "output is closed" in capsys.readouterr().err


def test_remarks_stay_out_of_the_predictions_if_standard_error_is_closed(capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", None)
        assert main([*PREDICT[:2], "absent.csv"]) == 1
        sys.stderr.close()
    assert not capsys.readouterr().out


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_summary_that_cannot_be_written_says_so(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(commands, "execute", lambda *_: nbformat.v4.new_notebook())
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        assert main(["replicate", "01", f"--out={tmp_path}"]) == 1
    assert "Cannot write the summary" in capsys.readouterr().err


@LIMITS
def test_a_full_disk_does_not_cost_a_target_its_default_folder(tmp_path, monkeypatch):
    import resource

    monkeypatch.chdir(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        commands._default_folder("mixes", "y")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert commands._default_folder("mixes", "y") == Path("out/mixes-y")


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    save_model(load_model(RELEASED / "small.json"), "~/model.json")
    assert (tmp_path / "model.json").exists() and load_model("~/model.json").target == "strength"


@pytest.mark.slow
def test_the_command_runs_on_any_thread(tmp_path):
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(main, ["replicate", "01", "--out", str(tmp_path)]).result() == 0
    assert (tmp_path / "report.html").exists()
