"""Test cells written for nbgrader, which run in the student's process and share their names.

A test that uses courselib's checks or reference cannot run there: see `trusted_tests.py`.
"""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from courselib.checks.verdict import Verdict
from courselib.notebook.bindings import ANY_NAME, Binding, needed, staff_bindings
from courselib.notebook.cells import Cell, Role
from courselib.notebook.reading import storable
from courselib.runner.child.reference_stub import public_names

NOT_WRITTEN = Verdict(messages=("This is not written yet.",), attempted=False)
_OPEN_TO_STUDENTS = ("datasets", "figures")


@dataclass(frozen=True)
class PlainTest:
    source: str
    # The names that keep the assignment's own value, whatever the student binds to them:
    tools: frozenset[str]  # if it is a module, a function or a class
    data: frozenset[str]  # in any case, since no model answer so much as reads them
    files: Mapping[str, bytes] = field(default_factory=dict)  # there only while it runs


@dataclass(frozen=True)
class Trace:
    """How a plain test ended."""

    error: str = ""
    line: int = 0
    unwritten: bool = False  # the error is the starter code's own
    stop: str = ""  # in our words, why it was cut short
    complained: bool = False  # the test wrote to stderr, which nbgrader takes for a failure
    value: bool | float | None = None  # of its last line
    only_shown: bool = False  # nbgrader would find no score in that value

    @classmethod
    def from_untrusted(cls, fields: Mapping[str, Any]) -> "Trace":
        value = fields.get("value")
        return cls(
            error=storable(str(fields.get("error", "")))[:1000],
            line=int(fields.get("line", 0)),
            unwritten=bool(fields.get("unwritten")),
            complained=bool(fields["complained"]),
            value=value if isinstance(value, bool | None) else float(value),
            only_shown=bool(fields.get("only_shown")),
        )

    @property
    def failed(self) -> bool:
        return bool(self.error or self.stop or self.complained) or self.value is False

    def share_of(self, points: float) -> float:
        """A final number is partial credit, as in nbgrader. But False and NaN earn nothing."""
        if self.failed:
            return 0.0
        return points if self.value is None or self.value is True else max(0.0, self.value)

    def passes(self, points: float) -> bool:
        return not self.failed and self.share_of(points) >= points - 1e-9

    def verdict(self, cell: Cell) -> Verdict:
        """What to tell the student of a run of the cell's visible part."""
        if self.passes(cell.points):
            return Verdict()
        if self.unwritten:
            return NOT_WRITTEN
        if self.stop:
            message = f"The test did not finish: {self.stop}."
        elif self.error:
            lines = cell.starter.split("\n")
            line = lines[self.line - 1].strip() if 0 < self.line <= len(lines) else cell.grade_id
            message = f"{line}\n  failed with {self.error}"
        elif self.complained:
            message = "The test reported a failure."
        else:
            message = f"The visible test gives {self.share_of(cell.points):g} of {cell.points:g}."
        return Verdict(messages=(message,))


def with_first_error(verdict: Verdict, errors: Sequence[str]) -> Verdict:
    """An answer that is a variable fails in its own cell, and the test only finds it missing."""
    said = (f"Your answer cell has an error: {error}." for error in errors[:1])
    return replace(verdict, messages=(*verdict.messages, *said))


def plain_tests(cells: Sequence[Cell], *, hidden: bool) -> dict[str, PlainTest]:
    """One notebook's plain tests by id: whole if `hidden`, or else their visible parts."""
    trusted = trusted_ids(cells)
    answers = [b for c in cells if _is_answer(c) for b in staff_bindings(c.source)]
    bound = set().union(*(each.binds | each.changes for each in answers))
    read = set().union(*(each.uses for each in answers))
    # Without a model answer, as in a student's copy, any of the data may be theirs to change.
    has_model = not any(cell.lacks_model_answer for cell in cells)
    tests: dict[str, PlainTest] = {}
    functions: list[Binding] = []
    for cell in cells:
        if cell.kind != "code" or _is_answer(cell) or cell.id in trusted:
            continue
        source = cell.source if hidden else cell.starter
        code = staff_bindings(source)
        functions += [b for b in code if isinstance(b.node, ast.FunctionDef | ast.ClassDef)]
        if cell.role is Role.TEST:
            used = needed(set().union(*(each.uses for each in code)), functions)
            tools = frozenset() if ANY_NAME in bound else frozenset(used - bound)
            tests[cell.id] = PlainTest(source, tools, tools - read if has_model else frozenset())
    return tests


def trusted_ids(cells: Sequence[Cell]) -> set[str]:
    """The tests that use a check or the reference, directly or through a name that does."""
    trusted: set[str] = set()
    withheld: set[str] = set()  # names that have no true value in the student's process
    available: set[str] = set()
    for cell in cells:
        code = staff_bindings(cell.source) if cell.kind == "code" else ()
        touched = False
        for binding in code:
            if (binding.imports or not _is_answer(cell)) and _needs_courselib(binding, withheld):
                touched = True
                withheld |= {*public_names()} if ANY_NAME in binding.binds else binding.binds
            else:
                withheld -= binding.binds
        if cell.role is Role.TEST and touched:
            trusted.add(cell.id)
            for binding in code:
                withheld |= binding.binds - (available if binding.imports else set())
        else:
            available.update(*(binding.binds for binding in code))
    return trusted


def _is_answer(cell: Cell) -> bool:
    return cell.kind == "code" and cell.role in (Role.ANSWER, Role.WRITTEN)


def _needs_courselib(binding: Binding, withheld: set[str]) -> bool:
    nodes = list(ast.walk(binding.node)) if binding.node else []
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            paths = [f"{module}{alias.name}.".split(".") for alias in node.names]
            if any(top == "courselib" and part not in _OPEN_TO_STUDENTS for top, part, *_ in paths):
                return True
    harmless = {
        id(n.value)
        for n in nodes
        if getattr(n, "attr", "") in _OPEN_TO_STUDENTS and isinstance(n, ast.Attribute)
    }
    names = {node.id for node in nodes if isinstance(node, ast.Name) and id(node) not in harmless}
    return bool(names & binding.uses & withheld)
