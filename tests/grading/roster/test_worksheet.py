"""Times and extensions from Moodle's grading worksheet."""

import os
import zipfile
from datetime import datetime, timedelta

import pytest

from courselib.grading.intake.attempts import AttemptStore
from courselib.grading.intake.collect import collect
from courselib.grading.intake.layouts import Lms
from courselib.grading.roster import last_gradebook
from courselib.grading.roster.students import Roster
from tests.grading.courses import NAME
from tests.grading.downloads import (
    ONE,
    POLICY,
    TWO,
    configure,
    take,
    take_files,
    upload,
    write_worksheet,
)

TIME = "Last modified (submission)"
MONDAY = "Monday, 8 February 2027, 9:30 AM"
EXTENDED = "Submitted for grading - Extension granted until: {}, 5:00 PM"


@pytest.fixture(autouse=True)
def policy(course):
    configure(course, POLICY)


def standing(course):
    """Each student's penalty, or None where the score is withheld."""
    students = Roster.load(course, NAME).students.values()
    return [None if student.lateness.doubt else student.lateness.percent for student in students]


def save(course, first, saved=None):
    path = write_worksheet(course, [(10001, ONE.name, first), (10002, TWO.name, {})])
    if saved:
        os.utime(path, (saved.timestamp(), saved.timestamp()))


@pytest.mark.parametrize(
    ("cells", "percent"),
    [
        ({}, 30),
        ({"Status": EXTENDED.format("Monday, 8 February 2027")}, 0),
        ({"Status": EXTENDED.format("Sunday, February 7, 2027") + " - Graded"}, 10),
        ({"Due date": "Tuesday, 9 February 2027, 12:00 AM"}, 0),
        ({"Due date": "Friday, 5 February 2027, 5:00 PM"}, 30),
        ({"Status": EXTENDED.format("08/02/2027")}, None),
        ({TIME: "08/02/2027 09:30"}, None),
        ({"Status": "No submission", TIME: "-"}, None),
    ],
)
def test_lateness_is_by_the_students_own_due_date_or_withheld(course, cells, percent):
    take(course, Lms.MOODLE, [upload(ONE, day=8), upload(TWO)])
    save(course, {TIME: MONDAY} | cells)
    assert standing(course) == [percent, 0]


@pytest.mark.parametrize("saved_after_collecting", [False, True])
def test_a_resubmission_gets_no_score_on_the_time_of_the_first(course, saved_after_collecting):
    save(course, {})
    take(course, Lms.MOODLE, [upload(ONE), upload(TWO)])
    if saved_after_collecting:
        save(course, {})
    assert standing(course) == [0, 0]
    take(course, Lms.MOODLE, [upload(ONE, b"again", day=8), upload(TWO)])
    assert standing(course) == [None, 0]
    save(course, {TIME: MONDAY})
    assert standing(course) == [30, 0]


def test_a_worksheet_that_was_saved_days_before_the_download_speaks_for_nobody(course):
    take(course, Lms.MOODLE, [upload(ONE, day=8), upload(TWO)])
    save(course, {}, saved=datetime(2027, 2, 6))
    assert standing(course) == [None, None]
    (course.submitted / "10002" / NAME / "timestamp.txt").write_text("2027-02-05 09:30", "utf-8")
    assert standing(course) == [None, 0]
    configure(course, POLICY.replace("percent_per_day = 10", ""))
    assert standing(course) == [0, 0]


def test_a_fresh_worksheet_holds_for_two_downloads_collected_in_one_sitting(course):
    save(course, {TIME: MONDAY})
    take(course, Lms.MOODLE, [upload(ONE), upload(TWO)])
    take(course, Lms.MOODLE, [upload(ONE, b"again", day=8), upload(TWO)])
    assert standing(course) == [30, 0]


def test_where_the_zips_have_one_date_the_worksheet_must_be_newer_than_the_first(course):
    save(course, {}, saved=datetime.now() - timedelta(seconds=9))
    take(course, Lms.MOODLE, [upload(ONE), upload(TWO)])
    for record in course.root.glob("downloaded/*/*/*/.attempt.json"):
        os.utime(record, (record.stat().st_mtime - 2,) * 2)
    take(course, Lms.MOODLE, [upload(ONE, b"again"), upload(TWO)])
    assert standing(course)[1:] == [0]
    assert "roster.csv is older" in Roster.load(course, NAME).students["10001"].lateness.doubt


def test_a_file_dated_days_after_its_row_is_withheld_however_new_the_worksheet_seems(course):
    def folder(number, person):
        return f"{person.name}_{number}_assignsubmission_file/{NAME}.ipynb"

    with zipfile.ZipFile(course.root / "download.zip", "w") as download:
        download.writestr(zipfile.ZipInfo(folder(10001, ONE), (2027, 2, 8, 9, 30, 0)), b"one")
        download.writestr(zipfile.ZipInfo(folder(10002, TWO), (2027, 2, 5, 9, 30, 0)), b"two")
    collect(course, NAME, course.root / "download.zip")
    save(course, {}, saved=datetime(2027, 3, 1))
    assert standing(course) == [None, 0]
    save(course, {TIME: MONDAY}, saved=datetime(2027, 3, 1))
    assert standing(course) == [30, 0]


def give_to_export(course, cells, first=10001):
    rows = [(first, ONE.name, cells), (first + 1, TWO.name, {})]
    path = write_worksheet(course, rows, "worksheet.csv")
    last_gradebook.keep(AttemptStore(course, NAME), path, {})
    path.unlink()


def test_the_worksheet_given_to_the_export_has_the_last_word_on_times(course):
    take(course, Lms.MOODLE, [upload(ONE, day=8), upload(TWO)])
    give_to_export(course, {TIME: MONDAY})
    assert standing(course) == [30, 0]
    give_to_export(course, {}, first=20001)  # another assignment's
    assert standing(course) == [30, 0]
    save(course, {TIME: MONDAY}, saved=datetime.now() - timedelta(hours=1))
    give_to_export(course, {TIME: MONDAY, "Status": EXTENDED.format("Monday, 8 February 2027")})
    assert standing(course) == [0, 0]


def test_an_extension_may_name_an_email_that_only_the_exports_gradebook_knows(course):
    take_files(course, {f"PS_s1_attempt_2027-02-07-10-00-00_{NAME}.ipynb": b"work"})
    configure(course, POLICY + '\nextensions = { "first.last@example.edu" = 2027-02-08 }')
    path = course.root / "gradebook.csv"
    path.write_text("Username,Email\ns1,first.last@example.edu\n", "utf-8")
    assert standing(course) == [20]
    last_gradebook.keep(AttemptStore(course, NAME), path, {})
    assert standing(course) == [0]


def test_a_brightspace_date_that_cannot_be_read_withholds_the_score(course):
    take_files(course, {f"201-29393 - A B - 6 févr. 2027 1805/{NAME}.ipynb": b"work"})
    assert standing(course) == [None]


@pytest.mark.parametrize(("name", "percent"), [("scan.pdf", 0), ("helpers.py", 20)])
def test_code_sent_to_brightspace_after_the_notebook_counts_from_then(course, name, percent):
    first, second = (f"201-29393 - A B - Feb {day}, 2027 100 PM" for day in (5, 7))
    take_files(course, {f"{first}/{NAME}.ipynb": b"work", f"{second}/{name}": b"more"})
    assert standing(course) == [percent]
