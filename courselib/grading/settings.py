"""The course file, course.toml. A key that is not understood is an error, never ignored."""

import difflib
import math
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from datetime import date, datetime, time
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from courselib.course import Course, CourseError
from courselib.runner.limits import Limits

_CELL_SECONDS = 30  # nbgrader's default, which the default limits match
_UNLIMITED_SECONDS = 600  # for a cell to which nbgrader would give for ever
_USUAL_ROSTERS = [f"roster.{kind}" for kind in ("csv", "xlsx", "xls", "ods", "tsv")]


@dataclass(frozen=True)
class LatePolicy:
    """The `[late]` table. Percentages are of the assignment's maximum."""

    percent_per_day: float = 0
    max_percent: float = 100
    grace_minutes: float = 0


@dataclass(frozen=True)
class AssignmentSettings:
    """One `[assignments.NAME]` table."""

    due: datetime | None = None
    extensions: dict[str, datetime] = field(default_factory=dict)
    roster: Path | None = None
    column: str | None = None  # its title in the LMS's gradebook
    groups: Path | dict[str, list[str]] = field(default_factory=dict)  # a file, or the members


@dataclass(frozen=True)
class Settings:
    timezone: ZoneInfo | None = None
    roster: Path | None = None
    late: LatePolicy = field(default_factory=LatePolicy)
    limits: Limits = field(default_factory=Limits)
    # A submission's id -> that student's id, login or email in the LMS's gradebook.
    students: dict[str, str] = field(default_factory=dict)
    assignments: dict[str, AssignmentSettings] = field(default_factory=dict)

    @classmethod
    def load(cls, course: Course) -> "Settings":
        path = course.settings
        try:
            text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
            return _settings(tomllib.loads(text), course)
        except UnicodeDecodeError as error:
            raise CourseError(f"{path.name} is not UTF-8 text: save it as UTF-8.") from error
        except tomllib.TOMLDecodeError as error:
            raise CourseError(f"{path.name} is not valid TOML: {error}.") from error
        except _Invalid as error:
            raise CourseError(f"{path.name}: {error}.") from error

    def of(self, assignment: str) -> AssignmentSettings:
        return self.assignments.get(assignment, AssignmentSettings())


class _Invalid(Exception):
    pass


def _settings(document: dict[str, Any], course: Course) -> Settings:
    _check_keys(document, _names(Settings), "at the top")
    zone = _zone(document["timezone"]) if "timezone" in document else None
    assignments = _table(document, "assignments")
    if assignments:
        _check_keys(assignments, course.assignment_names(), "in [assignments]")
    document = _from_nbgrader(document, course)
    late = _numbers(LatePolicy, document, "late", zero_allowed=True)
    if max(late.percent_per_day, late.max_percent) > 100:
        raise _Invalid("a percentage in [late] is above 100")
    here = {path.name.lower(): path for path in sorted(course.root.iterdir())}
    usual = next((here[name] for name in _USUAL_ROSTERS if name in here), None)
    return Settings(
        timezone=zone,
        roster=_path(document, "roster", course) or usual,
        late=late,
        limits=_numbers(Limits, document, "limits", zero_allowed=False),
        students={
            key: _text(value, f"{key!r} in [students]")
            for key, value in _flat(_table(document, "students")).items()
        },
        assignments={
            name: _assignment(_table(assignments, name), name, zone, course) for name in assignments
        },
    )


def _from_nbgrader(document: dict[str, Any], course: Course) -> dict[str, Any]:
    """What nbgrader_config.py says of late work and time limits holds where this file is silent."""
    late, limits = _table(document, "late"), _table(document, "limits")
    if course.option("LateSubmissionPlugin", "penalty_method", "none") == "zero":
        late = {"percent_per_day": 100} | late
    if course.option("AssignLatePenalties", "plugin_class", None) and "percent_per_day" not in late:
        raise _Invalid(
            "nbgrader_config.py names a late-penalty plugin, which `course` cannot run, so say "
            "here what lateness costs, as percent_per_day under [late] (0 for nothing)"
        )
    timeout = course.option("ExecutePreprocessor", "timeout", _CELL_SECONDS)
    timeout = course.option("Execute", "timeout", timeout)
    factor = (timeout if timeout and timeout > 0 else _UNLIMITED_SECONDS) / _CELL_SECONDS
    if factor > 1:
        names = ("call_seconds", "problem_seconds", "submission_seconds")
        limits = {name: factor * getattr(Limits, name) for name in names} | limits
    return document | {"late": late, "limits": limits}


def _groups(table: dict[str, Any], course: Course) -> Path | dict[str, list[str]]:
    if isinstance(table.get("groups"), str):
        return _path(table, "groups", course) or {}
    groups = _flat(_table(table, "groups"))
    for name, members in groups.items():
        if not isinstance(members, list):
            raise _Invalid(f'the group {name!r} must be a list such as ["student07", "student08"]')
    return {
        name: [_text(member, f"a member of {name!r}") for member in members]
        for name, members in groups.items()
    }


def _assignment(
    table: dict[str, Any], name: str, zone: ZoneInfo | None, course: Course
) -> AssignmentSettings:
    _check_keys(table, _names(AssignmentSettings), f"in [assignments.{name}]")
    extensions = _flat(_table(table, "extensions"))
    return AssignmentSettings(
        due=_moment(table["due"], zone, f"the due date of {name}") if "due" in table else None,
        extensions={
            student: _moment(value, zone, f"the extension for {student!r} on {name}")
            for student, value in extensions.items()
        },
        roster=_path(table, "roster", course),
        groups=_groups(table, course),
        column=_text(table["column"], f"the column of {name}") if "column" in table else None,
    )


def _names(kind: type) -> list[str]:
    return [item.name for item in fields(kind)]


def _check_keys(table: dict[str, Any], known: Collection[str], where: str) -> None:
    for key in table:
        if key in known:
            continue
        if close := difflib.get_close_matches(key.lower(), known, n=1):
            advice = f"did you mean {close[0]!r}"
        elif key in ("timezone", "roster"):
            advice = "move it above the first [heading]"
        else:
            advice = f"the choices are {', '.join(known)}"
        raise _Invalid(f"{key!r} is not known {where} ({advice})")


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    table = parent.get(key, {})
    if not isinstance(table, dict):
        raise _Invalid(f"{key!r} must be a table, under a [heading] of its own, not {table!r}")
    return table


def _flat(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads an unquoted login such as a.b as a table within a table."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def _text(value: Any, what: str) -> str:
    if type(value) not in (str, int) or not str(value).strip():
        raise _Invalid(f"{what} must be text in quotes, not {value!r}")
    return str(value).strip()


def _path(table: dict[str, Any], key: str, course: Course) -> Path | None:
    return course.root / Path(_text(table[key], key)).expanduser() if key in table else None


_Numbers = TypeVar("_Numbers", LatePolicy, Limits)


def _numbers(
    kind: type[_Numbers], document: dict[str, Any], key: str, zero_allowed: bool
) -> _Numbers:
    table = _table(document, key)
    _check_keys(table, _names(kind), f"in [{key}]")
    whole = {item.name for item in fields(kind) if item.type in (int, "int")}
    for name, value in table.items():
        if type(value) not in (int, float) or not math.isfinite(value):
            raise _Invalid(f"{name} in [{key}] must be a plain number, not {value!r}")
        if value < 0 or (value == 0 and not zero_allowed):
            least = "0 or more" if zero_allowed else "above 0"
            raise _Invalid(f"{name} in [{key}] must be {least}, not {value}")
        if name in whole and value != int(value):
            raise _Invalid(f"{name} in [{key}] must be a whole number, not {value}")
    return kind(**{name: int(value) if name in whole else value for name, value in table.items()})


def _zone(value: Any) -> ZoneInfo:
    name = _text(value, "timezone")
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        known = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() in known:
        return ZoneInfo(known[name.lower()])
    close = difflib.get_close_matches(name.lower(), known, n=1)
    advice = f"did you mean {known[close[0]]!r}" if close else "use one like 'America/Chicago'"
    raise _Invalid(f"{name!r} is not a time zone ({advice})")


def _moment(value: Any, zone: ZoneInfo | None, what: str) -> datetime:
    if isinstance(value, str):
        value = _iso(value.strip())
    if not isinstance(value, date):
        raise _Invalid(f"{what} must look like 2027-02-05 or 2027-02-05 17:00:00, not {value!r}")
    if zone is None:
        raise _Invalid(f'{what} needs a time zone: put timezone = "Area/City" on the first line')
    if not isinstance(value, datetime):
        value = datetime.combine(value, time(23, 59))
    return value if value.tzinfo else value.replace(tzinfo=zone)


def _iso(text: str) -> date | str:
    try:
        return datetime.fromisoformat(text) if ":" in text else date.fromisoformat(text)
    except ValueError:
        return text
