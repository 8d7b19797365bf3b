"""Derivatives by finite differences, with steps sized and turned to suit the function."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from courselib.inference.inputs import Array, UndefinedError
from courselib.inference.numerical.accuracy import EPS
from courselib.inference.numerical.derivatives import Derivatives
from courselib.inference.numerical.extrapolation import extrapolate
from courselib.inference.numerical.surface import Chart, Heights, Surface, along_axis, find_step

LONGEST_LOG_STEP = 0.02


def probe_size(height: float) -> float:
    """The second difference to aim for: a hundredth of a standard error, well above rounding.

    Much data makes the height large, and the function so like a parabola that a tenth will do.
    """
    return max(1e-4, min(1e-7 * abs(height), 1e-2), 1e-10 * abs(height))


def first_steps(chart: Chart) -> Array:
    """A guess along each axis, for `calibrate` to correct."""
    linear = 1e-3 * np.maximum(np.abs(chart.theta[chart.moving]), 1e-3)
    return np.diag(np.where(chart.curved, 1e-3, linear))


def calibrate(chart: Chart, height: float, steps: Array, which: Any = None) -> Array:
    """Stretch the columns of `steps`, or `which` of them, until the function curves along each."""
    steps = steps.copy()
    for j in range(len(steps)) if which is None else which:
        both_ways = np.array([steps[:, j], -steps[:, j]])

        def second_difference(t: float, both_ways: Array = both_ways) -> float:
            return sum(chart.heights(t * both_ways).tolist()) - 2 * height

        longest = min(LONGEST_LOG_STEP / chart.reach(steps[:, j]), 1e100 / both_ways.max())
        steps[:, j] *= find_step(second_difference, probe_size(height), longest)
    return steps


class Stencil(NamedTuple):
    """Multiples of k steps at which to measure a function, and how its rises there combine."""

    multiples: Array
    gradient: Array
    curvature: Array

    def differences(self, rises: Array) -> tuple[Array, Array]:
        """The gradient and minus the Hessian, from f(multiples) - f(0) along the last axis."""
        k = self.multiples.shape[1]
        return rises @ self.gradient, (rises @ self.curvature).reshape(*rises.shape[:-1], k, k)


@cache
def stencil(k: int) -> Stencil:
    """Central differences: each step, and each sum of two steps, forwards and then backwards."""
    axes, (i, j) = np.eye(k), np.triu_indices(k, 1)
    forwards = np.vstack([axes, axes[i] + axes[j]])
    falls = -np.vstack([np.eye(len(forwards))] * 2)
    curvature = np.zeros((len(falls), k, k))
    curvature[:, range(k), range(k)] = falls[:, :k]
    curvature[:, i, j] = curvature[:, j, i] = (falls[:, k:] - falls[:, i] - falls[:, j]) / 2
    gradient = np.vstack([np.eye(len(forwards), k), -np.eye(len(forwards), k)]) / 2
    return Stencil(np.vstack([forwards, -forwards]), gradient, curvature.reshape(len(falls), -1))


def principal_steps(steps: Array, values: Array, axes: Array, height: float) -> Array:
    """Steps along the curvature's eigenvectors, so that a narrow ridge becomes a round hill."""
    return steps @ axes / np.sqrt(np.maximum(np.abs(values) / probe_size(height), 1e-6))


def roundness(curvature: Array) -> float:
    """1 if the steps measure independent things, and near 0 if together they span a ridge."""
    scales = np.sqrt(np.abs(curvature.diagonal()))
    correlation = curvature / scales / scales[:, None]
    if not np.isfinite(correlation).all():
        return math.nan
    return float(np.abs(np.linalg.eigvalsh(correlation)).min())


def representable(steps: Array, theta: Array, levels: int) -> Array:
    """Steps that can be halved `levels` times and still be added to theta with no rounding."""
    grain = np.spacing(np.abs(theta) + 2 * np.abs(steps).sum(axis=1))[:, None] * 2 ** (levels - 1)
    return np.round(steps / grain) * grain


class SlopeStencil:
    """Points around theta that give the slope of any function along each column of `steps`.

    Where `inward` is not zero, theta is on a bound, and all the points lie inside it.
    """

    def __init__(self, theta: Array, steps: Array, levels: int, inward: Any = 0.0) -> None:
        self.steps, self.order = representable(steps, theta, levels), 1 if np.any(inward) else 2
        self.lengths = 0.5 ** np.arange(levels)[:, None, None]
        middle = 2 * inward * np.abs(self.steps).sum(axis=1)
        offsets = middle + np.vstack([self.steps.T, -self.steps.T])
        self.points = (theta + self.lengths * offsets).reshape(-1, len(theta))

    def slopes(self, values: Array) -> tuple[Array, float]:
        """A row for each step and a column for each value at a point, and their error."""
        ahead, behind = values.reshape(len(self.lengths), 2, self.steps.shape[1], -1).swapaxes(0, 1)
        return extrapolate((ahead - behind) / (2 * self.lengths), self.order)


def slopes(g: Heights, theta: Array, directions: Array) -> Array | None:
    """The derivative of each of g's values (a row) along each column of `directions`.

    None if it has none, or they are all zero.
    """
    units = _row_sizes(directions)
    for length in (1e-1, 1e-3, 1e-5):
        around = SlopeStencil(theta, length * directions, levels=4)
        with np.errstate(all="ignore"):
            found, error = around.slopes(g(around.points))
        if error < 1e-5 * np.abs(found).max():
            return found.T @ np.linalg.solve(around.steps / units, directions / units)
    return None


def on_rows(function: Callable[[Array], Any], size: int) -> Heights:
    """A function of one point as one of many, which is NaN outside the function's domain."""

    def on_each(points: Array) -> Array:
        values = np.full((len(points), size), math.nan)
        for row, point in enumerate(points):
            try:
                values[row] = function(point)
            except (ValueError, ArithmeticError):
                continue
        return values

    return on_each


def differentiate(surface: Surface, theta: Array, height: float, steps: Array) -> Derivatives:
    """The score and observed information at theta, from one side if it is on a bound."""
    one_sided = surface.on_bound(theta).any()
    attempts = [_extrapolated(surface, theta, height, 16 * steps, 8 if one_sided else 5)]
    if 1e-7 < attempts[0][1] < (math.inf if one_sided else 0.1):
        # Longer steps rise further above noise.
        attempts.append(_extrapolated(surface, theta, height, 512 * steps, 8))
    if attempts[0][1] > 1e-6 and not one_sided:  # Shorter ones follow a ridge that bends.
        attempts.append(_extrapolated(surface, theta, height, steps, 5))
    derivatives, error = min(attempts, key=lambda attempt: attempt[1])
    if derivatives is None or error > 1e-4:
        raise UndefinedError(
            "The log-likelihood has no measurable curvature here: it has a corner or an edge, is "
            "flat in some direction, or is too noisy. Use lr_test or profile_interval."
        )
    return derivatives


def at_peak(surface: Surface, theta: Array, height: float, steps: Array) -> Derivatives:
    """The derivatives at a peak whose principal steps are known precisely."""
    basis = Chart(surface, theta).slope()[:, None] * steps
    return Derivatives(np.zeros(len(theta)), probe_size(height) * np.eye(len(theta)), basis)


def _extrapolated(
    surface: Surface, theta: Array, height: float, steps: Array, levels: int
) -> tuple[Derivatives | None, float]:
    """Derivatives from ever shorter differences, and their relative error."""
    inward, pattern = surface.inward(theta), stencil(len(theta))
    chart = Chart(surface, theta, np.arange(len(theta)))
    chart.straighten(inward != 0)
    # A short step on the log scale would be rounded, and needs no log scale anyway.
    short = _row_sizes(steps) < 1e-3
    steps = np.where(short, steps * chart.slope()[:, None], steps)
    chart.straighten(short[:, 0])
    steps = np.where(chart.curved[:, None], steps, representable(steps, theta, levels))
    sizes, h = _row_sizes(steps), 0.5 ** np.arange(levels)[:, None, None]

    middle = 2 * inward * np.abs(steps).sum(axis=1)
    around = chart.heights((h * (middle + pattern.multiples @ steps.T)).reshape(-1, len(theta)))
    level = chart.heights(h[:, 0] * middle)[:, None] if inward.any() else height
    gradients, curvatures = pattern.differences(around.reshape(levels, -1) - level)
    estimates = np.concatenate([gradients[:, None] / h, curvatures / h**2], axis=1)
    both, error = extrapolate(estimates, 1 if inward.any() else 2)
    gradient, curvature = both[0], both[1:]
    scale = _scale(gradient, curvature)
    if not error < scale:
        return None, math.inf
    try:  # The chain rule, from the chart's coordinates back to the parameters.
        along_axes = np.linalg.solve((steps / sizes).T, gradient) / sizes[:, 0]
    except np.linalg.LinAlgError:  # Rounding has left two steps alike.
        return None, math.inf
    straight = curvature + (steps.T * (chart.bend() * along_axes)) @ steps
    return Derivatives(gradient, straight, chart.slope()[:, None] * steps), error / scale


def _row_sizes(steps: Array) -> Array:
    return np.abs(steps).max(axis=1, keepdims=True, initial=1e-300)


def _scale(gradient: Array, curvature: Array) -> float:
    """What an error has to be small against: the weakest curvature, or a slope beside it."""
    if not np.isfinite(curvature).all():
        return math.nan
    weakest = np.abs(np.linalg.eigvalsh(curvature)).min()
    return float(max(weakest, 0.01 * np.abs(gradient).max())) or math.nan


def suitable_steps(surface: Surface, theta: Array, height: float) -> Array:
    """Principal steps in the chart for parameters off their bounds, and inward for the others."""
    chart, inward = Chart(surface, theta), surface.inward(theta)
    steps = np.zeros((len(theta), len(theta)))
    if len(chart.moving):
        steps[np.ix_(chart.moving, chart.moving)] = _round_off_ridges(chart, height)
    for j in np.flatnonzero(inward).tolist():

        def second_difference(t: float, j: int = j) -> float:
            one, two = surface.heights(along_axis(theta, j, theta[j] + inward[j] * np.r_[t, 2 * t]))
            return float(two - 2 * one + height)

        width = min(surface.high[j] - surface.low[j], 1e100)
        steps[j, j] = find_step(second_difference, probe_size(height) / 16, width / 256)
    return steps


def _round_off_ridges(chart: Chart, height: float) -> Array:
    steps, pattern = calibrate(chart, height, first_steps(chart)), stencil(len(chart.moving))
    for _ in range(6 if len(steps) > 1 else 0):
        curvature = pattern.differences(chart.heights(pattern.multiples @ steps.T) - height)[1]
        if not roundness(curvature) < 0.2:
            break
        steps = calibrate(chart, height, principal_steps(steps, *np.linalg.eigh(curvature), height))
    return steps


def small_difference(surface: Surface, one: Array, other: Array) -> float | None:
    """f(one) - f(other) for points so close that subtracting would leave only rounding.

    A polynomial is fitted to f along a much longer stretch of the line through them, and its
    change between the two has no cancellation. None if f is not smooth there.
    """
    if np.array_equal(one, other):
        return 0.0
    height, direction = surface(one), other - one

    def along(t: Array) -> Array:
        return surface.heights(one + t[:, None] * direction) - height

    def reach(ends: Array) -> float:
        return find_step(lambda t: np.abs(along(t * ends)).max(), 0.05, 1e15)

    for first in (-1, 0):  # On both sides of `one`, or if it is on an edge, on one.
        positions = np.linspace(first, 1, 13)
        longest = reach(positions[[0, -1]])
        for length in (longest, longest / 8, longest / 64):
            if length < 4 or not np.isfinite(rises := along(length * positions)).all():
                break
            powers = np.vander(positions, 9, increasing=True)
            coefficients = np.linalg.lstsq(powers, rises)[0]
            if np.abs(powers @ coefficients - rises).max() < 16 * EPS * (abs(height) + 10):
                return -float(coefficients[1:] @ length ** -np.arange(1.0, 9))
    return None
