"""The lectures and assignments that students get, after a search for what they must not."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.grading.assignment import Assignment, assignments_with_notebooks
from courselib.grading.build.leaks import Secrets
from courselib.grading.build.release import current_release
from courselib.grading.source.seed import draw_seed
from courselib.publishing.handout.lecture_files import lecture_files
from courselib.working_copies import ORIGINALS, files_in


def material(course: Course, names: Sequence[str]) -> dict[str, bytes]:
    """By their paths in a handout."""
    draw_seed(course)
    assignments = [Assignment.load(course, name) for name in names]
    contents = {
        f"{ORIGINALS.as_posix()}/{assignment.name}/{file}": data
        for assignment in assignments
        for file, data in current_release(assignment).items()
    }
    # Among all the files, since one link would be enough to hand out a stray.
    refuse_solutions(course, files_in(course.lectures).values())
    lectures = lecture_files(course).items()
    return contents | {f"lectures/{name}": path.read_bytes() for name, path in lectures}


def left_out(course: Course) -> list[str]:
    return sorted(files_in(course.lectures).keys() - lecture_files(course).keys())


def refuse_solutions(course: Course, paths: Iterable[Path]) -> None:
    """Those of any assignment, also of one that goes out later."""
    assignments = []
    for name in assignments_with_notebooks(course):
        with suppress(CourseError):  # a draft must not hold up the others
            assignments.append(Assignment.load(course, name))
    secrets = Secrets(course, assignments)
    staff = [*course.solutions.glob("*.py"), *course.solutions.glob("*/*.ipynb")]
    copies = {path.read_bytes() for path in staff} - {b""}
    for path in paths:
        data = path.read_bytes()
        # A lecture may well work through the same lines as a model answer.
        if data in copies or secrets.found_in(path.name, data, quotes=path.suffix != ".ipynb"):
            raise CourseError(
                f"{course.relative(path)} holds a solution or a hidden test, so nothing was "
                "written: move it out of that folder."
            )
