"""Generated downloads and gradebook files, laid out as each LMS's are."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from courselib.grading.demo import lms_files as blackboard
from courselib.grading.demo.lms_files import HANDED_IN, Upload, zipped
from courselib.grading.intake.layouts import Lms

__all__ = ["HANDED_IN", "Person", "Upload", "write_download", "write_gradebook", "zipped"]


@dataclass(frozen=True)
class Person(blackboard.Person):
    last: str = ""  # set it to give two people one name

    @property
    def last_name(self) -> str:
        return self.last or super().last_name

    @property
    def email(self) -> str:
        return f"{self.login}@example.edu"

    def id(self, lms: Lms, item: int = 1) -> str:
        """The id in a download, which becomes the folder's name. `item` numbers the assignment."""
        first = {Lms.CANVAS: 4100, Lms.MOODLE: 10_000 * item, Lms.BRIGHTSPACE: 202_000}
        return str(first[lms] + self.number) if lms in first else self.login


def write_download(
    path: Path,
    lms: Lms,
    uploads: Sequence[Upload],
    title: str = "Problem set 1",
    due: datetime | None = None,
    item: int = 1,
) -> Path:
    """Blackboard and Brightspace give every attempt; the others give each person's last."""
    if lms == Lms.BLACKBOARD:
        return blackboard.write_download(path, uploads, title)
    uploads = sorted(uploads, key=lambda upload: upload.time)
    if lms != Lms.BRIGHTSPACE:
        uploads = list({upload.person: upload for upload in uploads}.values())
    files = {"index.html": b"<html></html>"} if lms == Lms.BRIGHTSPACE else {}
    for upload in uploads:
        files.update(_named(upload, lms, due, item))
    path.write_bytes(zipped(files, uploads[-1].time))
    return path


def _named(
    upload: Upload, lms: Lms, due: datetime | None, item: int
) -> Iterator[tuple[str, bytes]]:
    person, time, id = upload.person, upload.time, upload.person.id(lms, item)
    sortable = f"{person.last_name}{person.first_name}".lower()
    late = "LATE_" if due and time > due else ""
    clock = f"{time:%b} {time.day}, {time.year} {time.hour % 12 or 12}{time:%M %p}"
    for index, (name, data) in enumerate(upload.files.items()):
        start = {
            Lms.CANVAS: f"{sortable}_{late}{id}_{time:%y%m%d%H%M}{person.number:04}{index}_",
            Lms.MOODLE: f"{person.name}_{id}_assignsubmission_file/",
            Lms.BRIGHTSPACE: f"{id}-{29_390 + item} - {person.name} - {clock} - ",
            Lms.PLAIN: f"{id}/",
        }
        yield start[lms] + name, data


def write_gradebook(
    path: Path,
    lms: Lms,
    people: Sequence[Person],
    title: str = "Problem set 1",
    maximum: float = 100,
    item: int = 1,
) -> Path:
    """An empty column for `title`, beside a quiz that has its grades (Moodle's has no quiz)."""
    if lms == Lms.BLACKBOARD:
        return blackboard.write_gradebook(path, people, title, maximum, item)
    make = {
        Lms.CANVAS: _canvas,
        Lms.MOODLE: _moodle,
        Lms.BRIGHTSPACE: _brightspace,
        Lms.PLAIN: _plain,
    }
    ending = "\r\n" if lms == Lms.BRIGHTSPACE else "\n"
    with path.open("w", newline="", encoding="utf-8" if lms == Lms.PLAIN else "utf-8-sig") as file:
        writer = csv.writer(file, lineterminator=ending)
        writer.writerows(make[lms](people, title, maximum, item))
    return path


_Rows = Iterator[Sequence[str]]


def _canvas(people: Sequence[Person], title: str, maximum: float, item: int) -> _Rows:
    who = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    yield *who, "Quiz 1 (700)", f"{title} ({700 + item})", "Current Score"
    yield *[""] * 6, "Manual Posting", ""
    yield "    Points Possible", *[""] * 4, "10.00", f"{maximum:.2f}", "(read only)"
    for p in people:
        name = f"{p.last_name}, {p.first_name}"
        yield name, p.id(Lms.CANVAS), p.registry_id, p.login, "Section 1", p.quiz, "", "75.00"
    yield "Student, Test", "4099", "", "0f3a9c", "Section 1", "", "", ""


def _moodle(people: Sequence[Person], title: str, maximum: float, item: int) -> _Rows:
    yield (
        *("Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade"),
        *("Grade can be changed", "Last modified (submission)", "Last modified (grade)"),
        "Feedback comments",
    )
    for p in people:
        who = f"Participant {p.id(Lms.MOODLE, item)}", p.name, p.email
        yield *who, "Submitted for grading", "", f"{maximum:.2f}", "Yes", "-", "-", ""


def _brightspace(people: Sequence[Person], title: str, maximum: float, item: int) -> _Rows:
    yield (
        *("OrgDefinedId", "Username", "Last Name", "First Name"),
        "Quiz 1 Points Grade <Numeric MaxPoints:10 Weight:5>",
        f"{title} Points Grade <Numeric MaxPoints:{maximum:g} Weight:10>",
        "End-of-Line Indicator",
    )
    for p in people:
        yield f"#{p.registry_id}", f"#{p.login}", p.last_name, p.first_name, p.quiz, "", "#"


def _plain(people: Sequence[Person], title: str, maximum: float, item: int) -> _Rows:
    yield "id", "name", "email", title
    for p in people:
        yield p.login, p.name, p.email, ""
