"""What the regressions share: linear equations in beta, and designs that contain others."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np

from courselib.inference.inputs import Array
from courselib.inference.likelihood import Likelihood
from courselib.inference.likelihood.estimate import Estimate
from courselib.inference.models.design import Design

if TYPE_CHECKING:
    from courselib.inference.estimation import Fit
    from courselib.inference.null import Restriction


class RegressionLikelihood(Likelihood):
    """A likelihood that depends on its coefficients only through offset + X @ beta."""

    searches = False
    design: Design

    def with_design(self, design: Design) -> Self:
        """The likelihood of the same responses under another design."""
        raise NotImplementedError

    def same_response(self, other: Likelihood) -> bool:
        """Whether the two differ in nothing but their designs."""
        return type(other) is type(self)

    def logliks(self, points: Array) -> Array:
        return np.array([self.loglik(self.named(point)) for point in points])

    def argmax_subject_to(self, restriction: Restriction, full: Estimate) -> Estimate:
        """For A @ beta = b: make the entries of A @ beta coefficients, and hold those at b."""
        from scipy.linalg import qr

        names = self.design.names
        if not restriction.linear or restriction.linear[0][:, len(names) :].any():
            return super().argmax_subject_to(restriction, full)
        A, b = restriction.linear[0][:, : len(names)], restriction.linear[1]
        replaced = qr(A / np.linalg.norm(self.design.X, axis=0), pivoting=True)[2][: len(A)]
        forwards = np.eye(len(names))
        forwards[replaced] = A
        M = np.linalg.inv(forwards).astype(float)
        held = {names[j]: value for j, value in zip(replaced, b, strict=True)}
        estimate = self.with_design(self.design.reparametrised(M)).argmax(held)
        estimate.update(zip(names, (M @ self.design.coefficients(estimate)).tolist(), strict=True))
        return estimate

    def imitation_of(self, null_fit: Fit, own_fit: Fit) -> Estimate | None:
        """Nested if this design spans the other's columns, and the difference in offsets."""
        other = null_fit.likelihood
        if not (isinstance(other, RegressionLikelihood) and self.same_response(other)):
            return super().imitation_of(null_fit, own_fit)
        if null_fit.fixed.get("sigma2") != own_fit.fixed.get("sigma2") is not None:
            return None
        theirs = other.design.span([k for k in other.design.names if k in null_fit.free]).Q
        predictor = other.design.predictor(null_fit.params)
        beta, _, (Q, _) = self.design.least_squares(predictor, own_fit.fixed)
        coefficients = dict(zip(self.design.names, beta.tolist(), strict=True))
        missed = predictor - self.design.predictor(coefficients)
        if np.abs(theirs - Q @ (Q.T @ theirs)).max(initial=0) > 1e-7 or (
            np.abs(missed - Q @ (Q.T @ missed)).max() > 1e-7 * (1 + np.abs(predictor).max())
        ):
            return None
        estimate = Estimate({**null_fit.params, **coefficients})
        estimate.unrounded = null_fit.estimate.unrounded
        return estimate
