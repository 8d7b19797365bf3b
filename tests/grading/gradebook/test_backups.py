import os
import sqlite3
from contextlib import closing

import pytest
from nbgrader.api import Gradebook

from courselib.cli import main
from courselib.grading import pipeline
from courselib.grading.gradebook import backups, scorecards
from courselib.grading.pages.feedback import page_path
from tests.grading.courses import NAME, hand_in, make_course, mark, notebook
from tests.grading.standin import use_standin


@pytest.fixture
def course(tmp_path, monkeypatch):
    use_standin(monkeypatch)
    course = make_course(tmp_path)
    monkeypatch.chdir(tmp_path)
    hand_in(course, "s1", notebook())
    pipeline.grade(course, NAME)
    mark(course, "s1", "why", 3, "Kept.")
    pipeline.refresh(course, NAME)
    return course


def made_anew_by_nbgrader(path):
    path.unlink()
    Gradebook(f"sqlite:///{path}").close()


LOSSES = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "overwritten": lambda path: path.write_bytes(b"not a database" * 100),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:6000]),
    "made anew by nbgrader": made_anew_by_nbgrader,
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_gradebook_stops_every_command_until_it_is_restored(
    course, capsys, monkeypatch, loss
):
    monkeypatch.setattr("nbgrader.api.get_alembic_version", lambda: "head")  # takes a second
    LOSSES[loss](course.gradebook)
    for command in ("grade", "export", "report"):
        assert main([command, NAME]) == 1
        assert "`course restore`" in capsys.readouterr().err
    assert b"Kept." in page_path(course, "s1", NAME).read_bytes()
    assert main(["restore"]) == main(["grade", NAME]) == 0
    [scorecard] = scorecards(course, NAME)
    assert (scorecard.score, scorecard.comments) == (8, {"why": "Kept."})


def test_a_sound_gradebook_goes_back_only_to_a_named_backup_and_can_come_forward(course):
    earlier = backups.available(course)[0]
    mark(course, "s1", "why", 1)
    assert main(["restore"]) == main(["restore", "--empty"]) == 1
    assert main(["restore", "nbgrader_config.py"]) == main(["restore", "absent.db"]) == 1
    assert scorecards(course, NAME)[0].score == 6
    assert main(["restore", str(earlier)]) == 0
    assert scorecards(course, NAME)[0].score == 8
    assert main(["restore", str(backups.available(course)[0])]) == 0
    assert scorecards(course, NAME)[0].score == 6


def test_one_can_choose_to_start_again(course):
    course.gradebook.unlink()
    assert main(["restore", "--empty"]) == main(["grade", NAME]) == 0
    assert scorecards(course, NAME)[0].status == "needs_marking"


def test_a_run_that_changes_nothing_makes_no_backup(course):
    before = backups.available(course)
    pipeline.grade(course, NAME)
    assert backups.available(course) == before


def test_a_busy_hour_does_not_push_out_earlier_days(course):
    now, hour = course.gradebook.stat().st_mtime, 3600
    for later in [
        *range(24 * hour, 30 * 24 * hour, 24 * hour),
        *range(720 * hour, 720 * hour + 30),
    ]:
        os.utime(course.gradebook, (now + later, now + later))
        backups.back_up(course)
    kept = backups.available(course)
    assert len(kept) <= sum(backups.KEPT.values())
    assert len({backups.time_of(path).date() for path in kept}) == 10
    with closing(sqlite3.connect(kept[-1])) as db:
        assert db.execute("SELECT max(manual_score) FROM grade").fetchone() == (3,)
