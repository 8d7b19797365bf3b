"""Notices when a graded function hands its work to the reference or a ruled-out routine.

It watches calls, not text, so an alias or a helper changes nothing and a comment or a scratch
cell costs nothing.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, wraps
from types import FrameType
from typing import Any

REFERENCE = "courselib.inference"
ALWAYS_WATCHED = [REFERENCE]


class RuledOut(BaseException):
    """Not an Exception, so that a student's `except Exception` does not hide it."""


_watches: list[list[str]] = []  # what each watch in progress has seen
_tracers: list[Callable[[FrameType, str, Any], None] | None] = []  # and how it looks


@contextmanager
def watch(ruled_out: Sequence[str]) -> Iterator[None]:
    """Raise RuledOut if the body calls one of these.

    A name is a package ("scipy.optimize") or any function or method of that name within one
    ("scipy.stats.fit" also covers `stats.gamma.fit`).
    """
    previous = sys.gettrace()
    seen: list[str] = []
    _watches.append(seen)
    rules = (*ALWAYS_WATCHED, *ruled_out)
    _tracers.append(_tracer(rules) if rules else None)
    # Tracing slows the code by a third, so it waits until there is something to see.
    finder = _TraceOnImport({rule.partition(".")[0] for rule in rules})
    if rules:
        watch_new_threads()
        sys.meta_path.insert(0, finder)
    if not sys.modules.keys().isdisjoint(finder.packages):
        sys.settrace(_tracers[-1])
    try:
        yield
    finally:
        with suppress(ValueError):
            sys.meta_path.remove(finder)
        sys.settrace(previous)
        _watches.pop()
        _tracers.pop()
        if seen:
            raise RuledOut(seen[0])


class _TraceOnImport:
    def __init__(self, packages: set[str]) -> None:
        self.packages = packages

    def find_spec(self, name: str, *_: object) -> None:
        if name in self.packages:
            sys.settrace(_tracers[-1])


def watch_new_threads() -> None:
    """Work handed to a thread is under whatever watch is in progress at the time."""
    if threading.gettrace() is None:
        threading.settrace(_trace_thread)


def _trace_thread(frame: FrameType, event: str, argument: Any) -> None:
    with suppress(RuledOut):  # the watch has noted it, and raising would end the tracing
        for tracer in filter(None, _tracers[-1:]):
            tracer(frame, event, argument)


def trip(rule: str) -> None:
    """Report a broken rule to the watch in progress, if there is one."""
    if _watches and not _importing(sys._getframe()):
        _watches[-1].append(rule)
        raise RuledOut(rule)


def unwatched(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that the test itself supplies may use anything."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        previous = sys.gettrace()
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
        module = f"{frame.f_globals.get('__name__')}."
        for rule in rules:
            package, _, name = rule.rpartition(".")
            named = name == code.co_name and module.startswith(f"{package}.")
            if named or module.startswith(f"{rule}."):
                if _importing(frame):
                    return
                trip(rule)
        allowed[id(code)] = code

    return on_call


def _importing(frame: FrameType | None) -> bool:
    """Importing a package runs its code, and so may looking a name up in it. Neither is use."""
    if frame and frame.f_code.co_name == "__getattr__":
        return True
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None
