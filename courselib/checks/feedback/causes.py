"""Chooses the likely causes of a function's failures, from the surest kind to the most general."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from courselib.checks.cases import Input, Probe
from courselib.checks.expected import Raised
from courselib.checks.feedback import extent, form, relations, tails
from courselib.checks.feedback.inspection import experiments, routes
from courselib.checks.feedback.inspection.experiments import BREAKDOWNS, OF_TYPES
from courselib.checks.feedback.inspection.search import (
    BRIEF,
    GLANCE,
    PYTHON_ONLY,
    THOROUGH,
    Effort,
    find_slip,
)
from courselib.checks.feedback.inspection.slips import Slip
from courselib.checks.feedback.inspection.source import Outline
from courselib.checks.feedback.items import Names, Place, columns, is_telling, items, listed
from courselib.checks.feedback.known import Symptoms, recognise
from courselib.checks.subject import Stopped, ask
from courselib.checks.trial import Trial, TrialResult, UnderTest
from courselib.checks.values import as_text
from courselib.checks.verdict import Mistake

MAX_CAUSES = 3
CHANGES_INPUT = Mistake("changes its input", "This changes the caller's data. Work on a copy.")


class Diagnosis:
    """`results` are those of the examples, in order, and then of any other cases that failed.

    `cleared` names the notebook's functions that answer to checks of their own.
    """

    def __init__(
        self,
        work: UnderTest,
        results: Sequence[TrialResult],
        outline: Outline,
        names: Names,
        cleared: Collection[str] = (),
    ) -> None:
        self.work, self.results, self.outline, self.names = work, results, outline, names
        self.cleared = sorted(cleared)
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
            found.append(self._of_refusals(refusals, alone=not found))
        if changed:
            found.append(self._ask(experiments.changes_input, changed[0].trial) or CHANGES_INPUT)
        return tuple(found[:MAX_CAUSES])

    def line_of(self, causes: Sequence[Mistake], known: Sequence[Symptoms]) -> list[str]:
        """A known mistake's words name no line, so a quick search tries to."""
        if not causes or causes[0] not in [symptoms.mistake for symptoms in known]:
            return []
        if self.failures[0].outcome is Input.CHANGED:
            slip = self._ask(experiments.changes_input, self.failures[0].trial)
        else:
            slip = self._slip(self.failures, PYTHON_ONLY)
        return [slip.message] if slip and all(slip.message not in m.message for m in causes) else []

    def _of_refusals(self, failures: list[TrialResult], alone: bool) -> Mistake:
        first = failures[0]
        what = _hinted(form.of_error(first), first)
        slip = self._slip(failures, GLANCE)
        # A right guard can fail through the other fault, and an edit of it only make up for that.
        sure = (Slip.NOT_RAISED.title, Slip.LOGIC.title)
        return _joined(what, slip) if slip and (alone or slip.name in sure) else what

    def _of_wrong_answers(self, failures: list[TrialResult]) -> list[Mistake]:
        first, results, names = failures[0], self.results, self.names
        if first.raised(Stopped):
            return [form.of_error(first)]
        if isinstance(first.outcome, Raised):
            what: Mistake | None = form.of_error(first)
        else:
            what = form.of_answer(first, names) or relations.swapped(failures, names)
        is_special = extent.is_special(first, results)
        related = [] if what else list(self._relations(fitted=not is_special).values())
        how = what or next(iter(related), None)
        passed = [r.trial for r in results if r.passed and is_telling(r.trial.expected)]
        experiment = cache(lambda: self._ask(experiments.experiment, first.trial, bool(passed)))
        # What a probe saw tells less than an error or a relation does.
        effort = BRIEF if how and not isinstance(first.trial.case, Probe) else THOROUGH
        # Arithmetic that breaks down on some inputs can be dodged by edits that mend no slip.
        if passed and _breaks_down(first) and getattr(experiment(), "name", "") in BREAKDOWNS:
            effort = PYTHON_ONLY
        if slip := self._slip(failures, effort):
            return [_joined(how or extent.of_items(first, results, names), slip)]
        if related:
            return related
        if tried := experiment() or self._lone_exit(first, passed):
            what = _joined(what, tried)
        if what:
            # An example is seldom set apart for its types, so its hint speaks of another fault.
            return [_hinted(what, first) if is_special and what.name not in OF_TYPES else what]
        if unused := listed([f"`{name}`" for name in self.outline.unused]):
            text = f"Your function never uses its argument {unused}."
            return [Mistake("ignores an argument", text)]
        if reach := extent.of_examples(failures, results, names):
            return [reach]
        reach = self._of_items(first)
        if sizes := extent.of_sizes(failures, results):
            reach = _joined(reach, sizes)
        return [reach] if reach else []

    def _lone_exit(self, failure: TrialResult, passed: list[Trial]) -> Mistake | None:
        ordinary = [trial for trial in passed if not trial.case.hint]
        is_crash = failure.raised(Exception) and not form.is_refusal(failure.outcome)
        if not ordinary or is_crash:
            return None
        return self._ask(routes.lone_exit, failure.trial, ordinary)

    def _of_items(self, failure: TrialResult) -> Mistake | None:
        if not (reach := extent.of_items(failure, self.results, self.names)):
            return None
        place = extent.first_wrong(failure, self.results)
        if lines := self._ask(routes.lines_of_item, failure.trial, place):
            return replace(reach, message=f"{reach.message} {lines.message}")
        return reach

    def _relations(self, fitted: bool = True) -> dict[Place, Mistake]:
        """How each wrong item is related to the right one, where it is."""
        found: dict[Place, Mistake] = {}
        earlier_are_right = True
        for place, column in columns(self.results).items():
            if wrong := [item for item in column if not item.passed]:
                name = self.names[place]
                cause = relations.relation(
                    column, name, self.outline.parameters, fitted, in_most=earlier_are_right
                )
                # A p-value that follows from a wrong statistic is no slip of its own.
                if not cause and earlier_are_right:
                    cause = tails.other_tail(wrong, name, self.names) or form.of_range(wrong, name)
                if cause:
                    found[place] = cause
                earlier_are_right = False
        return found

    def _slip(self, failures: list[TrialResult], effort: Effort) -> Mistake | None:
        failing = [r.trial for r in failures if not r.trial.is_timed and not r.raised(Stopped)]
        passing = [r.trial for r in self.results if r.passed and not r.trial.is_timed]
        # An edit that brings an error out of code which names none has only broken it.
        can_mend = self.outline.raises or any(map(extent.has_answer, failures))
        if self.work.draws or not failing or not can_mend:
            return None
        return self._ask(find_slip, failing, passing, effort)

    def _ask(self, function: Any, *args: Any) -> Mistake | None:
        """Run a step beside the student's code, whose process may send back anything."""
        match ask(self.work.subject, function, self.work.name, self.cleared, *args):
            case [str(name), str(text), _]:
                return Mistake(as_text(name, 80), as_text(text, 600))
        return None


def _breaks_down(failure: TrialResult) -> bool:
    wrong = (item.numbers for item in items(failure) if not item.passed)
    return any(numbers is not None and not np.isfinite(numbers).all() for numbers in wrong)


def _joined(what: Mistake | None, slip: Mistake) -> Mistake:
    """What is wrong and where, as one cause."""
    return Mistake(slip.name, f"{what.message} {slip.message}" if what else slip.message)


def _hinted(cause: Mistake, failure: TrialResult) -> Mistake:
    return replace(cause, message=f"{failure.trial.case.hint} {cause.message}".strip())
