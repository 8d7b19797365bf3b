"""The notebook that formgrader shows.

Formgrader passes a cell's HTML to the marker's browser, where it could change any grade. So the
file itself is made harmless, and stays so whatever configuration formgrader runs with.
"""

import json
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from courselib.course import Course
from courselib.files import write_atomically
from courselib.grading.assignment import Assignment, Cell, Role
from courselib.grading.gradebook.database import inert
from courselib.grading.result import Result

Node = dict[str, Any]

MAX_FORMATTED_NOTEBOOK = 200_000  # characters of Markdown in all cells, pictures aside

# On one line and without these, the HTML is one block that neither Markdown nor MathJax rereads.
_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "\n\r$\\`"}


def notebook_path(course: Course, student: str, name: str) -> Path:
    return course.autograded / inert(student) / name / f"{name}.ipynb"


def write(assignment: Assignment, student: str, result: Result) -> None:
    from courselib.grading.pages import markup  # a run with nothing to grade never needs it

    given = {cell.starter for cell in assignment.with_role(Role.GIVEN, Role.TASK)}
    # Work that could not be graded gets the blank assignment, so that it can be marked by hand.
    cells = result.notebooks.get(assignment.name, {}).get("cells") or [
        _blank(cell) for cell in assignment.cells
    ]
    length = sum(markup.length(cell["source"]) for cell in cells if cell["cell_type"] != "code")
    as_html = markup.markdown if length <= MAX_FORMATTED_NOTEBOOK else markup.as_typed
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": assignment.metadata,
        "cells": [*_notice(result), *(_harmless(cell, given, as_html) for cell in cells)],
    }
    path = notebook_path(assignment.course, student, assignment.name)
    write_atomically(path, json.dumps(notebook, ensure_ascii=False).encode(errors="replace"))


def answers_html(assignment: Assignment, student: str, ids: Collection[str]) -> dict[str, Markup]:
    """These written answers as their marker saw them, pictures included, if the file is there."""
    from courselib.grading.pages import markup

    path = notebook_path(assignment.course, student, assignment.name)
    if not ids or not path.is_file():
        return {}
    return {
        id: markup.cleaned("".join(cell["source"]))
        for cell in json.loads(path.read_bytes())["cells"]
        if (id := cell["metadata"].get("nbgrader", {}).get("grade_id")) in ids
    }


def html_block(html: str) -> str:
    """Markdown source that shows this HTML as it is."""
    return f'<div class="tex2jax_ignore">{str(html).strip().translate(_ENTITIES)}</div>'


def text_cell(id: str, source: str) -> Node:
    return {"id": id, "cell_type": "markdown", "metadata": {}, "source": source}


def _notice(result: Result) -> list[Node]:
    lines = [Markup("<b>Repaired:</b> {}").format(repair) for repair in result.repairs]
    if result.review:
        advice = "Put a sound file in submitted/ and grade again, or give every cell a mark below."
        lines.insert(0, Markup("<b>Needs review:</b> {}<br>{}").format(result.review, advice))
    html = Markup('<div class="alert alert-warning">{}</div>').format(Markup("<br>").join(lines))
    return [text_cell("courselib-notice", html_block(html))] if lines else []


def _blank(cell: Cell) -> Node:
    return {
        "id": cell.jupyter_id or cell.id,
        "cell_type": cell.kind,
        "metadata": cell.metadata,
        "source": cell.starter,
    }


def _harmless(cell: Node, given: set[str], as_html: Callable[[str], str]) -> Node:
    source = cell["source"]
    metadata = {key: value for key, value in cell["metadata"].items() if key == "nbgrader"}
    safe = text_cell(cell["id"], source) | {"metadata": metadata}
    if cell["cell_type"] == "code":
        # The engine keeps only streams, errors and PNGs, all of which formgrader escapes.
        run = {"outputs": cell.get("outputs", []), "execution_count": cell.get("execution_count")}
        return safe | {"cell_type": "code"} | run
    source_with_pictures = _inline_attachments(source, cell.get("attachments", {}))
    if source in given:
        return safe | {"source": source_with_pictures}
    return safe | {"source": html_block(as_html(source_with_pictures))}


def _inline_attachments(source: str, attachments: Node) -> str:
    """Each picture once, so that the file is no larger than the submission was."""
    for name, bundle in attachments.items():
        for kind, data in bundle.items():
            address = f"data:{kind};base64,{''.join(''.join(data).split())}"
            for reference in {name, quote(name, errors="replace")}:
                source = source.replace(f"(attachment:{reference})", f"({address})", 1)
    return source
