"""Whose each file in a download is, from the way that each LMS names it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from itertools import product

from courselib.grading.intake.archive import Entry, safe_name


class Lms(StrEnum):
    CANVAS = "Canvas"
    MOODLE = "Moodle"
    BLACKBOARD = "Blackboard"
    BRIGHTSPACE = "Brightspace"
    PLAIN = "plain"


@dataclass(frozen=True)
class Claim:
    """What a file's name says of it."""

    student: str
    parts: tuple[str, ...]  # its path within the student's attempt
    name: str = ""
    time: str = ""  # of the attempt, on the LMS's clock, in ISO form
    serial: int = 0  # Canvas's attachment id, which grows with each upload
    late: bool = False
    label: str = ""  # the start of the file's name, by which the LMS takes feedback back


Claims = dict[Entry, Claim]
RECEIPT = ".receipt.txt"


def recognise(entries: list[Entry]) -> tuple[Lms, Claims]:
    """The LMS whose names most of the files have; PLAIN and no claims if there is none."""
    readers: dict[Lms, Callable[[list[Entry]], Claims]] = {
        Lms.MOODLE: _moodle,
        Lms.BLACKBOARD: _blackboard,
        Lms.BRIGHTSPACE: _brightspace,
        Lms.CANVAS: _canvas,
    }
    work = [entry for entry in entries if entry.path.lower().endswith((".ipynb", ".zip"))]
    work = work or entries
    for lms, read in readers.items():
        claims = read(entries)
        if claims and 2 * sum(entry in claims for entry in work) >= len(work):
            return lms, _kept_apart(claims)
    return Lms.PLAIN, {}


def with_safe_ids(claims: Claims) -> Claims:
    """Ids become folder names. Two that differ stay different, on any file system."""
    folders: dict[str, str] = {}
    taken = set()
    for student in sorted({claim.student for claim in claims.values()}, reverse=True):
        folder = safe_name(student)
        if folder != student or folder.casefold() in taken:
            folder += "-" + hashlib.sha256(student.encode()).hexdigest()[:6]
        taken.add(folder.casefold())
        folders[student] = folder
    return {entry: replace(c, student=folders[c.student]) for entry, c in claims.items()}


def _kept_apart(claims: Claims) -> Claims:
    """An id that comes with two names was misread, and must not merge two people."""
    names = defaultdict(set)
    for claim in claims.values():
        names[claim.student].add(claim.name)
    return {
        entry: replace(c, student=f"{c.student}-{c.name}") if len(names[c.student]) > 1 else c
        for entry, c in claims.items()
    }


def _matches(
    entries: list[Entry], anywhere: Sequence[str] = (), files: Sequence[str] = ()
) -> Iterator[tuple[Entry, dict[str, str], tuple[str, ...]]]:
    """Each entry with the fields of its first matching path component, and the path from there.

    The patterns in `files` are too loose for folders: one that holds the whole class might fit.
    """
    for entry in entries:
        parts = entry.parts
        trials = [*product(range(len(parts)), anywhere), *product([len(parts) - 1], files)]
        for depth, pattern in trials:
            # No LMS writes a longer name, and the patterns backtrack.
            if len(parts[depth]) < 600 and (match := re.fullmatch(pattern, parts[depth])):
                fields = match.groupdict("")
                below = tuple(filter(None, (fields["file"], *parts[depth + 1 :])))
                yield entry, fields, below or (parts[depth],)
                break


_CANVAS_END = r"(?:_(?P<serial>[1-9]\d{0,17}))?)_(?P<file>(?(serial).+|(?:text|link)\.html))"
_CANVAS = (
    r"(?P<label>(?P<name>)(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]{5})" + _CANVAS_END,
    # A name may itself end in a small number.
    r"(?P<label>(?P<name>\w*?)_(?P<late>LATE_)?(?P<id>[1-9]\d{2,})" + _CANVAS_END,
    r"(?P<label>(?P<name>.*?)_(?P<late>LATE_)?(?P<id>[1-9]\d*)" + _CANVAS_END,
)


def _canvas(entries: list[Entry]) -> Claims:
    claims = {}
    for entry, fields, parts in _matches(entries, files=_CANVAS):
        serial, late = int(fields["serial"] or 0), bool(fields["late"])
        claims[entry] = Claim(
            fields["id"], parts, fields["name"], "", serial, late, fields["label"]
        )
    # Plain files such as NAME_2027_12_hw.ipynb fit too. Canvas's are all in one folder, and have
    # an id for each name and a serial for each file.
    people = {(claim.student, claim.name) for claim in claims.values()}
    genuine = (
        len({entry.parts[:-1] for entry in claims}) == 1
        and 2 * len({student for student, _ in people}) > len(people)
        and 2 * len({claim.label for claim in claims.values()}) >= len(claims)
    )
    return claims if genuine else {}


def _moodle(entries: list[Entry]) -> Claims:
    pattern = r"(?P<label>(?P<name>.*?)_(?P<id>\d+))_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?"
    return {
        entry: Claim(fields["id"], parts, fields["name"], label=fields["label"])
        for entry, fields, parts in _matches(entries, [pattern])
    }


def _blackboard(entries: list[Entry]) -> Claims:
    pattern = r"(?P<owner>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
    found = list(_matches(entries, [pattern]))
    # The title and the username may both hold underscores; a receipt says where one ends.
    receipts = {
        fields["owner"]: person
        for entry, fields, _ in found
        if not fields["file"] and (person := _read_receipt(entry, fields["owner"]))
    }
    titles = [owner.removesuffix(user) for owner, (user, _) in receipts.items()]
    title = _shared_title(titles or [fields["owner"] for _, fields, _ in found])
    claims = {}
    for entry, fields, parts in found:
        user, name = receipts.get(fields["owner"], (fields["owner"].removeprefix(title), ""))
        time = _iso(*map(int, fields["time"].split("-")))
        claims[entry] = Claim(user, parts if fields["file"] else (RECEIPT,), name, time)
    return claims


def _shared_title(owners: list[str]) -> str:
    """The start, up to an underscore, that all have in common."""
    title = ""
    for words in zip(*(owner.split("_")[:-1] for owner in owners), strict=False):
        if len(set(words)) > 1:
            break
        title += f"{words[0]}_"
    return title


def _read_receipt(entry: Entry, owner: str) -> tuple[str, str] | None:
    """The username and name in its first line, which reads `Name: Full Name (username)`."""
    if entry.refusal:
        return None
    with entry.open() as file:
        line = file.readline(300).decode(errors="replace").strip()
    match = re.fullmatch(r"[^:]*:(.*)\((.+)\)", line)
    return (match[2], match[1].strip()) if match and owner.endswith(f"_{match[2]}") else None


_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DATE = (
    r"(?P<date>[^\W\d]+\.? \d\d?|\d\d?\.? [^\W\d]+\.?),? (?P<year>\d{4}),? "
    r"(?P<hour>\d\d?)[_:.h]?(?P<minute>\d\d)(?:\s?(?P<half>[AaPp])\.?[Mm]\.?)?"
)


def _brightspace(entries: list[Entry]) -> Claims:
    start = r"(?P<label>(?P<id>\d+)-\d+ - (?P<name>.+?)"
    claims = {}
    for entry, fields, parts in _matches(
        entries,
        anywhere=[
            rf"{start} ?- {_DATE})(?: - (?P<file>.+))?",
            start + r" - \d{4}[^-]*(?:-\d\d-)?[^-]*\d\d)(?: - (?P<file>.+))?",  # the year first
        ],
        files=[start + r") - (?P<file>.+)"],
    ):
        time = _brightspace_time(fields)
        # With no time to order them by, all of a student's files are one attempt, for a person
        # to choose from if they differ.
        claims[entry] = Claim(fields["id"], parts, fields["name"], time, label=fields["label"])
    undated = {claim.student for claim in claims.values() if not claim.time}
    return {e: replace(c, time="") if c.student in undated else c for e, c in claims.items()}


def _brightspace_time(fields: dict[str, str]) -> str:
    month = re.sub(r"[\d. ]", "", fields.get("date", ""))[:3].lower()
    if month not in _MONTHS:
        return ""
    day, hour = int(re.sub(r"\D", "", fields["date"])), int(fields["hour"])
    if fields["half"]:
        hour = hour % 12 + (12 if fields["half"] in "Pp" else 0)
    return _iso(int(fields["year"]), _MONTHS.index(month) + 1, day, hour, int(fields["minute"]), 0)


def _iso(year: int, month: int, day: int, hour: int, minute: int, second: int) -> str:
    try:
        return datetime(year, month, day, hour, minute, second).isoformat()
    except ValueError:
        return ""
