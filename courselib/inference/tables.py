"""Tests on counts: G and Pearson for multinomials and r x c tables, and Fisher's exact test."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.inputs import (
    ALTERNATIVES,
    Array,
    UndefinedError,
    as_array,
    as_count,
    as_sample,
    require,
    require_choice,
    require_counts,
    require_same_order,
)
from courselib.inference.numerical.accuracy import divergence
from courselib.inference.results import ChiSquareResult, chi_square_result

METHODS = {"g": "G test", "pearson": "Pearson's chi-square test"}
FISHER_MAX_TOTAL = 10**10


@dataclass(frozen=True, repr=False)
class CountsResult(ChiSquareResult):
    """With the counts expected under the null. `z` has the sign of the first cell's excess."""

    expected_freq: Array = field(compare=False)


@dataclass(frozen=True, repr=False)
class FisherResult:
    """The p-value of Fisher's exact test on a table."""

    table: tuple[tuple[int, int], tuple[int, int]]
    alternative: str
    pvalue: float

    @property
    def statistic(self) -> float:
        """The sample odds ratio, ad / bc."""
        (a, b), (c, d) = self.table
        if a * d == b * c == 0:
            raise UndefinedError("A row or column is empty, so the odds ratio is 0/0.")
        return a * d / (b * c) if b * c else math.inf

    def __repr__(self) -> str:
        try:
            odds = f"{self.statistic:.6g}"
        except UndefinedError:
            odds = "undefined"
        return (
            f"Fisher's exact test ({self.alternative}): odds ratio = {odds}, "
            f"p-value = {self.pvalue:.4g}"
        )


def g_statistic(observed: Array, expected: Array) -> float:
    """G = 2 sum O log(O / E). Adding E - O, which sums to zero, keeps the terms from cancelling."""
    return 2 * float(divergence(observed, expected).sum())


def pearson_statistic(observed: Array, expected: Array) -> float:
    """X^2 = sum (O - E)^2 / E."""
    return float(((observed - expected) ** 2 / expected).sum())


def goodness_of_fit(
    counts: ArrayLike, probs: ArrayLike, ddof: int = 0, method: str = "g"
) -> CountsResult:
    """Test multinomial counts against cell probabilities, `ddof` of whose parameters were fitted.

    >>> goodness_of_fit([315, 108, 101, 32], [9 / 16, 3 / 16, 3 / 16, 1 / 16])
    G test: statistic = 0.475445, df = 3, p-value = 0.9243
    """
    require_same_order(counts, probs, "The counts and the probabilities")
    observed, probs = as_sample(counts, "counts"), as_sample(probs, "probabilities")
    require_counts(observed, "Counts")
    require(probs > 0, probs, "Cell probabilities must be positive")
    if len(observed) != len(probs):
        raise ValueError(f"There are {len(observed)} counts but {len(probs)} probabilities.")
    if abs(probs.sum() - 1) > 1e-7:
        raise ValueError(
            f"The probabilities must sum to 1, not {probs.sum():.9g}. "
            "Do not round them, and let the last cell take the whole tail."
        )
    if not observed.any():
        raise ValueError("The counts are all zero, so there is nothing to test.")
    df = len(observed) - 1 - as_count(ddof, "ddof", least=0)
    if df < 1:
        raise ValueError(f"{len(observed)} cell(s) with ddof={ddof} leave no degrees of freedom.")
    return _compare(observed, observed.sum() * probs / probs.sum(), df, method)


def independence_test(
    table: ArrayLike, method: str = "g", correction: bool = False
) -> CountsResult:
    """Test that the rows and columns of a table are independent. `correction` is Yates's.

    >>> independence_test([[3, 1], [1, 3]], method="pearson")
    Pearson's chi-square test: statistic = 2, df = 1, p-value = 0.1573
    """
    observed = _as_table(table)
    rows, columns = observed.sum(axis=1), observed.sum(axis=0)
    if not (rows.all() and columns.all()):
        raise UndefinedError(
            "A row or column is empty, so its expected counts are zero. "
            "Drop it, or use fisher_exact."
        )
    expected = np.outer(rows, columns) / observed.sum()
    if correction:
        if observed.shape != (2, 2):
            raise ValueError("Yates's correction is only for 2 x 2 tables.")
        # Half a count towards what was expected, but never past it.
        excess = observed - expected
        observed = expected + np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    return _compare(observed, expected, (len(rows) - 1) * (len(columns) - 1), method)


def fisher_exact(table: ArrayLike, alternative: str = "two-sided") -> FisherResult:
    """Fisher's exact test on a 2 x 2 table, given its margins.

    "less" and "greater" refer to the top-left cell. "two-sided" sums the probabilities of all
    the tables that are no more likely than the observed one.

    >>> fisher_exact([[3, 1], [1, 3]], alternative="greater")
    Fisher's exact test (greater): odds ratio = 9, p-value = 0.2429
    """
    require_choice(alternative, ALTERNATIVES, "alternative")
    counts = _as_table(table)
    if counts.shape != (2, 2) or counts.sum() > FISHER_MAX_TOTAL:
        raise ValueError(
            f"Fisher's exact test needs a 2 x 2 table of at most {FISHER_MAX_TOTAL:,} counts. "
            "Use independence_test."
        )
    a, b, c, d = map(int, counts.flat)
    k, log_weights = _hypergeometric(a + b, c + d, a + c)
    observed = log_weights[a - int(k[0])] if k[0] <= a <= k[-1] else -math.inf
    extreme = {
        "less": k <= a,
        "greater": k >= a,
        # A relative margin, so that rounding splits no tie however small the probabilities are.
        "two-sided": log_weights <= observed + 1e-10,
    }[alternative]
    weights = np.exp(log_weights)
    pvalue = float(weights[extreme].sum() / weights.sum())
    return FisherResult(((a, b), (c, d)), alternative, min(pvalue, 1.0))


def _hypergeometric(row1: int, row2: int, column1: int) -> tuple[Array, Array]:
    """Top-left counts k, and log(P(k) / P(mode)) built up from the ratios of neighbours.

    Counts whose probability is too small for a float are left out.
    """
    mode = (row1 + 1) * (column1 + 1) // (row1 + row2 + 2)
    reach = 20 * math.isqrt(min(row1, row2, column1, row1 + row2 - column1)) + 50
    first, last = max(0, column1 - row2, mode - reach), min(row1, column1, mode + reach)
    k = np.arange(first, last + 1.0)
    j = k[:-1]
    log_ratios = np.log((row1 - j) * (column1 - j) / ((j + 1) * (row2 - column1 + j + 1)))
    below, above = log_ratios[: mode - first], log_ratios[mode - first :]
    return k, np.concatenate([-np.cumsum(below[::-1])[::-1], [0.0], np.cumsum(above)])


def _compare(observed: Array, expected: Array, df: int, method: str) -> CountsResult:
    require_choice(method, list(METHODS), "method")
    statistic = (g_statistic if method == "g" else pearson_statistic)(observed, expected)
    test = chi_square_result(METHODS[method], statistic, df, observed.flat[0] - expected.flat[0])
    return CountsResult(**vars(test), expected_freq=expected)


def _as_table(table: ArrayLike) -> Array:
    counts = as_array(table, "table")
    if counts.ndim != 2 or min(counts.shape) < 2:
        raise ValueError(f"A table needs at least 2 rows and 2 columns, not shape {counts.shape}.")
    require_counts(counts, "Counts")
    return counts
