"""The lectures and assignments that students get, after a search for what they must not."""

from collections.abc import Sequence

from courselib.course import Course, CourseError
from courselib.grading.assignment import Assignment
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
    _refuse_solutions(course, Secrets(assignments))
    lectures = lecture_files(course).items()
    return contents | {f"lectures/{name}": path.read_bytes() for name, path in lectures}


def left_out(course: Course) -> list[str]:
    return sorted(files_in(course.lectures).keys() - lecture_files(course).keys())


def _refuse_solutions(course: Course, secrets: Secrets) -> None:
    """Among all the files, since one link would be enough to hand out a stray."""
    staff = [*course.solutions.glob("*.py"), *course.solutions.glob("*/*.ipynb")]
    copies = {path.read_bytes() for path in staff} - {b""}
    for name, path in files_in(course.lectures).items():
        data = path.read_bytes()
        # A lecture may well work through the same lines as a model answer.
        if data in copies or secrets.found_in(name, data, quotes=path.suffix != ".ipynb"):
            raise CourseError(
                f"{course.relative(path)} holds a solution or a hidden test, so nothing was "
                "written: move it out of that folder."
            )
