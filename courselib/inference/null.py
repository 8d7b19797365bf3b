"""A null hypothesis: values for some parameters, or any equations in them."""

import ast
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from courselib.inference.estimation import Fit
from courselib.inference.inputs import Array, UndefinedError
from courselib.inference.likelihood import Likelihood
from courselib.inference.likelihood.estimate import (
    Cause,
    Estimate,
    Params,
    lows_and_highs,
    ordinary_points,
)
from courselib.inference.model import Model
from courselib.inference.numerical.batch import array
from courselib.inference.numerical.derivatives import decorrelated
from courselib.inference.numerical.differences import on_rows, slopes
from courselib.inference.numerical.surface import holding

Equations: TypeAlias = str | Callable[..., Any]
Hypothesis: TypeAlias = Params | Equations | Sequence[Equations]

FUNCTIONS = {"log": np.log, "exp": np.exp, "sqrt": np.sqrt}
OPERATORS = (ast.UAdd, ast.USub, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)


class Values:
    """H0: some parameters have the given values."""

    linear = True

    def __init__(self, model: Model, fixed: Params) -> None:
        self.model, self.fixed = model, model.check(fixed)
        self.df, self.tested = len(self.fixed), tuple(self.fixed)
        if not self.fixed:
            raise ValueError(
                f"The null is empty: give a value for one of {', '.join(model.names)}."
            )

    def gap(self, theta: Estimate) -> Array:
        """theta - theta_0."""
        return array([theta.minus(name, value) for name, value in self.fixed.items()])

    def changes(self, theta: Params, free: Sequence[str], directions: Array) -> Array:
        """How the gap changes along each column of `directions` in the free parameters."""
        return directions[[free.index(name) for name in self.fixed]]

    def argmax(self, likelihood: Likelihood, full: Estimate | None = None) -> Estimate:
        """The MLE under the null. The full model's, if it is known, is a place to start."""
        if full is None or self.model.start:
            return likelihood.argmax(self.fixed)
        return likelihood.argmax_from([full, *full.other_maxima[:4]], self.fixed, everywhere=True)


class Restriction:
    """H0: g(theta) = 0, for a function g with one value or several."""

    def __init__(self, model: Model, functions: list[Callable[..., Any]]) -> None:
        self.model = model
        self._functions = [(each, model.arguments_of(each)) for each in functions]
        self.tested = tuple(k for k in model.names if any(k in each for _, each in self._functions))
        # Points with no pattern to them, at which to learn the form of g.
        irregular = np.outer(np.arange(1, 4), np.arange(2.5, len(model.names) + 2) ** 0.5) % 1
        self._examples = ordinary_points(model.bounds, 0.1 + 0.8 * irregular)
        self.df = self._count_equations()
        self.values = on_rows(self._at, self.df)

    def gap(self, theta: Estimate) -> Array:
        """g(theta)."""
        with np.errstate(all="ignore"):
            gap = self.values(self.model.vector(theta)[None])[0]
        if not np.isfinite(gap).all():
            raise UndefinedError(f"The null's function has no finite value at {dict(theta)}.")
        return gap

    def changes(self, theta: Params, free: Sequence[str], directions: Array) -> Array:
        """How g changes along each column of `directions` in the free parameters."""
        point, positions = self.model.vector(theta), self.model.positions(free)
        if self.linear:
            return self.linear[0][:, positions] @ directions
        found = slopes(holding(self.values, point, positions), point[positions], directions)
        if found is None or not found.any(axis=1).all():
            raise UndefinedError(NO_SLOPE)
        _require_independent(found)
        return found

    def argmax(self, likelihood: Likelihood, full: Estimate | None = None) -> Estimate:
        """The MLE under the null, found from the full model's."""
        full = likelihood.argmax({}) if full is None else full
        full.refuse(Cause.UNBOUNDED, Cause.NOT_IDENTIFIED, Cause.IMPOSSIBLE)
        restricted = likelihood.argmax_subject_to(self, full)
        if not self.linear and restricted.loglik != -np.inf:
            self._require_crossing(restricted, full)
        return restricted

    def _require_crossing(self, theta: Params, full: Params) -> None:
        """Unless each equation changes sign here, in its own way, they are not `df` equations."""
        point, (low, high) = self.model.vector(theta), lows_and_highs(self.model.bounds)
        room = np.minimum(point - low, high - point)
        if room.all():
            size = np.abs(point) + np.abs(self.model.vector(full)) + 1e-100
            steps = np.diag(np.minimum(size, room))
            with np.errstate(all="ignore"):
                ahead, behind = (self.values(point + share * steps) for share in (1e-2, -1e-2))
            if (ahead * behind >= 0).all(axis=0).any():
                raise UndefinedError(NO_SLOPE)
            self.changes(theta, self.model.names, steps / 10)

    @cached_property
    def linear(self) -> tuple[Array, Array] | None:
        """A and b, if g(theta) = A @ theta - b."""
        k = len(self.model.names)
        trials = self._examples * [[1], [-1e3], [1e9]]
        trials = np.vstack([trials, trials[:2] * (-1) ** np.arange(k)])
        with np.errstate(all="ignore"):
            b = -self.values(np.zeros((1, k)))[0]
            # A long step, so that b takes no digits from A.
            length = 2.0 ** np.ceil(np.log2(np.abs(b).max() + 1) + 10)
            A = (self.values(length * np.eye(k)) + b).T / length
            misses = np.abs(self.values(trials) - (trials @ A.T - b))
            if not (misses <= 1e-12 * (np.abs(trials) @ np.abs(A.T) + np.abs(b))).all():
                return None
        _require_independent(A)
        return A, b

    def _at(self, point: Array) -> Array:
        return np.concatenate(self._results(point))

    def _results(self, point: Array) -> list[Array]:
        params = dict(zip(self.model.names, point, strict=True))
        return [np.ravel(g(**{k: params[k] for k in names})) for g, names in self._functions]

    @np.errstate(all="ignore")
    def _count_equations(self) -> int:
        for point in self._examples:
            with suppress(ValueError, ArithmeticError):
                results = self._results(point)
                break
        else:
            results = self._results(self._examples[0])  # To raise the function's own error.
        count = sum(map(len, results))
        if not count or any(each.dtype.kind not in "fi" for each in results):
            raise ValueError(
                "The null's function must return a number, or several, that the null says are "
                "zero: lambda a, b: a - b, not a == b."
            )
        if count > len(self.tested):
            raise ValueError(REDUNDANT)
        return count


Null: TypeAlias = Values | Restriction

NO_SLOPE = (
    "The null's function has no slope at the estimate, or a slope of zero. Write it so that it "
    "crosses zero: a - b, not (a - b) ** 2 or abs(a - b)."
)
REDUNDANT = (
    "The null's equations are not independent: one says nothing about the parameters, or follows "
    "from the others, or contradicts them. Leave it out."
)


def as_null(model: Model, null: Hypothesis) -> Null:
    """A dict of values; or equations as text, a function that the null says is zero, or a list."""
    if isinstance(null, Mapping):
        return Values(model, null)
    parts: Any = null if isinstance(null, list | tuple) else [null]
    if not parts or not all(isinstance(part, str) or callable(part) for part in parts):
        first = model.names[0]
        raise ValueError(
            f"Give the null as a dict, such as {{{first!r}: 1}}; as an equation, such as "
            f'"{first} = 1"; or as a function of the parameters that the null says is zero.'
        )
    functions = [_parse(model, part) if isinstance(part, str) else part for part in parts]
    restriction = Restriction(model, functions)
    if restriction.linear and (np.count_nonzero(restriction.linear[0], axis=1) == 1).all():
        A, b = restriction.linear
        names = [model.names[j] for j in A.nonzero()[1]]
        return Values(model, dict(zip(names, b / A.sum(axis=1) + 0.0, strict=True)))
    return restriction


def gap_and_covariance(null: Null, fit: Fit) -> tuple[Array, Array]:
    """theta_hat - theta_0 and its covariance V, in units in which V is safe to invert."""
    root = fit.cov_root_of(partial(null.changes, fit.estimate, fit.free))
    return decorrelated(null.gap(fit.estimate), root)


def _require_independent(rows: Array) -> None:
    scaled = rows / np.abs(rows).max(axis=0, initial=1e-300)
    scaled /= np.abs(scaled).max(axis=1, keepdims=True, initial=1e-300)
    if np.linalg.matrix_rank(scaled, tol=1e-9) < len(rows):
        raise ValueError(REDUNDANT)


def _parse(model: Model, text: str) -> Callable[..., Any]:
    """Equations such as "b1 = b2 = 0, b3 = 2 * b4", as left side minus right side."""
    help_ = (
        f"The null {text!r} must be equations in {', '.join(model.names)}, made with + - * / ** "
        f"and {', '.join(FUNCTIONS)}. For anything else pass a function."
    )
    differences: list[ast.expr] = []
    for equation in text.replace("==", "=").split(","):
        try:
            sides = [ast.parse(side.strip(), mode="eval").body for side in equation.split("=")]
        except SyntaxError:
            raise ValueError(help_) from None
        nodes = [node for side in sides for node in ast.walk(side)]
        if len(sides) < 2 or not all(map(_is_arithmetic, nodes)):
            raise ValueError(help_)
        differences += [ast.BinOp(side, ast.Sub(), sides[-1]) for side in sides[:-1]]
    body = ast.Tuple(differences, ast.Load())
    names = {node.id for node in ast.walk(body) if isinstance(node, ast.Name)}
    names -= FUNCTIONS.keys() - model.names
    model.require_names(dict.fromkeys(names))
    return eval(
        f"lambda {', '.join(names)}: {ast.unparse(body)}", {"__builtins__": {}, **FUNCTIONS}
    )


def _is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):  # Python reads 2(a + b) as a call.
        return ast.unparse(node.func) in FUNCTIONS
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | float)
    return isinstance(node, (ast.BinOp, ast.UnaryOp, ast.Name, ast.Load, *OPERATORS))
