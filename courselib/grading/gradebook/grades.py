"""nbgrader's grade of one cell of one submission, with all that we keep beside it."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any

from courselib.grading.assignment import Cell, Role
from courselib.grading.gradebook.database import inert, update
from courselib.grading.gradebook.results import SUBMITTED_NOTEBOOKS, Gradebook

GRADED_ROLES = (Role.TEST, Role.WRITTEN, Role.TASK)

_QUERY = f"""
    SELECT g.*, s.student_id, s.id AS submitted_assignment, b.name AS notebook, c.name AS cell,
        h.current, h.marked, m.items, m.adjustment, m.marker, m.share, t.id AS comment_id,
        CASE WHEN t.id IS NULL THEN m.reason ELSE t.manual_comment END AS comment
    {SUBMITTED_NOTEBOOKS}
    JOIN grade g ON g.notebook_id = n.id
    JOIN base_cell c ON c.id = g.cell_id
    LEFT JOIN base_cell k ON k.notebook_id = b.id AND k.name = c.name AND k.type != 'GradeCell'
    LEFT JOIN comment t ON t.notebook_id = n.id AND t.cell_id = k.id
    LEFT JOIN courselib_answer h ON h.submission = n.id AND h.cell = c.name
    LEFT JOIN courselib_mark m ON m.submission = n.id AND m.cell = c.name
    WHERE a.name = ?"""


@dataclass(frozen=True)
class Grade:
    id: str
    student: str
    submitted_assignment: str
    submitted_notebook: str
    cell: str  # nbgrader's grade_id
    auto: float | None
    manual: float | None
    extra_credit: float
    stale: bool  # the answer, or what it is worth, changed after a person marked it
    answer: str | None  # a hash of it; None until we have graded the submission
    marked_answer: str | None
    items: tuple[str, ...]
    adjustment: float
    comment: str  # on a test, the reason for overriding it
    comment_id: str | None
    marker: str
    share: str

    @property
    def score(self) -> float | None:
        """Without extra credit."""
        return self.auto if self.manual is None else self.manual

    @property
    def waiting(self) -> bool:
        return self.score is None or self.stale


def of_student(gradebook: Gradebook, student: str) -> dict[str, Grade]:
    """By the cell's id."""
    assignment = gradebook.assignment
    rows = gradebook.db.execute(f"{_QUERY} AND s.student_id = ?", [assignment.name, inert(student)])
    ids = {(c.notebook, c.grade_id): c.id for c in assignment.with_role(*GRADED_ROLES)}
    return {ids[key]: _grade(row) for row in rows if (key := (row["notebook"], row["cell"])) in ids}


def on_cell(gradebook: Gradebook, cell: Cell) -> list[Grade]:
    """Of every submission that we have graded."""
    query = f"{_QUERY} AND b.name = ? AND c.name = ? AND h.current IS NOT NULL"
    rows = gradebook.db.execute(query, [gradebook.assignment.name, cell.notebook, cell.grade_id])
    return [_grade(row) for row in rows]


def find(gradebook: Gradebook, cell: Cell, submitted_assignment: str) -> Grade | None:
    row = gradebook.db.execute(
        f"{_QUERY} AND b.name = ? AND c.name = ? AND s.id = ?",
        [gradebook.assignment.name, cell.notebook, cell.grade_id, submitted_assignment],
    ).fetchone()
    return row and _grade(row)


def save_mark(db: sqlite3.Connection, grade: Grade) -> None:
    """Store all that a marker enters, as `grade` has it."""
    values = {"manual_score": grade.manual, "extra_credit": grade.extra_credit or None}
    update(db, "grade", grade.id, needs_manual_grade=grade.waiting, **values)
    if grade.comment_id:
        update(db, "comment", grade.comment_id, manual_comment=grade.comment or None)
    annotate(
        db,
        grade,
        items=json.dumps(grade.items),
        adjustment=grade.adjustment,
        reason="" if grade.comment_id else grade.comment,
        marker=grade.marker,
    )


def annotate(db: sqlite3.Connection, grade: Grade, **columns: Any) -> None:
    """Set columns of the grade's row in courselib_mark."""
    db.execute(
        f"""INSERT INTO courselib_mark (submission, cell, {", ".join(columns)})
        VALUES (:submission, :cell, :{", :".join(columns)}) ON CONFLICT (submission, cell)
        DO UPDATE SET {", ".join(f"{column} = :{column}" for column in columns)}""",
        columns | {"submission": grade.submitted_notebook, "cell": grade.cell},
    )


def _grade(row: sqlite3.Row) -> Grade:
    by_hand = row["manual_score"] is not None
    # Formgrader lowers the flag whenever a marker saves or resolves a mark.
    flagged = by_hand and bool(row["needs_manual_grade"])
    return Grade(
        id=row["id"],
        student=row["student_id"],
        submitted_assignment=row["submitted_assignment"],
        submitted_notebook=row["notebook_id"],
        cell=row["cell"],
        auto=row["auto_score"],
        manual=row["manual_score"],
        extra_credit=row["extra_credit"] or 0.0,
        stale=flagged and row["marked"] not in (None, row["current"]),
        answer=row["current"],
        marked_answer=row["marked"],
        items=tuple(json.loads(row["items"])) if by_hand and row["items"] else (),
        adjustment=row["adjustment"] or 0.0,
        comment=row["comment"] or "",
        comment_id=row["comment_id"],
        marker=row["marker"] or "",
        share=row["share"] or "",
    )
