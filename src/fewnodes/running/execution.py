"""Finding a notebook, and running it by papermill."""

import logging
import os
import re
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from fewnodes.data.writing import write_text
from fewnodes.errors import InputError, NotebookFailed, writing_to
from fewnodes.running.kernel import started
from fewnodes.running.notebook import NOTEBOOKS
from fewnodes.running.parameters import assignments


def read(name: str) -> Any:
    return nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)


def tagged(notebook: Any, tag: str) -> list:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


@cache
def _source(name: str, tag: str) -> str:
    """The code of the cells with this tag. A sweep asks for it for every combination."""
    return "\n".join(cell.source for cell in tagged(read(name), tag))


def defaults(name: str) -> dict[str, Any]:
    return assignments(_source(name, "parameters"))


def rehearse(name: str, parameters: Mapping[str, Any]) -> float:
    """Run a notebook's `setup` cells here, so that a bad value fails before any training.

    Returns the `seconds` of one core that they expect the notebook to take.
    """
    names = defaults(name) | dict(parameters) | {"seconds": 0.0}
    try:
        exec(_source(name, "setup"), names)
    except InputError as error:  # the readers name the options of `fit` and `forecast`
        as_parameter = {f"--{key.replace('_', '-')}": f"-p {key}" for key in defaults(name)}
        message = re.sub(r"--[a-z-]+", lambda m: as_parameter.get(m[0], m[0]), str(error))
        raise InputError(message) from None
    return names["seconds"]


def execute(name: str, parameters: Mapping[str, Any], draft: Path, kernel: Any = None) -> Any:
    """Run a notebook, in a new kernel by default. Save it in `draft`, or beside it if it fails."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    path, kept = draft / f"{name}.ipynb", draft.parent / f"{name}.failed.ipynb"
    _check_spelling([*parameters.values(), str(draft.parent)])
    try:
        with nullcontext(kernel) if kernel else started() as kernel, writing_to(path):
            notebook = papermill.execute_notebook(
                read(name),
                str(path).replace("{", "{{").replace("}", "}}"),  # papermill formats the path
                dict(parameters, out=str(draft)),
                progress_bar=False,
                request_save_on_cell_execute=False,
                stderr_file=sys.stderr,
                km=kernel,
            )
    except papermill.PapermillExecutionError as error:
        path.replace(kept)
        worded = error.ename in ("InputError", "ConnectionError")
        cause = error.evalue if worded else f"{error.ename}: {error.evalue}"
        raise NotebookFailed(f"{cause} (The notebook is kept as {kept}.)") from None
    except DeadKernelError:
        raise NotebookFailed(f"The process that ran {name} died. Did memory run out?") from None
    except RuntimeError as error:
        if not str(error).startswith(("Kernel died", "Kernel didn't")):  # these have no class
            raise
        raise NotebookFailed(f"The process for {name} did not start: {error}.") from None
    for cell in notebook.cells:
        if "outputs" in cell:  # progress bars, which return the carriage, have served their turn
            cell.outputs = [o for o in cell.outputs if "\r" not in o.get("text", "")]
    write_text(path, nbformat.writes(notebook) + "\n")
    kept.unlink(missing_ok=True)
    return notebook


def _check_spelling(value: Any) -> None:
    """Refuse a name with bytes that Python could not decode, as no notebook can hold it."""
    if isinstance(value, list):
        for item in value:
            _check_spelling(item)
    elif isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        encoding = sys.getfilesystemencoding()
        remedy = "Rename it" if encoding == "utf-8" else "Set PYTHONUTF8=1, or rename it"
        raise InputError(f"{os.fsencode(value)!r} is not {encoding} text. {remedy}.")


def printed_summary(notebook: Any) -> str:
    """What the cells tagged `summary` printed, or displayed as paragraphs."""
    text = ""
    for output in (output for cell in tagged(notebook, "summary") for output in cell.outputs):
        if output.get("name") == "stdout":
            text += output.text
        elif output.get("data", {}).get("text/html", "").startswith("<p "):
            text += output.data["text/plain"] + "\n"
    return text
