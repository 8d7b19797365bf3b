"""Each student's scorecard, worked out afresh from results, marks and the course file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from courselib.course import Course
from courselib.files import folder_digest
from courselib.grading.assignment import Role
from courselib.grading.gradebook import excusals, grades, rubrics
from courselib.grading.gradebook.database import inert
from courselib.grading.gradebook.results import SUBMITTED_NOTEBOOKS, Gradebook, open_graded
from courselib.grading.result import Problem, Result, Written
from courselib.grading.roster.students import Roster, Student
from courselib.grading.rubric import Rubric, RubricItem

LATE_PENALTY = "late penalty"  # its name in the log


class Status(StrEnum):
    GRADED = "graded"
    NEEDS_MARKING = "needs_marking"
    NEEDS_REVIEW = "needs_review"
    MISSING = "missing"
    EXCUSED = "excused"


@dataclass(frozen=True)
class Mark:
    """The grade of one cell."""

    points: float
    score: float | None  # with extra credit; None until a person marks it
    by_hand: bool
    stale: bool  # the answer, or what it is worth, changed after a person marked it
    extra_credit: float = 0.0  # with whatever a marker gave above the cell's points
    items: tuple[RubricItem, ...] = ()  # of its rubric, that apply
    deducts: bool = False  # they count from the cell's points, and not from 0
    reason: str = ""  # for overriding a test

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
    missing_packages: tuple[str, ...] = ()
    excusal: str = ""  # the reason, for the instructor
    group: str = ""
    is_group: bool = False  # the folder of a group, which is no student
    graded_as: str = ""  # whose submission counts; by default their own

    def __post_init__(self) -> None:
        object.__setattr__(self, "graded_as", self.graded_as or self.student)

    @property
    def extra_credit(self) -> float:
        return round(sum(mark.extra_credit for mark in self.marks.values()), 6)

    @property
    def note(self) -> str:
        extra = f"includes {self.extra_credit:g} extra credit" if self.extra_credit else ""
        parts = (self.excusal, self.review, *self.remarks, extra, self.late)
        return "; ".join(part.rstrip(".") for part in parts if part)


def scorecards(course: Course, name: str) -> list[Scorecard]:
    """Everyone who handed in, is on the roster or has a result, in order of id."""
    with open_graded(course, name) as gradebook:
        return read_all(gradebook, Roster.load(course, name))


def submitted_digests(course: Course, name: str, roster: Roster) -> dict[str, str]:
    """A hash of each submission that counts: of a group's, only one does."""
    ids = (id for id, each in roster.students.items() if each.submitted and each.graded_as == id)
    return {id: folder_digest(course.submitted / id / name) for id in ids}


def everyone(gradebook: Gradebook, roster: Roster) -> dict[str, Student]:
    """The roster, and those who have a result though their folder has gone."""
    departed = set(gradebook.students()) - set(map(inert, {*roster.students, *roster.withdrawn}))
    return roster.students | {id: Student(id, submitted=False) for id in departed}


def read_all(
    gradebook: Gradebook, roster: Roster, digests: Mapping[str, str] | None = None
) -> list[Scorecard]:
    assignment, in_use = gradebook.assignment, rubrics.read_all(gradebook)
    digests = digests or submitted_digests(assignment.course, assignment.name, roster)
    return [
        _blank(gradebook, each)
        if id in roster.withdrawn
        else read(gradebook, each, digests, in_use)
        for id, each in sorted(everyone(gradebook, roster).items())
    ]


def read(
    gradebook: Gradebook, student: Student, digests: Mapping[str, str], in_use: Mapping[str, Rubric]
) -> Scorecard:
    assignment, stored = gradebook.assignment, gradebook.stored(student.graded_as)
    files = digests.get(student.graded_as)
    scorecard = _blank(gradebook, student)
    if scorecard.status is Status.EXCUSED or (stored is None and files is None):
        return scorecard
    scorecard = replace(scorecard, status=Status.NEEDS_REVIEW, late=student.lateness.note)
    if files is None:
        folder = assignment.course.relative(assignment.course.submitted)
        scorecard = replace(scorecard, remarks=(f"the graded files are no longer in {folder}/",))
    if stored is None:
        reason = "not graded yet"
    elif files not in (None, stored.inputs.files):
        reason = "the submission changed after it was graded"
    elif gradebook.edits_since(stored.inputs.fingerprint):
        reason = "the assignment changed after this was graded"
    else:
        marks = _marks(gradebook, student.graded_as, in_use)
        return _with_scores(scorecard, gradebook, stored.result, marks, student)
    return replace(
        scorecard, outdated=True, review=f"{reason}: run `course grade {assignment.name}`"
    )


def _blank(gradebook: Gradebook, student: Student) -> Scorecard:
    excusal = excusals.reason(gradebook, student.id)
    return Scorecard(
        student.id,
        student.name or _name_in_gradebook(gradebook, student.id),
        Status.EXCUSED if excusal else Status.MISSING,
        gradebook.assignment.max_score,
        excusal=excusal,
        group=student.group,
        is_group=student.is_group,
        graded_as=student.graded_as,
    )


def _with_scores(
    scorecard: Scorecard,
    gradebook: Gradebook,
    result: Result,
    marks: dict[str, Mark],
    student: Student,
) -> Scorecard:
    waiting = [id for id, mark in marks.items() if not mark.settled]
    scorecard = replace(scorecard, repairs=result.repairs)
    if result.review and (waiting or not any(mark.by_hand for mark in marks.values())):
        return replace(scorecard, review=result.review, missing_packages=result.missing_packages)

    tests = {cell.id for cell in gradebook.assignment.with_role(Role.TEST)}
    auto = _total(mark for id, mark in marks.items() if id in tests)
    manual = _total(mark for id, mark in marks.items() if id not in tests)
    earned = (auto or 0) + (manual or 0)
    # A penalty never exceeds the score, so while marks are to come it is given in full.
    basis = scorecard.max_score if waiting else earned
    penalty = round(student.lateness.penalty(basis, scorecard.max_score), 6)
    if student.lateness.late and not student.lateness.percent:
        penalty = _nbgraders_penalty(gradebook, student.graded_as)
    scorecard = replace(
        scorecard,
        status=Status.NEEDS_MARKING if waiting else Status.GRADED,
        auto_score=auto,
        manual_score=manual,
        late_penalty=penalty,
        score=None if waiting else round(max(0.0, earned - penalty), 6),
        remarks=scorecard.remarks + _remarks(marks, result.review),
        problems=result.problems,
        written=result.written,
        marks=marks,
        comments=_comments(gradebook, student.graded_as),
    )
    if doubt := student.lateness.doubt:
        withheld = replace(scorecard, late_penalty=None, score=None)
        return replace(withheld, status=Status.NEEDS_REVIEW, review=doubt)
    return scorecard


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


def _marks(gradebook: Gradebook, student: str, in_use: Mapping[str, Rubric]) -> dict[str, Mark]:
    found, marks = grades.of_student(gradebook, student), {}
    for cell in gradebook.assignment.with_role(*grades.GRADED_ROLES):
        grade, rubric = found.get(cell.id), in_use.get(cell.id, Rubric())
        if grade is None or grade.score is None:
            marks[cell.id] = Mark(cell.points, None, by_hand=False, stale=False)
            continue
        marks[cell.id] = Mark(
            cell.points,
            grade.score + grade.extra_credit,
            by_hand=grade.manual is not None,
            stale=grade.stale,
            extra_credit=grade.extra_credit + max(0.0, grade.score - cell.points),
            items=rubric.applied(grade.items),
            deducts=rubric.deducts,
            reason=grade.comment if cell.role is Role.TEST else "",
        )
    return marks


_THEIRS = "WHERE a.name = :name AND s.student_id = :student"


def _comments(gradebook: Gradebook, student: str) -> dict[str, str]:
    rows = gradebook.db.execute(
        f"""SELECT b.name, c.name, m.manual_comment {SUBMITTED_NOTEBOOKS}
        JOIN comment m ON m.notebook_id = n.id
        JOIN base_cell c ON c.id = m.cell_id {_THEIRS} AND trim(m.manual_comment) != ''""",
        {"name": gradebook.assignment.name, "student": inert(student)},
    )
    texts = {(notebook, grade_id): text for notebook, grade_id, text in rows}
    cells = gradebook.assignment.cells if texts else ()
    return {c.id: texts[c.notebook, c.grade_id] for c in cells if (c.notebook, c.grade_id) in texts}


def _nbgraders_penalty(gradebook: Gradebook, student: str) -> float:
    """A penalty that is in the gradebook, though we never put one there."""
    [(penalty,)] = gradebook.db.execute(
        f"""SELECT total(n.late_submission_penalty) {SUBMITTED_NOTEBOOKS} {_THEIRS}
        AND CASE WHEN n.late_submission_penalty THEN NOT EXISTS (
            SELECT 1 FROM courselib_log
            WHERE assignment = a.name AND student = s.student_id AND what = :what
        ) END""",
        {"name": gradebook.assignment.name, "student": inert(student), "what": LATE_PENALTY},
    )
    return penalty


def _name_in_gradebook(gradebook: Gradebook, student: str) -> str:
    query = "SELECT first_name, last_name FROM student WHERE id = ?"
    return " ".join(filter(None, gradebook.db.execute(query, [inert(student)]).fetchone() or ()))
