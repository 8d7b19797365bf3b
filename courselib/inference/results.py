"""What the tests return. The field names are SciPy's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc, erfc, ndtri

from courselib.inference.inputs import as_level
from courselib.inference.numerical.batch import number


@dataclass(frozen=True, repr=False)
class TestResult:
    """The outcome of a test."""

    __test__ = False  # Not a test case, whatever pytest makes of the name.

    #: The name of the test.
    method: str
    #: The test statistic.
    statistic: float
    #: Its degrees of freedom.
    df: float
    #: The chance under the null of a statistic at least as extreme.
    pvalue: float

    def __repr__(self) -> str:
        return (
            f"{self.method}: statistic = {self.statistic:.6g}, df = {round(self.df, 3)}, "
            f"p-value = {self.pvalue:.4g}"
        )


@dataclass(frozen=True, repr=False)
class ChiSquareResult(TestResult):
    """A statistic referred to chi-square."""

    #: The signed square root of the statistic if df is 1, and otherwise None.
    z: float | None
    #: Whether a condition of Wilks's theorem is known to fail.
    irregular: bool

    @property
    def note(self) -> str:
        """A warning about the p-value, or the empty string."""
        return IRREGULAR if self.irregular else ""

    def __repr__(self) -> str:
        return super().__repr__() + (f"\n{self.note}" if self.irregular else "")


IRREGULAR = (
    "The null is on a boundary, or the support depends on a tested parameter: "
    "Wilks's theorem does not apply, so this chi-square p-value is only nominal."
)


def chi_square_result(
    method: str, statistic: Any, df: int, direction: Any, irregular: bool = False
) -> ChiSquareResult:
    """Refer a statistic to chi-square; `direction` has the sign of estimate - null, if known."""
    statistic, z = number(statistic), None
    if df == 1 and direction is not None:
        z = number(np.copysign(statistic**0.5, direction)) + 0.0
    return ChiSquareResult(method, statistic, df, chi_square_tail(statistic, df), z, irregular)


def chi_square_tail(statistic: float, df: int) -> float:
    """The upper tail itself, because 1 - cdf is 0 for any p-value below 1e-16."""
    # With one degree of freedom it is the two tails of a normal, which are far quicker.
    return number(erfc((statistic / 2) ** 0.5) if df == 1 else chdtrc(df, statistic))


def normal_quantile(level: float) -> float:
    """The z with P(|Z| <= z) = level."""
    return -float(ndtri((1 - as_level(level)) / 2))
