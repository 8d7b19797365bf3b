"""A user's own log-density, which both sides must maximise numerically."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import optimize, special, stats
from statsmodels.base.model import GenericLikelihoodModel

import courselib as cl

from . import Comparison

RNG = np.random.default_rng(0)
POSITIVE, REAL = (0, None), (None, None)


def gumbel(x: Any, m: float, s: float) -> Any:
    return -np.log(s) - (x - m) / s - np.exp((m - x) / s)


def student(x: Any, df: float, m: float, s: float) -> Any:
    return stats.t.logpdf(x, df, m, s)


def negative_binomial(x: Any, k: float, mu: float) -> Any:
    return stats.nbinom.logpmf(x, k, k / (k + mu))


def lindley(x: Any, theta: float) -> Any:
    return 2 * np.log(theta) - np.log1p(theta) + np.log1p(x) - theta * x


def probit(x: Any, a: float, b: float, c: float) -> Any:
    return special.log_ndtr((2 * x[:, 0] - 1) * (a + b * x[:, 1] + c * x[:, 2]))


def against_statsmodels() -> Iterator[Comparison]:
    """GenericLikelihoodModel, by its default method, is given a start and we are not."""
    for n in (100, 20_000):
        t = RNG.normal(size=(n, 2))
        for logpdf, bounds, x, start in [
            (lindley, {"theta": POSITIVE}, RNG.gamma(1.5, 2, n), [1]),
            (gumbel, {"m": REAL, "s": POSITIVE}, RNG.gumbel(3, 2, n), [1, 1]),
            (
                negative_binomial,
                {"k": POSITIVE, "mu": POSITIVE},
                RNG.negative_binomial(2, 0.3, n),
                [1, 1],
            ),
            (
                student,
                {"df": POSITIVE, "m": REAL, "s": POSITIVE},
                2 + RNG.standard_t(3, n),
                [5, 1, 1],
            ),
            (
                probit,
                dict.fromkeys("abc", REAL),
                np.c_[t @ [1, -0.5] > RNG.normal(size=n), t],
                [0.1] * 3,
            ),
        ]:
            for name, ours, theirs in fits(cl.Model(logpdf, bounds), x, start):
                yield Comparison(f"{name}, {logpdf.__name__}, n = {n:,}", ours, theirs)


def fits(model: cl.Model, x: Any, start: list[float]) -> Iterator[Any]:
    class Peer(GenericLikelihoodModel):
        def loglikeobs(self, params: Any) -> Any:
            return np.fmax(model.logpdf(x, *params), -1e10)

    def peer() -> Any:
        return Peer(np.zeros(len(x)), np.ones((len(x), 1))).fit(np.array(start, float), disp=0)

    def peer_interval() -> list[float]:
        """statsmodels has none, so: brentq, with the other parameters refitted from their MLE."""
        fit = peer()

        def excess(value: float) -> float:
            def depth(others: Any) -> float:
                return -fit.model.loglike([*others, value])

            others = fit.params[:-1]
            lowest = optimize.minimize(depth, others).fun if len(others) else depth([])
            return 2 * (fit.llf + lowest) - 3.841459

        top, se = fit.params[-1], fit.bse[-1]
        return [
            optimize.brentq(excess, top, top + side * 4 * se, xtol=1e-6 * se) for side in (-1, 1)
        ]

    yield "mle with errors", lambda: cl.mle(model, x).se, lambda: peer().bse
    yield (
        "profile_interval",
        lambda: cl.mle(model, x).profile_interval(model.names[-1]),
        peer_interval,
    )


def against_scipy() -> Iterator[Comparison]:
    """Families that SciPy's `fit` has no formula for. We are given their public `logpdf`."""
    for n in (200, 20_000):
        for family, shapes, bounds in [
            (stats.cauchy, [], {}),
            (stats.fatiguelife, [0.5], {"c": POSITIVE}),
            (stats.genextreme, [-0.1], {"c": REAL}),
            (stats.gompertz, [0.3], {"c": POSITIVE}),
            (stats.johnsonsu, [1, 1.5], {"a": REAL, "b": POSITIVE}),
            (stats.laplace_asymmetric, [2], {"kappa": POSITIVE}),
            (stats.norminvgauss, [1.2, 0.4], {"a": POSITIVE, "b": REAL}),
            (stats.skewnorm, [4], {"a": REAL}),
            (stats.t, [3], {"df": POSITIVE}),
        ]:
            options = {"floc": 0} if family.support(*shapes)[0] == 0 else {}
            x = family.rvs(*shapes, 0 if options else 10, 3, size=n, random_state=RNG)
            model = cl.Model(
                family.logpdf, bounds | ({} if options else {"loc": REAL}) | {"scale": POSITIVE}
            )
            yield Comparison(
                f"mle, {family.name}, n = {n:,}",
                lambda model=model, x=x: cl.mle(model, x),
                lambda family=family, x=x, options=options: family.fit(x, **options),
            )
