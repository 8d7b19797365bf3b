"""The downloads that were collected for an assignment, in order, so that any can be withdrawn."""

import json
from dataclasses import asdict, dataclass, field

from courselib.course import CourseError
from courselib.files import write_atomically
from courselib.grading.intake.attempts import AttemptStore

_FILE = ".downloads.json"


@dataclass
class Download:
    name: str
    collected: str  # when, on this computer's clock
    # By student, the names of folders in downloaded/ASSIGNMENT/STUDENT/:
    attempts: dict[str, list[str]] = field(default_factory=dict)  # what it held, the latest last
    before: dict[str, str] = field(default_factory=dict)  # what was to be graded until then
    withdrawn: bool = False


def read_history(store: AttemptStore) -> list[Download]:
    path = store.root / _FILE
    try:
        return [Download(**each) for each in json.loads(path.read_bytes())] if path.exists() else []
    except (ValueError, TypeError) as error:
        raise CourseError(f"{path} is damaged: delete it, and only its list is lost.") from error


def write_history(store: AttemptStore, history: list[Download]) -> None:
    write_atomically(store.root / _FILE, json.dumps(list(map(asdict, history))).encode())
