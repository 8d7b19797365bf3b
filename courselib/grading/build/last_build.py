"""What the last build of an assignment proved and wrote, so that the next need not do it again."""

import json
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from courselib.course import Course
from courselib.files import digest, write_atomically
from courselib.grading.assignment import digest_of, library_digest, source_digest
from courselib.links import Contents
from courselib.runner.limits import Limits
from courselib.working_copies import files_in


@dataclass(frozen=True)
class BuildRecord:
    inputs: str = ""  # a hash of all that went into the build
    summary: str = ""
    notes: list[str] = field(default_factory=list)
    survivors: list[str] = field(default_factory=list)  # mutants that show a gap in the tests
    proofs: dict[str, Any] = field(default_factory=dict)  # by a hash of what each rests on
    files: dict[str, str] = field(default_factory=dict)  # the hash of each released file
    strays: list[str] = field(default_factory=list)  # other files in the release's folder

    def holds(self, course: Course, name: str, limits: Limits) -> bool:
        if self.inputs != inputs_digest(course, name, limits):
            return False
        found = released(course, name)
        return self.files.items() <= found.items() and found.keys() == {*self.files, *self.strays}


def read(course: Course, name: str) -> BuildRecord:
    try:
        return BuildRecord(**json.loads(_path(course, name).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):  # it only saves time
        return BuildRecord()


def write(course: Course, name: str, record: BuildRecord) -> None:
    write_atomically(_path(course, name), json.dumps(asdict(record)).encode())


def released(course: Course, name: str) -> dict[str, str]:
    files = files_in(course.release_folder(name))
    return {file: digest(path.read_bytes()) for file, path in files.items()}


def inputs_digest(course: Course, name: str, limits: Limits) -> str:
    cited = Contents.of(course.lectures).places
    return digest_of(source_digest(course, name), cited, environment(limits))


def environment(limits: Limits) -> str:
    """What every proof rests on: the grader, its limits, and each package that is installed."""
    packages = sorted(path.name for each in sys.path for path in Path(each).glob("*.dist-info"))
    return digest_of(library_digest(), limits, sys.version, packages)


def _path(course: Course, name: str) -> Path:
    return course.root / ".grading-builds" / f"{name}.json"
