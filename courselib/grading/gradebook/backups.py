"""Copies of the gradebook, since marks and comments exist nowhere else."""

import logging
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from courselib.course import Course

# The newest few, and then the last one of each of so many hours and days of work.
KEPT = {"%Y-%m-%d-%H%M%S.%f": 5, "%Y-%m-%d-%H": 5, "%Y-%m-%d": 10}
PAUSE_SECONDS = 5  # between a mark and its backup, so that a run of marks costs one copy

_NAME = "gradebook-%Y-%m-%d-%H%M%S.%f.db"
_timers: dict[Course, threading.Timer] = {}


def folder(course: Course) -> Path:
    return course.root / ".grading-backups"


def available(course: Course) -> list[Path]:
    """The newest is first."""
    return sorted(folder(course).glob("gradebook-????-??-??-??????.??????.db"), reverse=True)


def time_of(backup: Path) -> datetime:
    return datetime.strptime(backup.name, _NAME).replace(tzinfo=UTC)


def back_up(course: Course) -> None:
    """Copy the gradebook, unless this state of it has been copied or it holds no grades."""
    if not has_submissions(course.gradebook):
        return
    changed = datetime.fromtimestamp(course.gradebook.stat().st_mtime, UTC)
    backup = folder(course) / changed.strftime(_NAME)
    if backup.exists():
        return
    if not backup.parent.exists():
        backup.parent.mkdir(exist_ok=True)
        (backup.parent / ".gitignore").write_text("*\n", encoding="utf-8")
    draft = backup.with_name(f".{uuid4().hex}.part")
    try:
        draft.touch(course.gradebook.stat().st_mode & 0o666)
        copy(course.gradebook, draft)
        draft.replace(backup)
    finally:
        draft.unlink(missing_ok=True)
    _thin_out(available(course))


def back_up_soon(course: Course) -> None:
    """For a server, which must answer at once."""

    def run() -> None:
        del _timers[course]
        try:
            back_up(course)
        except (OSError, sqlite3.Error) as error:
            logging.getLogger(__name__).warning("The gradebook could not be backed up: %s", error)

    timer = threading.Timer(PAUSE_SECONDS, run)
    if _timers.setdefault(course, timer) is timer:
        timer.start()


def copy(source: Path, destination: Path) -> None:
    """Through SQLite, so that a server with either file open sees a whole gradebook."""
    with (
        closing(_existing(source)) as old,
        closing(sqlite3.connect(destination, timeout=60)) as new,
    ):
        old.backup(new)


def has_submissions(path: Path) -> bool:
    """False also of the empty gradebook that nbgrader makes wherever it finds none."""
    if not path.is_file():
        return False
    with closing(_existing(path)) as db:
        table = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'submitted_assignment'")
        return bool(
            table.fetchall() and db.execute("SELECT 1 FROM submitted_assignment LIMIT 1").fetchall()
        )


def is_sound(path: Path) -> bool:
    try:
        with closing(_existing(path)) as db:
            return db.execute("PRAGMA quick_check").fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return False
        raise


def set_aside(course: Course) -> Path:
    """Move a damaged gradebook to where the backups are."""
    path = folder(course) / f"damaged-{datetime.now(UTC).strftime(_NAME)}"
    path.parent.mkdir(exist_ok=True)
    return course.gradebook.replace(path)


def _existing(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", timeout=60, uri=True)


def _thin_out(backups: list[Path]) -> None:
    kept = set()
    for period, count in KEPT.items():
        last = {time_of(backup).strftime(period): backup for backup in reversed(backups)}
        kept.update(list(last.values())[-count:])
    for backup in set(backups) - kept:
        backup.unlink(missing_ok=True)
