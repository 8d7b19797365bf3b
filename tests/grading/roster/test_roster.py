import time
from datetime import UTC, datetime

import openpyxl
import pytest

from courselib.course import CourseError
from courselib.grading.intake.layouts import Lms
from courselib.grading.roster.students import Roster
from tests.grading.courses import NAME, hand_in
from tests.grading.downloads import (
    FILE,
    FOUR,
    ONE,
    POLICY,
    THREE,
    TWO,
    configure,
    missing,
    take,
    take_files,
    upload,
)
from tests.grading.lms_files import Person, Upload, write_gradebook


def load(course):
    return Roster.load(course, NAME)


def list_class(course, lms, people, **options):
    return write_gradebook(course.root / "roster.csv", lms, people, **options)


def stamped(course, student, text):
    (hand_in(course, student, b"x") / "timestamp.txt").write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("download", "roster"), [(lms, lms) for lms in Lms] + [(lms, Lms.PLAIN) for lms in FOUR]
)
def test_the_roster_gives_names_and_shows_who_is_missing(course, download, roster):
    take(course, download, [upload(ONE), upload(TWO)])
    list_class(course, roster, [ONE, TWO, THREE])
    loaded = load(course)
    assert [student.id for student in missing(loaded)] == [
        THREE.login if roster == Lms.BRIGHTSPACE else THREE.id(roster)
    ]
    assert loaded.students[TWO.id(download)].name in ("Student 02", "02, Student")
    assert loaded.notices == []


def test_an_earlier_moodle_worksheet_is_a_roster_for_later_assignments(course):
    take(course, Lms.MOODLE, [upload(ONE), upload(TWO)], item=2)
    list_class(course, Lms.MOODLE, [ONE, TWO, THREE], item=1)
    loaded = load(course)
    assert list(loaded.students) == ["20001", "20002", THREE.email]
    assert ONE.email in loaded.students["20001"].aliases


def test_someone_who_left_is_not_taken_for_a_namesake_who_stayed(course):
    take(course, Lms.CANVAS, [upload(Person(9, last="01")), upload(TWO)])
    list_class(course, Lms.CANVAS, [ONE, TWO])
    loaded = load(course)
    assert [student.id for student in missing(loaded)] == ["4101"]
    assert loaded.notices[0].startswith("4109 (01student) matches nobody in roster.csv")


def test_ids_match_after_a_spreadsheet_dropped_their_zeros_but_not_between_two(course):
    for student in ("0042", "007"):
        hand_in(course, student, b"x")
    text = "ID,Name\n42,Student 42\n07,Student A\n7,Student B\n"
    (course.root / "roster.csv").write_text(text, encoding="utf-8")
    loaded = load(course)
    assert (loaded.students["0042"].name, loaded.students["007"].name) == ("Student 42", "")
    assert "could be 07 or 7" in loaded.notices[0]


@pytest.mark.parametrize("lms", [Lms.BLACKBOARD, Lms.BRIGHTSPACE])
@pytest.mark.parametrize(
    ("day", "minute", "penalty"), [(5, 0, 0), (5, 1, 2), (6, 0, 2), (6, 1, 4), (20, 0, 6)]
)
def test_each_day_begun_costs_its_share_of_the_maximum(course, lms, day, minute, penalty):
    configure(course, POLICY)
    take(course, lms, [upload(ONE, day=day, hour=17, minute=minute)])
    late = load(course).students[ONE.id(lms)].lateness
    assert (late.late, late.penalty(15, 20)) == (penalty > 0, penalty)
    assert late.penalty(1, 20) == min(1, penalty)


def test_the_exchanges_utc_times_meet_the_due_date_in_its_zone(course):
    configure(course, POLICY)
    stamped(course, "early", "2027-02-05 23:00:59.123456 UTC")
    stamped(course, "late", "2027-02-06 01:05:00.000000 UTC")
    stamped(course, "odd", "yesterday")
    notes = [student.lateness.note for student in load(course).students.values()]
    assert notes == [
        "",
        "2 hours 5 minutes late (10% of the maximum off)",
        "",
    ]
    assert "timestamp.txt does not hold a time" in load(course).students["odd"].lateness.doubt
    configure(course, POLICY.replace("percent_per_day = 10", ""))
    odd = load(course).students["odd"].lateness
    assert (odd.note, odd.doubt) == ("timestamp.txt does not hold a time; no penalty applied", "")


def test_a_time_with_no_zone_is_on_the_courses_clock(course):
    configure(course, POLICY)
    stamped(course, "s1", "2027-02-05 19:00")
    assert load(course).students["s1"].lateness.note.startswith("2 hours late")


def test_a_roster_may_be_a_workbook(course):
    hand_in(course, "s1", b"x")
    book = openpyxl.Workbook()
    for row in (["ID", "Name"], ["s1", "Иван Петров"], [42, "Zoë"]):
        book.active.append(row)
    book.save(course.root / "Roster.XLSX")
    assert {id: s.name for id, s in load(course).students.items()} == {
        "s1": "Иван Петров",
        "42": "Zoë",
    }


def test_an_nbgrader_course_has_its_students_dates_and_policy_where_nbgrader_put_them(course):
    from nbgrader.api import Gradebook

    course.solutions.rename(course.root / "source")
    config = "c.LateSubmissionPlugin.penalty_method = 'zero'"
    (course.root / "nbgrader_config.py").write_text(config, "utf-8")
    with Gradebook(f"sqlite:///{course.gradebook}") as book:
        book.add_assignment(NAME, duedate="2027-02-05 17:00:00 America/Chicago")
        for id in ("absent", "extended", "late", "prompt"):
            book.add_student(id, first_name="Student", last_name=id)
        book.add_submission(NAME, "extended")
        book.grant_extension(NAME, "extended", days=1)
    stamped(course, "prompt", "2027-02-05 22:59:00.000000 UTC")
    for id in ("extended", "late"):
        stamped(course, id, "2027-02-06 22:59:00.000000 UTC")
    loaded = load(course)
    assert [s.lateness.percent for s in loaded.students.values()] == [0, 0, 100, 0]
    assert [s.name for s in missing(loaded)] == ["absent, Student"]


def test_the_long_day_when_clocks_go_back_is_one_day(course):
    configure(course, POLICY.replace("2027-02-05", "2027-11-06"))
    stamped(course, "s1", "2027-11-07 16:30:00-06:00")
    assert load(course).students["s1"].lateness.percent == 10


def test_grace_moves_every_boundary(course):
    configure(course, POLICY.replace("[late]", "[late]\ngrace_minutes = 15"))
    take(course, Lms.BLACKBOARD, [upload(ONE, b"", 5, 17, 15), upload(TWO, b"", 6, 17, 15)])
    assert [student.lateness.percent for student in load(course).students.values()] == [0, 10]


@pytest.mark.parametrize("key", ["202001", "STUDENT01", "0000001", "Student 01"])
def test_an_extension_finds_its_student_by_any_id_or_name(course, key):
    configure(course, f'{POLICY}extensions = {{ "{key}" = 2027-02-07 }}')
    take(course, Lms.BRIGHTSPACE, [upload(person, day=7, hour=23) for person in (ONE, TWO)])
    list_class(course, Lms.BRIGHTSPACE, [ONE, TWO])
    assert [student.lateness.percent for student in load(course).students.values()] == [0, 30]


def test_an_extension_for_nobody_or_for_two_is_named(course):
    take(course, Lms.BLACKBOARD, [upload(ONE), upload(Person(2, last="01"))])
    configure(course, POLICY + "extensions = { studnet01 = 2027-02-07 }")
    assert "'studnet01' an extension" in load(course).notices[0]
    configure(course, POLICY + 'extensions = { "Student 01" = 2027-02-07 }')
    with pytest.raises(CourseError, match="could be for student01 or student02"):
        load(course)


def test_canvas_late_is_flagged_with_no_penalty_until_canvas_drops_it(course):
    configure(course, POLICY)
    take(course, Lms.CANVAS, [upload(ONE)], due=datetime(2027, 2, 1))
    late = load(course).students["4101"].lateness
    assert (late.late, late.penalty(20, 20)) == (True, 0)
    assert late.note == "marked late by Canvas; no penalty applied"
    take(course, Lms.CANVAS, [upload(ONE)])
    assert not load(course).students["4101"].lateness.late


def test_a_student_cannot_supply_their_own_time(course):
    configure(course, POLICY)
    files = {FILE: b"x", "timestamp.txt": b"2027-01-01 00:00:00 UTC", ".attempt.json": b"{}"}
    take(course, Lms.BLACKBOARD, [Upload(ONE, files, datetime(2027, 2, 6))])
    assert load(course).students["student01"].lateness.percent == 10


def test_moodles_times_come_from_this_assignments_worksheet_only(course):
    configure(course, POLICY)
    take(course, Lms.MOODLE, [upload(ONE)])
    for item, percent in [(1, 20), (2, 0)]:
        path = list_class(course, Lms.MOODLE, [ONE], item=item)
        time = b'Yes,"Saturday, 6 February 2027, 10:35 PM"'
        path.write_bytes(path.read_bytes().replace(b"Yes,-", time))
        assert load(course).students["10001"].lateness.percent == percent
    assert "No time came with 1 submission" in load(course).notices[0]


def test_canvas_test_student_draws_no_notice(course):
    take_files(course, {f"01student_4101_71_{FILE}": b"x", f"studenttest_4099_72_{FILE}": b"x"})
    list_class(course, Lms.CANVAS, [ONE])
    assert (list(load(course).students), load(course).notices) == (["4099", "4101"], [])


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be set on Windows")
@pytest.mark.parametrize(("month", "hour_in_utc"), [(1, 15), (7, 14)])
def test_with_no_zone_a_time_is_on_this_computers_clock_of_that_day(course, month, hour_in_utc):
    take(course, Lms.BLACKBOARD, [Upload(ONE, {FILE: b"x"}, datetime(2027, month, 5, 9))])
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "CST6CDT,M3.2.0,M11.1.0")
            time.tzset()
            assert load(course).students[ONE.login].time.astimezone(UTC).hour == hour_in_utc
    finally:
        time.tzset()
