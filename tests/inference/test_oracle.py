"""Agreement with R, for the closed forms and for the same models by the numerical route."""

import pytest

import courselib as cl
from tests.inference.oracle_check import check, load

PUBLISHED = load("cases.json")
ONE_SAMPLE = ("mle", "map", "one_param_test")


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case["name"])


def without_closed_forms(case):
    model = getattr(cl, case["inputs"]["family"])
    return cl.Model(model.logpdf, model.bounds, fisher=model.fisher)


@each(PUBLISHED)
def test_published_cases_agree_with_r(case):
    check(case, rel=1e-9)


@each([case for case in PUBLISHED if case["kind"] in ONE_SAMPLE])
def test_the_numerical_route_agrees_with_r(case):
    check(case, rel=1e-6, model=without_closed_forms(case))
