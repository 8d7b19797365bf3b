"""Runs the test cells that use a check or the reference. They stay in the judge, where the name of
a student's function stands for a call to it, so their code cannot forge a pass."""

import ast
import builtins
import copy
import io
import os
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from courselib.checks.check import HOST, Check
from courselib.checks.expected import Raised, describe
from courselib.checks.rules import RuledOut, explain
from courselib.checks.verdict import Verdict
from courselib.notebook.bindings import needed, staff_bindings
from courselib.notebook.cells import Cell, Role
from courselib.notebook.statements import Statement, statements
from courselib.runner.child.magics import Magics
from courselib.runner.child.shell import notebook_builtins
from courselib.runner.launch import copy_files
from courselib.runner.plain_tests import Trace, trusted_ids
from courselib.runner.protocol.formulas import TESTS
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
    """Runs the visible parts, or with `hidden` the whole cells, for one student at a time."""

    def __init__(self, cells: Sequence[Cell], files: Mapping[str, Path], *, hidden: bool) -> None:
        """The tests find `files` in their working folder."""
        self.names = Namespace(__name__=TESTS)
        self.names.update(notebook_builtins(Magics(self.names)))
        self._base = dict(self.names)
        self._prepared: dict[str, _Prepared] = {}
        self._waiting: list[str] = []
        self._files = files
        for _, notebook in groupby(cells, key=lambda cell: cell.notebook):
            self._prepare(list(notebook), hidden)

    def begin(self, session: Session) -> None:
        self._reset()
        self.names.session = session
        self._waiting = list(self._prepared)

    def run(self, cell: Cell, host: Host) -> Any:
        """The value of the test cell's last expression."""
        while cell.id in self._waiting:
            if (earlier := self._prepared[self._waiting.pop(0)]).notebook == cell.notebook:
                for name in earlier.answered:
                    self.names.pop(name, None)
                self.names.update({name: _own_copy(v) for name, v in earlier.given.items()})
        test = self._prepared[cell.id]
        self.names[HOST], self.names.asked_for = host, test.asked_for
        with _quiet(), self._in_folder():
            exec(test.body, self.names)
            return eval(test.last, self.names)

    def _reset(self) -> None:
        self.names.clear()
        self.names.update(self._base)

    def _prepare(self, cells: Sequence[Cell], hidden: bool) -> None:
        if not (trusted := trusted_ids(cells)):
            return  # so the given cells of an ordinary nbgrader notebook never run unconfined
        self._reset()
        staff = [b for c in cells if c.role is Role.TEST for b in staff_bindings(c.source)]
        tests = [b for c in cells if c.id in trusted for b in staff_bindings(c.source)]
        wanted = needed(set().union(*(each.uses for each in tests)), staff)
        asked_for = frozenset(n for c in cells if c.role is Role.ANSWER for n in c.defines)
        before, answered = dict(self.names), set[str]()
        for cell in cells:
            text = cell.source if hidden else cell.starter
            if cell.id in trusted:
                given = {n: v for n, v in self.names.items() if before.get(n, before) is not v}
                given.pop("__builtins__", None)
                code = _compile(text, cell.id)
                self._prepared[cell.id] = _Prepared(
                    cell.notebook, given, answered, asked_for, *code
                )
                before, answered = dict(self.names), set()
            elif cell.role is Role.TEST:
                self._execute(b.node for b in staff_bindings(text) if b.binds & wanted)
            elif cell.runs and cell.role is Role.GIVEN:
                self._execute(statements(cell.source))
            elif cell.runs:
                self._execute(b.node for b in staff_bindings(cell.source) if b.imports)
                answered.update(cell.defines)
                for name in cell.defines:
                    self.names.pop(name, None)

    def _execute(self, code: Iterable[Statement | None]) -> None:
        """Do what can be done without a student. The names that need one are then theirs."""
        for statement in code:
            if isinstance(statement, ast.stmt):
                with _quiet(), self._in_folder(), suppress(Exception):
                    exec(compile(ast.Module([statement], []), "<given>", "exec"), self.names)

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        folder = tempfile.TemporaryDirectory(prefix="course-", ignore_cleanup_errors=True)
        copy_files(self._files, Path(folder.name))
        return folder

    @contextmanager
    def _in_folder(self) -> Iterator[None]:
        if not self._files:
            yield
            return
        sys.path.append(self._folder.name)
        try:
            with chdir(self._folder.name):
                yield
        finally:
            sys.path.remove(self._folder.name)


@dataclass(frozen=True)
class _Prepared:
    notebook: str
    given: dict[str, Any]  # what given cells bind just above the test
    answered: set[str]  # what answers bind there, which is the student's from then on
    asked_for: frozenset[str]  # by all the notebook's answer cells
    body: CodeType
    last: CodeType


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
    is_table = type(value).__module__.startswith("pandas")
    mutable = is_table or isinstance(value, list | dict | set | np.ndarray | np.random.Generator)
    return copy.deepcopy(value) if mutable else value


@contextmanager
def _quiet() -> Iterator[None]:
    nowhere = io.StringIO()
    with (
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
        warnings.catch_warnings(action="ignore"),
        _off_screen(),
    ):
        yield


@contextmanager
def _off_screen() -> Iterator[None]:
    """On a desktop pyplot would open windows, and `plt.show()` would wait for them to close."""
    if matplotlib := sys.modules.get("matplotlib"):
        matplotlib.use("agg")
    before, os.environ["MPLBACKEND"] = os.environ.get("MPLBACKEND"), "agg"
    try:
        yield
    finally:  # Jupyter's server may be our host, and its kernels choose their own
        del os.environ["MPLBACKEND"]
        if before is not None:
            os.environ["MPLBACKEND"] = before


def describe_failure(error: BaseException, cell: Cell) -> Verdict:
    """Why the visible part of an ordinary test cell did not run through."""
    if isinstance(error, RuledOut):
        return Verdict(messages=(explain(error),))
    frames = traceback.extract_tb(error.__traceback__)
    lines = (frame.lineno or 0 for frame in frames if frame.filename == f"<test {cell.id}>")
    unwritten = isinstance(error, NotImplementedError)
    return Trace(describe(Raised.of(error)), next(lines, 0), unwritten).verdict(cell)
