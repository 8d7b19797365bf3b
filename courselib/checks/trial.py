"""A case with its right answer, and what happens when a function meets it."""

import warnings
from dataclasses import dataclass
from typing import Any

from courselib.checks.cases import Case, Function
from courselib.checks.expected import Raised, describe, expectation, matches
from courselib.checks.subject import Stopped


@dataclass(frozen=True)
class Trial:
    case: Case
    expected: Any

    @classmethod
    def of(cls, case: Case, reference: Function, rtol: float, atol: float) -> "Trial":
        """A ValueError from the reference means that the student's function must raise one."""
        try:
            with warnings.catch_warnings(action="ignore"):
                answer = case.run(reference)
        except ValueError:
            return cls(case, Raised(("ValueError",)))
        return cls(case, expectation(answer, rtol, atol))

    def attempt(self, function: Function) -> "TrialResult":
        try:
            with warnings.catch_warnings(action="ignore"):
                outcome = self.case.run(function)
        except (Exception, SystemExit, Stopped) as error:
            outcome = Raised.of(error)
        return TrialResult(self, outcome, matches(outcome, self.expected))


@dataclass(frozen=True)
class TrialResult:
    trial: Trial
    outcome: Any
    passed: bool

    def raised(self, kind: type[BaseException]) -> bool:
        return isinstance(self.outcome, Raised) and kind.__name__ in self.outcome.kinds

    def report(self, name: str) -> str:
        if self.raised(Stopped):
            got = f"nothing: {self.outcome.message}"
        elif self.outcome is None:
            got = "None (is a `return` missing?)"
        else:
            got = describe(self.outcome)
        lines = [
            self.trial.case.label(name),
            f"  expected  {describe(self.trial.expected)}",
            f"  got       {got}",
        ]
        return "\n".join(lines + [self.trial.case.hint] * bool(self.trial.case.hint))
