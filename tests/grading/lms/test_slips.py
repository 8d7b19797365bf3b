"""A term on each LMS with an instructor's and the students' usual slips, by the commands alone."""

import csv
import json
import zipfile
from datetime import datetime
from pathlib import Path

import pytest

from courselib.cli import main
from courselib.grading.intake.layouts import Lms
from tests.grading.courses import NAME, STARTERS, WRONG_SPREAD, make_course, mark, notebook
from tests.grading.downloads import FOUR, POLICY, configure, write_worksheet
from tests.grading.lms_files import Person, Upload, write_download, write_gradebook, zipped
from tests.grading.standin import use_standin

PEOPLE = PROMPT, RESUBMITS, EXTENDED, ABSENT = [Person(number) for number in range(1, 5)]
FIVE = notebook(why=STARTERS["why"])  # of 9, with nothing to mark
TWO = notebook(why=STARTERS["why"], spread=WRONG_SPREAD)
FRIDAY, SATURDAY, SUNDAY = (datetime(2027, 2, day, 9, 30) for day in (5, 6, 7))
TIME = "Last modified (submission)"


@pytest.fixture
def course(tmp_path, monkeypatch):
    use_standin(monkeypatch)
    monkeypatch.chdir(tmp_path)
    return make_course(tmp_path)


def run(*command, status=0):
    assert main(list(map(str, command))) == status, command


def rows(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def uploaded():
    """The score by the student's number, after a check that no other grade could be touched."""
    run("export", NAME, "--into", "lms.csv", "-o", "upload.csv")
    scores = {}
    for row in rows("upload.csv"):
        assert not any(word in title for title in row for word in ("Quiz", "Feedback"))
        (score,) = (cell for title, cell in row.items() if "set 0" in title or title == "Grade")
        (number,) = (p.number for p in PEOPLE if {p.name, p.login, f"#{p.login}"} & {*row.values()})
        scores[number] = float(score)
    return scores


def exported():
    run("export", NAME, "-o", "grades.csv")
    return {row["student"]: (row["status"], row["score"]) for row in rows("grades.csv")}


def save_gradebook(course, lms, resubmitted=False):
    if lms != Lms.MOODLE:
        write_gradebook(course.root / "lms.csv", lms, PEOPLE, "Problem set 0", maximum=9)
        return
    cells = {
        RESUBMITS: {TIME: "Saturday, 6 February 2027, 9:30 AM"} if resubmitted else {},
        EXTENDED: {
            TIME: "Sunday, 7 February 2027, 9:30 AM",
            "Status": "Submitted for grading - Extension granted until: 7 February 2027, 5:00 PM",
        }
        if resubmitted
        else {"Status": "No submission", TIME: "-"},
        ABSENT: {"Status": "No submission", TIME: "-"},
    }
    write_worksheet(course, [(p.id(lms), p.name, cells.get(p, {})) for p in PEOPLE], "lms.csv")


@pytest.mark.parametrize("lms", FOUR)
def test_a_term_with_its_slips_loses_nothing(course, lms):
    def download(name, work, **options):
        uploads = [Upload(p, {"ps0.ipynb": data}, time) for p, data, time in work]
        return write_download(course.root / name, lms, uploads, **options)

    extension = "" if lms == Lms.MOODLE else "extensions = { student03 = 2027-02-07 }"
    configure(course, f'roster = "lms.csv"\n{POLICY}{extension}')
    save_gradebook(course, lms)
    first = [(PROMPT, notebook(), FRIDAY), (RESUBMITS, TWO, FRIDAY)]
    run("grade", NAME, download("first.zip", first))
    mark(course, PROMPT.id(lms), "why", 3, "Nearly.")
    assert uploaded() == {1: 8, 2: 2}
    before = exported()

    # The next assignment's download is refused. Another section's cannot be told, and is withdrawn.
    cells = json.loads(FIVE)["cells"][2:3]
    cells[0] |= {"source": "def prior(): ...", "metadata": {"nbgrader": {"solution": True}}}
    other = json.dumps({"cells": cells}).encode()
    run("grade", NAME, download("next.zip", [(p, other, SUNDAY) for p in PEOPLE], item=2), status=1)
    assert exported() == before
    strangers = [(PROMPT, TWO, SUNDAY), (Person(50), FIVE, SUNDAY)]
    run("grade", NAME, download("other section.zip", strangers))
    assert exported() != before
    run("withdraw", NAME, "other section.zip")
    run("grade", NAME)
    assert exported() == before
    assert not (course.feedback / Person(50).id(lms) / NAME / f"{NAME}.html").exists()

    # Late work comes, at first with the gradebook file of two days ago.
    late = [(RESUBMITS, FIVE, SATURDAY), (EXTENDED, FIVE, SUNDAY)]
    run("grade", NAME, download("late.zip", first + late))
    if lms == Lms.MOODLE:
        assert uploaded() == {1: 8}
        save_gradebook(course, lms, resubmitted=True)
    run("grade", NAME, "first.zip")
    assert uploaded() == {1: 8, 2: 5 if lms == Lms.CANVAS else 4.1, 3: 5}
    assert len(zipfile.ZipFile(course.feedback / f"{NAME}.zip").namelist()) == 3
    assert "Nearly." in (course.feedback / PROMPT.id(lms) / NAME / f"{NAME}.html").read_text(
        "utf-8"
    )

    gradebook = (course.root / "lms.csv").read_bytes()
    (course.root / "copy.csv").write_bytes(gradebook)
    run("export", NAME, "-o", "copy.csv", status=1)
    assert (course.root / "copy.csv").read_bytes() == gradebook


@pytest.mark.parametrize("is_roster", [True, False])
def test_a_moodle_groups_score_goes_to_its_members_and_not_to_its_number(course, is_roster):
    groups = {12: "Beta", 13: "Alpha", 14: "Alpha", 15: "Gamma"}
    listed = [(id, p.name, {"Group": groups[id]}) for id, p in zip(groups, PEOPLE, strict=True)]
    write_worksheet(course, listed, "lms.csv")
    configure(course, 'roster = "lms.csv"' if is_roster else "")
    work = {"Alpha_12": FIVE, "Beta_13": TWO}
    files = {f"{who}_assignsubmission_file/ps0.ipynb": data for who, data in work.items()}
    (course.root / "groups.zip").write_bytes(zipped(files))
    run("grade", NAME, "groups.zip")
    assert uploaded() == {1: 2, 2: 5, 3: 5}
    names = zipfile.ZipFile(course.feedback / f"{NAME}.zip").namelist()
    assert sorted(names) == [f"{who}_assignsubmission_file_/ps0_feedback.html" for who in work]
    if is_roster:
        scores = {id: score for id, (_, score) in exported().items()}
        assert scores == {"12": "2", "13": "5", "14": "5", "15": ""}


@pytest.mark.parametrize("lms", FOUR)
def test_every_member_of_a_group_of_course_toml_is_in_the_upload(course, lms):
    configure(
        course, 'roster = "lms.csv"\n[assignments.ps0.groups]\nA = ["Student 01", "Student 04"]'
    )
    save_gradebook(course, lms)
    work = [Upload(PROMPT, {"ps0.ipynb": FIVE})]
    run("grade", NAME, write_download(course.root / "download.zip", lms, work))
    assert uploaded() == {1: 5, 4: 5}
    names = zipfile.ZipFile(course.feedback / f"{NAME}.zip").namelist()
    assert len(names) == (2 if lms in (Lms.MOODLE, Lms.BLACKBOARD) else 1)
