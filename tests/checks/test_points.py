"""Who earns an aspect, and the reason that is given when it is lost."""

import math
import warnings

import numpy as np
import pytest

from courselib.checks import case, probe, untouched
from courselib.checks.points import award
from courselib.checks.verdict import Mistake, Verdict
from tests.checks.graded import check_of, graded, student


def centred(x):
    if not len(x):
        raise ValueError
    return x - np.mean(x)


CHECK = check_of(
    centred,
    [case(np.array([1.0, 2.5])), case(np.array([-7, 3, 1])), untouched(np.array([3.0, 1.0]))],
    {
        "ordinary data": (6, 60, lambda rng: [case(rng.uniform(1, 9, size=rng.integers(2, 6)))]),
        "no data": (3, 1, lambda rng: [case(np.array([]))]),
        "leaves its input alone": (1, 4, lambda rng: [untouched(rng.normal(size=3))]),
    },
    atol=1e-9,
)


def body(*lines, guard=True):
    refuse = ["if not len(x): raise ValueError"] if guard else []
    return "\n    ".join(["def f(x):", *refuse, *lines])


def test_right_code_earns_all_and_is_told_nothing():
    points, words = graded(CHECK, body("return x - x.mean()"))
    assert (points.earned, words.messages) == (10, ())


@pytest.mark.parametrize(
    "answer", ["0.5", "(1.0, 1.0)", "np.zeros(len(x))", "np.ones_like(x)", "x * 0, 0.5"]
)
def test_a_constant_in_any_form_earns_nothing_and_is_told_why(answer):
    points, words = graded(CHECK, body(f"return {answer}", guard=False))
    assert points.earned == 0
    assert all("depends on the data" in aspect.reason for aspect in words.aspects)


def test_a_constant_earns_nothing_for_having_learnt_the_examples_by_heart():
    cell = body("return [-0.75, 0.75] if list(x) == [1.0, 2.5] else 0", guard=False)
    assert graded(CHECK, cell)[0].earned == 0


def test_answers_that_agree_on_the_few_cases_of_one_size_are_no_constant():
    def twice(rng):
        x = rng.normal(size=5)
        return [untouched(x), untouched(x.tolist()), untouched(rng.normal(size=6))]

    aspects = {"answer": (3, 1, lambda rng: [case(rng.normal(size=4))]), "input": (1, 1, twice)}
    check = check_of(np.sum, [case([1.0, 2.0])], aspects)
    assert award(check, student("def f(x):\n    return np.mean(x)"), {}).earned == 1


def test_wrong_code_that_leaves_its_input_alone_earns_that():
    assert graded(CHECK, body("return x + x.mean()", guard=False))[0].earned == 1


@pytest.mark.parametrize("last", ["return None", "raise KeyError", "x.sort(); return x", "1 / 0"])
def test_every_lost_aspect_has_a_reason(last):
    _, words = graded(CHECK, body("if len(x) == 4: return x - x.mean()", last))
    assert [bool(a.reason) for a in words.aspects] == [not a.passed for a in words.aspects]


def test_work_that_fails_only_a_visible_example_loses_the_smallest_aspects_worth():
    points, words = graded(CHECK, body("return abs(x) - abs(x).mean()"))
    assert all(aspect.passed for aspect in points.aspects)
    assert (points.earned, words.messages[0]) == (9, "f fails 1 of the 3 examples.")


def test_sixty_cases_catch_a_fault_on_one_input_in_twenty_and_show_it_on_another_case():
    aspects = {"all": (1, 60, lambda rng: [case(rng.uniform(0, 20))])}
    caught = shown = 0
    for seed in range(60):
        check = check_of(lambda x: x, [case(1.5)], aspects, seed=seed)
        points, words = graded(check, "def f(x):\n    return min(x, 19)")
        reason = words.aspects[0].reason
        caught += points.earned == 0
        shown += reason.startswith("f(19.")
        assert not any(trial.case.label("f") in reason for trial in check.graded_trials["all"])
    assert caught >= 53  # of 57 expected, with a standard deviation of 1.6
    assert shown >= 48


@pytest.mark.parametrize(
    "fault", ["len(x) > 95", "len(x) < 7", "x.max() < 8e-6", "start > 9.5", "x.sum() * start > 8e7"]
)
def test_costly_code_meets_a_quarter_of_the_cases_and_a_fault_at_an_extreme_is_among_them(fault):
    def draw(rng):
        x = 10 ** rng.uniform(-6, 6) * rng.uniform(1, 2, size=rng.integers(2, 101))
        return [case(x, rng.uniform(0, 10))]

    def reference(x, start):
        return x.sum() * start

    cell = f"""calls = []
def f(x, start):
    calls.append([(lambda: 0)() for _ in range(COST)])
    return -1 if {fault} else x.sum() * start"""
    caught = 0
    for seed in range(20):
        check = check_of(reference, [case(np.ones(9), 2.0)], {"all": (1, 60, draw)}, seed=seed)
        cheap, costly = (student(cell.replace("COST", cost)) for cost in ("1", "700"))
        earned = award(check, cheap, {}).earned
        assert award(check, costly, {}).earned == earned
        assert len(costly.namespace["calls"]) <= 16  # with the example, which measures its cost
        caught += not earned
    assert caught >= 15


@pytest.mark.parametrize("examples", [[case(2.0)], [case(-1.0)], []])
def test_costly_code_is_known_as_such_whatever_the_examples_and_the_other_aspects(examples):
    aspects = {
        "roots": (1, 40, lambda rng: [case(rng.uniform(1, 9))]),
        "no root": (1, 1, lambda rng: [case(-2.0)]),
    }
    subject = student("""calls = []
def f(x):
    calls.append([(lambda: 0)() for _ in range(700)])
    return abs(x) ** 0.5""")
    assert award(check_of(math.sqrt, examples, aspects), subject, {}).earned == 1
    assert len(subject.namespace["calls"]) == 10 + 1 + 1  # the last measures its cost


@pytest.mark.parametrize("before", [0, 700])
def test_the_example_that_measures_the_cost_is_still_under_the_rules(before):
    aspects = {"all": (1, 8, lambda rng: [case(rng.uniform(1, 9))])}
    check = check_of(lambda x: x, [case(0.5)], aspects, ruled_out=["statistics"])
    cell = f"""import statistics
def f(x):
    [(lambda: 0)() for _ in range({before})]
    return statistics.mean([x]) if x < 1 else x"""
    assert "rules out" in award(check, student(cell), {}).messages[0]


def test_a_students_own_warning_filter_works_as_it_did_for_them():
    cell = "import warnings\nwarnings.filterwarnings('error')\n" + body(
        "try: mean = np.mean(x)",
        "except RuntimeWarning: raise ValueError",
        "return x - mean",
        guard=False,
    )
    with warnings.catch_warnings():
        assert award(CHECK, student(cell), {}).earned == 10


@pytest.mark.parametrize("error", [pytest.fail.Exception, SystemExit, GeneratorExit, BaseException])
def test_nothing_that_a_student_or_a_probe_raises_escapes(error):
    def strict(function):
        if function(1) != 2:
            raise error("wrong")
        return True

    aspects = {
        "call": (1, 1, lambda rng: [case(4)]),
        "probe": (1, 1, lambda rng: [probe("", strict)]),
    }
    check = check_of(lambda x: 2 * x, [case(3)], aspects)
    subject = student("def f(x):\n    if x > 1: raise error('mine')\n    return 0")
    subject.namespace["error"] = error
    assert award(check, subject, {}).earned == 0


def test_a_key_of_format_1_still_judges_an_untouched_example():
    check = check_of(lambda x: x, [untouched([2.0, 1.0])])
    del check.public_trials
    sorts = ("sorts", "It sorts.", "2.5", {0: "the input was changed"})
    check.key = {"expected": ["the input is as it was"], "mistakes": [sorts]}
    assert graded(check, "def f(x):\n    return x")[1].messages == ()
    assert graded(check, "def f(x):\n    x.sort()")[1].mistakes[0].name == "sorts"


def test_a_verdict_stored_in_format_1_is_read_whole():
    mistake = {"name": "n - 1", "message": "Divide by n.", "lecture": "2.4"}
    aspects = [{"name": "all", "points": 3.0, "passed": True}]
    stored = {"aspects": aspects, "mistake": mistake, "messages": ["Got 5."], "attempted": True}
    verdict = Verdict.from_stored(stored)
    assert (verdict.earned, verdict.messages) == (3, ("Got 5.",))
    assert verdict.mistakes == (Mistake(**mistake),)
