"""Where no cause is found, how far the fault reaches: which items, and which kind of example."""

from collections.abc import Sequence

import numpy as np

from courselib.checks.cases import Call, Input
from courselib.checks.expected import Raised, describe, is_sequence
from courselib.checks.feedback.items import Item, Names, Place, columns, is_telling, items, listed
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
        # What is special about an example need not be why it fails. Several together show more.
        hint, *others = dict.fromkeys(result.trial.case.hint for result in failures)
        text = f"The ordinary examples pass, but a special one fails. {hint} {said}"
        if others := [f'"{other}"' for other in others[:2] if other]:
            text += f" Look for what it shares with others that fail: {' '.join(others)}"
        return Mistake("misses a special case", text)
    shared = set.intersection(*map(_settings, failures))
    passing = [_settings(result) for result in results if result.passed]
    if passing and (only := sorted(shared - set().union(*passing))):
        text = f"Only the examples with `{only[0]}` fail, so check how that is handled."
        return Mistake(f"wrong for {only[0]}", f"{text} {said}")
    return None


def of_sizes(failures: Sequence[TrialResult], results: Sequence[TrialResult]) -> Mistake | None:
    right = [result for result in results if result.passed and is_telling(result.trial.expected)]
    if len(failures) < 2 or not right or not all(len(_sizes(each)) > 1 for each in failures):
        return None
    text = "The examples pass where the samples have the same size, and fail where they do not."
    is_so = all(len(_sizes(each)) == 1 for each in right)
    return Mistake("needs samples of one size", text) if is_so else None


def of_items(shown: TrialResult, results: Sequence[TrialResult], names: Names) -> Mistake | None:
    """Which item is wrong, where others are right."""
    found = columns(results)
    right, wrong = _right_and_wrong(shown, found)
    if not right or not wrong or len(found) > 8:
        return None
    gaps = [i.numbers - i.expected.value for i in found[wrong[0]] if i.is_finite and not i.passed]
    signs = {sign for gap in gaps for sign in np.sign(gap).flat if sign}
    how = "wrong" if len(signs) != 1 else "too large" if 1 in signs else "too small"
    text = f"Your {listed([names[p] for p in right])} {'are' if len(right) > 1 else 'is'} right"
    return Mistake(f"{names[wrong[0]]} is wrong", f"{text}, but your {names[wrong[0]]} is {how}.")


def first_wrong(shown: TrialResult, results: Sequence[TrialResult]) -> Place:
    """The item that `of_items` calls wrong."""
    return next(iter(_right_and_wrong(shown, columns(results))[1]), None)


def _right_and_wrong(
    shown: TrialResult, found: dict[Place, list[Item]]
) -> tuple[list[Place], list[Place]]:
    places: list[Place] = [place for place in found if place is not None]
    if right := [place for place in places if all(item.passed for item in found[place])]:
        return right, [place for place in places if place not in right]
    # Then at least in the example that is shown.
    right = [i.place for i in items(shown) if i.passed and is_telling(i.expected)]
    return right, [i.place for i in items(shown) if not i.passed and i.place in places]


def _sizes(result: TrialResult) -> set[int]:
    """Of the two sequences that are given, or of those within the only one."""
    case = result.trial.case
    given = list(filter(is_sequence, case.values)) if isinstance(case, Call) else []
    if len(given) == 1:
        return {len(sample) for sample in given[0] if is_sequence(sample)}
    return set(map(len, given)) if len(given) == 2 else set()


def _settings(result: TrialResult) -> set[str]:
    case = result.trial.case
    given = case.kwargs.items() if isinstance(case, Call) else ()
    return {f"{k}={describe(v)}" if np.isscalar(v) else k for k, v in given} | {k for k, _ in given}
