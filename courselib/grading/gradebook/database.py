"""Opening gradebook.db: making it, upgrading it, and restoring it where it was lost."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from courselib.course import Course, CourseError
from courselib.grading.gradebook import backups

FORMAT = 2  # of the tables and the JSON in them; formatN.sql leads to format N
NBGRADER_REVISION = "e43177bfe90b"  # its name for the tables in nbgrader.sql
PAGE_STAMP = b'<meta name="made-from"'  # near the start of each of our feedback pages

_LOOKALIKES = str.maketrans('<>"\\%', "＜＞＂＼％")


def inert(text: str) -> str:
    """An id or a name as the gradebook holds it.

    Formgrader pastes both unescaped into its pages, scripts and links, so the five characters that
    could break out of those are stored in their full-width forms.
    """
    return text.encode(errors="backslashreplace").decode().translate(_LOOKALIKES)


@contextmanager
def lock(course: Course) -> Iterator[None]:
    """Let one command at a time write grades and pages. A kill releases the lock."""
    held = FileLock(course.root / ".grading.lock")
    try:
        held.acquire(timeout=0)
    except Timeout:
        print("Waiting for another grading command in this course to finish.", file=sys.stderr)
        held.acquire()
    try:
        yield
    finally:
        held.release()


@contextmanager
def safeguarded(course: Course) -> Iterator[None]:
    """Hold the lock, with a backup of the gradebook before and after."""
    with lock(course):
        _back_up(course)
        yield
        _back_up(course)


@contextmanager
def connect(course: Course) -> Iterator[sqlite3.Connection]:
    refuse_if_lost(course)
    with _in_sentences(course), _open(course) as db:
        yield db


def refuse_if_lost(course: Course) -> None:
    """A new gradebook in place of a lost one would drop every mark and comment without a word."""
    with _in_sentences(course):
        if not _is_lost(course):
            return
    name = course.relative(course.gradebook)
    if found := backups.available(course):
        raise CourseError(
            f"{name} is missing or empty, and held the marks and comments: `course restore` brings "
            f"back its backup of {backups.time_of(found[0]):%Y-%m-%d %H:%M} UTC."
        )
    raise CourseError(
        f"{name} is missing or empty, and held the marks and comments: put your copy back, or "
        "start again without them by `course restore --empty`."
    )


def is_usable(course: Course) -> bool:
    with _in_sentences(course):
        path = course.gradebook
        return path.exists() and backups.is_sound(path) and not _is_lost(course)


def restore(course: Course, backup: Path | None) -> None:
    """Replace the gradebook by this backup, or else by an empty one. The old one is kept."""
    with lock(course), _in_sentences(course), TemporaryDirectory() as scratch:
        chosen = Path(scratch, "chosen.db")  # the next backup may push this one out
        chosen.touch()
        if backup:
            if not (backups.is_sound(backup) and backups.has_submissions(backup)):
                raise CourseError(f"{backup} is damaged, or is not a gradebook with grades in it.")
            backups.copy(backup, chosen)
        if course.gradebook.exists() and not backups.is_sound(course.gradebook):
            backups.set_aside(course)
        backups.back_up(course)
        backups.copy(chosen, course.gradebook)
        with _open(course):
            pass


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def find_or_add(db: sqlite3.Connection, table: str, key: dict[str, Any], **rest: Any) -> str:
    """The id of the row of one of nbgrader's tables that has these values."""
    where = " AND ".join(f"{column} = :{column}" for column in key)
    if found := db.execute(f"SELECT id FROM {table} WHERE {where}", key).fetchone():
        return found["id"]
    row = {"id": uuid4().hex, **key, **rest}
    db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    return row["id"]


def update(db: sqlite3.Connection, table: str, id: str, **values: object) -> None:
    """Writes only what differs, so that a run which changes nothing needs no backup."""
    for column, value in values.items():
        query = f"UPDATE {table} SET {column} = :value WHERE id = :id AND {column} IS NOT :value"
        db.execute(query, {"id": id, "value": value})


@contextmanager
def _in_sentences(course: Course) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        advice = {
            sqlite3.SQLITE_FULL: ": make room on the disk, and run the command again",
            sqlite3.SQLITE_CORRUPT: ": `course restore` brings back its latest backup",
            sqlite3.SQLITE_NOTADB: ": `course restore` brings back its latest backup",
        }.get(getattr(error, "sqlite_errorcode", 0), "")
        name = course.relative(course.gradebook)
        raise CourseError(f"{name} cannot be used ({error}){advice}.") from error


@contextmanager
def _open(course: Course) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(course.gradebook, timeout=60, isolation_level=None)) as db:
        db.row_factory = sqlite3.Row
        if _format(db) != FORMAT:
            _upgrade(db, course)
        yield db


def _back_up(course: Course) -> None:
    refuse_if_lost(course)
    with _in_sentences(course):
        backups.back_up(course)


def _is_lost(course: Course) -> bool:
    if backups.has_submissions(course.gradebook):
        return False
    if course.gradebook.exists():
        with closing(sqlite3.connect(course.gradebook, timeout=60)) as db:
            if _format(db):
                return False
    page = next(course.feedback.glob("*/*/*.html"), None)
    return bool(backups.available(course) or (page and PAGE_STAMP in page.read_bytes()))


def _tables(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master")}


def _format(db: sqlite3.Connection) -> int:
    """0 for a new gradebook, or one that only nbgrader has used."""
    if "courselib_format" not in _tables(db):
        return 0
    return db.execute("SELECT version FROM courselib_format").fetchall()[0][0]


def _upgrade(db: sqlite3.Connection, course: Course) -> None:
    name, tables, old = course.relative(course.gradebook), _tables(db), _format(db)
    if old > FORMAT:
        raise CourseError(f"{name} was written by a newer courselib: upgrade this one to use it.")
    if "grade" in tables and not {"base_cell", "course"} <= tables:
        raise CourseError(f"{name} was written by an old nbgrader: run `nbgrader db upgrade`.")
    backups.back_up(course)
    files = [] if old else ["nbgrader.sql"]
    files += [f"format{number}.sql" for number in range(old + 1, FORMAT + 1)]
    steps = [Path(__file__).with_name(file).read_text(encoding="utf-8") for file in files]
    if not tables:
        steps.append("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL);")
        steps.append(f"INSERT INTO alembic_version VALUES ('{NBGRADER_REVISION}');")
    steps.append(f"DELETE FROM courselib_format; INSERT INTO courselib_format VALUES ({FORMAT});")
    db.executescript("\n".join(["BEGIN IMMEDIATE;", *steps, "COMMIT;"]))
