"""Where test cells run. There, the name of a student's function stands for a call to it."""

import ast
import builtins
import copy
import io
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from types import CodeType
from typing import Any

import numpy as np

from courselib.checks.check import HOST, Check
from courselib.checks.expected import Raised, describe
from courselib.checks.rules import RuledOut, explain
from courselib.checks.verdict import Verdict
from courselib.notebook.cells import Cell, Role
from courselib.notebook.statements import statements
from courselib.runner.child.shell import notebook_builtins
from courselib.runner.formulas import TESTS
from courselib.runner.session import Session

Host = Callable[[Check], float | None]


class Namespace(dict[str, Any]):
    """The tests' own names come first, so nothing of the student's can shadow them."""

    session: Session | None = None
    asked_for: frozenset[str] = frozenset()

    def __missing__(self, name: str) -> Any:
        if self.session is None or (hasattr(builtins, name) and name not in self.asked_for):
            raise KeyError(name)
        value = self.session.get(name)
        # By name, since a handle would not outlive a crash of their process.
        return self.session.function(name) if callable(value) else value


class TrustedTests:
    """Runs the visible test cells, or with `hidden` the whole ones, for one student at a time."""

    def __init__(self, cells: Sequence[Cell], *, hidden: bool) -> None:
        self.names = Namespace(__name__=TESTS)
        self.names.update(notebook_builtins(self.names))
        self.names.asked_for = frozenset(
            n for c in cells if c.role is Role.ANSWER for n in c.defines
        )
        self._base = dict(self.names)
        self._given: dict[str, dict[str, Any]] = {}  # what given cells bind just above each test
        self._code: dict[str, tuple[CodeType, CodeType]] = {}
        self._waiting: list[str] = []
        bound = dict(self.names)
        for cell in cells:
            if cell.role is Role.TEST:
                fresh = {n: v for n, v in self.names.items() if bound.get(n, bound) is not v}
                fresh.pop("__builtins__", None)
                self._given[cell.id], bound = fresh, dict(self.names)
                self._code[cell.id] = _compile(cell.source if hidden else cell.starter, cell.id)
            elif cell.runs:
                self._run_given(cell)

    def begin(self, session: Session) -> None:
        self.names.clear()
        self.names.update(self._base)
        self.names.session = session
        self._waiting = list(self._given)

    def run(self, cell: Cell, host: Host) -> Any:
        """The value of the test cell's last expression."""
        while cell.id in self._waiting:
            self.names.update(
                {n: _own_copy(v) for n, v in self._given[self._waiting.pop(0)].items()}
            )
        self.names[HOST] = host
        body, last = self._code[cell.id]
        with _quiet():
            exec(body, self.names)
            return eval(last, self.names)

    def _run_given(self, cell: Cell) -> None:
        """Do what can be done without a student. The names that need one are then theirs."""
        for statement in statements(cell.source):
            is_import = isinstance(statement, ast.Import | ast.ImportFrom)
            if isinstance(statement, ast.stmt) and (is_import or cell.role is Role.GIVEN):
                with _quiet(), suppress(Exception):
                    exec(compile(ast.Module([statement], []), cell.id, "exec"), self.names)


def _compile(source: str, name: str) -> tuple[CodeType, CodeType]:
    body: list[ast.stmt] = []
    for statement in statements(source):
        if isinstance(statement, SyntaxError):
            raise SyntaxError(f"test cell {name}, line {statement.lineno}: {statement.msg}")
        body.append(statement)
    last = ast.parse("None", mode="eval")
    if body and isinstance(final := body[-1], ast.Expr) and not source.rstrip().endswith(";"):
        body, last = body[:-1], ast.Expression(final.value)
    filename = f"<test {name}>"
    return compile(ast.Module(body, []), filename, "exec"), compile(last, filename, "eval")


def _own_copy(value: Any) -> Any:
    """What a test does to given data or a generator must not reach the next student."""
    mutable = isinstance(value, list | dict | set | np.ndarray | np.random.Generator)
    return copy.deepcopy(value) if mutable else value


@contextmanager
def _quiet() -> Iterator[None]:
    nowhere = io.StringIO()
    with (
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


def describe_failure(error: BaseException, cell: Cell) -> Verdict:
    """Why the visible part of an ordinary test cell did not run through."""
    if isinstance(error, RuledOut):
        return Verdict(messages=(explain(error),))
    if isinstance(error, NotImplementedError):
        return Verdict(messages=("This is not written yet.",), attempted=False)
    frames = traceback.extract_tb(error.__traceback__)
    numbers = [frame.lineno or 1 for frame in frames if frame.filename == f"<test {cell.id}>"]
    line = cell.starter.split("\n")[numbers[0] - 1].strip() if numbers else cell.id
    return Verdict(messages=(f"{line}\n  failed with {describe(Raised.of(error))}",))
