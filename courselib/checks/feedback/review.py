"""Says what is wrong with one problem. The notebook, `course check` and the grader all ask here."""

from __future__ import annotations

import base64
import binascii
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from courselib.checks.cases import Call, Input, Variable, unpack
from courselib.checks.criteria import Form, Options
from courselib.checks.expected import Raised, describe
from courselib.checks.feedback import form, relations
from courselib.checks.feedback.causes import Diagnosis
from courselib.checks.feedback.inspection.source import Outline, outline
from courselib.checks.feedback.items import Names, items
from courselib.checks.feedback.kernel import why_undefined
from courselib.checks.feedback.known import Symptoms
from courselib.checks.labelled import drawing, png
from courselib.checks.rules import RuledOut, explain
from courselib.checks.subject import Stopped, Subject, ask, look_up
from courselib.checks.trial import Trial, TrialResult, UnderTest
from courselib.checks.values import as_text
from courselib.checks.verdict import Aspect, Mistake, Verdict

if TYPE_CHECKING:
    from courselib.checks.check import Check

MAX_PICTURE_CHARACTERS = 1_000_000
RARE = (
    "A hidden case of this kind fails, although the examples and the other cases that we tried "
    "pass. The fault shows only on some inputs."
)


def review(
    check: Check,
    subject: Subject,
    wrong_so_far: dict[str, Check] | None = None,
    known: Sequence[Symptoms] | None = None,
    aspects: Sequence[Aspect] = (),
) -> Verdict:
    """Try the examples. No message means no fault.

    `wrong_so_far` has the earlier checks that failed, and this one may join it. `aspects` are the
    grader's, and each that was lost comes back with its reason.
    """
    earlier = {} if wrong_so_far is None else wrong_so_far
    earlier.pop(check.name, None)
    work = check.under_test(subject)
    try:
        if check.is_function:
            known = check.symptoms if known is None else known
            verdict = _of_function(check, work, earlier, known, aspects)
        else:
            verdict = _of_variable(check, work, aspects)
    except RuledOut as error:
        verdict = _all_for(explain(error), aspects)
    if verdict.messages:
        earlier[check.name] = check
    if has_picture(check) and verdict.attempted:
        return replace(verdict, picture=_picture(check, subject))
    return verdict


def has_picture(check: Check) -> bool:
    return check.draws or any(getattr(t.expected, "plot", False) for t in check.public_trials)


def _of_function(
    check: Check,
    work: UnderTest,
    earlier: Mapping[str, Check],
    known: Sequence[Symptoms],
    aspects: Sequence[Aspect],
) -> Verdict:
    results = list(work.results(check.public_trials))
    failures = [result for result in results if not result.passed]
    if results and all(result.raised(NotImplementedError) for result in results):
        return replace(_all_for(f"{check.name} is not written yet.", aspects), attempted=False)
    if failures and _is_undefined(failures[0], check.name):
        verdict = _all_for(f"{check.name} is not defined.", aspects)
        return replace(verdict, mistakes=_why_undefined(work))
    stopped = any(result.raised(Stopped) for result in failures)
    lost = [aspect.name for aspect in aspects if not aspect.passed and not aspect.reason]
    shown = {name: _failure_of(name, check, work, failures) for name in lost}
    explained = tuple(
        replace(a, reason=_reason(shown[a.name], failures, check.name)) if a.name in shown else a
        for a in aspects
    )
    spares = [_as_special(result, name) for name, result in shown.items() if result]
    if not failures and not spares:
        return Verdict(explained)
    shape = _outline(work)
    names = Names.of(check.returns, shape.docstring)
    cleared = (check.graded_functions & set(shape.calls)) - earlier.keys()
    if failures:
        headline = _headline(check, len(failures), stopped)
        messages = [headline, _clearest(failures).report(check.name)]
        diagnosis = Diagnosis(work, results, shape, names, cleared)
        mistakes = diagnosis.causes(known)
        messages += diagnosis.line_of(mistakes, known)
    else:
        messages = [f"{check.name} passes the examples, but not every hidden case."]
        mistakes = Diagnosis(work, [*results, *spares], shape, names, cleared).causes(())
    for name in shape.calls:
        if name in earlier:
            messages.append(f"This calls {name}, which fails its own check: mend that first.")
    return Verdict(explained, mistakes, tuple(messages))


def _headline(check: Check, failing: int, stopped: bool) -> str:
    if stopped:
        return f"{check.name} had to be stopped on an example."
    if len(check.public) == 1:
        return f"{check.name} fails its example."
    return f"{check.name} fails {failing} of the {len(check.public)} examples."


def _of_variable(check: Check, work: UnderTest, aspects: Sequence[Aspect]) -> Verdict:
    (result,) = work.results(check.public_trials)
    wanted = result.trial.expected
    assert isinstance(wanted, Form | Options)
    if _is_undefined(result, check.name) or result.outcome is None:
        verdict = _all_for(f"{check.name} has no value yet.", aspects)
        causes = _why_undefined(work, only_errors=True)
        return replace(verdict, attempted=bool(causes), mistakes=causes)
    if not result.passed:
        return _all_for(
            f"{check.name} is {describe(result.outcome)}, but must be {wanted}.", aspects
        )
    explained, mistakes = [], []
    for aspect in aspects:
        if not aspect.passed:
            # The value was fixed before any test ran, and the right one stays on this side.
            (graded,) = work.results(check.graded_trials[aspect.name])
            said = f"{graded.trial.case.label(check.name)} is {describe(graded.outcome)}"
            aspect = replace(aspect, reason=f"{said}, which is not right.")
            mistakes += _of_value(graded, Names(check.returns))
        explained.append(aspect)
    lost = not all(aspect.passed for aspect in aspects)
    messages = (f"{check.name} has the right form, but not the right value.",) if lost else ()
    return Verdict(tuple(explained), tuple(dict.fromkeys(mistakes)), messages)


def _of_value(result: TrialResult, names: Names) -> list[Mistake]:
    if result.passed or isinstance(result.trial.expected, Options):
        return []
    wrong = next(item for item in items(result) if not item.passed)
    found = form.of_answer(result, names) or relations.relation([wrong], names[wrong.place], ())
    return [found] if found else []


def _all_for(reason: str, aspects: Sequence[Aspect]) -> Verdict:
    """One fault that accounts for every lost point."""
    lost = (a if a.passed or a.reason else replace(a, reason=reason) for a in aspects)
    return Verdict(tuple(lost), messages=(reason,))


def _failure_of(
    aspect: str, check: Check, work: UnderTest, failures: Sequence[TrialResult]
) -> TrialResult | None:
    """A failure that shows why an aspect was lost: an example, or a case that is not graded."""
    kinds = {_kind(trial) for trial in check.graded_trials[aspect]}
    alike = [result for result in failures if {_kind(result.trial)} == kinds]
    for result in failures:
        # A hang is waited for only once, and a fault on ordinary data spoils every aspect.
        is_ordinary = _kind(result.trial) is None and not result.trial.case.hint
        if result.raised(Stopped) or (is_ordinary and None in kinds):
            return result
    if alike and None not in kinds:
        return alike[0]
    spares = work.results(check.spare_trials(aspect), first=1)
    return next((result for result in spares if not result.passed), alike[0] if alike else None)


def _kind(trial: Trial) -> type | None:
    """What the trial asks for in place of an answer: an error, or its input back."""
    return type(trial.expected) if isinstance(trial.expected, Raised | Input) else None


def _reason(shown: TrialResult | None, failures: Sequence[TrialResult], name: str) -> str:
    if shown is None:
        return RARE
    if shown.trial.expected is Input.KEPT and shown.outcome is not Input.CHANGED:
        return f"These points need an answer, and the call gives {describe(shown.outcome)}."
    if failures and shown is _clearest(failures):
        return "Its hidden cases fail, as the example below does."
    return shown.report(name)


def _as_special(result: TrialResult, aspect: str) -> TrialResult:
    case = result.trial.case.because(f'The case is one of "{aspect}".')
    return replace(result, trial=replace(result.trial, case=case))


def _clearest(failures: Sequence[TrialResult]) -> TrialResult:
    """A wrong answer says more than a missing error does."""
    answers = (r for r in failures if _kind(r.trial) is None)
    return next(answers, failures[0])


def _is_undefined(result: TrialResult, name: str) -> bool:
    return result.raised(NameError) and result.outcome.message == f"name {name!r} is not defined"


def _why_undefined(work: UnderTest, only_errors: bool = False) -> tuple[Mistake, ...]:
    match ask(work.subject, why_undefined, work.name, only_errors):
        case [name, text]:
            return (Mistake(as_text(name, 80), as_text(text, 600)),)
    return ()


def _outline(work: UnderTest) -> Outline:
    match ask(work.subject, outline, work.name):
        case [list(parameters), docstring, list(calls), list(unused), raises]:
            words = ([as_text(w, 60) for w in each[:50]] for each in (parameters, calls, unused))
            parameters, calls, unused = words
            return Outline(parameters, as_text(docstring, 500), calls, unused, raises is True)
    return Outline([], "", [], [], False)


def _picture(check: Check, subject: Subject) -> str:
    first = next((case for case in check.public if isinstance(case, Call | Variable)), None)
    packed = first.packed if isinstance(first, Call) else None
    text = ask(subject, draw, check.name, packed) if first else None
    if isinstance(text, str) and len(text) <= MAX_PICTURE_CHARACTERS:
        with suppress(binascii.Error, ValueError):
            return text if base64.b64decode(text, validate=True).startswith(b"\x89PNG") else ""
    return ""


def draw(namespace: dict[str, Any], name: str, packed: Any) -> str:
    value = look_up(namespace, name)
    if packed is None:
        return png(value)
    args, kwargs = unpack(packed)
    return png(drawing(value)(*args, **kwargs))
