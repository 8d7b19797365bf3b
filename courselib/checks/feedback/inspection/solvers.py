"""Stands between a student's code and SciPy's optimisers, to tell a wrong formula from a search
that falls short, and to reject an edit of the formula without a whole search."""

import copy
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from courselib.checks.cases import Function
from courselib.checks.feedback.inspection.replay import Replay
from courselib.checks.feedback.inspection.sizes import OutOfSteps
from courselib.checks.feedback.inspection.source import Definition
from courselib.checks.feedback.items import items
from courselib.checks.subject import replaced
from courselib.checks.trial import TrialResult

_MINIMISERS = ("minimize", "minimize_scalar")
_ROOT_FINDERS = ("brentq", "bisect")
_signature = cache(inspect.signature)


@dataclass
class Problem:
    """One call of an optimiser."""

    name: str
    solver: Function
    arguments: inspect.BoundArguments
    part: Definition
    line: int
    result: Any = None
    value_at_spot: float = np.nan

    def solve(self) -> Any:
        self.result = self.solver(*self.arguments.args, **self.arguments.kwargs)
        return self.ending_at(self.solution)

    @property
    def solution(self) -> Any:
        return getattr(self.result, "x", self.result)

    def ending_at(self, x: Any) -> Any:
        """The result, had the search ended there."""
        if not hasattr(self.result, "x"):
            return x
        moved = copy.copy(self.result)
        moved.x = copy.copy(x)
        return moved

    def value(self, x: Any) -> float:
        """NaN where the function has none."""
        function, *_ = self.arguments.arguments.values()
        extra = self.arguments.arguments.get("args", ())
        with suppress(Exception):
            value = function(copy.copy(x), *(extra if isinstance(extra, tuple) else (extra,)))
            return np.asarray(value[0] if isinstance(value, tuple) else value, float).item()
        return np.nan

    def is_solved_at(self, x: Any, steps: np.ndarray) -> bool:
        moves = [np.reshape(move, np.shape(x)) for move in np.diag(steps)]
        if self.name in _ROOT_FINDERS:
            return self.value(x - moves[0]) * self.value(x + moves[0]) < 0
        lowest = self.value(x)
        return all(lowest < self.value(x + side * move) for move in moves for side in (1, -1))

    def repeats(self, other: "Problem") -> bool:
        """Whether it has the same settings and, at one point of no special kind, the same value."""
        return self.settings == other.settings and self.value(other.spot) == other.value_at_spot

    @cached_property
    def settings(self) -> str:
        given = (pair for pair in self.arguments.arguments.items() if pair[0] != "args")
        return repr(
            [
                (n, v.tolist() if isinstance(v, np.ndarray) else v)
                for n, v in given
                if not callable(v)
            ]
        )

    @cached_property
    def spot(self) -> Any:
        return self.solution * 1.0123 + 0.0123

    def is_kept_from(self, x: Any) -> bool:
        """Whether its bracket or its bounds are why it did not end there."""
        given = self.arguments.arguments
        if self.name in _ROOT_FINDERS:
            return bool((given["a"] - x) * (given["b"] - x) > 0)
        with suppress(TypeError, ValueError):
            bounds = np.array(given.get("bounds"), float).reshape(-1, 2)
            return bool(np.isclose(bounds.T, self.solution, rtol=1e-4, atol=0).any())
        return False


class Aim(NamedTuple):
    """Where the first search would have to end, for the answer to begin with the right numbers."""

    x: Any
    steps: np.ndarray  # a few times what the tolerance allows each of them


@dataclass
class Optimisers:
    """What they were asked on one failing example."""

    replay: Replay
    problems: list[Problem] = field(default_factory=list)
    aim: Aim | None = None
    _answer: Callable[[int, Problem], Any] | None = None
    _calls: int = 0

    @contextmanager
    def intercepted(self) -> Iterator[None]:
        # A module that nobody has imported is slow to load, and nobody's code can be using it.
        module = vars(sys.modules["scipy.optimize"]) if "scipy.optimize" in sys.modules else {}
        solvers = {name: module[name] for name in _MINIMISERS + _ROOT_FINDERS if name in module}
        ours = {id(solver): partial(self._call, solver) for solver in solvers.values()}
        names = self.replay.names
        with (
            replaced(module, {name: ours[id(solver)] for name, solver in solvers.items()}),
            replaced(names, {name: ours[id(v)] for name, v in names.items() if id(v) in ours}),
        ):
            yield

    @contextmanager
    def recording(self) -> Iterator[None]:
        def record(_: int, problem: Problem) -> Any:
            result = problem.solve()
            if not isinstance(result, tuple):
                self.problems.append(problem)
                problem.value_at_spot = problem.value(problem.spot)
            return result

        with self._answering(record):
            yield

    @contextmanager
    def screening(self) -> Iterator[None]:
        """On the same example, search only where that can give a new answer, and the right one."""

        def screen(number: int, problem: Problem) -> Any:
            for earlier in self.problems[number : number + 1]:
                if problem.repeats(earlier):
                    return earlier.ending_at(earlier.solution)
            if number == 0 and self.aim and not problem.is_solved_at(self.aim.x, self.aim.steps):
                raise OutOfSteps
            return problem.solve()

        with self._answering(screen):
            yield

    def take_aim(self, result: TrialResult, limit: int) -> Problem | None:
        """Return the first problem if its function is right, and its search alone is at fault."""
        if not self.problems or not (numbers := _leading(result, self.problems[0].solution)):
            return None
        first, (got, right, high) = self.problems[0], numbers
        x, is_right = np.ravel(first.solution), False
        # The answer is seldom more than the search's result or its exponential, in some unit.
        for to_x in (np.copy, np.log, lambda y: x + np.log(y / got), lambda y: x * y / got):
            aim = np.reshape(to_x(right), np.shape(first.solution))[()]
            steps = 3 * np.abs(to_x(high) - to_x(right))

            def arrive(number: int, problem: Problem, aim: Any = aim, steps: Any = steps) -> Any:
                nonlocal is_right
                if number:
                    return problem.solve()
                is_right = problem.is_solved_at(aim, steps) and not (
                    first.name in _MINIMISERS
                    and problem.value(first.solution) <= problem.value(aim)
                )
                return first.ending_at(aim)

            if np.all(steps > 0):
                with self._answering(arrive):
                    moved = self.replay.attempt(result.trial, limit)
                if (now := _leading(moved, x)) and np.all(abs(now[0] - right) <= high - right):
                    self.aim = Aim(aim, steps)
                    return first if is_right and moved.passed else None
        return None

    @contextmanager
    def _answering(self, answer: Callable[[int, Problem], Any]) -> Iterator[None]:
        self._answer, self._calls = answer, 0
        try:
            yield
        finally:
            self._answer = None

    def _call(self, solver: Function, /, *args: Any, **kwargs: Any) -> Any:
        caller = sys._getframe(1)
        answer, part = self._answer, self.replay.part_in(caller)
        if not part:
            return solver(*args, **kwargs)
        run = partial(self.replay.by_callbacks, solver)
        if not answer:
            return run(*args, **kwargs)
        arguments = _signature(solver).bind(*args, **kwargs)
        problem = Problem(solver.__name__, run, arguments, part, caller.f_lineno)
        self._answer, self._calls = None, self._calls + 1  # a search within it is left alone
        try:
            return answer(self._calls - 1, problem)
        finally:
            self._answer = answer


def _leading(result: TrialResult, x: Any) -> list[np.ndarray]:
    """The answer's first numbers, as many as `x` has: as given, right, and at their highest."""
    found = items(result)
    if any(item.numbers is None for item in found):
        return []
    each = [(item.numbers, item.expected.value, item.expected.high) for item in found]
    joined = [np.concatenate(part, axis=None)[: np.size(x)] for part in zip(*each, strict=True)]
    return joined if joined[0].size == np.size(x) else []
