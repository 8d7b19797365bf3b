"""Awards a check's points: each aspect on its hidden cases, and full marks on the examples too."""

from __future__ import annotations

import math
import time
from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from courselib.checks.cases import Call, Input
from courselib.checks.expected import Raised
from courselib.checks.rules import REFERENCE, RuledOut, explain
from courselib.checks.subject import Subject
from courselib.checks.trial import Trial, TrialResult, UnderTest
from courselib.checks.values import as_numbers, show
from courselib.checks.verdict import Aspect, Verdict

if TYPE_CHECKING:
    from courselib.checks.check import Check

# A numerical search costs fifty times what a formula does, and would take most of the time to
# grade a class. So code that runs this many Python functions a call meets a share of the cases,
# the most extreme.
COSTLY_CALLS = 600
COSTLY_SHARE = 1 / 4
# Past this, an aspect is judged on its first draw alone. So slow code that is right does not run
# into the limit on a problem's time merely because there are many cases.
FURTHER_CASES_SECONDS = 15

FOLLOWED_THROUGH = (
    "This builds on an earlier function that has a fault. It was graded with a right one in its "
    "place, so that the fault costs you points only once."
)
CONSTANT = "It gives no answer that depends on the data, and so earns no points."


def award(check: Check, subject: Subject, wrong_so_far: dict[str, Check]) -> Verdict:
    """`wrong_so_far` has the earlier checks that lost points, and this one may join it.

    No text of the verdict depends on what the function gave for a hidden case.
    """
    wrong_so_far.pop(check.name, None)
    verdict = _verdict(check, subject, set())
    if verdict.earned < check.points and wrong_so_far and check.is_function:
        with subject.replacing({name: c.stand_in() for name, c in wrong_so_far.items()}):
            helped = _verdict(check, subject, {a.name for a in verdict.aspects if a.passed})
        if helped.earned > verdict.earned:
            verdict = Verdict(
                helped.aspects, messages=(FOLLOWED_THROUGH,), deduction=helped.deduction
            )
    if verdict.earned < check.points and check.is_function:
        wrong_so_far[check.name] = check
    return verdict


def _verdict(check: Check, subject: Subject, already: set[str]) -> Verdict:
    try:
        return _Scoring(check, check.under_test(subject)).verdict(already)
    except RuledOut as error:
        # The student's process names the rule, so only a name that the check knows is repeated.
        rule = error if str(error) in check.ruled_out else RuledOut(REFERENCE)
        lost = tuple(Aspect(a.name, a.points, False) for a in check.aspects)
        return Verdict(lost, messages=(explain(rule),))


class _Scoring:
    def __init__(self, check: Check, work: UnderTest) -> None:
        self.check, self.work = check, work
        self.seen: list[TrialResult] = []
        self.deadline = time.monotonic() + FURTHER_CASES_SECONDS

    def verdict(self, already: set[str]) -> Verdict:
        check, trials = self.check, self.check.graded_trials
        first = {name: trials[name][:size] for name, size in check.first_draws.items()}
        passed = {name for name in trials if name in already or self._passes(first[name])}
        examples = _counting_one([t for t in check.public_trials if not t.is_timed])
        passes_examples = len(passed) < len(trials) or self._passes(examples, if_time=True)
        further = [n for n in trials if n in passed - already and len(trials[n]) > len(first[n])]
        share = 1.0
        if further and self._is_costly(examples):
            share, trials = COSTLY_SHARE, check.telling_trials
        # Every aspect has been tried under the rules by now, and watching them slows the code.
        self.work = replace(self.work, ruled_out=())
        for name in further:
            count = math.ceil(share * len(trials[name]))
            if not self._passes(trials[name][len(first[name]) : count], if_time=True):
                passed.remove(name)
        constant = check.is_function and 0 < len(passed) < len(trials) and self._is_constant(passed)
        aspects = tuple(
            Aspect(a.name, a.points, False, CONSTANT)
            if constant
            else Aspect(a.name, a.points, a.name in passed)
            for a in check.aspects
        )
        if len(passed) < len(trials) or passes_examples:
            return Verdict(aspects)
        # An example belongs to no aspect, so it costs the least that a hidden case could have.
        return Verdict(aspects, deduction=min((a.points for a in aspects if a.points), default=0))

    def _passes(self, trials: Iterable[Trial], if_time: bool = False) -> bool:
        if if_time and time.monotonic() > self.deadline:
            return True
        for result in self.work.results(trials):
            self.seen.append(result)
            if not result.passed:
                return False
            if if_time and time.monotonic() > self.deadline:
                break
        return True

    def _is_costly(self, examples: list[Trial]) -> bool:
        answered = [r.trial for r in self.seen if r.passed and _is_answered_call(r.trial)]
        if not answered or self.check.draws:
            return self.check.draws
        counting = (t for t in _counting_one([*examples, *answered]) if t.most_calls)
        results = chain(self.seen, self.work.results(counting))  # it may have been run already
        calls = next(result.calls for result in results if result.trial.most_calls)
        return isinstance(calls, int) and calls >= COSTLY_CALLS

    def _is_constant(self, passed: set[str]) -> bool:
        """A constant is right on some edge case by luck, and it does leave its input alone.

        Where that is all it earns, so is an answer like `np.zeros(len(x))` a constant.
        """
        trials = self.check.graded_trials
        only_input = all(t.expected is Input.KEPT for name in passed for t in trials[name])
        tried = {result.trial for result in self.seen}
        others = (trial for trial in chain(*trials.values()) if trial not in tried)
        answers: set[Hashable] = set()
        for result in chain(self.seen, self.work.results(others, first=4)):
            if isinstance(result.answer, Raised):
                continue
            if not only_input:
                answers.add(show(result.answer, 15))
            elif _is_answered_call(result.trial):
                answers.add(_without_sizes(result.answer))
            if len(answers) > 1:
                return False
        return True


def _counting_one(trials: list[Trial]) -> list[Trial]:
    """The first that asks for an answer is made to measure the code's cost as well."""
    first = next(filter(_is_answered_call, trials), None)
    return [replace(t, most_calls=COSTLY_CALLS) if t is first else t for t in trials]


def _is_answered_call(trial: Trial) -> bool:
    return isinstance(trial.case, Call) and not isinstance(trial.expected, Raised)


def _without_sizes(answer: Any) -> Hashable:
    """What tells answers apart, where an array that only repeats a number is that number."""
    if isinstance(answer, tuple):
        return tuple(map(_without_sizes, answer))
    if (numbers := as_numbers(answer)) is None:
        return show(answer, 15)
    values = np.unique(numbers + 0.0)  # adding 0 turns -0 into 0
    return (values if len(values) == 1 else numbers).tobytes()
