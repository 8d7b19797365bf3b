"""The assignment as the zip carries it: already loaded, with the course's seed in its tests.

So Gradescope needs neither nbgrader nor the course's configuration.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.notebook.cells import Cell, Role
from courselib.runner.limits import Limits


def files_of(
    assignment: Assignment, limits: Limits, released: Mapping[str, bytes]
) -> dict[str, bytes]:
    """By their paths in a course folder. `released` holds the students' notebooks."""
    name, course = assignment.name, assignment.course
    sources = {f"{each}.ipynb": course.source(name, each) for each in assignment.notebooks}
    paths = {f"{name}/{file}": path for file, path in (assignment.files | sources).items()}
    paths |= {f"_hidden/{name}/{file}": path for file, path in assignment.hidden_files.items()}
    record = {
        "name": name,
        "cells": [asdict(cell) | {"role": cell.role.value} for cell in assignment.cells],
        "metadata": assignment.metadata,
        "specimens": assignment.specimens,
        "fingerprint": assignment.fingerprint,
        "limits": asdict(limits),
    }
    return {
        "assignment.json": json.dumps(record, indent=1).encode(),
        # What the course's configuration leaves out is not here, so nothing more may be.
        "nbgrader_config.py": b"c.CourseDirectory.ignore = []\n",
        **{f"solutions/{file}": path.read_bytes() for file, path in paths.items()},
        **{f"assignments/{name}/{file}": data for file, data in released.items()},
    }


def load(folder: Path) -> tuple[Assignment, Limits]:
    record = json.loads((folder / "assignment.json").read_bytes())
    cells = tuple(Cell(**(cell | {"role": Role(cell["role"])})) for cell in record.pop("cells"))
    limits = Limits(**record.pop("limits"))
    return Assignment(course=Course(folder), cells=cells, **record), limits
