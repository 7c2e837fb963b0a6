"""Finding a notebook, and running it by papermill."""

import logging
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from fewnodes.errors import InputError, NotebookFailed
from fewnodes.jobs.progress import WATCHED
from fewnodes.running.notebook import NOTEBOOKS
from fewnodes.running.parameters import assignments

INLINE = "module://matplotlib_inline.backend_inline"  # draws into the notebook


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


@contextmanager
def _kernel() -> Iterator[AsyncKernelManager]:
    """A kernel of this very Python, on private sockets where the system has them."""
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    assert kernel.kernel_spec
    kernel.kernel_spec.env = {WATCHED: "1", "PYTHONSAFEPATH": "1", "MPLBACKEND": INLINE}
    with TemporaryDirectory() as sockets:
        if os.name == "posix":
            kernel.transport, kernel.ip = "ipc", f"{sockets}/kernel"
        try:
            yield kernel
        finally:
            if kernel.has_kernel:
                run_sync(kernel.shutdown_kernel)(now=True)


def execute(name: str, parameters: Mapping[str, Any], draft: Path) -> Any:
    """Run a notebook in this Python and save it in `draft`, or beside it if it fails."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    path, kept = draft / f"{name}.ipynb", draft.parent / f"{name}.failed.ipynb"
    try:
        with _kernel() as kernel:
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
        cause = error.evalue if error.ename == "InputError" else f"{error.ename}: {error.evalue}"
        raise NotebookFailed(f"{cause} (The notebook is kept as {kept}.)") from None
    for cell in notebook.cells:
        if "outputs" in cell:  # progress bars, which return the carriage, have served their turn
            cell.outputs = [o for o in cell.outputs if "\r" not in o.get("text", "")]
    nbformat.write(notebook, path)
    kept.unlink(missing_ok=True)
    return notebook


def printed_summary(notebook: Any) -> str:
    """What the cells tagged `summary` printed, or displayed as paragraphs."""
    text = ""
    for output in (output for cell in tagged(notebook, "summary") for output in cell.outputs):
        if output.get("name") == "stdout":
            text += output.text
        elif output.get("data", {}).get("text/html", "").startswith("<p "):
            text += output.data["text/plain"] + "\n"
    return text
