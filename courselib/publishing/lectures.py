"""Reading the lectures' notebooks."""

import json
import re
from pathlib import Path

import nbformat

from courselib.course import Course, CourseError
from courselib.figures.output import WIDGET_VIEW
from courselib.notebook.markers import MARKERS
from courselib.notebook.writing import give_ids
from courselib.publishing.handout.lecture_files import lecture_files

# What `display_controls` adds to a still.
_ABOUT_CONTROLS = re.compile(r"(?<=course-still) until-\w+|<style>[^<]*course-still[^<]*</style>")


def lectures_of(course: Course) -> list[Path]:
    paths = sorted(course.lectures.glob("[!.]*.ipynb"))
    if not paths:
        raise CourseError(f"There are no notebooks in {course.lectures}.")
    return paths


def published_lectures(course: Course) -> list[Path]:
    """Those that the handout holds: not a copy, a draft or a stray notebook."""
    handed_out = set(lecture_files(course).values())
    paths = [path for path in lectures_of(course) if path in handed_out]
    if not paths:
        raise CourseError(f"No notebook in {course.lectures} is named like 01_title.ipynb.")
    return paths


def read_lecture(path: Path) -> nbformat.NotebookNode:
    try:
        content = json.loads(path.read_bytes())
        give_ids(content["cells"])
        content["nbformat_minor"] = max(content["nbformat_minor"], 5)
        nbformat.validate(content)
        return nbformat.v4.to_notebook_json(content)
    except OSError as error:
        raise CourseError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, nbformat.ValidationError) as error:
        raise CourseError(f"{path} is not a notebook that Jupyter can open.") from error


def without_controls(outputs: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    """The outputs with no trace of the live controls, which end with their kernel."""
    for output in outputs:
        data = output.get("data", {})
        data.pop(WIDGET_VIEW, None)
        if "text/html" in data:
            data["text/html"] = _ABOUT_CONTROLS.sub("", data["text/html"])
    return [output for output in outputs if output.get("data") != {}]


def read_to_publish(path: Path) -> nbformat.NotebookNode:
    """A lecture for the site or the slides, which must hold no part of an assignment."""
    notebook = read_lecture(path)
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if "nbgrader" in cell.metadata or any(marker in cell.source for marker in MARKERS):
            raise CourseError(
                f"{path} holds an assignment's cells, which must not be published: "
                f"move it out of {path.parent.name}/."
            )
        if cell.cell_type == "code":
            cell.outputs = without_controls(cell.outputs)
    return notebook
