"""A hash of a function's meaning, so that its saved results are never reused after an edit.

joblib hashes a pickle, and a pickle holds a function's name alone. Here the user's own functions,
classes and modules are pickled by what they hold. Those of installed libraries keep their names.
"""

import pickle
import random
import sys
import sysconfig
from dis import get_instructions
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np
from joblib.hashing import NumpyHasher

from fewnodes.errors import InputError

LIBRARIES = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]))
# What Python keeps in a class for its own use.
BOOKKEEPING = {"__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "_abc_impl"}
BOOKKEEPING |= {"__annotate_func__", "__annotations_cache__"}
SHARED_GENERATORS = vars(random)["_inst"], np.random.mtrand._rand  # seeded anew in every process


def identity(thing: Any) -> str:
    """The same for the same code and data in any process, wherever the code stands in its file."""
    try:
        return _ByValue("sha256").hash(thing)
    except Exception as error:  # pickling raises whatever the object's own methods do
        raise InputError(
            f"Trials cannot be stored, as the function or a level cannot be identified "
            f"({error!s:.99}). Create that object inside the function, or vouch for the "
            'function yourself, as in: objective.fingerprint = "version 1".'
        ) from None


def _is_users(module_name: str | None) -> bool:
    module = sys.modules.get(module_name or "")
    file = getattr(module, "__file__", None)
    if module is None or module_name == "__main__":
        return True
    return bool(file) and not (str(file).startswith(LIBRARIES) or "-packages" in str(file))


def _has_a_name(function: FunctionType) -> bool:
    """Whether its module holds it, as against one that was made on the fly."""
    return "<" not in function.__qualname__ and hasattr(
        sys.modules[function.__module__], function.__qualname__.partition(".")[0]
    )


def _globals(code: CodeType) -> set[str]:
    inner = (_globals(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    loads = (step for step in get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    return {step.argval for step in loads}.union(*inner)


def _contents(thing: Any) -> Any:
    """What stands for `thing`, or None if an ordinary pickle will do."""
    match thing:
        case CodeType():
            names = thing.co_names, thing.co_varnames, thing.co_freevars
            return thing.co_code, thing.co_exceptiontable, thing.co_consts, names
        case FunctionType() if _is_users(thing.__module__) or not _has_a_name(thing):
            scope = thing.__globals__ if _is_users(thing.__globals__.get("__name__")) else {}
            used = {name: scope[name] for name in sorted(_globals(thing.__code__) & scope.keys())}
            closure = [cell.cell_contents for cell in thing.__closure__ or ()]
            return (
                thing.__code__,
                thing.__defaults__,
                thing.__kwdefaults__,
                closure,
                used,
                vars(thing),
            )
        case type() if _is_users(thing.__module__):
            return thing.__bases__, {k: v for k, v in vars(thing).items() if k not in BOOKKEEPING}
        case ModuleType():
            own = vars(thing) if _is_users(thing.__name__) else {}
            return thing.__name__, {k: v for k, v in own.items() if not k.startswith("__")}
        case frozenset():
            return set(thing)
        case MappingProxyType():
            return dict(thing)
        case property():
            return thing.fget, thing.fset
        case cached_property():
            return (thing.func,)
        case staticmethod() | classmethod():
            return (thing.__func__,)
        case random.Random() | np.random.RandomState() if thing in SHARED_GENERATORS:
            return ()
        case (
            object(cache_info=_, __wrapped__=function) | object(py_func=function)
        ):  # a cache; Numba
            return (function,)
    return None


class _ByValue(NumpyHasher):
    _batch_setitems = pickle._Pickler._batch_setitems  # type: ignore  # a dict's order counts

    def save(self, thing: Any) -> None:
        masked = isinstance(thing, np.ma.MaskedArray)
        super().save((thing.data, thing.mask) if masked else thing)

    def reducer_override(self, thing: Any) -> Any:
        contents = _contents(thing)  # given as a state, so that a function can refer to itself
        return NotImplemented if contents is None else (object, (), contents)
