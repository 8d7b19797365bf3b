"""Two notebooks, named unlike their assignment, whose cells have the same ids."""

import sqlite3
from contextlib import closing

import pytest
from bs4 import BeautifulSoup
from nbgrader.api import Gradebook

from courselib.grading import pipeline
from courselib.grading.pages.feedback import page_path
from courselib.grading.pages.report import write_report
from tests.grading.courses import NAME, WRONG_SPREAD, hand_in, make_course, notebook
from tests.grading.standin import use_standin

pytestmark = pytest.mark.filterwarnings("ignore:Object of type .* not in session")


@pytest.fixture
def course(tmp_path, monkeypatch):
    """nbgrader's own gradebook has a mark and a comment on each notebook."""
    use_standin(monkeypatch)
    monkeypatch.setattr("nbgrader.api.get_alembic_version", lambda: "head")  # takes a second
    course = make_course(tmp_path)
    course.source(NAME, "part b").write_bytes(course.source(NAME).read_bytes())
    course.source(NAME).rename(course.source(NAME, "a"))
    folder = hand_in(course, "s1", notebook(), "a.ipynb")
    (folder / "part b.ipynb").write_bytes(notebook(spread=WRONG_SPREAD))
    with Gradebook(f"sqlite:///{course.gradebook}", "stats101") as book:
        book.add_assignment(NAME)
        book.add_student("s1", first_name="Student", last_name="01")
        for name in ("a", "part b"):
            book.add_notebook(name, NAME)
            book.add_grade_cell("why", name, NAME, max_score=4, cell_type="markdown")
            book.add_solution_cell("why", name, NAME)
        book.add_submission(NAME, "s1")
        for name, score in (("a", 3), ("part b", 1)):
            book.find_grade("why", name, NAME, "s1").manual_score = score
            book.find_comment("why", name, NAME, "s1").manual_comment = f"On {name}."
        book.db.commit()
    return course


def test_marks_and_comments_count_each_in_its_own_notebook(course):
    [scorecard] = pipeline.grade(course, NAME).scorecards
    assert (scorecard.name, scorecard.score, scorecard.max_score) == ("Student 01", 11, 18)
    assert scorecard.comments == {"a/why": "On a.", "part b/why": "On part b."}
    with Gradebook(f"sqlite:///{course.gradebook}", "stats101") as book:
        found = {each.name: each.score for each in book.find_submission(NAME, "s1").notebooks}
    assert found == {"a": 8, "part b": 3}
    assert pipeline.grade(course, NAME).graded == 0
    assert "part b/test_spread" in write_report(course, NAME, [scorecard]).read_text("utf-8")


def test_they_count_in_tables_as_nbgraders_own_upgrade_leaves_them(course):
    """With no keys, and with no table of tasks."""
    with closing(sqlite3.connect(course.gradebook)) as db:
        for table in ("base_cell", "grade_cells", "solution_cells"):
            db.executescript(
                f"CREATE TABLE keyless AS SELECT * FROM {table}; DROP TABLE {table};"
                f"ALTER TABLE keyless RENAME TO {table};"
            )
        db.execute("DROP TABLE task_cells")
        for _ in range(2):
            assert pipeline.grade(course, NAME, force=True).scorecards[0].score == 11
        assert db.execute("SELECT count(*) FROM solution_cells").fetchone() == (6,)
        assert db.execute("SELECT count(*) FROM task_cells").fetchone() == (0,)


def test_each_notebook_has_a_page_and_a_copy_for_formgrader(course):
    pipeline.grade(course, NAME)
    path = page_path(course, "s1", NAME)
    assert {page.stem for page in path.parent.glob("*.html")} == {NAME, "a", "part b"}
    assert {each.stem for each in course.autograded.rglob("*.ipynb")} == {"a", "part b"}
    text = " ".join(
        BeautifulSoup(path.read_bytes(), "html.parser").select_one("#part-6").text.split()
    )
    assert text.startswith("part b: 3. Explain1 / 4") and text.endswith("On part b.")


def test_a_late_penalty_that_nbgrader_gave_counts(course):
    (course.submitted / "s1" / NAME / "timestamp.txt").write_text("2027-02-06 12:00:00 UTC")
    with Gradebook(f"sqlite:///{course.gradebook}", "stats101") as book:
        book.update_or_create_assignment(NAME, duedate="2027-02-05 12:00:00 UTC")
        book.find_submission_notebook("part b", NAME, "s1").late_submission_penalty = 2
        book.db.commit()
    for _ in range(2):
        [scorecard] = pipeline.grade(course, NAME).scorecards
        assert (scorecard.late_penalty, scorecard.score) == (2, 9)


def test_marks_outlast_the_removal_and_return_of_a_notebook(course):
    pipeline.grade(course, NAME)
    away = course.source(NAME, "a").rename(course.root / "a.ipynb")
    [scorecard] = pipeline.grade(course, NAME).scorecards
    assert (scorecard.score, scorecard.comments) == (3, {"why": "On part b."})
    away.rename(course.source(NAME, "a"))
    assert pipeline.grade(course, NAME).scorecards[0].score == 11
