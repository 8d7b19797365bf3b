"""The students' version of each notebook: nbgrader's release, with the keys of its checks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import nbformat

from courselib.checks.check import Check
from courselib.course import CourseError
from courselib.grading.assignment import Assignment
from courselib.grading.engine.answer_key import same_key, with_keys
from courselib.grading.source.source_notebook import read_source
from courselib.grading.source.stripping import checksum
from courselib.grading.specimens import Specimen
from courselib.links import Contents
from courselib.notebook.cells import Cell, Role
from courselib.notebook.key_text import KEY

_KEPT_METADATA = ("nbgrader", "deletable", "editable", "tags", "jupyter", "slideshow")


def student_notebooks(
    assignment: Assignment, checks: Mapping[str, Check], specimens: Sequence[Specimen]
) -> dict[str, bytes]:
    """By file name."""
    course, contents = assignment.course, {}
    # Only a course that uses our checks is known to mean its own lectures by "section 2.4".
    lectures = replace(Contents.of(course.lectures), assignments=frozenset())
    for name, cells in assignment.notebooks.items():
        notebook = nbformat.from_dict(read_source(course, course.source(assignment.name, name)))
        notebook.metadata.language_info = {"name": "python"}
        keyed = with_keys(cells, checks, specimens, course)
        for cell, node in zip(cells, notebook.cells, strict=True):
            _strip(cell, node)
            if cell.id in keyed:
                _rewrite(node, keyed[cell.id])
            elif checks and cell.kind == "markdown" and cell.role is Role.GIVEN:
                _rewrite(node, _linked(cell, lectures))
            if cell.id in checks:
                node.metadata["jupyter"] = {"source_hidden": True}  # shows only its first line
        contents[f"{name}.ipynb"] = _as_bytes(notebook, course.release(assignment.name, name))
    return contents


def _strip(cell: Cell, node: nbformat.NotebookNode) -> None:
    node.source = cell.starter
    node.metadata = nbformat.from_dict(
        {name: value for name, value in cell.metadata.items() if name in _KEPT_METADATA}
    )
    # A picture that the released text does not show belongs to a model answer or a rubric.
    text, attached = unquote(cell.starter), node.pop("attachments", {})
    if shown := {n: each for n, each in attached.items() if f"attachment:{unquote(n)}" in text}:
        node.attachments = shown


def _linked(cell: Cell, lectures: Contents) -> str:
    try:
        return lectures.link(cell.starter, folder="../../lectures/")
    except CourseError as error:
        raise CourseError(f"{cell.notebook}.ipynb, cell {cell.grade_id}: {error}") from error


def _rewrite(node: nbformat.NotebookNode, source: str) -> None:
    node.source = source
    if "checksum" in node.metadata.get("nbgrader", {}):
        node.metadata.nbgrader["checksum"] = checksum(node)


def _as_bytes(notebook: nbformat.NotebookNode, earlier: Path) -> bytes:
    """The `earlier` file itself, if it differs only in last digits that vary between machines."""
    fresh = f"{nbformat.writes(notebook)}\n".encode()
    try:
        old = nbformat.reader.reads(earlier.read_bytes())
    except (OSError, ValueError, nbformat.ValidationError):
        return fresh
    for before, after in zip(old.get("cells", ()), notebook.cells, strict=False):
        old_key, new_key = KEY.search(before.source), KEY.search(after.source)
        if old_key and new_key and same_key(old_key[0], new_key[0]):
            _rewrite(after, after.source.replace(new_key[0], old_key[0]))
    return earlier.read_bytes() if nbformat.writes(old) == nbformat.writes(notebook) else fresh
