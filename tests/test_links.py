import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_notebook

from courselib.course import CourseError
from courselib.links import Contents

FIRST, SECOND = "01_a.ipynb#1.1-Wilks%27s-rule", "01_a.ipynb#1.2-More:-n-%28optional%29"


@pytest.fixture
def contents(tmp_path):
    (tmp_path / "lectures").mkdir()
    headings = ["# 1. A", "## 1.1 Wilks's rule", "## 1.2 More: *n* (optional)"]
    cells = [new_markdown_cell(heading) for heading in headings]
    nbformat.write(new_notebook(cells=cells), tmp_path / "lectures" / "01_a.ipynb")
    (tmp_path / "assignments" / "ps1").mkdir(parents=True)
    (tmp_path / "assignments" / "ps1" / "ps1.ipynb").touch()
    return Contents.of(tmp_path / "lectures")


@pytest.mark.parametrize(
    ("text", "linked"),
    [
        ("In section\n1.1.", f"In [section\n1.1]({FIRST})."),
        ("Sections 1.1 and 1.2", f"[Sections 1.1]({FIRST}) and [1.2]({SECOND})"),
        ("section 1.1, 1.2 is large", f"[section 1.1]({FIRST}), 1.2 is large"),
        ("lecture 1, not lecture 9", "[lecture 1](01_a.ipynb), not lecture 9"),
        ("Do `ps1`.", "Do [`ps1`](../assignments/ps1/ps1.ipynb)."),
        ("[section 1.1](01_a.ipynb#1.1-Old-title)", f"[section 1.1]({FIRST})"),
    ],
)
def test_a_citation_becomes_a_link_once(contents, text, linked):
    assert contents.link(text, folder="") == linked == contents.link(linked, folder="")


@pytest.mark.parametrize(
    "text",
    ["`section 1.1`", r"$\text{section 1.1}$", "## See lecture 1", "[my lecture 1](notes.pdf)"],
)
def test_code_maths_headings_and_other_links_are_left_alone(contents, text):
    assert contents.link(text, folder="") == text


def test_a_section_that_its_lecture_lacks_is_refused(contents):
    with pytest.raises(CourseError, match=r"section 1\.3"):
        contents.link("section 1.3", folder="")
