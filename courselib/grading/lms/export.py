"""Grades out: a CSV of our own, or the LMS's gradebook file filled in."""

from collections.abc import Sequence
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.files import write_atomically
from courselib.grading.gradebook import Scorecard, Status
from courselib.grading.intake.account import counted, some
from courselib.grading.intake.archive import printable
from courselib.grading.lms.columns import find_column
from courselib.grading.lms.fill import fill
from courselib.grading.roster.class_list import ClassList
from courselib.grading.roster.matching import Submitter
from courselib.grading.roster.students import Roster
from courselib.grading.settings import Settings
from courselib.grading.table import spreadsheet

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
    _refuse_to_overwrite(out, settings, into)
    roster = Roster.load(course, assignment, settings)
    if into is None:
        data, lines = _plain(scorecards)
        lines += roster.notices
    else:
        data, lines = _filled(course, assignment, scorecards, roster, settings, into, column)
    write_atomically(out, data)
    return "\n".join(map(printable, [f"Wrote {out}.", *lines]))


def _refuse_to_overwrite(out: Path, settings: Settings, into: Path | None) -> None:
    if out.is_dir():
        raise CourseError(f"{out} is a folder: give -o the name of a file, such as grades.csv.")
    if out.suffix.lower() in (".ipynb", ".zip", ".xlsx", ".db", ".toml", ".py"):
        raise CourseError(f"The export is a CSV file, so it cannot be called {out.name}.")
    rosters = [settings.roster, *(own.roster for own in settings.assignments.values())]
    for path in filter(None, [into, *rosters]):
        if out.exists() and path.exists() and out.samefile(path):
            raise CourseError(
                f"{out} is also an input, which stays as it is: give -o another name."
            )


def _plain(scorecards: Sequence[Scorecard]) -> tuple[bytes, list[str]]:
    rows = [[getattr(scorecard, column) for column in COLUMNS] for scorecard in scorecards]
    graded = sum(scorecard.status == Status.GRADED for scorecard in scorecards)
    lines = [f"{graded:,} of {counted(len(scorecards), 'student')} have a score."]
    for status in Status:
        who = [scorecard.student for scorecard in scorecards if scorecard.status == status]
        if who and status != Status.GRADED:
            lines.append(f"Left empty, {_in_words(status)}: {some(who, 30)}.")
    return spreadsheet([COLUMNS, *rows]), lines


def _filled(
    course: Course,
    assignment: str,
    scorecards: Sequence[Scorecard],
    roster: Roster,
    settings: Settings,
    into: Path,
    wanted: str | None,
) -> tuple[bytes, list[str]]:
    book = ClassList.read(into)
    others = [name for name in course.assignment_names() if name != assignment]
    column = find_column(book, assignment, others, wanted or settings.of(assignment).column)
    scores = {s.student: _score(s) for s in scorecards if s.status != Status.MISSING}
    # A grade outlives its folder in submitted/, and then only its id is known.
    known = {submitter.id: submitter for submitter in roster.submitters}
    submitters = [known.get(student) or Submitter(student) for student in scores]
    max_score = scorecards[0].max_score if scorecards else 0
    filled = fill(book, column, submitters, scores, max_score, settings.students)
    lines = filled.lines(max_score)
    late = {id for id, student in roster.students.items() if student.lateness.late}
    unpenalised = {s.student for s in scorecards if not s.late_penalty}
    if flagged := sorted(late.union(filled.late) & unpenalised & set(filled.written)):
        lines.append(f"Late, with no penalty applied: {some(flagged, 30)}.")
    return filled.data, lines + [
        notice for notice in roster.notices if notice not in filled.unmatched
    ]


def _score(scorecard: Scorecard) -> float | str:
    final = scorecard.status == Status.GRADED
    return scorecard.score if final and scorecard.score is not None else _in_words(scorecard.status)


def _in_words(status: Status) -> str:
    return status.replace("_", " ")
