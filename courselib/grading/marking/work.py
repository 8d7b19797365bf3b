"""A student's notebooks and files, as HTML and data that can run nothing."""

import base64
import json
from pathlib import Path
from typing import Any

from markupsafe import Markup

from courselib.course import CourseError
from courselib.files import EXCHANGE_FILES, is_litter
from courselib.grading.assignment import Assignment, Cell, Role
from courselib.grading.pages import autograded, markup
from courselib.notebook.writing import Node, grade_id

MAX_FILE_MB = 30
MAX_OUTPUT = 20_000  # characters

_AS_SAVED = Markup('<p class="muted">As the student saved it; the grader does not run this.</p>')


def files(assignment: Assignment, student: str) -> dict[str, Path]:
    submitted = assignment.course.submitted
    folder = submitted / student / assignment.name
    if folder.parent.parent != submitted or student == ".." or not folder.is_dir():
        return {}
    inside = folder.resolve()
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        name: path
        for name, path in paths.items()
        if name not in EXCHANGE_FILES and not is_litter(*name.split("/"))
        if path.is_file() and path.resolve().is_relative_to(inside)  # a link may lead anywhere
    }


def attachments(assignment: Assignment, student: str) -> tuple[str, ...]:
    """The names of the files that are neither notebooks nor the assignment's own."""
    own = (name for name in files(assignment, student) if name not in assignment.files)
    return tuple(name for name in own if not name.endswith(".ipynb"))


def file_data(assignment: Assignment, student: str, name: str) -> str:
    """In base64. The page decides how to show it, so no file is ever served as a document."""
    path = files(assignment, student).get(name)
    if path is None:
        raise CourseError(f"{name} is not among the files that were handed in.")
    if path.stat().st_size > MAX_FILE_MB * 2**20:
        raise CourseError(f"{name} has over {MAX_FILE_MB} MB: open it from the course folder.")
    return base64.b64encode(path.read_bytes()).decode()


def answer(assignment: Assignment, student: str, cell: Cell) -> Markup:
    """A task has no cell of the student's, so its answer is all that they added below it."""
    nodes = autograded.read(assignment, student, cell.notebook)
    if not nodes:
        raise CourseError(
            f"The graded notebook has been deleted: run `course grade {assignment.name}`."
        )
    ids = [grade_id(node) for node in nodes]
    if cell.grade_id not in ids:
        return Markup()
    start = ids.index(cell.grade_id)
    if cell.role is not Role.TASK:
        return _html(nodes[start])
    graded = {c.grade_id for c in assignment.notebooks[cell.notebook] if c.points}
    end = next((n for n in range(start + 1, len(ids)) if ids[n] in graded), len(ids))
    return Markup().join(map(_html, nodes[start + 1 : end]))


def notebooks(assignment: Assignment, student: str) -> list[dict[str, Any]]:
    """Every cell but the tests, with whether the student wrote it."""
    shown = []
    for name, cells in assignment.notebooks.items():
        by_id = {cell.grade_id: cell for cell in cells}
        given = {cell.starter for cell in cells if cell.role in (Role.GIVEN, Role.TASK)}
        saved = _saved_outputs(assignment, student, name)
        if len(assignment.notebooks) > 1:
            shown.append({"id": "", "own": False, "html": Markup("<h1>{}</h1>").format(name)})
        for node in autograded.read(assignment, student, name):
            cell = by_id.get(grade_id(node))
            if not cell or cell.role is not Role.TEST:
                own = node["source"] not in given
                shown.append({"id": cell.id if cell else "", "own": own, "html": _html(node)})
                if cell and not cell.runs and (outputs := saved.get(cell.grade_id)):
                    shown.append({"id": "", "own": True, "html": _AS_SAVED + outputs})
    return shown


def _saved_outputs(assignment: Assignment, student: str, notebook: str) -> dict[str, Markup]:
    """By grade_id. The grader skips cells that only illustrate, yet answers refer to them."""
    sent = [path for path in files(assignment, student).values() if path.suffix == ".ipynb"]
    named = [path for path in sent if path.stem == notebook] or sent
    if len(named) != 1 or named[0].stat().st_size > MAX_FILE_MB * 2**20:
        return {}
    try:
        return {
            grade_id(node): Markup().join(map(_output, node.get("outputs", ())))
            for node in json.loads(named[0].read_bytes())["cells"]
        }
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {}  # the file is the student's, and may hold anything


def _html(node: Node) -> Markup:
    if node["cell_type"] == "code":
        return markup.code(node["source"]) + Markup().join(map(_output, node["outputs"]))
    if autograded.is_html_block(node["source"]):
        return markup.cleaned(node["source"])
    return markup.markdown(node["source"], trusted=True)


def _output(output: Node) -> Markup:
    data = output.get("data", {})
    if picture := data.get("image/png"):
        return Markup('<img src="data:image/png;base64,{}" alt="A plot">').format("".join(picture))
    text = output.get("text") or data.get("text/plain") or "\n".join(output.get("traceback", ()))
    return Markup('<pre class="output">{}</pre>').format("".join(text)[:MAX_OUTPUT])
