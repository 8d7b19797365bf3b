"""File names typed out from each LMS's format, not made by our own generator."""

import pytest

from courselib.grading.intake.archive import open_download
from courselib.grading.intake.collect import collect
from courselib.grading.intake.layouts import Lms, ParsedName, recognise
from tests.grading.courses import NAME
from tests.grading.downloads import handed_in, take_files
from tests.grading.lms_files import zipped


def read(tmp_path, name):
    (tmp_path / "d.zip").write_bytes(zipped({name: b"x"}))
    with open_download(tmp_path / "d.zip") as entries:
        lms, claims = recognise(entries)
    return lms, claims[entries[0]]


@pytest.mark.parametrize(
    ("name", "student", "file", "late"),
    [
        ("07student_4107_90001_hw.ipynb", "4107", "hw.ipynb", False),
        ("07student_LATE_4107_90001_hw-1.ipynb", "4107", "hw-1.ipynb", True),
        ("leeann_41_9001_2027_ps1.ipynb", "41", "2027_ps1.ipynb", False),
        ("student_4107_90001_2027_02_05_LATE_hw.ipynb", "4107", "2027_02_05_LATE_hw.ipynb", False),
        ("student_7_12_hw.ipynb", "7", "hw.ipynb", False),
        ("LATE_anon_a1B2c_90001_hw.ipynb", "anon_a1B2c", "hw.ipynb", True),
        ("anon_12345_90001_hw.ipynb", "anon_12345", "hw.ipynb", False),
        ("student_LATE_4107_text.html", "4107", "text.html", True),
        ("submissions/student_4107_link.html", "4107", "link.html", False),
    ],
)
def test_canvas_names(tmp_path, name, student, file, late):
    lms, claim = read(tmp_path, name)
    assert (lms, claim.student, claim.parts, claim.late) == (Lms.CANVAS, student, (file,), late)


@pytest.mark.parametrize(
    ("rest", "parts"),
    [
        ("file/hw.ipynb", ("hw.ipynb",)),
        ("file_/hw.ipynb", ("hw.ipynb",)),
        ("file_my_1_2_hw.ipynb", ("my_1_2_hw.ipynb",)),
        ("file/work/hw.ipynb", ("work", "hw.ipynb")),
        ("onlinetext/onlinetext.html", ("onlinetext.html",)),
    ],
)
def test_moodle_names(tmp_path, rest, parts):
    expected = ParsedName("123", parts, "Student 07", label="Student 07_123")
    assert read(tmp_path, f"Student 07_123_assignsubmission_{rest}") == (Lms.MOODLE, expected)


@pytest.mark.parametrize(
    ("rest", "time"),
    [
        (" - Sep 20, 2024 1035 PM - my - hw.ipynb", "2024-09-20T22:35:00"),
        (" - Sep 2, 2024 935 AM/my - hw.ipynb", "2024-09-02T09:35:00"),
        (" - Sep 20, 2024 1205 AM - my - hw.ipynb", "2024-09-20T00:05:00"),
        (" - Sep 20, 2024 1205\u202fPM - my - hw.ipynb", "2024-09-20T12:05:00"),
        ("- 20 September, 2024 2235 - my - hw.ipynb", "2024-09-20T22:35:00"),
        (" - 20 févr. 2024 2235 - my - hw.ipynb", ""),
        (" - 2024-09-20 2235/my - hw.ipynb", "2024-09-20T22:35:00"),
        (" - my - hw.ipynb", ""),
    ],
)
def test_brightspace_names(tmp_path, rest, time):
    lms, claim = read(tmp_path, f"202020-29393 - Student Twenty-One{rest}")
    assert (lms, claim.student, claim.name) == (Lms.BRIGHTSPACE, "202020", "Student Twenty-One")
    assert (claim.time, claim.parts) == (time, ("my - hw.ipynb",))


def test_classmates_attachment_numbers_tell_a_name_that_ends_in_a_number(course):
    names = ["étudiant_sept_2_4107_90001_hw", "lee_ann_41_90002_2027_hw", "kim_52_90003_hw"]
    take_files(course, {f"{name}.ipynb": b"x" for name in names})
    assert sorted(handed_in(course)) == ["41", "4107", "52"]


@pytest.mark.parametrize("word", ["attempt", "尝试", "Versuch", "lần thử"])
def test_blackboard_time_is_not_read_as_an_offset_in_any_language(tmp_path, word):
    lms, claim = read(tmp_path, f"ps1_mle_s07_{word}_2016-01-30-20-30-10_hw_1_2_a.ipynb")
    assert (lms, claim.student, claim.time) == (Lms.BLACKBOARD, "s07", "2016-01-30T20:30:10")


def test_blackboard_receipt_says_where_a_username_with_underscores_starts(course):
    files = {}
    for user in ("st_01", "st_02"):
        start = f"ps_0_{user}_attempt_2027-01-30-20-30-10"
        files |= {f"{start}.txt": f"Name: A (B) ({user})\r\n".encode(), f"{start}_a.ipynb": b"x"}
    take_files(course, files)
    assert handed_in(course) == {"st_01": {"a.ipynb": b"x"}, "st_02": {"a.ipynb": b"x"}}


def test_blackboard_attempt_with_no_file_is_not_missing(course):
    take_files(course, {"HW_s1_attempt_2027-01-30-20-30-10.txt": b"Name: Student 01 (s1)"})
    assert list(handed_in(course)["s1"]) == ["receipt.txt"]


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["s1.ipynb", "s.2.ipynb", "s3.pdf", "README.txt"], ["s.2", "s1", "s3"]),
        (["ps0_s1.ipynb", "s2-PS0.ipynb", "007.ipynb"], ["007", "s1", "s2"]),
        (["ps0.ipynb", "ps0 (1).ipynb", "ps0-2.ipynb"], ["ps0", "ps0 (1)", "ps0-2"]),
        (["s1 (1).ipynb", "s2_ps0(2).ipynb"], ["s1", "s2"]),
        (["s1.ipynb", "s1 (1).ipynb", "ps0 (1).ipynb"], ["ps0 (1)", "s1", "s1 (1)"]),
        (["class/s1.ipynb", "class/s2.ipynb", "__MACOSX/class/._s1.ipynb"], ["s1", "s2"]),
        (["week 1/all/s1/a.ipynb", "week 1/all/s2/a.ipynb"], ["s1", "s2"]),
        (["submitted/s1/ps0/ps0.ipynb"], ["s1"]),
        (["s1/hw.ipynb", "s1/hw.pdf"], ["s1"]),
        (["s1\\a.ipynb", "s2\\a.ipynb"], ["s1", "s2"]),
        (["a_2027_12_hw.ipynb", "b_2027_12_hw.ipynb"], ["a_2027_12_hw", "b_2027_12_hw"]),
        ([f"hw_2027_12_{s}.ipynb" for s in "abc"], [f"hw_2027_12_{s}" for s in "abc"]),
        (["s1/hw_2027_11_a.ipynb", "s2/hw_2027_12_a.ipynb"], ["s1", "s2"]),
        (["stat_101_2027_spring/s1.ipynb", "stat_101_2027_spring/s2.ipynb"], ["s1", "s2"]),
        (["2026-27 - Stats - A/s1.ipynb", "2026-27 - Stats - A/s2.ipynb"], ["s1", "s2"]),
    ],
)
def test_plain_downloads(course, names, students):
    account = take_files(course, dict.fromkeys(names, b"x"))
    assert (account.lms, sorted(handed_in(course))) == (Lms.PLAIN, students)


def test_a_folder_does_as_well_as_a_zip(course, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "student_4107_90001_hw.ipynb").write_bytes(b"x")
    collect(course, NAME, tmp_path / "in")
    assert handed_in(course) == {"4107": {"hw.ipynb": b"x"}}


def test_ids_that_one_folder_name_would_merge_stay_apart(course):
    names = ["a?b.ipynb", "a*b.ipynb", "a_b.ipynb", "A_B.ipynb"]
    take_files(course, {name: name.encode() for name in names})
    assert len({student.casefold() for student in handed_in(course)}) == 4


def test_a_name_that_macos_wrote_without_the_utf8_flag_is_read(tmp_path):
    data = zipped({"XXtudiant 07_123_assignsubmission_file/a.ipynb": b"x"})
    (tmp_path / "d.zip").write_bytes(data.replace(b"XXtudiant", "Étudiant".encode()))
    with open_download(tmp_path / "d.zip") as entries:
        assert recognise(entries)[1][entries[0]].name == "Étudiant 07"
