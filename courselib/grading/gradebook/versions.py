"""The states that an assignment has been in: to say what changed, and to load it quickly."""

import json
import sqlite3
from dataclasses import asdict

from courselib.course import Course
from courselib.grading.assignment import Assignment, Cell, Role, source_digest
from courselib.grading.source.seed import draw_seed

_NOUNS = {Role.TEST: "test", Role.WRITTEN: "question", Role.TASK: "task"}


def current(db: sqlite3.Connection, course: Course, name: str) -> Assignment:
    """`Assignment.load`, but from the gradebook while the source is unchanged."""
    draw_seed(course)
    key = source_digest(course, name)
    if row := db.execute("SELECT * FROM courselib_edition WHERE key = ?", [key]).fetchone():
        return _decode(row["assignment"], course)
    assignment = Assignment.load(course, name)
    db.execute(
        "INSERT OR IGNORE INTO courselib_edition VALUES (?, ?, ?)",
        [key, assignment.fingerprint, _encode(assignment)],
    )
    return assignment


def earlier(db: sqlite3.Connection, course: Course, fingerprint: str) -> Assignment:
    query = "SELECT assignment FROM courselib_edition WHERE fingerprint = ?"
    return _decode(db.execute(query, [fingerprint]).fetchone()["assignment"], course)


def differences(old: Assignment, new: Assignment) -> list[str]:
    """The edits that could change a score. Rewording a question is not one."""
    before, after = ({c.id: c for c in a.with_role(*_NOUNS)} for a in (old, new))
    found = [f"{_NOUNS[cell.role]} {id} removed" for id, cell in before.items() if id not in after]
    for id, cell in after.items():
        label = f"{_NOUNS[cell.role]} {id}"
        if id not in before:
            found.append(f"{label} added")
            continue
        if _test(cell) != _test(before[id]):
            found.append(f"{label} changed")
        if cell.points != before[id].points:
            found.append(f"{label} now worth {cell.points:g}, not {before[id].points:g}")
    if _other_code(old) != _other_code(new):
        found.append("given code or a model solution changed")
    if old.specimens != new.specimens:
        found.append(f"solutions/{new.name}.py changed")
    if old.files_digest not in ("", new.files_digest):
        found.append("a file of the assignment changed")
    return found


def _test(cell: Cell) -> tuple[Role, str]:
    return cell.role, cell.source if cell.role is Role.TEST else ""


def _other_code(assignment: Assignment) -> list[str]:
    return [c.source for c in assignment.with_role(Role.GIVEN, Role.ANSWER) if c.kind == "code"]


def _encode(assignment: Assignment) -> str:
    fields = asdict(assignment) | {"course": None}
    return json.dumps(fields, default=lambda role: role.value)


def _decode(text: str, course: Course) -> Assignment:
    fields = json.loads(text)
    only = {"notebook": fields["name"]}  # format 1 had one notebook, named after its assignment
    cells = tuple(Cell(**only | cell | {"role": Role(cell["role"])}) for cell in fields["cells"])
    return Assignment(**fields | {"course": course, "cells": cells})
