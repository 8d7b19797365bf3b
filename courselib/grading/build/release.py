"""The students' copy of an assignment."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import nbformat
from nbgrader.utils import compute_checksum

from courselib.checks.check import Check
from courselib.course import Course, CourseError
from courselib.files import write_atomically
from courselib.grading.assignment import Assignment
from courselib.grading.engine.answer_key import key, same_key, with_key
from courselib.grading.source_checks import is_litter
from courselib.grading.source_notebook import read_source, strip_source
from courselib.grading.specimens import Specimen
from courselib.notebook.cells import Role, essence
from courselib.notebook.key_text import KEY

_KEPT_METADATA = ("nbgrader", "deletable", "editable", "tags", "jupyter")


def release_notebook(
    assignment: Assignment, checks: Mapping[str, Check], specimens: Sequence[Specimen]
) -> nbformat.NotebookNode:
    """nbgrader's release, with a key written into each check."""
    course, path = assignment.course, assignment.course.source(assignment.name)
    notebook = strip_source(course, path, read_source(course, path))
    notebook.metadata = {"kernelspec": notebook.metadata.get("kernelspec", {})}
    notebook.metadata.language_info = {"name": "python"}
    for cell, released in zip(assignment.cells, notebook.cells, strict=True):
        released.metadata = {k: v for k, v in released.metadata.items() if k in _KEPT_METADATA}
        if cell.role is Role.WRITTEN:
            released.pop("attachments", None)  # a picture in a model answer
        if cell.id in checks:
            released.source = with_key(released.source, key(checks[cell.id], specimens))
            released.metadata.nbgrader["checksum"] = compute_checksum(released)
            released.metadata["jupyter"] = {"source_hidden": True}  # shows only its first line
    return notebook


def as_text(notebook: nbformat.NotebookNode) -> str:
    return f"{nbformat.writes(notebook)}\n"


def is_current(assignment: Assignment, notebook: nbformat.NotebookNode) -> bool:
    """Whether the release on disk is this one, but for last digits that vary between machines."""
    try:
        old = nbformat.read(assignment.course.release(assignment.name), 4)
    except (OSError, ValueError):
        return False
    new = nbformat.from_dict(notebook)
    for before, after in zip(old.cells, new.cells, strict=False):
        old_key, new_key = KEY.search(before.source), KEY.search(after.source)
        if old_key and new_key and same_key(old_key[0], new_key[0]):
            after.source = after.source.replace(new_key[0], old_key[0])
            after.metadata.nbgrader["checksum"] = compute_checksum(after)
    return bool(old == new)


def require_untouched(assignment: Assignment) -> None:
    """A quick test, for a release that is stale or that someone has typed answers into."""
    path = assignment.course.release(assignment.name)
    cells = nbformat.read(path, 4).cells if path.exists() else []
    same_text = [essence(cell.source) for cell in cells] == [c.essence for c in assignment.cells]
    if not same_text or any(cell.get("outputs") for cell in cells):
        raise CourseError(
            f"assignments/{assignment.name} differs from its source: run `course build`."
        )


def strays(course: Course, name: str) -> list[Path]:
    release = course.release(name)
    return [path for path in release.parent.glob("*") if path != release and not is_litter(path)]


def write(course: Course, name: str, notebook: str | None) -> None:
    if found := strays(course, name):
        raise CourseError(f"{found[0]} is not part of the release: move it out of that folder.")
    if notebook is not None:
        course.release(name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(course.release(name), notebook.encode())
