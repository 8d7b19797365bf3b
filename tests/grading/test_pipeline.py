"""What a run does with results: the engine is a stand-in here, and real in tests/cli."""

import errno
import shutil
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

import pytest

from courselib.cli import main
from courselib.course import CourseError
from courselib.files import write_atomically
from courselib.grading import pipeline
from courselib.grading.gradebook import Status, log, scorecards
from courselib.grading.gradebook.results import open_gradebook
from courselib.grading.pages import terminal
from courselib.grading.pages.feedback import FeedbackPages, page_path
from courselib.grading.result import Result
from tests.grading import standin
from tests.grading.courses import (
    NAME,
    STARTERS,
    WRONG_SPREAD,
    cell,
    edit_source,
    hand_in,
    make_course,
    mark,
    notebook,
)
from tests.grading.standin import use_standin


@pytest.fixture
def asked(monkeypatch):
    return use_standin(monkeypatch)


@pytest.fixture
def course(tmp_path, asked):
    """Graded once: s1 is right and marked (3 of 4), s2 half right, s3 blank."""
    course = make_course(tmp_path)
    hand_in(course, "s1", notebook())
    hand_in(course, "s2", notebook(spread=WRONG_SPREAD))
    hand_in(course, "s3", notebook(**STARTERS))
    pipeline.grade(course, NAME)
    mark(course, "s1", "why", 3, "Check the second derivative.")
    asked.clear()
    return course


def of(course, student):
    return next(s for s in pipeline.refresh(course, NAME) if s.student == student)


def scores(scorecard):
    return scorecard.status, scorecard.auto_score, scorecard.manual_score, scorecard.score


def page(course, student):
    return page_path(course, student, NAME).read_text(encoding="utf-8")


def changes(run):
    return [(c.student, c.old, c.new, c.cause) for c in run.changes]


def drop_hidden_spread_test(cells):
    cells["test_spread"]["source"] = "assert spread([0, 3]) == 3"


def test_written_answers_wait_for_a_marker_unless_blank(course):
    assert [scores(s) for s in scorecards(course, NAME)] == [
        ("graded", 5, 3, 8),
        ("needs_marking", 2, None, None),
        ("graded", 0, 0, 0),
    ]


def test_a_mark_reaches_the_page_with_no_regrade(course, asked):
    assert "second derivative" not in page(course, "s1")
    pipeline.refresh(course, NAME)
    assert "second derivative" in page(course, "s1")
    assert asked == []


def test_unchanged_work_is_not_run_and_its_page_not_rewritten(course, asked):
    before = page_path(course, "s2", NAME).stat().st_ino
    run = pipeline.grade(course, NAME)
    assert (asked, run.changes, run.unchanged) == ([], [], 3)
    assert page_path(course, "s2", NAME).stat().st_ino == before


def test_clean_work_gives_no_warning(course, capsys):
    pipeline.grade(course, NAME)
    out, err = capsys.readouterr()
    assert err == ""
    assert not [line for line in out.splitlines() if line.endswith(":")]


def test_a_resubmission_without_a_timestamp_is_graded(course, asked):
    hand_in(course, "s2", notebook())
    run = pipeline.grade(course, NAME)
    assert asked == ["s2"]
    assert changes(run) == [("s2", 2, 5, "resubmitted (test_spread: 0 to 3)")]


@pytest.mark.parametrize("change", ["resubmit", "edit test"])
def test_an_older_score_and_page_are_withheld_until_the_regrade(course, change):
    if change == "resubmit":
        hand_in(course, "s1", notebook(spread=WRONG_SPREAD))
    else:
        edit_source(course, drop_hidden_spread_test)
    scorecard = of(course, "s1")
    assert scores(scorecard) == ("needs_review", None, None, None)
    assert f"course grade {NAME}" in scorecard.note
    assert not page_path(course, "s1", NAME).exists()


def test_rewording_a_question_withholds_nothing(course):
    edit_source(course, lambda cells: cells["ask_why"].update(source="## 3. Say why"))
    assert of(course, "s1").score == 8


def test_a_fixed_test_regrades_and_lists_whose_score_changed(course, capsys):
    edit_source(course, drop_hidden_spread_test)
    run = pipeline.grade(course, NAME)
    assert changes(run) == [("s2", 2, 5, "test test_spread changed (test_spread: 0 to 3)")]
    assert "s2: automatic score 2 to 5: test test_spread changed" in capsys.readouterr().out
    assert of(course, "s1").score == 8


def test_an_added_test_counts_and_marks_stay(course):
    new = cell("test_more", "code", "assert spread([1, 1]) == 0", points=1)
    edit_source(course, lambda cells: cells.update(test_more=new))
    run = pipeline.grade(course, NAME)
    assert changes(run) == [("s1", 5, 6, "test test_more added (test_more: 0 to 1)")]
    scorecard = of(course, "s1")
    assert (scorecard.score, scorecard.max_score) == (9, 10)
    assert scorecard.comments == {"why": "Check the second derivative."}


def test_a_removed_or_repointed_test_changes_the_scores(course):
    def edit(cells):
        del cells["test_spread"]
        cells["test_mean"]["metadata"]["nbgrader"]["points"] = 2.5

    edit_source(course, edit)
    cause = pipeline.grade(course, NAME).changes[0].cause
    assert "test test_spread removed; test test_mean now worth 2.5, not 2" in cause
    assert (of(course, "s1").score, of(course, "s1").max_score) == (5.5, 6.5)


def test_a_mark_on_a_removed_question_returns_with_it(course):
    source = course.source(NAME).read_bytes()
    edit_source(course, lambda cells: cells.pop("why"))
    assert [c.what for c in pipeline.grade(course, NAME).changes] == ["mark for why"]
    assert of(course, "s1").score == 5
    course.source(NAME).write_bytes(source)
    assert [c.new for c in pipeline.grade(course, NAME).changes] == [3]
    assert (of(course, "s1").score, len(of(course, "s1").comments)) == (8, 1)


def test_a_mark_on_a_changed_answer_is_kept_and_flagged_until_resolved(course, capsys):
    hand_in(course, "s1", notebook(why="Something else."))
    pipeline.grade(course, NAME)
    assert "Marks to look at again:\n  s1" in capsys.readouterr().out
    pipeline.grade(course, NAME, force=True)
    assert scores(of(course, "s1")) == ("needs_marking", 5, 3, None)
    assert "changed since it was marked: why" in of(course, "s1").note
    mark(course, "s1", "why", 3)
    pipeline.grade(course, NAME, force=True)
    assert of(course, "s1").score == 8


def test_a_mark_stands_when_only_the_code_changed(course):
    hand_in(course, "s1", notebook(spread=WRONG_SPREAD))
    pipeline.grade(course, NAME)
    assert scores(of(course, "s1")) == ("graded", 2, 3, 5)


def test_a_mark_is_flagged_when_its_question_is_repointed(course):
    edit_source(course, lambda cells: cells["why"]["metadata"]["nbgrader"].update(points=2))
    pipeline.grade(course, NAME)
    assert of(course, "s1").marks["why"].stale


def test_an_override_of_a_test_stands_until_that_code_changes(course):
    mark(course, "s3", "test_mean", 1)
    pipeline.grade(course, NAME, force=True)
    assert of(course, "s3").score == 1
    hand_in(course, "s3", notebook(why=""))
    pipeline.grade(course, NAME)
    assert of(course, "s3").status is Status.NEEDS_MARKING


def test_marks_outlast_a_spell_under_review_which_shows_no_score(course):
    pipeline.refresh(course, NAME)
    hand_in(course, "s1", notebook()[:200])
    pipeline.grade(course, NAME)
    assert scores(of(course, "s1")) == ("needs_review", None, None, None)
    assert "not a readable notebook" in of(course, "s1").note
    assert "no score yet" in page(course, "s1")
    assert 'class="pill' not in page(course, "s1")
    hand_in(course, "s1", notebook())
    pipeline.grade(course, NAME)
    assert scores(of(course, "s1")) == ("graded", 5, 3, 8)
    assert "second derivative" in page(course, "s1")


def test_work_under_review_can_be_marked_wholly_by_hand(course):
    hand_in(course, "s4", b"%PDF")
    pipeline.grade(course, NAME)
    mark(course, "s4", "test_mean", 2)
    mark(course, "s4", "test_spread", 1)
    assert of(course, "s4").status is Status.NEEDS_REVIEW
    mark(course, "s4", "why", 4)
    assert scores(of(course, "s4")) == ("graded", 3, 4, 7)
    assert "no score yet" not in page(course, "s4")


def test_a_fault_of_the_graders_is_tried_again(course, monkeypatch, asked):
    with monkeypatch.context() as patch:
        failed = [("s1", Result(review="The grader failed.", retry=True))]
        patch.setattr(pipeline, "grade_submissions", lambda *_: failed)
        pipeline.grade(course, NAME, force=True)
    assert of(course, "s1").status is Status.NEEDS_REVIEW
    pipeline.grade(course, NAME)
    assert (asked, of(course, "s1").score) == (["s1"], 8)


def test_changes_that_an_interrupted_run_made_are_listed_by_the_next(course, monkeypatch):
    def interrupt(run):
        raise KeyboardInterrupt

    hand_in(course, "s2", notebook())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(terminal, "show", interrupt)
        pipeline.grade(course, NAME)
    assert [c.student for c in pipeline.grade(course, NAME).changes] == ["s2"]
    assert pipeline.grade(course, NAME).changes == []


def test_new_limits_regrade(course, asked):
    course.settings.write_text("[limits]\ncall_seconds = 3\n", encoding="utf-8")
    pipeline.grade(course, NAME)
    assert len(asked) == 3


def test_a_confined_run_does_not_trust_an_unconfined_result(course, asked):
    hand_in(course, "s4", notebook())
    pipeline.grade(course, NAME, confined=False)
    pipeline.grade(course, NAME)
    assert asked == ["s4", "s4"]


def test_deleted_output_folders_are_filled_again(course):
    shutil.rmtree(course.feedback)
    shutil.rmtree(course.autograded)
    pipeline.grade(course, NAME)
    assert len([*course.feedback.rglob("*.html"), *course.autograded.rglob("*.ipynb")]) == 6
    assert of(course, "s1").score == 8


def test_a_grade_outlasts_its_files_with_a_note(course):
    shutil.rmtree(course.submitted / "s1")
    pipeline.grade(course, NAME)
    assert of(course, "s1").score == 8
    assert "no longer in submitted/" in of(course, "s1").note


def test_an_extension_lifts_a_late_penalty_with_no_regrade(course, asked):
    (course.submitted / "s1" / NAME / "timestamp.txt").write_text("2027-02-06 12:00:00 UTC")
    rules = f'timezone = "UTC"\n[late]\npercent_per_day = 10\n[assignments.{NAME}]\n'
    course.settings.write_text(f"{rules}due = 2027-02-05\n")
    assert (of(course, "s1").late_penalty, of(course, "s1").score) == (0.9, 7.1)
    assert "Late penalty" in page(course, "s1")
    course.settings.write_text(f"{rules}due = 2027-02-05\nextensions.s1 = 2027-02-07\n")
    run = pipeline.grade(course, NAME)
    assert (asked, changes(run), of(course, "s1").score) == ([], [("s1", 0.9, 0, "on time")], 8)
    assert "Late penalty" not in page(course, "s1")


def test_a_student_on_the_roster_who_sent_nothing_is_missing(course):
    (course.root / "roster.csv").write_text("id,name\ns1,Student 01\ns9,Student 09\n")
    assert scores(of(course, "s9")) == ("missing", None, None, None)
    assert "Student 01" in page(course, "s1")


def test_every_change_of_a_grade_is_logged_with_its_cause(course):
    mark(course, "s1", "why", 3)
    mark(course, "s1", "why", 4)
    hand_in(course, "s1", b"")
    pipeline.grade(course, NAME)
    with open_gradebook(course, NAME) as book:
        logged = [c for c in log.read(book.db, NAME) if c.student == "s1"]
    assert [(c.what, c.old, c.new, c.cause) for c in logged] == [
        ("automatic score", None, 5, "first graded"),
        ("mark for why", None, 3, "entered by a marker"),
        ("mark for why", 3, 4, "entered by a marker"),
        ("automatic score", 5, None, "resubmitted (The file is not a readable notebook)"),
    ]


@pytest.mark.parametrize(
    "id", ["=1+1", "o'x, 7", '"><b>', "[a]*", "007", "é 學", "\x1b[2J", "caf\udce9", "--force"]
)
def test_an_odd_id_is_graded_like_any_other(course, id, capsys):
    try:
        hand_in(course, id, notebook(why=""))
    except OSError:
        pytest.skip("this file system has no such names")
    pipeline.grade(course, NAME)
    assert of(course, id).score == 5
    assert "<b>" not in page(course, id)
    assert "\x1b" not in capsys.readouterr().out
    assert pipeline.grade(course, NAME).graded == 0


def test_a_folder_that_cannot_be_written_stops_nobody_else(course):
    for id in ("s4", "s5"):
        hand_in(course, id, notebook(why=""))
    (course.autograded / "s4").write_text("in the way")
    with pytest.raises(CourseError, match="could not be written"):
        pipeline.grade(course, NAME)
    assert (of(course, "s4").status, of(course, "s5").score) == ("needs_review", 5)


def test_a_page_that_cannot_be_made_stops_nobody_else(course, monkeypatch, capsys):
    def render(self, scorecard, stamp):
        if scorecard.student == "s4":
            raise RecursionError
        return stamp

    monkeypatch.setattr(FeedbackPages, "render", render)
    for id in ("s4", "s5"):
        hand_in(course, id, notebook(why=""))
    with pytest.raises(CourseError):
        pipeline.grade(course, NAME)
    assert "The files for s4 could not be written" in capsys.readouterr().out
    assert [s.score for s in scorecards(course, NAME)[3:]] == [5, 5]
    assert page_path(course, "s5", NAME).exists()


def test_a_full_disk_stops_the_run_with_a_sentence_and_the_next_goes_on(course, monkeypatch):
    def full(path, data):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    hand_in(course, "s4", notebook(why=""))
    with monkeypatch.context() as patch, pytest.raises(CourseError, match="The disk is full"):
        patch.setattr("courselib.grading.pages.autograded.write_atomically", full)
        pipeline.grade(course, NAME)
    assert pipeline.grade(course, NAME).scorecards[3].score == 5


def test_a_gap_in_the_grader_is_settled_by_marking_only_what_it_touched(
    course, monkeypatch, capsys
):
    plain = standin.result_of

    def result_of(assignment, folder):
        result = plain(assignment, folder)
        gap = {"review": "it needs numba", "retry": True, "missing_packages": ("numba",)}
        return replace(result, problems=result.problems[:1], **gap)

    monkeypatch.setattr(standin, "result_of", result_of)
    pipeline.grade(course, NAME, students=["s1"], force=True)
    assert "(install them and grade again):\n  numba" in capsys.readouterr().out
    assert scores(of(course, "s1")) == ("needs_review", None, None, None)
    mark(course, "s1", "test_spread", 3)
    pipeline.grade(course, NAME)
    assert scores(of(course, "s1")) == ("graded", 5, 3, 8)


def test_the_feedback_zip_follows_a_changed_mark(course, monkeypatch):
    monkeypatch.chdir(course.root)
    assert main(["export", NAME]) == 0
    mark(course, "s1", "why", 1, "On second thoughts.")
    pipeline.refresh(course, NAME)
    with zipfile.ZipFile(course.feedback / f"{NAME}.zip") as packed:
        assert b"On second thoughts." in packed.read("s1.html")
    (course.feedback / f"{NAME}.zip").write_text("The instructor's own.")
    mark(course, "s1", "why", 2)
    pipeline.refresh(course, NAME)
    assert (course.feedback / f"{NAME}.zip").read_text() == "The instructor's own."


def test_a_large_class_gets_a_table_by_problem(course, capsys):
    for number in range(60):
        hand_in(course, f"t{number}", notebook(why=""))
    pipeline.grade(course, NAME)
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["test_spread", "3", "2.9", "61", "0"] in rows


def test_a_gradebook_of_a_newer_format_is_refused(course):
    with closing(sqlite3.connect(course.gradebook)) as db, db:
        db.execute("UPDATE courselib_format SET version = version + 1")
    with pytest.raises(CourseError, match="newer courselib"):
        pipeline.grade(course, NAME)


def test_a_damaged_gradebook_is_named_and_left_alone(course):
    course.gradebook.write_bytes(b"not a database" * 100)
    with pytest.raises(CourseError, match=r"gradebook\.db cannot be used"):
        pipeline.grade(course, NAME)
    assert course.gradebook.read_bytes() == b"not a database" * 100


def test_standings_before_grading_say_what_to_run(tmp_path):
    course = make_course(tmp_path)
    with pytest.raises(CourseError, match=f"course grade {NAME}"):
        scorecards(course, NAME)
    assert not course.gradebook.exists()


@pytest.mark.parametrize("folder", [NAME, f"_hidden/{NAME}"])
def test_a_changed_data_file_withholds_the_scores_until_the_regrade(course, folder):
    write_atomically(course.solutions / folder / "values.csv", b"1")
    assert (of(course, "s1").score, of(course, "s1").outdated) == (None, True)
    pipeline.grade(course, NAME)
    assert of(course, "s1").score == 8
