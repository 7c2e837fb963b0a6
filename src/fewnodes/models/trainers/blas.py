"""One BLAS thread while networks train: for small matrices, a thread a network is faster."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_owner = Lock()


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the whole process's, so of overlapping fits only the first sets and lifts it."""
    with ExitStack() as stack:
        if _owner.acquire(blocking=False):
            stack.callback(_owner.release)
            stack.enter_context(threadpool_limits(1, user_api="blas"))
        yield
