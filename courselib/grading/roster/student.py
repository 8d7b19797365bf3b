"""One student on one assignment, and finding them by what an instructor calls them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from courselib.course import CourseError
from courselib.grading.roster.lateness import Lateness
from courselib.grading.roster.matching import Identity, name_key


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    submitted: bool = True  # whether they have a folder of their own in submitted/
    time: datetime | None = None
    lateness: Lateness = field(default_factory=Lateness)
    aliases: tuple[str, ...] = ()  # their ids, login and email in the roster file
    group: str = ""
    graded_as: str = ""  # the id in submitted/ whose work counts for them; by default their own
    is_group: bool = False  # a folder that a group handed in under its own name
    identity: Identity | None = None  # by which to find them in an LMS's file

    def __post_init__(self) -> None:
        object.__setattr__(self, "graded_as", self.graded_as or self.id)


class Directory:
    def __init__(self, students: Iterable[Student]) -> None:
        self._ids: set[str] = set()
        self._known: dict[object, set[str]] = defaultdict(set)
        for student in (student for student in students if not student.is_group):
            self._ids.add(student.id)
            self._known[name_key(student.name)].add(student.id)
            for alias in map(str.casefold, (student.id, *student.aliases)):
                self._known[alias].add(student.id)
                self._known[alias.split("@")[0]].add(student.id)

    def find(self, text: str) -> str | None:
        """The id of the student who has this id, login, email or name."""
        if text in self._ids:
            return text
        found = self._known[text.casefold()] or self._known[name_key(text) or None]
        if len(found) > 1:
            raise CourseError(
                f"An extension or a place in a group for {text!r} could be for "
                f"{' or '.join(sorted(found)[:5])}: use the id."
            )
        return min(found, default=None)
