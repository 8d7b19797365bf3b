"""Two-sided permutation tests written to be read. Each returns the p-value."""

from collections.abc import Callable
from itertools import combinations, product

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.inputs import Array, Seed
from courselib.inference.numerical.accuracy import EPS
from courselib.inference.numerical.batch import number


def mean_difference(x: Array, y: Array) -> float:
    """mean(x) - mean(y), the default statistic."""
    return number(np.mean(x) - np.mean(y))


def tie_tolerance(pool: Array) -> float:
    """How far rounding can move a statistic that is in the units of the data."""
    return EPS * float(4 * np.abs(pool).max() + len(pool) * np.ptp(pool))


def plain_exact_test(
    x: ArrayLike, y: ArrayLike, statistic: Callable[..., float] = mean_difference
) -> float:
    """The share of all splits of the pool that are at least as extreme as the observed one.

    >>> plain_exact_test([1, 2, 3], [4, 5, 6])
    0.1
    """
    pool, m = np.concatenate([x, y]), np.size(x)
    threshold = abs(statistic(pool[:m], pool[m:])) - tie_tolerance(pool)
    extreme = [
        abs(statistic(pool[list(chosen)], np.delete(pool, chosen))) >= threshold
        for chosen in combinations(range(len(pool)), m)
    ]
    return float(np.mean(extreme))


def plain_monte_carlo_test(
    x: ArrayLike,
    y: ArrayLike,
    statistic: Callable[..., float] = mean_difference,
    n_resamples: int = 9999,
    rng: Seed = None,
) -> float:
    """(b + 1) / (B + 1): the observed split counts as one more shuffle."""
    rng = np.random.default_rng(rng)
    pool, m = np.concatenate([x, y]), np.size(x)
    threshold = abs(statistic(pool[:m], pool[m:])) - tie_tolerance(pool)
    b = 0
    for _ in range(n_resamples):
        shuffled = rng.permutation(pool)
        b += bool(abs(statistic(shuffled[:m], shuffled[m:])) >= threshold)
    return (b + 1) / (n_resamples + 1)


def plain_sign_flip_test(differences: ArrayLike) -> float:
    """The share of all choices of sign whose mean is at least as far from 0 as the observed."""
    d = np.asarray(differences, dtype=float)
    threshold = abs(d.mean()) - tie_tolerance(d)
    extreme = [abs((d * signs).mean()) >= threshold for signs in product([1, -1], repeat=len(d))]
    return float(np.mean(extreme))
