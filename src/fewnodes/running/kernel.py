"""The Python process in which a notebook runs. This module is light, so that it can start early."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from tempfile import TemporaryDirectory, gettempdir

import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop, run_sync

from fewnodes.jobs.progress import WATCHED

INLINE = "module://matplotlib_inline.backend_inline"  # draws into the notebook
QUIET = ["--log-level=ERROR", "--HistoryManager.hist_file=:memory:"]
NO_LOCAL_IMPORTS = "--InteractiveShellApp.ignore_cwd=True"  # IPython 8 pays no heed to -P
LONGEST_TMPDIR = 70  # bytes. A socket's whole path may have only 103 on macOS.
# Libraries import these if they can. They take over a second, and a report uses none of them.
UNUSED = ("rfc3987_syntax", "debugpy", "jedi")


def hasten() -> None:
    """Make a command's process, or its kernel, quicker to start and to end."""
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    atexit.register(gc.freeze)  # nor is it worth collecting them at the end
    for name in UNUSED:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


@contextmanager
def started() -> Iterator[AsyncKernelManager]:
    """A kernel of this very Python, on private sockets or, in Windows, on encrypted ones."""
    ensure_event_loop(prefer_selector_loop=True)  # ZeroMQ cannot use Windows's default loop
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    assert kernel.kernel_spec
    kernel.kernel_spec.argv = [sys.executable, "-P", "-m", __name__, "-f", "{connection_file}"]
    kernel.kernel_spec.env = {WATCHED: "1", "MPLBACKEND": INLINE}
    too_long = os.name == "posix" and len(os.fsencode(gettempdir())) > LONGEST_TMPDIR
    with TemporaryDirectory(dir="/tmp" if too_long else None) as sockets:
        kernel.connection_file = f"{sockets}/kernel.json"
        if os.name == "posix":
            kernel.transport, kernel.ip = "ipc", f"{sockets}/kernel"
        elif zmq.has("curve"):
            kernel.transport_encryption = "auto"
        try:
            run_sync(kernel.start_kernel)(extra_arguments=[*QUIET, NO_LOCAL_IMPORTS])
            yield kernel
        finally:
            if kernel.has_kernel:
                run_sync(kernel.shutdown_kernel)(now=True)


if __name__ == "__main__":
    hasten()
    for library in ("pandas", "matplotlib.pyplot"):  # while the command is still loading its own
        import_module(library)
    import_module("ipykernel.kernelapp").launch_new_instance()
