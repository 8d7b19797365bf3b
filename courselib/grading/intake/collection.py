"""What became of every file and every student in a download."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from courselib.files import printable
from courselib.grading.intake.layouts import Lms
from courselib.grading.table import spreadsheet
from courselib.grading.wording import counted, some


class Arrival(Enum):
    NEW = "new"
    REPLACED = "resubmitted"
    UNCHANGED = "as before"
    OUTDATED = "older than what is here"


@dataclass(frozen=True)
class FileOutcome:
    source: str  # its path in the download
    target: Path | None = None
    reason: str = ""  # why it has no target
    student: str = ""


@dataclass
class Collection:
    lms: Lms = Lms.PLAIN
    files: list[FileOutcome] = field(default_factory=list)
    arrivals: dict[str, Arrival] = field(default_factory=dict)  # by student
    earlier: int = 0  # attempts in the download before each student's latest
    problems: list[str] = field(default_factory=list)
    listing: Path | None = None  # where `table` was saved

    def students(self, arrival: Arrival) -> list[str]:
        return [student for student, theirs in self.arrivals.items() if theirs is arrival]

    def table(self) -> bytes:
        files = sorted(self.files, key=lambda file: (file.student, file.source))
        rows = [(f.source, f.student, f.target.as_posix() if f.target else f.reason) for f in files]
        return spreadsheet([("file", "student", "outcome"), *rows])

    def summary(self) -> str:
        counts = Counter(self.arrivals.values())
        kinds = ", ".join(
            f"{counts[arrival]} {arrival.value}" for arrival in Arrival if counts[arrival]
        )
        students = counted(len(self.arrivals), "student")
        lines = [f"Collected {students} from a {self.lms} download ({kinds})."]
        if self.earlier:
            lines.append(f"Kept {counted(self.earlier, 'earlier attempt')} aside.")
        if outdated := self.students(Arrival.OUTDATED):
            lines.append(f"The newer work that is here stays for {some(outdated)}.")
        lines += [f"  {problem}." for problem in self.problems[:20]]
        if len(self.problems) > 20:
            lines.append(f"  ... and {len(self.problems) - 20} more.")
        lines.append(f"{self.listing} accounts for each of its {counted(len(self.files), 'file')}.")
        return "\n".join(map(printable, lines))
