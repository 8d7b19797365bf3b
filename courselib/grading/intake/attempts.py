"""Every attempt ever collected, and the copy of the latest that gets graded.

    downloaded/ASSIGNMENT/STUDENT/ATTEMPT/   each attempt as it came; never changed
    submitted/STUDENT/ASSIGNMENT/            a copy of the latest

Whole folders move by renaming, so a kill at any moment leaves each one complete.
"""

import hashlib
import json
import shutil
import tempfile
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from courselib.course import Course
from courselib.grading.intake.layouts import Lms

RECORD = ".attempt.json"
TIMESTAMP = "timestamp.txt"


@dataclass(frozen=True)
class Attempt:
    """What the download said of an attempt. It is kept in the attempt's folder."""

    lms: Lms
    digest: str  # of its files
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
        draft = folder / f"{RECORD}.draft"
        draft.write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")
        draft.replace(folder / RECORD)


_TYPES = {"serial": int, "late": bool}


def digest_of(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path != folder / RECORD:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
            digest.update(path.relative_to(folder).as_posix().encode(errors="replace"))
    return digest.hexdigest()


def exchange_time(folder: Path) -> datetime | None:
    """The time in nbgrader's timestamp.txt. Raises ValueError if that file holds none."""
    path = folder / TIMESTAMP
    if not path.is_file():
        return None
    with path.open(encoding="utf-8-sig") as file:
        text = file.readline(100).strip()
    time = datetime.fromisoformat(text.removesuffix("UTC").removesuffix("GMT").strip())
    return time if time.tzinfo else time.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Store:
    course: Course
    assignment: str

    @property
    def root(self) -> Path:
        return self.course.root / "downloaded" / self.assignment

    @property
    def staging(self) -> Path:
        """Holds only copies, so it can be deleted at any time."""
        return self.root / ".staging"

    @property
    def _waiting(self) -> Path:
        return self.root / ".next"

    def current(self, student: str) -> Path:
        return self.course.submitted / student / self.assignment

    def submitters(self) -> list[str]:
        folders = self.course.submitted.iterdir() if self.course.submitted.is_dir() else ()
        names = (folder.name for folder in folders if not folder.name.startswith("."))
        return sorted(name for name in names if self.current(name).is_dir())

    def kept(self, student: str, attempt: Attempt) -> Attempt | None:
        return Attempt.read(self.root / student / attempt.key)

    def origin(self, student: str, current: Attempt | None) -> Attempt | None:
        """The LMS's word on who this is, even if their work has since been replaced by hand."""
        if current and current.lms != Lms.PLAIN:
            return current
        folder = self.root / student
        kept = filter(None, map(Attempt.read, folder.iterdir() if folder.is_dir() else ()))
        named = (attempt for attempt in kept if attempt.lms != Lms.PLAIN)
        return max(named, key=lambda a: (a.time, a.serial, a.saved), default=None)

    def keep(self, student: str, attempt: Attempt, staged: Path) -> Path:
        target = self.root / student / attempt.key
        if not target.exists():
            _move(staged, target)
        return target

    def make_current(self, student: str, staged: Path) -> None:
        copy = staged.with_suffix(".copy")
        shutil.copytree(staged, copy)
        _move(copy, self._waiting / student)
        self._swap_in(student)

    def finish_interrupted(self) -> None:
        if self._waiting.is_dir():
            for folder in list(self._waiting.iterdir()):
                if folder.is_dir():
                    self._swap_in(folder.name)
            shutil.rmtree(self._waiting)
        shutil.rmtree(self.staging, ignore_errors=True)

    def _swap_in(self, student: str) -> None:
        current = self.current(student)
        if current.exists():
            _move(current, self._resting_place(student))
        _move(self._waiting / student, current)

    def _resting_place(self, student: str) -> Path:
        """Where the replaced folder goes: to be deleted only if an exact copy is kept."""
        current = self.current(student)
        attempt, digest = Attempt.read(current), digest_of(current)
        home, prefix = self.root / student, "replaced-"
        if attempt and attempt.digest == digest:
            if not (home / attempt.key).exists():
                return home / attempt.key
            if digest_of(home / attempt.key) == digest:
                home = self.staging
        home.mkdir(parents=True, exist_ok=True)
        place = Path(tempfile.mkdtemp(prefix=prefix, dir=home))
        place.rmdir()
        return place


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)
