"""What a marker sees beyond the autograded file. None of it is ever saved."""

from pathlib import Path
from typing import Any

from markupsafe import Markup, escape
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode, from_dict

from courselib.course import NBGRADER_CONFIG, Course, CourseError
from courselib.grading.assignment import Cell, Role
from courselib.grading.gradebook.results import open_gradebook
from courselib.grading.pages import markup
from courselib.grading.pages.autograded import html_block
from courselib.grading.plugin import formgrader_patches
from courselib.grading.rubric import MarkScheme
from courselib.notebook.writing import cell_node, grade_id

_STYLE = """<style>
.side-by-side { display: grid; grid-template-columns: 1fr 1fr; gap: 1.2em; }
.side-by-side > * { min-width: 0; overflow-x: auto; }
.model-answer { padding: .6em 1em; background: #eef6ee; border-radius: 4px; }
.rendered_html img { max-width: 100%; border: 0; }
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", "DejaVu Math TeX Gyre"; }
math[display="block"] { margin: .6em 0; }
mtd[columnalign="right"] { text-align: -webkit-right; padding-right: 0; }
mtd[columnalign="left"] { text-align: -webkit-left; padding-left: 0; }
</style>"""


# Formgrader imports this module as it starts, since nbgrader_config.py names the class below.
formgrader_patches.install()


class MarkersView(Preprocessor):
    """Puts the model answer and rubric beside each answer, and sets the maths with no CDN."""

    def preprocess(
        self, nb: NotebookNode, resources: dict[str, Any]
    ) -> tuple[NotebookNode, dict[str, Any]]:
        if "submission_id" not in resources:  # some other export to HTML, which students may see
            return nb, resources
        for key in ("student", "first_name", "last_name", "notebook_path"):
            resources[key] = resources[key] and escape(resources[key])
        try:
            course = _course_around(Path(resources["metadata"]["path"]).parents[1])
            with open_gradebook(course, resources["assignment_id"]) as gradebook:
                cells = gradebook.assignment.notebooks.get(resources["notebook_id"], [])
        except CourseError as error:  # marking can go on while the source is being mended
            self.log.warning("No model answers: %s", error)
            return nb, resources
        by_id = {cell.grade_id: cell for cell in cells}
        given = {cell.starter: cell for cell in cells if cell.role is Role.GIVEN}
        shown = [from_dict(cell_node("courselib-style", "markdown", _STYLE))]
        for node in nb.cells:
            shown += _view(node, by_id.get(grade_id(node)) or given.get(node.source))
        nb.cells = shown
        return nb, resources


def _course_around(autograded: Path) -> Course:
    for folder in autograded.parents:
        if (folder / NBGRADER_CONFIG).is_file():
            return Course(folder)
    raise CourseError(f"{autograded} is not within a course folder.")


def _view(node: NotebookNode, cell: Cell | None) -> list[NotebookNode]:
    if cell is None:
        return [node]
    if node.cell_type == "code":
        if cell.role is not Role.WRITTEN:
            return [node]
        model = html_block(_panel(markup.code(cell.source)))
        return [node, from_dict(cell_node(f"model-{node.id}"[:64], "markdown", model))]
    if cell.role in (Role.WRITTEN, Role.ANSWER):
        model = html_block(_panel(_staff_text(cell)))
        node.source = f'<div class="side-by-side">{node.source}{model}</div>'
    elif cell.role is Role.TASK:
        node.source = html_block(_staff_text(cell))
    else:
        node.source = html_block(markup.markdown(node.source, True))
    return [node]


def _panel(body: Markup) -> Markup:
    return Markup('<div class="model-answer"><small>FOR MARKERS ONLY</small>{}</div>').format(body)


def _staff_text(cell: Cell) -> Markup:
    scheme = MarkScheme.of(cell)
    items = "\n".join(f"- [{points:g}] {text}" for text, points in scheme.items)
    rubric = f"**Rubric.** {scheme.notes}\n\n{items}" if scheme.notes or items else ""
    text = cell.starter if cell.role is Role.TASK else scheme.model_answer
    return markup.markdown(f"{text}\n\n{rubric}", trusted=True)
