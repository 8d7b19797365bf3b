"""The students' version of a cell, as `nbgrader generate_assignment` makes it.

Importing nbgrader's own steps takes as long as grading a hundred submissions. The tests hold these
to their results.
"""

import hashlib
from copy import deepcopy

from courselib.course import Course
from courselib.notebook.markers import CODE_STUB, HIDDEN_TESTS, MARK_SCHEME, SOLUTION, TEXT_STUB
from courselib.notebook.writing import Node


def stripped(course: Course, source: Node) -> Node:
    """Without solutions, hidden tests and mark schemes; locked, and with its checksum."""
    cell, stub = deepcopy(source), _stub(course, source["cell_type"])
    marks = cell["metadata"].get("nbgrader", {})
    if marks.get("solution") and SOLUTION.begin not in cell["source"]:
        cell["source"] = stub
    else:
        cell["source"] = SOLUTION.replace(cell["source"], stub)
    cell["source"] = MARK_SCHEME.replace(HIDDEN_TESTS.replace(cell["source"]))
    cell["metadata"] |= _locks(course, cell)
    if marks.get("solution") or is_locked(cell):
        marks |= {"checksum": checksum(cell), "cell_type": cell["cell_type"]}
    return cell


def is_locked(cell: Node) -> bool:
    marks = cell["metadata"].get("nbgrader", {})
    return not marks.get("solution") and bool(marks.get("grade") or marks.get("locked"))


def checksum(cell: Node) -> str:
    """By which nbgrader tells whether a student has changed the cell."""
    marks = cell["metadata"]["nbgrader"]
    flags = marks["grade"], marks["solution"], is_locked(cell)
    parts = [cell["source"], cell["cell_type"], *flags, marks["grade_id"]]
    if marks["grade"]:
        parts.append(float(marks["points"]))
    return hashlib.md5("".join(map(str, parts)).encode(), usedforsecurity=False).hexdigest()


def _stub(course: Course, kind: str) -> str:
    if kind != "code":
        return course.option("ClearSolutions", "text_stub", TEXT_STUB)
    stub = course.option("ClearSolutions", "code_stub", {})
    return stub if isinstance(stub, str) else stub.get("python", CODE_STUB)


def _locks(course: Course, cell: Node) -> dict[str, bool]:
    def locks(kind: str) -> bool:
        return course.option("LockCells", f"lock_{kind}_cells", kind != "all")

    marks = cell["metadata"].get("nbgrader", {})
    as_graded = marks.get("grade") and locks("grade")
    if marks.get("solution") and (locks("solution") or as_graded):
        return {"deletable": False}
    if as_graded or (is_locked(cell) and locks("readonly")) or locks("all"):
        return {"deletable": False, "editable": False}
    return {}
