"""A regression's design matrix, and well-conditioned coordinates to fit it in."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from courselib.inference.inputs import Array, as_rows, as_sample, require_same_order
from courselib.inference.likelihood.estimate import Params
from courselib.inference.numerical.accuracy import precise_product


class Span(NamedTuple):
    """Orthonormal columns Q = X @ T with the same span as some columns X of a design."""

    Q: Array
    T: Array


class Design:
    """The matrix X with a name for each column, and a known offset for each row."""

    def __init__(self, X: ArrayLike, names: Sequence[str] | None, offset: ArrayLike | None) -> None:
        rows = as_rows(X, "design matrix X")
        self.X = np.array(rows.reshape(len(rows), -1), order="F")
        self.index = getattr(X, "index", None)
        self.names = _column_names(X, names, self.X.shape[1])
        self.offset = 0.0 if offset is None else self.column(offset, "offset")
        self._spans: dict[tuple[str, ...], Span] = {}
        self.span(self.names)

    def column(self, values: ArrayLike, what: str) -> Array:
        """A copy of values that go with the rows of X."""
        require_same_order(self, values, f"X and the {what}")
        column = np.array(as_sample(values, what))
        self.require_rows(len(column), what)
        return column

    def require_rows(self, n: int, what: str = "response y") -> None:
        if n != len(self.X):
            raise ValueError(
                f"X has {len(self.X)} rows, so the {what} must have that length, not {n}."
            )

    def coefficients(self, theta: Params) -> Array:
        """Beta as a vector, with 0 for any coefficient that theta leaves out."""
        return np.array([theta.get(name, 0.0) for name in self.names], dtype=float)

    def predictor(self, theta: Params) -> Array:
        """offset + X @ beta."""
        return self.offset + precise_product(self.X, self.coefficients(theta))

    def changes(self, names: Sequence[str], directions: Array) -> Array:
        """How the predictor changes along each column of `directions` in these coefficients."""
        return precise_product(self.X[:, list(map(self.names.index, names))], directions)

    def reparametrised(self, M: Array) -> "Design":
        """The design whose coefficients gamma stand for beta = M @ gamma."""
        offset = None if np.ndim(self.offset) == 0 else self.offset
        return Design(precise_product(self.X, M), self.names, offset)

    def span(self, names: Sequence[str]) -> Span:
        key = tuple(names)
        if key not in self._spans:
            columns = self.X if key == self.names else self.X[:, list(map(self.names.index, key))]
            self._spans[key] = _orthonormalise(columns, key)
        return self._spans[key]

    def least_squares(self, target: Array, fixed: Params) -> tuple[Array, np.ndarray, Span]:
        """Roughly the beta whose predictor is nearest the target; its free entries; their span."""
        free = np.array([name not in fixed for name in self.names])
        span = self.span([name for name in self.names if name not in fixed])
        beta, target = self.coefficients(fixed), target - self.offset
        beta[free] = span.T @ (span.Q.T @ (target - self.X @ beta if fixed else target))
        return beta, free, span


def _orthonormalise(X: Array, names: Sequence[str]) -> Span:
    """Q = X @ R^(-1), for the triangle R with X'X = R'R."""
    if len(X) < len(names):
        raise ValueError(f"X has {len(X)} rows, too few for its {len(names)} columns.")
    gram = X.T @ X
    with suppress(np.linalg.LinAlgError):
        T = np.linalg.inv(np.linalg.cholesky(gram)).T
        if (gram.diagonal() @ T**2).sum() < 1e4:  # The sum of the variance inflation factors.
            return Span((T.T @ X.T).T, T)
    return _orthonormalise_carefully(X, names)


def _orthonormalise_carefully(X: Array, names: Sequence[str]) -> Span:
    """QR, done twice.

    Plain QR is exact only for a slightly different X, which for a predictor near 1e9 is a
    noticeably different model. Multiplying X by R^(-1) in twice the precision keeps the span.
    """
    R = np.linalg.qr(X, mode="r")
    _require_independent(R, names, 1e-16)
    T = np.linalg.inv(R)
    Q, correction = np.linalg.qr(precise_product(X, T))
    _require_independent(correction @ R, names, 2e-15)
    return Span(Q, T @ np.linalg.inv(correction))


def _require_independent(R: Any, names: Sequence[str], tolerance: float) -> None:
    """Refuse columns that are this close to collinear, once each has length 1."""
    lengths = np.linalg.norm(R, axis=0)
    _, values, directions = np.linalg.svd(R / np.where(lengths > 0, lengths, 1))
    if values[-1] <= tolerance or not np.diag(R).all():
        culprits = [name for name, v in zip(names, directions[-1], strict=True) if abs(v) > 1e-6]
        raise ValueError(
            f"The columns of X are collinear ({', '.join(culprits)}), so their coefficients "
            "cannot be told apart. Drop one of them."
        )


def _column_names(X: Any, names: Sequence[str] | None, count: int) -> tuple[str, ...]:
    if names is None:
        names = getattr(X, "columns", [f"x{j}" for j in range(count)])
    labels = (names,) if isinstance(names, str) else tuple(map(str, names))
    if len(labels) != count or len(set(labels)) != count:
        raise ValueError(
            f"X has {count} column(s), its intercept included, so it needs {count} different "
            f"names, not {list(labels)}."
        )
    return labels
