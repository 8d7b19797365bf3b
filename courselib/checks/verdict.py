"""What a check tells the student."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mistake:
    """A known mistake, in the words that a student reads."""

    name: str  # a few words, for the class report: "divides by n - 1"
    message: str
    lecture: str  # a section number: "2.3"

    def __str__(self) -> str:
        return f"{self.message} (lecture {self.lecture})"


@dataclass(frozen=True)
class Aspect:
    """One named part of a problem's points."""

    name: str
    points: float
    passed: bool


@dataclass(frozen=True)
class Verdict:
    """The outcome of one check. Its texts come from public examples alone."""

    aspects: tuple[Aspect, ...] = ()
    mistake: Mistake | None = None
    # Plain text, to be shown as it is; some of it may come from the student's code.
    messages: tuple[str, ...] = ()
    attempted: bool = True

    @property
    def earned(self) -> float:
        return float(sum(aspect.points for aspect in self.aspects if aspect.passed))

    def __str__(self) -> str:
        lines = [f"{a.name}: {a.points * a.passed:g} of {a.points:g}" for a in self.aspects]
        lines += self.messages
        return "\n".join(lines + [f"Likely cause: {self.mistake}"] * bool(self.mistake))
