import re

import pytest

from courselib.course import Course, CourseError
from courselib.publishing.scaffold import init


def seeds(course):
    sources = (course.source(name).read_text("utf-8") for name in course.assignment_names())
    return {seed for source in sources for seed in re.findall(r"seed = (\d+)", source)}


def test_each_course_has_one_seed_of_its_own(tmp_path):
    found = [
        seeds(course) for course in (init(tmp_path / "a"), init(tmp_path / "b"), Course.packaged())
    ]
    assert list(map(len, found)) == [1, 1, 1]
    assert len(set.union(*found)) == 3


def test_an_existing_course_is_left_alone(tmp_path):
    course = init(tmp_path)
    course.source("ps1_mle").write_text("my work", "utf-8")
    with pytest.raises(CourseError, match="already exists"):
        init(tmp_path)
    assert course.source("ps1_mle").read_text("utf-8") == "my work"


def test_a_new_git_repository_keeps_its_files_and_ignores_grades(tmp_path):
    (tmp_path / "README.md").write_text("mine", "utf-8")
    (tmp_path / ".gitignore").write_text("*.tmp", "utf-8")
    init(tmp_path)
    assert (tmp_path / "README.md").read_text("utf-8") == "mine"
    assert {"*.tmp", "/submitted/"} <= set((tmp_path / ".gitignore").read_text("utf-8").split())
