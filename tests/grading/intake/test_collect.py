import contextlib
import csv
import errno
import itertools
import json
import os
import shutil
import zipfile
from datetime import datetime
from pathlib import Path

import pytest

from courselib.course import CourseError
from courselib.grading.intake import archive
from courselib.grading.intake.collect import collect
from courselib.grading.intake.collection import Arrival
from courselib.grading.intake.layouts import Lms
from courselib.grading.roster.students import Roster
from tests.grading.courses import NAME, hand_in, make_course, notebook
from tests.grading.downloads import (
    FILE,
    FOUR,
    ONE,
    THREE,
    TWO,
    add_assignment,
    handed_in,
    kept,
    take,
    take_files,
    upload,
    visible,
)
from tests.grading.lms_files import Person, Upload, write_download, zipped
from tests.systems import needs_links


@pytest.mark.parametrize("lms", Lms)
def test_the_latest_attempt_is_taken_and_namesakes_stay_two(course, lms):
    twin = Person(3, last="01")
    uploads = [upload(ONE, b"am", hour=11), upload(ONE, b"pm", hour=13), upload(twin, b"twin")]
    assert take(course, lms, uploads).lms == lms
    assert handed_in(course) == {ONE.id(lms): {FILE: b"pm"}, twin.id(lms): {FILE: b"twin"}}
    assert (b"am" in kept(course)) == (lms in (Lms.BLACKBOARD, Lms.BRIGHTSPACE))


def test_every_file_is_accounted_for(course):
    own = zipped({"hw/a.ipynb": b"inner", "hw/.ipynb_checkpoints/a-checkpoint.ipynb": b"old"})
    files = {
        "a_401_901_hw.zip": own,
        "b_402_902_hw.ipynb": b"b",
        "__MACOSX/._b_402_902_hw.ipynb": b"",
        ".DS_Store": b"",
        "=stray.ipynb": b"?",
    }
    collection = take_files(course, files)
    with collection.listing.open(encoding="utf-8") as file:
        rows = {row["file"]: row["outcome"] for row in csv.DictReader(file)}
    assert rows == {
        "a_401_901_hw.zip": "submitted/401/ps0/hw.zip",
        "a_401_901_hw.zip/hw/a.ipynb": "submitted/401/ps0/hw_zip/hw/a.ipynb",
        "b_402_902_hw.ipynb": "submitted/402/ps0/hw.ipynb",
        "__MACOSX/._b_402_902_hw.ipynb": "ignored: system file",
        ".DS_Store": "ignored: system file",
        "'=stray.ipynb": "left out: its name does not give a student of this assignment",
    }
    assert "=stray.ipynb was left out" in collection.summary()
    assert handed_in(course)["401"] == {"hw.zip": own, "hw_zip/hw/a.ipynb": b"inner"}


def test_a_student_who_sent_only_litter_still_has_a_folder(course):
    take(course, Lms.MOODLE, [Upload(ONE, {".DS_Store": b""}), upload(TWO)])
    assert handed_in(course)[ONE.id(Lms.MOODLE)] == {}


def test_files_whose_names_clash_are_all_kept(course):
    own = zipped({"a.ipynb": b"1", "A.ipynb": b"2", "../a.ipynb": b"3", "a.ipynb/b": b"4"})
    take_files(course, {"s1.zip": own})
    files = handed_in(course)["s1"]
    assert set(files.values()) == {own, b"1", b"2", b"3", b"4"}
    assert len({name.casefold() for name in files}) == 5


@pytest.mark.parametrize("lms", Lms)
@pytest.mark.parametrize("order", ["old new", "new old", "old new old", "new old new old"])
def test_the_newer_attempt_wins_in_any_order_of_downloads(course, lms, order):
    downloads = {"old": [upload(ONE, b"old"), upload(TWO)], "new": [upload(ONE, b"new", day=6)]}
    for name in order.split():
        take(course, lms, downloads[name])
    assert handed_in(course) == {ONE.id(lms): {FILE: b"new"}, TWO.id(lms): {FILE: b"work"}}
    assert kept(course) == {b"old", b"new", b"work"}


def test_an_old_download_unzipped_today_rolls_nothing_back(course, tmp_path):
    take(course, Lms.MOODLE, [upload(ONE, b"old")], "old.zip")
    take(course, Lms.MOODLE, [upload(ONE, b"new", day=6)])
    shutil.unpack_archive(course.root / "old.zip", tmp_path / "old")
    for path in (tmp_path / "old").rglob("*.ipynb"):
        os.utime(path, (2e9, 2e9))
    assert "newer work that is here stays" in collect(course, NAME, tmp_path / "old").summary()
    assert handed_in(course) == {"10001": {FILE: b"new"}}


@pytest.mark.parametrize("lms", Lms)
def test_a_student_may_go_back_to_an_earlier_version(course, lms):
    for day, data in enumerate([b"a", b"b", b"a"], start=5):
        take(course, lms, [upload(ONE, data, day=day)])
    assert handed_in(course) == {ONE.id(lms): {FILE: b"a"}}


@pytest.mark.parametrize("lms", FOUR)
def test_a_fix_by_hand_survives_the_same_download_and_is_kept_after_a_newer(course, lms):
    take(course, lms, [upload(ONE, b"broken")])
    hand_in(course, ONE.id(lms), b"fixed")
    take(course, lms, [upload(ONE, b"broken")])
    assert handed_in(course) == {ONE.id(lms): {FILE: b"fixed"}}
    assert Roster.load(course, NAME).students[ONE.id(lms)].identity.lms == lms
    take(course, lms, [upload(ONE, b"again", day=6)])
    assert handed_in(course) == {ONE.id(lms): {FILE: b"again"}}
    assert kept(course) == {b"broken", b"fixed", b"again"}


def test_an_edit_in_place_is_kept_when_a_newer_attempt_comes(course):
    take(course, Lms.CANVAS, [upload(ONE)])
    (course.submitted / "4101" / NAME / FILE).write_bytes(b"edited")
    assert take(course, Lms.CANVAS, [upload(ONE)]).students(Arrival.UNCHANGED) == ["4101"]
    take(course, Lms.CANVAS, [upload(ONE, b"new", day=6)])
    assert kept(course) == {b"work", b"edited", b"new"}


def test_later_work_from_the_exchange_is_not_replaced(course):
    folder = hand_in(course, "student01", b"exchange")
    (folder / "timestamp.txt").write_text("2027-02-08 10:00:00.000000 UTC", encoding="utf-8")
    assert take(course, Lms.BLACKBOARD, [upload(ONE)]).students(Arrival.OUTDATED) == ["student01"]


def test_a_latest_attempt_without_a_notebook_points_to_the_earlier(course):
    pdf = Upload(ONE, {"hw.pdf": b"%PDF"}, datetime(2027, 2, 6))
    collection = take(course, Lms.BLACKBOARD, [upload(ONE), pdf])
    assert "student01: the latest attempt has no notebook" in collection.summary()


class Killed(BaseException):
    pass


def test_a_kill_at_any_step_loses_nothing_and_the_next_run_finishes(tmp_path, monkeypatch):
    uploads = [upload(ONE, b"old"), upload(ONE, b"new", day=6), upload(TWO, b"two")]
    download = write_download(tmp_path / "second.zip", Lms.BLACKBOARD, uploads)
    rename = Path.rename
    for fatal in itertools.count():
        course = make_course(tmp_path / str(fatal))
        take(course, Lms.BLACKBOARD, uploads[:1])
        (course.submitted / "student01" / NAME / FILE).write_bytes(b"edited")
        steps = itertools.count()

        def dying(source, target, steps=steps, fatal=fatal):
            if next(steps) >= fatal:  # from then on, so that no clean-up runs either
                raise Killed
            return rename(source, target)

        with monkeypatch.context() as patch, contextlib.suppress(Killed):
            patch.setattr(Path, "rename", dying)
            collect(course, NAME, download)
            break
        collect(course, NAME, None)
        assert handed_in(course)["student01"] in ({FILE: b"edited"}, {FILE: b"new"})
        collect(course, NAME, download)
        assert handed_in(course) == {"student01": {FILE: b"new"}, "student02": {FILE: b"two"}}
        assert kept(course) == {b"old", b"edited", b"new", b"two"}
    assert fatal >= 5


def test_nothing_lands_outside_the_course(course, tmp_path):
    outside = tmp_path / "outside.ipynb"
    names = ["../../outside.ipynb", str(outside), "..\\..\\outside.ipynb", "C:/outside.ipynb"]
    files = dict.fromkeys(names, b"x")
    before = visible(tmp_path)
    take_files(course, files | {"s1.zip": zipped(files), "s2/" + "é" * 300 + ".ipynb": b"x"})
    new = {name.split("/")[1] for name in visible(tmp_path).keys() - before.keys()}
    assert new == {"download.zip", "submitted", "downloaded"}


@needs_links
def test_links_are_not_followed(course, tmp_path):
    link = zipfile.ZipInfo("s1/a.ipynb")
    link.external_attr = 0o120777 << 16
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as opened:
        opened.writestr(link, str(course.source(NAME)))
    (tmp_path / "in" / "s2").mkdir(parents=True)
    (tmp_path / "in" / "s2" / "a.ipynb").symlink_to(course.source(NAME))
    for download in ("d.zip", "in"):
        assert "it is a link" in collect(course, NAME, tmp_path / download).summary()
    assert handed_in(course) == {"s1": {}, "s2": {}}


@pytest.mark.parametrize(("limit", "message"), [("MAX_FILES", "files"), ("MAX_TOTAL_BYTES", "MB")])
def test_a_download_past_a_limit_is_refused_whole(course, monkeypatch, limit, message):
    monkeypatch.setattr(archive, limit, 1)
    with pytest.raises(CourseError, match=f"{message}, which is the limit"):
        take(course, Lms.CANVAS, [upload(ONE), upload(TWO)])
    assert not course.submitted.exists()


@pytest.mark.parametrize(
    ("own", "message"),
    [
        (zipped({"a.ipynb": bytes(2**21)}), "unpacks to more than 1 MB"),
        (zipped({f"{i}.txt": b"" for i in range(11)}), "more than 10 files"),
        (zipped({"b.zip": zipped({"c.zip": zipped({"a.ipynb": b""})})}), "inside 2 other zips"),
        (zipped({"a.ipynb": b"abc" * 99})[:-9], "damaged"),
        (bytes(2**21), "larger than 1 MB"),
    ],
    ids=["size", "count", "nesting", "truncated", "large"],
)
def test_one_students_bad_zip_stops_nobody_else(course, monkeypatch, own, message):
    monkeypatch.setattr(archive, "MAX_FILE_BYTES", 2**20)
    monkeypatch.setattr(archive, "MAX_STUDENT_FILES", 10)
    collection = take(course, Lms.CANVAS, [Upload(ONE, {"hw.zip": own}), upload(TWO)])
    assert message in collection.summary()
    assert not any(name.endswith(".ipynb") for name in handed_in(course)["4101"])
    assert handed_in(course)["4102"] == {FILE: b"work"}


def test_a_download_damaged_halfway_changes_nothing(course):
    take(course, Lms.PLAIN, [upload(ONE)])
    path = course.root / "damaged.zip"
    with zipfile.ZipFile(path, "w") as opened:
        opened.writestr("student01.ipynb", b"newer")
        opened.writestr("student02.ipynb", b"payload")
    path.write_bytes(path.read_bytes().replace(b"payload", b"PAYLOAD"))
    with pytest.raises(CourseError, match="download it again"):
        collect(course, NAME, path)
    assert handed_in(course) == {"student01": {FILE: b"work"}}


@pytest.mark.parametrize("lms", Lms)
def test_another_assignments_download_is_known_by_its_content_and_changes_nothing(course, lms):
    other = add_assignment(course, "ps9")
    take(course, lms, [upload(ONE, notebook())])
    before = visible(course.submitted), visible(course.root / "downloaded")
    files = [{"homework.ipynb": other}, {"a.zip": zipped({FILE: other})}, {FILE: notebook()}]
    uploads = [
        Upload(p, f, datetime(2027, 3, 1)) for p, f in zip((ONE, TWO, THREE), files, strict=True)
    ]
    with pytest.raises(CourseError, match="download of ps9, not of ps0"):
        take(course, lms, uploads)
    assert (visible(course.submitted), visible(course.root / "downloaded")) == before


def test_another_courses_download_is_refused_too(course):
    other = add_assignment(course, "ps9")
    shutil.rmtree(course.solutions / "ps9")
    with pytest.raises(CourseError, match="download of another assignment"):
        take(course, Lms.CANVAS, [upload(ONE, other), upload(TWO, other)])
    assert not (course.root / "downloaded").exists()


def test_neither_a_misleading_name_nor_one_students_wrong_file_stops_a_download(course):
    other = add_assignment(course, "ps9")
    bare = json.loads(notebook())  # as an editor that drops ids and metadata saves it
    bare["cells"] = [{"cell_type": c["cell_type"], "source": c["source"]} for c in bare["cells"]]
    work = {ONE: notebook(), TWO: json.dumps(bare).encode(), THREE: other}
    take(course, Lms.CANVAS, [Upload(p, {"ps9.ipynb": data}) for p, data in work.items()])
    assert len(handed_in(course)) == 3


@pytest.mark.parametrize(
    ("sent", "graded", "day"),
    [
        (["a.ipynb", "scan.pdf"], {"a.ipynb": 0, "scan.pdf": 1}, 5),
        (["scan.pdf", "a.ipynb"], {"scan.pdf": 0, "a.ipynb": 1}, 6),
        (["a.ipynb", "scan.pdf", "b.ipynb", "scan.pdf"], {"b.ipynb": 2, "scan.pdf": 3}, 7),
    ],
)
def test_brightspaces_uploads_add_up_and_the_notebook_gives_the_time(course, sent, graded, day):
    uploads = [
        Upload(ONE, {name: bytes([n])}, datetime(2027, 2, 5 + n)) for n, name in enumerate(sent)
    ]
    take(course, Lms.BRIGHTSPACE, uploads)
    assert handed_in(course) == {"202001": {name: bytes([n]) for name, n in graded.items()}}
    assert Roster.load(course, NAME).students["202001"].time.day == day
    assert len(set(visible(course.root / "downloaded" / NAME / "202001").values())) == len(sent)


def test_an_assignments_several_notebooks_may_come_one_by_one(course):
    second = add_assignment(course, NAME, "part two")
    sent = {"a.ipynb": notebook(why="Draft."), "b.ipynb": second, "c.ipynb": notebook()}
    uploads = [Upload(ONE, {n: sent[n]}, datetime(2027, 2, 5, hour)) for hour, n in enumerate(sent)]
    take(course, Lms.BRIGHTSPACE, uploads)
    assert handed_in(course) == {"202001": {"b.ipynb": second, "c.ipynb": notebook()}}


def test_an_attempt_is_known_again_whatever_hash_named_it(course):
    take(course, Lms.MOODLE, [upload(ONE, b"broken")])
    (folder,) = (course.root / "downloaded" / NAME / "10001").iterdir()
    record = json.loads((folder / ".attempt.json").read_bytes()) | {"digest": "0" * 64}
    (folder / ".attempt.json").write_text(json.dumps(record), "utf-8")
    folder.rename(folder.with_name("attempt-000000000000"))
    hand_in(course, "10001", b"fixed")
    take(course, Lms.MOODLE, [upload(ONE, b"broken")])
    assert handed_in(course) == {"10001": {FILE: b"fixed"}}


def test_a_full_disk_is_a_plain_error_and_changes_nothing(course, monkeypatch):
    def full(*args, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    take(course, Lms.CANVAS, [upload(ONE)])
    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(OSError, match=r"^\[Errno 28\] No space left on device$"):
        take(course, Lms.CANVAS, [upload(ONE, b"new", day=6)])
    assert handed_in(course) == {"4101": {FILE: b"work"}}


@pytest.mark.parametrize(
    ("name", "message"),
    [("none.zip", "does not exist"), ("nbgrader_config.py", "not a zip"), (".", "course itself")],
)
def test_what_is_no_download_gets_one_sentence(course, name, message):
    with pytest.raises(CourseError, match=message):
        collect(course, NAME, course.root / name)


def test_a_download_with_no_work_gets_one_sentence(course):
    with pytest.raises(CourseError, match="holds no submissions"):
        take_files(course, {"index.html": b"", ".DS_Store": b""})
