"""Runs cells as a notebook would, one statement at a time."""

import ast
import builtins
import inspect
import io
import itertools
import linecache
import numbers
import re
import sys
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from types import CodeType, FrameType
from typing import Any

import numpy as np

from courselib.checks.expected import Raised
from courselib.notebook.statements import Statement, Unparsed, statements
from courselib.runner.child.guard import Guard, attributes, use_aliases
from courselib.runner.child.magics import Magics
from courselib.runner.child.screen import BACKEND, ErrorScreen, Output, Screen, take_figures
from courselib.runner.limits import Limits
from courselib.runner.protocol.compiled import (
    Compiled,
    cell_name,
    compile_cell,
    futures_of,
    unpack_cell,
)

Announce = Callable[[int], None]  # is told the position of each statement as it starts
OnError = Callable[[BaseException, Statement | None], None]

_CAPTURE = re.compile(r"\A\s*%%capture(?: +--\S+)* +(\w+)")
_MOST_PROMPTS = 10_000  # a loop that asks until it likes the answer would never end


class Shell:
    def __init__(
        self, namespace: dict[str, Any], limits: Limits, on_error: OnError = lambda *_: None
    ) -> None:
        self.namespace, self.limits, self.on_error = namespace, limits, on_error
        self.guard, self.magics = Guard(namespace), Magics(namespace)
        self.figures_left = limits.figures
        self._futures = 0
        self.screen = Screen()
        self._streams: tuple[Any, Any] = self.screen, ErrorScreen(self.screen, self._heard)
        self._is_staff: dict[str, bool] = {}  # for the name of each cell that has run
        self._complained = False
        self._inputs = [""]
        self._outputs: dict[int, Any] = {}
        namespace.update(In=self._inputs, _ih=self._inputs, Out=self._outputs)

    def run(
        self,
        source: str,
        skip: Collection[int],
        keep: bool,
        announce: Announce,
        staff: bool = False,
        draw: bool = True,
        packed: bytes | None = None,
    ) -> list[Output]:
        """Run every statement but those in `skip`. Outputs are made only if `keep` is set.

        `packed` is the cell's code, if the judge has compiled it.
        """
        errors: list[Output] = []
        parsed = cache(lambda: statements(source))
        is_guarded = staff and self.guard.is_watching
        guarded = self.guard.staff_cell(parsed()) if is_guarded else nullcontext()
        with self._cell(source, keep, staff) as name, guarded:
            ready = unpack_cell(packed, name) if packed and not self._futures else None
            parts = ready or compile_cell(source, parsed(), name, self._futures)
            for position, part in enumerate(parts):
                if position in skip:
                    continue
                if not _is_instant(part):
                    announce(position)
                try:
                    value = self._execute(part, staff)
                    if value is not None and part.is_displayed:
                        self.namespace["_"] = self._outputs[len(self._inputs) - 1] = value
                        print(f"{value!r}\n" if keep else "", end="")
                except MemoryError:
                    raise  # what it took may still be held, so the process must start again
                except BaseException as error:
                    self.on_error(error, parsed()[position])
                    errors.append(("error", f"{_describe(error)} (line {part.line})"))
            if BACKEND in sys.modules:
                announce(len(parts))
            wanted = keep and len(parts) not in skip
            figures = take_figures(self.figures_left if wanted else 0, draw)
        self.figures_left -= len(figures)
        text = "".join(self.screen.parts) if keep else ""
        return [*([("text", text)] if text else []), *errors[:10], *figures]

    def test(
        self,
        source: str,
        skip: Collection[int],
        announce: Announce,
        tools: Collection[str],
        data: Collection[str],
        explain: bool,
    ) -> dict[str, Any]:
        """Run a test cell as far as its first error. The result has the fields of a `Trace`."""
        parts = statements(source)
        body = [part for part in parts if isinstance(part, ast.stmt)]
        compared = _note_comparisons(body) if explain else []
        self._complained, self.magics.in_test = False, True
        with self._cell(source, keep=False, staff=True) as name, self.guard.staff_cell(parts):
            shadowed = self.guard.shadowed(tools, data)
            use_aliases(body, shadowed)
            shown = None
            trace: dict[str, Any] = {}
            try:
                with self.guard.unshadowing(shadowed):
                    compiled = compile_cell(source, parts, name, self._futures)
                    for position, part in enumerate(compiled[: min(skip, default=None)]):
                        announce(position)
                        value = self._execute(part, staff=True)
                        shown = value if part.is_displayed else None
            except MemoryError:
                raise
            except BaseException as error:
                self.on_error(error, None)
                trace = _failure(error, name, compared) if explain else {"error": "it failed"}
            tampered = self.guard.undo_tampering()
            if tampered and (called := tampered & attributes(body, ast.Load)):
                trace = {"error": f"the answer replaced {min(called)} while the test was running"}
            take_figures(0, draw=False)
        self.magics.in_test = False
        return trace | as_score(None if trace else shown) | {"complained": self._complained}

    @contextmanager
    def _cell(self, source: str, keep: bool, staff: bool) -> Iterator[str]:
        self.namespace["_i"] = self._inputs[-1]
        self._inputs.append(source)
        name = cell_name(len(self._inputs) - 1)
        self._is_staff[name] = staff
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        capture = _CAPTURE.match(source)
        self.screen.clear(self.limits.output_kb * 1000 if keep or capture else 0)
        outside, (sys.stdout, sys.stderr) = (sys.stdout, sys.stderr), self._streams
        try:
            yield name
        finally:
            if staff:  # it may have begun to capture what the next answer prints
                self._streams = sys.stdout, sys.stderr
            sys.stdout, sys.stderr = outside
            if capture:
                from IPython.utils.capture import CapturedIO

                printed = io.StringIO("".join(self.screen.parts))
                self.namespace[capture[1]] = CapturedIO(printed, io.StringIO(), [])

    def _execute(self, part: Compiled, staff: bool) -> Any:
        """The statement's value, if it is an expression."""
        if isinstance(code := part.code, Exception):
            raise code
        self._futures |= futures_of(code)
        if not staff and self.guard.is_watching:
            self.guard.read_by_student.update(_names_in_functions(code))
        value = eval(code, self.namespace)
        if code.co_flags & inspect.CO_COROUTINE:
            import asyncio

            return asyncio.run(value)
        return value

    def _heard(self) -> None:
        """nbgrader fails a test that writes to stderr. A warning or a student's print is free."""
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_code.co_filename not in self._is_staff:
            if frame.f_globals.get("__name__") in ("warnings", "_py_warnings"):
                return
            frame = frame.f_back
        self._complained |= bool(frame and self._is_staff[frame.f_code.co_filename])


def notebook_builtins(magics: Magics) -> Mapping[str, Any]:
    """What a notebook has that a script lacks."""
    prompts = itertools.count()

    def press_enter(prompt: object = "") -> str:
        if next(prompts) >= _MOST_PROMPTS:
            raise EOFError("nobody is there to type")
        return ""

    return {
        "get_ipython": lambda: magics,
        "display": lambda *values, **options: print(*map(repr, values), sep="\n"),
        "input": press_enter,
    }


def _is_instant(part: Compiled) -> bool:
    """Whether it can neither hang nor crash. Most cannot, and each announcement wakes the judge."""
    match part.instant_with:
        case [module]:
            return module in sys.modules
        case [module, name]:
            return name in getattr(sys.modules.get(module), "__dict__", ())
    return part.instant_with is not None


def _names_in_functions(code: CodeType) -> Iterator[str]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from inner.co_names
            yield from _names_in_functions(inner)


def _describe(error: BaseException) -> str:
    if isinstance(error, Unparsed):
        return "SyntaxError: " + re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)
    raised = Raised.of(error)
    return f"{raised.kinds[0]}: {raised.message}" if raised.message else raised.kinds[0]


def _note_comparisons(test: list[ast.stmt]) -> list[Any]:
    """Make each bare `assert a == b` keep its two sides in the list that is returned."""
    sides: list[Any] = []

    def note(value: Any) -> Any:
        sides[:] = [*sides[-1:], value]
        return value

    vars(builtins)["__compared__"] = note
    for node in (node for statement in test for node in ast.walk(statement)):
        match node:
            case ast.Assert(ast.Compare(left, [_], [right]) as comparison, None):
                comparison.left, comparison.comparators = _noted(left), [_noted(right)]
                node.msg = ast.copy_location(ast.Constant(_COMPARED), node)
    return sides


_COMPARED = "the comparison is false"


def _noted(side: ast.expr) -> ast.expr:
    call = ast.Call(ast.Name("__compared__", ast.Load()), [side], [])
    return ast.fix_missing_locations(ast.copy_location(call, side))


def _failure(error: BaseException, name: str, compared: list[Any]) -> dict[str, Any]:
    lines = [
        line for f, line in traceback.walk_tb(error.__traceback__) if f.f_code.co_filename == name
    ]
    text = _describe(error)
    if isinstance(error, AssertionError) and error.args == (_COMPARED,):
        text = "AssertionError: the two sides are " + " and ".join(map(_short, compared))
    unwritten = isinstance(error, NotImplementedError)
    return {"error": text, "line": lines[-1] if lines else 0, "unwritten": unwritten}


def _short(value: Any) -> str:
    try:
        text = repr(value)
    except Exception:
        text = f"a {type(value).__name__}"
    return text if len(text) <= 200 else f"{text[:200]}..."


def as_score(value: Any) -> dict[str, Any]:
    """nbgrader reads a score from a value's text, so it finds none in NumPy's numbers."""
    from_numpy = isinstance(value, np.ndarray | np.generic)
    if from_numpy and value.size == 1:
        value = value.item()
    if isinstance(value, bool):
        return {"value": value, "only_shown": True}
    if not isinstance(value, numbers.Real):
        return {}
    with suppress(OverflowError):
        return {"value": float(value), "only_shown": from_numpy}
    return {"value": float("inf")}
