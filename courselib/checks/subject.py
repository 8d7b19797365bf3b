"""Whose functions a check calls: the notebook's own, or those in another process."""

import inspect
import io
import linecache
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, NamedTuple, Protocol

from courselib.checks.cases import Arguments, Function, unchanged, unpack
from courselib.checks.expected import Raised
from courselib.checks.labelled import as_labelled, drawing
from courselib.checks.rules import RuledOut, supplied, unwatched, watch
from courselib.checks.values import as_data

BATCH_SECONDS = 0.05  # a batch then ends early, so that the limit on it is that on one call

# Each is told of every exception that a graded function raises.
ERROR_WATCHERS: list[Callable[[BaseException], None]] = []


class Stopped(BaseException):
    """The code ran past a limit or crashed. Not an Exception, so no test takes it for a pass."""


class Abort(BaseException):
    """The grader is giving up on the whole notebook, so no check may take this for an answer."""


# Whatever else is raised during a trial is its outcome, even if it is no Exception.
NEVER_AN_OUTCOME = (RuledOut, Abort, KeyboardInterrupt)


class Subject(Protocol):
    def function(self, name: str, ruled_out: Sequence[str]) -> Function:
        """Calling the result gives plain data, or raises NameError if there is no such function."""

    def apply(self, function: Function, *args: Any) -> Any:
        """Call `function(namespace, *args)` beside the student's code. It returns plain data."""

    def replacing(self, functions: Mapping[str, Function]) -> AbstractContextManager[None]:
        """For a while, let the student's code find these in place of their own."""


class Local:
    """The functions in a namespace of this process."""

    def __init__(self, namespace: dict[str, Any], *, quiet: bool) -> None:
        self.namespace = namespace
        self.quiet = quiet

    def function(self, name: str, ruled_out: Sequence[str]) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            with self._output():
                return call_watched(look_up(self.namespace, name), args, kwargs, ruled_out)

        return call

    def apply(self, function: Function, *args: Any) -> Any:
        with self._output():
            return function(self.namespace, *args)

    def replacing(self, functions: Mapping[str, Function]) -> AbstractContextManager[None]:
        return replaced(self.namespace, {name: unwatched(f) for name, f in functions.items()})

    def _output(self) -> AbstractContextManager[None]:
        # nbgrader fails a cell that writes to stderr, and a warning is no wrong answer.
        return printing_to(io.StringIO() if self.quiet else sys.stdout)


class Request(NamedTuple):
    """One call of a batch."""

    packed: bytes | Arguments
    watches_input: bool
    by_label: bool
    most_calls: int = 0  # up to which the Python functions that it runs are counted


class Reply(NamedTuple):
    answer: Any
    raised: tuple[tuple[str, ...], str] | None = None
    changed_input: bool = False
    calls: int = 0


def ask(subject: Subject, function: Function, *args: Any) -> Any:
    """`Subject.apply`, for a step that can be done without: it gives None if that step fails."""
    try:
        return as_data(subject.apply(function, *args))
    except NEVER_AN_OUTCOME:
        raise
    except BaseException:
        return None


def run_calls(
    namespace: dict[str, Any],
    name: str,
    ruled_out: Sequence[str],
    draws: bool,
    requests: Sequence[tuple[Any, ...]],
) -> list[tuple[Any, ...]]:
    """Make the first of these calls, and as many more as a moment allows.

    The replies come by field, which crosses to the judge in half the time.
    """
    replies, deadline = [], time.monotonic() + BATCH_SECONDS
    function = look_up(namespace, name)
    with hushed_warnings(), watch(ruled_out):
        for request in requests:
            replies.append(run_call(drawing(function) if draws else function, Request(*request)))
            if time.monotonic() > deadline:
                break
    return list(zip(*replies, strict=True))


def run_call(function: Function, request: Request) -> Reply:
    args, kwargs = given = unpack(request.packed)
    if not isinstance(request.packed, bytes):
        args, kwargs = _supplied(args, kwargs)
    counted = _Counted(function, request.most_calls) if request.most_calls else None
    try:
        answer = (counted or function)(*args, **kwargs)
        answer = as_data(as_labelled(answer) if request.by_label else answer)
    except (*NEVER_AN_OUTCOME, MemoryError):
        raise
    except BaseException as error:
        raised = Raised.of(_noted(error, function))
        return Reply(None, (raised.kinds, raised.message))
    changed_input = request.watches_input and not unchanged(unpack(request.packed), given)
    return Reply(answer, None, changed_input, counted.calls if counted else 0)


class _Counted:
    """Counts the Python functions that a call runs, up to `most`: a cost that no clock affects."""

    def __init__(self, function: Function, most: int) -> None:
        self.function, self.most, self.calls = function, most, 0

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        watching = sys.gettrace()

        def count(*event: Any) -> None:
            self.calls += 1
            if self.calls == self.most:
                sys.settrace(watching)
            if watching:
                watching(*event)

        sys.settrace(count)
        try:
            return self.function(*args, **kwargs)
        finally:
            if sys.gettrace() is count:  # or else an import has begun a watch, which must go on
                sys.settrace(watching)


def read_variable(namespace: dict[str, Any], name: str, by_label: bool) -> Any:
    value = look_up(namespace, name)
    return None if value is ... else as_data(as_labelled(value) if by_label else value)


def look_up(namespace: Mapping[str, Any], name: str) -> Any:
    if name not in namespace:
        raise NameError(f"name {name!r} is not defined")
    return namespace[name]


def call_watched(
    function: Function, args: Sequence[Any], kwargs: Mapping[str, Any], ruled_out: Sequence[str]
) -> Any:
    """Call a student's function under the rules, and note in an error which line raised it."""
    with hushed_warnings(), watch(ruled_out):
        args, kwargs = _supplied(args, kwargs)
        try:
            return as_data(function(*args, **kwargs))
        except Exception as error:
            _noted(error, function)
            raise


@contextmanager
def hushed_warnings() -> Iterator[None]:
    """Show none, but keep the student's filters: their logic may turn a warning into an error."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda *args, **kwargs: None
        yield


@contextmanager
def printing_to(stream: Any) -> Iterator[None]:
    with redirect_stdout(stream), redirect_stderr(stream):
        yield


@contextmanager
def replaced(namespace: dict[str, Any], values: Mapping[str, Any]) -> Iterator[None]:
    own = {name: namespace[name] for name in values if name in namespace}
    namespace.update(values)
    try:
        yield
    finally:
        for name in values:
            namespace.pop(name, None)
        namespace.update(own)


def _noted(error: BaseException, function: Function) -> BaseException:
    for watcher in ERROR_WATCHERS:
        watcher(error)
    home = getattr(inspect.unwrap(function), "__globals__", None)
    frames = [pair for pair in traceback.walk_tb(error.__traceback__) if pair[0].f_globals is home]
    for frame, number in frames[-1:]:
        if line := linecache.getline(frame.f_code.co_filename, number).strip():
            error.add_note(f"(in the line `{line}`)")
    return error


def _supplied(args: Sequence[Any], kwargs: Mapping[str, Any]) -> Arguments:
    return tuple(map(supplied, args)), {key: supplied(value) for key, value in kwargs.items()}
