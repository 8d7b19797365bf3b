"""Whose each file in a download is, from the way that each LMS names it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from enum import StrEnum
from itertools import product
from statistics import median

from courselib.files import digest
from courselib.grading.intake.archive import DownloadedFile, safe_name
from courselib.grading.intake.times import read_time
from courselib.grading.table import decode


class Lms(StrEnum):
    CANVAS = "Canvas"
    MOODLE = "Moodle"
    BLACKBOARD = "Blackboard"
    BRIGHTSPACE = "Brightspace"
    PLAIN = "plain"


@dataclass(frozen=True)
class ParsedName:
    """What a file's name says of it."""

    student: str
    parts: tuple[str, ...]  # its path within the student's attempt
    name: str = ""
    time: str = ""  # of the attempt, on the LMS's clock, in ISO form
    serial: int = 0  # Canvas's attachment id, which grows with each upload
    late: bool = False
    label: str = ""  # the start of the file's name, by which the LMS takes feedback back


ParsedNames = dict[DownloadedFile, ParsedName]
RECEIPT = ".receipt.txt"


def recognise(files: list[DownloadedFile]) -> tuple[Lms, ParsedNames]:
    """The LMS whose names most of the files have; PLAIN and no names if there is none."""
    readers: dict[Lms, Callable[[list[DownloadedFile]], ParsedNames]] = {
        Lms.MOODLE: _moodle,
        Lms.BLACKBOARD: _blackboard,
        Lms.BRIGHTSPACE: _brightspace,
        Lms.CANVAS: _canvas,
    }
    work = [file for file in files if file.path.lower().endswith((".ipynb", ".zip"))]
    work = work or files
    for lms, read in readers.items():
        parsed = read(files)
        if parsed and 2 * sum(file in parsed for file in work) >= len(work):
            return lms, _kept_apart(parsed)
    return Lms.PLAIN, {}


def with_safe_ids(parsed: ParsedNames) -> ParsedNames:
    """Ids become folder names. Two that differ stay different, on any file system."""
    folders: dict[str, str] = {}
    taken = set()
    for student in sorted({each.student for each in parsed.values()}, reverse=True):
        folder = safe_name(student)
        if folder != student or folder.casefold() in taken:
            folder += "-" + digest(student.encode())[:6]
        taken.add(folder.casefold())
        folders[student] = folder
    return {file: replace(c, student=folders[c.student]) for file, c in parsed.items()}


def _kept_apart(parsed: ParsedNames) -> ParsedNames:
    """An id that comes with two names was misread, and must not merge two people."""
    names = defaultdict(set)
    for each in parsed.values():
        names[each.student].add(each.name)
    return {
        file: replace(c, student=f"{c.student}-{c.name}") if len(names[c.student]) > 1 else c
        for file, c in parsed.items()
    }


def _matches(
    files: list[DownloadedFile], anywhere: Sequence[str] = (), last: Sequence[str] = ()
) -> Iterator[tuple[DownloadedFile, dict[str, str], tuple[str, ...]]]:
    """Each file with the fields of its first matching path component, and the path from there.

    The patterns in `last` are too loose for folders: one that holds the whole class might fit.
    """
    for file in files:
        parts = file.parts
        trials = [*product(range(len(parts)), anywhere), *product([len(parts) - 1], last)]
        for depth, pattern in trials:
            # No LMS writes a longer name, and the patterns backtrack.
            if len(parts[depth]) < 600 and (match := re.fullmatch(pattern, parts[depth])):
                fields = match.groupdict("")
                below = tuple(filter(None, (fields["file"], *parts[depth + 1 :])))
                yield file, fields, below or (parts[depth],)
                break


def _canvas_pattern(user: str) -> str:
    """The ids are the first two numbers. An file of text or a link has only the user's."""
    attachment = r"(?:_(?P<serial>[1-9]\d{0,17}))?"
    return rf"(?P<label>{user}{attachment})_(?P<file>(?(serial).+|(?:text|link)\.html))"


_CANVAS_USER = r"_(?P<late>LATE_)?(?P<id>[1-9]\d*)"
_CANVAS = (
    _canvas_pattern(r"(?P<name>)(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]{5})"),
    _canvas_pattern(rf"(?P<name>.*?){_CANVAS_USER}"),
)
_CANVAS_NUMBERED_NAME = _canvas_pattern(rf"(?P<name>.*?_\d\d?){_CANVAS_USER}")


def _canvas_names(files: list[DownloadedFile], *patterns: str) -> ParsedNames:
    return {
        file: ParsedName(
            f["id"], parts, f["name"], "", int(f["serial"] or 0), bool(f["late"]), f["label"]
        )
        for file, f, parts in _matches(files, last=patterns)
    }


def _canvas(files: list[DownloadedFile]) -> ParsedNames:
    parsed = _canvas_names(files, *_CANVAS)
    # In team_2_41_9001_hw the name may end in the 2. The attachments of one assignment have numbers
    # near each other, so the other files tell.
    rivals = _canvas_names(files, _CANVAS_NUMBERED_NAME).items()
    twofold = {f: r for f, r in rivals if r.name == f"{parsed[f].name}_{parsed[f].student}"}
    if serials := [each.serial for f, each in parsed.items() if each.serial and f not in twofold]:
        usual = median(serials)
        for file, rival in twofold.items():
            if not rival.serial or abs(rival.serial - usual) < abs(parsed[file].serial - usual):
                parsed[file] = rival
    # Plain files such as NAME_2027_12_hw.ipynb fit too. Canvas's are all in one folder, and have
    # an id for each name and a serial for each file.
    people = {(each.student, each.name) for each in parsed.values()}
    genuine = (
        len({file.parts[:-1] for file in parsed}) == 1
        and 2 * len({student for student, _ in people}) > len(people)
        and 2 * len({each.label for each in parsed.values()}) >= len(parsed)
    )
    return parsed if genuine else {}


def _moodle(files: list[DownloadedFile]) -> ParsedNames:
    """The number is a participant's or a group's; the group of the ungrouped has none."""
    owner = r"(?P<label>(?P<name>.*?)(?:_(?P<id>\d+))?)"
    pattern = rf"{owner}_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?"
    return {
        file: ParsedName(f["id"] or f["name"], parts, f["name"], label=f["label"])
        for file, f, parts in _matches(files, [pattern])
    }


def _blackboard(files: list[DownloadedFile]) -> ParsedNames:
    attempt = r"[^_\d]+"  # the word, in the instructor's language
    stamp = r"(?P<time>\d{4}(?:-\d\d){5})"
    pattern = rf"(?P<owner>.+?_.+?)_{attempt}_{stamp}(?:\.txt|_(?P<file>.+))"
    found = list(_matches(files, [pattern]))
    # The title and the username may both hold underscores; a receipt says where one ends.
    receipts = {
        fields["owner"]: person
        for file, fields, _ in found
        if not fields["file"] and (person := _read_receipt(file, fields["owner"]))
    }
    titles = [owner.removesuffix(user) for owner, (user, _) in receipts.items()]
    title = _shared_title(titles or [fields["owner"] for _, fields, _ in found])
    parsed = {}
    for file, fields, parts in found:
        user, name = receipts.get(fields["owner"], (fields["owner"].removeprefix(title), ""))
        time = _clock_time("{}-{}-{} {}:{}:{}".format(*fields["time"].split("-")))
        parsed[file] = ParsedName(user, parts if fields["file"] else (RECEIPT,), name, time)
    return parsed


def _shared_title(owners: list[str]) -> str:
    """The start, up to an underscore, that all have in common."""
    title = ""
    for words in zip(*(owner.split("_")[:-1] for owner in owners), strict=False):
        if len(set(words)) > 1:
            break
        title += f"{words[0]}_"
    return title


def _read_receipt(file: DownloadedFile, owner: str) -> tuple[str, str] | None:
    """The username and name in its first line, which reads `Name: Full Name (username)`."""
    if file.refusal:
        return None
    with file.open() as receipt:
        line = decode(receipt.readline(300))[0].strip()
    match = re.fullmatch(r"[^:：]*[:：](.*)[(（](.+)[)）]", line)
    return (match[2], match[1].strip()) if match and owner.endswith(f"_{match[2]}") else None


_BRIGHTSPACE_TIME = (
    r"(?P<date>(?:[^\W\d]+\.? \d\d?|\d\d?\.? [^\W\d]+\.?),? \d{4}|\d{4}-\d\d-\d\d),? "
    r"(?P<hour>\d\d?)[_:.h]?(?P<minute>\d\d)(?P<half>\s?[AaPp]\.?[Mm]\.?)?"
)


def _brightspace(files: list[DownloadedFile]) -> ParsedNames:
    start = r"(?P<label>(?P<id>\d+)-\d+ - (?P<name>.+?)"
    dated = [
        rf"{start} ?- {_BRIGHTSPACE_TIME})(?: - (?P<file>.+))?",
        start + r" - \d{4}[^-]*\d\d)(?: - (?P<file>.+))?",  # in a form that is not read
    ]
    parsed = {}
    for file, fields, parts in _matches(files, dated, last=[start + r") - (?P<file>.+)"]):
        time = ""
        if "date" in fields:
            time = _clock_time("{date} {hour}:{minute} {half}".format(**fields))
        parsed[file] = ParsedName(fields["id"], parts, fields["name"], time, label=fields["label"])
    # With no time to order them by, all of a student's files are one attempt, for a person to
    # choose from if they differ.
    undated = {each.student for each in parsed.values() if not each.time}
    return {f: replace(n, time="") if n.student in undated else n for f, n in parsed.items()}


def _clock_time(text: str) -> str:
    """As the LMS's clock shows it, with no zone; empty if it is not a time."""
    try:
        return read_time(text, UTC).replace(tzinfo=None).isoformat()
    except ValueError:
        return ""
