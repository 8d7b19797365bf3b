"""Keeping nbgrader's list of an assignment's cells in step with the source notebook.

nbgrader itself refuses to add or remove a cell once there are submissions.
"""

import json
import sqlite3

from courselib.grading.assignment import Assignment, Cell, Role
from courselib.grading.gradebook import log
from courselib.grading.gradebook.database import find_or_add, transaction, update
from courselib.grading.source.stripping import checksum, is_locked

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
    kernel = json.dumps(assignment.metadata.get("kernelspec", {}))
    with transaction(db):
        parent = _assignment_id(db, assignment)
        for name in assignment.notebooks:
            find_or_add(db, "notebook", {"name": name, "assignment_id": parent}, kernelspec=kernel)
        listed = db.execute("SELECT id, name FROM notebook WHERE assignment_id = ?", [parent])
        for notebook, name in listed.fetchall():
            cells = assignment.notebooks.get(name, [])
            if cells:
                _add_submitted_notebooks(db, parent, notebook)
            _register_cells(db, assignment.name, notebook, cells)
            _save_sources(db, notebook, cells)


def add_submission(db: sqlite3.Connection, assignment: Assignment, student: str) -> str:
    """The id of the student's submitted_assignment, which has a grade for every cell."""
    parent = _assignment_id(db, assignment)
    find_or_add(db, "student", {"id": student})
    key = {"assignment_id": parent, "student_id": student}
    submitted = find_or_add(db, "submitted_assignment", key)
    for name in assignment.notebooks:
        notebook = find_or_add(db, "notebook", {"name": name, "assignment_id": parent})
        key = {"notebook_id": notebook, "assignment_id": submitted}
        find_or_add(db, "submitted_notebook", key, flagged=False)
    _add_grades(db, "assignment_id", submitted)
    return submitted


def _assignment_id(db: sqlite3.Connection, assignment: Assignment) -> str:
    known = db.execute("SELECT id FROM course").fetchall()
    course = known[0]["id"] if known else find_or_add(db, "course", {"id": _COURSE})
    return find_or_add(db, "assignment", {"name": assignment.name}, course_id=course)


def _add_submitted_notebooks(db: sqlite3.Connection, parent: str, notebook: str) -> None:
    db.execute(
        """INSERT OR IGNORE INTO submitted_notebook (id, assignment_id, notebook_id, flagged)
        SELECT lower(hex(randomblob(16))), id, ?, 0 FROM submitted_assignment
        WHERE assignment_id = ?""",
        [notebook, parent],
    )


def _register_cells(db: sqlite3.Connection, name: str, notebook: str, cells: list[Cell]) -> None:
    before = _listed(db, notebook)
    wanted = {_add_cell(db, notebook, cell, type) for cell in cells for type in _TYPES[cell.role]}
    for id in before.keys() - wanted:
        for student, mark in _marks(db, id):
            change = log.Change(student, f"mark for {before[id]['name']}", mark, None, _LEFT)
            log.add(db, name, change, announce=True)
        _retire(db, before[id])
    _add_grades(db, "notebook_id", notebook)
    for id, cell in _listed(db, notebook).items():
        for student, mark in _marks(db, id) if id not in before else ():
            change = log.Change(student, f"mark for {cell['name']}", None, mark, _RETURNED)
            log.add(db, name, change, announce=True)


def _add_grades(db: sqlite3.Connection, column: str, value: str) -> None:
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


def _add_cell(db: sqlite3.Connection, notebook: str, cell: Cell, type: str) -> str:
    key = {"name": cell.grade_id, "notebook_id": notebook, "type": type}
    id = find_or_add(db, "base_cell", key)
    # No upsert: in a gradebook that nbgrader has upgraded, these tables have no key.
    table = _TABLES[type]
    if type == "SolutionCell":
        find_or_add(db, table, {"id": id})
    else:
        values = {"max_score": cell.points, "cell_type": _kind(cell)}
        update(db, table, find_or_add(db, table, {"id": id}, **values), **values)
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


def _save_sources(db: sqlite3.Connection, notebook: str, cells: list[Cell]) -> None:
    """We never read these. They let a plain nbgrader take the gradebook over, hidden tests too."""
    query = "SELECT name, id FROM source_cell WHERE notebook_id = ?"
    left = dict(db.execute(query, [notebook]).fetchall())
    for cell in (cell for cell in cells if "checksum" in cell.metadata.get("nbgrader", {})):
        text = cell.source if cell.role is Role.TEST else cell.starter
        node = cell.node(text)
        values = {"cell_type": _kind(cell), "locked": is_locked(node), "source": text}
        key = {"name": cell.grade_id, "notebook_id": notebook}
        id = left.pop(cell.grade_id, None) or find_or_add(db, "source_cell", key, **values)
        update(db, "source_cell", id, checksum=checksum(node), **values)
    db.executemany("DELETE FROM source_cell WHERE id = ?", [[id] for id in left.values()])


def _kind(cell: Cell) -> str:
    return "code" if cell.kind == "code" else "markdown"
