"""The check under a problem: public examples for the student, hidden aspects for the grade."""

import sys
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from courselib.checks.cases import Case, Function
from courselib.checks.diagnosis import Symptoms
from courselib.checks.expected import centre, from_literal
from courselib.checks.notebook import run_in_notebook
from courselib.checks.trial import Trial

Draw = Callable[[np.random.Generator], Iterable[Case]]

# Whoever runs test cells outside the student's kernel puts a function of this name in their
# namespace, and `Check.score` hands the check over to it.
HOST = "__check_host__"


@dataclass(frozen=True)
class HiddenAspect:
    name: str
    points: float
    draw: Draw


class Check:
    """The test of the function called `name`. docs/assignments.md has a worked example."""

    def __init__(
        self, name: str, *, rtol: float = 1e-9, atol: float = 0, ruled_out: Sequence[str] = ()
    ) -> None:
        self.name = name
        self.rtol = rtol
        self.atol = atol
        self.ruled_out = tuple(ruled_out)
        self.public: list[Case] = []
        self.key: dict[str, Any] | None = None  # written into the release by `course build`
        self.seed: int | None = None
        self.aspects: list[HiddenAspect] = []
        self._reference: Function | None = None
        self._namespace = sys._getframe(1).f_globals

    def examples(self, *cases: Case) -> None:
        """Add public examples. They carry no points."""
        self.public += cases

    def reference(self, function: Function) -> Function:
        """Decorate the right answer. It takes the same arguments as the student's function."""
        self._reference = function
        return function

    def aspect(self, name: str, *, points: float) -> Callable[[Draw], Draw]:
        """Decorate a generator of hidden cases. Passing all of them earns the points."""

        def register(draw: Draw) -> Draw:
            self.aspects.append(HiddenAspect(name, float(points), draw))
            return draw

        return register

    def score(self) -> float | None:
        """Run the check. With hidden aspects, the result is the points that nbgrader reads."""
        host = self._namespace.get(HOST)
        return host(self) if host else run_in_notebook(self, self._namespace)

    @cached_property
    def public_trials(self) -> list[Trial]:
        if self.key is None:
            return [self._trial(case) for case in self.public]
        return list(map(Trial, self.public, map(from_literal, self.key["expected"])))

    @cached_property
    def symptoms(self) -> list[Symptoms]:
        return [Symptoms.from_literal(item) for item in (self.key or {}).get("mistakes", ())]

    @cached_property
    def graded_trials(self) -> dict[str, list[Trial]]:
        return {aspect.name: self._drawn(aspect, stream=0) for aspect in self.aspects}

    @cached_property
    def spare_trials(self) -> dict[str, list[Trial]]:
        """Cases of each aspect that are not graded, and so may be shown. The shortest is first."""
        trials = (trial for trials in self.graded_trials.values() for trial in trials)
        graded = {trial.case.label("") for trial in trials}
        spares = {}
        for aspect in self.aspects:
            drawn = [t for t in self._drawn(aspect, stream=1) if t.case.label("") not in graded]
            spares[aspect.name] = sorted(drawn, key=lambda trial: len(trial.case.label("")))
        return spares

    def stand_in(self) -> Function:
        """A right version of the function, for later problems that build on a wrong one."""
        reference = self._need_reference()
        return lambda *args, **kwargs: centre(reference(*args, **kwargs))

    def _drawn(self, aspect: HiddenAspect, stream: int) -> list[Trial]:
        if self.seed is None:
            raise RuntimeError(f"the check of {self.name} has hidden aspects but no `check.seed`")
        label = zlib.crc32(f"{self.name}/{aspect.name}".encode())
        cases = list(aspect.draw(np.random.default_rng([self.seed, label, stream])))
        if not cases:
            raise RuntimeError(f"the aspect {aspect.name!r} of {self.name} yields no case")
        return list(map(self._trial, cases))

    def _trial(self, case: Case) -> Trial:
        return Trial.of(case, self._need_reference(), self.rtol, self.atol)

    def _need_reference(self) -> Function:
        if self._reference is None:
            raise RuntimeError(
                f"the check of {self.name} has neither a key nor a reference: "
                "release the assignment with `course build`"
            )
        return self._reference
