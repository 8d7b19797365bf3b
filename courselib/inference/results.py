"""What the tests return. The field names are SciPy's."""

import math
from dataclasses import dataclass

from scipy.special import chdtrc, ndtri

from .inputs import as_level


@dataclass(frozen=True, repr=False)
class TestResult:
    """A statistic with its degrees of freedom and p-value."""

    __test__ = False  # Not a test case, whatever pytest makes of the name.

    method: str
    statistic: float
    df: float
    pvalue: float

    def __repr__(self) -> str:
        return (
            f"{self.method}: statistic = {self.statistic:.6g}, df = {round(self.df, 3)}, "
            f"p-value = {self.pvalue:.4g}"
        )


@dataclass(frozen=True, repr=False)
class ChiSquareResult(TestResult):
    """A statistic referred to chi-square. If df is 1, `z` is its signed square root."""

    z: float | None
    note: str

    def __repr__(self) -> str:
        return super().__repr__() + (f"\n{self.note}" if self.note else "")


def chi_square_result(
    method: str, statistic: float, df: int, direction: float, note: str = ""
) -> ChiSquareResult:
    """Refer a statistic to chi-square; `direction` has the sign of estimate - null."""
    statistic = float(statistic)
    z = math.copysign(math.sqrt(statistic), direction) + 0.0 if df == 1 else None
    return ChiSquareResult(method, statistic, df, chi_square_tail(statistic, df), z, note)


def chi_square_tail(statistic: float, df: int) -> float:
    """The upper tail itself, because 1 - cdf is 0 for any p-value below 1e-16."""
    return float(chdtrc(df, statistic))


def normal_quantile(level: float) -> float:
    """The z with P(|Z| <= z) = level."""
    return -float(ndtri((1 - as_level(level)) / 2))
