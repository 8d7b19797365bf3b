"""A check's key: the right answers to its public examples, and what each known mistake gives."""

import ast
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from courselib.checks.check import Check
from courselib.checks.diagnosis import Symptoms
from courselib.checks.expected import Near, centre, from_literal, matches, to_literal
from courselib.checks.marking import try_examples
from courselib.checks.rules import RuledOut
from courselib.checks.subject import Local
from courselib.grading.specimens import Specimen
from courselib.notebook.key_text import KEY_HEADING


def symptoms(check: Check, specimens: Sequence[Specimen]) -> list[Symptoms]:
    """Runs the staff's own wrong answers, in this process."""
    found = []
    for specimen in specimens:
        if specimen.mistake and specimen.function == check.name:
            namespace: dict[str, Any] = {"__name__": "specimen"}
            exec(specimen.source, namespace)
            function = Local(namespace, quiet=True).function(check.name, check.ruled_out)
            try:
                found.append(Symptoms.of(specimen.mistake, try_examples(check, function)))
            except RuledOut:
                continue  # the rule's own message names it
    return [each for each in found if each.outcomes]


def key(check: Check, specimens: Sequence[Specimen]) -> dict[str, Any]:
    # What an unstable wrong answer gives differs between machines, so drift is judged by `from`.
    mistakes = [s for s in specimens if s.mistake and s.function == check.name]
    return {
        "from": hashlib.sha256(repr(mistakes).encode()).hexdigest()[:12],
        "expected": [to_literal(trial.expected) for trial in check.public_trials],
        "mistakes": [each.to_literal() for each in symptoms(check, mistakes)],
    }


def with_key(source: str, recorded: dict[str, Any]) -> str:
    above, _, last = source.rstrip().rpartition("\n")
    variable = last.partition(".")[0]
    # On one line, since Validate shows a failing cell's whole text above its message.
    return f"{above.rstrip()}\n{KEY_HEADING}\n{variable}.key = (\n    {recorded!r}\n)\n{last}"


def same_key(*blocks: str) -> bool:
    try:
        old, new = (ast.literal_eval(block.partition(".key = ")[2]) for block in blocks)
        before, after = (from_literal(tuple(each["expected"])) for each in (old, new))
        same_mistakes = old["from"] == new["from"]
    except (SyntaxError, ValueError, LookupError, TypeError):
        return False
    return same_mistakes and matches(centre(before), after) and _same_widths(before, after)


def _same_widths(before: Any, after: Any) -> bool:
    if isinstance(after, Near):
        with np.errstate(invalid="ignore"):
            widths = (before.high - before.low, after.high - after.low)
        return bool(np.allclose(*widths, rtol=0.05, atol=0, equal_nan=True))
    if isinstance(after, dict):
        return all(_same_widths(before[name], after[name]) for name in after)
    return not isinstance(after, tuple) or all(map(_same_widths, before, after))
