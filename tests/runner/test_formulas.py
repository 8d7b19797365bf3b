import numpy as np
import pytest

from courselib.runner.protocol import wire
from courselib.runner.protocol.formulas import TESTS

SHARED = """
import numpy as np
from scipy import special
import courselib as cl
calls, tally, weights = [], np.zeros(1), np.array([1.0, 2.0])
def helper(x, *, power=2): return x**power
def scaled(k): return lambda x, shift=1: k * x + shift
def counts(x): tally[0] += 1
def again(x): return x and again(x - 1)
def counter():
    n = 0
    def step(x):
        nonlocal n
        n += 1
    return step
"""


def sent(expression):
    names = {"__name__": TESTS}
    exec(SHARED, names)
    function = eval(expression, names)
    payload = wire.pack_trusted(function, lambda function: 0)
    return function, wire.unpack_trusted(payload, lambda handle: "stayed behind")


@pytest.mark.parametrize(
    "expression",
    [
        "lambda x: np.log(x) + special.gammaln(x)",
        "lambda x: sum(helper(w * x) for w in weights)",
        "scaled(np.float64(3))",
    ],
)
def test_a_formula_travels_and_gives_the_same_numbers(expression):
    ours, theirs = sent(expression)
    assert theirs is not ours
    assert np.array_equal(theirs(2.5), ours(2.5))


@pytest.mark.parametrize(
    "expression",
    [
        "lambda x: calls.append(x)",
        "lambda x: counts(x)",
        "counter()",
        "again",
        "lambda x: cl.mle(cl.normal, x)",
        "cl.mle",
        "lambda x: a_students_function(x)",
    ],
)
def test_what_keeps_a_record_or_reaches_the_reference_stays_in_the_judge(expression):
    assert sent(expression)[1] == "stayed behind"


def test_a_formula_can_call_compiled_code_that_imports():
    ours, theirs = sent("lambda: weights.__reduce__()[1]")
    assert theirs is not ours
    assert theirs() == ours()
