"""The slope and curvature of a log-likelihood at one point."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from courselib.inference.inputs import Array, UndefinedError, every
from courselib.inference.numerical.batch import array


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
    def along_axes(cls, gradient: Any, curvature: Any, steps: Any) -> Self:
        """Derivatives for a step of the given length in each parameter."""
        return cls(array(gradient), array(curvature), np.eye(len(gradient)) * array(steps))

    @property
    def score(self) -> Array:
        return self._inverse_basis().T @ self.gradient

    @property
    def information(self) -> Array:
        inverse = self._inverse_basis()
        return inverse.T @ self.curvature @ inverse

    def covariance_root(self) -> Array:
        """A matrix F for which F @ F.T is the inverse of the information."""
        return self.basis @ np.linalg.inv(self._root()).T

    def require_invertible(self) -> None:
        """Refuse an information that is singular, if only to within its accuracy."""
        root = self._root()
        for j in range(1, len(self.gradient)):
            if root[j, j] ** 2 < 1e-14 * self.curvature[j, j]:
                raise UndefinedError(NOT_INVERTIBLE)

    def only_inward(self, inward: Array) -> Self:
        """Without the part of the score that leads out of bounds.

        `inward` is +1 for a parameter that can only rise, -1 if it can only fall, and else 0.
        """
        from scipy.optimize import nnls

        whitener = np.linalg.inv(self._root())
        walls = (self.basis @ whitener.T)[inward != 0] * inward[inward != 0, None]
        walls /= np.abs(walls).max(axis=1, keepdims=True)
        z = whitener @ self.gradient
        # The nearest point to z in the cone where walls @ z >= 0.
        allowed = z + walls.T @ nnls(walls.T, -z)[0]
        if allowed @ allowed < min(1e-9, 1e-3 * (z @ z)):  # Only the nuisance scores' rounding.
            allowed[:] = 0
        return replace(self, gradient=self._root() @ allowed)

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

    def _root(self) -> Array:
        if every(np.isfinite(self.curvature)) and every(np.isfinite(self.gradient)):
            try:
                return np.linalg.cholesky(self.curvature)  # type: ignore[return-value]
            except np.linalg.LinAlgError:
                pass
        raise UndefinedError(NOT_INVERTIBLE)


NOT_INVERTIBLE = (
    "The information here is not finite and positive definite, so it cannot be inverted. "
    "Use lr_test or profile_interval."
)


def lengths(rows: Array) -> Array:
    """The length of each row, with no square that could overflow."""
    return np.hypot.reduce(rows, axis=1, initial=0.0)


def decorrelated(gap: Array, root: Array) -> tuple[Array, Array]:
    """Gaps with covariance root @ root.T as uncorrelated ones, and their covariance.

    That leaves gap' V^(-1) gap as it was, where forming V would square its condition number.
    """
    errors = lengths(root)
    z = gap / errors
    if len(z) > 1:
        triangle: Any = np.linalg.qr((root / errors[:, None]).T, mode="r")
        z = np.linalg.solve(triangle.T, z)
    return z, np.eye(len(z))
