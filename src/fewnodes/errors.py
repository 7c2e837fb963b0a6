"""The errors that the command reports in one line, and the checks that several modules share."""

import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral, Real


class InputError(ValueError):
    """A mistake in the user's data or settings. The message is one line and suggests the fix."""


class NotebookFailed(Exception):
    """A cell raised an error. The message says where the notebook was kept."""


@contextmanager
def writing_to(place: object) -> Iterator[None]:
    """Name the `place` if it cannot be written. The system's error for a full disk does not."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        fault = f"Cannot write {place}: {error.strerror}. Make room, or choose another place."
        raise InputError(fault) from None


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest as a hint."""
    names = [str(option) for option in known]
    close = get_close_matches(str(name), names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names[:30])}."
    return InputError(f"Unknown {kind} {name!r}. {hint}")


def one_of(kind: str, name: str, known: Collection[str]) -> str:
    """`name`, provided that it is among the known ones."""
    if not isinstance(name, str) or name not in known:
        raise unknown(kind, name, known)
    return name


def at_least(name: str, value: object, least: float = 0, below: float = math.inf) -> None:
    """Check that `value` is a number from `least` up to, but not including, `below`."""
    if not isinstance(value, Real) or not least <= float(value) < below:
        limit = f" and below {below:g}" if below < math.inf else ""
        raise InputError(f"{name} must be at least {least:g}{limit}, not {value!r}.")


def whole_number(name: str, value: object, least: int = 1) -> int:
    """`value` as an int, provided that it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)
