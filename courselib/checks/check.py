"""The check under a problem: public examples for the student, hidden aspects for the grade."""

import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from courselib.checks.cases import Case, Function, Variable
from courselib.checks.criteria import Options
from courselib.checks.expected import centre, form_of
from courselib.checks.extremes import extremes_first
from courselib.checks.feedback.kernel import graded_functions, lend_names
from courselib.checks.feedback.known import Symptoms
from courselib.checks.feedback.notebook import run_in_notebook
from courselib.checks.key import KEYS, from_literal, unpack_key
from courselib.checks.labelled import drawing
from courselib.checks.subject import Subject, replaced
from courselib.checks.trial import Trial, UnderTest

Draw = Callable[[np.random.Generator], Iterable[Case]]

# Whoever runs test cells outside the student's kernel puts a function of this name in their
# namespace, and `Check.score` hands the check over to it.
HOST = "__check_host__"

GRADED, SPARE = 0, 1  # the two streams of hidden cases


@dataclass(frozen=True)
class HiddenAspect:
    name: str
    points: float
    draw: Draw
    cases: int = 1


class Check:
    """The test of the function called `name`. docs/checks.md has worked examples."""

    is_function = True
    draws = False

    def __init__(
        self,
        name: str,
        *,
        rtol: float = 1e-9,
        atol: float = 0,
        ruled_out: Sequence[str] = (),
        returns: str | Sequence[str] = (),
        lecture: str = "",
    ) -> None:
        self.name = name
        self.rtol = rtol
        self.atol = atol
        self.ruled_out = tuple(ruled_out)
        self.returns = (returns,) if isinstance(returns, str) else tuple(returns)
        self.lecture = lecture
        self.public: list[Case] = []
        self.seed: int | None = None
        self.aspects: list[HiddenAspect] = []
        self._reference: Function | None = None
        self._spares: dict[str, list[Case | Trial]] = {}
        self._namespace = _callers_namespace()
        self._as_defined: dict[str, Any] = {}
        self._give_back = None if HOST in self._namespace else lend_names(self._namespace)

    @staticmethod
    def plot(name: str, **options: Any) -> "Check":
        """The test of a function that draws. It is judged by the plot's data and labels."""
        check = Check(name, **options)
        check.draws = True
        return check

    @staticmethod
    def variable(name: str, **options: Any) -> "VariableCheck":
        """The test of a variable that holds numbers, a Series, a DataFrame or a plot."""
        return VariableCheck(name, None, **options)

    @staticmethod
    def choice(name: str, options: Iterable[Any], lecture: str = "") -> "VariableCheck":
        """The test of a variable that holds one of the options."""
        return VariableCheck(name, Options(tuple(map(str, options)), False), lecture=lecture)

    @staticmethod
    def select_all(name: str, options: Iterable[Any], lecture: str = "") -> "VariableCheck":
        """The test of a variable that lists all the true options, and no others."""
        return VariableCheck(name, Options(tuple(map(str, options)), True), lecture=lecture)

    def examples(self, *cases: Case) -> None:
        """Add public examples. They carry no points, but full marks need them all."""
        self.public += cases

    def reference(self, function: Function) -> Function:
        """Decorate the right answer. It takes the same arguments as the student's function."""
        self._reference = drawing(function) if self.draws else function
        return function

    def aspect(self, name: str, *, points: float, cases: int = 1) -> Callable[[Draw], Draw]:
        """Decorate a generator of hidden cases. Passing all of them earns the points.

        The generator is run again and again, until it has given at least `cases`.
        """

        def register(draw: Draw) -> Draw:
            self.aspects.append(HiddenAspect(name, float(points), draw, cases))
            return draw

        return register

    def score(self) -> float | None:
        """Run the check. With hidden aspects, the result is the points that nbgrader reads."""
        if host := self._namespace.get(HOST):
            return host(self)
        return run_in_notebook(self, self._namespace, self._give_back)

    @property
    def points(self) -> float:
        return float(sum(aspect.points for aspect in self.aspects))

    @property
    def is_ready(self) -> bool:
        """Whether it knows the right answers to its examples."""
        return bool(self._reference or self.key)

    @property
    def graded_functions(self) -> set[str]:
        """The names of all that its notebook asks for."""
        return graded_functions(self._namespace)

    @cached_property
    def key(self) -> dict[str, Any] | None:
        """Written into the release by `course build`. Notebooks of format 1 assign to this."""
        packed = self._namespace.get(KEYS)
        return unpack_key(packed, self.name) if packed and not self._reference else None

    @cached_property
    def public_trials(self) -> list[Trial]:
        if self.key is None:
            return [self._trial(case) for case in self.public]
        pairs = zip(self.public, self.key["expected"], strict=False)
        return [Trial(case, from_literal(literal, case)) for case, literal in pairs]

    @cached_property
    def symptoms(self) -> list[Symptoms]:
        recorded = (self.key or {}).get("mistakes", ())
        return [Symptoms.from_literal(item, self.public) for item in recorded]

    @cached_property
    def graded_trials(self) -> dict[str, list[Trial]]:
        return {
            name: [self._trial(case) for draw in draws for case in draw]
            for name, draws in self._graded_draws.items()
        }

    @cached_property
    def telling_trials(self) -> dict[str, list[Trial]]:
        """The same trials, with the most extreme of each aspect straight after its first draw."""
        trials = self.graded_trials
        return {name: extremes_first(trials[name], n) for name, n in self.first_draws.items()}

    @cached_property
    def first_draws(self) -> dict[str, int]:
        """How many cases of each aspect come from the first run of its generator."""
        return {name: len(draws[0]) for name, draws in self._graded_draws.items()}

    def prepare(self) -> None:
        """Work out the right answers now, while the cell's names still mean what it meant."""
        _ = self.public_trials, self.graded_trials
        self._as_defined = dict(self._namespace)

    def spare_trials(self, name: str) -> Iterator[Trial]:
        """Cases of an aspect that are not graded, and so may be shown. The shortest is first.

        The first one usually shows the fault, so each is worked out only when it is asked for.
        """
        if name not in self._spares:
            aspect = next(aspect for aspect in self.aspects if aspect.name == name)
            with replaced(self._namespace, self._as_defined):
                drawn = {c.label(""): c for draw in self._draws(aspect, SPARE) for c in draw}
            labels = sorted(drawn.keys() - self._graded_labels, key=lambda text: (len(text), text))
            self._spares[name] = [drawn[label] for label in labels]
        spares = self._spares[name]
        for place, spare in enumerate(spares):
            if isinstance(spare, Case):
                with replaced(self._namespace, self._as_defined):
                    spares[place] = spare = self._trial(spare)
            yield spare

    def under_test(self, subject: Subject) -> UnderTest:
        return UnderTest(subject, self.name, self.ruled_out, self.draws)

    def stand_in(self) -> Function:
        """A right version of the function, for later problems that build on a wrong one."""
        reference = self._need_reference()
        return lambda *args, **kwargs: centre(reference(*args, **kwargs))

    @cached_property
    def _graded_draws(self) -> dict[str, list[list[Case]]]:
        return {aspect.name: self._draws(aspect, GRADED) for aspect in self.aspects}

    @cached_property
    def _graded_labels(self) -> set[str]:
        return {trial.case.label("") for each in self.graded_trials.values() for trial in each}

    def _draws(self, aspect: HiddenAspect, stream: int) -> list[list[Case]]:
        if self.seed is None:
            raise RuntimeError(f"the check of {self.name} has hidden aspects but no `check.seed`")
        label = zlib.crc32(f"{self.name}/{aspect.name}".encode())
        rng = np.random.default_rng([self.seed, label, stream])
        draws: list[list[Case]] = []
        while not draws or sum(map(len, draws)) < aspect.cases:
            draws.append(list(aspect.draw(rng)))
            if not draws[-1]:
                raise RuntimeError(f"the aspect {aspect.name!r} of {self.name} yields no case")
        return draws

    def _trial(self, case: Case) -> Trial:
        return Trial.of(case, self._need_reference(), self.rtol, self.atol)

    def _need_reference(self) -> Function:
        if self._reference is None:
            raise RuntimeError(
                f"the check of {self.name} has neither a key nor a reference: "
                "release the assignment with `course build`"
            )
        return self._reference


class VariableCheck(Check):
    """The test of a variable. Its one example is the form of the answer, never the answer."""

    is_function = False

    def __init__(self, name: str, options: Options | None, **settings: Any) -> None:
        super().__init__(name, **settings)
        self.options = options
        self.public = [Variable()]
        self.seed = 0  # nothing is drawn

    def answer(self, value: Any, *, points: float | Mapping[Any, float]) -> None:
        """The right value, in the hidden part. `points` may give each item of it its own."""
        if self.options:
            if not self.options.accepts(value):
                raise ValueError(f"the answer to {self.name} must be {self.options}")
            value = replace(self.options, right=self.options.chosen(value))
        self._reference = lambda: value
        if not isinstance(points, Mapping):
            self.aspect("the answer", points=points)(lambda rng: [Variable()])
            return
        for part, share in points.items():
            cases = [Variable().part(part)]
            self.aspect(str(part), points=share)(lambda rng, cases=cases: cases)  # type: ignore[misc]

    @cached_property
    def public_trials(self) -> list[Trial]:
        if self.key is not None:
            return [Trial(Variable(), from_literal(self.key["expected"][0]))]
        return [Trial(Variable(), self.options or form_of(self._trial(Variable()).expected))]


def _callers_namespace() -> dict[str, Any]:
    frame = sys._getframe(1)
    while frame.f_globals is globals() and frame.f_back:
        frame = frame.f_back
    return frame.f_globals
