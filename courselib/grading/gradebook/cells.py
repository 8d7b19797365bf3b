"""Keeping nbgrader's list of an assignment's cells in step with the source notebook.

nbgrader itself refuses to add or remove a cell once there are submissions.
"""

import json
import sqlite3
from collections.abc import Iterator

from courselib.grading.assignment import Assignment, Cell, Role
from courselib.grading.gradebook import log
from courselib.grading.gradebook.database import find_or_add, transaction

_TABLES = {"GradeCell": "grade_cells", "SolutionCell": "solution_cells", "TaskCell": "task_cells"}
_TYPES = {
    Role.GIVEN: (),
    Role.ANSWER: ("SolutionCell",),
    Role.WRITTEN: ("GradeCell", "SolutionCell"),
    Role.TASK: ("TaskCell",),
    Role.TEST: ("GradeCell",),
}
_COURSE = "default_course"  # nbgrader needs one, and finds assignments by name alone
_LEFT = "the cell left the assignment; the mark returns if it does"
_RETURNED = "the cell returned to the assignment"


def register(db: sqlite3.Connection, assignment: Assignment) -> None:
    """Enter the assignment and its cells, and give every submission a grade for each."""
    name = assignment.name
    with transaction(db):
        course = find_or_add(db, "course", {"id": _COURSE})
        parent = find_or_add(db, "assignment", {"name": name}, course_id=course)
        kernel = json.dumps(assignment.metadata.get("kernelspec", {}))
        key = {"name": name, "assignment_id": parent}
        notebook = find_or_add(db, "notebook", key, kernelspec=kernel)
        before = _listed(db, notebook)
        wanted = {_add_cell(db, notebook, cell, type) for cell, type in _entries(assignment)}
        for id in before.keys() - wanted:
            for student, mark in _marks(db, id):
                change = log.Change(student, f"mark for {before[id]['name']}", mark, None, _LEFT)
                log.add(db, name, change, announce=True)
            _retire(db, before[id])
        add_grades(db, "notebook_id", notebook)
        for id, cell in _listed(db, notebook).items():
            for student, mark in _marks(db, id) if id not in before else ():
                change = log.Change(student, f"mark for {cell['name']}", None, mark, _RETURNED)
                log.add(db, name, change, announce=True)
        _save_sources(db, notebook, assignment)


def add_grades(db: sqlite3.Connection, column: str, value: str) -> None:
    """Add the grades and comments that these submitted notebooks lack, with any retired marks."""
    lacking = f"""
        FROM submitted_notebook n JOIN base_cell c ON c.notebook_id = n.notebook_id
        LEFT JOIN courselib_retired r ON r.submission = n.id AND r.cell = c.name
        WHERE n.{column} = ?"""
    db.execute(
        f"""INSERT OR IGNORE INTO grade
            (id, notebook_id, cell_id, auto_score, manual_score, extra_credit, needs_manual_grade)
        SELECT lower(hex(randomblob(16))), n.id, c.id, r.auto_score, r.manual_score,
            r.extra_credit, coalesce(r.needs_manual_grade, 1)
        {lacking} AND c.type != 'SolutionCell'""",
        [value],
    )
    db.execute(
        f"""INSERT OR IGNORE INTO comment (id, notebook_id, cell_id, manual_comment)
        SELECT lower(hex(randomblob(16))), n.id, c.id, r.manual_comment
        {lacking} AND c.type != 'GradeCell'""",
        [value],
    )


def _entries(assignment: Assignment) -> Iterator[tuple[Cell, str]]:
    return ((cell, type) for cell in assignment.cells for type in _TYPES[cell.role])


def _add_cell(db: sqlite3.Connection, notebook: str, cell: Cell, type: str) -> str:
    id = find_or_add(db, "base_cell", {"name": cell.id, "notebook_id": notebook, "type": type})
    if type == "SolutionCell":
        db.execute("INSERT OR IGNORE INTO solution_cells (id) VALUES (?)", [id])
    else:
        db.execute(
            f"REPLACE INTO {_TABLES[type]} (id, max_score, cell_type) VALUES (?, ?, ?)",
            [id, cell.points, _kind(cell)],
        )
    return id


def _listed(db: sqlite3.Connection, notebook: str) -> dict[str, sqlite3.Row]:
    rows = db.execute("SELECT * FROM base_cell WHERE notebook_id = ?", [notebook])
    return {row["id"]: row for row in rows}


def _marks(db: sqlite3.Connection, cell: str) -> list[tuple[str, float]]:
    return db.execute(
        """SELECT s.student_id, g.manual_score FROM grade g
        JOIN submitted_notebook n ON n.id = g.notebook_id
        JOIN submitted_assignment s ON s.id = n.assignment_id
        WHERE g.cell_id = ? AND g.manual_score IS NOT NULL""",
        [cell],
    ).fetchall()


def _retire(db: sqlite3.Connection, cell: sqlite3.Row) -> None:
    """Take a cell out of the scores, and set its grades and comments aside."""
    for table, columns in (
        ("grade", ("auto_score", "manual_score", "extra_credit", "needs_manual_grade")),
        ("comment", ("manual_comment",)),
    ):
        db.execute(
            f"""INSERT INTO courselib_retired (submission, cell, {", ".join(columns)})
            SELECT notebook_id, :name, {", ".join(columns)} FROM {table} WHERE cell_id = :id
            ON CONFLICT (submission, cell) DO UPDATE
            SET {", ".join(f"{column} = excluded.{column}" for column in columns)}""",
            dict(cell),
        )
        db.execute(f"DELETE FROM {table} WHERE cell_id = ?", [cell["id"]])
    for table in (_TABLES[cell["type"]], "base_cell"):
        db.execute(f"DELETE FROM {table} WHERE id = ?", [cell["id"]])


def _save_sources(db: sqlite3.Connection, notebook: str, assignment: Assignment) -> None:
    """We never read these. They let a plain nbgrader take the gradebook over, hidden tests too."""
    cells = [cell for cell in assignment.cells if "checksum" in cell.metadata.get("nbgrader", {})]
    query = "SELECT name, source FROM source_cell WHERE notebook_id = ?"
    saved = dict(db.execute(query, [notebook]).fetchall())
    graded_since_last_edit = db.execute(
        "SELECT 1 FROM courselib_result WHERE fingerprint = ?", [assignment.fingerprint]
    ).fetchall()
    if graded_since_last_edit and saved == {cell.id: _saved_text(cell) for cell in cells}:
        return

    from nbformat import from_dict
    from nbgrader.utils import compute_checksum, is_locked

    db.execute("DELETE FROM source_cell WHERE notebook_id = ?", [notebook])
    for cell in cells:
        text = _saved_text(cell)
        node = from_dict({"cell_type": cell.kind, "source": text, "metadata": cell.metadata})
        find_or_add(
            db,
            "source_cell",
            {"name": cell.id, "notebook_id": notebook},
            cell_type=_kind(cell),
            locked=is_locked(node),
            source=text,
            checksum=compute_checksum(node),
        )


def _saved_text(cell: Cell) -> str:
    return cell.source if cell.role is Role.TEST else cell.starter


def _kind(cell: Cell) -> str:
    return "code" if cell.kind == "code" else "markdown"
