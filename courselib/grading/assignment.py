"""An assignment as the grader sees it: the source notebook's cells, each with its role."""

import hashlib
import warnings
from dataclasses import dataclass
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

import nbformat

from courselib.course import Course, CourseError


class Role(Enum):
    GIVEN = "given"  # text, or code that the students only run
    ANSWER = "answer"  # code that test cells grade
    WRITTEN = "written"  # an answer that a person marks
    TASK = "task"  # a statement that a person gives marks for
    TEST = "test"


@dataclass(frozen=True)
class Cell:
    id: str  # nbgrader's grade_id, or the Jupyter id where there is none
    jupyter_id: str
    role: Role
    kind: str  # "code", "markdown" or "raw"
    source: str  # with solutions and hidden tests
    starter: str  # without them
    points: float
    metadata: dict[str, Any]  # as released, with nbgrader's checksum


@dataclass(frozen=True)
class Assignment:
    name: str
    course: Course
    cells: tuple[Cell, ...]
    metadata: dict[str, Any]
    specimens: str  # the text of solutions/NAME.py
    fingerprint: str  # changes whenever anything that decides a result does

    @classmethod
    def load(cls, course: Course, name: str) -> "Assignment":
        source = read_source(course.source(name))
        released = strip_source(source)
        cells = tuple(map(_cell, source.cells, released.cells))
        path = course.specimens(name)
        specimens = path.read_text(encoding="utf-8") if path.exists() else ""
        deciding = [(c.id, c.role, c.source, c.points, c.metadata.get("tags")) for c in cells]
        digest = hashlib.sha256(repr((deciding, specimens, _library_digest())).encode())
        return cls(name, course, cells, dict(released.metadata), specimens, digest.hexdigest())

    def with_role(self, *roles: Role) -> list[Cell]:
        return [cell for cell in self.cells if cell.role in roles]

    @property
    def max_score(self) -> float:
        return sum(cell.points for cell in self.cells)


def read_source(path: Path) -> nbformat.NotebookNode:
    if not path.is_file():
        raise CourseError(f"{path} is missing: an assignment's notebook has its folder's name.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise CourseError(f"{path} is not a readable notebook ({error}).") from error


def strip_source(source: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """The notebook without solutions, hidden tests and outputs, by nbgrader's own steps."""
    from nbgrader import preprocessors as steps  # a second to import, and workers never need it

    notebook = nbformat.from_dict(source)
    resources: dict[str, Any] = {}
    for step in (
        steps.CheckCellMetadata,
        steps.LockCells,
        steps.ClearSolutions,
        steps.ClearOutput,
        steps.ClearHiddenTests,
        steps.ClearMarkScheme,
        steps.ComputeChecksums,
    ):
        try:
            notebook, resources = step().preprocess(notebook, resources)
        except Exception as error:
            raise CourseError(f"nbgrader rejects the source notebook: {error}.") from error
    return notebook


def _cell(source: nbformat.NotebookNode, released: nbformat.NotebookNode) -> Cell:
    marks = source.metadata.get("nbgrader", {})
    if marks.get("task"):
        role = Role.TASK
    elif marks.get("solution"):
        role = Role.WRITTEN if marks.get("grade") else Role.ANSWER
    else:
        role = Role.TEST if marks.get("grade") else Role.GIVEN
    jupyter_id = source.get("id", "")
    return Cell(
        id=marks.get("grade_id") or jupyter_id,
        jupyter_id=jupyter_id,
        role=role,
        kind=source.cell_type,
        source=source.source,
        starter=released.source,
        points=float(marks.get("points", 0)) if role not in (Role.GIVEN, Role.ANSWER) else 0.0,
        metadata=dict(released.metadata),
    )


@cache
def _library_digest() -> str:
    """A mended reference or grader must regrade too."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256()
    for part in ("inference", "datasets", "checks", "runner", "grading"):
        for path in sorted((package / part).rglob("*")):
            if path.suffix in (".py", ".csv"):
                digest.update(path.read_bytes())
    return digest.hexdigest()
