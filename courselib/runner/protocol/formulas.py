"""Functions that a test passes in and that can travel to the student's process.

An optimiser calls a log-density hundreds of times, and a call back to the judge costs twenty times
the formula itself. So a test's function is copied if it is only a formula: it uses nothing but
numbers, NumPy, SciPy and other such functions, and it keeps no record. Any other stays behind.
"""

import builtins
import dis
import importlib
import marshal
from collections.abc import Iterator
from functools import lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

TESTS = "__tests__"  # the name of the namespace in which test cells run

_PUBLIC_PACKAGES = {"builtins", "copyreg", "math", "numpy", "scipy", "statistics", "pandas"}
_EFFECTS = {"STORE_GLOBAL", "STORE_ATTR", "STORE_SUBSCR", "STORE_SLICE", "IMPORT_NAME"}


def is_public(value: Any) -> bool:
    """Whether the student's process can import this module or function by its name."""
    is_module = isinstance(value, ModuleType)
    home = value.__name__ if is_module else getattr(value, "__module__", None) or ""
    return home.partition(".")[0] in _PUBLIC_PACKAGES and "<" not in getattr(
        value, "__qualname__", ""
    )


def reduce_formula(value: Any) -> tuple[Any, ...] | None:
    """How to pickle a formula or a public module, or None if `value` is neither."""
    if isinstance(value, ModuleType):
        return (importlib.import_module, (value.__name__,)) if is_public(value) else None
    if (parts := _parts(value, callers=())) is None:
        return None
    return _rebuild, (marshal.dumps(value.__code__), *parts)


def _parts(function: Any, callers: tuple[Any, ...]) -> tuple[Any, ...] | None:
    if (
        not isinstance(function, FunctionType)
        or function.__module__ != TESTS
        or function in callers
    ):
        return None
    names = _global_names(function.__code__)
    scope = function.__globals__
    # Any other name is the student's, and is looked up when the function is called.
    own = getattr(scope, "asked_for", ())
    if names is None or not all(
        n in scope or (hasattr(builtins, n) and n not in own) for n in names
    ):
        return None
    used = {name: scope[name] for name in names if name in scope}
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    defaults, keywords = function.__defaults__ or (), function.__kwdefaults__ or {}
    held = (*used.values(), *enclosed, *defaults, *keywords.values())
    return (used, enclosed, defaults, keywords) if _is_fixed(held, (*callers, function)) else None


def _is_fixed(value: Any, callers: tuple[Any, ...]) -> bool:
    """A list, a dict or a generator may be the test's record of how it was called."""
    if isinstance(value, tuple):
        return all(_is_fixed(item, callers) for item in value)
    if value is None or isinstance(value, int | float | str | np.generic | np.ndarray | np.ufunc):
        return True
    if isinstance(value, ModuleType):
        return is_public(value)
    return _parts(value, callers) is not None


@lru_cache(maxsize=1024)
def _global_names(code: CodeType) -> frozenset[str] | None:
    """None if the code assigns to anything outside itself."""
    steps = list(_instructions(code))
    rebinds = any(s.opname == "STORE_DEREF" and s.argval in code.co_freevars for s in steps)
    if rebinds or any(step.opname in _EFFECTS for step in steps):
        return None
    return frozenset(step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _rebuild(
    code: bytes, used: dict[str, Any], enclosed: list[Any], defaults: Any, keywords: Any
) -> FunctionType:
    closure = tuple(map(CellType, enclosed))
    # C code that imports, as `array.sum()` does in NumPy 2.0, looks for its caller's builtins.
    scope = used | {"__name__": TESTS, "__builtins__": builtins}
    function = FunctionType(marshal.loads(code), scope, None, defaults, closure)
    function.__kwdefaults__ = keywords
    return function
