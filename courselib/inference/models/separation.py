"""Find the responses that a regression can fit perfectly with infinite coefficients."""

import numpy as np

from courselib.inference.inputs import Array, ConvergenceError
from courselib.inference.numerical.accuracy import double_product

TOLERANCE = 1e-10


def separation(X: Array, T: Array, escape: Array) -> tuple[np.ndarray, Array]:
    """The separated rows, and a basis of the coefficients that the other rows determine.

    X @ T must be well conditioned. Beside an outlier at 1e12, rows at 1 and 2 look tied to the
    linear program, so it is run again with the small differences magnified.
    """
    for _ in range(8):
        Q = double_product(X, T)
        separated = _separated_rows(Q, escape)
        if separated.all():
            return separated, T[:, :0]
        _, values, directions = np.linalg.svd(np.linalg.qr(Q[~separated], mode="r"))
        values = np.pad(values, (0, len(directions) - len(values)))
        rank = max(_rank(X[~separated]), int((values > 1e-9 * values[0]).sum()))
        if rank == 0 or values[rank - 1] > 1e-6 * values[0] or not separated.any():
            return separated, T @ directions[:rank].T
        T = T @ directions.T / np.maximum(values, max(values[rank - 1], 1e-15 * values[0]))
    raise ConvergenceError("The check for separation failed: a predictor's range is too wide.")


def _rank(X: Array) -> int:
    """How many columns are independent by more than rounding, whatever their units."""
    lengths = np.linalg.norm(X, axis=0)
    return int(np.linalg.matrix_rank(X / np.where(lengths > 0, lengths, 1), tol=1e-14))


def _separated_rows(Q: Array, escape: Array) -> np.ndarray:
    """The rows i for which some direction d has escape[i] * Q[i] @ d > 0 and harms no row.

    A row whose escape is 0 is harmed by any change, and the others by one against their sign.
    Large coefficients are no proof of separation, but this linear program is.
    """
    from scipy.optimize import linprog

    rows = Q / np.maximum(np.linalg.norm(Q, axis=1, keepdims=True), 1e-300)
    signed, held = rows * escape[:, None], rows[escape == 0]
    separated = np.zeros(len(Q), bool)
    while (left := (escape != 0) & ~separated).any():
        solution = linprog(
            -signed[left].mean(axis=0),
            A_ub=-signed[left],
            b_ub=np.zeros(left.sum()),
            A_eq=held,
            b_eq=np.zeros(len(held)),
            bounds=(-1, 1),
            options={"primal_feasibility_tolerance": TOLERANCE, "presolve": False},
        )
        if not solution.success:
            raise ConvergenceError(f"The check for separation failed: {solution.message}")
        found = left & (signed @ solution.x > 100 * TOLERANCE)
        if not found.any():
            break
        separated |= found
    return separated
