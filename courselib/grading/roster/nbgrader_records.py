"""The students and due dates that nbgrader's own commands have put in its gradebook."""

import sqlite3
import unicodedata
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime

from courselib.course import Course

_EPOCH = datetime(1970, 1, 1)  # SQLAlchemy stores a length of time as that long after this


@dataclass(frozen=True)
class NbgraderRecords:
    due: datetime | None = None
    extensions: dict[str, datetime] = field(default_factory=dict)
    students: dict[str, tuple[str, str]] = field(default_factory=dict)  # id: name and email

    @classmethod
    def read(cls, course: Course, assignment: str) -> "NbgraderRecords":
        if not course.gradebook.is_file():
            return cls()
        address = f"{course.gradebook.resolve().as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, uri=True, timeout=60)) as db:
                dates = db.execute(
                    """SELECT a.duedate, s.student_id, s.extension FROM assignment a
                    LEFT JOIN submitted_assignment s ON s.assignment_id = a.id
                    WHERE a.name = ? AND a.duedate IS NOT NULL""",
                    [assignment],
                ).fetchall()
                listed = db.execute(
                    "SELECT id, last_name, first_name, email FROM student"
                ).fetchall()
        except sqlite3.DatabaseError:  # whoever opens it to grade says what is wrong with it
            return cls()
        students = {
            id: (", ".join(filter(None, (last, first))), email or "")
            for id, last, first, email in listed
            if (last or first or email) and unicodedata.is_normalized("NFKC", id)
        }
        if not dates:
            return cls(students=students)
        due = datetime.fromisoformat(dates[0][0]).replace(tzinfo=UTC)
        extended = {id: datetime.fromisoformat(more) - _EPOCH for _, id, more in dates if more}
        return cls(due, {id: due + more for id, more in extended.items()}, students)
