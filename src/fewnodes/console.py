"""The command's standard streams and signals, whatever state its caller left them in."""

import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from fewnodes.errors import writing_to


def prepare_streams() -> None:
    """Let any name be printed, and keep remarks out of the predictions."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may have letters that the console lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.stderr is None:  # it is closed, so `print` would send remarks to standard output
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.set_inheritable(nowhere, True)
        sys.stderr = os.fdopen(nowhere, "w", errors="replace")


def output(text: str) -> None:
    """Write all of `text` in UTF-8, or fail. Unbuffered, one write may take only a part."""
    left = memoryview(text.encode())
    with writing_to("the output"):
        while left:
            left = left[sys.stdout.buffer.write(left) :]
        sys.stdout.flush()


def discard_output() -> None:
    """Keep Python from trying again, as it exits, to write what it could not."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def tidy_when_terminated() -> Iterator[None]:
    """Let SIGTERM remove the draft and the kernel's files, as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():  # only that one gets signals
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
