"""One run of a student's notebook, which survives the hangs and crashes in it.

When their process has to be ended, a new one runs the cells so far again, less the statements
that ended an earlier one.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from courselib.checks.cases import Function
from courselib.checks.subject import Abort, Stopped
from courselib.notebook.bindings import LONGEST_NOTEBOOK
from courselib.notebook.reading import storable
from courselib.runner.child.screen import Output
from courselib.runner.connection import PARSING, Connection
from courselib.runner.gaps import Gap
from courselib.runner.launch import GraderFault, Launcher
from courselib.runner.plain_tests import PlainTest, Trace
from courselib.runner.protocol import wire
from courselib.runner.protocol.compiled import cell_name, pack_cell
from courselib.runner.setup import Setup

MAX_RESTARTS = 200


class TooLong(Abort):
    """The notebook as a whole is past its limits."""


@dataclass
class Usage:
    """What the runs of one submission share."""

    spent: float = 0.0
    restarts: int = 0
    # For each cell by its number and text, the statements that ended a process, and why.
    fatal: dict[tuple[int, str], dict[int, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class _CellRequest:
    verb: str
    source: str
    options: dict[str, Any]


class Session:
    def __init__(self, launcher: Launcher, usage: Usage, setup: Setup | None = None) -> None:
        self.launcher, self.usage, self.setup = launcher, usage, setup or Setup()
        self.gaps: dict[Gap, None] = {}  # in the cells so far, and in the current problem
        self.stops: list[str] = []  # why calls were stopped in the current problem
        self._cells: list[_CellRequest] = []
        self._replacements: Mapping[str, Function] = {}
        self._connection: Connection | None = None
        self._characters = 0  # in the cells so far
        self._depth = 0
        self._problem_spent = 0.0
        self._answered = False

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        if self._connection:
            self._disconnect()

    def run_cell(
        self, source: str, keep: bool, staff: bool = False, draw: bool = True
    ) -> list[Output]:
        """Its outputs, if `keep`. A `staff` cell is the assignment's own."""
        options: dict[str, Any] = {"keep": keep, "staff": staff, "draw": draw}
        self._characters += len(source)
        if self._characters <= LONGEST_NOTEBOOK:
            options["packed"] = pack_cell(source, cell_name(len(self._cells) + 1))
        outputs, stops = self._run(_CellRequest("run", source, options))
        left_out = [("error", f"Stopped: a statement was left out, as {stop}") for stop in stops]
        return [*(outputs or ()), *left_out]

    def run_test(self, test: PlainTest, explain: bool) -> Trace:
        """Without `explain`, the trace holds no words from their process."""
        self.begin_problem()
        options = {"tools": test.tools, "data": test.data, "files": dict(test.files)}
        trace, stops = self._run(_CellRequest("test", test.source, options | {"explain": explain}))
        return Trace(stop=stops[0]) if stops else trace

    def begin_problem(self) -> None:
        self.stops, self._problem_spent, self._answered = [], 0.0, False
        self.gaps = {gap: None for gap in self.gaps if gap.statement}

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
        answer = self._request(lambda connection: connection.ask("apply", name, list(args)))
        self._answered = True
        return answer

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
            with self._timed(connection, limits.call_seconds):
                if connection.replacements != self._replacements:
                    connection.replacements = self._replacements
                    connection.ask("replace", dict(self._replacements))
                return ask(connection)
        except wire.Broken:
            self.stops.append(self._bury(connection))
            raise Stopped(self.stops[-1]) from None
        finally:
            self._problem_spent += self.usage.spent - before

    def _run(self, request: _CellRequest) -> tuple[Any, list[str]]:
        """The reply, and why any statements were left out."""
        number = len(self._cells)
        while (reply := self._try_cell(self._connected(), number, request)) is None:
            pass
        self._cells.append(request)
        return reply, list(self.usage.fatal[number, request.source].values())

    def _try_cell(self, connection: Connection, number: int, request: _CellRequest) -> Any:
        """The cell's outputs or the test's trace, or None if it ended the process."""
        fatal = self.usage.fatal.setdefault((number, request.source), {})
        if PARSING in fatal:
            return []
        connection.position, connection.cell = PARSING, request.source
        try:
            with self._timed(connection, self.launcher.limits.call_seconds * self.setup.patience):
                if connection.replacements:
                    connection.replacements = {}
                    connection.ask("replace", {})
                if number == 0 and self.setup.guarded:
                    connection.ask("guard", self.setup.guarded)
                reply = connection.ask(request.verb, request.source, set(fatal), request.options)
                if request.verb == "test":
                    return Trace.from_untrusted(reply)
                return [(str(kind), storable(str(content))) for kind, content in reply]
        except Exception:
            position = PARSING if connection.position in fatal else connection.position
            fatal[position] = self._bury(connection)
            return None
        finally:
            connection.cell = None

    def _connected(self) -> Connection:
        while self._connection is None:
            self._connection = connection = Connection(self.launcher, self.setup, self.function)
            gaps = dict(self.gaps)
            for number, request in enumerate(self._cells):
                if self._try_cell(connection, number, request) is None:
                    break
            self.gaps = gaps  # those of earlier tests are not the current problem's
        return self._connection

    @contextmanager
    def _timed(self, connection: Connection, seconds: float) -> Iterator[None]:
        if self.usage.spent > self.launcher.limits.submission_seconds:
            raise TooLong(f"ran for more than {self.launcher.limits.submission_seconds:g} seconds")
        watchdog = connection.watchdog
        before = watchdog.spent
        watchdog.seconds = seconds
        watchdog.restart_clock()
        watchdog.waiting = True
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            watchdog.waiting = False
            self.usage.spent += watchdog.spent - before
            self.gaps.update(dict.fromkeys(connection.gaps))
            connection.gaps.clear()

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
