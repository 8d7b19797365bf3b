"""Right Monte Carlo code fails this assignment's checks less than once in a million.

The chance is summed exactly, from what each check accepts. Nothing here is simulated.
And the visible check of the sign-flip test stops code that lists every pattern, but no other.
"""

import itertools
import math
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import courselib as cl
from courselib.checks.cases import Call, Input
from courselib.checks.check import HOST
from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.notebook.cells import Role

RANDOM = ("block_shuffles", "block_shuffle_test")
SUMMARIES = {
    np.mean: lambda z: sum(z) / len(z),
    np.median: lambda z: (sorted(z)[len(z) // 2] + sorted(z)[(len(z) - 1) // 2]) / 2,
    np.min: min,
    np.max: max,
}


def loaded_checks():
    """The namespace of the test cells, and their checks by name."""
    checks = []
    namespace = {HOST: checks.append}
    for cell in Assignment.load(Course.packaged(), "ps5_permutation").cells:
        if cell.id in ("ps5_setup", "ps5_check_helpers") or cell.role is Role.TEST:
            exec(cell.source, namespace)
    return namespace, {check.name: check for check in checks}


def trials(seed):
    """Each random function's public and graded trials, under a course's seed."""
    for check in loaded_checks()[1].values():
        if check.name in RANDOM:
            check.seed = seed
            for trial in itertools.chain(check.public_trials, *check.graded_trials.values()):
                yield check.name, trial


def arguments(trial):
    if isinstance(trial.case, Call):
        return trial.case.args, trial.case.kwargs
    calls = []
    trial.attempt(lambda *args, **kwargs: calls.append((args, kwargs)))
    return calls[0]


def members(blocks):
    return [np.flatnonzero(np.equal(blocks, block)) for block in set(blocks)]


def number_of_arrangements(labels, blocks):
    return math.prod(math.comb(len(m), np.take(labels, m).sum()) for m in members(blocks))


def arrangements(labels, blocks):
    choices = [itertools.combinations(m, np.take(labels, m).sum()) for m in members(blocks)]
    for treated in itertools.product(*choices):
        yield np.isin(range(len(labels)), list(itertools.chain(*treated))).astype(int)


def exact_pvalue(values, labels, blocks, summary=np.mean):
    """In exact fractions, so that it owes nothing to the checks' own tolerance."""
    values, labels = np.array([Fraction(str(value)) for value in values]), np.array(labels)
    total = number_of_arrangements(labels, blocks)

    def gap(row):
        return abs(SUMMARIES[summary](values[row == 1]) - SUMMARIES[summary](values[row == 0]))

    if total < 10_000:
        return sum(gap(row) >= gap(labels) for row in arrangements(labels, blocks)) / total
    # Too many to list. Only the smallest and the largest values can make the widest gap.
    assert summary is np.mean
    ranks, treated = np.argsort(np.argsort(values)), labels.sum()
    ends = sorted([gap(ranks < treated), gap(ranks >= len(labels) - treated)])
    low, high = sorted([values[labels == 0], values[labels == 1]], key=min)
    assert max(low) < min(high) and ends[0] < ends[1] == gap(labels)
    return 1 / total


def chance_that_a_pvalue_fails(trial):
    (values, labels, blocks, n_shuffles, _), options = arguments(trial)
    refused = [
        b
        for b in range(n_shuffles + 1)
        if not trial.attempt(lambda *_, b=b, **__: (b + 1) / (n_shuffles + 1)).passed
    ]
    if not refused:  # the case looks only at whether the input has changed
        return 0.0
    exact = exact_pvalue(values, labels, blocks, **options)
    return stats.binom.pmf(refused, n_shuffles, exact).sum()


def chance_that_shuffles_fail(trial):
    """An upper bound: the sum, over the arrangements, of the chance that its count is refused."""
    (labels, blocks, n_shuffles, _), _ = arguments(trial)
    total = number_of_arrangements(labels, blocks)
    if trial.expected in (Input.KEPT, "rows that are permitted"):
        return 0.0
    if "equally often" not in trial.expected:
        # These fail only if all the rows, or two whole sets of rows, are the same by chance.
        return float(total) ** (1 - n_shuffles)
    first, *others = arrangements(labels, blocks)

    def passes(count):
        rows = [first] * count + [others[i % len(others)] for i in range(n_shuffles - count)]
        return trial.attempt(lambda *_: rows).passed

    refused = [count for count in range(n_shuffles + 1) if not passes(count)]
    return total * stats.binom.pmf(refused, n_shuffles, 1 / total).sum()


@pytest.mark.parametrize("seed", [20260101, 7])
def test_right_code_fails_less_than_once_in_a_million(seed):
    chance = dict(zip(RANDOM, (chance_that_shuffles_fail, chance_that_a_pvalue_fails), strict=True))
    total = sum(chance[name](trial) for name, trial in trials(seed))
    assert 0 < total < 1e-6


def visible_check_with_many_pairs(seconds_for):
    """The outcome, and the most pairs tried, for right code that takes this long on n pairs."""
    namespace, checks = loaded_checks()
    trial = checks["sign_flip_pvalue"].public_trials[-1]
    tried = []

    def function(differences):
        tried.append(len(differences))
        return cl.sign_flip_test(differences, method="exact").pvalue

    def pretend_to_time(call, number):
        call()
        return seconds_for(tried[-1], tried.count(tried[-1]))

    namespace["timeit"] = SimpleNamespace(timeit=pretend_to_time)
    return trial.attempt(function), max(tried)


@pytest.mark.parametrize(("each_pattern", "most_pairs"), [(5e-6, 17), (1e-7, 19), (4e-9, 23)])
def test_the_visible_check_stops_a_list_of_every_pattern_early(each_pattern, most_pairs):
    attempt, tried = visible_check_with_many_pairs(lambda n, _: each_pattern * 2**n)
    assert not attempt.passed
    assert "every pattern were listed" in attempt.report("sign_flip_pvalue")
    assert tried == most_pairs


@pytest.mark.parametrize(
    "seconds_for",
    [
        pytest.param(lambda n, _: 1e-4 * n**3, id="slow counting"),
        pytest.param(lambda n, _: 1e-5 * n * 2 ** (n / 2), id="meeting in the middle"),
        pytest.param(lambda n, call: 2 if (n, call) == (21, 1) else 1e-3, id="one hiccup"),
    ],
)
def test_the_visible_check_passes_right_code_that_is_merely_slow(seconds_for):
    attempt, _ = visible_check_with_many_pairs(seconds_for)
    assert attempt.passed
