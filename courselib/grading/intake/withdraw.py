"""Undoing a download: submitted/ becomes what it would be had that one never been collected."""

from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from uuid import uuid4

from courselib.course import Course, CourseError
from courselib.files import printable
from courselib.grading.intake.attempts import REPLACED, Attempt, AttemptStore, is_newer, move
from courselib.grading.intake.collection import Collection
from courselib.grading.intake.history import Download, read_history, write_history
from courselib.grading.intake.staging import keys_of, stage
from courselib.grading.settings import Settings
from courselib.grading.wording import counted, some


@dataclass
class Withdrawal:
    name: str
    folder: Path  # where its files are now
    restored: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)

    def summary(self) -> str:
        lines = [f"Withdrew {self.name}; the files that only it brought are in {self.folder}."]
        if self.restored:
            lines.append(f"Back to the work from another download: {some(self.restored, 30)}.")
        if self.removed:
            lines.append(f"Left with no submission: {some(self.removed, 30)}.")
        return "\n".join(map(printable, lines))


def list_downloads(course: Course, assignment: str) -> list[str]:
    lines = []
    for number, each in enumerate(read_history(AttemptStore(course, assignment)), start=1):
        students = "withdrawn" if each.withdrawn else counted(len(each.attempts), "student")
        lines.append(printable(f"{number:>3}  {each.collected}  {each.name} ({students})"))
    return lines


def withdraw(course: Course, assignment: str, which: str) -> Withdrawal:
    """`which` is a number from `list_downloads`, a name or a path. The caller holds the lock."""
    store, zone = AttemptStore(course, assignment), Settings.load(course).timezone
    store.finish_interrupted()
    history = read_history(store)
    try:
        download = _find(history, which) or _from_its_file(history, Path(which), store)
        for each in history:  # it may have been collected more than once
            each.withdrawn |= each.attempts == download.attempts
        withdrawal = Withdrawal(download.name, store.root / ".withdrawn")
        for student in download.attempts:
            _take_back(student, download, history, store, withdrawal, zone)
        write_history(store, history)  # last, so that a run that was killed can be repeated
    finally:
        store.finish_interrupted()
    return withdrawal


def _find(history: list[Download], which: str) -> Download | None:
    standing = {str(n): each for n, each in enumerate(history, start=1) if not each.withdrawn}
    if which in standing:
        return standing[which]
    named = {n: each for n, each in standing.items() if each.name == Path(which).resolve().name}
    first = next(iter(named.values()), None)
    if first and any(each.attempts != first.attempts for each in named.values()):
        choices = " or ".join(f"{n} (collected {each.collected})" for n, each in named.items())
        raise CourseError(f"Several downloads were called {first.name}: give the number {choices}.")
    return first


def _from_its_file(history: list[Download], path: Path, store: AttemptStore) -> Download:
    """For one that was renamed since, or collected before the history was kept."""
    keys = keys_of(stage(path, store, Collection())) if path.exists() else {}
    if not keys or not all((store.root / s / theirs[-1]).is_dir() for s, theirs in keys.items()):
        raise CourseError(
            f"{path} is not a download that is collected for {store.assignment}: "
            f"`course withdraw {store.assignment}` lists those."
        )
    history.append(Download(path.resolve().name, "at an earlier time", keys))
    return history[-1]


def _take_back(
    student: str,
    download: Download,
    history: list[Download],
    store: AttemptStore,
    withdrawal: Withdrawal,
    zone: tzinfo | None,
) -> None:
    standing = [each for each in history if not each.withdrawn]
    shared = {key for each in standing for key in each.attempts.get(student, ())}
    gone = set(download.attempts[student]) - shared
    current = Attempt.read(store.current(student))
    if current and current.key in gone:
        if earlier := _replay(student, history, gone, store, zone):
            store.make_current(student, earlier)
            withdrawal.restored.append(student)
        else:
            store.set_aside(student)
            withdrawal.removed.append(student)
            if not any(store.current(student).parent.iterdir()):
                store.current(student).parent.rmdir()
    for key in gone:
        if (folder := store.root / student / key).exists():
            move(folder, withdrawal.folder / student / f"{key}-{uuid4().hex[:4]}")


def _replay(
    student: str, history: list[Download], gone: set[str], store: AttemptStore, zone: tzinfo | None
) -> Path | None:
    """The folder that collecting only the other downloads would have left to be graded."""
    home = store.root / student

    def stands(folder: Path) -> bool:
        """A copy that was edited by hand falls with the attempt that it came from."""
        attempt = Attempt.read(folder)
        return bool(attempt.key not in gone and (home / attempt.key).is_dir()) if attempt else True

    # What the history does not mention was there before it began.
    logged = {name for each in history for name in each.attempts.get(student, ())}
    kept = [path for path in store.kept(student) if path.name not in logged]
    best = max(filter(stands, [*home.glob(f"{REPLACED}*"), *kept]), key=_seniority, default=None)
    seen = set()
    for download in history:
        before = home / download.before.get(student, "")
        if before != home and before.is_dir() and stands(before):
            best = before
        if not download.withdrawn and student in download.attempts:
            latest = home / download.attempts[student][-1]
            if (
                latest.is_dir()
                and latest not in seen
                and (not best or is_newer(latest, best, zone))
            ):
                best = latest
            seen.add(latest)
    return best


def _seniority(folder: Path) -> tuple[tuple[str, int, str], bool]:
    """A copy that was edited by hand comes just after the attempt that it came from."""
    attempt = Attempt.read(folder)
    original = attempt and Attempt.read(folder.with_name(attempt.key))
    return original.order if original else ("", 0, ""), folder.name.startswith(REPLACED)
