"""Data in columns, and censored observations."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import courselib as cl

TRIAL = cl.datasets.leukaemia()
WEEKS, RELAPSED = TRIAL.weeks, TRIAL.relapsed
FRAME = pd.DataFrame({"weeks": WEEKS, "relapsed": RELAPSED})


def lifetime(read):
    def logpdf(x, rate):
        weeks, relapsed = read(x)
        return relapsed * np.log(rate) - rate * weeks

    return cl.Model(logpdf, {"rate": (0, None)})


@pytest.mark.parametrize(
    ("data", "read"),
    [
        ((WEEKS, RELAPSED), lambda x: x),
        ((WEEKS, RELAPSED), lambda x: x.T),
        ((list(WEEKS), list(RELAPSED)), lambda x: (x[0], x[1])),
        ((WEEKS, RELAPSED == 1), lambda x: (x[:, 0], x[:, 1])),
        (tuple(zip(WEEKS, RELAPSED, strict=True)), lambda x: x.T),
        ([FRAME.weeks, FRAME.relapsed], lambda x: x.T),
        (FRAME, lambda x: x.T),
        (FRAME.assign(arm=TRIAL.treatment), lambda x: (x["weeks"], x["relapsed"])),
        (TRIAL, lambda x: (x.weeks, x.relapsed)),
    ],
)
def test_columns_can_be_read_as_they_were_given(data, read):
    fit = cl.mle(lifetime(read), data)
    assert (fit.n, fit.params["rate"]) == (42, pytest.approx(RELAPSED.sum() / WEEKS.sum()))


def test_a_column_of_labels_keeps_them():
    model = lifetime(lambda x: (x.weeks * (x.treatment == "6-MP"), x.relapsed))
    expected = RELAPSED.sum() / WEEKS[TRIAL.treatment == "6-MP"].sum()
    assert cl.mle(model, TRIAL).params["rate"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((WEEKS, RELAPSED[1:]), "same length"),
        ({"week": WEEKS, "relapsed": RELAPSED}, "no column 'weeks'"),
        (FRAME.assign(age=np.nan), "column 'age' is missing"),
    ],
)
def test_faulty_columns_are_named(data, message):
    with pytest.raises(ValueError, match=message):
        cl.mle(lifetime(lambda x: (x["weeks"], x["relapsed"])), data)


def test_a_censored_weibull_matches_r():
    treated = TRIAL.treatment == "6-MP"
    fit = cl.mle(cl.censored(cl.weibull), (WEEKS[treated], RELAPSED[treated]))
    # From survival::survreg(Surv(time, cens) ~ 1) on the 6-MP arm of MASS::gehan.
    assert fit.params == pytest.approx({"shape": 1.3537345238, "scale": 33.7651509676}, rel=1e-8)
    assert fit.se == pytest.approx({"shape": 0.3768768269, "scale": 9.2303429261}, rel=1e-7)


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize(
    ("model", "family", "options", "convert"),
    [
        (cl.exponential, stats.expon, {"floc": 0}, lambda _, scale: [1 / scale]),
        (cl.gamma, stats.gamma, {"floc": 0}, lambda a, _, scale: [a, 1 / scale]),
        (cl.normal, stats.norm, {}, lambda mu, sigma: [mu, sigma**2]),
        (cl.linear_regression(np.ones(42)), stats.norm, {}, lambda mu, sigma: [mu, sigma**2]),
    ],
)
def test_censored_fits_match_scipy(model, family, options, convert, side):
    data = getattr(stats.CensoredData, f"{side}_censored")(WEEKS, RELAPSED == 0)
    fit = cl.mle(cl.censored(model, side), (WEEKS, RELAPSED))
    assert list(fit.params.values()) == pytest.approx(
        convert(*family.fit(data, **options)), rel=1e-3
    )


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (cl.weibull, WEEKS, "two columns"),
        (cl.weibull, (RELAPSED, WEEKS), "second column"),
        (cl.Model(cl.weibull.logpdf, cl.weibull.bounds), (WEEKS, RELAPSED), "logsf="),
    ],
)
def test_what_censoring_needs_is_explained(model, data, message):
    with pytest.raises(ValueError, match=message):
        cl.mle(cl.censored(model), data)
