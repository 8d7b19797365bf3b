"""An assignment as the grader sees it: the source notebook's cells, each with its role."""

from __future__ import annotations

import hashlib
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from courselib.course import Course, CourseError
from courselib.files import folder_digest
from courselib.grading.source_checks import check_markers
from courselib.notebook.cells import Cell, Role

# nbformat and nbgrader take seconds to import, and a run with nothing to grade needs neither.
if TYPE_CHECKING:
    import nbformat


@dataclass(frozen=True)
class Assignment:
    name: str
    course: Course
    cells: tuple[Cell, ...]
    metadata: dict[str, Any]
    specimens: str  # the text of solutions/NAME.py
    fingerprint: str  # changes whenever anything that decides a result does

    @classmethod
    def load(cls, course: Course, name: str) -> Assignment:
        source = read_source(course.source(name))
        check_markers(source, name)
        released = strip_source(source)
        cells = tuple(
            Cell.of(*pair, name) for pair in zip(source.cells, released.cells, strict=True)
        )
        path = course.specimens(name)
        specimens = path.read_text(encoding="utf-8") if path.exists() else ""
        deciding = [(c.id, c.role, c.source, c.points, c.runs) for c in cells]
        digest = hashlib.sha256(repr((deciding, specimens, library_digest())).encode())
        return cls(name, course, cells, dict(released.metadata), specimens, digest.hexdigest())

    def with_role(self, *roles: Role) -> list[Cell]:
        return [cell for cell in self.cells if cell.role in roles]

    @property
    def notebooks(self) -> dict[str, list[Cell]]:
        """The cells of each notebook, by its name."""
        names = dict.fromkeys(cell.notebook for cell in self.cells)
        return {name: [cell for cell in self.cells if cell.notebook == name] for name in names}

    @property
    def max_score(self) -> float:
        return sum(cell.points for cell in self.cells)


def read_source(path: Path) -> nbformat.NotebookNode:
    import nbformat

    if not path.is_file():
        raise CourseError(f"{path} is missing: an assignment's notebook has its folder's name.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise CourseError(f"{path} is not a readable notebook ({error}).") from error


def strip_source(source: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """The notebook without solutions, hidden tests and outputs, by nbgrader's own steps."""
    import nbformat
    from nbgrader import preprocessors as steps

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


@cache
def library_digest() -> str:
    """A mended reference or grader must regrade too.

    It covers the whole package: a list of the files that can change a grade would go stale.
    """
    return folder_digest(Path(__file__).parent.parent, skip=["_course", "__pycache__"])
