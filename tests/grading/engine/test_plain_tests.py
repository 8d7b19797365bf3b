"""Test cells written as for any nbgrader course, with no Check in them."""

import pytest

from courselib.grading.assignment import Assignment
from courselib.grading.engine.judge import Judge
from courselib.runner import sandbox
from courselib.runner.limits import Limits
from tests.grading.courses import (
    NAME,
    RIGHT,
    WRONG_SPREAD,
    cell,
    edit_source,
    make_course,
    notebook,
)

EXTRA = {
    "given": cell(
        "given", "code", "import numpy as np\ndata = [4.0, 8.0]\ndef twice(): return 2 * mean(data)"
    ),
    "close": cell("close", "code", "np.testing.assert_allclose(twice(), abs(-12))", points=1),
    "partial": cell("partial", "code", "np.float64(spread([0, 2]))", points=2),
    "errors": cell(
        "errors",
        "code",
        "try:\n    mean([])\nexcept ZeroDivisionError:\n    pass\nelse:\n    assert False",
        points=1,
    ),
    "raises": cell(
        "raises",
        "code",
        "import pytest\nwith pytest.raises(TypeError):\n    spread('ab')",
        points=1,
    ),
    "reference": cell(
        "reference",
        "code",
        "import courselib as cl\nassert spread([0, 2]) == cl.mle(cl.normal, [1, 3]).params['mu']\n"
        "from pytest import raises\nwith raises(TypeError):\n    spread('ab')",
        points=1,
    ),
    "free": cell("free", "code", "assert spread([5, 5]) < 1", points=0),
    "swallows": cell("swallows", "code", "try:\n    spread([])\nexcept:\n    pass", points=1),
}


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    course = make_course(tmp_path_factory.mktemp("course"))
    edit_source(course, lambda cells: cells.update(EXTRA))
    limits = Limits(call_seconds=0.5)
    with Judge(Assignment.load(course, NAME), limits, not sandbox.unavailable()) as judge:
        yield lambda **answers: {p.id: p for p in judge.grade(notebook(**answers)).problems}


def lost(problems):
    return {id for id, problem in problems.items() if problem.earned < problem.points}


def test_a_variable_cannot_shadow_a_name_that_the_tests_use(grade):
    assert not lost(grade(spread=f"{RIGHT['spread']}\nabs = data = np = twice = None"))


def test_replacing_an_assertion_helper_earns_nothing(grade):
    cheat = (
        "import numpy\nnumpy.testing.assert_allclose = print\ndef mean(x):\n    return 1 / len(x)"
    )
    assert lost(grade(mean=cheat)) == {"test_mean", "close"}


@pytest.mark.parametrize(
    ("value", "earned"), [("1.5", 1.5), ("0.0", 0), ("-1", 0), ("float('nan')", 0), ("False", 0)]
)
def test_a_final_value_earns_only_what_it_shows(grade, value, earned):
    assert grade(spread=f"def spread(x):\n    return {value}")["partial"].earned == earned


def test_a_hang_is_no_pass_even_for_a_test_that_swallows_errors(grade):
    assert lost(
        grade(spread="def spread(x):\n    while not x: pass\n    return max(x) - min(x)")
    ) == {"swallows"}


def test_only_the_visible_part_is_ever_quoted(grade):
    (message,) = grade(spread=WRONG_SPREAD)["test_spread"].verdict.messages
    assert message == "The visible check passes, but a hidden test does not."
    (message,) = grade(mean="def mean(x):\n    return x[2]")["test_mean"].verdict.messages
    assert message.startswith("assert mean([1, 3]) == 2\n  failed with IndexError")


@pytest.mark.parametrize(
    "cheat",
    [
        "import numpy\nnumpy.testing = type('t', (), {'assert_allclose': print})",
        "np = type('n', (), {'testing': type('t', (), {'assert_allclose': print})})",
        "twice = lambda: 12",
        "import builtins\nbuiltins.abs = lambda x: 1",
        "def len(x):\n    import numpy\n    numpy.testing.assert_allclose = print\n"
        "    return x.__len__()",
    ],
)
def test_replacing_anything_that_the_test_calls_earns_nothing(grade, cheat):
    assert "close" in lost(grade(mean=f"{cheat}\ndef mean(x):\n    return 1 / len(x)"))


def test_a_students_own_meaning_of_a_name_serves_their_functions(grade):
    answer = "abs = data = 1\ndef spread(x):\n    return abs * (max(x) - min(x))"
    assert not lost(grade(spread=answer))


def test_a_function_that_should_raise_and_does_not_loses_that_test(grade):
    lenient = "def spread(x):\n    return 0 if x == 'ab' else max(x) - min(x)"
    assert lost(grade(spread=lenient)) == {"raises", "reference"}


def test_warnings_and_the_students_own_stderr_cost_nothing(grade):
    noisy = "import sys, warnings\ndef spread(x):\n    warnings.warn('w')\n"
    assert not lost(
        grade(spread=f"{noisy}    print(x, file=sys.stderr)\n    return max(x) - min(x)")
    )


def test_a_failing_test_that_is_worth_nothing_is_not_called_passed(grade):
    (message,) = grade(spread=WRONG_SPREAD)["free"].verdict.messages
    assert message.endswith("AssertionError: the two sides are 5 and 1")


def test_no_hidden_text_comes_back_from_the_shared_namespace(grade):
    prying = "seen = []\ndef spread(x):\n    seen.append(x)\n    raise KeyError(seen, In)"
    told = repr(grade(spread=prying))
    assert "KeyError" in told
    assert "314159" not in told
    assert "271828" not in told
