"""Permutation and sign-flip tests, exact or Monte Carlo, with any statistic."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.inputs import Array, Seed, as_pairs, require_same_order
from courselib.inference.numerical.batch import Batch
from courselib.inference.permutation.distribution import (
    Evaluator,
    NullDistribution,
    Statistic,
    every_rearrangement,
    null_distribution,
)
from courselib.inference.permutation.plain import mean_difference
from courselib.inference.permutation.schemes import Flips, Splits
from courselib.inference.permutation.ties import as_decimals


@dataclass(frozen=True, repr=False)
class PermutationResult:
    """The outcome of a permutation or sign-flip test."""

    #: That of the data; its absolute value, if absolute values were compared.
    statistic: float
    #: b / B if the test is exact, and otherwise (b + 1) / (B + 1).
    pvalue: float
    #: b, the number of rearrangements at least as extreme as the data.
    n_extreme: int
    #: B, the number of rearrangements.
    n_total: int
    #: "exact" or "monte-carlo".
    method: str
    #: "two-sided", "less" or "greater".
    alternative: str
    #: The signed statistics, or None if they were counted without being listed.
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
    """The share of splits of the pooled data whose statistic is as extreme as the observed one.

    The statistic D is mean(x) - mean(y), or any `statistic(x, y)`. A split is as extreme if
    |D_j| >= |D_obs| ("two-sided"), D_j <= D_obs ("less") or D_j >= D_obs ("greater"). Where 0
    does not mean "no effect", as for a ratio or a rank sum, two-sided takes the tail beyond
    D_obs and as much of the other. `method` is "exact", "monte-carlo" or "auto", which is exact
    when that is quick.

    >>> permutation_test([1, 2, 3], [4, 5, 6])
    Permutation test (exact, two-sided): statistic = 3, p-value = 0.1
    2 of 20 rearrangements are at least as extreme
    """
    statistic = None if statistic is mean_difference else statistic
    splits = _splits(x, y, ignores_order=statistic is None and method != "monte-carlo")
    D = null_distribution(splits, statistic, alternative, method, n_resamples, rng)
    b, B = D.n_as_extreme, D.size  # b of the B splits have |D_j| >= |D_obs|
    pvalue = b / B if D.exact else (b + 1) / (B + 1)  # the observed split is one more shuffle
    return _result(D, pvalue, alternative)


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
    D = null_distribution(Flips(*as_pairs(x, y)), statistic, alternative, method, n_resamples, rng)
    b, B = D.n_as_extreme, D.size  # b of the B choices of sign have |D_j| >= |D_obs|
    return _result(D, b / B if D.exact else (b + 1) / (B + 1), alternative)


def permutation_distribution(
    x: ArrayLike, y: ArrayLike, statistic: Statistic | None = None
) -> Array:
    """The signed statistic of every split of the pooled data."""
    splits = _splits(x, y, ignores_order=False)
    evaluate = Evaluator(splits, statistic or mean_difference)
    return evaluate(every_rearrangement(evaluate, "exact") or ())


def _splits(x: ArrayLike, y: ArrayLike, ignores_order: bool) -> Splits:
    if ignores_order and isinstance(x, Batch) and isinstance(y, Batch) and x.size + y.size <= 40:
        # This shows `rejection_rate` that an exact test needs no order.
        x, y = np.sort(x), np.sort(y)
    return Splits(as_decimals(x, "sample x"), as_decimals(y, "sample y"))


def _result(D: NullDistribution, pvalue: float, alternative: str) -> PermutationResult:
    statistic = abs(D.observed) if D.absolute else D.observed
    method = "exact" if D.exact else "monte-carlo"
    return PermutationResult(
        statistic, pvalue, D.n_as_extreme, D.size, method, alternative, D.values
    )
