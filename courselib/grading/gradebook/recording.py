"""Writing results. Nothing here changes a mark or a comment that a person entered."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC

from courselib.files import digest
from courselib.grading.assignment import Assignment, Cell, Role
from courselib.grading.gradebook import grades, log
from courselib.grading.gradebook.cells import add_submission
from courselib.grading.gradebook.database import inert, transaction, update
from courselib.grading.gradebook.results import (
    SUBMITTED_NOTEBOOKS,
    Gradebook,
    Inputs,
    StoredResult,
    encode,
)
from courselib.grading.gradebook.scores import LATE_PENALTY, Scorecard
from courselib.grading.result import Result
from courselib.grading.roster.students import Roster


@dataclass(frozen=True)
class _AutoGrade:
    cell: Cell
    score: float | None  # None leaves it to a person
    answer: str  # a hash of what a marker would be judging
    comment: str | None = None


def record(
    gradebook: Gradebook, student: str, inputs: Inputs, result: Result, members: Iterable[str] = ()
) -> None:
    """Store one result, its grades and its line in the log: all of them or none.

    `members` are those whose work this stands for. It takes over any marks on their earlier work.
    """
    db, student = gradebook.db, inert(student)
    with transaction(db):
        before = gradebook.stored(student)
        submitted = add_submission(db, gradebook.assignment, student)
        for member in members if before is None else ():
            _take_over_marks(gradebook, student, member)
        old = grades.of_student(gradebook, student)
        for new in _auto_grades(gradebook.assignment, inputs, result):
            _save(db, old[new.cell.id], new)
        db.execute(
            "REPLACE INTO courselib_result VALUES (?, ?, ?, ?, ?, ?)",
            [submitted, *vars(inputs).values(), encode(result)],
        )
        _log(gradebook, student, before, StoredResult(inputs, result))


def record_roster(gradebook: Gradebook, roster: Roster, scorecards: Iterable[Scorecard]) -> None:
    """Copy names, times and late penalties to where nbgrader looks for them."""
    db, name = gradebook.db, gradebook.assignment.name
    with transaction(db):
        for scorecard in scorecards:
            id, student = inert(scorecard.student), roster.students.get(scorecard.student)
            if student is None or not student.submitted or student.graded_as != student.id:
                continue
            notebooks = db.execute(
                f"""SELECT n.id, n.assignment_id, n.late_submission_penalty AS penalty
                {SUBMITTED_NOTEBOOKS} WHERE a.name = ? AND s.student_id = ? ORDER BY b.name""",
                [name, id],
            ).fetchall()
            if not notebooks:
                continue
            if student.name:
                last, first = split_name(inert(student.name))
                update(db, "student", id, last_name=last, first_name=first)
            time = student.time and f"{student.time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f}"
            update(db, "submitted_assignment", notebooks[0]["assignment_id"], timestamp=time)
            penalties = [row["penalty"] for row in notebooks if row["penalty"] is not None]
            old, new = sum(penalties) if penalties else None, scorecard.late_penalty
            if new is not None and new != (old or 0):
                for row in notebooks:  # nbgrader adds them up
                    share = new if row is notebooks[0] else None
                    update(db, "submitted_notebook", row["id"], late_submission_penalty=share)
                change = log.Change(id, LATE_PENALTY, old, new, scorecard.late or "on time")
                log.add(db, name, change, announce=old is not None)


def split_name(name: str) -> tuple[str, str]:
    """Formgrader wants a family name and a given name, and only joins them again."""
    last, comma, first = name.partition(",")
    if not comma:
        first, _, last = name.rpartition(" ")
    return last.strip(), first.strip()


def _take_over_marks(gradebook: Gradebook, student: str, member: str) -> None:
    db, own = gradebook.db, grades.of_student(gradebook, student)
    for id, theirs in grades.of_student(gradebook, member).items():
        mine = own[id]
        if theirs.manual is None or mine.manual is not None:
            continue
        notebook = mine.submitted_notebook
        moved = replace(theirs, id=mine.id, comment_id=mine.comment_id, submitted_notebook=notebook)
        with log.attributed(db, theirs.marker, f"marked on the group's work as {member} sent it"):
            grades.save_mark(db, moved)
        db.execute(
            "REPLACE INTO courselib_answer VALUES (?, ?, ?, ?)",
            [notebook, theirs.cell, theirs.answer or "", theirs.marked_answer],
        )


def _auto_grades(assignment: Assignment, inputs: Inputs, result: Result) -> Iterator[_AutoGrade]:
    problems = {problem.id: problem for problem in result.problems}
    written = {answer.id: answer for answer in result.written}
    for cell in assignment.with_role(*grades.GRADED_ROLES):
        score, text, comment = (None if cell.points else 0.0), inputs.files, None
        if problem := problems.get(cell.id):
            score, text = problem.earned, problem.code
        elif cell.role is Role.WRITTEN and (answer := written.get(cell.id)):
            text = answer.text.strip() + answer.pictures
            if not answer.answered:
                score, comment = 0.0, "No response."
        yield _AutoGrade(cell, score, digest(ascii((text.strip(), cell.points)).encode()), comment)


def _save(db: sqlite3.Connection, old: grades.Grade, new: _AutoGrade) -> None:
    if old.manual is None:
        marked, waiting = None, new.score is None
    else:
        # A mark from before our first result, as in nbgrader's own gradebook, is on this answer.
        marked = old.marked_answer if old.stale else (old.answer or new.answer)
        waiting = marked != new.answer
    update(db, "grade", old.id, auto_score=new.score, needs_manual_grade=waiting)
    db.execute(
        "REPLACE INTO courselib_answer VALUES (?, ?, ?, ?)",
        [old.submitted_notebook, new.cell.grade_id, new.answer, marked],
    )
    db.execute("UPDATE comment SET auto_comment = ? WHERE id = ?", [new.comment, old.comment_id])


def _log(
    gradebook: Gradebook, student: str, before: StoredResult | None, after: StoredResult
) -> None:
    old, new = (before.result if before else Result(review="new")), after.result
    moves = [] if old.review or new.review else _moves(old, new)
    if before is None:
        cause = "first graded"
    elif moves or old.auto_score != new.auto_score:
        cause = "; ".join(_causes(gradebook, before, after))
    else:
        return
    if detail := new.review or ", ".join(moves):
        cause += f" ({detail.rstrip('.')})"
    change = log.Change(student, "automatic score", old.auto_score, new.auto_score, cause)
    log.add(gradebook.db, gradebook.assignment.name, change, announce=before is not None)


def _moves(old: Result, new: Result) -> list[str]:
    was, now = ({problem.id: problem.earned for problem in r.problems} for r in (old, new))
    pairs = {id: (was.get(id, 0), now.get(id, 0)) for id in now | was}
    return [f"{id}: {a:g} to {b:g}" for id, (a, b) in pairs.items() if a != b]


def _causes(gradebook: Gradebook, before: StoredResult, after: StoredResult) -> list[str]:
    old, new = before.inputs, after.inputs
    causes = ["resubmitted"] if old.files != new.files else []
    causes += gradebook.edits_since(old.fingerprint)
    if old.limits != new.limits:
        causes.append("limits changed")
    if old.confined != new.confined:
        causes.append(f"graded {'with' if new.confined else 'without'} confinement")
    if not causes and old.fingerprint != new.fingerprint:
        causes.append("courselib or the assignment's text changed")
    return causes or ["graded again"]
