"""A check as it behaves in a notebook's own kernel."""

import collections
import dataclasses
import decimal
import sys
import timeit
import warnings

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

import courselib as cl
from courselib.checks import Check, between, case, close, probe, when_ready
from courselib.checks.cases import unpack
from courselib.checks.expected import Raised, centre, expectation, matches
from courselib.checks.feedback.known import Symptoms, recognise
from courselib.checks.key import from_literal, to_literal
from courselib.checks.rules import RuledOut, unwatched, watch
from courselib.checks.trial import Trial
from courselib.checks.values import as_data
from courselib.checks.verdict import Mistake

Pair = collections.namedtuple("Pair", "a b")
Record = dataclasses.make_dataclass("Record", ["a", "b"])


def accepted(answer, right):
    return matches(as_data(answer), expectation(right, rtol=1e-6, atol=0))


@pytest.mark.parametrize(
    "answer",
    [
        (2, 0.5),
        [2.0000001, np.float32(0.5)],
        np.array([2, 0.5]),
        (np.array([2.0]), np.array(0.5)),
        Pair(2, decimal.Decimal("0.5")),
        Record(2, 0.5),
        (sympy.sqrt(4), sympy.cos(1) ** 2 / 2 + sympy.sin(1) ** 2 / 2),
        pd.Series([2, 0.5]),
        iter([2, 0.5]),
    ],
)
def test_the_wrapping_of_a_right_answer_does_not_matter(answer):
    value = as_data(answer)
    assert accepted(value, (2.0, 0.5))
    assert accepted(value, np.array([2.0, 0.5]))


@pytest.mark.parametrize(
    "answer",
    [
        None,
        2,
        (2,),
        (2, 0.5, 1),
        (0.5, 2),
        (2, np.nan),
        ("2", "0.5"),
        (2, 0.50001),
        [[2], 0.5, []],
        (10**400, 0.5),
        (2, 0.5 + 1j),
        {2: 0, 0.5: 0},
    ],
)
def test_a_wrong_or_malformed_answer_is_not_accepted(answer):
    assert not accepted(answer, (2.0, 0.5))
    assert not accepted(answer, np.array([2.0, 0.5]))


def test_tiny_values_are_compared_by_relative_error_and_infinity_exactly():
    assert not accepted(0.0, 1e-280)
    assert accepted(-np.inf, -np.inf)
    assert not accepted(-1e308, -np.inf)


NUMBERS = st.floats(allow_nan=False, allow_infinity=True, width=32)
ANSWERS = st.recursive(
    NUMBERS | st.booleans() | st.text("ab") | st.lists(NUMBERS, max_size=3).map(np.array),
    lambda inner: st.tuples(inner, inner) | st.dictionaries(st.text("xy"), inner, max_size=2),
    max_leaves=5,
)


@given(ANSWERS)
def test_a_key_written_into_a_notebook_still_accepts_the_answer(answer):
    written = repr(to_literal(expectation(answer, 1e-9, 0)))
    assert matches(as_data(answer), from_literal(eval(written, {})))


def test_a_range_accepts_its_ends_and_knows_its_true_value():
    assert [matches(p, between(0.1, 0.3)) for p in (0.09, 0.1, 0.3, 0.31)] == [
        False,
        True,
        True,
        False,
    ]
    assert centre((between(0, 1, 0.2), close(3, atol=1))) == (0.2, 3)


def test_an_expected_error_accepts_its_subclasses_only():
    expected = Raised(("ValueError",))
    assert matches(Raised.of(np.linalg.LinAlgError()), expected)
    assert not matches(Raised.of(NotImplementedError()), expected)


def test_a_case_can_be_judged_on_part_of_the_answer_and_be_pasted_into_a_cell():
    call = case(np.array([np.nan, -np.inf]))
    parts = [
        Trial.of(c, lambda x: (1, 2, 3), 0, 0) for c in (call.part(0), call.part(1, onwards=True))
    ]
    assert [trial.attempt(lambda x: (1, 2, 4)).passed for trial in parts] == [True, False]
    assert parts[1].case.label("f") == "f(np.array([np.nan, -np.inf]))[1:]"


HALVES = Mistake("halves", "This halves.", "1.1")
FAILS_AT_ZERO = Mistake("fails at zero", "This fails at zero.", "1.2")


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (lambda x: x / 2, HALVES),
        (lambda x: x / 2 if x else np.nan, HALVES),
        (lambda x: x or np.nan, FAILS_AT_ZERO),
        (lambda x: np.nan, None),
        (lambda x: x / 3, None),
        (lambda x: min(x / 2, 0.65), None),
    ],
)
def test_a_mistake_is_named_only_on_telling_evidence(function, named):
    trials = [Trial.of(case(x), lambda x: x, 1e-9, 0) for x in (0, 1.3, 7.1)]
    wrong = {HALVES: lambda x: x / 2, FAILS_AT_ZERO: lambda x: x or np.nan}
    known = [Symptoms.of(mistake, [t.attempt(f) for t in trials]) for mistake, f in wrong.items()]
    found = recognise([trial.attempt(function) for trial in trials], known)
    assert next((match.mistake for match in found), None) == named


def run_cell(function, hidden):
    namespace = {"Check": Check, "double": function}
    exec("check = Check('double')", namespace)
    check = namespace["check"]
    check.examples(case(3))
    check.key = {"expected": [[6, 6, 6]]}
    if hidden:
        check.seed = 1
        check.reference(lambda x: 2 * x)
        check.aspect("zero", points=1)(lambda rng: [case(0)])
        check.aspect("small", points=2)(lambda rng: [case(rng.random())])
        check.aspect("large", points=4)(lambda rng: [case(10 + rng.random())])
    return check.score()


def test_nbgrader_gets_a_plain_float_and_nothing_on_stderr(capsys):
    def noisy(x):
        warnings.warn("careful", stacklevel=1)
        print(x, file=sys.stderr)
        return 2 * min(x, 5)

    score = run_cell(noisy, hidden=True)
    assert (type(score), score, capsys.readouterr().err) == (float, 3, "")


def test_a_constant_earns_nothing_even_where_it_happens_to_be_right():
    assert run_cell(lambda x: 0, hidden=True) == 0


def test_the_visible_check_fails_on_stderr_without_stopping_the_notebook(capsys):
    assert run_cell(lambda x: x + 3, hidden=False) is None
    assert capsys.readouterr() == ("double passes its example.\n", "")
    run_cell(lambda x: x, hidden=False)
    told = capsys.readouterr().err
    assert told.startswith("double fails its example.\ndouble(3)\n  expected  6\n  got       3\n")


def test_the_visible_check_warns_of_a_call_to_the_reference(capsys):
    run_cell(lambda x: 2 * cl.mle(cl.poisson, [x]).params["rate"], hidden=False)
    assert "courselib's own implementation" in capsys.readouterr().err


def test_a_rule_covers_methods_of_that_name_but_not_what_the_test_supplies():
    with pytest.raises(RuledOut), watch(["scipy.stats.fit"]):
        stats.norm.fit([1, 2])
    with watch(["scipy.stats.fit"]):
        assert unwatched(stats.norm.fit)([1, 3])[0] == 2 * stats.norm.sf(0) * 2


def test_a_cell_that_needs_unwritten_functions_says_so(capsys):
    with when_ready():
        raise NotImplementedError
    assert capsys.readouterr().out.startswith("To do")


def test_an_example_that_reads_a_clock_is_known_to_be_timed():
    def slow(function):
        return (lambda: timeit.timeit(function, number=1))() > 1

    assert probe("in time", slow).timed
    assert not probe("twice", lambda function: function() + function()).timed


@given(
    arrays(st.sampled_from([*"?bBilfdD", "U2"]), array_shapes(min_dims=0, min_side=0)),
    st.booleans(),
)
def test_each_call_gets_its_own_exact_copy_of_an_array(array, transposed):
    array = array.T if transposed else array
    packed = case(array, again=array).packed
    ((first,), keywords), ((second,), _) = unpack(packed), unpack(packed)
    assert (first.shape, first.dtype) == (array.shape, array.dtype)
    assert first.tobytes() == array.tobytes()
    assert first.flags.writeable
    assert keywords["again"] is first
    assert not np.shares_memory(first, second)
