"""Fits, tests and intervals of the built-in models."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm
from scipy import integrate, optimize, special, stats
from statsmodels.stats._delta_method import NonlinearDeltaCov

import courselib as cl

from . import Comparison, Job

RNG = np.random.default_rng(0)


def comparisons() -> Iterator[Comparison]:
    for n in (100, 100_000):
        for each in [
            *continuous(n),
            *discrete(n),
            *regression(cl.linear_regression, sm.OLS, n),
            *regression(cl.logistic_regression, sm.Logit, n),
            *regression(cl.poisson_regression, sm.Poisson, n),
            *after_a_regression(n),
            *bayes(n),
        ]:
            yield each._replace(name=f"{each.name}, n = {n:,}")


def scipy_lr(family: Any, x: Any, options: dict[str, float], null: Any) -> float:
    """`null` holds either every parameter, or the options that fix one of them."""
    under_null = family.fit(x, **options, **null) if isinstance(null, dict) else null
    top = family.logpdf(x, *family.fit(x, **options)).sum()
    return special.chdtrc(1, 2 * (top - family.logpdf(x, *under_null).sum()))


def continuous(n: int) -> Iterator[Comparison]:
    for model, truth, family, options, null in [
        (cl.exponential, {"rate": 2}, stats.expon, {"floc": 0}, (0, 0.5)),
        (cl.normal, {"mu": 1, "sigma2": 4}, stats.norm, {}, {"floc": 1}),
        (cl.gamma, {"shape": 3, "rate": 2}, stats.gamma, {"floc": 0}, {"f0": 3}),
        (cl.weibull, {"shape": 3, "scale": 2}, stats.weibull_min, {"floc": 0}, {"f0": 3}),
        (cl.uniform, {"theta": 2}, stats.uniform, {"floc": 0}, (0, 2)),
    ]:
        x, first = model.sample(n, RNG, **truth), model.names[0]
        theirs = partial(family.fit, x, **options)
        yield Comparison(f"mle, {model.name}", partial(cl.mle, model, x), theirs)
        ours, theirs = (
            partial(cl.lr_test, model, x, {first: truth[first]}),
            partial(scipy_lr, family, x, options, null),
        )
        yield Comparison(f"lr_test, {model.name}", ours, theirs)
    times, ends = RNG.weibull(1.5, n), RNG.exponential(2, n)
    data = np.minimum(times, ends), times < ends
    yield Comparison(
        "mle, censored weibull",
        lambda: cl.mle(cl.censored(cl.weibull), data),
        lambda: stats.weibull_min.fit(stats.CensoredData.right_censored(data[0], ~data[1]), floc=0),
    )


def discrete(n: int) -> Iterator[Comparison]:
    """Against statsmodels with only an intercept, which is far quicker than scipy.stats.fit."""
    for model, family, theirs in [
        (cl.bernoulli, stats.bernoulli, sm.Logit),
        (cl.poisson, stats.poisson, sm.Poisson),
    ]:
        null = {model.names[0]: 0.4}
        x = model.sample(n, RNG, **null)

        def fit(x: Any = x, theirs: Any = theirs) -> Any:
            return theirs(x, np.ones(n)).fit(disp=0)

        def test(x: Any = x, family: Any = family, fit: Job = fit) -> float:
            return special.chdtrc(1, 2 * (fit().llf - family.logpmf(x, 0.4).sum()))

        yield Comparison(f"mle, {model.name}", partial(cl.mle, model, x), fit)
        yield Comparison(f"lr_test, {model.name}", partial(cl.lr_test, model, x, null), test)


def regression(build: Any, theirs: Any, n: int) -> Iterator[Comparison]:
    """Both sides build their model inside the timing."""
    X = np.column_stack([np.ones(n), RNG.normal(size=(n, 3))])
    model = build(X)
    y = model.sample(n, RNG, **dict.fromkeys(model.names, 0.3))

    def fit(columns: int, **options: Any) -> Any:
        return theirs(y, X[:, :columns]).fit(disp=0, **options)

    def test() -> float:
        return special.chdtrc(1, 2 * (fit(4).llf - fit(3).llf))

    for name, ours, peer in [
        ("mle", lambda: cl.mle(build(X), y), lambda: fit(4)),
        ("lr_test", lambda: cl.lr_test(build(X), y, {"x3": 0}), test),
        (
            "nested_lr_test",
            lambda: cl.nested_lr_test(cl.mle(build(X[:, :3]), y), cl.mle(build(X), y)),
            test,
        ),
        (
            "wald_test of x1 = x2",
            lambda: cl.wald_test(build(X), y, "x1 = x2"),
            lambda: fit(4).wald_test("x1 = x2", scalar=True),
        ),
        (
            "sandwich",
            lambda: cl.mle(build(X), y, covariance="sandwich").se,
            lambda: fit(4, cov_type="HC0").bse,
        ),
    ]:
        yield Comparison(f"{name}, {model.name}", ours, peer)


def after_a_regression(n: int) -> Iterator[Comparison]:
    X, beta = np.column_stack([np.ones(n), RNG.normal(size=(n, 3))]), np.full(4, 0.3)
    trials, offset = RNG.integers(1, 20, n), RNG.normal(size=n)
    successes, y = RNG.binomial(trials, special.expit(X @ beta)), RNG.poisson(np.exp(X @ beta))
    model, peer, at = (
        cl.poisson_regression(X),
        sm.GLM(y, X, sm.families.Poisson()),
        dict.fromkeys(["x0", "x1", "x2", "x3"], 0.3),
    )
    fit, their_fit = cl.mle(model, y), peer.fit()
    for name, ours, theirs in [
        (
            "mle, grouped binomial with offset",
            lambda: cl.mle(cl.logistic_regression(X, trials=trials, offset=offset), successes).aic,
            lambda: (
                sm.GLM(
                    np.c_[successes, trials - successes], X, sm.families.Binomial(), offset=offset
                )
                .fit()
                .aic
            ),
        ),
        (
            "score_test, poisson regression",
            lambda: cl.score_test(cl.poisson_regression(X), y, {"x3": 0}),
            lambda: sm.Poisson(y, X[:, :3]).fit(disp=0).score_test(exog_extra=X[:, 3:]),
        ),
        (
            "f_test",
            lambda: cl.f_test(cl.linear_regression(X), y, {"x2": 0, "x3": 0}),
            lambda: sm.OLS(y, X).fit().f_test("x2 = 0, x3 = 0"),
        ),
        ("score", lambda: cl.score(model, y, at), lambda: sm.Poisson(y, X).score(beta)),
        (
            "observed_information",
            lambda: cl.observed_information(model, y, at),
            lambda: sm.Poisson(y, X).hessian(beta),
        ),
        (
            "fisher_information",
            lambda: cl.fisher_information(model, at, n),
            lambda: peer.hessian(beta, observed=False),
        ),
        (
            "delta_method",
            lambda: cl.delta_method(fit, lambda x1, x2: x1 / x2),
            lambda: NonlinearDeltaCov(
                lambda b: b[1:2] / b[2], their_fit.params, their_fit.cov_params()
            ).se_vectorized(),
        ),
    ]:
        yield Comparison(name, ours, theirs)


def bayes(n: int) -> Iterator[Comparison]:
    """SciPy has no such functions, so the peer is the few lines that its user would write."""
    counts, prior = RNG.poisson(3, n), stats.lognorm(1)
    tosses = (counts > 3).astype(int)

    def log_posterior(rate: float) -> float:
        return stats.poisson.logpmf(counts, rate).sum() + prior.logpdf(rate)

    def mode() -> Any:
        return optimize.minimize_scalar(lambda rate: -log_posterior(rate), bounds=(0, 100))

    def mean() -> float:
        top = mode()
        ends = top.x + np.array([-15, 15]) / n**0.5
        area, moment = integrate.quad_vec(
            lambda r: np.exp(log_posterior(r) + top.fun) * np.array([1, r]), *ends
        )[0]
        return moment / area

    yield Comparison("map_estimate", lambda: cl.map_estimate(cl.poisson, counts, prior), mode)
    yield Comparison("posterior mean", lambda: cl.posterior(cl.poisson, counts, prior).mean(), mean)
    # These return the peer's own object, having checked the data as well, so they cannot be ahead.
    for name, ours, theirs in [
        (
            "beta_bernoulli",
            lambda: cl.beta_bernoulli(tosses, 2, 2),
            lambda: stats.beta(2 + tosses.sum(), 2 + n - tosses.sum()),
        ),
        (
            "gamma_poisson",
            lambda: cl.gamma_poisson(counts, 2, 1),
            lambda: stats.gamma(2 + counts.sum(), scale=1 / (1 + n)),
        ),
        (
            "normal_normal",
            lambda: cl.normal_normal(counts, 0, 1, 1),
            lambda: stats.norm(counts.sum() / (1 + n), (1 + n) ** -0.5),
        ),
    ]:
        yield Comparison(name, ours, theirs, target=0)
