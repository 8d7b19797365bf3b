"""The means of normal samples: the t-tests, and the likelihood ratio behind the pooled one."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from courselib.inference.inputs import (
    ALTERNATIVES,
    UndefinedError,
    as_level,
    as_number,
    as_pairs,
    as_sample,
    require_choice,
)
from courselib.inference.numerical.accuracy import EPS, require_squarable, sum_of_squares
from courselib.inference.numerical.batch import any_value, number
from courselib.inference.results import ChiSquareResult, TestResult, chi_square_result


@dataclass(frozen=True, repr=False)
class TTestResult(TestResult):
    """With the mean, or the difference in means, and its standard error."""

    estimate: float
    se: float
    alternative: str

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The null values that the test would not reject, so one-sided if the test is."""
        tail = (1 - as_level(level)) / (2 if self.alternative == "two-sided" else 1)
        margin = -number(stdtrit(self.df, tail)) * self.se
        return (
            -math.inf if self.alternative == "less" else self.estimate - margin,
            math.inf if self.alternative == "greater" else self.estimate + margin,
        )


@dataclass(frozen=True, repr=False)
class EqualMeansResult(ChiSquareResult):
    """With the MLE of the variance in the full model and under the null."""

    sigma2_full: float
    sigma2_null: float


def t_test(
    x: ArrayLike,
    y: ArrayLike | None = None,
    alternative: str = "two-sided",
    *,
    null: float = 0.0,
    paired: bool = False,
    equal_var: bool = True,
) -> TTestResult:
    """t = (estimate - null) / se, where the estimate is mean(x) - mean(y), or mean(x) alone.

    Two samples share a pooled variance, unless they are `paired`, or `equal_var` is False, which
    gives Welch's test.

    >>> t_test([4.1, 5.2, 6.3], [6.0, 7.5, 8.1, 9.0])
    Pooled t-test: statistic = -2.67503, df = 5, p-value = 0.04408
    >>> t_test([4.1, 5.2, 6.3], null=4)
    One-sample t-test: statistic = 1.88951, df = 2, p-value = 0.1994
    """
    require_choice(alternative, ALTERNATIVES, "alternative")
    null = as_number(null, "null")
    df: float
    if y is None or paired:
        method = "Paired t-test" if paired else "One-sample t-test"
        a, b = _differences(x, y) if paired else _summarise(x, "sample x"), _Summary(0, 0, 0, 0)
        _require_spread(a.squares)
        df, variance = a.n - 1, a.squares / (a.n - 1) / a.n
    else:
        a, b = _summarise(x, "sample x"), _summarise(y, "sample y")
        _require_spread(a.squares + b.squares)
        method = "Pooled t-test" if equal_var else "Welch's t-test"
        df, variance = _pooled(a, b) if equal_var else _welch(a, b)
    se = variance**0.5
    t = a.minus(b, null) / se
    if alternative == "two-sided":
        pvalue = 2 * stdtr(df, -abs(t))
    else:
        pvalue = stdtr(df, t if alternative == "less" else -t)
    return TTestResult(method, t, df, number(pvalue), a.minus(b), se, alternative)


def equal_means_lr_test(x: ArrayLike, y: ArrayLike) -> EqualMeansResult:
    """2 log lambda = N log(sigma2_null / sigma2_full), against chi-square with 1 df."""
    a, b = _summarise(x, "sample x"), _summarise(y, "sample y")
    n, difference, within = a.n + b.n, a.minus(b), a.squares + b.squares
    _require_spread(within)
    between = a.n * b.n / n * difference**2
    statistic = n * np.log1p(between / within)
    test = chi_square_result("Likelihood-ratio test of equal means", statistic, 1, difference)
    return EqualMeansResult(
        **vars(test), sigma2_full=within / n, sigma2_null=(within + between) / n
    )


class _Summary(NamedTuple):
    """A sample's size, its mean, and the sum of squares about the mean.

    The mean is first + shift. Kept in two parts, it loses no digits far from the origin.
    """

    n: int
    first: float
    shift: float
    squares: float

    def minus(self, other: "_Summary", null: float = 0.0) -> float:
        return (self.first - other.first - null) + (self.shift - other.shift)


def _summarise(values: ArrayLike, what: str) -> _Summary:
    x = as_sample(values, what)
    first = any_value(x)
    deviations = x - first
    shift = number(deviations.sum()) / len(x)
    deviations = deviations - shift
    require_squarable(squares := sum_of_squares(deviations), deviations)
    return _Summary(len(x), first, shift, squares)


def _differences(x: ArrayLike, y: ArrayLike | None) -> _Summary:
    if y is None:
        raise ValueError("A paired test needs both x and y. For differences, leave out paired=.")
    x, y = as_pairs(x, y)
    summary = _summarise(x - y, "differences")
    # 0.3 - 0.2 and 0.2 - 0.1 differ as floats, but that is no variation.
    rounding = EPS * np.maximum(abs(x).max(), abs(y).max())
    varies = (summary.squares / summary.n) ** 0.5 > rounding
    return summary if varies else summary._replace(squares=0.0)


def _pooled(a: _Summary, b: _Summary) -> tuple[float, float]:
    """The degrees of freedom, and the variance of the difference in means."""
    df = a.n + b.n - 2
    return df, (a.squares + b.squares) / df * (1 / a.n + 1 / b.n)


def _welch(a: _Summary, b: _Summary) -> tuple[float, float]:
    """Satterthwaite's degrees of freedom, and the variance of the difference in means."""
    if min(a.n, b.n) < 2:
        raise UndefinedError("Welch's test needs at least two observations in each sample.")
    u, v = (each.squares / (each.n - 1) / each.n for each in (a, b))
    return 1 / ((u / (u + v)) ** 2 / (a.n - 1) + (v / (u + v)) ** 2 / (b.n - 1)), u + v


def _require_spread(squares: float) -> None:
    if squares == 0:
        raise UndefinedError(
            "The values do not vary, so their variance is zero and the test is undefined. "
            "Use permutation_test or sign_flip_test."
        )
