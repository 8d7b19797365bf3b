"""Generated downloads and gradebook files, laid out as each LMS's are, for tests and the demo."""

import csv
import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from courselib.grading.intake.layouts import Lms

HANDED_IN = datetime(2027, 2, 5, 9, 30)


@dataclass(frozen=True)
class Person:
    """Like a real student, they have a different id in each place."""

    number: int
    last: str = ""  # set it to give two people one name

    @property
    def first_name(self) -> str:
        return "Student"

    @property
    def last_name(self) -> str:
        return self.last or f"{self.number:02}"

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}"

    @property
    def login(self) -> str:
        return f"student{self.number:02}"

    @property
    def email(self) -> str:
        return f"{self.login}@example.edu"

    @property
    def registry_id(self) -> str:
        return f"{self.number:07}"

    def id(self, lms: Lms, item: int = 1) -> str:
        """The id in a download, which becomes the folder's name. `item` numbers the assignment."""
        first = {Lms.CANVAS: 4100, Lms.MOODLE: 10_000 * item, Lms.BRIGHTSPACE: 202_000}
        return str(first[lms] + self.number) if lms in first else self.login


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


def write_download(
    path: Path,
    lms: Lms,
    uploads: Sequence[Upload],
    title: str = "Problem set 1",
    due: datetime | None = None,
    item: int = 1,
) -> Path:
    """Blackboard and Brightspace give every attempt; the others give each person's last."""
    uploads = sorted(uploads, key=lambda upload: upload.time)
    if lms not in (Lms.BLACKBOARD, Lms.BRIGHTSPACE):
        uploads = list({upload.person: upload for upload in uploads}.values())
    files = {"index.html": b"<html></html>"} if lms == Lms.BRIGHTSPACE else {}
    for upload in uploads:
        files.update(_named(upload, lms, title, due, item))
    path.write_bytes(zipped(files, uploads[-1].time))
    return path


def _named(
    upload: Upload, lms: Lms, title: str, due: datetime | None, item: int
) -> Iterator[tuple[str, bytes]]:
    person, time, id = upload.person, upload.time, upload.person.id(lms, item)
    attempt = f"{title}_{id}_attempt_{time:%Y-%m-%d-%H-%M-%S}"
    if lms == Lms.BLACKBOARD:
        yield f"{attempt}.txt", f"Name: {person.name} ({id})\nAssignment: {title}\n".encode()
    sortable = f"{person.last_name}{person.first_name}".lower()
    late = "LATE_" if due and time > due else ""
    clock = f"{time:%b} {time.day}, {time.year} {time.hour % 12 or 12}{time:%M %p}"
    for index, (name, data) in enumerate(upload.files.items()):
        start = {
            Lms.CANVAS: f"{sortable}_{late}{id}_{time:%y%m%d%H%M}{person.number:04}{index}_",
            Lms.MOODLE: f"{person.name}_{id}_assignsubmission_file/",
            Lms.BLACKBOARD: f"{attempt}_",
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
    make = {
        Lms.CANVAS: _canvas,
        Lms.MOODLE: _moodle,
        Lms.BLACKBOARD: _blackboard,
        Lms.BRIGHTSPACE: _brightspace,
        Lms.PLAIN: _plain,
    }
    dialect = "unix" if lms == Lms.BLACKBOARD else "excel"  # "unix" quotes every cell
    ending = "\r\n" if lms == Lms.BRIGHTSPACE else "\n"
    with path.open("w", newline="", encoding="utf-8" if lms == Lms.PLAIN else "utf-8-sig") as file:
        writer = csv.writer(file, dialect, lineterminator=ending)
        writer.writerows(make[lms](people, title, maximum, item))
    return path


_Rows = Iterator[Sequence[str]]


def _quiz(person: Person) -> str:
    return f"{5 + person.number % 10 / 2:.2f}"


def _canvas(people: Sequence[Person], title: str, maximum: float, item: int) -> _Rows:
    who = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    yield *who, "Quiz 1 (700)", f"{title} ({700 + item})", "Current Score"
    yield *[""] * 6, "Manual Posting", ""
    yield "    Points Possible", *[""] * 4, "10.00", f"{maximum:.2f}", "(read only)"
    for p in people:
        name = f"{p.last_name}, {p.first_name}"
        yield name, p.id(Lms.CANVAS), p.registry_id, p.login, "Section 1", _quiz(p), "", "75.00"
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


def _blackboard(people: Sequence[Person], title: str, maximum: float, item: int) -> _Rows:
    yield (
        *("Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"),
        "Total [Total Pts: up to 110 Score] |1344200",
        "Quiz 1 [Total Pts: 10 Score] |1344230",
        f"{title} [Total Pts: {maximum:g} Score] |{1_344_230 + item}",
    )
    for p in people:
        who = p.last_name, p.first_name, p.login, p.registry_id
        yield *who, "2027-02-05 09:30:00", "Yes", _quiz(p), _quiz(p), ""


def _brightspace(people: Sequence[Person], title: str, maximum: float, item: int) -> _Rows:
    yield (
        *("OrgDefinedId", "Username", "Last Name", "First Name"),
        "Quiz 1 Points Grade <Numeric MaxPoints:10 Weight:5>",
        f"{title} Points Grade <Numeric MaxPoints:{maximum:g} Weight:10>",
        "End-of-Line Indicator",
    )
    for p in people:
        yield f"#{p.registry_id}", f"#{p.login}", p.last_name, p.first_name, _quiz(p), "", "#"


def _plain(people: Sequence[Person], title: str, maximum: float, item: int) -> _Rows:
    yield "id", "name", "email", title
    for p in people:
        yield p.login, p.name, p.email, ""
