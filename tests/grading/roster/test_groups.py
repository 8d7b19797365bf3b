import pytest

from courselib.course import CourseError
from courselib.grading.intake.layouts import Lms
from courselib.grading.roster.students import Roster
from tests.grading.courses import NAME, hand_in
from tests.grading.downloads import (
    ONE,
    POLICY,
    THREE,
    TWO,
    configure,
    missing,
    take,
    take_files,
    upload,
    write_worksheet,
)
from tests.grading.lms_files import write_gradebook

PAIR = POLICY + 'groups = { Alpha = ["student01", "student02"] }\n'


def graded_as(course):
    return {id: student.graded_as for id, student in Roster.load(course, NAME).students.items()}


@pytest.mark.parametrize("lms", Lms)
def test_one_members_work_counts_for_the_group_of_course_toml(course, lms):
    configure(course, PAIR)
    write_gradebook(course.root / "roster.csv", lms, [ONE, TWO, THREE])
    take(course, lms, [upload(TWO)])
    roster = Roster.load(course, NAME)
    assert [s.graded_as for s in roster.students.values() if s.group] == [TWO.id(lms)] * 2
    assert [s.name for s in missing(roster)] in (["Student 03"], ["03, Student"])


def test_groups_may_come_from_canvas_group_file(course):
    text = "name,canvas_user_id,user_id,login_id,sections,group_name\nA,4101,1,a,S,Alpha\n"
    (course.root / "groups.csv").write_text(text + "B,4102,2,b,S,Alpha\nC,4103,3,c,S,\n", "utf-8")
    configure(course, POLICY + 'groups = "groups.csv"')
    take_files(course, {"alpha_4102_9001_hw.ipynb": b"x", "c_4103_9002_hw.ipynb": b"y"})
    assert graded_as(course) == {"4101": "4102", "4102": "4102", "4103": "4103"}


def test_a_group_column_in_the_roster_alone_shares_no_work(course):
    (course.root / "roster.csv").write_text("id,group\ns1,Tuesday\ns2,Tuesday\n", "utf-8")
    hand_in(course, "s1", b"x")
    assert graded_as(course) == {"s1": "s1", "s2": "s2"}


@pytest.mark.parametrize(("second", "counts", "percent"), [(b"new", TWO, 30), (b"work", ONE, 0)])
def test_the_groups_latest_version_counts_and_a_copy_is_none(course, second, counts, percent):
    configure(course, PAIR)
    take(course, Lms.BLACKBOARD, [upload(ONE), upload(TWO, second, day=8)])
    students = Roster.load(course, NAME).students.values()
    assert [(s.graded_as, s.lateness.percent) for s in students] == [(counts.login, percent)] * 2


def test_one_members_extension_is_the_groups(course):
    configure(course, PAIR + "extensions = { student02 = 2027-02-07 }")
    take(course, Lms.BLACKBOARD, [upload(ONE, day=8)])
    assert [s.lateness.percent for s in Roster.load(course, NAME).students.values()] == [10, 10]


def test_versions_that_cannot_be_ordered_withhold_the_groups_score(course):
    configure(course, PAIR)
    for person in (ONE, TWO):
        hand_in(course, person.login, person.login.encode())
    for student in Roster.load(course, NAME).students.values():
        assert "different work as student01, student02" in student.lateness.doubt


def test_nobody_is_in_two_groups(course):
    configure(course, POLICY + 'groups = { A = ["s1"], B = ["s1"] }')
    with pytest.raises(CourseError, match="s1 is in two groups, A and B"):
        Roster.load(course, NAME)


def test_an_older_moodles_copy_for_each_member_is_graded_once(course):
    names = {1: "Ann Lee", 2: "Bo Kim", 3: "Cy Day"}
    write_worksheet(course, [(n, name, {"Group": "Alpha"}) for n, name in names.items()])
    files = {
        f"Alpha-{name}_{n}_assignsubmission_file_/a.ipynb": bytes([n // 3])
        for n, name in names.items()
    }
    take_files(course, files)
    assert graded_as(course) == {"1": "1", "2": "1", "3": "3"}


def test_a_moodle_groups_number_never_finds_a_participant(course):
    write_worksheet(course, [(12, "Ann Lee", {}), (13, "Bo Kim", {})])
    take_files(
        course, {f"{who}_assignsubmission_file/a.ipynb": b"x" for who in ("Alpha_12", "Bo Kim_13")}
    )
    assert [student.name for student in missing(Roster.load(course, NAME))] == ["Ann Lee"]
