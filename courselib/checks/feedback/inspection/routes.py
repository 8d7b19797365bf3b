"""Where no edit mends the code, the lines that the fault can be narrowed down to."""

import ast
from collections.abc import Collection, Sequence
from typing import Any

from courselib.checks.feedback.inspection import flow
from courselib.checks.feedback.inspection.replay import Replay, unseen
from courselib.checks.feedback.inspection.sizes import OutOfSteps
from courselib.checks.feedback.inspection.slips import Slip
from courselib.checks.feedback.inspection.source import Definition, definitions
from courselib.checks.feedback.inspection.syntax import names_in
from courselib.checks.feedback.items import listed
from courselib.checks.trial import Trial
from courselib.checks.verdict import Mistake

MOST_STEPS = 10_000  # of all the runs for one question
MOST_LINES = 2  # that are worth naming


def lone_exit(
    namespace: dict[str, Any],
    name: str,
    cleared: Collection[str],
    failing: Trial,
    passing: Sequence[Trial],
) -> Mistake | None:
    """A test that sends the failing trial out of the function, and no passing one."""
    if not (parts := definitions(namespace, name)):
        return None
    replay = Replay(namespace, parts, cleared)
    exits = [(part, test) for part in replay.suspects for test in _ending_in(ast.Raise, part)]
    exits += [(parts[0], test) for test in _ending_in(ast.Return, parts[0])]
    with unseen():
        for trial in (failing, *passing):
            if not exits:
                return None
            result, runs = replay.observe(trial, MOST_STEPS - replay.steps)
            if result.raised(OutOfSteps):
                return None
            taken = [(p, t) for p, t in exits if p in runs and t.body[-1].lineno in runs[p].lines]
            exits = taken if trial is failing else [each for each in exits if each not in taken]
    if len(exits) != 1:
        return None
    part, test = exits[0]
    where, advice = part.quote(test.lineno, parts[0]), Slip.CONDITION.advice("")
    text = f"Look at {where}, which this input meets and the ordinary ones that pass do not"
    return Mistake(Slip.CONDITION.title, f"{text}: {advice}.")


def _ending_in(kind: type, part: Definition) -> list[ast.If]:
    """Not those of inner functions, nor those on one line, whose body seems always to run."""
    nodes = list(ast.walk(part.tree.body[0]))
    inner = {each for n in nodes[1:] if isinstance(n, ast.FunctionDef) for each in ast.walk(n)}
    tests = (node for node in nodes if isinstance(node, ast.If) and node not in inner)
    return [t for t in tests if isinstance(t.body[-1], kind) and t.body[-1].lineno > t.lineno]


def lines_of_item(
    namespace: dict[str, Any], name: str, cleared: Collection[str], trial: Trial, place: int
) -> Mistake | None:
    """The few lines that go into this item, which is the first wrong one, and into no right one."""
    if not (parts := definitions(namespace, name)):
        return None
    main = parts[0]
    replay = Replay(namespace, parts, cleared)
    with unseen():
        result, runs = replay.observe(trial, MOST_STEPS)
    if result.passed or main not in runs:
        return None
    found = flow.sources(main.tree, runs[main].lines, result)
    if not found or found.place != place:
        return None
    pieces: list[Any] = found.own if isinstance(found.item, ast.Name) else [*found.own, found.item]
    lines = sorted({piece.lineno for piece in pieces})
    if not 0 < len(lines) <= MOST_LINES:
        return None
    used = set().union(*map(names_in, pieces))
    helpers = [f"your `{part.name}`" for part in replay.suspects[1:] if part.name in used]
    places = [*(main.quote(line, main) for line in lines), *helpers]
    return Mistake("", f"It comes from {listed(places)}.")
