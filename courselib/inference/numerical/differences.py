"""Derivatives by finite differences, with steps sized and turned to suit the function."""

import math
from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from ..inputs import Array, UndefinedError
from .derivatives import Derivatives
from .surface import Chart, Surface, find_step, with_entry

Function = Callable[[Array], float]

LONGEST_LOG_STEP = 0.02


def probe_size(height: float) -> float:
    """The second difference to aim for: a hundredth of a standard error, well above rounding."""
    return max(1e-4, 1e-10 * abs(height))


def remembering(function: Function) -> Function:
    """The same function, evaluated once at each point."""
    known = cache(lambda *u: function(np.array(u)))
    return lambda u: known(*u.tolist())


def first_steps(chart: Chart) -> Array:
    """A guess along each axis, for `calibrate` to correct."""
    linear = 1e-3 * np.maximum(np.abs(chart.theta[chart.moving]), 1e-3)
    return np.diag(np.where(chart.curved, 1e-3, linear))


def calibrate(f: Function, chart: Chart, height: float, steps: Array) -> Array:
    """Stretch each column of `steps` until f curves measurably along it."""

    def stretched(step: Array) -> Array:
        def second_difference(t: float) -> float:
            return f(t * step) + f(-t * step) - 2 * height

        longest = min(LONGEST_LOG_STEP / chart.reach(step), 1e100 / np.abs(step).max())
        return find_step(second_difference, probe_size(height), longest) * step

    return np.column_stack([stretched(step) for step in steps.T])


def central_differences(f: Function, height: float, steps: Array) -> tuple[Array, Array]:
    """The gradient and minus the Hessian of f at 0, along the columns of `steps`."""
    ahead, behind = (np.array([f(sign * step) for step in steps.T]) for sign in (1, -1))
    falls = (height - ahead) + (height - behind)
    curvature = np.diag(falls)
    for i, j in combinations(range(len(falls)), 2):
        both = steps[:, i] + steps[:, j]
        fall = (height - f(both)) + (height - f(-both))
        curvature[i, j] = curvature[j, i] = (fall - falls[i] - falls[j]) / 2
    return (ahead - behind) / 2, curvature


def principal_steps(steps: Array, curvature: Array, height: float) -> Array:
    """Steps along the curvature's own axes, so that a narrow ridge becomes a round hill."""
    values, axes = np.linalg.eigh(curvature / probe_size(height))
    return steps @ axes / np.sqrt(np.maximum(np.abs(values), 1e-6))


def extrapolate(estimate: Callable[[float], Array], order: int, levels: int) -> tuple[Array, float]:
    """The limit of estimate(h) as h -> 0, and its error (Richardson's method).

    The error of estimate(h) must be a power series in h ** order.
    """
    previous = [estimate(1.0)]
    best, error = previous[0], math.inf
    for level in range(1, levels):
        row = [estimate(0.5**level)]
        for j, coarser in enumerate(previous, start=1):
            row.append(row[-1] + (row[-1] - coarser) / (2 ** (order * j) - 1))
            change = float(np.abs(row[-1] - coarser).max())
            if change < error:
                best, error = row[-1], change
        previous = row
    return best, error


def representable(steps: Array, theta: Array, levels: int) -> Array:
    """Steps that can be halved `levels` times and still be added to theta with no rounding."""
    grain = np.spacing(np.abs(theta) + 2 * np.abs(steps).sum(axis=1))[:, None] * 2 ** (levels - 1)
    return np.round(steps / grain) * grain


def slopes(g: Callable[[Array], Any], theta: Array, directions: Array) -> Array | None:
    """The derivative of g, or of each of its values, along each column of `directions`.

    None if it has none, or they are all zero.
    """
    units = np.abs(directions).max(axis=1, keepdims=True, initial=0)
    for length in (1e-1, 1e-3, 1e-5):
        steps = representable(length * directions, theta, levels=5)

        def estimate(h: float, steps: Array = steps) -> Any:
            return np.array([g(theta + h * s) - g(theta - h * s) for s in steps.T]).T / (2 * h)

        try:
            with np.errstate(all="ignore"):
                found, error = extrapolate(estimate, order=2, levels=5)
            if error < 1e-5 * np.abs(found).max():
                return found @ np.linalg.solve(steps / units, directions / units)
        except (ValueError, ArithmeticError):  # The step left the function's domain.
            continue
    return None


def differentiate(surface: Surface, theta: Array) -> Derivatives:
    """The score and observed information at theta, from one side if it is on a bound."""
    steps, one_sided = (
        _suitable_steps(surface, theta, surface(theta)),
        surface.on_bound(theta).any(),
    )
    attempts = [_extrapolated(surface, theta, 16 * steps, 8 if one_sided else 5)]
    if 1e-7 < attempts[0][1] < 0.1 and not one_sided:  # Longer steps rise further above noise.
        attempts.append(_extrapolated(surface, theta, 512 * steps, 8))
    derivatives, error = min(attempts, key=lambda attempt: attempt[1])
    if derivatives is None or error > 1e-4:
        raise UndefinedError(
            "The log-likelihood has no measurable curvature here: it has a corner or an edge, is "
            "flat in some direction, or is too noisy. Use lr_test or profile_interval."
        )
    return derivatives


def _extrapolated(
    surface: Surface, theta: Array, steps: Array, levels: int
) -> tuple[Derivatives | None, float]:
    """Derivatives from ever shorter differences, and their relative error."""
    height, inward = surface(theta), surface.inward(theta)
    chart = Chart(surface, theta, np.arange(len(theta)))
    chart.straighten(inward != 0)
    # A short step on the log scale would be rounded, and needs no log scale anyway.
    short = _row_sizes(steps) < 1e-3
    steps = np.where(short, steps * chart.slope()[:, None], steps)
    chart.straighten(short[:, 0])
    steps = np.where(chart.curved[:, None], steps, representable(steps, theta, levels))
    sizes = _row_sizes(steps)

    def estimate(h: float) -> Array:
        middle = h * inward * np.abs(steps).sum(axis=1)
        level = chart(middle) if inward.any() else height
        gradient, curvature = central_differences(lambda u: chart(middle + u), level, h * steps)
        return np.vstack([gradient / h, curvature / h**2])

    both, error = extrapolate(estimate, 1 if inward.any() else 2, levels)
    gradient, curvature = both[0], both[1:]
    if not (np.linalg.det(steps / sizes) and error < _scale(gradient, curvature)):
        return None, math.inf
    # The chain rule, from the chart's coordinates back to the parameters.
    along_axes = np.linalg.solve((steps / sizes).T, gradient) / sizes[:, 0]
    straight = curvature + (steps.T * (chart.bend() * along_axes)) @ steps
    derivatives = Derivatives(gradient, straight, chart.slope()[:, None] * steps)
    return derivatives, error / _scale(gradient, curvature)


def _row_sizes(steps: Array) -> Array:
    return np.maximum(np.abs(steps).max(axis=1, keepdims=True), 1e-300)


def _scale(gradient: Array, curvature: Array) -> float:
    """What an error has to be small against: the weakest curvature, or a slope beside it."""
    if not np.isfinite(curvature).all():
        return math.nan
    weakest = np.abs(np.linalg.eigvalsh(curvature)).min()
    return float(max(weakest, 0.01 * np.abs(gradient).max())) or math.nan


def _suitable_steps(surface: Surface, theta: Array, height: float) -> Array:
    """Principal steps for the parameters off their bounds, and inward steps for the others."""
    chart, inward = Chart(surface, theta), surface.inward(theta)
    steps = np.zeros((len(theta), len(theta)))
    if len(chart.moving):
        steps[np.ix_(chart.moving, chart.moving)] = _round_off_ridges(chart, height)
    for j in np.flatnonzero(inward).tolist():

        def second_difference(t: float, j: int = j) -> float:
            one, two = (surface(with_entry(theta, j, theta[j] + k * t * inward[j])) for k in (1, 2))
            return two - 2 * one + height

        width = min(surface.high[j] - surface.low[j], 1e100)
        steps[j, j] = find_step(second_difference, probe_size(height) / 16, width / 256)
    return steps


def _round_off_ridges(chart: Chart, height: float) -> Array:
    f = remembering(chart)
    steps = calibrate(f, chart, height, first_steps(chart))
    for _ in range(6):
        curvature = central_differences(f, height, steps)[1]
        scales = np.sqrt(np.abs(np.diag(curvature)))
        correlation = curvature / np.outer(scales, scales)
        if not np.isfinite(correlation).all() or min(abs(np.linalg.eigvalsh(correlation))) > 0.2:
            break
        steps = calibrate(f, chart, height, principal_steps(steps, curvature, height))
    return steps
