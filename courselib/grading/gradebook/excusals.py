"""Excusing a student from an assignment. Their marks stay, and count again if it is lifted."""

from courselib.grading.gradebook import log
from courselib.grading.gradebook.database import inert, transaction
from courselib.grading.gradebook.results import Gradebook


def reason(gradebook: Gradebook, student: str) -> str:
    """Empty if the student is not excused."""
    query = "SELECT reason FROM courselib_excusal WHERE assignment = ? AND student = ?"
    row = gradebook.db.execute(query, [gradebook.assignment.name, inert(student)]).fetchone()
    return row["reason"] if row else ""


def excuse(gradebook: Gradebook, student: str, reason: str, marker: str) -> None:
    """With no reason, the student is no longer excused."""
    db, name, student = gradebook.db, gradebook.assignment.name, inert(student)
    with transaction(db):
        query = "DELETE FROM courselib_excusal WHERE assignment = ? AND student = ?"
        db.execute(query, [name, student])
        if reason:
            db.execute("INSERT INTO courselib_excusal VALUES (?, ?, ?)", [name, student, reason])
        change = log.Change(student, "excusal", None, None, reason or "lifted", marker)
        log.add(db, name, change, announce=False)
