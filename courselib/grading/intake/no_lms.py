"""Whose each file is in a zip or folder that no LMS made: a file or a folder for each student."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath

from courselib.grading.intake.archive import DownloadedFile
from courselib.grading.intake.layouts import ParsedName, ParsedNames

_WORK = (".ipynb", ".zip", ".pdf", ".html", ".py", ".json", ".docx", ".rar", ".7z", ".gz")
_NOBODY = re.compile(r"(?i)submi(tted|ssions?)|downloads?|notebooks|index|readme")


def parse_without_lms(
    files: list[DownloadedFile], assignment: str, others: list[str]
) -> ParsedNames:
    """`others` are the course's other assignments, whose folders are left out."""
    paths = {file: file.parts for file in files}
    while _is_wrapped(list(paths.values()), assignment, others):
        paths = {file: parts[1:] for file, parts in paths.items() if len(parts) > 1}
    parsed = {}
    for file, (first, *rest) in paths.items():
        if not rest:
            if _is_work(first):
                parsed[file] = ParsedName(_student(_stem(first), assignment), (first,))
        elif len(rest) == 1 or rest[0] not in others:
            inside = rest[1:] if rest[0] == assignment and rest[1:] else rest
            parsed[file] = ParsedName(_student(first, assignment), tuple(inside))
    return _without_copy_numbers(parsed, assignment)


def _without_copy_numbers(parsed: ParsedNames, assignment: str) -> ParsedNames:
    """A lone "student07 (1)" is student07. Beside a "student07" it may be a namesake."""
    bare = {c.student: re.sub(r"(?<=\w) ?\(\d+\)$", "", c.student) for c in parsed.values()}
    bare = {
        name: _student(rest, assignment) if rest != name else name for name, rest in bare.items()
    }
    bearers = Counter(bare.values())
    sure = {name: rest for name, rest in bare.items() if bearers[rest] == 1 and rest != assignment}
    return {e: replace(c, student=sure.get(c.student, c.student)) for e, c in parsed.items()}


def _is_work(name: str) -> bool:
    name = name.lower()
    return (name.endswith(_WORK) or ".ipynb" in name) and not _NOBODY.fullmatch(_stem(name))


def _is_wrapped(paths: list[tuple[str, ...]], assignment: str, others: list[str]) -> bool:
    """Whether all the work is in one folder that stands for the class, not for a student."""
    paths = [parts for parts in paths if len(parts) > 1 or _is_work(parts[0])]
    if len({parts[0] for parts in paths}) != 1 or len(paths[0]) == 1:
        return False
    folder = paths[0][0]
    if folder == assignment or _NOBODY.fullmatch(folder):
        return True
    work = [parts for parts in paths if parts[-1].lower().endswith((".ipynb", ".zip"))]
    levels = ({_stem(part) for part in level} for level in zip(*work, strict=False))
    owners = next((level for level in levels if len(level) > 1), set())
    return not owners <= {assignment, *others}


def _stem(name: str) -> str:
    """The name without its extensions. A login such as a.b keeps its dot."""
    path = PurePosixPath(name)
    while path.suffix.lower() in (*_WORK, ".txt", ".tar"):
        path = PurePosixPath(path.stem)
    return path.name


def _student(name: str, assignment: str) -> str:
    """ps1_mle_student07 and student07-ps1_mle are both student07."""
    title = re.escape(assignment)
    rest = re.sub(rf"(?i)^{title}[ _.-]+|[ _.-]+{title}$", "", name)
    # A bare copy number, as in "ps1_mle (1)" or "ps1_mle-1", names nobody.
    return name if re.fullmatch(r"\(\d+\)|\d?", rest) else rest
