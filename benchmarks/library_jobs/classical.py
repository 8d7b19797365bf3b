"""Tests of means, proportions and tables, and corrections for many tests."""

from collections.abc import Iterator

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

import courselib as cl

from . import Comparison

RNG = np.random.default_rng(0)


def comparisons() -> Iterator[Comparison]:
    for n in (30, 100_000):
        yield from of_size(n)


def of_size(n: int) -> Iterator[Comparison]:
    (x, y), p, k = RNG.normal(size=(2, n)), RNG.random(n), int(RNG.binomial(n, 0.31))
    side = 3 if n < 100 else 100
    table, square = RNG.poisson(20, (side, side)), RNG.poisson(n / 4, (2, 2))
    counts, probs = table.ravel(), np.full(side**2, side**-2.0)
    for name, ours, theirs in [
        ("t_test, one sample", lambda: cl.t_test(x), lambda: stats.ttest_1samp(x, 0)),
        ("t_test, paired", lambda: cl.t_test(x, y, paired=True), lambda: stats.ttest_rel(x, y)),
        ("t_test, pooled", lambda: cl.t_test(x, y), lambda: stats.ttest_ind(x, y)),
        (
            "t_test, Welch",
            lambda: cl.t_test(x, y, equal_var=False),
            lambda: stats.ttest_ind(x, y, equal_var=False),
        ),
        (
            "equal_means_lr_test",
            lambda: cl.equal_means_lr_test(x, y),
            lambda: stats.ttest_ind(x, y),
        ),
        (
            "binomial_test",
            lambda: cl.binomial_test(k, n, 0.305),
            lambda: stats.binomtest(k, n, 0.305),
        ),
        (
            "wilson_interval",
            lambda: cl.wilson_interval(k, n),
            lambda: proportion_confint(k, n, method="wilson"),
        ),
        (
            "goodness_of_fit",
            lambda: cl.goodness_of_fit(counts, probs),
            lambda: stats.power_divergence(counts, counts.sum() * probs, lambda_=0),
        ),
        (
            "independence_test",
            lambda: cl.independence_test(table),
            lambda: stats.chi2_contingency(table, lambda_=0),
        ),
        ("fisher_exact", lambda: cl.fisher_exact(square), lambda: stats.fisher_exact(square)),
        ("bonferroni", lambda: cl.bonferroni(p), lambda: multipletests(p, method="bonferroni")),
        ("holm", lambda: cl.holm(p), lambda: multipletests(p, method="holm")),
    ]:
        yield Comparison(f"{name}, n = {n:,}", ours, theirs)
