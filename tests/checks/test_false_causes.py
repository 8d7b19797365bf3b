"""Where the examples could suggest a cause that is not the student's, less is said."""

import numpy as np
from scipy import special

from courselib.checks import case
from courselib.checks.feedback.inspection.experiments import experiment
from courselib.checks.feedback.inspection.replay import Replay
from courselib.checks.feedback.inspection.source import definitions
from courselib.checks.feedback.review import review
from courselib.checks.key import KEYS, pack_keys
from tests.checks.graded import check_of, student, told

SAMPLES = [case(np.array(x)) for x in ([1.5, 2.25, 4.1], [0.7, 0.2, 9.0, 3.3], [5.3, 1.1])]


def test_an_edit_that_any_larger_number_would_match_names_no_kind_of_slip():
    said = told(check_of(np.std, SAMPLES), "def f(x):\n    return np.clip(x, 0, len(x)).std()")
    assert "check whether `len(x)` suits every input" in said


def test_a_needless_test_is_not_blamed_for_the_way_that_it_compares():
    check = check_of(np.std, [*SAMPLES, case(np.array([2.7]))])
    cell = "def f(x):\n    if len(x) > 2:\n        return np.var(x)\n    return np.std(x)"
    assert "which cases this test picks out" in told(check, cell)
    cell = "def f(x):\n    return np.std(x) if len(x) > 2 else np.ptp(x)"
    assert "equality" not in told(check, cell)


def test_a_line_that_should_go_is_not_called_wrongly_indented():
    check = check_of(np.sum, SAMPLES)
    cell = """def f(x):
    total = 0
    for value in x:
        for _ in range(1):
            pass
        if value < 2:
            continue
        total += value
    return total"""
    assert "block" not in told(check, cell)


def test_an_edit_that_only_scrapes_into_a_loose_tolerance_is_no_repair():
    check = check_of(lambda a: a * 1.018, [case(1.3), case(2.7), case(0.9)], rtol=1e-2)
    assert "Look at" not in told(check, "def f(a):\n    return a - np.sin(a * 0.01)")
    assert "a sign is wrong" in told(check, "def f(a):\n    return a - np.sin(a * 0.018)")


def test_an_index_is_not_blamed_for_one_special_case():
    examples = [case([1.3, 1.3, 4.0]), case([2.7, 2.7]), case([5, 1]).because("These differ.")]
    assert "Look at" not in told(check_of(min, examples), "def f(x):\n    return x[0]")


def test_an_earlier_graded_function_is_not_blamed_for_the_way_that_it_is_called():
    check = check_of(lambda a, b: a / b + np.pi, [case(1.3, 2.9), case(0.7, 3.1)])
    earlier = "def ratio(a, b):\n    return a / b + np.pi"
    theirs = student(earlier, "def f(a, b):\n    return ratio(**{'b': a, 'a': b})")
    assert "of the cell with `ratio`" in str(review(check, theirs))
    check._namespace = {KEYS: pack_keys({"ratio": {}, "f": {}})}
    assert "of the cell with `ratio`" not in str(review(check, theirs))
    assert "of the cell with `ratio`" in str(review(check, theirs, {"ratio": check}))


def test_a_formula_that_overflows_is_not_said_to_lack_brackets():
    examples = [*SAMPLES, case(np.linspace(1e9, 2e9, 90)), case(np.linspace(1e8, 2e8, 70))]
    check = check_of(lambda x: np.exp(np.mean(np.log(x))), examples)
    said = told(check, "def f(x):\n    return np.prod(x) ** (1 / len(x))")
    assert "grows too large" in said
    assert "brackets" not in said


def test_a_nan_is_traced_to_its_own_line_and_not_to_a_helper_that_it_calls():
    examples = [*SAMPLES, case(np.array([0.0, 2.3])).because("One is zero.")]
    check = check_of(lambda x: np.sum(special.xlogy(x, x / np.mean(x))), examples)
    cell = """def level(x):
    return np.mean(x)
def f(x):
    return np.sum(x * np.log(x / level(x)))"""
    assert "line 4," in told(check, cell)


def test_a_list_is_not_said_to_mend_code_because_it_turns_a_test_off():
    examples = [*SAMPLES, case(np.array([1.0])).because("One is not enough.")]
    check = check_of(lambda x: np.std(x) if len(x) > 1 else -np.inf, examples)
    cell = """def f(x):
    if len(x) == 1:
        return np.log(np.sum(x == 1))
    return np.std(x)"""
    assert experiment(student(cell).namespace, "f", (), check.public_trials[-1], True) is None


def test_the_hints_of_all_the_special_cases_that_fail_are_given_together():
    long = case(np.linspace(-9, 1, 50)).because("This sample is long.")
    negative = case(np.array([-1.3, -2.9])).because("These are negative.")
    said = told(
        check_of(lambda x: np.mean(x) + min(0, *x), [*SAMPLES, long, negative]),
        "def f(x):\n    return np.mean(x)",
    )
    assert "This sample is long." in said
    assert "These are negative." in said


def test_a_slip_in_a_helper_is_not_laid_on_the_line_that_calls_it():
    check = check_of(lambda x: (np.mean(x) / 2) ** 2, SAMPLES)
    cell = """def level(x):
    return np.mean(x) / 1
def f(x):
    value = level(x)
    return value**2"""
    assert "line 2," in told(check, cell)


def test_a_stopped_call_leaves_numpys_settings_as_they_were():
    namespace = student("def f(x):\n    return np.linalg.inv(np.diag(x))").namespace
    replay = Replay(namespace, definitions(namespace, "f"))
    trial, before = check_of(np.sum, SAMPLES).public_trials[0], np.geterr()
    for limit in range(40):
        replay.attempt(trial, limit)
        assert np.geterr() == before


def test_int_of_a_whole_number_is_not_said_to_lose_digits():
    counts = [case(np.array(x, dtype=np.int32)) for x in ([70_000, 50_000], [90_000, 3, 8])]
    check = check_of(lambda x: x * float(x.sum()), counts)
    said = told(check, "def f(x):\n    n = int(x.sum())\n    return x * n")
    assert "digits" not in said
    assert "line 2, `n = int(x.sum())`: check which type of number `int` gives" in said
    assert "`int` throws digits away" in told(
        check_of(np.sum, SAMPLES), "def f(x):\n    return int(x.sum())"
    )


def test_a_failure_on_whole_numbers_is_not_put_down_to_what_else_is_special():
    tied = case(np.array([4, 4, 9])).because("Tied values all count.")
    check = check_of(lambda x: np.std(x / 3), [*SAMPLES, tied])
    said = told(check, "def f(x):\n    y = x.copy()\n    y /= 3\n    return y.std()")
    assert "comes as floats" in said
    assert "Tied" not in said


def test_a_bracket_that_holds_the_wrong_root_is_not_called_a_search_that_falls_short():
    check = check_of(lambda c: -np.sqrt(c), [case(2.3), case(5.7)], rtol=1e-4)
    cell = """from scipy import optimize
def f(c):
    return optimize.brentq(lambda t: t**2 - c, np.exp(-c), np.exp(c))"""
    assert "the answer lies beyond the search's bounds" in told(check, cell)
