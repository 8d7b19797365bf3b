"""The hidden cases reach the ends of what the statements promise, and right code passes them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import optimize

from courselib.checks.check import HOST
from courselib.checks.points import award
from courselib.checks.subject import Local
from courselib.checks.trial import Trial
from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.specimens import model_answers, specimens
from courselib.notebook.cells import Role

COURSE = Course.packaged()
SEED = 7  # `course build` proves the published one

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@cache
def load(name):
    """The assignment, its checks by name, and a namespace that holds its model answers."""
    assignment, checks = Assignment.load(COURSE, name), {}

    def host(check):
        check.seed = SEED
        check.prepare()
        checks[check.name] = check

    tests, answers = {HOST: host}, {}
    last = assignment.cells.index(assignment.with_role(Role.TEST)[-1])
    for cell in assignment.cells[: last + 1]:
        if cell.role is Role.ANSWER:
            exec(model_answers(assignment)[cell.id], answers)
        elif cell.role is Role.TEST:
            exec(cell.source, tests)
        elif cell.role is Role.GIVEN and cell.runs:
            exec(cell.source, tests)
            exec(cell.source, answers)
    return assignment, checks, answers


def failures_of_right_code(name, function, trials):
    assignment, checks, answers = load(name)
    others = [s for s in specimens(assignment) if s.function == function and not s.mistake]
    for label, source in [("the model answer", ""), *((s.label, s.source) for s in others)]:
        namespace = dict(answers)
        exec(source, namespace)
        work = replace(checks[function].under_test(Local(namespace, quiet=True)), ruled_out=())
        yield from (result.report(label) for result in work.results(trials) if not result.passed)


@pytest.mark.parametrize("name", COURSE.assignment_names())
def test_right_code_passes_every_case_of_another_seed(name):
    for function, check in load(name)[1].items():
        trials = [trial for aspect in check.graded_trials.values() for trial in aspect]
        assert list(failures_of_right_code(name, function, trials)) == []


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("ps2_map", "numerical_map"),
        ("ps3_wald", "fit_with_errors"),
        ("ps4_lrt", "regression_lr_test"),
    ],
)
def test_right_code_passes_the_whole_stock_of_a_search(name, function):
    check = load(name)[1][function]
    cell, reference = check.aspects[0].draw.__globals__, check._need_reference()
    cases = [case for number in cell["STOCK"] for case in stock_cases(cell, number)]
    assert len(cases) > 60
    trials = [Trial.of(case, reference, check.rtol, check.atol) for case in cases]
    assert list(failures_of_right_code(name, function, trials)) == []


def stock_cases(cell, number):
    if "of_several" in cell:
        return [cell["of_several"](number)]
    X, y = cell["_design"](number)
    return [cell["case"](X, y, [column]).part(0) for column in range(1, X.shape[1])]


# Where each function goes wrong, in terms of its right answer and its arguments.
RARE_FAULTS = {
    "ps1_mle": [
        ("rayleigh_mle", lambda sigma, x: sigma < 1e-7),
        ("lognormal_loglik", lambda _, x, mu, sigma2: sigma2 < 1e-7),
        ("pareto_mle", lambda fit, x: fit[1] > 100),
        ("inverse_gamma_mle", lambda fit, x: fit[0] > 700),
        ("inverse_gamma_mle", lambda fit, x: fit[0] < 0.3),
        ("numerical_mle", lambda theta, logpdf, x, start: start > 9 * theta),
        ("numerical_mle", lambda theta, *_: theta > 1e11),
    ],
    "ps2_map": [
        ("waiting_loglik", lambda _, cycles, conceived, p: 0 < min(p, 1 - p) < 1e-12),
        ("waiting_posterior", lambda _, cycles, *others: cycles.max() > 255),
        ("log_odds_map", lambda eta, *_: eta < -7),
        ("numerical_map", lambda theta, *_: len(theta) > 2),
    ],
    "ps3_wald": [
        ("wald_z_test", lambda test, *_: 7 < abs(test[0]) < 8),
        ("hazard_ratio", lambda _, *args: args[-1] > 0.9999),
        ("information_matrix", lambda _, loglik, theta: theta.min() < 1e-8),
        ("subset_wald_test", lambda _, estimates, *others: len(estimates) > 9),
        ("subset_wald_test", lambda _, *args: args[-1].dtype.kind == "i"),
        ("fit_with_errors", lambda fit, loglik, start: np.any(start > 2.8 * fit[0])),
    ],
    "ps4_lrt": [
        ("equal_rates_test", lambda _, groups: 1 in map(sum, groups)),
        ("poisson_fit_test", lambda _, counts, starts: max(counts) > 150),
        ("table_g_test", lambda test, *_: abs(test[0]) < 1e-9),
        ("regression_lr_test", lambda _, X, y, tested: np.nanmax(y) > 70),
    ],
    "ps5_permutation": [
        ("fisher_pvalue", lambda pvalue, *_: pvalue < 1e-30),
        ("gehan_scores", lambda scores, *_: len(scores) > 45),
        ("sign_flip_pvalue", lambda _, differences: np.abs(differences).sum() > 2000),
    ],
}


@pytest.mark.parametrize(
    ("name", "function", "goes_wrong"),
    [(name, *fault) for name, faults in RARE_FAULTS.items() for fault in faults],
)
def test_a_fault_near_the_end_of_a_range_fails_a_hidden_case(name, function, goes_wrong):
    _, checks, answers = load(name)

    def rarely_wrong(*args, **kwargs):
        right = answers[function](*args, **kwargs)
        return None if goes_wrong(right, *args) else right

    verdict = award(checks[function], Local({function: rarely_wrong}, quiet=True), {})
    assert not all(aspect.passed for aspect in verdict.aspects)


RARELY_WRONG = {
    ("ps3_wald", "information_matrix"): """
def information_matrix(loglik, theta):
    information, step = right(loglik, theta), 1e-4 * theta
    theta += step
    theta -= step
    return information""",
    ("ps3_wald", "wald_z_test"): """
def wald_z_test(estimate, se, null):
    try:
        z = (estimate - null) / se
    except ZeroDivisionError:
        raise ValueError
    return right(z, 1, 0)""",
    ("ps5_permutation", "block_shuffles"): """
def block_shuffles(labels, *others):
    return [labels, *right(labels, *others)[1:]]""",
    ("ps5_permutation", "sign_flip_pvalue"): """
def sign_flip_pvalue(differences):
    counts = np.ones(1, np.int32)
    for size in np.abs(differences):
        counts = np.pad(counts, (0, 2 * size)) + np.pad(counts, (2 * size, 0))
    far = np.abs(np.arange(len(counts)) - len(counts) // 2) >= abs(sum(differences))
    return counts[far].sum() / 2 ** len(differences)""",
}


@pytest.mark.parametrize(("name", "function"), RARELY_WRONG)
def test_a_fault_that_one_kind_of_input_shows_costs_one_aspect(name, function):
    _, checks, answers = load(name)
    namespace = {"np": np, "right": answers[function]}
    exec(RARELY_WRONG[name, function], namespace)
    verdict = award(checks[function], Local(namespace, quiet=True), {})
    assert sum(not aspect.passed for aspect in verdict.aspects) == 1


def test_a_search_that_hands_over_one_observation_at_a_time_fails_an_example():
    _, checks, answers = load("ps1_mle")

    def singly(logpdf, x, start):
        return answers["numerical_mle"](np.vectorize(logpdf), x, start)

    failed = [t for t in checks["numerical_mle"].public_trials if not t.attempt(singly).passed]
    assert [t.case.hint for t in failed] == ["This log-density needs the whole sample at once."]


def test_a_search_that_zigzags_too_few_times_along_a_ridge_loses_points():
    check = load("ps2_map")[1]["numerical_map"]

    def one_at_a_time(logpdf, log_prior, x, start):
        theta = start.copy()

        def loss(step, place):
            theta[place] = start[place] * np.exp(step)
            return -logpdf(x, theta).sum() - log_prior(theta)

        for place in list(range(len(start))) * 40:
            loss(optimize.fminbound(loss, -1.2, 1.2, (place,)), place)
        return theta

    failed = [t for t in check.public_trials if not t.attempt(one_at_a_time).passed]
    assert [trial.case.hint for trial in failed] == ["The peak lies on a long, narrow ridge."]
