"""Every attempt ever collected, and the copy of the latest that gets graded.

    downloaded/ASSIGNMENT/STUDENT/ATTEMPT/   each attempt as it came; never changed
    submitted/STUDENT/ASSIGNMENT/            a copy of the latest

Whole folders move by renaming, so a kill at any moment leaves each one complete.
"""

import json
import shutil
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from pathlib import Path
from uuid import uuid4

from courselib.course import Course
from courselib.files import folder_digest, write_atomically
from courselib.grading.intake.layouts import Lms
from courselib.grading.intake.times import read_timestamp

RECORD = ".attempt.json"
REPLACED = "replaced-"  # starts the name of a kept folder that no download brought as it is
_TYPES = {"serial": int, "late": bool}


@dataclass(frozen=True)
class Attempt:
    """What the download said of an attempt. It is kept in the attempt's folder."""

    lms: Lms
    digest: str  # of its files, by the release that collected it: a name, never to be checked
    saved: str  # the date of its newest file in the download
    name: str = ""
    time: str = ""
    serial: int = 0
    late: bool = False
    label: str = ""
    file: str = ""  # the name of the file that `label` belongs to

    @property
    def key(self) -> str:
        order = self.time.replace(":", "") or str(self.serial or "attempt")
        return f"{order}-{self.digest[:12]}"

    @property
    def order(self) -> tuple[str, int, str]:
        return self.time, self.serial, self.saved

    @classmethod
    def read(cls, folder: Path) -> "Attempt | None":
        """None for a folder that came by hand or from nbgrader's exchange."""
        try:
            fields = json.loads((folder / RECORD).read_bytes())
            if any(type(value) is not _TYPES.get(key, str) for key, value in fields.items()):
                return None
            return cls(**fields | {"lms": Lms(fields["lms"])})
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return None

    def write(self, folder: Path) -> None:
        write_atomically(folder / RECORD, json.dumps(asdict(self), indent=1).encode())


def is_newer(folder: Path, than: Path, zone: tzinfo | None, seen: Attempt | None = None) -> bool:
    """Whether the attempt in `folder` is the later. `seen` is its record, if it came before."""
    new, old = Attempt.read(folder), Attempt.read(than)
    now, then = _instant(folder, new, zone), _instant(than, old, zone)
    if old is None or new is None or old.lms != new.lms:
        # What is there came another way, and gives way only to work never seen before.
        return not seen and not (then and now and now < then)
    if then and now and then != now:
        return now > then
    if old.serial and new.serial and old.serial != new.serial:
        return new.serial > old.serial
    if seen:  # the student went back to an earlier version, or this is an old download
        return new.saved > max(old.saved, seen.saved)
    return new.saved >= old.saved


def _instant(folder: Path, attempt: Attempt | None, zone: tzinfo | None) -> datetime | None:
    try:
        if attempt and attempt.time:
            return datetime.fromisoformat(attempt.time).replace(tzinfo=zone).astimezone(UTC)
        return read_timestamp(folder, zone)
    except ValueError:
        return None


@dataclass(frozen=True)
class AttemptStore:
    course: Course
    assignment: str

    @cached_property
    def root(self) -> Path:
        return self.course.root / "downloaded" / self.assignment

    @property
    def staging(self) -> Path:
        """Holds only copies, so it can be deleted at any time."""
        return self.root / ".staging"

    @property
    def _waiting(self) -> Path:
        return self.root / ".next"

    @cached_property
    def _submitted(self) -> Path:
        return self.course.submitted

    def current(self, student: str) -> Path:
        return self._submitted / student / self.assignment

    def submitters(self) -> list[str]:
        folders = self._submitted.iterdir() if self._submitted.is_dir() else ()
        names = (folder.name for folder in folders if not folder.name.startswith("."))
        return sorted(name for name in names if self.current(name).is_dir())

    def kept(self, student: str) -> dict[Path, Attempt]:
        """The attempts that downloads brought, by their folders, the latest last."""
        home = self.root / student
        records = {path: Attempt.read(path) for path in (home.iterdir() if home.is_dir() else ())}
        found = [(path, each) for path, each in records.items() if each and each.key == path.name]
        return dict(sorted(found, key=lambda pair: pair[1].order))

    def origin(self, student: str) -> Attempt | None:
        """The LMS's word on who this is, even if their work has since been replaced by hand."""
        current = Attempt.read(self.current(student))
        if current and current.lms != Lms.PLAIN:
            return current
        return next((a for a in reversed(self.kept(student).values()) if a.lms != Lms.PLAIN), None)

    def digest(self, student: str, staged: Path) -> str:
        """Files that were collected before keep the digest that they got then."""
        digest = folder_digest(staged, skip=())
        kept = self.kept(student).items()
        return next(
            (a.digest for path, a in kept if folder_digest(path, skip=()) == digest), digest
        )

    def keep(self, student: str, attempt: Attempt, staged: Path) -> Path:
        target = self.root / student / attempt.key
        if not target.exists():
            move(staged, target)
        return target

    def make_current(self, student: str, source: Path) -> None:
        copy = self.staging / uuid4().hex
        # Not copytree, which turns a full disk into a list of errors.
        copy.mkdir(parents=True)
        for path in sorted(source.rglob("*")):
            if path.is_dir() and not path.is_symlink():
                (copy / path.relative_to(source)).mkdir()
            else:
                shutil.copyfile(path, copy / path.relative_to(source), follow_symlinks=False)
        move(copy, self._waiting / student)
        self._swap_in(student)

    def set_aside(self, student: str) -> None:
        """Empty the student's place in submitted/, and lose nothing."""
        if self.current(student).exists():
            move(self.current(student), self.resting_place(student) or self.staging / uuid4().hex)

    def resting_place(self, student: str) -> Path | None:
        """Where the current folder goes when it is replaced; None if an exact copy is kept."""
        current, home = self.current(student), self.root / student
        attempt, digest = Attempt.read(current), folder_digest(current, skip=())
        if attempt and folder_digest(home / attempt.key, skip=()) == digest:
            return None
        place = home / f"{REPLACED}{digest[:12]}"
        while place.exists():
            place = place.with_name(f"{place.name}_")
        return place

    def finish_interrupted(self) -> None:
        if self._waiting.is_dir():
            for folder in list(self._waiting.iterdir()):
                if folder.is_dir():
                    self._swap_in(folder.name)
            shutil.rmtree(self._waiting)
        shutil.rmtree(self.staging, ignore_errors=True)
        for folder in (self.root, self.root.parent):  # a refused download leaves no trace
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()

    def _swap_in(self, student: str) -> None:
        self.set_aside(student)
        move(self._waiting / student, self.current(student))


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)
