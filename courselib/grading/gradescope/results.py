"""Gradescope's results.json. Every text in it is marked as plain, so none can become markup."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from courselib.grading.result import Problem, Result
from courselib.runner.selfcheck import Part, State

Reported = dict[str, Any]

_FORMATS = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}


def graded(result: Result, visible: Sequence[Part]) -> Reported:
    if result.auto_score is None:
        return unscored(result.review or "", visible, result)
    scores = [e for number, p in enumerate(result.problems, 1) for e in _by_aspect(number, p)]
    return _FORMATS | {
        "score": result.auto_score,
        "output": "Your notebook was graded. The visible checks are below. Your score, which also "
        "rests on hidden cases, will follow when grades are published.",
        "tests": [*map(_visible, visible), *scores, *_for_staff(result)],
    }


def unscored(reason: str, visible: Sequence[Part] = (), result: Result | None = None) -> Reported:
    """With no score anywhere in it, Gradescope records none and shows the submission as failed."""
    return _FORMATS | {
        "output": f"This submission has no score: {reason}. If you can mend that, hand it in "
        "again. Otherwise tell your instructor.",
        "tests": [*map(_visible, visible), *_for_staff(result or Result())],
    }


def _visible(part: Part) -> Reported:
    passed = part.state is State.OK
    return {
        "name": f"Visible check: {part.title}",
        "status": "passed" if passed else "failed",
        "output": part.words or ("" if passed else "This is not written yet."),
        "visibility": "visible",
    }


def _by_aspect(number: int, problem: Problem) -> Iterator[Reported]:
    """What is said of the problem as a whole stands under the first of its aspects to lose."""
    verdict = problem.verdict
    rows = [
        (
            f"{problem.title}: {each.name}",
            each.points if each.passed else 0,
            each.points,
            each.reason,
        )
        for each in verdict.aspects
    ] or [(problem.title, problem.earned, problem.points, "")]
    if rest := round(problem.earned - sum(earned for _, earned, _, _ in rows), 9):
        why = "a visible example fails" if verdict.deduction else "the rest of its test"
        rows.append((f"{problem.title}: {why}", rest, 0, ""))
    words = str(replace(verdict, aspects=(), deduction=0))
    first = next((at for at, (_, earned, points, _) in enumerate(rows) if earned < points), 0)
    for at, (name, earned, points, reason) in enumerate(rows):
        yield {
            "name": name,
            "number": f"{number}.{at + 1}",
            "score": earned,
            "max_score": points,
            "output": "\n".join(filter(None, [reason, words if at == first else ""])),
            "visibility": "after_published",
        }


def _for_staff(result: Result) -> list[Reported]:
    notes = list(result.repairs)
    if result.review:
        notes += [f"{p.title} earns {p.earned:g} of {p.points:g}" for p in result.problems]
    notes += [f"to add {name}, use --package {name}" for name in result.missing_packages]
    entry = {"name": "Notes for staff", "output": "\n".join(notes), "visibility": "hidden"}
    return [entry] if notes else []
