import re
from datetime import UTC, datetime

import pytest

from courselib.course import Course, CourseError
from courselib.grading.settings import Settings
from courselib.runner.limits import Limits
from tests.grading.courses import make_course

ZONE = 'timezone = "Europe/Berlin"\n'


def load(tmp_path, text, encoding="utf-8"):
    course = make_course(tmp_path)
    course.settings.write_text(text, encoding=encoding)
    return Settings.load(course)


def test_the_shipped_file_changes_no_default_and_its_examples_work(tmp_path):
    text = Course.packaged().settings.read_text(encoding="utf-8")
    assert load(tmp_path / "a", text) == Settings()
    examples = re.sub(r"(?m)^# (?=\[|\S+ = )", "", text).replace("ps1_mle", "ps0")
    settings = load(tmp_path / "b", examples)
    assert (settings.limits, settings.late) == (Limits(), Settings().late)
    assert list(settings.of("ps0").extensions) == ["student07"]


def test_limits_come_from_their_table_in_a_file_that_notepad_saved(tmp_path):
    settings = load(tmp_path, "[limits]\r\ncall_seconds = 2.5\r\nmemory_mb = 512\r\n", "utf-8-sig")
    assert settings.limits == Limits(call_seconds=2.5, memory_mb=512)


@pytest.mark.parametrize(
    "due",
    [
        "2027-02-05",
        '"2027-02-05"',
        "2027-02-05 23:59:00",
        '"2027-02-05 23:59"',
        "2027-02-05T22:59:00Z",
    ],
)
def test_a_due_date_may_be_spelled_in_several_ways(tmp_path, due):
    settings = load(tmp_path, f"{ZONE}[assignments.ps0]\ndue = {due}\nextensions.a.b = {due}")
    expected = datetime(2027, 2, 5, 22, 59, tzinfo=UTC)
    assert (settings.of("ps0").due, settings.of("ps0").extensions) == (expected, {"a.b": expected})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('time_zone = "UTC"', "'time_zone' is not known at the top .did you mean 'timezone'"),
        ("[limits]\nmemory = 1", "'memory' is not known in .limits. .did you mean 'memory_mb'"),
        ("[late]\npercent_a_day = 1", "did you mean 'percent_per_day'"),
        ('[late]\ntimezone = "UTC"', "move it above the first"),
        ("[assignments.ps00]", "did you mean 'ps0'"),
        ("[assignments.ps0]\nextension = {}", "did you mean 'extensions'"),
        ('timezone = "Europe/Berln"', "did you mean 'Europe/Berlin'"),
        ("[assignments.ps0]\ndue = 2027-02-05", "needs a time zone"),
        (ZONE + '[assignments.ps0]\ndue = "02/05/2027"', "must look like 2027-02-05"),
        ('[late]\npercent_per_day = "10%"', "must be a plain number"),
        ("[late]\npercent_per_day = 110", "above 100"),
        ("[limits]\nmemory_mb = 0", "above 0"),
        ("[limits]\nprocesses = 1.5", "whole number"),
        ("late = 10", "must be a table"),
        ("[late", "not valid TOML"),
    ],
)
def test_a_slip_is_named(tmp_path, text, message):
    with pytest.raises(CourseError, match=message):
        load(tmp_path, text)


def test_nbgraders_longer_time_for_a_cell_raises_the_limits_that_are_not_set(tmp_path):
    course = make_course(tmp_path)
    (tmp_path / "nbgrader_config.py").write_text("c.Execute.timeout = 90", "utf-8")
    course.settings.write_text("limits.problem_seconds = 100", "utf-8")
    limits = Settings.load(course).limits
    assert (limits.call_seconds, limits.problem_seconds, limits.submission_seconds) == (
        30,
        100,
        1800,
    )


def test_a_late_plugin_that_cannot_be_run_is_not_passed_over(tmp_path):
    course = make_course(tmp_path)
    (tmp_path / "nbgrader_config.py").write_text(
        "c.AssignLatePenalties.plugin_class = 'a.B'", "utf-8"
    )
    with pytest.raises(CourseError, match="late-penalty plugin"):
        Settings.load(course)
    course.settings.write_text("late.percent_per_day = 5", "utf-8")
    assert Settings.load(course).late.percent_per_day == 5
