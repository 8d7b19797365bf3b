"""Notices when a graded function hands its work to the reference or a ruled-out routine.

It watches calls, not text, so an alias or a helper changes nothing and a comment or a scratch
cell costs nothing.
"""

import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, wraps
from types import CodeType, FrameType
from typing import Any

REFERENCE = "courselib.inference"
ALWAYS_WATCHED = [REFERENCE]


class RuledOut(BaseException):
    """Not an Exception, so that a student's `except Exception` does not hide it."""


@dataclass
class _Watch:
    rules: tuple[str, ...]
    broken: list[str] = field(default_factory=list)
    supplied: set[CodeType] = field(default_factory=set)  # whatever this code calls is allowed


_watches: list[_Watch] = []  # those in progress


@contextmanager
def watch(ruled_out: Sequence[str]) -> Iterator[None]:
    """Raise RuledOut if the body calls one of these.

    A name is a package ("scipy.optimize") or any function or method of that name within one
    ("scipy.stats.fit" also covers `stats.gamma.fit`).
    """
    previous, rules = sys.gettrace(), (*ALWAYS_WATCHED, *ruled_out)
    _watches.append(this := _Watch(rules))
    # Tracing slows the code by a third, so it waits until there is something to see.
    finder = _TraceOnImport({rule.partition(".")[0] for rule in rules})
    if rules:
        watch_new_threads()
        sys.meta_path.insert(0, finder)
    if not sys.modules.keys().isdisjoint(finder.packages):
        sys.settrace(_tracer(rules))
    try:
        yield
    finally:
        with suppress(ValueError):
            sys.meta_path.remove(finder)
        sys.settrace(previous)
        _watches.pop()
        if this.broken:
            raise RuledOut(this.broken[0])


class _TraceOnImport:
    def __init__(self, packages: set[str]) -> None:
        self.packages = packages

    def find_spec(self, name: str, *_: object) -> None:
        if name in self.packages:
            sys.settrace(_tracer(_watches[-1].rules))


def watch_new_threads() -> None:
    """Work handed to a thread is under whatever watch is in progress at the time."""
    if threading.gettrace() is None:
        threading.settrace(_trace_thread)


def _trace_thread(frame: FrameType, event: str, argument: Any) -> None:
    with suppress(RuledOut):  # the watch has noted it, and raising would end the tracing
        for current in _watches[-1:]:
            _tracer(current.rules)(frame, event, argument)


def trip(rule: str) -> None:
    """Report a broken rule to the watch in progress, if there is one."""
    if _watches and not _is_excused(sys._getframe(), _watches[-1]):
        _watches[-1].broken.append(rule)
        raise RuledOut(rule)


def supplied(argument: Any) -> Any:
    """A test's argument as the student gets it. If it is a function, that may use anything.

    A library's function stays itself unless it is ruled out: they may ask `summary is np.median`.
    """
    if not inspect.isroutine(argument):
        return argument
    current = _watches[-1] if _watches else _Watch(())
    module = getattr(argument, "__module__", None) or "builtins"
    is_library = module != "__main__" and module in sys.modules
    if not is_library or _rule_against(module, getattr(argument, "__name__", ""), current.rules):
        return unwatched(argument)
    if code := getattr(inspect.unwrap(argument), "__code__", None):
        current.supplied.add(code)
    return argument


def unwatched(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that the test itself supplies may use anything."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if (previous := sys.gettrace()) is None:
            return function(*args, **kwargs)
        sys.settrace(None)
        try:
            return function(*args, **kwargs)
        finally:
            sys.settrace(previous)

    return call


def explain(error: RuledOut) -> str:
    if str(error) == REFERENCE:
        return "This calls courselib's own implementation, so it earns no points: write your own."
    return f"This uses {error}, which the problem rules out, so it earns no points."


@cache
def _tracer(rules: tuple[str, ...]) -> Callable[[FrameType, str, Any], None]:
    allowed: dict[int, object] = {}  # holding each code object keeps its id from being reused

    def on_call(frame: FrameType, event: str, argument: Any) -> None:
        code = frame.f_code
        if id(code) in allowed:
            return
        if not (rule := _rule_against(str(frame.f_globals.get("__name__")), code.co_name, rules)):
            allowed[id(code)] = code
        elif code.co_name != "__getattr__":  # looking a name up in a package is no use of it
            trip(rule)

    return on_call


def _rule_against(module: str, function: str, rules: Sequence[str]) -> str | None:
    for rule in rules:
        package, _, name = rule.rpartition(".")
        is_named = name == function and f"{module}.".startswith(f"{package}.")
        if is_named or f"{module}.".startswith(f"{rule}."):
            return rule
    return None


def _is_excused(frame: FrameType | None, current: _Watch) -> bool:
    """Whether this code runs as part of an import, or of a function that the test supplied."""
    while frame:
        code = frame.f_code
        if code.co_filename.startswith("<frozen importlib") or code in current.supplied:
            return True
        frame = frame.f_back
    return False
