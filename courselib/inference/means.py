"""Two normal samples with a common variance: the t-test, and the likelihood ratio behind it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr

from .accuracy import centre, require_squarable
from .inputs import ALTERNATIVES, UndefinedError, as_sample, require_choice
from .results import ChiSquareResult, TestResult, chi_square_result


@dataclass(frozen=True, repr=False)
class EqualMeansResult(ChiSquareResult):
    """With the MLE of the variance in the full model and under the null."""

    sigma2_full: float
    sigma2_null: float


def t_test(x: ArrayLike, y: ArrayLike, alternative: str = "two-sided") -> TestResult:
    """The pooled t-test of mean(x) - mean(y).

    >>> t_test([4.1, 5.2, 6.3], [6.0, 7.5, 8.1, 9.0])
    Pooled t-test: statistic = -2.67503, df = 5, p-value = 0.04408
    """
    require_choice(alternative, ALTERNATIVES, "alternative")
    m, n, difference, within = _summarise(x, y)
    df = m + n - 2
    t = difference / math.sqrt(within / df * (1 / m + 1 / n))
    tails = {"two-sided": 2 * stdtr(df, -abs(t)), "less": stdtr(df, t), "greater": stdtr(df, -t)}
    return TestResult("Pooled t-test", t, df, float(tails[alternative]))


def equal_means_lr_test(x: ArrayLike, y: ArrayLike) -> EqualMeansResult:
    """2 log lambda = N log(sigma2_null / sigma2_full), against chi-square with 1 df."""
    m, n, difference, within = _summarise(x, y)
    between = m * n / (m + n) * difference**2
    statistic = (m + n) * math.log1p(between / within)
    test = chi_square_result("Likelihood-ratio test of equal means", statistic, 1, difference)
    return EqualMeansResult(
        **vars(test), sigma2_full=within / (m + n), sigma2_null=(within + between) / (m + n)
    )


def _summarise(x: ArrayLike, y: ArrayLike) -> tuple[int, int, float, float]:
    """The two sizes, the difference in means, and the sum of squares within the groups."""
    x, y = as_sample(x, "sample x"), as_sample(y, "sample y")
    # Measured from its first value, each mean keeps its digits however far away the origin is.
    (x_shift, dx), (y_shift, dy) = centre(x - x[0]), centre(y - y[0])
    within = float(dx @ dx + dy @ dy)
    require_squarable(within, np.append(dx, dy))
    if within == 0:
        raise UndefinedError(
            "Neither group varies, so the pooled variance is zero and the test is undefined. "
            "Use permutation_test."
        )
    return len(x), len(y), float(x[0] - y[0]) + (x_shift - y_shift), within
