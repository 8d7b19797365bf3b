"""Integrate a density of one variable, whose scale is unknown and whose ends may be infinite."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from courselib.inference.inputs import Array, ConvergenceError, UndefinedError

LogPdf = Callable[[Array], Array]

# Lobatto's rule, on (0, 1). It has a node at each end, so no jump can hide there from it.
LEGENDRE = np.polynomial.Legendre.basis(12)
NODES = np.r_[-1, LEGENDRE.deriv().roots().real, 1]  # NumPy 2.5 gives them a complex type
NODES, WEIGHTS = (NODES + 1) / 2, 1 / (12 * 13 * LEGENDRE(NODES) ** 2)
# Distances from a landmark: close together at everyday scales, and far apart beyond them.
DISTANCES = 2.0 ** np.r_[-480:-64:32, -64:64:2, 64:481:32]
NEGLIGIBLE = 50  # in log units
NO_MASS = "The data are impossible wherever the prior has mass."


class Panels:
    """Intervals on each of which Lobatto's rule integrates exp(log_density - top) to ten digits.

    `landmarks` are places near which the density may have a narrow peak or a corner. The panels
    also serve for the density times a square, where that has an integral.
    """

    def __init__(
        self, log_density: LogPdf, low: float, high: float, landmarks: Sequence[float]
    ) -> None:
        self.log_density = log_density
        points = _ladder(low, high, landmarks)
        heights = log_density(points)
        usable = heights < math.inf
        points, heights = points[usable], heights[usable]
        if not (heights > -math.inf).any():
            raise UndefinedError(NO_MASS)
        bulk = np.maximum(heights[:-1], heights[1:]) + np.log(np.diff(points))
        self.top, self.centre = float(bulk.max()), float(points[bulk.argmax()])
        scale = float(np.diff(points)[bulk.argmax()])
        leverage = 2 * np.log1p(np.abs(points[1:] - self.centre) / scale)
        wanted = bulk + leverage > self.top - NEGLIGIBLE
        self._refine(points[:-1][wanted], points[1:][wanted])

    def rule(self, left: Array, right: Array) -> tuple[Array, Array]:
        """The nodes in each interval, and the mass that each node stands for."""
        width = (right - left)[:, None]
        nodes = left[:, None] + width * NODES
        heights = self.log_density(nodes.ravel()).reshape(nodes.shape)
        return nodes, np.exp(heights - self.top + np.log(width * WEIGHTS))

    def _refine(self, left: Array, right: Array) -> None:
        """Halve each panel until its halves agree with it."""
        whole, done = self.rule(left, right)[1].sum(axis=1), []
        settled = 0.0
        while len(left):
            if len(left) > 20_000 or not np.isfinite(whole).all():
                raise ConvergenceError("The integral did not converge: the density is too rough.")
            middle = _middle(left, right)
            left, right = np.append(left, middle), np.append(middle, right)
            nodes, masses = self.rule(left, right)
            halves = masses.sum(axis=1)
            both = halves.reshape(2, -1).sum(axis=0)
            # Rounding, of the nodes and of a large log-density, limits how well they can agree.
            grain = np.spacing(np.abs(middle)) / (right - left)[: len(middle)]
            noise = both * (1e-14 * abs(self.top) + 4 * grain)
            agree = np.tile(np.abs(both - whole) <= 1e-11 * (settled + both.sum()) + noise, 2)
            done.append((left[agree], right[agree], nodes[agree], masses[agree]))
            settled += halves[agree].sum()
            left, right, whole = left[~agree], right[~agree], halves[~agree]
        parts = [np.concatenate(part) for part in zip(*done, strict=True)]
        self.left, self.right, self.nodes, self.masses = (p[np.argsort(parts[0])] for p in parts)


def _ladder(low: float, high: float, landmarks: Sequence[float]) -> Array:
    """Points at every scale of distance from each landmark and each finite end."""
    marks = np.unique([mark for mark in (low, high, *landmarks) if math.isfinite(mark)])
    cuts = np.r_[low, (marks[:-1] + marks[1:]) / 2, high]
    points = [marks[(low < marks) & (marks < high)]]
    for mark, before, after in zip(marks, cuts[:-1], cuts[1:], strict=True):
        rungs = np.r_[mark - DISTANCES, mark + DISTANCES]
        points.append(rungs[(max(before, low) < rungs) & (rungs < min(after, high))])
    return np.unique(np.concatenate(points))


def _middle(left: Array, right: Array) -> Array:
    """The midpoint, on the log scale where the ends differ by powers of ten."""
    wide = (np.sign(left) == np.sign(right)) & (np.abs(np.log(np.abs(right / left))) > 2)
    geometric = np.sign(left) * np.sqrt(np.abs(left)) * np.sqrt(np.abs(right))
    return np.where(wide, geometric, (left + right) / 2)
