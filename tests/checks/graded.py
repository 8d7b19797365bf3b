"""A check made without a notebook, and a student's cell to try it on."""

import linecache

import numpy as np

from courselib.checks import Check
from courselib.checks.feedback.review import review
from courselib.checks.points import award
from courselib.checks.subject import Local


def student(*cells):
    namespace = {"np": np, "__name__": "student"}
    for cell in cells:
        name = f"<student {hash(cell)}>"
        linecache.cache[name] = (len(cell), None, cell.splitlines(keepends=True), name)
        exec(compile(cell, name, "exec"), namespace)
    return Local(namespace, quiet=True)


def check_of(reference, examples, aspects=None, seed=1, **options):
    """`aspects` maps a name to its points, its number of cases and their generator."""
    check = Check("f", **options)
    check.examples(*examples)
    check.reference(reference)
    check.seed = seed
    for name, (points, cases, draw) in (aspects or {}).items():
        check.aspect(name, points=points, cases=cases)(draw)
    check.prepare()
    return check


def graded(check, cell):
    """The points, and the words for them, as the grader finds both."""
    points = award(check, student(cell), {})
    return points, review(check, student(cell), aspects=points.aspects)


def told(check, cell):
    """The words of the likely causes."""
    return " ".join(cause.message for cause in review(check, student(cell)).mistakes)
