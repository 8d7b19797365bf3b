"""How a check looks from inside a notebook's own kernel."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from courselib.checks.marking import mark, review
from courselib.checks.subject import Local
from courselib.checks.verdict import Verdict

if TYPE_CHECKING:
    from courselib.checks.check import Check


def run_in_notebook(check: Check, namespace: dict[str, Any]) -> float | None:
    if not check.aspects:
        verdict = review(check, Local(namespace, quiet=False), check.symptoms)
        # Text on stderr fails nbgrader's Validate, and unlike an exception lets Run All go on.
        print(visible_report(check, verdict), file=sys.stderr if verdict.messages else sys.stdout)
        return None
    wrong_so_far = namespace.setdefault("__wrong_so_far__", {})
    verdict = mark(check, Local(namespace, quiet=True), wrong_so_far)
    print(verdict)
    return verdict.earned


def visible_report(check: Check, verdict: Verdict) -> str:
    if not verdict.messages:
        return f"{check.name} passes all {len(check.public)} examples."
    return str(verdict) if verdict.attempted else f"To do: {verdict}"


@contextmanager
def when_ready() -> Iterator[None]:
    """Wrap a cell that uses the student's functions, so that a blank notebook still runs."""
    try:
        yield
    except NotImplementedError:
        print("To do: this cell will run once the functions above it are written.")
