"""Reading a whole download into a scratch folder for each attempt, before anything changes."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from courselib.course import CourseError
from courselib.grading.intake import archive
from courselib.grading.intake.archive import DownloadedFile, is_clutter, open_download, safe_name
from courselib.grading.intake.attempts import Attempt, AttemptStore
from courselib.grading.intake.collection import Collection, FileOutcome
from courselib.grading.intake.contents import MAX_BYTES, Originals
from courselib.grading.intake.layouts import (
    RECEIPT,
    Lms,
    ParsedName,
    ParsedNames,
    recognise,
    with_safe_ids,
)
from courselib.grading.intake.no_lms import parse_without_lms
from courselib.grading.intake.times import TIMESTAMP
from courselib.grading.intake.unpack import Unpacker

_SYSTEM_FILE = "ignored: system file"


@dataclass(frozen=True)
class StagedAttempt:
    attempt: Attempt
    folder: Path
    files: list[FileOutcome]  # with targets within `folder`
    problems: list[str]


def stage(download: Path, store: AttemptStore, into: Collection) -> dict[str, list[StagedAttempt]]:
    """Each student's attempts, the latest last."""
    if download.is_dir() and store.root.resolve().is_relative_to(download.resolve()):
        raise CourseError(f"{download} holds the course itself: give the folder of submissions.")
    staged = defaultdict(list)
    with open_download(download) as files:
        names = _parse_names(files, store, into)
        if not names:
            raise CourseError(
                f"{download} holds no submissions: found no notebook or LMS file in it."
            )
        uploads: dict[str, dict[str, ParsedNames]] = defaultdict(lambda: defaultdict(dict))
        for file, name in sorted(names.items(), key=lambda pair: (pair[1].student, pair[1].time)):
            uploads[name.student][name.time][file] = name
        spare = archive.MAX_TOTAL_BYTES - sum(file.size for file in names)
        originals = Originals(store.course, store.assignment)
        for student, by_time in uploads.items():
            attempts = list(by_time.values())
            if into.lms == Lms.BRIGHTSPACE:
                attempts = _add_up(attempts, originals)
            for number, theirs in enumerate(attempts):
                allowance = min(spare, archive.MAX_FILE_BYTES)
                unpacker = Unpacker(store.staging / student / str(number), allowance)
                staged[student].append(_stage_attempt(theirs, unpacker, into.lms, store))
                spare -= allowance - unpacker.allowance
    return staged


def keys_of(staged: dict[str, list[StagedAttempt]]) -> dict[str, list[str]]:
    return {student: [each.attempt.key for each in theirs] for student, theirs in staged.items()}


def _parse_names(files: list[DownloadedFile], store: AttemptStore, into: Collection) -> ParsedNames:
    visible = [file for file in files if file.parts and not _is_sidecar(file)]
    into.lms, names = recognise(visible)
    if into.lms == Lms.PLAIN:
        others = [name for name in store.course.assignment_names() if name != store.assignment]
        work = [file for file in visible if not is_clutter(file.parts)]
        names = parse_without_lms(work, store.assignment, others)
    for file in (file for file in files if file not in names):
        if is_clutter(file.parts):
            reason = _SYSTEM_FILE
        elif into.lms == Lms.BRIGHTSPACE and file.parts[-1] == "index.html":
            reason = "ignored: Brightspace's own index"
        else:
            reason = "left out: its name does not give a student of this assignment"
            into.problems.append(f"{file.path} was {reason}")
        into.files.append(FileOutcome(file.path, reason=reason))
    return with_safe_ids(names)


def _is_sidecar(file: DownloadedFile) -> bool:
    """macOS's shadow of a file has the file's name in it, and so would pass for a student's."""
    return "__MACOSX" in file.parts or is_clutter(file.parts[:1]) or file.parts[-1][:2] == "._"


def _add_up(uploads: list[ParsedNames], originals: Originals) -> list[ParsedNames]:
    """In Brightspace an upload adds to those before it, and replaces only what it brings anew."""
    if len(uploads) == 1:
        return uploads
    several = len(list(originals.course.source_folder(originals.assignment).glob("*.ipynb"))) > 1

    def place(file: DownloadedFile, name: ParsedName) -> object:
        if not _is_work(name) or file.refusal:
            return name.parts
        if not several:
            return originals.assignment
        with file.open() as opened:
            return originals.of(opened.read(MAX_BYTES)) or name.parts

    standing: dict[DownloadedFile, object] = {}
    for upload in uploads:
        places = {file: place(file, name) for file, name in upload.items()}
        taken = set(places.values())
        standing = {file: old for file, old in standing.items() if old not in taken} | places
    latest = {f: name for upload in uploads for f, name in upload.items() if f in standing}
    return [upload for upload in uploads if upload.keys() - standing.keys()] + [latest]


def _is_work(name: ParsedName) -> bool:
    return ".ipynb" in name.parts[-1].lower() or name.parts[-1].lower().endswith(".zip")


def _stage_attempt(
    names: ParsedNames, unpacker: Unpacker, lms: Lms, store: AttemptStore
) -> StagedAttempt:
    folder = unpacker.folder
    folder.mkdir(parents=True)
    files = []
    for file, name in names.items():
        if name.parts == (RECEIPT,) and lms == Lms.BLACKBOARD:
            outcome = unpacker.write(file, name.parts, file.path)
            if len(names) > 1 and outcome.target:  # alone, it is all there is to review
                (folder / outcome.target).replace(folder / RECEIPT)
                outcome = FileOutcome(file.path, Path(RECEIPT))
        elif is_clutter(name.parts):
            outcome = FileOutcome(file.path, reason=_SYSTEM_FILE)
        else:
            outcome = unpacker.write(file, _unreserved(name, lms), file.path)
        files.append(outcome)
    main = max(names.values(), key=_importance)
    code = [name for name in names.values() if name.parts[-1].lower().endswith(".py")]
    time = max(name.time for name in [main, *code])  # the notebook may import what came after it
    attempt = Attempt(
        lms=lms,
        digest=store.digest(main.student, folder),
        saved=max(file.saved for file in names),
        name=main.name,
        time=time,
        serial=max(name.serial for name in names.values()),
        late=main.late,
        label=main.label,
        file=main.parts[-1],
    )
    attempt.write(folder)
    later = [
        f"{name.parts[-1]} came after the notebook, at {name.time}, and the notebook's time counts"
        for name in names.values()
        if name.time > time
    ]
    return StagedAttempt(attempt, folder, files + unpacker.inner, unpacker.problems + later)


def _importance(name: ParsedName) -> tuple[bool, str, bool, int]:
    return _is_work(name), name.time, name.parts[-1].lower().endswith(".ipynb"), name.serial


def _unreserved(name: ParsedName, lms: Lms) -> tuple[str, ...]:
    """A student's own timestamp.txt must not stand in for the LMS's time."""
    first = safe_name(name.parts[0]).lower()
    forged = lms != Lms.PLAIN and first == TIMESTAMP
    return (f"uploaded {first}", *name.parts[1:]) if forged else name.parts
