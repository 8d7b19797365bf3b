"""We write nbgrader's tables in SQL, so its own API is the judge of what we wrote."""

import sqlite3
from contextlib import closing
from datetime import datetime

import pytest
from nbgrader.api import Base, Gradebook, get_alembic_version

from courselib.grading import pipeline
from courselib.grading.gradebook import scorecards
from courselib.grading.gradebook.database import NBGRADER_REVISION
from tests.grading.courses import NAME, WRONG_SPREAD, hand_in, make_course, notebook
from tests.grading.standin import use_standin


@pytest.fixture
def course(tmp_path, monkeypatch):
    use_standin(monkeypatch)
    course = make_course(tmp_path)
    folder = hand_in(course, "s1", notebook(spread=WRONG_SPREAD))
    (folder / "timestamp.txt").write_text("2027-02-06 12:00:00.250000 UTC")
    (course.root / "roster.csv").write_text('id,name\ns1,"01, Student"\n')
    return course


def gradebook(course):
    return Gradebook(f"sqlite:///{course.gradebook}")


def test_scores_names_and_times_are_where_nbgrader_looks(course):
    pipeline.grade(course, NAME)
    with gradebook(course) as book:
        found = book.find_submission(NAME, "s1")
        assert (found.score, found.max_score, found.max_written_score) == (2, 9, 4)
        assert found.needs_manual_grade
        assert found.timestamp == datetime(2027, 2, 6, 12, 0, 0, 250000)
        assert (found.student.last_name, found.student.first_name) == ("01", "Student")
        assert [row["score"] for row in book.submission_dicts(NAME)] == [2]
        assert "314159" in book.find_source_cell("test_spread", NAME, NAME).source


def test_marks_and_extra_credit_entered_through_nbgrader_count(course):
    pipeline.grade(course, NAME)
    with gradebook(course) as book:
        grade = book.find_grade("why", NAME, NAME, "s1")
        grade.manual_score, grade.extra_credit, grade.needs_manual_grade = 4, 0.5, False
        book.db.commit()
        assert scorecards(course, NAME)[0].score == book.find_submission(NAME, "s1").score == 6.5


@pytest.mark.filterwarnings("ignore:Object of type .* not in session")  # from add_submission
def test_a_gradebook_that_nbgrader_filled_keeps_its_marks(course, monkeypatch):
    monkeypatch.setattr("nbgrader.api.get_alembic_version", lambda: "head")  # needs the PATH
    with gradebook(course) as book:
        book.add_assignment(NAME)
        book.add_notebook(NAME, NAME)
        book.add_grade_cell("why", NAME, NAME, max_score=4, cell_type="markdown")
        book.add_student("s1")
        book.add_submission(NAME, "s1")
        grade = book.find_grade("why", NAME, NAME, "s1")
        grade.manual_score, grade.needs_manual_grade = 3, False
        book.db.commit()
    assert pipeline.grade(course, NAME).scorecards[0].score == 5


def test_a_student_whom_nbgrader_removed_is_graded_afresh(course):
    pipeline.grade(course, NAME)
    with gradebook(course) as book:
        book.remove_student("s1")
    run = pipeline.grade(course, NAME)
    assert (run.graded, run.scorecards[0].auto_score) == (1, 2)


def test_the_tables_that_we_make_are_nbgraders_own(course, tmp_path):
    def layout(path, tables):
        with closing(sqlite3.connect(path)) as db:
            asked = (
                "SELECT * FROM pragma_table_info(:t)",
                'SELECT "table", "from", "to" FROM pragma_foreign_key_list(:t)',
                "SELECT group_concat(c.name) FROM pragma_index_list(:t) i, "
                'pragma_index_info(i.name) c WHERE i."unique" GROUP BY i.name',
            )
            return {t: [set(db.execute(query, {"t": t})) for query in asked] for t in tables}

    pipeline.grade(course, NAME)
    with Gradebook(f"sqlite:///{tmp_path / 'theirs.db'}"):
        tables = [*Base.metadata.tables, "alembic_version"]
    assert layout(course.gradebook, tables) == layout(tmp_path / "theirs.db", tables)
    assert get_alembic_version() == NBGRADER_REVISION
