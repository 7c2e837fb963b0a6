"""That nbval's check of the notebooks can fail, and that each is set up for papermill."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import papermill
import pytest

from fewnodes import InputError
from fewnodes.running.parameters import assignments, checked

ROOT = Path(__file__).parents[1]


def tags(cell):
    return cell.metadata.get("tags", [])


@pytest.mark.parametrize(
    ("file", "old", "new", "notebook"),
    [
        ("criteria.py", "p * math.log(m)", "p * math.log(m) / 2", "02_bic_structure"),
        ("selection/ga.py", "indpb=0.5", "indpb=0.1", "03_doe_vs_ga"),
        ("plots/diagrams.py", "[left[i], right[k]]", "[left[i], 0]", "01_backpropagation"),
    ],
)
@pytest.mark.slow
def test_a_changed_library_fails_a_notebook(file, old, new, notebook, tmp_path):
    package = shutil.copytree(ROOT / "src" / "fewnodes", tmp_path / "fewnodes")
    for folder, name in {"notebooks": "notebooks", "docs/results": "results"}.items():
        shutil.copytree(ROOT / folder, package / name)  # as in a wheel
    source = (package / file).read_text(encoding="utf-8")
    assert old in source
    (package / file).write_text(source.replace(old, new), encoding="utf-8")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-x",
        "-p",
        "no:cacheprovider",
        f"notebooks/{notebook}.ipynb",
    ]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Cell outputs differ" in done.stdout


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_papermill_lists_every_parameter_and_nbval_sees_every_output(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert ["parameters" in tags(cell) for cell in cells].count(True) == 1
    assert "parameters" in tags(cells[0]) and "start()" in cells[1].source
    assert list(papermill.inspect_notebook(str(path))) == list(assignments(cells[0].source))
    for cell in cells:
        assert cell.execution_count
        for text in [o.get("text") or o.data["text/plain"] for o in cell.outputs]:
            assert "..." not in text and "<Figure size" not in text


def test_parameters_take_the_type_of_their_defaults():
    defaults = {"seed": 0, "rate": 0.1, "full": True, "sizes": [1], "name": ""}
    given = {"seed": "3", "rate": 1, "full": "false", "sizes": "[5, 2]", "name": 7}
    assert checked(given, defaults) == {
        "seed": 3,
        "rate": 1.0,
        "full": False,
        "sizes": [5, 2],
        "name": "7",
    }
    with pytest.raises(InputError, match="seed must be a whole number, not 1.5"):
        checked({"seed": 1.5}, defaults)
