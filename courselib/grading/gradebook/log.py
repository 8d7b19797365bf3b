"""Every change of a grade, with its cause. A trigger in schema.sql adds the markers' changes."""

import sqlite3
from dataclasses import dataclass


@dataclass(frozen=True)
class Change:
    student: str
    what: str  # "automatic score", "mark for CELL", "extra credit for CELL" or "late penalty"
    old: float | None
    new: float | None
    cause: str
    time: str = ""  # UTC; the gradebook sets it


def add(db: sqlite3.Connection, assignment: str, change: Change, *, announce: bool) -> None:
    """Log a change. One to announce stays `unseen` until a run lives to list it."""
    cause = change.cause.encode(errors="backslashreplace").decode()
    db.execute(
        "INSERT INTO courselib_log (assignment, student, what, old, new, cause, unseen) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        [assignment, change.student, change.what, change.old, change.new, cause, announce],
    )


def read(db: sqlite3.Connection, assignment: str, *, only_unseen: bool = False) -> list[Change]:
    rows = db.execute(
        "SELECT student, what, old, new, cause, time FROM courselib_log "
        "WHERE assignment = ? AND unseen >= ? ORDER BY id",
        [assignment, only_unseen],
    )
    return [Change(*row) for row in rows]


def mark_seen(db: sqlite3.Connection, assignment: str) -> None:
    db.execute("UPDATE courselib_log SET unseen = 0 WHERE assignment = ? AND unseen", [assignment])
