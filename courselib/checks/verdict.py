"""What a check tells the student."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Mistake:
    """A likely cause of a wrong answer, in the words that a student reads."""

    name: str  # a few words, the same for all who made it: "divides by n - 1"
    message: str  # may quote the student's code, between backticks
    lecture: str = ""  # a section number, "2.3", where one covers it

    def __str__(self) -> str:
        return f"{self.message} (lecture {self.lecture})" if self.lecture else self.message


@dataclass(frozen=True)
class Aspect:
    """One named part of a problem's points."""

    name: str
    points: float
    passed: bool
    reason: str = ""  # why it was lost


@dataclass(frozen=True)
class Verdict:
    """The outcome of one check. No text in it comes from a graded case."""

    aspects: tuple[Aspect, ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    # Plain text, to be shown as it is; some of it may come from the student's code.
    messages: tuple[str, ...] = ()
    attempted: bool = True
    deduction: float = 0.0  # for failing a visible example while passing every aspect
    picture: str = ""  # the student's plot, as a PNG in base64

    @property
    def earned(self) -> float:
        return float(sum(a.points for a in self.aspects if a.passed)) - self.deduction

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Verdict":
        fields = dict(stored)
        only = fields.pop("mistake", None)  # format 1 has one or none
        mistakes = [only] if only else fields.get("mistakes", ())
        fields["mistakes"] = tuple(Mistake(**mistake) for mistake in mistakes)
        fields["aspects"] = tuple(Aspect(**aspect) for aspect in fields["aspects"])
        fields["messages"] = tuple(fields["messages"])
        return cls(**fields)

    def __str__(self) -> str:
        lines = []
        for aspect in self.aspects:
            earned = aspect.points if aspect.passed else 0
            lines.append(f"{aspect.name}: {earned:g} of {aspect.points:g}")
            lines += [f"  {line}" for line in aspect.reason.splitlines()]
        if self.deduction:
            lines.append(f"a visible example fails: -{self.deduction:g}")
        causes = [f"Likely cause: {mistake}" for mistake in self.mistakes]
        return "\n".join([*lines, *self.messages, *causes])


def code_spans(text: str) -> str:
    """A mistake's message as HTML. It stays text, but what is between backticks is set as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text))
