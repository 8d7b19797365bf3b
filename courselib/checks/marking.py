"""Runs a check on someone's function: hidden aspects for points, public examples for words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from courselib.checks.diagnosis import Symptoms, diagnose
from courselib.checks.rules import REFERENCE, RuledOut, explain
from courselib.checks.subject import Stopped, Subject
from courselib.checks.trial import Trial, TrialResult
from courselib.checks.values import show
from courselib.checks.verdict import Aspect, Verdict

if TYPE_CHECKING:
    from courselib.checks.cases import Function
    from courselib.checks.check import Check

FOLLOWED_THROUGH = (
    "This builds on an earlier function that has a fault. It was marked with a right one in its "
    "place, so that the fault costs you points only once."
)


def mark(check: Check, subject: Subject, wrong_so_far: dict[str, Check]) -> Verdict:
    """Award each aspect. `wrong_so_far` has the earlier checks that lost points; this may join it.

    The messages never depend on what the function gave for a hidden case.
    """
    wrong_so_far.pop(check.name, None)
    passed, messages = _passed_aspects(check, subject, already=set())
    if len(passed) < len(check.aspects) and wrong_so_far:
        with subject.replacing({name: c.stand_in() for name, c in wrong_so_far.items()}):
            helped, _ = _passed_aspects(check, subject, already=passed)
        if helped > passed:
            passed, messages = helped, (FOLLOWED_THROUGH,)
    if len(passed) < len(check.aspects):
        wrong_so_far[check.name] = check
    aspects = tuple(Aspect(a.name, a.points, a.name in passed) for a in check.aspects)
    return Verdict(aspects, messages=messages)


def _passed_aspects(
    check: Check, subject: Subject, already: set[str]
) -> tuple[set[str], tuple[str, ...]]:
    function = subject.function(check.name, check.ruled_out)
    trials = check.graded_trials
    try:
        passed = {
            n for n in trials if n in already or _until_failure(function, trials[n])[-1].passed
        }
        if already < passed < trials.keys() and _is_constant(function, trials):
            return set(), ()
    except RuledOut as error:
        # The student's process names the rule, so only a name that the check knows is repeated.
        known = str(error) in check.ruled_out
        return set(), (explain(error if known else RuledOut(REFERENCE)),)
    return passed, ()


def _is_constant(function: Function, trials: Mapping[str, Sequence[Trial]]) -> bool:
    """A constant is right on some edge case by luck, and it does leave its input alone."""
    answers = set()

    def recording(*args: Any, **kwargs: Any) -> Any:
        answer = function(*args, **kwargs)
        answers.add(show(answer, 15))
        return answer

    for trial in chain(*trials.values()):
        if trial.attempt(recording).raised(Stopped) or len(answers) > 1:
            return False
    return True


def _until_failure(function: Function, trials: Sequence[Trial]) -> list[TrialResult]:
    attempts = []
    for trial in trials:
        attempts.append(trial.attempt(function))
        if not attempts[-1].passed:
            break
    return attempts


def try_examples(check: Check, function: Function) -> list[TrialResult]:
    """Try every public example, but wait for a hang only once."""
    attempts: list[TrialResult] = []
    for trial in check.public_trials:
        stopped = attempts and attempts[-1].raised(Stopped)
        attempts.append(attempts[-1] if stopped else trial.attempt(function))
    return attempts


def review(
    check: Check, subject: Subject, known: Sequence[Symptoms], spares: Sequence[Trial] = ()
) -> Verdict:
    """Say what is wrong, from the examples or else from `spares`. No message means no fault."""
    function = subject.function(check.name, check.ruled_out)
    try:
        attempts = try_examples(check, function)
        failures = [attempt for attempt in attempts if not attempt.passed]
        if spares and not failures:
            failures = [a for a in _until_failure(function, spares) if not a.passed]
    except RuledOut as error:
        return Verdict(messages=(explain(error),))
    if not failures:
        return Verdict()
    if all(attempt.raised(NotImplementedError) for attempt in attempts):
        return Verdict(messages=(f"{check.name} is not written yet.",), attempted=False)
    first = failures[0]
    if first.raised(NameError) and first.outcome.message == f"name {check.name!r} is not defined":
        missing = f"{check.name} is not defined: keep its name, and see that its cell runs."
        return Verdict(messages=(missing,))
    named = diagnose(attempts, known)
    return Verdict(mistakes=(named,) if named else (), messages=(first.report(check.name),))
