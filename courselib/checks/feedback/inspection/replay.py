"""Runs copies of a student's functions, edited or not, and counts their steps.

A count, unlike a clock, stops the same code at the same place on every machine.
"""

import ast
import io
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np

from courselib.checks.cases import Function, Probe
from courselib.checks.expected import Raised
from courselib.checks.feedback.inspection.edits import NUMPY
from courselib.checks.feedback.inspection.source import Definition
from courselib.checks.subject import hushed_warnings, printing_to
from courselib.checks.trial import Trial, TrialResult

MAX_STEPS = 200_000  # of one call: the lines of the student's, and the calls of any Python code
STEPS_OF_A_CALL, STEPS_OF_A_PROBE = 20, 1000  # the work round the function, which is not traced
_FILE = "<copy of "


class OutOfSteps(BaseException):
    """Not an Exception, so that the student's code does not catch it."""


class Replay:
    def __init__(self, namespace: dict[str, Any], parts: Sequence[Definition]) -> None:
        self.parts = list(parts)
        self.names = {**namespace, NUMPY: np}
        self.steps = 0
        self.limit = MAX_STEPS
        self.lines: dict[str, set[int]] = defaultdict(set)  # those that ran, in each function
        self.last_line: tuple[Definition, int] | None = None
        self.optimises = False  # whether a call went into scipy.optimize
        self.on_line: Callable[[], None] | None = None  # called between two lines
        self._by_file = {f"{_FILE}{part.name}>": part for part in parts}
        self._stop_at = 0
        for part in parts:
            self.define(part.name, part.text)

    def define(self, name: str, text: str) -> bool:
        """Put this version of a function in force, if it compiles."""
        try:
            # A bare `except` would catch OutOfSteps too.
            code = compile(text.replace("except:", "except Exception:"), f"{_FILE}{name}>", "exec")
            exec(code, self.names)
        except Exception:
            return False
        return True

    def attempt(self, trial: Trial) -> TrialResult:
        self.steps += STEPS_OF_A_PROBE if isinstance(trial.case, Probe) else STEPS_OF_A_CALL
        try:
            return trial.attempt(self.function)
        except MemoryError as error:
            return trial.answered(Raised.of(error))

    def function(self, *args: Any, **kwargs: Any) -> Any:
        function: Function = self.names[self.parts[0].name]
        previous, self._stop_at = sys.gettrace(), self.steps + self.limit
        sys.settrace(self._on_call)
        try:
            return function(*args, **kwargs)
        finally:
            sys.settrace(previous)

    def where(self) -> str:
        """The line that ran last."""
        part, line = self.last_line or (self.parts[0], 1)
        return part.quote(line, self.parts[0].name)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.steps += 1
        if self.steps > self._stop_at:
            raise OutOfSteps
        if frame.f_code.co_filename in self._by_file:
            return self._on_line
        if not self.optimises and "optimize" in frame.f_code.co_filename:
            self.optimises = True
        return None

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.steps += 2  # a line often spends its time in NumPy, where nothing is counted
        if self.steps > self._stop_at:
            raise OutOfSteps
        if self.on_line:
            self.on_line()
        if event == "line":
            part = self._by_file[frame.f_code.co_filename]
            self.last_line = part, frame.f_lineno
            self.lines[part.name].add(frame.f_lineno)
        return self._on_line


@contextmanager
def unseen() -> Iterator[None]:
    """What the copies print or warn of is not the student's output."""
    with printing_to(io.StringIO()), hushed_warnings():
        yield


def numbers_in(parts: Sequence[Definition]) -> Iterator[tuple[float, Definition, int]]:
    for part in parts:
        for node in ast.walk(part.tree):
            match node:
                case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                    yield -number, part, node.lineno
                case ast.Constant(int(number) | float(number)):
                    yield number, part, node.lineno
