"""Every change of a grade, with its cause. A trigger in format1.sql adds the markers' changes."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from courselib.files import printable


@dataclass(frozen=True)
class Change:
    student: str
    what: str  # such as "automatic score", "mark for CELL" or "late penalty"
    old: float | None
    new: float | None
    cause: str
    marker: str = ""
    time: str = ""  # UTC; the gradebook sets it


def add(db: sqlite3.Connection, assignment: str, change: Change, *, announce: bool) -> None:
    """Log a change. One to announce stays `unseen` until a run lives to list it."""
    row = vars(change) | {"cause": printable(change.cause)}
    db.execute(
        """INSERT INTO courselib_log (assignment, student, what, old, new, cause, marker, unseen)
        VALUES (:assignment, :student, :what, :old, :new, :cause, :marker, :unseen)""",
        row | {"assignment": assignment, "unseen": announce},
    )


def add_or_amend(db: sqlite3.Connection, assignment: str, change: Change) -> None:
    """A comment is saved again and again as it is typed, and is logged once."""
    db.execute(
        """DELETE FROM courselib_log WHERE id = (SELECT max(id) FROM courselib_log)
        AND (assignment, student, what, marker) = (?, ?, ?, ?)
        AND time > datetime('now', '-1 minute')""",
        [assignment, change.student, change.what, change.marker],
    )
    add(db, assignment, change, announce=False)


@contextmanager
def attributed(
    db: sqlite3.Connection, marker: str, cause: str, *, announce: bool = False
) -> Iterator[None]:
    """Say who and what is behind the changes that the trigger logs meanwhile."""
    [(last,)] = db.execute("SELECT coalesce(max(id), 0) FROM courselib_log")
    yield
    query = "UPDATE courselib_log SET marker = ?, cause = ?, unseen = ? WHERE id > ?"
    db.execute(query, [marker, cause, announce, last])


def read(db: sqlite3.Connection, assignment: str, *, only_unseen: bool = False) -> list[Change]:
    rows = db.execute(
        "SELECT student, what, old, new, cause, marker, time FROM courselib_log "
        "WHERE assignment = ? AND unseen >= ? ORDER BY id",
        [assignment, only_unseen],
    )
    return [Change(*row) for row in rows]


def mark_seen(db: sqlite3.Connection, assignment: str) -> None:
    db.execute("UPDATE courselib_log SET unseen = 0 WHERE assignment = ? AND unseen", [assignment])
