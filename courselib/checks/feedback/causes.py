"""Chooses the likely causes of a function's failures, from the surest kind to the most general."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from courselib.checks.cases import Call, Input, Probe
from courselib.checks.expected import Near, Raised, describe
from courselib.checks.feedback import form, relations, tails
from courselib.checks.feedback.inspection import experiments
from courselib.checks.feedback.inspection.search import BRIEF, GLANCE, THOROUGH, Effort, find_slips
from courselib.checks.feedback.inspection.slips import Slip
from courselib.checks.feedback.inspection.source import Outline
from courselib.checks.feedback.items import Item, Names, Place, is_telling, items, listed
from courselib.checks.feedback.known import Symptoms, recognise
from courselib.checks.subject import Stopped, ask
from courselib.checks.trial import TrialResult, UnderTest
from courselib.checks.values import as_text
from courselib.checks.verdict import Mistake

MAX_CAUSES = 3


class Diagnosis:
    """`results` are those of the examples, in order, and then of any other cases that failed."""

    def __init__(
        self, work: UnderTest, results: Sequence[TrialResult], outline: Outline, names: Names
    ) -> None:
        self.work, self.results, self.outline, self.names = work, results, outline, names
        self.failures = [result for result in results if not result.passed]

    def causes(self, known: Sequence[Symptoms]) -> tuple[Mistake, ...]:
        matches = recognise(self.results, known)
        if matches and matches[0].exact:
            return (matches[0].mistake,)
        found = [match.mistake for match in matches]
        explained = {self.results[i] for match in matches for i, _ in match.explained}
        left = [result for result in self.failures if result not in explained]
        changed = [result for result in left if result.outcome is Input.CHANGED]
        refusals = [result for result in left if isinstance(result.trial.expected, Raised)]
        wrong = [r for r in left if r not in refusals and r.trial.expected is not Input.KEPT]
        if wrong and not matches:
            found += self._of_wrong_answers(wrong)
        elif matches:
            # A second slip, in an item that the known mistakes leave alone.
            places = {place for match in matches for _, place in match.explained}
            found += [m for place, m in self._relations().items() if place not in places]
        # A crash on all inputs is one fault, not one more for the inputs that must be refused.
        crashes = {r.outcome for r in wrong if isinstance(r.outcome, Raised)}
        if refusals := [r for r in refusals if not r.raised(Exception) or r.outcome not in crashes]:
            found += self._of_refusals(refusals, alone=not found)
        if changed:
            changes = Mistake(
                "changes its input", "This changes the caller's data. Work on a copy."
            )
            found += self._ask(experiments.changes_input, changed[0].trial) or [changes]
        return tuple(found[:MAX_CAUSES])

    def line_of(self, causes: Sequence[Mistake], known: Sequence[Symptoms]) -> list[str]:
        """A known mistake's words name no line, so a quick search tries to."""
        if not causes or causes[0] not in [symptoms.mistake for symptoms in known]:
            return []
        has_error = self.outline.raises or any(map(_has_answer, self.failures))
        slips = self._slips(self.failures, GLANCE) if has_error else []
        return [
            slip.message for slip in slips[:1] if all(slip.message not in m.message for m in causes)
        ]

    def _of_refusals(self, failures: list[TrialResult], alone: bool) -> list[Mistake]:
        first = failures[0]
        what = (form.of_error if isinstance(first.outcome, Raised) else form.of_missing_error)(
            first
        )
        what = replace(what, message=f"{first.trial.case.hint} {what.message}".strip())
        slips = self._slips(failures, GLANCE) if self.outline.raises else []
        # A right guard can fail through the other fault, and an edit of it only make up for that.
        sure = (Slip.NOT_RAISED.title, Slip.LOGIC.title)
        slips = [slip for slip in slips if alone or slip.name in sure]
        return [_joined(what, slips[0]) if slips else what]

    def _of_wrong_answers(self, failures: list[TrialResult]) -> list[Mistake]:
        first = failures[0]
        if first.raised(Stopped):
            return [form.of_error(first)]
        if isinstance(first.outcome, Raised):
            what: Mistake | None = form.of_error(first)
        else:
            what = form.of_answer(first, self.names) or relations.swapped(failures, self.names)
        related = {} if what else self._relations(fitted=not self._is_special(first))
        how = what or next(iter(related.values()), None)
        passes_others = any(r.passed and is_telling(r.trial.expected) for r in self.results)
        # What a probe saw tells less than an error or a relation does.
        effort = BRIEF if how and not isinstance(first.trial.case, Probe) else THOROUGH
        if slips := self._slips(failures, effort):
            return [_joined(how or self._wrong_item(), slips[0]), *slips[1:]]
        if related:
            return list(related.values())
        if tried := self._ask(experiments.experiment, first.trial, passes_others):
            return [self._in_special_case(_joined(what, tried[0]), first)]
        if what:
            return [self._in_special_case(what, first)]
        last_resort = self._unused_argument() or self._special_case(failures) or self._wrong_item()
        return [last_resort] if last_resort else []

    def _relations(self, fitted: bool = True) -> dict[Place, Mistake]:
        """How each wrong item is related to the right one, where it is."""
        found: dict[Place, Mistake] = {}
        earlier_are_right = True
        for place, column in self._columns().items():
            if wrong := [item for item in column if not item.passed]:
                name = self.names[place]
                cause = relations.relation(column, name, self.outline.parameters, fitted)
                # A p-value that follows from a wrong statistic is no slip of its own.
                if not cause and earlier_are_right:
                    cause = tails.other_tail(wrong, name, self.names) or form.of_range(wrong, name)
                if cause:
                    found[place] = cause
                earlier_are_right = False
        return found

    def _columns(self) -> dict[Place, list[Item]]:
        columns = defaultdict(list)
        for result in self.results:
            for item in items(result):
                if isinstance(item.expected, Near) and not isinstance(item.got, Raised):
                    columns[item.place].append(item)
        return dict(
            sorted(columns.items(), key=lambda pair: pair[0] if type(pair[0]) is int else 0)
        )

    def _wrong_item(self) -> Mistake | None:
        """Which item is wrong, where others are right."""
        columns = self._columns()
        columns.pop(None, None)
        right = [place for place, column in columns.items() if all(i.passed for i in column)]
        wrong = [place for place in columns if place not in right]
        if not right:  # then at least in the example that is shown
            shown = items(self.failures[0])
            right = [i.place for i in shown if i.passed and is_telling(i.expected)]
            wrong = [i.place for i in shown if not i.passed and i.place in columns]
        if not right or not wrong or len(columns) > 8:
            return None
        names, how = self.names, relations.direction(columns[wrong[0]])
        text = f"Your {listed([names[p] for p in right])} {'are' if len(right) > 1 else 'is'} right"
        text += f", but your {names[wrong[0]]} is {how}."
        return Mistake(f"{names[wrong[0]]} is wrong", text)

    def _unused_argument(self) -> Mistake | None:
        if not self.outline.unused:
            return None
        unused = listed([f"`{name}`" for name in self.outline.unused])
        return Mistake("ignores an argument", f"Your function never uses its argument {unused}.")

    def _is_special(self, failure: TrialResult) -> bool:
        """Whether the author's hint on this case applies: the ordinary examples must all pass."""
        ordinary = [r for r in self.results if not r.trial.case.hint and _has_answer(r)]
        return bool(failure.trial.case.hint and ordinary) and all(r.passed for r in ordinary)

    def _in_special_case(self, cause: Mistake, failure: TrialResult) -> Mistake:
        if not self._is_special(failure):
            return cause
        return replace(cause, message=f"{failure.trial.case.hint} {cause.message}")

    def _special_case(self, failures: list[TrialResult]) -> Mistake | None:
        first = failures[0]
        item = next(item for item in items(first) if not item.passed)
        name = self.names[item.place]
        said = f"your {name} is {describe(item.got)}, not {describe(item.expected)}"
        if self._is_special(first):
            text = "The ordinary examples pass, but this kind of input is not handled."
            return Mistake("misses a special case", f"{text} {first.trial.case.hint} Here {said}.")
        settings = [_settings(result) for result in failures]
        shared = set.intersection(*settings)
        passing = [_settings(result) for result in self.results if result.passed]
        if passing and (only := sorted(shared - set().union(*passing))):
            text = f"Only the examples with `{only[0]}` fail, so check how that is handled."
            return Mistake(f"wrong for {only[0]}", f"{text} Here {said}.")
        return None

    def _slips(self, failures: list[TrialResult], effort: Effort) -> list[Mistake]:
        failing = [r.trial for r in failures if not r.trial.is_timed and not r.raised(Stopped)]
        passing = [r.trial for r in self.results if r.passed and not r.trial.is_timed]
        if self.work.draws or not failing:
            return []
        return self._ask(find_slips, failing, passing, effort)

    def _ask(self, function: Any, *args: Any) -> list[Mistake]:
        """Run a step beside the student's code, whose process may send back anything."""
        replies = ask(self.work.subject, function, self.work.name, *args)
        found = []
        for reply in replies[:MAX_CAUSES] if isinstance(replies, list) else ():
            match reply:
                case [str(name), str(text), _]:
                    found.append(Mistake(as_text(name, 80), as_text(text, 600)))
        return found


def _joined(what: Mistake | None, slip: Mistake) -> Mistake:
    """What is wrong and where, as one cause."""
    return Mistake(slip.name, f"{what.message} {slip.message}" if what else slip.message)


def _has_answer(result: TrialResult) -> bool:
    return not isinstance(result.trial.expected, Raised | Input)


def _settings(result: TrialResult) -> set[str]:
    case = result.trial.case
    given = case.kwargs.items() if isinstance(case, Call) else ()
    return {f"{k}={describe(v)}" if np.isscalar(v) else k for k, v in given} | {k for k, _ in given}
