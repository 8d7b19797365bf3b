"""Opening gradebook.db, and making it where there is none."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from courselib.course import Course, CourseError

FORMAT = 1  # of schema.sql, and of the JSON in its tables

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
def connect(course: Course) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(course.gradebook, timeout=60, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            _prepare(db, course.gradebook)
            yield db
    except sqlite3.DatabaseError as error:
        raise CourseError(f"{course.gradebook} cannot be used ({error}).") from error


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


def _prepare(db: sqlite3.Connection, path: Path) -> None:
    tables = {row["name"] for row in db.execute("SELECT name FROM sqlite_master")}
    if "courselib_format" not in tables:
        theirs = "" if "grade" in tables else _nbgrader_schema()
        ours = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
        version = f"INSERT INTO courselib_format VALUES ({FORMAT});"
        db.executescript(f"BEGIN IMMEDIATE; {theirs} {ours} {version} COMMIT;")
    if db.execute("SELECT version FROM courselib_format").fetchone()["version"] != FORMAT:
        raise CourseError(f"{path} was written by a newer courselib: upgrade this one to use it.")


def _nbgrader_schema() -> str:
    """nbgrader's own set-up is not atomic, and fails unless `alembic` is on the PATH."""
    from alembic.script import ScriptDirectory
    from nbgrader.api import Base
    from nbgrader.dbutil import ALEMBIC_DIR
    from sqlalchemy.dialects import sqlite
    from sqlalchemy.schema import CreateTable

    dialect = sqlite.dialect()
    tables = (CreateTable(table).compile(dialect=dialect) for table in Base.metadata.sorted_tables)
    return f"""
        {";".join(map(str, tables))};
        CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL);
        INSERT INTO alembic_version VALUES ('{ScriptDirectory(ALEMBIC_DIR).get_current_head()}');
    """
