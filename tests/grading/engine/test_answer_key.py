"""The grader takes what known mistakes give from the release, but only from one that is current."""

from dataclasses import replace

import pytest

from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.engine.answer_key import released_symptoms, symptoms
from courselib.grading.engine.judge import Judge
from courselib.runner.limits import Limits

RELEASE = Course.packaged().release("ps1_mle")


@pytest.fixture(scope="module")
def rayleigh():
    with Judge(Assignment.load(Course.packaged(), "ps1_mle"), Limits(), confined=False) as judge:
        return next(iter(judge.scorer.checks.values())), judge.scorer.specimens


def test_the_release_knows_the_same_mistakes_as_running_them_does(rayleigh):
    released, run = released_symptoms(*rayleigh, RELEASE), symptoms(*rayleigh)
    assert len(run) > 3
    assert [(s.mistake, list(s.outcomes)) for s in released] == [
        (s.mistake, list(s.outcomes)) for s in run
    ]


def test_a_release_is_passed_over_once_a_mistake_or_an_example_has_changed(rayleigh, monkeypatch):
    check, specimens = rayleigh
    edited = [replace(each, source=f"{each.source}\n") for each in specimens]
    assert released_symptoms(check, edited, RELEASE) is None
    monkeypatch.setattr(check, "public_trials", check.public_trials[::-1])
    assert released_symptoms(check, specimens, RELEASE) is None


@pytest.mark.parametrize("damage", [lambda text: text[:999], lambda text: text.replace("eN", "Ne")])
def test_a_damaged_or_missing_release_is_passed_over(rayleigh, tmp_path, damage):
    path = tmp_path / RELEASE.name
    assert released_symptoms(*rayleigh, path) is None
    path.write_text(damage(RELEASE.read_text("utf-8")), "utf-8")
    assert released_symptoms(*rayleigh, path) is None
