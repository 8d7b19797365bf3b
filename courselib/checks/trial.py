"""A case with its right answer, and what happens when a student's work meets it."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from typing import Any

from courselib.checks.cases import Call, Case, Function, Input, Probe, unpack
from courselib.checks.expected import Raised, describe, expectation, has_labels, matches
from courselib.checks.labelled import as_labelled
from courselib.checks.subject import (
    NEVER_AN_OUTCOME,
    Reply,
    Request,
    Stopped,
    Subject,
    read_variable,
    run_call,
    run_calls,
)

BATCH_SIZE = 100


@dataclass(frozen=True, eq=False)
class Trial:
    case: Case
    expected: Any
    most_calls: int = 0  # up to which its cost is measured

    @classmethod
    def of(cls, case: Case, reference: Function, rtol: float, atol: float) -> "Trial":
        """A ValueError from the reference means that the student's function must raise one."""
        try:
            with warnings.catch_warnings(action="ignore"):
                if isinstance(case, Call):
                    args, kwargs = unpack(case.packed)
                    answer = reference(*args, **kwargs)
                else:
                    answer = case.run(reference) if isinstance(case, Probe) else reference()
        except ValueError:
            return cls(case, Raised(("ValueError",)))
        if isinstance(case, Call) and case.watches_input:
            return cls(case, Input.KEPT)
        return cls(case, expectation(as_labelled(answer), rtol, atol, case.parts))

    @property
    def is_timed(self) -> bool:
        return isinstance(self.case, Probe) and self.case.timed

    @cached_property
    def by_label(self) -> bool:
        return has_labels(self.expected) or any(isinstance(p, str) for p in self.case.parts)

    @cached_property
    def request(self) -> tuple[Any, ...]:
        assert isinstance(self.case, Call)
        case = self.case
        return tuple(Request(case.packed, case.watches_input, self.by_label, self.most_calls))

    def attempt(self, function: Function) -> "TrialResult":
        """Try a function of this process."""
        try:
            if isinstance(self.case, Probe):
                return self.answered(self.case.run(function))
            return self.replied(run_call(function, Request(*self.request)))
        except NEVER_AN_OUTCOME:
            raise
        except BaseException as error:
            return self.answered(Raised.of(error))

    def replied(self, reply: Reply) -> "TrialResult":
        if reply.raised:
            return self.answered(Raised.reported(*reply.raised))
        if self.expected is Input.KEPT and (reply.changed_input or reply.answer is not None):
            outcome = Input.CHANGED if reply.changed_input else Input.KEPT
            return TrialResult(self, reply.answer, outcome, outcome is Input.KEPT, reply.calls)
        return self.answered(reply.answer, reply.calls)

    def answered(self, answer: Any, calls: int = 0) -> "TrialResult":
        try:
            outcome = self.case.judged(answer)
        except (TypeError, LookupError):  # it has no such part, so the whole of it is shown
            return TrialResult(self, answer, answer, self._raised_as_expected(answer))
        return TrialResult(self, answer, outcome, matches(outcome, self.expected), calls)

    def _raised_as_expected(self, answer: Any) -> bool:
        return isinstance(answer, Raised) and matches(answer, self.expected)


@dataclass(frozen=True, eq=False)
class TrialResult:
    trial: Trial
    answer: Any  # all that came back
    outcome: Any  # the part of it that is judged
    passed: bool
    calls: int = 0  # of Python functions, if the trial counts them

    def raised(self, kind: type[BaseException]) -> bool:
        return isinstance(self.outcome, Raised) and kind.__name__ in self.outcome.kinds

    def report(self, name: str) -> str:
        stopped = self.raised(Stopped)
        got = f"nothing: {self.outcome.message}" if stopped else describe(self.outcome)
        expected = describe(self.trial.expected)
        return f"{self.trial.case.label(name)}\n  expected  {expected}\n  got       {got}"


@dataclass(frozen=True)
class UnderTest:
    """The student's function or variable that one check is about."""

    subject: Subject
    name: str
    ruled_out: Sequence[str] = ()
    draws: bool = False

    def results(self, trials: Iterable[Trial], first: int = BATCH_SIZE) -> Iterator[TrialResult]:
        """Each trial's result in turn, until one is stopped: a hang is waited for only once.

        Calls cross to the student's process in batches, of which the first has `first` at most.
        """
        trials, size = iter(trials), first
        waiting: list[Trial] = []
        while waiting := waiting or list(islice(trials, size)):
            results = self._some_results(waiting)
            yield from results
            if results[-1].raised(Stopped):
                return
            waiting, size = waiting[len(results) :], min(8 * size, BATCH_SIZE)

    def _some_results(self, trials: Sequence[Trial]) -> list[TrialResult]:
        first = trials[0]
        calls = list(takewhile(lambda trial: isinstance(trial.case, Call), trials))
        try:
            if isinstance(first.case, Probe):
                return [first.attempt(self.subject.function(self.name, self.ruled_out))]
            if not calls:
                value = self.subject.apply(read_variable, self.name, first.by_label)
                return [first.answered(value)]
            requests = [trial.request for trial in calls]
            fields = self.subject.apply(run_calls, self.name, self.ruled_out, self.draws, requests)
            replies = map(Reply, *fields)
            return list(map(Trial.replied, calls, replies)) or [first.answered(None)]
        except NEVER_AN_OUTCOME:
            raise
        except Stopped as error:
            return [first.answered(Raised.of(error))]
        except BaseException as error:
            # The batch failed as a whole, as when its answers together are too large to send.
            if len(calls) > 1:
                return self._some_results(calls[:1])
            return [first.answered(Raised.of(error))]
