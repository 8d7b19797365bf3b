"""Which student in a gradebook file each submission belongs to. Where in doubt, nobody."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from courselib.grading.intake.layouts import Lms
from courselib.grading.roster.class_list import ClassList, Person, squash


@dataclass(frozen=True)
class Submitter:
    id: str
    lms: Lms = Lms.PLAIN
    name: str = ""  # as the download spells it


@dataclass
class Matching:
    people: dict[str, Person] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)  # why each of the others has nobody
    candidates: dict[str, list[Person]] = field(default_factory=dict)  # and who it might be
    # Moodle numbers participants anew in each assignment, and this file has another's numbers.
    other_worksheet: bool = False


def match(submitters: list[Submitter], book: ClassList, told: Mapping[str, str]) -> Matching:
    """`told` is the [students] table of course.toml."""
    index = _Index(book)
    matching = Matching(other_worksheet=_is_other_worksheet(submitters, book, index))
    found: dict[str, list[Person]] = {}
    by_name = []
    for submitter in submitters:
        if submitter.id in told:
            found[submitter.id] = index.by_alias(told[submitter.id])
        elif submitter.lms == book.lms and _shares_ids(book, matching):
            found[submitter.id] = index.by_id(submitter.id)
        elif people := _by_foreign_id(submitter, index, submitters):
            found[submitter.id] = people
        else:
            by_name.append(submitter)
    taken = {people[0] for people in found.values() if len(people) == 1}
    for submitter in by_name:
        named = index.by_name(submitter)
        found[submitter.id] = [person for person in named if person not in taken] or named
    sure = {student: people[0] for student, people in found.items() if len(people) == 1}
    claims = Counter(sure.values())
    orders = Counter(person for student, person in sure.items() if student in told)
    for student, people in found.items():
        if student in sure and (orders if student in told else claims)[people[0]] == 1:
            matching.people[student] = people[0]
        else:
            matching.candidates[student] = people
            matching.doubts[student] = _doubt(people, book)
    return matching


def name_key(name: str) -> tuple[str, ...]:
    """The same for "Last, First" and "First Last"."""
    return tuple(sorted(filter(None, map(squash, re.split(r"[\s,]+", name)))))


def _shares_ids(book: ClassList, matching: Matching) -> bool:
    """Then a name proves nothing more: its bearer may have left, and a namesake stayed."""
    return book.lms not in (Lms.PLAIN, Lms.BRIGHTSPACE) and not matching.other_worksheet


def _doubt(people: list[Person], book: ClassList) -> str:
    where = book.table.path.name
    if not people:
        return f"matches nobody in {where}"
    who = " or ".join(person.id or f"line {person.line}" for person in people[:5])
    if len(people) == 1:
        return f"is one of several submissions that match {who} in {where}"
    return f"could be {who} in {where}"


def _by_foreign_id(
    submitter: Submitter, index: "_Index", everyone: list[Submitter]
) -> list[Person]:
    people = index.by_alias(submitter.id)
    if submitter.lms in (Lms.PLAIN, Lms.BLACKBOARD):
        return people
    # The LMS's inner number may equal some other student's id by chance, so a name must agree,
    # or else the whole class must be there under these numbers.
    if not index.has_names:
        return people if index.has_all(everyone) else []
    named = index.by_name(submitter)
    # Some sites put the login or the student number beside the name.
    pieces = re.split(r" - |_", submitter.name)
    beside = [p for piece in pieces for p in index.by_alias(piece)] if len(pieces) > 1 else []
    return [person for person in people if person in named] or list(dict.fromkeys(beside))


def _is_other_worksheet(submitters: list[Submitter], book: ClassList, index: "_Index") -> bool:
    ours = [submitter for submitter in submitters if submitter.lms == Lms.MOODLE]
    if book.lms != Lms.MOODLE or not ours:
        return False

    def agrees(submitter: Submitter, person: Person) -> bool:
        one, other = set(name_key(submitter.name)), set(name_key(person.name))
        return len(one) == 1 or one <= other or other <= one  # one word: marked blind

    same = sum(any(agrees(s, person) for person in index.by_id(s.id)) for s in ours)
    renumbered = sum(
        bool(named := index.by_name(s)) and all(person.id != s.id for person in named) for s in ours
    )
    return same <= renumbered


class _Index:
    def __init__(self, book: ClassList) -> None:
        def index(keys: Callable[[Person], Iterable[object]]) -> dict[object, list[Person]]:
            people = defaultdict(list)
            for person in book.rows:
                for key in set(keys(person)):
                    people[key].append(person)
            return dict(people)

        self.has_names = any(person.name for person in book.rows)
        self._ids = index(lambda person: [person.id.casefold()])
        self._id_numbers = index(lambda person: [_number(person.id)])
        self._aliases = index(lambda person: map(str.casefold, person.aliases))
        self._loose = index(lambda person: (_number(a.split("@")[0]) for a in person.aliases))
        self._names = index(lambda person: [name_key(person.name)] if person.name else [])
        self._joined = index(lambda person: _joined(person.name))
        self._has_all: bool | None = None

    def by_id(self, text: str) -> list[Person]:
        return self._ids.get(text.casefold()) or self._id_numbers.get(_number(text), [])

    def by_alias(self, text: str) -> list[Person]:
        text = text.lstrip("#")
        return self._aliases.get(text.casefold()) or self._loose.get(_number(text), [])

    def by_name(self, submitter: Submitter) -> list[Person]:
        name = submitter.name or submitter.id.replace("_", " ")
        return self._names.get(name_key(name)) or self._joined.get(squash(name), [])

    def has_all(self, submitters: list[Submitter]) -> bool:
        if self._has_all is None:
            self._has_all = all(self.by_alias(submitter.id) for submitter in submitters)
        return self._has_all


def _number(text: str) -> str:
    """A spreadsheet drops leading zeros."""
    return text.lstrip("0") if text.isdigit() else text.casefold()


def _joined(name: str) -> list[str]:
    """The name as one word, starting from each of its words: Canvas writes "lastfirst"."""
    words = list(filter(None, map(squash, re.split(r"[\s,]+", name))))[:8]
    return ["".join(words[start:] + words[:start]) for start in range(len(words))]
