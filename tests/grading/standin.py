"""A stand-in for the engine, for tests of what is done with results. It starts no process."""

import json

from courselib.checks.verdict import Verdict
from courselib.grading import pipeline
from courselib.grading.assignment import Role
from courselib.grading.result import Problem, Result, Written
from courselib.notebook.writing import cell_node


def use_standin(monkeypatch):
    """Grade the tiny course with `exec`. Returns the list of the students that it is asked for."""
    asked = []

    def grade_submissions(assignment, ids, limits, confined):
        for id in ids:
            asked.append(id)
            yield id, result_of(assignment, assignment.course.submitted / id / assignment.name)

    monkeypatch.setattr(pipeline, "grade_submissions", grade_submissions)
    return asked


def result_of(assignment, folder):
    problems, written, notebooks = [], [], {}
    for name, cells in assignment.notebooks.items():
        try:
            path = max(folder.glob("*.ipynb"), key=lambda path: path.stem == name)
            answers = {
                c["id"]: "".join(c["source"]) for c in json.loads(path.read_bytes())["cells"]
            }
        except ValueError:
            return Result(review="The file is not a readable notebook.")
        names, nodes, code = {}, [], ""
        for cell in cells:
            theirs = cell.role in (Role.ANSWER, Role.WRITTEN)
            text = answers.get(cell.grade_id, cell.starter) if theirs else cell.starter
            if cell.role is Role.ANSWER:
                code = text
                exec(code, names)
            elif cell.role is Role.TEST:
                earned = cell.points if _passes(cell.source, names) else 0.0
                problems.append(Problem(cell.id, cell.id, cell.points, earned, Verdict(), code))
            elif cell.role is Role.WRITTEN:
                written.append(Written(cell.id, cell.points, text, text not in ("", cell.starter)))
            nodes.append(cell_node(cell.grade_id, cell.kind, text, cell.metadata))
        notebooks[name] = {"cells": nodes}
    return Result(tuple(problems), tuple(written), notebooks=notebooks)


def _passes(test, names):
    try:
        exec(test, names)
    except (AssertionError, NotImplementedError):
        return False
    return True
