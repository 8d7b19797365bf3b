"""Where no cause is found, how far the fault reaches: which items, and which kind of example."""

from collections.abc import Sequence

import numpy as np

from courselib.checks.cases import Call, Input
from courselib.checks.expected import Raised, describe
from courselib.checks.feedback.items import Names, columns, is_telling, items, listed
from courselib.checks.trial import TrialResult
from courselib.checks.verdict import Mistake


def has_answer(result: TrialResult) -> bool:
    return not isinstance(result.trial.expected, Raised | Input)


def is_special(failure: TrialResult, results: Sequence[TrialResult]) -> bool:
    """Whether the author's hint on this case applies: the ordinary examples must all pass."""
    ordinary = [r for r in results if not r.trial.case.hint and has_answer(r)]
    return bool(failure.trial.case.hint and ordinary) and all(r.passed for r in ordinary)


def of_examples(
    failures: Sequence[TrialResult], results: Sequence[TrialResult], names: Names
) -> Mistake | None:
    first = failures[0]
    item = next(item for item in items(first) if not item.passed)
    said = f"Here your {names[item.place]} is {describe(item.got)}, not {describe(item.expected)}."
    if is_special(first, results):
        text = "The ordinary examples pass, but this kind of input is not handled."
        return Mistake("misses a special case", f"{text} {first.trial.case.hint} {said}")
    shared = set.intersection(*map(_settings, failures))
    passing = [_settings(result) for result in results if result.passed]
    if passing and (only := sorted(shared - set().union(*passing))):
        text = f"Only the examples with `{only[0]}` fail, so check how that is handled."
        return Mistake(f"wrong for {only[0]}", f"{text} {said}")
    return None


def of_items(shown: TrialResult, results: Sequence[TrialResult], names: Names) -> Mistake | None:
    """Which item is wrong, where others are right."""
    found = columns(results)
    found.pop(None, None)
    right = [place for place, column in found.items() if all(i.passed for i in column)]
    wrong = [place for place in found if place not in right]
    if not right:  # then at least in the example that is shown
        right = [i.place for i in items(shown) if i.passed and is_telling(i.expected)]
        wrong = [i.place for i in items(shown) if not i.passed and i.place in found]
    if not right or not wrong or len(found) > 8:
        return None
    gaps = [i.numbers - i.expected.value for i in found[wrong[0]] if i.is_finite and not i.passed]
    signs = {sign for gap in gaps for sign in np.sign(gap).flat if sign}
    how = "wrong" if len(signs) != 1 else "too large" if 1 in signs else "too small"
    text = f"Your {listed([names[p] for p in right])} {'are' if len(right) > 1 else 'is'} right"
    return Mistake(f"{names[wrong[0]]} is wrong", f"{text}, but your {names[wrong[0]]} is {how}.")


def _settings(result: TrialResult) -> set[str]:
    case = result.trial.case
    given = case.kwargs.items() if isinstance(case, Call) else ()
    return {f"{k}={describe(v)}" if np.isscalar(v) else k for k, v in given} | {k for k, _ in given}
