"""What Sphinx is given for each lecture, and for the list of assignments."""

import json
import re
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from courselib.course import Course
from courselib.files import digest
from courselib.publishing.frames import Frames, WidgetCall
from courselib.publishing.lectures import read_lecture

_SECTION_HEADING = re.compile(r"^(?=## (\d+)\.(\d+) )", re.MULTILINE)
_TO_SECTION = re.compile(r"\]\([^()#\s]*\.ipynb#(\d+)\.(\d+)-[^()\s]*\)")
_TO_ASSIGNMENT = re.compile(r"\]\(\.\./assignments/([\w-]+)/\1\.ipynb\)")


def lecture_page(
    notebook: NotebookNode, frames: Mapping[WidgetCall, Frames], source: Path
) -> NotebookNode:
    """Give the notebook Sphinx's links, and controls that need no kernel. Frames go to `source`."""

    def save(png: bytes) -> str:
        path = Path("_static", "frames", f"{digest(png)[:16]}.png")
        (source / path).parent.mkdir(exist_ok=True)
        (source / path).write_bytes(png)
        return f"../{path.as_posix()}"

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            text = _SECTION_HEADING.sub(r"(section-\1-\2)=\n", cell.source)
            text = _TO_SECTION.sub(r"](#section-\1-\2)", text)
            cell.source = _TO_ASSIGNMENT.sub(r"](#assignment-\1)", text)
        alts = []
        for output in cell.get("outputs", []):
            notes = output.get("metadata", {})
            alt = notes.get("image/png", {}).get("alt", "")
            if call := WidgetCall.behind(output):
                output.data = {"text/html": frames[call].html(alt, save)}
            elif "course_question" in notes:
                output.data = {"text/html": _question_form(notes["course_question"])}
            elif alt:
                output.data.pop("text/html", None)
                alts.append(alt)
        if alts:  # myst-nb takes alt text from the cell, not from the output.
            cell.metadata["mystnb"] = {"image": {"alt": " ".join(alts)}}
    return notebook


def _question_form(question: dict[str, Any]) -> str:
    """A `NumberQuestion`, for questions.js to answer."""
    return (
        f'<form class="course-question" data-question="{escape(json.dumps(question))}">'
        f"<label><strong>Try it.</strong> {escape(question['prompt'])}"
        ' <input autocomplete="off"></label> <button>Check</button><output></output></form>'
    )


def assignments_page(course: Course, lectures: Iterable[NotebookNode]) -> str:
    """The assignments that the lectures link to. Only a title is taken from each."""
    mentions: dict[str, list[str]] = {}
    for notebook in lectures:
        text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
        for section in re.split(r"^(?=## )", text, flags=re.MULTILINE):
            heading = re.match(r"## (\d+)\.(\d+) (.*)", section)
            for name in dict.fromkeys(_TO_ASSIGNMENT.findall(section)):
                places = mentions.setdefault(name, [])
                if heading:
                    places.append(heading.expand(r"[\1.\2 \3](#section-\1-\2)"))
    page = [
        "# Assignments",
        "The assignments are in your copy of the course, which `course lab` opens.",
    ]
    for name, places in sorted(mentions.items()):
        page += [f"(assignment-{name})=\n## {_title(course, name)}"]
        page += [f"Open `assignments/{name}/{name}.ipynb`."]
        if places:
            page += [f"The lectures speak of it in {', '.join(places)}."]
    return "\n\n".join(page)


def _title(course: Course, assignment: str) -> str:
    release = course.assignments / assignment / f"{assignment}.ipynb"
    cells = read_lecture(release).cells if release.exists() else []
    title = re.match(r"# (.+)", cells[0].source) if cells else None
    return title[1] if title else assignment
