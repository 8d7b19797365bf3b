"""A course as someone who has only ever used nbgrader would lay it out."""

import json

from courselib.course import Course
from courselib.files import write_atomically

PYTHON = {"display_name": "Python 3", "language": "python", "name": "python3"}


def node(kind, source, id=None, **marks):
    flags = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
    metadata = {"nbgrader": flags | {"grade_id": id} | marks} if id else {}
    outputs = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "metadata": metadata, "source": source} | outputs


def text(source):
    return node("markdown", source)


def answer(id, signature, body):
    source = f"{signature}\n    ### BEGIN SOLUTION\n    {body}\n    ### END SOLUTION"
    return node("code", source, id, solution=True)


def plain_test(id, source, points=1):
    return node("code", source, id, grade=True, locked=True, points=points)


def written(id, source, points=2, kind="markdown"):
    return node(kind, source, id, grade=True, solution=True, points=points)


def notebook(cells, kernel=PYTHON):
    """In nbformat 4.4, whose cells have no ids."""
    metadata = {"kernelspec": kernel}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})


def make_course(root, notebooks, files=None, config=""):
    """Its one assignment is hw."""
    contents = {f"{name}.ipynb": notebook(cells) for name, cells in notebooks.items()}
    for name, data in (contents | (files or {})).items():
        write_atomically(root / "source/hw" / name, data.encode())
    write_atomically(root / "nbgrader_config.py", f"c = get_config()\n{config}".encode())
    return Course(root)
