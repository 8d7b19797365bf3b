"""Find the responses that a regression can fit perfectly with infinite coefficients."""

import numpy as np

from ..inputs import Array, ConvergenceError

TOLERANCE = 1e-10


def separated_rows(Q: Array, escape: Array) -> np.ndarray:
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
