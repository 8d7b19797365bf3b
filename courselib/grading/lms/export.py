"""Grades out: a CSV of our own, or a file for the LMS to import."""

from collections.abc import Sequence
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.files import printable, write_output
from courselib.grading.gradebook import Scorecard, Status
from courselib.grading.lms.columns import find_column
from courselib.grading.lms.upload import make_upload
from courselib.grading.roster.class_list import ClassList
from courselib.grading.roster.student import Student
from courselib.grading.roster.students import Roster
from courselib.grading.settings import Settings
from courselib.grading.table import spreadsheet
from courselib.grading.wording import counted, some

COLUMNS = (
    *("student", "auto_score", "manual_score", "late_penalty"),
    *("score", "max_score", "status", "note"),
)


def export(
    course: Course,
    assignment: str,
    scorecards: Sequence[Scorecard],
    out: Path,
    into: Path | None = None,
    column: str | None = None,
) -> str:
    """Write `out`, and return what the instructor should know of it."""
    settings = Settings.load(course)
    _check_name(out, settings, into)
    roster = Roster.load(course, assignment, settings)
    if into is None:
        data, lines = _own_table(scorecards, roster)
        lines += roster.notices
    else:
        class_list = ClassList.read(into)
        others = [name for name in course.assignment_names() if name != assignment]
        found = find_column(
            class_list, assignment, others, column or settings.of(assignment).column
        )
        upload = make_upload(class_list, found, scorecards, roster, settings.students)
        notices = dict.fromkeys([*class_list.encoding_notices(), *roster.notices])
        data, lines = upload.data(), upload.lines()
        lines += [notice for notice in notices if notice not in upload.unmatched]
    write_output(
        course, out, data, lambda old: old.startswith(",".join(COLUMNS).encode() + b"\r\n")
    )
    return "\n".join(map(printable, [f"Wrote {out}.", *lines]))


def _check_name(out: Path, settings: Settings, into: Path | None) -> None:
    if out.suffix.lower() in (".ipynb", ".zip", ".xlsx", ".db", ".toml", ".py"):
        raise CourseError(f"The export is a CSV file, so it cannot be called {out.name}.")
    rosters = [settings.roster, *(own.roster for own in settings.assignments.values())]
    for path in filter(None, [into, *rosters]):
        if out.exists() and path.exists() and out.samefile(path):
            raise CourseError(
                f"{out} is also an input, which stays as it is: give -o another name."
            )


def _own_table(scorecards: Sequence[Scorecard], roster: Roster) -> tuple[bytes, list[str]]:
    """A group's own folder is no student, and may bear the number of one."""
    students = {s.student: roster.students.get(s.student) or Student(s.student) for s in scorecards}
    folders = {id for id, student in students.items() if student.is_group}
    scorecards = [each for each in scorecards if each.student not in folders]
    ids = {
        id: s.identity.id for id, s in students.items() if s.identity and s.identity.id in folders
    }
    rows = [
        [ids.get(each.student, each.student), *(getattr(each, name) for name in COLUMNS[1:])]
        for each in scorecards
    ]
    graded = sum(scorecard.status == Status.GRADED for scorecard in scorecards)
    lines = [f"{graded:,} of {counted(len(scorecards), 'student')} have a score."]
    for status in Status:
        who = [scorecard.student for scorecard in scorecards if scorecard.status == status]
        if who and status != Status.GRADED:
            lines.append(f"Left empty, {status.replace('_', ' ')}: {some(who, 30)}.")
    return spreadsheet([COLUMNS, *rows]), lines
