"""Whose functions a check calls: the notebook's own, or those in another process."""

import inspect
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, Protocol

from courselib.checks.cases import Function
from courselib.checks.rules import unwatched, watch
from courselib.checks.values import as_data

# Each is told of every exception that a graded function raises.
ERROR_WATCHERS: list[Callable[[BaseException], None]] = []


class Stopped(BaseException):
    """The code ran past a limit or crashed. Not an Exception, so no test takes it for a pass."""


class Subject(Protocol):
    def function(self, name: str, ruled_out: Sequence[str]) -> Function:
        """Calling the result gives plain data, or raises NameError if there is no such function."""

    def replacing(self, functions: Mapping[str, Function]) -> AbstractContextManager[None]:
        """For a while, let the student's code find these in place of their own."""


class Local:
    """The functions in a namespace of this process."""

    def __init__(self, namespace: dict[str, Any], *, quiet: bool) -> None:
        self.namespace = namespace
        self.quiet = quiet

    def function(self, name: str, ruled_out: Sequence[str]) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            # nbgrader fails a cell that writes to stderr, and a warning is no wrong answer.
            stream = io.StringIO() if self.quiet else sys.stdout
            with redirect_stdout(stream), redirect_stderr(stream):
                return call_watched(look_up(self.namespace, name), args, kwargs, ruled_out)

        return call

    def replacing(self, functions: Mapping[str, Function]) -> AbstractContextManager[None]:
        return replaced(self.namespace, {name: unwatched(f) for name, f in functions.items()})


def look_up(namespace: Mapping[str, Any], name: str) -> Any:
    if name not in namespace:
        raise NameError(f"name {name!r} is not defined")
    return namespace[name]


def call_watched(
    function: Function, args: Sequence[Any], kwargs: Mapping[str, Any], ruled_out: Sequence[str]
) -> Any:
    """Call a student's function under the rules, and note in an error which line raised it."""
    args, kwargs = list(map(_supplied, args)), {k: _supplied(v) for k, v in kwargs.items()}
    try:
        with warnings.catch_warnings(action="ignore"), watch(ruled_out):
            return as_data(function(*args, **kwargs))
    except Exception as error:
        for watcher in ERROR_WATCHERS:
            watcher(error)
        home = getattr(function, "__globals__", None)
        frames = [
            pair for pair in traceback.walk_tb(error.__traceback__) if pair[0].f_globals is home
        ]
        if frames and (line := traceback.StackSummary.extract(iter(frames))[-1].line):
            error.add_note(f"(in the line `{line}`)")
        raise


@contextmanager
def replaced(namespace: dict[str, Any], functions: Mapping[str, Function]) -> Iterator[None]:
    own = {name: namespace[name] for name in functions if name in namespace}
    namespace.update(functions)
    try:
        yield
    finally:
        for name in functions:
            namespace.pop(name, None)
        namespace.update(own)


def _supplied(argument: Any) -> Any:
    return unwatched(argument) if inspect.isroutine(argument) else argument
