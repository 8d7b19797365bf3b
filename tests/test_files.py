import os
import stat

import pytest

from courselib.course import Course, CourseError
from courselib.files import write_output

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes and pipes")


def test_an_output_replaces_only_what_we_wrote_and_nobody_has_edited(tmp_path):
    course, path = Course(tmp_path), tmp_path / "grades.csv"
    write_output(course, path, b"first")
    write_output(course, path, b"second")
    assert path.read_bytes() == b"second"
    path.write_bytes(b"edited")
    with pytest.raises(CourseError, match="stays as it is"):
        write_output(course, path, b"third", is_ours=lambda old: True)
    assert path.read_bytes() == b"edited"


@posix
def test_an_output_keeps_its_mode(tmp_path):
    path = tmp_path / "grades.csv"
    write_output(Course(tmp_path), path, b"first")
    path.chmod(0o640)
    write_output(Course(tmp_path), path, b"second")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@posix
def test_a_pipe_is_refused_unread(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(CourseError, match="not an ordinary file"):
        write_output(Course(tmp_path), tmp_path / "pipe", b"grades")
