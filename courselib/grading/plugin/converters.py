"""nbgrader's autograde, generate_feedback and generate_assignment, done by the course's commands.

The usual seam, a list of preprocessors, comes too late: by then nbgrader has passed over a renamed
file, failed on a damaged one, or deleted the release. But a converter also builds a configurable
exporter before it touches anything, from the command line and from formgrader alike. Each class
here is such an exporter, and takes over its converter's loop.
"""

import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.converters import BaseConverter, NbGraderException

from courselib.course import Course, CourseError
from courselib.grading.gradebook import cells
from courselib.grading.gradebook.database import safeguarded
from courselib.grading.gradebook.results import open_gradebook
from courselib.grading.pipeline import refresh


def course_of(part: Any) -> Course:
    """The course that an app, a converter or a handler of nbgrader's works in."""
    return Course(Path(part.coursedir.root).resolve())


def run_command(course: Course, *arguments: str) -> str:
    """In a process of its own, since formgrader's is a web server that lives for days."""
    done = subprocess.run(
        [sys.executable, "-P", "-X", "utf8", "-m", "courselib.cli", *arguments],
        cwd=course.root,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        printed = (done.stdout + done.stderr).strip()
        raise CourseError(printed or f"`course {arguments[0]}` failed.")
    return done.stdout.rstrip()


class _Takeover(Exporter):
    def __init__(self, *, parent: BaseConverter, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        self.converter = parent
        self.course = course_of(parent)
        parent.convert_notebooks = self._convert_all

    def convert(self, name: str) -> None:
        raise NotImplementedError

    def run_command(self, *arguments: str) -> None:
        if printed := run_command(self.course, *arguments):
            self.converter.log.info("\n%s", printed)

    def _convert_all(self) -> None:
        names = sorted({Path(folder).name for folder in self.converter.assignments})
        try:
            for name in names:
                self.convert(name)
        except CourseError as error:
            self.converter.log.error("%s", error)
            raise NbGraderException(str(error)) from None


class Grader(_Takeover):
    def convert(self, name: str) -> None:
        options = ["--force"] if self.converter.force else []
        wanted, unwanted = self.converter.coursedir.student_id, self._excluded()
        if wanted != "*" or unwanted:
            ids = {folder.parent.name for folder in self.course.submitted.glob(f"*/{name}/")}
            chosen = sorted(id for id in ids - unwanted if fnmatchcase(id, wanted))
            if not chosen:
                return
            options += [f"--student={id}" for id in chosen]
        self.run_command("grade", *options, "--", name)

    def _excluded(self) -> set[str]:
        return set(self.converter.coursedir.student_id_exclude.split(",")) - {""}


class FeedbackWriter(_Takeover):
    def convert(self, name: str) -> None:
        for scorecard in refresh(self.course, name):
            if scorecard.outdated:
                self.converter.log.warning(
                    "No page for %s: %s.", scorecard.student, scorecard.review
                )
        self.converter.log.info("The feedback pages of %s are up to date.", name)


class Builder(_Takeover):
    def convert(self, name: str) -> None:
        self.run_command("build", "--", name)
        if not self.converter.no_database:
            with safeguarded(self.course), open_gradebook(self.course, name) as gradebook:
                cells.register(gradebook.db, gradebook.assignment)
