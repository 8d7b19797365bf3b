"""Permutation and sign-flip tests, exact or Monte Carlo, with any statistic."""

import inspect
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import (
    ALTERNATIVES,
    Array,
    Seed,
    UndefinedError,
    as_count,
    require_choice,
    require_same_order,
)
from .plain import mean_difference
from .schemes import Flips, Splits
from .ties import as_decimals, count_extreme, rounding_of

Statistic = Callable[..., Any]
Scheme = Splits | Flips

# For the default statistic, in sums for each half of the pool: 20 + 20 and 24 + 24 observations.
AUTO_SUMS, MAX_SUMS = 2**20, 2**24
# For any other statistic, in rearrangements.
AUTO_LISTED, MAX_LISTED = 20_000, 3_000_000
MAX_RESAMPLES = 10**8
BATCH_VALUES = 2**18


@dataclass(frozen=True, repr=False)
class PermutationResult:
    """`n_extreme` of `n_total` rearrangements were at least as extreme as `statistic`.

    A two-sided `statistic` is an absolute value. `null_distribution` holds the signed statistics,
    or is None where they were counted without being listed.
    """

    statistic: float
    pvalue: float
    n_extreme: int
    n_total: int
    method: str
    alternative: str
    null_distribution: Array | None = field(compare=False)

    def __repr__(self) -> str:
        return (
            f"Permutation test ({self.method}, {self.alternative}): "
            f"statistic = {self.statistic:.6g}, p-value = {self.pvalue:.4g}\n"
            f"{self.n_extreme:,} of {self.n_total:,} rearrangements are at least as extreme"
        )


def permutation_test(
    x: ArrayLike,
    y: ArrayLike,
    statistic: Statistic | None = None,
    alternative: str = "two-sided",
    method: str = "auto",
    n_resamples: int = 9999,
    rng: Seed = None,
) -> PermutationResult:
    """Test that x and y are exchangeable, by default with mean(x) - mean(y).

    "two-sided" compares absolute values. `method` is "exact" (b / total), "monte-carlo"
    ((b + 1) / (B + 1)) or "auto", which is exact when that is quick. A `statistic(x, y)` that
    also takes `axis` is called on many splits at once.

    >>> permutation_test([1, 2, 3], [4, 5, 6])
    Permutation test (exact, two-sided): statistic = 3, p-value = 0.1
    2 of 20 rearrangements are at least as extreme
    """
    splits = Splits(as_decimals(x, "sample x"), as_decimals(y, "sample y"))
    statistic = None if statistic is mean_difference else statistic
    return _test(splits, statistic, alternative, method, n_resamples, rng)


def sign_flip_test(
    x: ArrayLike,
    y: ArrayLike | None = None,
    statistic: Statistic | None = None,
    alternative: str = "two-sided",
    method: str = "auto",
    n_resamples: int = 9999,
    rng: Seed = None,
) -> PermutationResult:
    """Test that paired differences (x - y, or x alone) are symmetric about 0.

    The default `statistic(differences)` is their mean. The rest is as in `permutation_test`.

    >>> sign_flip_test([1.2, 2.4, 1.3, 1.3, 0.8]).pvalue
    0.0625
    """
    require_same_order(x, y, "x and y")
    x = as_decimals(x, "sample x")
    y = np.zeros_like(x) if y is None else as_decimals(y, "sample y")
    if len(x) != len(y):
        raise ValueError(f"Paired samples must have the same length, not {len(x)} and {len(y)}.")
    return _test(Flips(x, y), statistic, alternative, method, n_resamples, rng)


def permutation_distribution(
    x: ArrayLike, y: ArrayLike, statistic: Statistic | None = None
) -> Array:
    """The signed statistic of every split of the pooled data."""
    splits = Splits(as_decimals(x, "sample x"), as_decimals(y, "sample y"))
    _is_exact("exact", splits.listing(), AUTO_LISTED, MAX_LISTED)
    statistic = _mean_differences if statistic in (None, mean_difference) else statistic
    return _evaluate(splits, statistic, splits.every(_batch(splits)))


def _test(
    scheme: Scheme,
    statistic: Statistic | None,
    alternative: str,
    method: str,
    n_resamples: int,
    seed: Seed,
) -> PermutationResult:
    require_choice(alternative, ALTERNATIVES, "alternative")
    require_choice(method, ("auto", "exact", "monte-carlo"), "method")
    n_resamples, rng = as_count(n_resamples, "n_resamples"), np.random.default_rng(seed)
    if n_resamples > MAX_RESAMPLES:
        raise ValueError(f"n_resamples can be at most {MAX_RESAMPLES:,}.")

    if statistic is None:
        exact = _is_exact(method, scheme.work(MAX_SUMS), AUTO_SUMS, MAX_SUMS)
        observed = scheme.scale * scheme.observed
        b, null = _count_means(scheme, alternative, None if exact else n_resamples, rng)
    else:
        exact = _is_exact(method, scheme.listing(), AUTO_LISTED, MAX_LISTED)
        observed = float(_evaluate(scheme, statistic, [scheme.z[None].copy()])[0])
        b, null = _count_any(scheme, statistic, alternative, None if exact else n_resamples, rng)

    total = scheme.total() if exact else n_resamples
    return PermutationResult(
        statistic=abs(observed) if alternative == "two-sided" else observed,
        pvalue=b / total if exact else (b + 1) / (total + 1),
        n_extreme=b,
        n_total=total,
        method="exact" if exact else "monte-carlo",
        alternative=alternative,
        null_distribution=null,
    )


def _count_means(
    scheme: Scheme, alternative: str, n_resamples: int | None, rng: np.random.Generator
) -> tuple[int, Array | None]:
    observed, tolerance = scheme.observed, scheme.tolerance
    if n_resamples is None:
        below, above = {
            "less": (observed + tolerance, math.inf),
            "greater": (-math.inf, observed - tolerance),
            "two-sided": (tolerance - abs(observed), abs(observed) - tolerance),
        }[alternative]
        return scheme.count(below, above), None
    null = scheme.random_sums(n_resamples, rng)
    extreme = count_extreme(null, observed, alternative, tolerance)
    null *= scheme.scale
    return extreme, null


def _count_any(
    scheme: Scheme,
    statistic: Statistic,
    alternative: str,
    n_resamples: int | None,
    rng: np.random.Generator,
) -> tuple[int, Array]:
    batch = _batch(scheme)
    if n_resamples is None:
        batches = scheme.every(batch)
    else:
        sizes = (min(batch, n_resamples - done) for done in range(0, n_resamples, batch))
        batches = (scheme.random(size, rng) for size in sizes)
    null = _evaluate(scheme, statistic, batches)

    def on(z: Array) -> float:
        return float(_evaluate(scheme, statistic, [z[None].copy()])[0])

    tolerance = rounding_of(on, scheme.z, scheme.uncertainty, null)
    return count_extreme(null, on(scheme.z), alternative, tolerance), null


def _evaluate(scheme: Scheme, statistic: Statistic, batches: Iterable[Array]) -> Array:
    """The statistic of each row of each batch."""
    if not callable(statistic):
        raise ValueError(f"The statistic must be a function of the samples, not {statistic!r}.")
    try:
        arguments = list(inspect.signature(statistic).parameters)
    except (TypeError, ValueError):
        arguments = []
    vectorised = "axis" in arguments
    if "axis" in arguments[: len(scheme.arguments(scheme.z))]:
        raise ValueError(
            "The statistic must compare the two samples, as in "
            "lambda x, y: np.median(x) - np.median(y)."
        )
    values = []
    for rows in batches:
        if vectorised:
            found = statistic(*scheme.arguments(rows), axis=-1)
        else:
            found = [statistic(*scheme.arguments(row)) for row in rows]
        if np.shape(found) != (len(rows),) or hasattr(found[0], "pvalue"):
            raise ValueError("The statistic must return one number for each rearrangement.")
        values.append(np.asarray(found, dtype=float))
        if np.isnan(values[-1]).any():
            raise UndefinedError("The statistic is NaN for the data or for a rearrangement.")
    return np.concatenate(values)


def _is_exact(method: str, work: int, quick: int, most: int) -> bool:
    if method == "exact" and work > most:
        raise ValueError(
            "There are too many rearrangements for an exact test. "
            'Use Monte Carlo: method="monte-carlo".'
        )
    return method == "exact" or (method == "auto" and work <= quick)


def _batch(scheme: Scheme) -> int:
    return max(1, BATCH_VALUES // scheme.n)


def _mean_differences(x: Array, y: Array, axis: int) -> Array:
    return x.mean(axis) - y.mean(axis)
