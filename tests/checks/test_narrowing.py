"""Faults that no small edit of a formula mends are narrowed down by other evidence."""

import numpy as np
import pytest
from scipy import optimize

from courselib.checks import case
from courselib.checks.feedback.review import review
from tests.checks.graded import check_of, student, told

SAMPLES = [case(np.array(x)) for x in ([1.5, 2.25, 4.1], [0.7, 0.2, 9.0, 3.3], [5.3, 1.1])]
PAIRS = [([1.3, 2.2], [4.1, 0.7]), ([0.3, 2.9, 5.2], [1.7]), ([6.1], [0.9, 2.3])]
PAIRS = [case(np.array(x), np.array(y)) for x, y in PAIRS]
TINY = case(np.array([2e-9, 7e-9])).because("These are tiny.")
SCALE = check_of(np.mean, [*SAMPLES, TINY], rtol=1e-3)
SEARCH = """from scipy import optimize
def f(x):
    def loss(scale):
        CALLS.append(scale)
        return np.sum(np.log(scale) + x / scale)
    return optimize.minimize_scalar(loss, bounds=(min(x), max(x))).x
CALLS = []"""


def test_a_search_that_stops_short_is_told_from_a_wrong_formula():
    assert "line 6," in told(SCALE, SEARCH)
    assert "is right, but the search ends before" in told(SCALE, SEARCH)
    assert "is right" not in told(SCALE, SEARCH.replace("x / scale", "np.sinh(x / scale)"))


def test_a_search_that_ends_on_its_bound_is_told_so():
    cell = SEARCH.replace("min(x), max(x)", "min(x), 1.01 * min(x)")
    assert "beyond the search's bounds" in told(SCALE, cell)


def test_an_edit_of_what_is_minimised_is_rejected_without_a_search():
    theirs = student(SEARCH.replace("x / scale", "np.sinh(x / scale)"))
    list(SCALE.under_test(theirs).results(SCALE.public_trials))
    of_examples, solver = len(theirs.namespace["CALLS"]), optimize.minimize_scalar
    review(SCALE, theirs)
    assert len(theirs.namespace["CALLS"]) < 12 * of_examples
    assert optimize.minimize_scalar is solver


def test_an_answer_that_is_held_at_a_number_in_the_code_points_to_it():
    check = check_of(np.mean, [*SAMPLES, case(np.array([7e5, 2e5])).because("These are huge.")])
    cell = """def f(x):
    low, high = 0, 50
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if sum(x - middle) > 0 else (low, middle)
    return middle"""
    assert "line 2, `low, high = 0, 50`: on this input, the answer is held at 50" in told(
        check, cell
    )


def test_a_wrong_item_is_traced_to_the_lines_that_go_into_it_alone():
    check = check_of(lambda x: (np.mean(np.log(x)), np.std(np.log(x))), SAMPLES)
    cell = """def f(x):
    logs = np.log(x)
    spread = np.ptp(logs)
    centre = np.mean(logs)
    return centre, spread"""
    assert told(check, cell).endswith("It comes from line 3, `spread = np.ptp(logs)`.")
    helped = cell.replace("np.ptp", "width") + "\ndef width(x):\n    return np.ptp(x)"
    assert told(check, helped).endswith("and your `width`.")


def test_an_item_that_is_right_whatever_the_sign_of_another_does_not_clear_it():
    check = check_of(lambda a, b: ((a - b) ** 2, a - b), [case(1.3, 2.9), case(0.7, 0.1)])
    assert "line 2," in told(check, "def f(a, b):\n    t = b - a\n    return t**2, t")


def test_an_exit_that_only_the_failing_input_takes_is_pointed_to():
    examples = [*SAMPLES, case(np.array([0, 2.3])).because("A zero is left out.")]
    check = check_of(lambda x: np.mean(x[x > 0]), examples)
    cell = "def f(x):\n    if np.prod(x) in {0}:\n        return np.nan\n    return np.mean(x)"
    assert "line 2, `if np.prod(x) in {0}:`, which this input meets" in told(check, cell)


def test_code_that_needs_samples_of_one_size_is_told_so():
    check = check_of(lambda x, y: np.mean([*x, *y]), PAIRS)
    assert "same size" in told(check, "def f(x, y):\n    return np.mean([x.mean(), y.mean()])")


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("return sum(a + b for a, b in zip(x, y))", "zip stops early"),
        ("return sum(set([*x, *y, *y])) - sum(y)", "loses repeated values"),
        (
            "return add(x)\ndef add(x, y=()):\n    return sum(x) + sum(y)",
            "an argument is not passed on",
        ),
        (
            "return add(x) + sum(y)\ndef add(x, s=[]):\n    s.extend(x)\n    return sum(s)",
            "a default outlives the call",
        ),
    ],
)
def test_a_value_that_python_drops_or_keeps_without_a_word_is_found(body, name):
    check = check_of(lambda x, y: sum(x) + sum(y), PAIRS)
    assert [m.name for m in review(check, student(f"def f(x, y):\n    {body}")).mistakes] == [name]


def test_groups_that_are_not_neighbours_are_found():
    examples = [case([1.3, 1.3, 2.9]), case([0.7, 0.2, 0.7])]
    cell = "from itertools import groupby\ndef f(x):\n    return sum(k for k, _ in groupby(x))"
    assert "next to each other" in told(check_of(lambda x: sum(set(x)), examples), cell)


def test_a_best_so_far_that_starts_too_high_is_found():
    cell = """def f(x):
    best = 0
    for value in np.log(x / 10):
        if value > best:
            best = value
    return best"""
    check = check_of(lambda x: np.log(max(x) / 10), SAMPLES)
    assert "improve on this first value" in told(check, cell)


def test_a_log_that_is_taken_too_late_is_found():
    check = check_of(lambda x: np.mean(np.log(x)), SAMPLES)
    assert "before or after adding up" in told(
        check, "def f(x):\n    return np.log(sum(x) / len(x))"
    )


def test_a_constant_that_each_observation_lacks_is_put_in_words():
    check = check_of(lambda x: np.sum(x**2 + 0.3), SAMPLES)
    assert "too small by 0.3 for each observation" in told(check, "def f(x):\n    return x @ x")


def test_an_edit_that_would_iterate_for_ever_in_a_library_is_stopped():
    check = check_of(np.std, SAMPLES)
    assert told(check, "def f(x):\n    return np.ptp(np.r_[x, 7])") == ""


def test_an_answer_from_a_coarse_grid_is_called_so_though_it_is_not_the_nearest_point():
    check = check_of(lambda x: x / 7, [case(x) for x in (1.0, 2.0, 3.0, 0.0001)])
    cell = """def f(x):
    grid = np.linspace(0, 1, 1001)
    return grid[np.searchsorted(grid, x / 7)]"""
    assert "right to only 3 decimals" in told(check, cell)


@pytest.mark.parametrize(("start", "end"), [("return", ""), ("total =", "return total")])
def test_a_formula_that_runs_on_without_brackets_is_said_to_be_cut_short(start, end):
    examples = [case(1.3, 2.9), case(0.7, 3.1)]
    check = check_of(lambda a, b: np.log(a) - b**2 + np.sin(a), examples)
    cell = f"def f(a, b):\n    {start} np.log(a)\n    - b**2\n    + np.sin(a)\n    {end}"
    assert f"line 2, `{start} np.log(a)`: Python ends the formula here" in told(check, cell)
