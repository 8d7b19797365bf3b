"""How a check looks from inside a notebook's own kernel."""

from __future__ import annotations

import html
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from courselib.checks.feedback.kernel import ipython, why_stale
from courselib.checks.feedback.review import review
from courselib.checks.points import award
from courselib.checks.subject import Local, hushed_warnings
from courselib.checks.verdict import Verdict, code_spans

if TYPE_CHECKING:
    from courselib.checks.check import Check

_BOX = "margin:.4em 0;padding:.3em .9em;max-width:52em;border-left:4px solid {};line-height:1.5"
_TRIAL = "margin:.4em 0;white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.4"


def run_in_notebook(
    check: Check, namespace: dict[str, Any], give_back_names: Callable[[], None] | None
) -> float | None:
    wrong_so_far = namespace.setdefault("__wrong_so_far__", {})
    if check.aspects:
        check.prepare()
    if give_back_names:
        give_back_names()
    if check.aspects:
        verdict = award(check, Local(namespace, quiet=True), wrong_so_far)
        print(verdict)
        return verdict.earned
    with hushed_warnings():
        stale = why_stale(namespace, check.name) if ipython() else None
    if not check.is_ready:
        verdict = Verdict(messages=("run the cells above this one first.",), attempted=False)
    elif stale:
        verdict = Verdict(messages=(stale,))
    else:
        verdict = review(check, Local(namespace, quiet=False), wrong_so_far)
    _show(check, verdict)
    return None


def headline(check: Check, verdict: Verdict) -> str:
    if verdict.messages:
        return verdict.messages[0] if verdict.attempted else f"To do: {verdict.messages[0]}"
    if not check.is_function:
        return f"{check.name} has the right form. Whether it is right is judged in grading."
    count = len(check.public)
    return f"{check.name} passes {f'all {count} examples' if count > 1 else 'its example'}."


def _show(check: Check, verdict: Verdict) -> None:
    # Text on stderr fails nbgrader's Validate, and unlike an exception lets Run All go on.
    stream = sys.stderr if verdict.messages else sys.stdout
    print(headline(check, verdict), file=stream, flush=True)
    details = str(Verdict(mistakes=verdict.mistakes, messages=verdict.messages[1:]))
    # Validate's dialog shows nothing but that stream.
    if not ipython() or os.environ.get("NBGRADER_VALIDATING"):
        print(details, file=stream, end="\n" if details else "")
    elif details or verdict.picture:
        from IPython.display import display

        display({"text/html": _as_html(check, verdict), "text/plain": details}, raw=True)


def _as_html(check: Check, verdict: Verdict) -> str:
    blocks = []
    for mistake in verdict.mistakes:
        title = f"<strong>Likely cause: {code_spans(mistake.name)}</strong>"
        text = f"{title}<br>{code_spans(mistake.message)} {_reading(check, mistake.lecture)}"
        blocks.append(f'<div style="{_BOX.format("#e69f00")}">{text}</div>')
    for message in verdict.messages[1:]:
        lines = f'<pre style="{_TRIAL}">{html.escape(message)}</pre>'
        inner = lines if "\n" in message else code_spans(message)
        blocks.append(f'<div style="{_BOX.format("#999")}">{inner}</div>')
    if verdict.messages and not any(mistake.lecture for mistake in verdict.mistakes):
        blocks.append(f"<p>{_reading(check, check.lecture)}</p>")
    if verdict.picture:
        blocks.append(f'<img src="data:image/png;base64,{verdict.picture}" alt="Your plot">')
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _reading(check: Check, section: str) -> str:
    if not section:
        return ""
    words = html.escape(f"section {section}" if "." in section else f"lecture {section}")
    address = (check.key or {}).get("links", {}).get(section)
    return f'See <a href="{html.escape(address)}">{words}</a>.' if address else f"See {words}."


@contextmanager
def when_ready() -> Iterator[None]:
    """Wrap a cell that uses the student's functions, so that a blank notebook still runs."""
    try:
        yield
    except NotImplementedError:
        print("To do: this cell will run once the functions above it are written.")
