import nbformat
import pytest
from nbconvert.filters import markdown2html
from nbgrader.nbgraderformat import MetadataValidator

from courselib.grading.assignment import Assignment
from courselib.grading.pages import autograded
from courselib.grading.result import Result
from courselib.notebook.writing import cell_node
from tests.grading.courses import ACTIVE_TEXT, NAME, make_course


@pytest.fixture
def saved(tmp_path):
    course = make_course(tmp_path)

    def saved(result):
        autograded.write(Assignment.load(course, NAME), "s1", result)
        return nbformat.read(autograded.notebook_path(Assignment.load(course, NAME), "s1", NAME), 4)

    return saved


def with_text(*sources, **extra):
    cells = [cell_node(f"c{n}", "markdown", text) | extra for n, text in enumerate(sources)]
    return Result(notebooks={NAME: {"cells": cells}})


def test_work_under_review_gets_a_valid_blank_notebook_with_the_cause(saved):
    notebook = saved(Result(review="<b>.pdf is no notebook"))
    nbformat.validate(notebook)
    MetadataValidator().validate_nb(notebook)
    assert "&lt;b&gt;.pdf is no notebook" in notebook.cells[0].source


def test_the_file_is_inert_even_in_a_formgrader_without_our_settings(saved):
    html = markdown2html(saved(with_text(ACTIVE_TEXT)).cells[0].source)
    assert "Plain words." in html
    assert not [tag for tag in ("<script", "<img src", "<svg", "<iframe", "$") if tag in html]


def test_an_attached_photo_is_shown(saved):
    attachments = {"my work.png": {"image/png": "iVBO\nRw0K"}}
    result = with_text("![proof](attachment:my%20work.png)", attachments=attachments)
    assert 'src="data:image/png;base64,iVBORw0K"' in saved(result).cells[0].source


def test_a_notebook_of_enormous_text_is_shown_as_typed(saved):
    notebook = saved(with_text(*["*a* " * 10_000] * 6))
    assert all("<pre>*a* " in cell.source for cell in notebook.cells)
