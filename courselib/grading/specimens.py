"""Answers of our own: other right versions, known mistakes, and notebooks made from them.

solutions/NAME.py holds them as decorated functions. The file is read as text, and each function
becomes what a student might have typed into the answer cell.
"""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from courselib.checks.verdict import Mistake
from courselib.course import CourseError
from courselib.grading.assignment import Assignment
from courselib.notebook.bindings import Binding, needed, staff_bindings
from courselib.notebook.cells import Cell, Role
from courselib.notebook.markers import SOLUTION
from courselib.notebook.writing import notebook_bytes

F = TypeVar("F")


def right(function: str) -> Callable[[F], F]:
    """Mark another right version of the graded function of this name."""
    return lambda specimen: specimen


def mistake(function: str, name: str, message: str, *, lecture: str) -> Callable[[F], F]:
    """Mark a wrong version, with a short name, the words for a student and the section to read."""
    return lambda specimen: specimen


@dataclass(frozen=True)
class Specimen:
    label: str
    function: str
    source: str  # complete, with its imports and helpers
    mistake: Mistake | None


def specimens(assignment: Assignment) -> list[Specimen]:
    code, lines = _parse(assignment), assignment.specimens.split("\n")
    shared = [each for each in code if not (_marker(each.node) or _imports_us(each.node))]
    found = []
    for each in code:
        if not (isinstance(node := each.node, ast.FunctionDef) and (marker := _marker(node))):
            continue
        try:
            graded, known = _read_marker(marker)
        except (TypeError, ValueError) as error:
            where = f"{assignment.name}.py, line {marker.lineno}"
            raise CourseError(f"{where}: the decorator needs plain strings ({error}).") from error
        wanted = needed(each.uses, shared)
        helpers = dict.fromkeys(_text(b.node, lines) for b in shared if b.node and b.binds & wanted)
        own = "\n".join(lines[node.lineno - 1 : node.end_lineno])
        own = re.sub(rf"\b{node.name}(?=\()", graded, own)
        found.append(Specimen(node.name, graded, "\n\n".join([*helpers, own]), known))
    return found


def equivalent_mutants(assignment: Assignment) -> dict[str, str]:
    """The file's `EQUIVALENT` table: changes to a model answer that leave it right, and why."""
    tables = [each.node for each in _parse(assignment) if "EQUIVALENT" in each.binds]
    return ast.literal_eval(tables[0].value) if tables else {}  # type: ignore[union-attr]


def answer_cell(assignment: Assignment, function: str) -> Cell:
    for cell in assignment.with_role(Role.ANSWER):
        if function in cell.defines:
            return cell
    raise CourseError(f"No answer cell of {assignment.name} defines {function}.")


def model_answers(assignment: Assignment) -> dict[str, str]:
    """The source's own answers, by cell id, without the markers around them."""
    cells = assignment.with_role(Role.ANSWER, Role.WRITTEN)
    return {cell.id: SOLUTION.unwrap(cell.source).rstrip() for cell in cells}


def with_specimen(assignment: Assignment, specimen: Specimen) -> dict[str, str]:
    """The answer that puts `specimen` in place of the model's version of its function."""
    cell = answer_cell(assignment, specimen.function)
    others = [model_answers(assignment)[cell.id]] if len(cell.defines) > 1 else []
    return {cell.id: "\n\n".join([*others, specimen.source])}


def submission(
    assignment: Assignment, answers: Mapping[str, str], name: str | None = None
) -> bytes:
    """A generated notebook: the release (of this name, or the first), with these answers in it."""
    cells = assignment.notebooks[name or assignment.cells[0].notebook]
    nodes = (cell.node(answers.get(cell.id, cell.starter)) for cell in cells)
    return notebook_bytes(nodes, assignment.metadata)


def _parse(assignment: Assignment) -> tuple[Binding, ...]:
    try:
        ast.parse(assignment.specimens)
    except SyntaxError as error:
        raise CourseError(f"{assignment.name}.py, line {error.lineno}: {error.msg}.") from error
    return staff_bindings(assignment.specimens)


def _marker(node: ast.stmt | None) -> ast.Call | None:
    calls = (d for d in getattr(node, "decorator_list", ()) if isinstance(d, ast.Call))
    return next((call for call in calls if ast.unparse(call.func) in ("right", "mistake")), None)


def _read_marker(call: ast.Call) -> tuple[str, Mistake | None]:
    function, *words = map(ast.literal_eval, call.args)
    options = {str(item.arg): ast.literal_eval(item.value) for item in call.keywords}
    return function, Mistake(*words, **options) if ast.unparse(call.func) == "mistake" else None


def _imports_us(node: ast.stmt | None) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == __name__


def _text(node: ast.stmt, lines: list[str]) -> str:
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return "\n".join(lines[first - 1 : node.end_lineno])
