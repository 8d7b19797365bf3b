import io
import zipfile

import nbformat
import pytest

from courselib.course import CourseError
from courselib.grading.intake.layouts import Lms
from courselib.grading.lms.feedback_zip import has_our_zip, pack_feedback
from courselib.grading.lms.notebook_page import as_notebook
from courselib.grading.pages.markup import markdown
from tests.grading.courses import NAME
from tests.grading.downloads import ONE, TWO, take, take_files, upload
from tests.grading.lms_files import zipped


def pack(course, students):
    pages = {student: course.root / f"{student}.html" for student in students}
    for student, path in pages.items():
        path.write_text(f"<p>for {student}</p>", encoding="utf-8")
    packed = pack_feedback(course, NAME, pages)
    with zipfile.ZipFile(packed.path) as opened:
        return packed, {name: opened.read(name) for name in opened.namelist()}


@pytest.mark.parametrize(
    ("lms", "name"),
    [
        (Lms.MOODLE, "Student 01_10001_assignsubmission_file_/ps0_feedback.html"),
        (Lms.BRIGHTSPACE, "202001-29391 - Student 01 - Feb 5, 2027 930 AM - ps0_feedback.html"),
        (Lms.BLACKBOARD, "student01.html"),
        (Lms.PLAIN, "student01.html"),
    ],
)
def test_pages_are_named_as_the_lms_takes_them(course, lms, name):
    take(course, lms, [upload(ONE), upload(TWO)])
    assert pack(course, [ONE.id(lms)])[1] == {name: f"<p>for {ONE.id(lms)}</p>".encode()}


def test_canvas_gets_each_page_as_the_kind_of_file_that_it_will_be_served_as(course):
    names = ["a_LATE_401_901_hw.ipynb", "b_402_902_hw.zip"]
    take_files(
        course,
        {
            names[0]: b"x",
            names[1]: zipped({}),
            "a_LATE_401_905_hw.pdf": b"",
            "c_403_text.html": b"",
        },
    )
    packed, files = pack(course, ["401", "402", "403"])
    assert (list(files), packed.left_out) == (names, ["403"])
    notebook = nbformat.reads(files[names[0]].decode(), as_version=4)
    nbformat.validate(notebook)
    assert "for 401" in notebook.cells[0].outputs[0].data["text/html"]
    assert (
        zipfile.ZipFile(io.BytesIO(files[names[1]])).read("ps0_feedback.html") == b"<p>for 402</p>"
    )


def test_an_older_pack_does_not_outlive_its_scores(course):
    take(course, Lms.MOODLE, [upload(ONE)])
    packed, _ = pack(course, ["10001"])
    assert pack_feedback(course, NAME, {}).summary() == ""
    assert not packed.path.exists()


def test_only_a_zip_of_our_own_pages_is_replaced(course):
    take(course, Lms.PLAIN, [upload(ONE)])
    path = course.feedback / f"{NAME}.zip"
    path.parent.mkdir()
    ours = {"student01.html": b'<!doctype html>\n<meta name="made-from" content="0">'}
    path.write_bytes(theirs := zipped(ours | {"notes.html": b"By the instructor."}))
    for students in (["student01"], []):
        with pytest.raises(CourseError, match="stays as it is"):
            pack(course, students)
        assert path.read_bytes() == theirs
    assert not has_our_zip(course, NAME)
    path.write_bytes(zipped(ours))
    assert has_our_zip(course, NAME)
    assert pack(course, ["student01"])[1] == {"student01.html": b"<p>for student01</p>"}


def test_formulas_stay_readable_and_inert_in_the_notebook():
    page = markdown(r"$\hat p = \frac{k+1}{n^2}$ and $\text{<b>}$")
    notebook = nbformat.reads(as_notebook(f"<style></style><body>{page}</body>").decode(), 4)
    html = notebook.cells[0].outputs[0].data["text/html"]
    assert html.strip() == "<p><i>p\u0302 = ((k+1)/(n^2))</i> and <i>&lt;b&gt;</i></p>"
