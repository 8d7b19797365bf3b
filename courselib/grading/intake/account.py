"""What became of every file in a download."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from courselib.grading.intake.archive import printable
from courselib.grading.intake.layouts import Lms


@dataclass(frozen=True)
class Fate:
    file: str
    student: str  # "" if it is nobody's
    outcome: str


@dataclass
class Account:
    lms: Lms = Lms.PLAIN
    files: list[Fate] = field(default_factory=list)
    # Each student in the download is in exactly one of these four.
    new: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)  # submitted/ holds something newer
    earlier: int = 0  # attempts in the download before each student's latest
    problems: list[str] = field(default_factory=list)
    listing: Path | None = None  # the CSV of `files`

    @property
    def students(self) -> list[str]:
        return sorted(self.new + self.replaced + self.unchanged + self.outdated)

    def summary(self) -> str:
        counts = {
            "new": len(self.new),
            "resubmitted": len(self.replaced),
            "as before": len(self.unchanged),
            "older than what is here": len(self.outdated),
        }
        kinds = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
        lines = [
            f"Collected {counted(len(self.students), 'student')} "
            f"from a {self.lms} download ({kinds})."
        ]
        if self.earlier:
            lines.append(f"Kept {counted(self.earlier, 'earlier attempt')} aside.")
        if self.outdated:
            lines.append(f"The newer work in submitted/ stays for {some(self.outdated)}.")
        lines += [f"  {problem}." for problem in self.problems[:20]]
        if len(self.problems) > 20:
            lines.append(f"  ... and {len(self.problems) - 20} more.")
        lines.append(f"{self.listing} accounts for each of its {counted(len(self.files), 'file')}.")
        return "\n".join(map(printable, lines))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(items: Sequence[str], most: int = 10) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
