"""Runs copies of a student's functions, edited or not, and counts their steps.

A count, unlike a clock, stops the same code at the same place on every machine.
"""

import io
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from types import FrameType
from typing import Any

import numpy as np

from courselib.checks.cases import Function, Probe
from courselib.checks.expected import Raised
from courselib.checks.feedback.inspection.sizes import (
    BOUNDED,
    NUMBERS_IN_A_STEP,
    OutOfSteps,
    bounded,
    with_bounds,
)
from courselib.checks.feedback.inspection.source import Definition
from courselib.checks.feedback.inspection.syntax import NUMPY, Kind, Run
from courselib.checks.subject import hushed_warnings, printing_to
from courselib.checks.trial import Trial, TrialResult

MAX_STEPS = 200_000  # of one trial: the lines of the student's, and the calls of any Python code
STEPS_OF_A_PROBE = 1000  # its work round the function, which is not traced
STEPS_OF_A_CALLBACK = 12  # an optimiser's work for each value that it asks for


class Replay:
    """`parts` begins with the function under test. Those named in `cleared` are never blamed."""

    def __init__(
        self, namespace: dict[str, Any], parts: Sequence[Definition], cleared: Collection[str] = ()
    ) -> None:
        self.parts = list(parts)
        self.suspects = [p for p in parts if p.name not in cleared or p.cell == parts[0].cell]
        self.names = {**namespace, NUMPY: np, BOUNDED: bounded}
        self.steps = 0
        self.optimises = False  # whether a call went into scipy.optimize
        self.on_line: Callable[[FrameType], None] | None = None  # called between two lines
        self._by_file = {_file(part.name): part for part in parts}
        self._suspect_files = {_file(part.name) for part in self.suspects}
        self._last_line = _file(parts[0].name), 1
        self._last_error: object = None
        self._stop_at = 0
        for part in parts:
            self.define(part.name, part.text)

    def define(self, name: str, text: str) -> bool:
        """Put this version of a function in force, if it compiles."""
        try:
            # A bare `except` would catch OutOfSteps too.
            text = with_bounds(text.replace("except:", "except Exception:"))
            exec(compile(text, _file(name), "exec"), self.names)
        except Exception:
            return False
        return True

    @contextmanager
    def version(self, name: str, text: str) -> Iterator[bool]:
        """`define`, for a while."""
        previous = self.names[name]
        try:
            yield self.define(name, text)
        finally:
            self.names[name] = previous

    def attempt(self, trial: Trial, limit: int = MAX_STEPS) -> TrialResult:
        if isinstance(trial.case, Probe):
            self.steps += STEPS_OF_A_PROBE
        try:
            return trial.attempt(self.traced(limit))
        except MemoryError as error:
            return trial.answered(Raised.of(error))

    def observe(self, trial: Trial, limit: int) -> tuple[TrialResult, dict[Definition, Run]]:
        """The result, and what it showed of each function that ran."""
        lines: dict[str, Counter[int]] = defaultdict(Counter)
        kinds: dict[str, set[Kind]] = defaultdict(set)

        def note(frame: FrameType) -> None:
            counts = lines[frame.f_code.co_filename]
            counts[frame.f_lineno] += 1
            if counts[frame.f_lineno] <= 2:
                for name, value in frame.f_locals.items():
                    kinds[name].add(Kind.of(value))

        self.on_line = note
        result = self.attempt(trial, limit)
        self.on_line = None
        raises = isinstance(trial.expected, Raised)
        ran = [part for part in self.suspects if _file(part.name) in lines]
        return result, {part: Run(lines[_file(part.name)], kinds, raises) for part in ran}

    def traced(self, limit: int = MAX_STEPS) -> Function:
        """The function under test, whose calls may take so many steps between them."""
        function: Function = self.names[self.parts[0].name]
        self._stop_at = self.steps + limit

        def call(*args: Any, **kwargs: Any) -> Any:
            previous = sys.gettrace()
            with np.errstate():  # a call may be stopped just as NumPy is putting its settings back
                sys.settrace(self._on_call)
                try:
                    return function(*args, **kwargs)
                finally:
                    sys.settrace(previous)

        call.__wrapped__ = function  # type: ignore[attr-defined]  # so no error quotes our line
        return call

    def by_callbacks(self, solver: Function, /, *args: Any, **kwargs: Any) -> Any:
        """Call an optimiser, and trace only the functions that it is given: that is quicker."""
        tracer = sys.gettrace()

        def counted(function: Any) -> Any:
            def call(*args: Any, **kwargs: Any) -> Any:
                self.steps += STEPS_OF_A_CALLBACK
                if self.steps > self._stop_at:
                    raise OutOfSteps
                sys.settrace(tracer)
                try:
                    return function(*args, **kwargs)
                finally:
                    sys.settrace(None)

            return wraps(function)(call) if callable(function) else function

        self.optimises = True
        sys.settrace(None)
        try:
            return solver(*map(counted, args), **{key: counted(v) for key, v in kwargs.items()})
        finally:
            sys.settrace(tracer)

    def where(self) -> str:
        """The line that ran last, or that an error came from."""
        file, line = self._last_line
        return self._by_file[file].quote(line, self.parts[0])

    def part_in(self, frame: FrameType) -> Definition | None:
        return self._by_file.get(frame.f_code.co_filename)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.steps += 1
        if self.steps > self._stop_at:
            raise OutOfSteps
        file = frame.f_code.co_filename
        if file in self._by_file:
            return self._on_line
        if not self.optimises and "optimize" in file:
            self.optimises = True
        return None

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.steps += 1
        if self.steps > self._stop_at:
            raise OutOfSteps
        if self.on_line:
            self.on_line(frame)
        file = frame.f_code.co_filename
        if event == "line":
            if file in self._suspect_files:
                self._last_line = file, frame.f_lineno
        elif event == "exception":
            if file in self._suspect_files and argument[1] is not self._last_error:
                self._last_line, self._last_error = (file, frame.f_lineno), argument[1]
        elif frame.f_code.co_name in self.names:
            arrays = (value for value in frame.f_locals.values() if isinstance(value, np.ndarray))
            self.steps += sum(array.size for array in arrays) // NUMBERS_IN_A_STEP
        return self._on_line


@contextmanager
def unseen() -> Iterator[None]:
    """What the copies print or warn of is not the student's output."""
    with printing_to(io.StringIO()), hushed_warnings():
        yield


def _file(name: str) -> str:
    return f"<copy of {name}>"
