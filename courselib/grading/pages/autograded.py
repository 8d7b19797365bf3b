"""The notebooks that markers read, in formgrader and on the marking page.

Formgrader passes a cell's HTML to the marker's browser, where it could change any grade. So the
file itself is made harmless, and stays so whatever configuration formgrader runs with.
"""

import json
from collections.abc import Callable, Collection
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from courselib.files import utf8, write_atomically
from courselib.grading.assignment import Assignment, Role
from courselib.grading.gradebook.database import inert
from courselib.grading.result import Result
from courselib.notebook.writing import Node, cell_node, grade_id, nodes_in, notebook_node

MAX_FORMATTED_NOTEBOOK = 200_000  # characters of Markdown in all cells, pictures aside

# On one line and without these, the HTML is one block that neither Markdown nor MathJax rereads.
_BLOCK = '<div class="tex2jax_ignore">'
_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "\n\r$\\`"}


def notebook_path(assignment: Assignment, student: str, notebook: str) -> Path:
    return assignment.course.autograded / inert(student) / assignment.name / f"{notebook}.ipynb"


def exists(assignment: Assignment, student: str) -> bool:
    return all(notebook_path(assignment, student, name).is_file() for name in assignment.notebooks)


def write(assignment: Assignment, student: str, result: Result) -> None:
    from courselib.grading.pages import markup  # a run with nothing to grade never needs it

    given = {cell.starter for cell in assignment.with_role(Role.GIVEN, Role.TASK)}
    for name, blank in assignment.notebooks.items():
        # Work that could not be graded gets the blank assignment, so that it can be marked by hand.
        cells = result.notebooks.get(name, {}).get("cells") or [c.node(c.starter) for c in blank]
        length = sum(markup.length(c["source"]) for c in cells if c["cell_type"] != "code")
        as_html = markup.markdown if length <= MAX_FORMATTED_NOTEBOOK else markup.as_typed
        harmless = [*_notice(result), *(_harmless(cell, given, as_html) for cell in cells)]
        text = json.dumps(notebook_node(harmless, assignment.metadata), ensure_ascii=False)
        write_atomically(notebook_path(assignment, student, name), utf8(text))


def read(assignment: Assignment, student: str, notebook: str) -> list[Node]:
    """The notebook's cells, or none if the file has been deleted."""
    path = notebook_path(assignment, student, notebook)
    return nodes_in(path.read_bytes()) if path.is_file() else []


def answers_html(assignment: Assignment, student: str, ids: Collection[str]) -> dict[str, Markup]:
    """These written answers as their marker saw them, pictures included, if the file is there."""
    from courselib.grading.pages import markup

    return {
        cell.id: markup.cleaned(node["source"])
        for cell in assignment.cells
        if cell.id in ids
        for node in read(assignment, student, cell.notebook)
        if grade_id(node) == cell.grade_id
    }


def html_block(html: str) -> str:
    """Markdown source that shows this HTML as it is."""
    return f"{_BLOCK}{str(html).strip().translate(_ENTITIES)}</div>"


def is_html_block(source: str) -> bool:
    return source.startswith(_BLOCK)


def _notice(result: Result) -> list[Node]:
    lines = [Markup("<b>Repaired:</b> {}").format(repair) for repair in result.repairs]
    if result.review:
        advice = "Grade a sound copy of the work, or give every cell that waits a mark."
        lines.insert(0, Markup("<b>Needs review:</b> {}<br>{}").format(result.review, advice))
    html = Markup('<div class="alert alert-warning">{}</div>').format(Markup("<br>").join(lines))
    return [cell_node("courselib-notice", "markdown", html_block(html))] if lines else []


def _harmless(cell: Node, given: set[str], as_html: Callable[[str], str]) -> Node:
    source = cell["source"]
    metadata = {key: value for key, value in cell["metadata"].items() if key == "nbgrader"}
    safe = cell_node(cell["id"], "markdown", source, metadata)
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
            for reference in {name, quote(utf8(name))}:
                source = source.replace(f"(attachment:{reference})", f"({address})", 1)
    return source
