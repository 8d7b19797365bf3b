"""`nbgrader export`, with its usual columns."""

from datetime import UTC
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from courselib.course import Course, CourseError
from courselib.files import write_output
from courselib.grading.gradebook.database import inert, refuse_if_lost
from courselib.grading.pipeline import refresh
from courselib.grading.plugin.converters import course_of
from courselib.grading.settings import Settings
from courselib.grading.table import spreadsheet

COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
)


class Export(ExportPlugin):
    """Unlike nbgrader's own, it leaves an unknown score empty, and ids and names stay text."""

    def export(self, gradebook: Gradebook) -> None:
        course = course_of(self.parent)
        wanted = [str(name) for name in self.assignment]
        names = [a.name for a in gradebook.assignments if a.num_submissions]
        path = Path(self.to or "grades.csv")
        try:
            refuse_if_lost(course)
            chosen = (name for name in names if name in (wanted or names))
            rows = [row for name in chosen for row in self._rows(gradebook, course, name)]
            write_output(course, path, spreadsheet([COLUMNS, *rows]), _is_an_export)
        except (CourseError, OSError) as error:
            raise SystemExit(str(error)) from None
        self.log.info("Exported grades to %s", path)

    def _rows(self, gradebook: Gradebook, course: Course, name: str) -> list[list]:
        scorecards = [each for each in refresh(course, name) if not each.is_group]
        gradebook.db.expire_all()
        assignment = gradebook.find_assignment(name)
        due = Settings.load(course).of(name).due
        duedate = due.astimezone(UTC).replace(tzinfo=None) if due else assignment.duedate
        people = {student.id: student for student in gradebook.students}
        times = {s.student_id: s.timestamp for s in assignment.submissions}
        wanted = {str(student) for student in self.student}
        rows = []
        for s in scorecards:
            if wanted and s.student not in wanted:
                continue
            person = people.get(inert(s.student))
            who = [person.last_name, person.first_name, person.email] if person else [None] * 3
            when = [str(time or "") for time in (duedate, times.get(inert(s.graded_as)))]
            raw = None if s.score is None else s.score + (s.late_penalty or 0)
            rows.append([name, *when, s.student, *who, raw, s.late_penalty, s.score, s.max_score])
        return rows


def _is_an_export(old: bytes) -> bool:
    return ",".join(COLUMNS).encode() in old[:200]
