"""A stand-in for the engine, for tests of what is done with results. It starts no process."""

import json

from courselib.checks.verdict import Verdict
from courselib.grading import pipeline
from courselib.grading.assignment import Role
from courselib.grading.result import Problem, Result, Written


def use_standin(monkeypatch):
    """Grade the tiny course with `exec`. Returns the list of the students that it is asked for."""
    asked = []

    def run_engine(assignment, ids, limits, confined):
        for id in ids:
            asked.append(id)
            path = assignment.course.submitted / id / assignment.name / f"{assignment.name}.ipynb"
            yield id, result_of(assignment, path.read_bytes())

    monkeypatch.setattr(pipeline, "run_engine", run_engine)
    return asked


def result_of(assignment, data):
    try:
        answers = {cell["id"]: cell["source"] for cell in json.loads(data)["cells"]}
    except ValueError:
        return Result(review="The file is not a readable notebook.")
    names, problems, written, cells, code = {}, [], [], [], ""
    for cell in assignment.cells:
        theirs = cell.role in (Role.ANSWER, Role.WRITTEN)
        text = answers.get(cell.id, cell.starter) if theirs else cell.starter
        if cell.role is Role.ANSWER:
            code = text
            exec(code, names)
        elif cell.role is Role.TEST:
            earned = cell.points if _passes(cell.source, names) else 0.0
            problems.append(Problem(cell.id, cell.id, cell.points, earned, Verdict(), code))
        elif cell.role is Role.WRITTEN:
            written.append(Written(cell.id, cell.points, text, text not in ("", cell.starter)))
        node = {"id": cell.id, "cell_type": cell.kind, "metadata": cell.metadata}
        cells.append(node | {"source": text})
    return Result(tuple(problems), tuple(written), notebooks={assignment.name: {"cells": cells}})


def _passes(test, names):
    try:
        exec(test, names)
    except (AssertionError, NotImplementedError):
        return False
    return True
