"""Finds solutions in the files that are about to reach students."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from courselib.course import Course, CourseError
from courselib.grading.assignment import Assignment
from courselib.grading.source.source_notebook import delimiters
from courselib.notebook.cells import Cell, Role
from courselib.notebook.markers import MARKERS, REGIONS
from courselib.notebook.writing import nodes_in
from courselib.working_copies import files_in

_STAFF_NAME = re.compile(
    r"(?<![a-z])(solutions?|solns?|sols|answers?|answerkey|rubrics?|instructors?)(?![a-z])"
)
_TELLING = 30  # characters; less may stand in any file by chance


class Secrets:
    """What the assignments keep from students, to be looked for in other files."""

    def __init__(self, course: Course, assignments: Sequence[Assignment]) -> None:
        usual = {region.begin for region in REGIONS}
        own = {delimiter for delimiter, marker in delimiters(course).items() if marker in usual}
        self.markers = [marker.encode() for marker in usual | own]
        self.passages = [passage for each in assignments for passage in _passages(each)]

    def found_in(self, name: str, data: bytes, *, quotes: bool = True) -> bool:
        """Whether it has a marker or, with `quotes`, all that one cell keeps from students."""
        if name.endswith(".ipynb"):
            with suppress(ValueError):
                data = "\n".join(node["source"] for node in nodes_in(data)).encode()
        if any(marker in data for marker in self.markers):
            return True
        return quotes and any(all(line in data for line in lines) for lines in self.passages)


def has_staff_name(name: str) -> bool:
    return bool(_STAFF_NAME.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def check_files(assignment: Assignment) -> list[str]:
    """Refuse a file beside the notebooks that holds a solution. Return notes on doubtful ones."""
    course, secrets = assignment.course, Secrets(assignment.course, [assignment])
    hidden = course.relative(course.hidden_folder(assignment.name))
    released = "\n".join(cell.starter for cell in assignment.cells)
    tests = "\n".join(cell.source for cell in assignment.with_role(Role.TEST))
    notes = []
    for name, path, data in _candidates(assignment):
        wanted = _mentions(released, name)
        if secrets.found_in(name, data):
            cause = "holds a solution or a hidden test"
        elif not wanted and (has_staff_name(name) or _defines_an_answer(assignment, data)):
            cause = "looks like a solution, no released cell names it"
        else:
            if not wanted and _mentions(tests, name):
                notes.append(
                    f"only hidden tests name {name}; in {hidden}/ students would not get it"
                )
            continue
        raise CourseError(
            f"{course.relative(path)} {cause}, and it would be released to students: move it out "
            f"of that folder (to {hidden}/, if the tests need it)."
        )
    return notes


def _candidates(assignment: Assignment) -> Iterator[tuple[str, Path, bytes]]:
    """The files beside the notebooks, and notebooks with no answer cell, which go out whole."""
    course, notebooks = assignment.course, assignment.notebooks
    for name, path in assignment.files.items():
        yield name, path, path.read_bytes()
    for name, cells in notebooks.items():
        if len(notebooks) > 1 and all(cell.role is Role.GIVEN for cell in cells):
            text = "\n".join(cell.starter for cell in cells)
            yield name, course.source(assignment.name, name), text.encode()
    # nbgrader's exchange hands out the whole release folder, whoever put a file there.
    for name, path in files_in(course.release_folder(assignment.name)).items():
        if name not in assignment.files and name.removesuffix(".ipynb") not in notebooks:
            yield name, path, path.read_bytes()


def _passages(assignment: Assignment) -> Iterator[list[bytes]]:
    released = "\n".join(cell.starter for cell in assignment.cells)
    texts = [cell.source for cell in assignment.cells if cell.role is not Role.GIVEN]
    for text in (*texts, assignment.specimens):
        lines = (line.strip() for line in text.split("\n"))
        kept = [line for line in lines if line not in released and not _says_nothing(line)]
        if sum(map(len, kept)) >= _TELLING:
            yield [line.encode() for line in kept]


def _says_nothing(line: str) -> bool:
    return any(marker in line for marker in MARKERS) or line.startswith(("#", "import ", "from "))


def _mentions(text: str, name: str) -> bool:
    """By its name, by its folder, or as a module."""
    path = PurePosixPath(name)
    folders = "|".join(rf"{re.escape(folder)}[/\"']" for folder in path.parts[:-1]) or r"\Z."
    module = "|".join(map(re.escape, (path.stem, *path.parts[:-1])))
    imported = rf"^\s*(?:from|import)\b.*\b(?:{module})\b"
    return bool(
        path.name in text
        or re.search(rf"\b(?:{folders})", text)
        or (path.suffix == ".py" and re.search(imported, text, re.MULTILINE))
    )


def _defines_an_answer(assignment: Assignment, data: bytes) -> bool:
    def functions(cell: Cell) -> list[str]:
        return re.findall(r"^def +(\w+)", cell.source, re.MULTILINE)

    asked = {f for cell in assignment.with_role(Role.ANSWER) for f in functions(cell)} - {"main"}
    defined = {each.decode() for each in re.findall(rb"^def +(\w+)", data, re.MULTILINE)}
    return bool(asked & defined)
