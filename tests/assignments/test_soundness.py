"""What every assignment of this course must be."""

from collections import Counter
from functools import cache

import pytest

from courselib.cli import main
from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.specimens import model_answers, specimens
from courselib.notebook.cells import Role

COURSE = Course.packaged()
NAMES = ["ps1_mle", "ps2_map", "ps3_wald", "ps4_lrt", "ps5_permutation"]


@cache
def load(name):
    return Assignment.load(COURSE, name)


def functions(name):
    return [function for cell in load(name).with_role(Role.ANSWER) for function in cell.defines]


@pytest.mark.parametrize("name", NAMES)
def test_it_is_proved_sound_has_no_surviving_mutant_and_has_not_drifted(name, monkeypatch, capsys):
    monkeypatch.chdir(COURSE.root)
    assert main(["build", "--check", name]) == 0
    assert "Note:" not in capsys.readouterr().out


@pytest.mark.parametrize("name", NAMES)
def test_it_has_the_promised_shape(name):
    assignment, written = load(name), load(name).with_role(Role.WRITTEN)
    assert assignment.max_score == 100
    assert 5 <= len(functions(name)) <= 7
    assert 1 <= len(written) <= 2
    assert all("Model answer" in cell.source and "Rubric" in cell.source for cell in written)
    right = Counter(each.function for each in specimens(assignment) if not each.mistake)
    assert min(right[function] for function in functions(name)) >= 2


@pytest.mark.parametrize("name", NAMES)
def test_the_release_holds_no_line_of_a_model_answer(name):
    released = "\n".join(cell.starter for cell in load(name).with_role(Role.GIVEN, Role.TEST))
    for cell in load(name).with_role(Role.ANSWER, Role.WRITTEN):
        lines = map(str.strip, model_answers(load(name))[cell.id].split("\n"))
        secret = [line for line in lines if len(line) > 45 and line not in cell.starter]
        assert [line for line in secret if line in released] == []


def test_the_course_names_at_least_forty_mistakes_and_no_function_twice():
    assert (
        COURSE.assignment_names() == NAMES == sorted(p.name for p in COURSE.assignments.iterdir())
    )
    assert len({s.mistake for name in NAMES for s in specimens(load(name)) if s.mistake}) >= 40
    assert max(Counter(function for name in NAMES for function in functions(name)).values()) == 1
