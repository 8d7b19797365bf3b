"""The LMS's file that was last given to `course export --into`.

It knows the logins that extensions name, and Moodle's knows the times. A copy is kept, so that the
pages and every later export agree with the upload.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path

from courselib.grading.intake.attempts import AttemptStore
from courselib.grading.roster.class_list import ClassList
from courselib.grading.roster.groups import rows_by_submission
from courselib.grading.roster.matching import submitters

_FOLDER = ".lms-gradebook"


def keep(store: AttemptStore, path: Path, told: Mapping[str, str]) -> None:
    """Another class's file, or another assignment's worksheet, is not kept."""
    folder = store.root / _FOLDER
    if path.resolve().parent == folder.resolve():
        return
    rows, _ = rows_by_submission(ClassList.read(path), submitters(store), told)
    if rows:
        draft = store.root / f"{_FOLDER}.part"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        shutil.copy2(path, draft)  # with its date, which says what work it can speak for
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)


def read(store: AttemptStore) -> ClassList | None:
    path = next((store.root / _FOLDER).glob("[!.]*"), None)
    return ClassList.read(path) if path else None
