"""What Moodle's grading worksheet says of a student beyond who they are.

Moodle's download has no times, so the worksheet's are used, if it can speak for the work in hand.
"""

import re
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from pathlib import Path

from courselib.grading.intake.attempts import RECORD, Attempt, AttemptStore
from courselib.grading.intake.history import read_history
from courselib.grading.intake.layouts import Lms
from courselib.grading.intake.times import TIMESTAMP, read_time
from courselib.grading.roster.class_list import ClassList, Enrolment, worksheet_maximum
from courselib.grading.roster.lateness import Timing

# A zip's dates are on the server's clock, whose zone is not known.
_CLOCKS_DIFFER = timedelta(hours=12)
_SAME_SITTING = timedelta(minutes=5)


def groups_in(worksheet: ClassList) -> dict[Enrolment, str]:
    """In any language, the group's column is the last before the grade's, if there is one."""
    if worksheet.lms != Lms.MOODLE:
        return {}
    column = worksheet.column("group")
    if worksheet.column("grade") is None and (maximum := worksheet_maximum(worksheet.table)):
        column = maximum - 2
    return {each: rows[0][column] for each, rows in worksheet.rows.items() if rows[0][column]}


def says_late(worksheet: ClassList, enrolment: Enrolment) -> bool:
    return _status_has(worksheet, enrolment, r"\blate\b")


def is_draft(worksheet: ClassList, enrolment: Enrolment) -> bool:
    return _status_has(worksheet, enrolment, "^draft")


def is_locked(worksheet: ClassList, enrolment: Enrolment) -> bool:
    return worksheet.cell(enrolment, "gradecanbechanged").lower() == "no"


def dated_by_hand_in(store: AttemptStore) -> bool:
    """Whether work that came in one download bears dates too far apart to be the download's."""
    seen: set[tuple[str, str]] = set()
    for download in read_history(store):
        new = {(id, keys[-1]) for id, keys in download.attempts.items()} - seen
        seen |= new
        attempts = filter(None, (Attempt.read(store.root / id / key) for id, key in new))
        dates = [date for attempt in attempts if (date := _saved(attempt))]
        if dates and max(dates) - min(dates) > _CLOCKS_DIFFER:
            return True
    return False


def timing_in(
    worksheet: ClassList,
    members: list[Enrolment],
    store: AttemptStore,
    student: str,
    zone: tzinfo,
    by_hand_in: bool,
) -> Timing:
    """The rows of a group's members give one time, and the longest extension counts."""
    name, first = worksheet.table.path.name, members[0]
    timing = Timing(
        flagged_by=Lms.MOODLE if all(says_late(worksheet, each) for each in members) else None,
        remedy="download the grading worksheet again, as the roster or for --into, "
        f"or supply a {TIMESTAMP}",
    )
    try:
        dues = [_date(_due_date(worksheet, each), zone) for each in members]
        timing = replace(timing, lms_due=max(filter(None, dues), default=None))
        time = _date(worksheet.cell(first, "lastmodifiedsubmission"), zone)
    except ValueError as error:
        return replace(timing, fault=f"a date in line {first.line} of {name} {error}")
    unseen = _status_has(worksheet, first, "^no submission")
    if unseen or (time and _predates_the_work(time, worksheet, store, student, by_hand_in)):
        return replace(timing, fault=f"{name} is older than this work")
    return replace(timing, time=time)


def _due_date(worksheet: ClassList, enrolment: Enrolment) -> str:
    """An extension stands in the status, and an override in a column of its own."""
    status = worksheet.cell(enrolment, "status")
    extension = re.search(r"(?i)extension granted until:? (.+?)(?: - |$)", status)
    return extension[1] if extension else worksheet.cell(enrolment, "duedate")


def _date(text: str, zone: tzinfo) -> datetime | None:
    return read_time(text, zone) if text.strip("-") else None


def _status_has(worksheet: ClassList, enrolment: Enrolment, pattern: str) -> bool:
    status = worksheet.cell(enrolment, "status")
    return worksheet.lms == Lms.MOODLE and bool(re.search(pattern, status, re.IGNORECASE))


def _saved(attempt: Attempt) -> datetime | None:
    try:
        return datetime.fromisoformat(attempt.saved)
    except ValueError:  # a zip need not hold a real date
        return None


def _predates_the_work(
    time: datetime, worksheet: ClassList, store: AttemptStore, student: str, by_hand_in: bool
) -> bool:
    """Moodle dates the files in a zip when it is downloaded, or else when they were handed in."""

    def downloaded(attempt: Attempt) -> datetime:
        return (
            date.replace(tzinfo=time.tzinfo) if (date := _saved(attempt)) else time - _CLOCKS_DIFFER
        )

    kept, current = store.kept(student), Attempt.read(store.current(student))
    folder = store.root / student / (current.key if current else "")
    if folder not in kept:
        return False
    first_seen = downloaded(kept.pop(folder))
    saved = datetime.fromtimestamp(worksheet.table.path.stat().st_mtime, time.tzinfo)
    if time <= (time if by_hand_in else saved) < first_seen - _CLOCKS_DIFFER:
        return True

    def is_its_time(path: Path, earlier: Attempt) -> bool:
        """A resubmission came after the download that still held the version before it."""
        if abs(first_seen - downloaded(earlier)) > _SAME_SITTING:
            return time - _SAME_SITTING <= downloaded(earlier) < first_seen
        # The zips' dates do not tell, so the worksheet must have been saved in between.
        collected = [(each / RECORD).stat().st_mtime for each in (path, folder)]
        return saved.timestamp() < collected[0] < collected[1]

    return any(is_its_time(path, earlier) for path, earlier in kept.items())
