"""Writing results. Nothing here changes a mark or a comment that a person entered."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC

from courselib.grading.assignment import Role
from courselib.grading.gradebook import log
from courselib.grading.gradebook.cells import add_grades
from courselib.grading.gradebook.database import find_or_add, inert, transaction
from courselib.grading.gradebook.results import Book, Inputs, StoredResult, encode
from courselib.grading.gradebook.scores import Scorecard
from courselib.grading.result import Result
from courselib.grading.roster.students import Roster


@dataclass(frozen=True)
class _Outcome:
    cell: str
    score: float | None  # None leaves it to a person
    answer: str  # a hash of what a marker would be judging
    comment: str | None = None


def record(book: Book, student: str, inputs: Inputs, result: Result) -> None:
    """Store one result, its grades and its line in the log: all of them or none."""
    db, student = book.db, inert(student)
    with transaction(db):
        before = book.entry(student)
        submission = _submission(db, book.assignment.name, student)
        add_grades(db, "id", submission)
        for outcome in _outcomes(book, inputs, result):
            _save(db, submission, outcome)
        db.execute(
            "REPLACE INTO courselib_result VALUES (?, ?, ?, ?, ?, ?)",
            [submission, *vars(inputs).values(), encode(result)],
        )
        _log(book, student, before, StoredResult(submission, inputs, result))


def record_roster(book: Book, roster: Roster, scorecards: Iterable[Scorecard]) -> None:
    """Copy names, times and late penalties to where nbgrader looks for them."""
    db, name = book.db, book.assignment.name
    with transaction(db):
        for scorecard in scorecards:
            id, student = inert(scorecard.student), roster.students.get(scorecard.student)
            if student is None or not student.submitted:
                continue
            row = db.execute(
                """SELECT n.id, n.assignment_id, n.late_submission_penalty AS penalty
                FROM assignment a JOIN submitted_assignment s ON s.assignment_id = a.id
                JOIN submitted_notebook n ON n.assignment_id = s.id
                WHERE a.name = ? AND s.student_id = ?""",
                [name, id],
            ).fetchone()
            if row is None:
                continue
            if student.name:
                last, first = _split(inert(student.name))
                _set(db, "student", id, last_name=last, first_name=first)
            time = student.time and f"{student.time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f}"
            _set(db, "submitted_assignment", row["assignment_id"], timestamp=time)
            old, new = row["penalty"], scorecard.late_penalty
            if new is not None and new != (old or 0):
                _set(db, "submitted_notebook", row["id"], late_submission_penalty=new)
                change = log.Change(
                    id, "late penalty", old, new, student.lateness.note or "on time"
                )
                log.add(db, name, change, announce=old is not None)


def _set(db: sqlite3.Connection, table: str, id: str, **values: object) -> None:
    for column, value in values.items():
        query = f"UPDATE {table} SET {column} = :value WHERE id = :id AND {column} IS NOT :value"
        db.execute(query, {"id": id, "value": value})


def _split(name: str) -> tuple[str, str]:
    """Formgrader wants a family name and a given name, and only joins them again."""
    last, comma, first = name.partition(",")
    if not comma:
        first, _, last = name.rpartition(" ")
    return last.strip(), first.strip()


def _submission(db: sqlite3.Connection, name: str, student: str) -> str:
    assignment = find_or_add(db, "assignment", {"name": name})
    notebook = find_or_add(db, "notebook", {"name": name, "assignment_id": assignment})
    find_or_add(db, "student", {"id": student})
    key = {"assignment_id": assignment, "student_id": student}
    submitted = find_or_add(db, "submitted_assignment", key)
    key = {"notebook_id": notebook, "assignment_id": submitted}
    return find_or_add(db, "submitted_notebook", key, flagged=False)


def _outcomes(book: Book, inputs: Inputs, result: Result) -> Iterator[_Outcome]:
    problems = {problem.id: problem for problem in result.problems}
    written = {answer.id: answer for answer in result.written}
    for cell in book.assignment.with_role(Role.TEST, Role.WRITTEN, Role.TASK):
        score, text, comment = (None if cell.points else 0.0), inputs.files, None
        if problem := problems.get(cell.id):
            score, text = problem.earned, problem.code
        elif cell.role is Role.WRITTEN and (answer := written.get(cell.id)):
            text = answer.text.strip() + answer.pictures
            if not answer.answered:
                score, comment = 0.0, "No response."
        digest = hashlib.sha256(ascii((text.strip(), cell.points)).encode()).hexdigest()
        yield _Outcome(cell.id, score, digest, comment)


def _save(db: sqlite3.Connection, submission: str, outcome: _Outcome) -> None:
    grade = db.execute(
        """SELECT g.*, a.current, a.marked FROM grade g JOIN base_cell c ON c.id = g.cell_id
        LEFT JOIN courselib_answer a ON a.submission = g.notebook_id AND a.cell = c.name
        WHERE g.notebook_id = ? AND c.name = ?""",
        [submission, outcome.cell],
    ).fetchone()
    if grade["manual_score"] is None:
        marked, waiting = None, outcome.score is None
    else:
        # Formgrader lowers the flag whenever a marker saves or resolves a mark.
        stands = not grade["needs_manual_grade"]
        marked = (grade["current"] or outcome.answer) if stands else grade["marked"]
        waiting = marked != outcome.answer
    db.execute(
        "UPDATE grade SET auto_score = ?, needs_manual_grade = ? WHERE id = ?",
        [outcome.score, waiting, grade["id"]],
    )
    db.execute(
        "REPLACE INTO courselib_answer VALUES (?, ?, ?, ?)",
        [submission, outcome.cell, outcome.answer, marked],
    )
    db.execute(
        """UPDATE comment SET auto_comment = ? WHERE notebook_id = ?
        AND (SELECT name FROM base_cell WHERE id = cell_id) = ?""",
        [outcome.comment, submission, outcome.cell],
    )


def _log(book: Book, student: str, before: StoredResult | None, after: StoredResult) -> None:
    old, new = (before.result if before else Result(review="new")), after.result
    moves = [] if old.review or new.review else _moves(old, new)
    if before is None:
        cause = "first graded"
    elif moves or old.auto_score != new.auto_score:
        cause = "; ".join(_causes(book, before, after))
    else:
        return
    if detail := new.review or ", ".join(moves):
        cause += f" ({detail.rstrip('.')})"
    change = log.Change(student, "automatic score", old.auto_score, new.auto_score, cause)
    log.add(book.db, book.assignment.name, change, announce=before is not None)


def _moves(old: Result, new: Result) -> list[str]:
    was, now = ({problem.id: problem.earned for problem in r.problems} for r in (old, new))
    pairs = {id: (was.get(id, 0), now.get(id, 0)) for id in now | was}
    return [f"{id}: {a:g} to {b:g}" for id, (a, b) in pairs.items() if a != b]


def _causes(book: Book, before: StoredResult, after: StoredResult) -> list[str]:
    old, new = before.inputs, after.inputs
    causes = ["resubmitted"] * (old.files != new.files) + book.edits_since(old.fingerprint)
    if old.limits != new.limits:
        causes.append("limits changed")
    if old.confined != new.confined:
        causes.append(f"graded {'with' if new.confined else 'without'} confinement")
    if not causes and old.fingerprint != new.fingerprint:
        causes.append("courselib or the assignment's text changed")
    return causes or ["graded again"]
