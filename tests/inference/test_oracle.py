"""Agreement with R, for the closed forms and for the same models by the numerical route."""

import pytest

import courselib as cl
from tests.inference.oracle_check import check, load

PUBLISHED = load("cases.json")
HARD = load("hard_cases.json")
ONE_SAMPLE = ("mle", "map", "one_param_test")


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["name"])


def without_closed_forms(case):
    model = getattr(cl, case["inputs"]["family"])
    return cl.Model(model.logpdf, model.bounds, fisher=model.fisher)


@each(PUBLISHED)
def test_published_cases_agree_with_r(case):
    check(case, rel=1e-9)


@each(HARD)
def test_hard_cases_agree_with_r(case):
    check(case, rel=1e-6)


# With a spread of 1e-8 of the mean, one rounding of x / scale moves a log-density by 1e-8. Only
# the closed forms, which never form that ratio, can then give standard errors to six digits.
BEYOND_A_LOG_DENSITY = ("gamma_plus_1e9", "weibull_plus_1e9")


@each(
    [
        case
        for case in PUBLISHED + HARD
        if case["kind"] in ONE_SAMPLE and case["name"] not in BEYOND_A_LOG_DENSITY
    ]
)
def test_the_numerical_route_agrees_with_r(case):
    check(case, rel=1e-6, model=without_closed_forms(case))
