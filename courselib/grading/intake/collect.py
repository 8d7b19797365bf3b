"""From a download to submitted/STUDENT/ASSIGNMENT/."""

from collections import defaultdict
from dataclasses import astuple, dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from courselib.course import Course, CourseError
from courselib.grading.intake import archive
from courselib.grading.intake.account import Account, Fate
from courselib.grading.intake.archive import Entry, is_litter, open_download
from courselib.grading.intake.attempts import TIMESTAMP, Attempt, Store, digest_of, exchange_time
from courselib.grading.intake.layouts import RECEIPT, Claim, Claims, Lms, recognise, with_safe_ids
from courselib.grading.intake.no_lms import claim_by_name
from courselib.grading.intake.unpack import Unpacker
from courselib.grading.settings import Settings
from courselib.grading.table import spreadsheet


@dataclass(frozen=True)
class _Staged:
    attempt: Attempt
    folder: Path
    files: list[tuple[str, str]]  # from where in the download, to where in the folder
    problems: list[str]


def collect(course: Course, assignment: str, download: Path | None) -> Account:
    """Put each student's latest attempt where the grader looks. The caller holds the grading lock.

    Nothing in submitted/ changes until the whole download has been read. With no download, this
    only finishes a collection that was interrupted.
    """
    course.source(assignment)
    store = Store(course, assignment)
    store.finish_interrupted()
    account = Account()
    if download is None:
        return account
    if download.is_dir() and store.root.resolve().is_relative_to(download.resolve()):
        raise CourseError(f"{download} holds the course itself: give the folder of submissions.")
    zone = Settings.load(course).timezone
    try:
        with open_download(download) as entries:
            claims = _claim(entries, store, download, account)
            staged = _stage(claims, store, account.lms)
        for student, attempts in staged.items():
            _place(student, attempts, store, account, zone, dated=download.is_file())
    finally:
        store.finish_interrupted()
    _write_listing(account, store, download)
    return account


def _claim(entries: list[Entry], store: Store, download: Path, account: Account) -> Claims:
    others = [name for name in store.course.assignment_names() if name != store.assignment]
    visible = [entry for entry in entries if entry.parts and not _is_sidecar(entry)]
    account.lms, claims = recognise(visible)
    if account.lms == Lms.PLAIN:
        work = [entry for entry in visible if not is_litter(entry.parts)]
        claims = claim_by_name(work, store.assignment, others)
    if not claims:
        raise CourseError(f"{download} holds no submissions: found no notebook or LMS file in it.")
    _refuse_another_assignment(claims, store.assignment, others, download)
    for entry in entries:
        if entry not in claims:
            account.files.append(_unclaimed(entry, account))
    return with_safe_ids(claims)


def _is_sidecar(entry: Entry) -> bool:
    """macOS's shadow of a file has the file's name in it, and so would pass for a student's."""
    return "__MACOSX" in entry.parts or is_litter(entry.parts[:1]) or entry.parts[-1][:2] == "._"


def _unclaimed(entry: Entry, account: Account) -> Fate:
    if is_litter(entry.parts):
        return Fate(entry.path, "", "ignored: system file")
    if account.lms == Lms.BRIGHTSPACE and entry.parts[-1] == "index.html":
        return Fate(entry.path, "", "ignored: Brightspace's own index")
    why = "its name does not give a student of this assignment"
    account.problems.append(f"{entry.path} was left out: {why}")
    return Fate(entry.path, "", f"left out: {why}")


def _refuse_another_assignment(
    claims: Claims, assignment: str, others: list[str], download: Path
) -> None:
    """Its files would pass for a resubmission by the whole class."""

    def count(name: str) -> int:
        return len({c.student for c in claims.values() if name.lower() in c.parts[-1].lower()})

    students = len({claim.student for claim in claims.values()})
    for other in others:
        if count(other) > max(1, students / 2, count(assignment)):
            raise CourseError(
                f"{download} looks like the download of {other}, not {assignment}: "
                f"{count(other)} of its {students} students' files have that name."
            )


def _stage(claims: Claims, store: Store, lms: Lms) -> dict[str, list[_Staged]]:
    """Each student's attempts, the latest last."""
    groups: dict[tuple[str, str], Claims] = defaultdict(dict)
    for entry, claim in claims.items():
        groups[claim.student, claim.time][entry] = claim
    staged = defaultdict(list)
    spare = archive.MAX_TOTAL_BYTES - sum(entry.size for entry in claims)
    for number, (student, time) in enumerate(sorted(groups)):
        allowance = min(spare, archive.MAX_FILE_BYTES)
        unpacker = Unpacker(store.staging / str(number), allowance)
        staged[student].append(_stage_attempt(groups[student, time], unpacker, lms))
        spare -= allowance - unpacker.allowance
    return staged


def _stage_attempt(claims: Claims, unpacker: Unpacker, lms: Lms) -> _Staged:
    folder = unpacker.folder
    folder.mkdir(parents=True)
    files = []
    for entry, claim in claims.items():
        if claim.parts == (RECEIPT,) and lms == Lms.BLACKBOARD:
            written = unpacker.write(entry, claim.parts, entry.path)
            if len(claims) > 1 and not entry.refusal:  # alone, it is all there is to review
                written = (folder / written).replace(folder / RECEIPT).name
        elif is_litter(claim.parts):
            written = "ignored: system file"
        else:
            written = unpacker.write(entry, _unreserved(claim, lms), entry.path)
        files.append((entry.path, written))
    main = max(claims.values(), key=lambda claim: (_is_notebook(claim.parts[-1]), claim.serial))
    attempt = Attempt(
        lms=lms,
        digest=digest_of(folder),
        saved=max(entry.saved for entry in claims),
        name=main.name,
        time=main.time,
        serial=max(claim.serial for claim in claims.values()),
        late=main.late,
        label=main.label,
        file=main.parts[-1],
    )
    attempt.write(folder)
    return _Staged(attempt, folder, files + unpacker.inner, unpacker.problems)


def _unreserved(claim: Claim, lms: Lms) -> tuple[str, ...]:
    """A student's own timestamp.txt must not stand in for the LMS's time."""
    forged = lms != Lms.PLAIN and archive.safe_name(claim.parts[0]).lower() == TIMESTAMP
    return (f"uploaded {TIMESTAMP}", *claim.parts[1:]) if forged else claim.parts


def _is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def _place(
    student: str,
    attempts: list[_Staged],
    store: Store,
    account: Account,
    zone: ZoneInfo | None,
    dated: bool,
) -> None:
    latest, folder = attempts[-1], store.current(student)
    current = Attempt.read(folder)
    if current and current.key == latest.attempt.key:
        outcome = account.unchanged
        if dated and latest.attempt.saved >= current.saved and latest.attempt != current:
            latest.attempt.write(folder)  # Canvas drops LATE after an extension
    elif not folder.exists():
        outcome = account.new
        store.make_current(student, latest.folder)
    elif _is_newer(latest, current, store.kept(student, latest.attempt), folder, zone, dated):
        outcome = account.replaced
        store.make_current(student, latest.folder)
    else:
        outcome = account.outdated
    outcome.append(student)
    account.earlier += len(attempts) - 1
    account.problems += [f"{student}: {problem}" for problem in latest.problems]
    # Last, so that an attempt counts as seen only once it has had its turn in submitted/.
    for staged in attempts:
        kept = store.keep(student, staged.attempt, staged.folder)
        graded = staged is latest and outcome is not account.outdated
        home = (folder if graded else kept).relative_to(store.course.root).as_posix()
        for source, written in staged.files:
            where = written if ": " in written else f"{home}/{written}"
            account.files.append(Fate(source, student, where))
    if outcome is not account.unchanged and not any(_is_notebook(to) for _, to in latest.files):
        kept = store.root / student
        if any(kept.rglob("*.ipynb")):
            account.problems.append(
                f"{student}: the latest attempt has no notebook, but one in {kept} has"
            )


def _is_newer(
    staged: _Staged,
    current: Attempt | None,
    seen: Attempt | None,
    folder: Path,
    zone: ZoneInfo | None,
    dated: bool,
) -> bool:
    """`dated` says that the files' dates are a zip's, which copying does not change."""
    new = staged.attempt
    then, now = _time(folder, current, zone), _time(staged.folder, new, zone)
    if current is None or current.lms != new.lms:
        # What is there came another way, and gives way only to work never seen before.
        return not seen and not (then and now and now < then)
    if then and now and then != now:
        return now > then
    if current.serial and new.serial and current.serial != new.serial:
        return new.serial > current.serial
    if seen:  # the student went back to an earlier version, or this is an old download
        return dated and new.saved > max(current.saved, seen.saved)
    return new.saved >= current.saved


def _time(folder: Path, attempt: Attempt | None, zone: ZoneInfo | None) -> float | None:
    try:
        if attempt and attempt.time:
            return datetime.fromisoformat(attempt.time).replace(tzinfo=zone).timestamp()
        stamp = exchange_time(folder)
    except ValueError:
        return None
    return stamp.timestamp() if stamp else None


def _write_listing(account: Account, store: Store, download: Path) -> None:
    account.files.sort(key=lambda fate: (fate.student, fate.file))
    account.listing = store.root / f"{archive.safe_name(download.resolve().name)}.files.csv"
    rows = [("file", "student", "outcome"), *map(astuple, account.files)]
    account.listing.write_bytes(spreadsheet(rows))
