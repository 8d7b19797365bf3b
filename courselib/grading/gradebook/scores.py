"""Where each student stands, worked out afresh from results, marks and the course file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from courselib.course import Course
from courselib.files import folder_digest
from courselib.grading.assignment import Role
from courselib.grading.gradebook.database import inert
from courselib.grading.gradebook.results import Book, StoredResult, open_graded_book
from courselib.grading.result import Problem, Written
from courselib.grading.roster.students import Roster, Student


class Status(StrEnum):
    GRADED = "graded"
    NEEDS_MARKING = "needs_marking"
    NEEDS_REVIEW = "needs_review"
    MISSING = "missing"


@dataclass(frozen=True)
class Mark:
    """The grade of one cell."""

    points: float
    score: float | None  # with extra credit; None until a person marks it
    by_hand: bool
    stale: bool  # the answer, or what it is worth, changed after a person marked it

    @property
    def settled(self) -> bool:
        return self.score is not None and not self.stale


@dataclass(frozen=True)
class Scorecard:
    """One student on one assignment. What is not known is None, never 0."""

    student: str
    name: str
    status: Status
    max_score: float
    auto_score: float | None = None  # the tests, with a marker's overrides
    manual_score: float | None = None
    late_penalty: float | None = None
    score: float | None = None
    review: str = ""  # why it could not be graded, for instructor and student
    outdated: bool = False  # `course grade` has yet to see this work with these tests
    late: str = ""
    remarks: tuple[str, ...] = ()  # for the instructor
    problems: tuple[Problem, ...] = ()
    written: tuple[Written, ...] = ()
    repairs: tuple[str, ...] = ()
    marks: dict[str, Mark] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)

    @property
    def note(self) -> str:
        parts = (self.review, *self.remarks, self.late)
        return "; ".join(part.rstrip(".") for part in parts if part)


def scorecards(course: Course, name: str) -> list[Scorecard]:
    """Everyone who handed in, is on the roster or has a result, in order of id."""
    with open_graded_book(course, name) as book:
        roster = Roster.load(course, name)
        return read_all(book, roster, submitted_digests(course, name, roster))


def submitted_digests(course: Course, name: str, roster: Roster) -> dict[str, str]:
    ids = (id for id, student in roster.students.items() if student.submitted)
    return {id: folder_digest(course.submitted / id / name) for id in ids}


def read_all(book: Book, roster: Roster, digests: Mapping[str, str]) -> list[Scorecard]:
    departed = set(book.students()) - set(map(inert, roster.students))
    ids = sorted({*roster.students, *departed})
    return [read(book, id, roster.students.get(id), digests.get(id)) for id in ids]


def read(book: Book, id: str, student: Student | None, files: str | None) -> Scorecard:
    """`files` is the hash of the submitted folder, or None if there is no such folder."""
    assignment, entry = book.assignment, book.entry(inert(id))
    scorecard = Scorecard(id, student.name if student else "", Status.MISSING, assignment.max_score)
    if entry is None and files is None:
        return scorecard
    scorecard = replace(
        scorecard,
        status=Status.NEEDS_REVIEW,
        late=student.lateness.note if student else "",
        remarks=() if files else ("the graded files are no longer in submitted/",),
    )
    if entry is None:
        reason = "not graded yet"
    elif files not in (None, entry.inputs.files):
        reason = "the submission changed after it was graded"
    elif book.edits_since(entry.inputs.fingerprint):
        reason = "the assignment changed after this was graded"
    else:
        return _with_scores(scorecard, book, entry, student)
    return replace(
        scorecard, outdated=True, review=f"{reason}: run `course grade {assignment.name}`"
    )


def _with_scores(
    scorecard: Scorecard, book: Book, entry: StoredResult, student: Student | None
) -> Scorecard:
    result, marks = entry.result, _marks(book, entry)
    waiting = [id for id, mark in marks.items() if not mark.settled]
    if result.review and (waiting or not marks):
        return replace(scorecard, review=result.review, repairs=result.repairs)

    tests = {cell.id for cell in book.assignment.with_role(Role.TEST)}
    auto = _total(mark for id, mark in marks.items() if id in tests)
    manual = _total(mark for id, mark in marks.items() if id not in tests)
    earned = (auto or 0) + (manual or 0)
    # A penalty never exceeds the score, so while marks are to come it is given in full.
    basis = scorecard.max_score if waiting else earned
    penalty = round(student.lateness.penalty(basis, scorecard.max_score), 6) if student else 0.0
    return replace(
        scorecard,
        status=Status.NEEDS_MARKING if waiting else Status.GRADED,
        auto_score=auto,
        manual_score=manual,
        late_penalty=penalty,
        score=None if waiting else round(max(0.0, earned - penalty), 6),
        remarks=scorecard.remarks + _remarks(marks, result.review),
        problems=result.problems,
        written=result.written,
        repairs=result.repairs,
        marks=marks,
        comments=_comments(book, entry),
    )


def _remarks(marks: dict[str, Mark], review: str | None) -> tuple[str, ...]:
    lists = {
        "to mark": [id for id, mark in marks.items() if mark.score is None],
        "changed since it was marked": [id for id, mark in marks.items() if mark.stale],
        "marked by hand": [review] if review else [],
    }
    return tuple(f"{label}: {', '.join(items)}" for label, items in lists.items() if items)


def _total(marks: Iterable[Mark]) -> float | None:
    scores = [mark.score for mark in marks]
    known = [score for score in scores if score is not None]
    return round(sum(known, 0.0), 6) if len(known) == len(scores) else None


def _marks(book: Book, entry: StoredResult) -> dict[str, Mark]:
    query = "SELECT c.name, g.* FROM grade g JOIN base_cell c ON c.id = g.cell_id"
    rows = book.db.execute(f"{query} WHERE g.notebook_id = ?", [entry.submission])
    grades = {row["name"]: row for row in rows}
    marks = {}
    for cell in book.assignment.with_role(Role.TEST, Role.WRITTEN, Role.TASK):
        if (grade := grades.get(cell.id)) is None:
            marks[cell.id] = Mark(cell.points, None, by_hand=False, stale=False)
            continue
        by_hand = grade["manual_score"] is not None
        score = grade["manual_score"] if by_hand else grade["auto_score"]
        if score is not None:
            score += grade["extra_credit"] or 0
        stale = by_hand and bool(grade["needs_manual_grade"])
        marks[cell.id] = Mark(cell.points, score, by_hand, stale)
    return marks


def _comments(book: Book, entry: StoredResult) -> dict[str, str]:
    rows = book.db.execute(
        """SELECT c.name, m.manual_comment FROM comment m JOIN base_cell c ON c.id = m.cell_id
        WHERE m.notebook_id = ? AND trim(m.manual_comment) != '' ORDER BY c.name""",
        [entry.submission],
    )
    return dict(rows.fetchall())
