"""A generated class, with its download and gradebook file as Blackboard lays them out.

Blackboard's download has times and every attempt, so it shows the most.
"""

import csv
import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

HANDED_IN = datetime(2027, 2, 5, 9, 30)
TITLE = "Problem set 1"


@dataclass(frozen=True)
class Person:
    """Like a real student, they have a different id in each place."""

    number: int
    first_name = "Student"

    @property
    def last_name(self) -> str:
        return f"{self.number:02}"

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}"

    @property
    def login(self) -> str:
        return f"student{self.number:02}"

    @property
    def registry_id(self) -> str:
        return f"{self.number:07}"

    @property
    def quiz(self) -> str:
        return f"{5 + self.number % 10 / 2:.2f}"


@dataclass(frozen=True)
class Upload:
    person: Person
    files: Mapping[str, bytes]
    time: datetime = HANDED_IN


def zipped(files: Mapping[str, bytes], time: datetime = HANDED_IN) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo(name, time.timetuple()[:6])
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def write_download(path: Path, uploads: Sequence[Upload], title: str = TITLE) -> Path:
    files = {}
    for upload in sorted(uploads, key=lambda upload: upload.time):
        person = upload.person
        start = f"{title}_{person.login}_attempt_{upload.time:%Y-%m-%d-%H-%M-%S}"
        files[f"{start}.txt"] = (
            f"Name: {person.name} ({person.login})\nAssignment: {title}\n".encode()
        )
        files |= {f"{start}_{name}": data for name, data in upload.files.items()}
    path.write_bytes(zipped(files, max(upload.time for upload in uploads)))
    return path


def write_gradebook(
    path: Path, people: Sequence[Person], title: str = TITLE, maximum: float = 100, item: int = 1
) -> Path:
    """An empty column for `title`, beside a quiz that has its grades."""
    header = (
        *("Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"),
        "Total [Total Pts: up to 110 Score] |1344200",
        "Quiz 1 [Total Pts: 10 Score] |1344230",
        f"{title} [Total Pts: {maximum:g} Score] |{1_344_230 + item}",
    )
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file, "unix")  # it quotes every cell
        writer.writerow(header)
        for p in people:
            who = p.last_name, p.first_name, p.login, p.registry_id
            writer.writerow((*who, "2027-02-05 09:30:00", "Yes", p.quiz, p.quiz, ""))
    return path
