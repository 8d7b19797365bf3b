"""Time the library beside SciPy and statsmodels, on the same data in the same run.

Run with `python benchmarks/library.py`. Each time is the best of several, and each ratio is
theirs over ours. It exits non-zero if a ratio misses its target.
"""

import sys
import time
import timeit
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm
from scipy import special, stats

import courselib as cl

Job = Callable[[], Any]
Comparison = tuple[str, Job, Job, float]

RNG = np.random.default_rng(0)


def seconds(*jobs: Job) -> list[float]:
    """The best time of each job. They take turns, so that a busy moment slows them alike."""
    numbers = [max(1, int(0.002 / timeit.timeit(job, number=1))) for job in jobs]
    rounds, deadline = [], time.perf_counter() + 0.5
    while len(rounds) < 3 or time.perf_counter() < deadline:
        rounds.append([timeit.timeit(j, number=n) / n for j, n in zip(jobs, numbers, strict=True)])
    return np.min(rounds, axis=0).tolist()


def scipy_permutation(x: Any, y: Any, n_resamples: float) -> Job:
    def difference(x: Any, y: Any, axis: int) -> Any:
        return x.mean(axis) - y.mean(axis)

    return lambda: stats.permutation_test((x, y), difference, n_resamples=n_resamples)


def permutations() -> Iterator[Comparison]:
    x, y = RNG.normal(size=(2, 50))
    theirs = scipy_permutation(x[:10], y[:10], np.inf)
    exact = partial(cl.permutation_test, method="exact")
    yield "exact 10+10", partial(exact, x[:10], y[:10]), theirs, 100
    yield "exact 20+20, against their 10+10", partial(exact, x[:20], y[:20]), theirs, 1
    ours = partial(cl.permutation_test, x, y, n_resamples=99_999)
    yield "Monte Carlo 50+50, 99,999 resamples", ours, scipy_permutation(x, y, 99_999), 3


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
        yield f"mle, {model.name}", partial(cl.mle, model, x), theirs, 1
        ours = partial(cl.lr_test, model, x, {first: truth[first]})
        yield f"lr_test, {model.name}", ours, partial(scipy_lr, family, x, options, null), 1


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

        yield f"mle, {model.name}", partial(cl.mle, model, x), fit, 1
        yield f"lr_test, {model.name}", partial(cl.lr_test, model, x, null), test, 1


def regression(build: Any, theirs: Any, n: int) -> Iterator[Comparison]:
    """Both sides build their model inside the timing."""
    X = np.column_stack([np.ones(n), RNG.normal(size=(n, 3))])
    model = build(X)
    y = model.sample(n, RNG, **dict.fromkeys(model.names, 0.3))

    def fit(columns: int) -> Any:
        return theirs(y, X[:, :columns]).fit(disp=0)

    def test() -> float:
        return special.chdtrc(1, 2 * (fit(4).llf - fit(3).llf))

    yield f"mle, {model.name}", lambda: cl.mle(build(X), y), lambda: fit(4), 1
    yield f"lr_test, {model.name}", lambda: cl.lr_test(build(X), y, {"x3": 0}), test, 1


def comparisons() -> Iterator[Comparison]:
    yield from permutations()
    for n in (100, 100_000):
        for name, ours, theirs, target in [
            *continuous(n),
            *discrete(n),
            *regression(cl.linear_regression, sm.OLS, n),
            *regression(cl.logistic_regression, sm.Logit, n),
            *regression(cl.poisson_regression, sm.Poisson, n),
        ]:
            yield f"{name}, n = {n:,}", ours, theirs, target


def report_memory() -> None:
    x, y = RNG.normal(size=(2, 50))
    for n_resamples in (99_999, 999_999):
        tracemalloc.start()
        cl.permutation_test(x, y, n_resamples=n_resamples)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        kept = 8 * n_resamples / 1e6
        print(f"{n_resamples:,} resamples: peak {peak:.1f} MB, {kept:.1f} MB of it the statistics")


def report_own_model() -> None:
    model, x = cl.Model(cl.weibull.logpdf, cl.weibull.bounds), RNG.weibull(3, 100)
    took = 1e3 * seconds(lambda: cl.mle(model, x).se)[0]
    print(f"Weibull by the numerical route, n = 100, with standard errors: {took:.1f} ms")


def main() -> int:
    print(f"{'':44}{'ours (ms)':>11}{'theirs (ms)':>13}{'ratio':>8}{'target':>8}")
    missed = 0
    for name, ours, theirs, target in comparisons():
        a, b = seconds(ours, theirs)
        verdict = "" if b / a >= target else "  missed"
        missed += bool(verdict)
        print(f"{name:44}{1e3 * a:11.3f}{1e3 * b:13.3f}{b / a:8.1f}{target:8}{verdict}", flush=True)
    report_memory()
    report_own_model()
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
