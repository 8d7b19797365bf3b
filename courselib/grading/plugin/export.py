"""`nbgrader export`, with its usual columns."""

from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from courselib.course import Course, CourseError
from courselib.files import write_atomically
from courselib.grading.gradebook import Scorecard
from courselib.grading.gradebook.database import inert
from courselib.grading.pipeline import refresh
from courselib.grading.table import spreadsheet

COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
)


class Export(ExportPlugin):
    """Unlike nbgrader's own, it leaves an unknown score empty, and ids and names stay text."""

    def export(self, gradebook: Gradebook) -> None:
        course = Course(Path(self.parent.coursedir.root).resolve())
        wanted = [str(name) for name in self.assignment]
        names = [a.name for a in gradebook.assignments if a.num_submissions]
        try:
            graded = {name: refresh(course, name) for name in names if name in (wanted or names)}
        except CourseError as error:
            raise SystemExit(str(error)) from None
        gradebook.db.expire_all()
        rows = [row for name, each in graded.items() for row in self._rows(gradebook, name, each)]
        path = Path(self.to or "grades.csv")
        write_atomically(path, spreadsheet([COLUMNS, *rows]))
        self.log.info("Exported grades to %s", path)

    def _rows(self, gradebook: Gradebook, name: str, scorecards: list[Scorecard]) -> list[list]:
        assignment = gradebook.find_assignment(name)
        people = {student.id: student for student in gradebook.students}
        times = {s.student_id: s.timestamp for s in assignment.submissions}
        wanted = {str(student) for student in self.student}
        rows = []
        for s in scorecards:
            if wanted and s.student not in wanted:
                continue
            person = people.get(inert(s.student))
            who = [person.last_name, person.first_name, person.email] if person else [None] * 3
            when = [str(time or "") for time in (assignment.duedate, times.get(inert(s.student)))]
            raw = None if s.score is None else s.score + (s.late_penalty or 0)
            rows.append([name, *when, s.student, *who, raw, s.late_penalty, s.score, s.max_score])
        return rows
