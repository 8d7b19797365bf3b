"""An assignment as the grader sees it: the cells of its notebooks, each with its role."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from courselib.course import NBGRADER_CONFIG, Course, CourseError
from courselib.files import digest, folder_digest
from courselib.grading.source import source_notebook
from courselib.grading.source.seed import course_seed, reseed
from courselib.grading.source.source_checks import check_markers, check_toolbar, where
from courselib.grading.source.staff_text import without_staff_text
from courselib.grading.source.stated_points import corrected
from courselib.grading.source.stripping import stripped
from courselib.notebook.cells import Cell, Role, with_unique_ids
from courselib.working_copies import files_in

_IGNORED = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]  # nbgrader's default


@dataclass(frozen=True)
class Assignment:
    name: str
    course: Course
    cells: tuple[Cell, ...]  # of all its notebooks, in order
    metadata: dict[str, Any]  # of its first notebook
    specimens: str  # the text of solutions/NAME.py
    fingerprint: str  # changes whenever anything that decides a result does
    notes: list[str] = field(default_factory=list)  # where the release departs from the source
    files_digest: str = ""  # of its data and hidden files; format 1 kept none

    @classmethod
    def load(cls, course: Course, name: str) -> "Assignment":
        paths = source_paths(course, name)
        if not paths:
            raise CourseError(f"{course.relative(course.source_folder(name))} has no notebook.")
        files = released_files(course, name) | hidden_files(course, name)
        notes: list[str] = []
        notebooks = [_load_notebook(course, path, files, notes) for path in paths]
        cells = with_unique_ids([cell for each, _ in notebooks for cell in each])
        path = course.specimens(name)
        specimens = path.read_text(encoding="utf-8") if path.exists() else ""
        deciding = [(c.id, c.role, c.source, c.starter, c.points, c.runs) for c in cells]
        data, metadata = _files_digest(course, name), notebooks[0][1]
        fingerprint = digest_of(deciding, specimens, data, library_digest())
        return cls(name, course, tuple(cells), metadata, specimens, fingerprint, notes, data)

    def with_role(self, *roles: Role) -> list[Cell]:
        return [cell for cell in self.cells if cell.role in roles]

    @property
    def notebooks(self) -> dict[str, list[Cell]]:
        """The cells of each notebook, by its name."""
        names = dict.fromkeys(cell.notebook for cell in self.cells)
        return {name: [cell for cell in self.cells if cell.notebook == name] for name in names}

    @cached_property
    def files(self) -> dict[str, Path]:
        """What students get beside the notebooks, by its path within the assignment's folder."""
        return released_files(self.course, self.name)

    @cached_property
    def hidden_files(self) -> dict[str, Path]:
        """What only the tests may see, by the path at which they expect it."""
        return hidden_files(self.course, self.name)

    @property
    def max_score(self) -> float:
        return sum(cell.points for cell in self.cells)


def assignments_with_notebooks(course: Course) -> list[str]:
    """nbgrader passes over other folders, such as one of pictures that all assignments share."""
    return [name for name in course.assignment_names() if source_paths(course, name)]


def source_paths(course: Course, name: str) -> list[Path]:
    """The assignment's source notebooks, in the order of their names."""
    files = _not_ignored(course, course.source_folder(name))
    return [path for file, path in files.items() if "/" not in file and path.suffix == ".ipynb"]


def released_files(course: Course, name: str) -> dict[str, Path]:
    """As nbgrader chooses them, which leaves out notebooks in folders."""
    include = course.option("CourseDirectory", "include", ["*"])
    return {
        file: path
        for file, path in _not_ignored(course, course.source_folder(name)).items()
        if path.suffix != ".ipynb" and any(fnmatch(path.name, glob) for glob in include)
    }


def hidden_files(course: Course, name: str) -> dict[str, Path]:
    return files_in(course.hidden_folder(name))


def _files_digest(course: Course, name: str) -> str:
    folders = released_files(course, name), hidden_files(course, name)
    return digest_of([(list(files), _contents(files.values())) for files in folders])


def source_digest(course: Course, name: str) -> str:
    """A hash of all that `Assignment.load` reads."""
    paths = [
        *source_paths(course, name),
        *filter(None, source_notebook.header_and_footer(course)),
        source_notebook.autotest_templates(course, name),
        course.specimens(name),
        course.root / NBGRADER_CONFIG,
    ]
    named = name, [path.name for path in paths], course_seed(course)
    return digest_of(named, _contents(paths), _files_digest(course, name), library_digest())


@cache
def library_digest() -> str:
    """A mended reference or grader must regrade too.

    It covers the whole package: a list of the files that can change a grade would go stale.
    """
    return folder_digest(Path(__file__).parent.parent, skip=["_course", "__pycache__"])


def digest_of(*parts: object) -> str:
    return digest(repr(parts).encode())


def _load_notebook(
    course: Course, path: Path, files: dict[str, Path], notes: list[str]
) -> tuple[list[Cell], dict[str, Any]]:
    """Its cells and metadata. What is not released as it was written is added to `notes`."""
    source = source_notebook.read_source(course, path)
    nodes = source["cells"]
    check_toolbar(nodes, course.relative(path))
    as_written = [Cell.from_node(node) for node in nodes]
    check_markers(as_written, course.relative(path), source_notebook.unenforced(course))
    source_notebook.expand_autotests(course, path, source, files)
    for place, text in corrected(as_written).items():
        nodes[place]["source"] = text
        notes.append(f"{where(path.name, as_written, place)}: students see the points of the cells")
    seed, cells = course_seed(course), []
    for place, node in enumerate(nodes):
        whole = Cell.from_node(node)
        public = without_staff_text(whole)
        if public != whole.source:
            notes.append(
                f"{where(path.name, as_written, place)}: its text for staff is not released"
            )
        released = stripped(course, node | {"source": public})
        cell = Cell.from_node(released, path.stem)
        cells.append(
            cell if cell.role is Role.GIVEN else replace(cell, source=reseed(whole.source, seed))
        )
    return cells, source["metadata"]


def _not_ignored(course: Course, folder: Path) -> dict[str, Path]:
    ignore = course.option("CourseDirectory", "ignore", _IGNORED)
    return {
        file: path
        for file, path in files_in(folder).items()
        if not any(fnmatch(part, glob) for part in file.split("/") for glob in ignore)
    }


def _contents(paths: Iterable[Path]) -> list[str]:
    return [digest(p.read_bytes()) if p.is_file() else "" for p in paths]
