import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from courselib.course import CourseError
from courselib.grading.intake.layouts import Lms
from courselib.grading.intake.withdraw import list_downloads, withdraw
from courselib.grading.roster.students import Roster
from tests.grading.courses import NAME, hand_in, make_course
from tests.grading.downloads import FILE, ONE, TWO, handed_in, kept, take, upload


@settings(max_examples=40)
@given(
    st.sampled_from(Lms),
    st.lists(
        st.dictionaries(st.sampled_from([ONE, TWO]), st.integers(1, 4), min_size=1),
        min_size=1,
        max_size=4,
        unique_by=lambda days: frozenset(days.items()),
    ),
    st.data(),
)
def test_withdrawing_leaves_what_never_collecting_would_have(tmp_path_factory, lms, days, data):
    def collected(numbers):
        course = make_course(tmp_path_factory.mktemp("course"))
        for n in numbers:
            uploads = [upload(p, bytes([day]), day=day) for p, day in days[n].items()]
            take(course, lms, uploads, f"{n}.zip")
        return course

    everything = range(len(days))
    wrong = data.draw(st.lists(st.sampled_from(everything), min_size=1, unique=True))
    course = collected(everything)
    files = kept(course)
    for n in wrong:
        withdraw(course, NAME, f"{n}.zip")
    assert handed_in(course) == handed_in(collected(n for n in everything if n not in wrong))
    assert kept(course) == files


def test_work_that_was_placed_or_mended_by_hand_comes_back(course):
    take(course, Lms.CANVAS, [upload(ONE)], "right.zip")
    (course.submitted / "4101" / NAME / FILE).write_bytes(b"mended")
    hand_in(course, "4102", b"by hand")
    take(course, Lms.CANVAS, [upload(ONE, b"x", day=9), upload(TWO, b"x", day=9)], "wrong.zip")
    assert withdraw(course, NAME, "wrong.zip").restored == ["4101", "4102"]
    assert handed_in(course) == {"4101": {FILE: b"mended"}, "4102": {FILE: b"by hand"}}


def test_a_withdrawn_download_can_be_collected_again(course):
    take(course, Lms.MOODLE, [upload(ONE)])
    take(course, Lms.MOODLE, [upload(ONE)])
    withdraw(course, NAME, "download.zip")
    assert (handed_in(course), Roster.load(course, NAME).withdrawn) == ({}, {"10001"})
    take(course, Lms.MOODLE, [upload(ONE)])
    assert (len(handed_in(course)), Roster.load(course, NAME).withdrawn) == (1, set())


def test_downloads_of_one_name_are_told_apart_by_number(course):
    take(course, Lms.CANVAS, [upload(ONE, b"wrong", day=9)])
    take(course, Lms.CANVAS, [upload(ONE, b"right")])
    with pytest.raises(CourseError, match=r"give the number 1 \(.*\) or 2"):
        withdraw(course, NAME, "download.zip")
    withdraw(course, NAME, "1")
    assert handed_in(course) == {"4101": {FILE: b"right"}}
    assert [line.split("zip ")[1] for line in list_downloads(course, NAME)] == [
        "(withdrawn)",
        "(1 student)",
    ]
    with pytest.raises(CourseError, match="not a download that is collected"):
        withdraw(course, NAME, "1")


def test_a_download_that_is_in_no_history_is_withdrawn_by_its_file(course):
    take(course, Lms.CANVAS, [upload(TWO)])
    (course.submitted / "4102" / NAME / FILE).write_bytes(b"mended")
    take(course, Lms.CANVAS, [upload(ONE, b"wrong", day=9), upload(TWO, day=9)], "wrong.zip")
    take(course, Lms.CANVAS, [upload(ONE, b"right")])
    (course.root / "downloaded" / NAME / ".downloads.json").unlink()
    withdraw(course, NAME, str(course.root / "wrong.zip"))
    assert handed_in(course) == {"4101": {FILE: b"right"}, "4102": {FILE: b"mended"}}
