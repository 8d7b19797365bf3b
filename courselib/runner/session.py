"""One run of a student's notebook, which survives the hangs and crashes in it.

When their process has to be ended, a new one runs the cells so far again, less the statements
that ended an earlier one.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from courselib.checks.subject import Stopped
from courselib.notebook.reading import storable
from courselib.runner import wire
from courselib.runner.calls import Function
from courselib.runner.child.shell import Output
from courselib.runner.connection import PARSING, Connection
from courselib.runner.launch import GraderFault, Launcher

MAX_RESTARTS = 200


class TooLong(BaseException):
    """The notebook as a whole is past its limits."""


@dataclass
class Usage:
    """What the runs of one submission share."""

    spent: float = 0.0
    restarts: int = 0
    # For each cell by its number, the statements that ended a process, and why.
    fatal: dict[int, dict[int, str]] = field(default_factory=dict)


class Session:
    def __init__(self, launcher: Launcher, usage: Usage) -> None:
        self.launcher, self.usage = launcher, usage
        self.stops: list[str] = []  # why calls were stopped in the current problem
        self._cells: list[str] = []
        self._replacements: Mapping[str, Function] = {}
        self._connection: Connection | None = None
        self._depth = 0
        self._problem_spent = 0.0
        self._answered = False

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        if self._connection:
            self._disconnect()

    def run_cell(self, source: str, keep: bool) -> list[Output]:
        number = len(self._cells)
        while (outputs := self._try_cell(self._connected(), number, source, keep)) is None:
            pass
        self._cells.append(source)
        reasons = self.usage.fatal.get(number, {}).values()
        return outputs + [("error", f"Stopped: a statement was left out, as {r}") for r in reasons]

    def begin_problem(self) -> None:
        self.stops, self._problem_spent, self._answered = [], 0.0, False

    def get(self, name: str) -> Any:
        return self._request(lambda connection: connection.ask("get", name))

    def function(self, name: str | int, ruled_out: Sequence[str] = ()) -> Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            answer = self._request(lambda peer: peer.call(name, args, kwargs, ruled_out))
            self._answered = True
            return answer

        return call

    def apply(self, function: Function, *args: Any) -> Any:
        """Call `function(namespace, *args)`, a function of courselib.checks, in their process."""
        name = f"{function.__module__}:{function.__qualname__}"
        return self._request(lambda connection: connection.ask("apply", name, list(args)))

    @contextmanager
    def replacing(self, functions: Mapping[str, Function]) -> Iterator[None]:
        self._replacements = functions
        try:
            yield
        finally:
            self._replacements = {}

    def _request(self, ask: Callable[[Connection], Any]) -> Any:
        if self._depth:  # from a function of ours that theirs called: the outer clock runs on
            assert self._connection
            self._connection.watchdog.waiting = True
            return ask(self._connection)
        limits = self.launcher.limits
        if len(self.stops) >= 2 and not self._answered:
            raise Stopped(self.stops[-1])
        if self._problem_spent > limits.problem_seconds:
            self.stops.append(f"it took more than {limits.problem_seconds:g} seconds in all")
            raise Stopped(self.stops[-1])
        connection, before = self._connected(), self.usage.spent
        try:
            with self._timed(connection):
                if connection.replacements != self._replacements:
                    connection.replacements = self._replacements
                    connection.ask("replace", dict(self._replacements))
                return ask(connection)
        except wire.Broken:
            self.stops.append(self._bury(connection))
            raise Stopped(self.stops[-1]) from None
        finally:
            self._problem_spent += self.usage.spent - before

    def _try_cell(
        self, connection: Connection, number: int, source: str, keep: bool
    ) -> list[Output] | None:
        """The cell's outputs, or None if it ended the process."""
        fatal = self.usage.fatal.setdefault(number, {})
        if PARSING in fatal:
            return []
        connection.position, connection.running_cell = PARSING, True
        try:
            with self._timed(connection):
                if connection.replacements:
                    connection.replacements = {}
                    connection.ask("replace", {})
                outputs = connection.ask("run", source, set(fatal), keep)
                return [(str(kind), storable(str(content))) for kind, content in outputs]
        except Exception:
            fatal[PARSING if connection.position in fatal else connection.position] = self._bury(
                connection
            )
            return None
        finally:
            connection.running_cell = False

    def _connected(self) -> Connection:
        while self._connection is None:
            self._connection = connection = Connection(self.launcher, self.function)
            for number, source in enumerate(self._cells):
                if self._try_cell(connection, number, source, keep=False) is None:
                    break
        return self._connection

    @contextmanager
    def _timed(self, connection: Connection) -> Iterator[None]:
        if self.usage.spent > self.launcher.limits.submission_seconds:
            raise TooLong(f"ran for more than {self.launcher.limits.submission_seconds:g} seconds")
        watchdog = connection.watchdog
        before = watchdog.spent
        watchdog.restart_clock()
        watchdog.waiting = True
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            watchdog.waiting = False
            self.usage.spent += watchdog.spent - before

    def _bury(self, connection: Connection) -> str:
        not_their_doing = connection.killed_from_outside()
        reason = self._disconnect()
        if not_their_doing:
            raise GraderFault("something outside the grader killed the notebook's process")
        self.usage.restarts += 1
        if self.usage.restarts > MAX_RESTARTS:
            raise TooLong(f"crashed or was stopped more than {MAX_RESTARTS} times")
        return reason

    def _disconnect(self) -> str:
        assert self._connection
        connection, self._connection = self._connection, None
        return connection.end()
