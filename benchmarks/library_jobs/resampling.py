"""Permutation tests, the bootstrap and simulation. The peer is given a vectorised function."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats

import courselib as cl

from . import Comparison

RNG = np.random.default_rng(0)
STANDARD = {"mu": 0, "sigma2": 1}


def means(x: Any, y: Any, axis: int) -> Any:
    return x.mean(axis) - y.mean(axis)


def medians(x: Any, y: Any, axis: int | None = None) -> Any:
    return np.median(x, axis) - np.median(y, axis)


def permutations() -> Iterator[Comparison]:
    x, y = RNG.normal(size=(2, 50))
    exact, every = (
        partial(cl.permutation_test, method="exact"),
        partial(stats.permutation_test, n_resamples=np.inf),
    )
    ten, seven = (x[:10], y[:10]), (x[:7], y[:7])
    flips = partial(stats.permutation_test, statistic=np.mean, permutation_type="samples")
    for name, ours, theirs, target in [
        ("exact 10+10", lambda: exact(*ten), lambda: every(ten, means), 100),
        (
            "exact 20+20, against their 10+10",
            lambda: exact(x[:20], y[:20]),
            lambda: every(ten, means),
            1,
        ),
        (
            "Monte Carlo 50+50, 99,999 resamples",
            lambda: cl.permutation_test(x, y, n_resamples=99_999),
            lambda: stats.permutation_test((x, y), means, n_resamples=99_999),
            3,
        ),
        (
            "medians, exact 7+7",
            lambda: exact(*seven, lambda x, y: medians(x, y)),
            lambda: every(seven, medians),
            1,
        ),
        (
            "medians, Monte Carlo 50+50",
            lambda: cl.permutation_test(x, y, medians),
            lambda: stats.permutation_test((x, y), medians),
            1,
        ),
        (
            "permutation_distribution 7+7",
            lambda: cl.permutation_distribution(*seven),
            lambda: every(seven, means),
            1,
        ),
        (
            "sign_flip_test, 12 pairs",
            lambda: cl.sign_flip_test(x[:12]),
            lambda: flips((x[:12],)),
            1,
        ),
        ("sign_flip_test, 50 pairs", lambda: cl.sign_flip_test(x), lambda: flips((x,)), 1),
        # Written to be read, as the lecture writes them.
        (
            "plain_exact_test 7+7",
            lambda: cl.plain_exact_test(*seven),
            lambda: every(seven, means),
            0,
        ),
        (
            "plain_monte_carlo_test 50+50",
            lambda: cl.plain_monte_carlo_test(x, y),
            lambda: stats.permutation_test((x, y), means),
            0,
        ),
        (
            "plain_sign_flip_test, 12 pairs",
            lambda: cl.plain_sign_flip_test(x[:12]),
            lambda: flips((x[:12],)),
            0,
        ),
    ]:
        yield Comparison(name, ours, theirs, target)


def simulations() -> Iterator[Comparison]:
    for n in (20, 1000):
        for name, ours, theirs in [*bootstraps(n), *rates(n)]:
            yield Comparison(f"{name}, n = {n:,}", ours, theirs)


def bootstraps(n: int) -> Iterator[Any]:
    x = RNG.exponential(size=n)
    peer = partial(stats.bootstrap, (x,), n_resamples=2000, method="percentile")
    for name, plain, vectorised in [
        ("mean", np.mean, np.mean),
        ("median", np.median, np.median),
        ("sd / mean", lambda x: x.std() / x.mean(), lambda x, axis: x.std(axis) / x.mean(axis)),
    ]:
        yield (
            f"bootstrap, {name}",
            lambda f=plain: cl.bootstrap(f, x).interval(),
            partial(peer, vectorised),
        )


def rates(n: int) -> Iterator[Any]:
    def power(test: Any, *draws: Any) -> Any:
        return lambda: stats.power(
            test, draws, [n] * len(draws), n_resamples=2000, significance=0.05
        )

    def rate(test: Any, model: cl.Model = cl.normal, params: Any = STANDARD, sizes: Any = n) -> Any:
        return lambda: cl.rejection_rate(test, model, params, sizes)

    def wald(x: Any, axis: int) -> Any:
        return 2 * stats.norm.sf(abs(x.mean(axis)) / x.std(axis) * n**0.5)

    def score(x: Any, axis: int) -> Any:
        return stats.chi2.sf(n * (x.mean(axis) - 0.3) ** 2 / 0.21, 1)

    def ratio(x: Any, axis: int) -> Any:
        return stats.chi2.sf(2 * n * (x.mean(axis) - 1 - np.log(x.mean(axis))), 1)

    def misses(x: Any, axis: int) -> Any:
        low, high = stats.ttest_1samp(x, 0, axis=axis).confidence_interval()
        return ((low < 0) & (high > 0)).astype(float)

    def tosses(size: Any) -> Any:
        return RNG.binomial(1, 0.3, size)

    normal = RNG.normal
    yield (
        "rejection_rate, t_test",
        rate(cl.t_test, sizes=(n, n)),
        power(stats.ttest_ind, normal, normal),
    )
    yield (
        "rejection_rate, wald_test",
        rate(lambda x: cl.wald_test(cl.normal, x, {"mu": 0})),
        power(wald, normal),
    )
    yield (
        "rejection_rate, lr_test",
        rate(lambda x: cl.lr_test(cl.exponential, x, {"rate": 1}), cl.exponential, {"rate": 1}),
        power(ratio, RNG.exponential),
    )
    yield (
        "rejection_rate, score_test, exact",
        rate(lambda x: cl.score_test(cl.bernoulli, x, {"p": 0.3}), cl.bernoulli, {"p": 0.3}),
        power(score, tosses),
    )
    yield (
        "rejection_rate, own test",
        rate(lambda x: special.erfc(abs(x.mean()) / x.std() * (n / 2) ** 0.5)),
        power(wald, normal),
    )
    yield (
        "coverage, t interval",
        lambda: cl.coverage(lambda x: cl.t_test(x).interval(), cl.normal, STANDARD, n, target="mu"),
        power(misses, normal),
    )
    yield (
        "simulate, variance",
        lambda: cl.simulate(np.var, cl.normal, STANDARD, n),
        lambda: stats.monte_carlo_test(np.arange(n), normal, np.var, n_resamples=2000),
    )
