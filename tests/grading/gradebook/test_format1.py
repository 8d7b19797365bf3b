"""What the first release stored still opens, whole.

format1.zip is a course folder that commit b4d5164 made and must never be made again: the course of
tests/grading/checked.py, built, with a generated Blackboard class graded, marked and exported.
"""

import csv
import json
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from courselib.cli import main
from courselib.course import Course
from courselib.grading.gradebook import backups, scorecards
from courselib.grading.pages.feedback import page_path
from tests.systems import UNCONFINED

NAME = "spread"
COLUMNS = ("student", "auto_score", "manual_score", "late_penalty", "score", "max_score", "status")


@pytest.fixture
def course(tmp_path, monkeypatch):
    with zipfile.ZipFile(Path(__file__).with_name("format1.zip")) as stored:
        stored.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return Course(tmp_path)


def grades(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return [[row[column] for column in COLUMNS] for row in csv.DictReader(file)]


def assert_whole(course, exported):
    assert main(["export", NAME, "-o", "grades.csv"]) == 0
    assert grades("grades.csv") == exported
    assert [row[4] for row in exported] == ["36", "26.5", "30.5", "", "", ""]
    first, second = (page_path(course, f"student0{n}", NAME).read_text("utf-8") for n in (1, 2))
    assert "Well put" in first and "Extra credit" in first
    assert "Say why." in second and "your marker made it 4" in second
    assert "Likely cause: divides by n - 1" in second


def test_it_exports_reports_and_regrades_with_every_mark_and_comment(course, capsys):
    exported = grades("grades.csv")
    assert_whole(course, exported)
    assert main(["report", NAME]) == 0
    assert main(["grade", NAME, *UNCONFINED]) == 0
    assert "ran 5, 0 unchanged" in capsys.readouterr().out
    assert_whole(course, exported)
    assert main(["grade", NAME, "--log", "--student", "student02"]) == 0
    assert "mark for test_variance" in capsys.readouterr().out


def test_it_is_backed_up_as_it_was_and_that_backup_can_be_restored(course):
    before = scorecards(course, NAME)
    [backup] = backups.available(course)
    with closing(sqlite3.connect(backup)) as db:
        assert db.execute("SELECT version FROM courselib_format").fetchall() == [(1,)]
    course.gradebook.unlink()
    assert main(["restore"]) == 0
    assert scorecards(course, NAME) == before


def test_its_loss_is_noticed_though_it_never_had_a_backup(course, capsys):
    course.gradebook.unlink()
    assert main(["grade", NAME]) == 1
    assert "put your copy back" in capsys.readouterr().err
    assert not course.gradebook.exists()


def test_the_checks_in_a_notebook_that_it_handed_out_still_run(course):
    path = course.submitted / "student02" / NAME / f"{NAME}.ipynb"
    cells = [
        c["source"] for c in json.loads(path.read_bytes())["cells"] if c["cell_type"] == "code"
    ]
    script = (
        "from IPython import InteractiveShell\n"
        f"for cell in {cells!r}: InteractiveShell.instance().run_cell(''.join(cell))"
    )
    shown = subprocess.check_output([sys.executable, "-c", script], stderr=subprocess.STDOUT)
    assert b"centre passes" in shown and b"simulate passes" in shown
    assert b"This divides by n - 1, not n." in shown
