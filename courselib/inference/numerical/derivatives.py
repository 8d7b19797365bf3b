"""The slope and curvature of a log-likelihood at one point."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..inputs import Array, UndefinedError


@dataclass(frozen=True, eq=False)
class Derivatives:
    """The score U and the information I, measured along the columns of `basis`.

    Along the parameters' own axes I can be too ill-conditioned to invert, as it is for a
    predictor near 1e9. Each model picks directions in which it is not.
    """

    gradient: Array  # basis.T @ U
    curvature: Array  # basis.T @ I @ basis
    basis: Array

    @classmethod
    def along_axes(cls, gradient: Any, curvature: Any, steps: Any = 1.0) -> Self:
        """Derivatives for a step of the given length in each parameter."""
        gradient = np.atleast_1d(gradient)
        return cls(gradient, np.atleast_2d(curvature), np.eye(len(gradient)) * steps)

    @property
    def score(self) -> Array:
        return self._inverse_basis().T @ self.gradient

    @property
    def information(self) -> Array:
        inverse = self._inverse_basis()
        return inverse.T @ self.curvature @ inverse

    def covariance_root(self) -> Array:
        """A matrix F for which F @ F.T is the inverse of the information."""
        return self.basis @ self._whitener().T

    def standardised_score(self) -> Array:
        """I^(-1/2) U, whose squared length is U' I^(-1) U."""
        return self._whitener() @ self.gradient

    def restricted_to(self, positions: list[int]) -> Self:
        """The derivatives in some of the parameters, with the others held fixed."""
        if len(positions) == len(self.gradient):
            return self
        steps = np.abs(self.basis[positions]).max(axis=1)
        axes = self._inverse_basis()[:, positions] * steps
        return self.along_axes(axes.T @ self.gradient, axes.T @ self.curvature @ axes, steps)

    def _inverse_basis(self) -> Array:
        units = np.abs(self.basis).max(axis=1)
        return np.linalg.inv(self.basis / units[:, None]) / units

    def _whitener(self) -> Array:
        if np.isfinite(self.curvature).all() and np.isfinite(self.gradient).all():
            try:
                return np.linalg.inv(np.linalg.cholesky(self.curvature)).astype(float)
            except np.linalg.LinAlgError:
                pass
        raise UndefinedError(
            "The information here is not finite and positive definite, so it cannot be inverted. "
            "Use lr_test or profile_interval. For a score test, give your Model a fisher=."
        )


def standardise(difference: Array, covariance_root: Array) -> Array:
    """V^(-1/2) d for V = F @ F.T. Forming V itself would square its condition number."""
    units = np.abs(covariance_root).max(axis=1)
    triangle = np.linalg.qr((covariance_root / units[:, None]).T).R
    return np.linalg.solve(triangle.T, difference / units).astype(float)
