"""A check's key: the right answers to its public examples, and what each known mistake gives."""

import hashlib
from collections.abc import Sequence
from typing import Any

from courselib.checks.check import Check
from courselib.checks.diagnosis import Symptoms
from courselib.checks.expected import to_literal
from courselib.checks.marking import try_examples
from courselib.checks.rules import RuledOut
from courselib.checks.subject import Local
from courselib.grading.specimens import Specimen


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
