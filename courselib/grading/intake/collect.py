"""From a download to submitted/STUDENT/ASSIGNMENT/."""

from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path

from courselib.course import Course
from courselib.files import write_atomically
from courselib.grading.intake.archive import safe_name
from courselib.grading.intake.attempts import Attempt, AttemptStore, is_newer
from courselib.grading.intake.collection import Arrival, Collection
from courselib.grading.intake.contents import Originals
from courselib.grading.intake.history import Download, read_history, write_history
from courselib.grading.intake.staging import StagedAttempt, keys_of, stage
from courselib.grading.settings import Settings


def collect(course: Course, assignment: str, download: Path | None) -> Collection:
    """Put each student's latest attempt where the grader looks. The caller holds the grading lock.

    Nothing in submitted/ changes until the whole download has been read. With no download, this
    only finishes a collection that was interrupted.
    """
    course.source_folder(assignment)
    store = AttemptStore(course, assignment)
    store.finish_interrupted()
    collection = Collection()
    if download is None:
        return collection
    zone, name = Settings.load(course).timezone, download.resolve().name
    try:
        staged = stage(download, store, collection)
        latest = {student: attempts[-1] for student, attempts in staged.items()}
        Originals(course, assignment).check_download(download, (s.folder for s in latest.values()))
        for student, attempt in latest.items():
            # Copying changes the dates of a folder's files, but not those in a zip.
            collection.arrivals[student] = _compare(
                student, attempt, store, zone, download.is_file()
            )
        _add_to_history(name, staged, collection, store)
        for student, attempts in staged.items():
            _place(student, attempts, store, collection)
    finally:
        store.finish_interrupted()
    collection.listing = store.root / f"{safe_name(name)}.files.csv"
    write_atomically(collection.listing, collection.table())
    return collection


def _compare(
    student: str, staged: StagedAttempt, store: AttemptStore, zone: tzinfo | None, dated: bool
) -> Arrival:
    folder, new = store.current(student), staged.attempt
    if not folder.exists():
        return Arrival.NEW
    current = Attempt.read(folder)
    if current and current.key == new.key:
        if dated and new.saved >= current.saved and new != current:
            new.write(folder)  # Canvas drops LATE after an extension
        return Arrival.UNCHANGED
    seen = Attempt.read(store.root / student / new.key)
    if seen and not dated:
        seen.write(staged.folder)  # with the date that it first came with
    return Arrival.REPLACED if is_newer(staged.folder, folder, zone, seen) else Arrival.OUTDATED


def _add_to_history(
    name: str, staged: dict[str, list[StagedAttempt]], collection: Collection, store: AttemptStore
) -> None:
    download = Download(name, f"{datetime.now():%Y-%m-%d %H:%M}", keys_of(staged))
    for student in collection.students(Arrival.REPLACED):
        if place := store.resting_place(student):
            download.before[student] = place.name
        elif current := Attempt.read(store.current(student)):
            download.before[student] = current.key
    write_history(store, [*read_history(store), download])


def _place(
    student: str, attempts: list[StagedAttempt], store: AttemptStore, collection: Collection
) -> None:
    latest, arrival = attempts[-1], collection.arrivals[student]
    if arrival in (Arrival.NEW, Arrival.REPLACED):
        store.make_current(student, latest.folder)
    collection.earlier += len(attempts) - 1
    collection.problems += [f"{student}: {problem}" for problem in latest.problems]
    # Last, so that an attempt counts as seen only once it has had its turn in submitted/.
    for staged in attempts:
        kept = store.keep(student, staged.attempt, staged.folder)
        graded = staged is latest and arrival is not Arrival.OUTDATED
        home = Path(store.course.relative(store.current(student) if graded else kept))
        collection.files += [
            replace(file, student=student, target=file.target and home / file.target)
            for file in staged.files
        ]
    targets = [file.target for file in latest.files if file.target]
    if arrival is not Arrival.UNCHANGED and all(t.suffix.lower() != ".ipynb" for t in targets):
        kept = store.root / student
        if any(kept.rglob("*.ipynb")):
            collection.problems.append(
                f"{student}: the latest attempt has no notebook, but one in {kept} has"
            )
