"""Mistakes that no catalogue holds get a true cause, on a check with nothing authored for it."""

import textwrap
import tracemalloc

import numpy as np
import pytest
from scipy import stats

from courselib.checks import case, untouched
from courselib.checks.feedback.known import Symptoms
from courselib.checks.feedback.review import review
from courselib.checks.verdict import Mistake, code_spans
from tests.checks.graded import check_of, student

RIGHT = '''\
from scipy import stats
heights = np.array([1.5, 1.7, 2.2])
def f(x, null):
    """Return (z, df, pvalue)."""
    if len(x) < 2:
        raise ValueError("too few")
    n = len(x)
    mean = np.mean(x)
    total = 0
    for value in x:
        total += (value - mean) ** 2
    se = np.sqrt(total / (n * (n - 1)))
    z = (mean - null) / se
    return z, n - 1, 2 * stats.t.sf(abs(z), n - 1)
'''


def reference(x, null):
    if len(x) < 2:
        raise ValueError
    test = stats.ttest_1samp(x, null)
    return test.statistic, test.df, test.pvalue


CHECK = check_of(
    reference,
    [
        case(np.array([2.1, 3.4, 1.9, 5.2]), 1.5),
        case(np.array([7, 3, 8, 4, 6, 12]), 9.0),
        case([0.3, 0.9, 0.4], 0.1),
        case(np.linspace(9, 11, 30), 1.0).because("The p-value is tiny."),
        case(np.array([4.0]), 1.0).because("One observation is too few."),
        untouched(np.array([3.0, 1.0, 2.5]), 0.0),
    ],
    rtol=1e-6,
)
RETURN = "return z, n - 1, 2 * stats.t.sf(abs(z), n - 1)"


def causes(old, new, check=CHECK):
    assert old in RIGHT
    return review(check, student(RIGHT.replace(old, new))).mistakes


def test_right_code_is_told_nothing():
    assert str(review(CHECK, student(RIGHT))) == ""


@pytest.mark.parametrize(
    ("old", "new", "name", "line"),
    [
        ("total / (n * (n - 1))", "total / n * (n - 1)", "wrong grouping", 12),
        ("total / (", "total // (", "// for /", 12),
        ("(value - mean) ** 2", "(value - mean) ^ 2", "^ for a power", 11),
        ("total +=", "total =", "overwrites a running total", 11),
        ("np.mean(x)", "np.mean(heights)", "uses a variable from outside", 8),
        ("np.mean(x)", "np.median(x)", "wrong function", 8),
        ("mean - null", "null - mean", "wrong sign", 13),
        ("(mean - null) / se", "round((mean - null) / se, 4)", "rounds", 13),
        ("np.sqrt(total / (n * (n - 1)))", "total / (n * (n - 1))", "wrong power", 12),
        ("abs(z)", "z", "ignores the sign", 14),
        ("stats.t.sf(abs(z), n - 1)", "(1 - stats.t.cdf(abs(z), n - 1))", "subtracts from 1", 14),
        ("raise ValueError", "return ValueError", "does not raise the error", 6),
        ("return z, n - 1,", "return n - 1, z,", "wrong order", 14),
        ("    n = len(x)", "    x.sort(); n = len(x)", "changes its input", 7),
    ],
)
def test_a_small_slip_is_traced_to_its_line_and_kind(old, new, name, line):
    (cause,) = causes(old, new)
    assert cause.name == name
    assert f"line {line}," in cause.message


def test_a_return_inside_the_loop_is_found():
    check = check_of(lambda x: np.sum(x), [case([1.5, 2.25, 4.1]), case([0.7, 0.2])])
    cell = "def f(x):\n    s = 0\n    for v in x:\n        s += v\n        return s"
    assert review(check, student(cell)).mistakes[0].name == "returns inside a loop"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (RETURN, RETURN.replace("return", "print(") + ")", "returns None"),
        (RETURN, "return z, n - 1", "2 items, but it should be 3 items"),
        (RETURN, "return {'x': z, 'fun': 0}", "optimiser's whole result"),
        ("2 * stats.t", "200 * stats.t", "`pvalue` is 100 times the right value"),
        ("return z, n - 1,", "return z, n - 5,", "`df` is too small by exactly 4"),
        ("t.sf(abs(z), n - 1)", "norm.sf(abs(z))", "both tails of the normal"),
        ("np.mean(x)", "x.mean()", "here it is a list"),
        ("np.mean(x)", "np.mean(data)", "'data' is not defined"),
        ("len(x) < 2", "False", "must raise a ValueError"),
        ("def f(x, null)", "def f(x)", "cannot be called as the statement says"),
    ],
)
def test_the_form_of_an_answer_or_its_relation_to_the_right_one_is_put_in_words(old, new, said):
    assert said in " ".join(cause.message for cause in causes(old, new))


def test_two_slips_are_both_found():
    cell = RIGHT.replace("return z, n - 1, 2 *", "return -z, n - 1,")
    told = " ".join(cause.message for cause in review(CHECK, student(cell)).mistakes)
    assert "`z` has the right size but the wrong sign" in told
    assert "`pvalue` is exactly half the right value" in told


def test_an_examples_hint_is_not_given_for_a_fault_that_is_about_something_else():
    rounded = RIGHT.replace(
        "2 * stats.t.sf(abs(z), n - 1)", "round(2 * stats.t.sf(abs(z), n - 1), 3)"
    )
    told = str(review(CHECK, student(rounded)))
    assert "rounded to 3 decimals" in told
    assert "The p-value is tiny" not in told


def test_a_cause_points_and_never_gives_the_edit():
    (cause,) = causes("np.mean(x)", "np.median(x)")
    assert "np.mean" not in cause.message


def test_an_unrelated_answer_gets_no_cause():
    check = check_of(lambda x: np.std(x), [case([1.5, 2.25, 4.1]), case([0.7, 0.2, 9.0, 3.3])])
    verdict = review(check, student("def f(x):\n    return np.sin(x[0]) + 7"))
    assert (verdict.mistakes, bool(verdict.messages)) == ((), True)


def test_an_edit_that_never_ends_is_given_up_and_the_notebook_is_left_as_it_was():
    check = check_of(lambda n: np.sqrt(n), [case(3), case(5)])
    subject = student(
        textwrap.dedent("""
        def f(n):
            i = 0
            while i < n:
                try:
                    i += 1
                except:
                    pass
            return i + 0.123
        """)
    )
    before = dict(subject.namespace)
    assert review(check, subject) == review(check, subject)
    assert subject.namespace == before


def test_a_total_that_is_not_reset_is_found():
    check = check_of(lambda x: np.sum(x, axis=1), [case([[1.5, 2.2], [4.1, 0.7]])])
    cell = """def f(x):
    sums = []
    total = 0
    for row in x:
        for value in row:
            total += value
        sums.append(total)
    return sums"""
    (cause,) = review(check, student(cell)).mistakes
    assert (cause.name, "line 3," in cause.message) == ("a total is not reset", True)


def test_a_search_is_blamed_only_if_wider_limits_find_the_answer():
    check = check_of(lambda c: c, [case(0.3), case(0.7), case(1.6)], rtol=1e-3)
    cell = """from scipy.optimize import minimize_scalar
def f(c):
    return minimize_scalar(lambda t: (t - {}) ** 2, bounds=(0, {})).x"""
    assert "can lie outside `(0, 1)`" in str(review(check, student(cell.format("c", 1))))
    assert "search" not in str(review(check, student(cell.format("np.fmin(c, 1.1)", 2))))


def test_the_right_values_in_another_order_are_called_so():
    check = check_of(np.sqrt, [case([2.0, 3.0, 5.0, 7.0]), case([6.0, 2.0, 11.0])])
    cell = "def f(x):\n    return np.sqrt(x[1:] + x[:1])"
    assert "not in the order" in review(check, student(cell)).mistakes[0].message


def test_an_edit_that_mends_one_item_and_leaves_another_wrong_names_no_line():
    # To put `a` for `u` would mend the second item alone.
    check = check_of(lambda a: (a, 3 * a), [case(1.7), case(2.9), case(0.3)])
    cell = "def f(a):\n    u = np.log(a)\n    return np.log10(a) / np.log10(np.e), 3 * u"
    told = " ".join(cause.message for cause in review(check, student(cell)).mistakes)
    assert "first item is the log of the right value" in told
    assert "Look at" not in told


def test_a_relation_to_the_size_of_the_data_must_hold_on_every_example():
    data = [[1.3, 2.1], [0.7, 0.2, 0.9], [0.4, 1.9, 2.3, 3.3], [5.1, 1.3, 0.6, 0.2, 0.9]]
    check = check_of(np.std, [case(x) for x in data])
    cell = "def f(x):\n    return np.std(x) * [0, 0, 2, 3, 4, {}][len(x)]"
    assert "times n" in str(review(check, student(cell.format(5))))
    assert "times n" not in str(review(check, student(cell.format(9))))


def test_a_formula_is_not_blamed_because_an_edit_of_it_mends_one_special_case():
    special = case(0.1, 0.2, 0.3).because("These tie on paper.")
    examples = [case(1.0, 2.0, 3.0), case(1.0, 2.0, 5.0), case(4.0, 2.0, 1.0), special]
    check = check_of(lambda a, b, c: round(a + b + c, 9) == 2 * c, examples)
    # Added in another order, these numbers happen to give exactly 0.6.
    cell = "def f(a, b, c):\n    return np.sum([a, b, c]) == 2 * c"
    (cause,) = review(check, student(cell)).mistakes
    assert cause.name == "misses a special case"


def test_an_error_is_quoted_from_the_students_line_and_never_from_ours():
    (cause,) = causes("np.mean(x)", "x.mean()")
    assert "(in the line `mean = x.mean()`)" in cause.message
    assert "*args" not in cause.message


def test_fewer_edits_are_tried_of_code_that_fills_large_arrays():
    check = check_of(lambda x: np.std(x), [case([1.5, 2.25, 4.1]), case([0.7, 0.2, 9.0, 3.3])])

    def runs(size):
        cell = "def f(x):\n    RUNS.append(0)\n    grid = np.empty(SIZE)\n"
        subject = student(cell + "    return np.sin(x[0] * x[1] - x[2]) / (x[0] + 7)")
        subject.namespace.update(RUNS=[], SIZE=size)
        review(check, subject)
        return len(subject.namespace["RUNS"])

    assert runs(2_000_000) < runs(2) / 3


def test_a_students_code_in_a_message_stays_text():
    assert code_spans("`a<b` <i>") == "<code>a&lt;b</code> &lt;i&gt;"


@pytest.mark.parametrize(
    ("body", "name"),
    [
        (
            "if np.var(x) == 0: raise ValueError\n    return np.diag(x)",
            "tests a computed number for 0",
        ),
        (
            "if min(x) == max(x): raise ValueError\n    m = [[0] * len(x)] * len(x)\n"
            "    for i in range(len(x)): m[i][i] = x[i]\n    return m",
            "rows are one list",
        ),
    ],
)
def test_a_slip_of_python_is_not_taken_for_one_of_mathematics(body, name):
    def diagonal(x):
        if min(x) == max(x):
            raise ValueError
        return np.diag(x)

    check = check_of(diagonal, [case([1.3, 2.1]), case([0.7, 0.2, 0.9]), case([0.1] * 3)])
    assert [m.name for m in review(check, student(f"def f(x):\n    {body}")).mistakes] == [name]


def test_a_known_mistake_is_named_though_the_student_handles_a_special_case_that_ours_does_not():
    ours = RIGHT.replace("n * (n - 1)", "n * n").replace("len(x) < 2", "len(x) < 1")
    results = list(CHECK.under_test(student(ours)).results(CHECK.public_trials))
    known = Symptoms.of(Mistake("divides by n", "Divide by n - 1."), results)
    theirs = student(RIGHT.replace("n * (n - 1)", "n**2"))
    assert review(CHECK, theirs, known=[known]).mistakes == (known.mistake,)


def test_a_list_that_is_passed_by_name_is_tried_as_an_array_too():
    examples = [case(np.sqrt([2, 3])), case(np.sqrt([2, 3, 5]), groups=[1, 2, 1])]
    check = check_of(lambda x, groups=1: np.sum(x * (np.array(groups) == 1)), examples)
    theirs = student("def f(x, groups=1):\n    return np.sum(x * (groups == 1))")
    assert [cause.name for cause in review(check, theirs).mistakes] == ["fails on a list"]


@pytest.mark.parametrize(
    "made",
    [
        "np.arange(m)",
        "np.ones((3, m))",
        "list(range(m))",
        "np.repeat(1, m)",
        "list(itertools.combinations(range(m), 3))",
        "list(product([0, 1], repeat=m // 4))",
    ],
)
def test_no_edit_fills_the_memory(made):
    check = check_of(lambda x: np.pi * x[0], [case(np.arange(n) + 900) for n in (16, 17)])
    imports = "import itertools\nfrom itertools import product\nsizes = []"
    body = f"m = len(x)\n    sizes.append(np.max(m))\n    return np.size({made})"
    theirs = student(imports, f"def f(x):\n    {body}")
    tracemalloc.start()
    try:
        review(check, theirs)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
    assert max(theirs.namespace["sizes"]) > 10_000  # so such edits were tried


def test_a_tiny_gap_is_not_called_exact_nor_a_slight_one_a_constant_factor():
    tiny = check_of(lambda x: x / 7, [case(1e-6)])
    slight = check_of(lambda x: x / 7, [case(x) for x in (1.0, 2.0, 3.0)])
    said = [
        review(tiny, student("def f(x):\n    return np.tanh(x) / 3")),
        review(slight, student("def f(x):\n    return x * np.sin(0.1432)")),
    ]
    assert "exactly" not in str(said[0])
    assert "not accurate enough" in said[1].mistakes[0].name


def test_a_known_mistake_that_changes_the_input_is_given_its_line():
    theirs = student(RIGHT.replace("    n = len(x)", "    x.sort(); n = len(x)"))
    results = list(CHECK.under_test(theirs).results(CHECK.public_trials))
    known = Symptoms.of(Mistake("changes its input", "Work on a copy."), results)
    assert "changed by line 7," in review(CHECK, theirs, known=[known]).messages[-1]
