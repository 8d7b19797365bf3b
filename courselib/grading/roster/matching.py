"""Which student in a gradebook file each submission belongs to. Where in doubt, nobody."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from courselib.grading.intake.attempts import AttemptStore
from courselib.grading.intake.layouts import Lms
from courselib.grading.roster.class_list import ClassList, Enrolment, squash

_TEST_STUDENT = Lms.CANVAS, "studenttest"  # the instructor, in Student View


@dataclass(frozen=True)
class Identity:
    """Who someone is, in the words of one download or class list."""

    id: str
    lms: Lms = Lms.PLAIN
    name: str = ""


@dataclass
class Matching:
    """Its keys are those that the identities were given under."""

    enrolments: dict[str, Enrolment] = field(default_factory=dict)
    candidates: dict[str, list[Enrolment]] = field(default_factory=dict)  # for each of the rest
    notices: list[str] = field(default_factory=list)
    # Moodle numbers participants anew in each assignment, and this file has another's numbers.
    other_worksheet: bool = False


def submitters(store: AttemptStore) -> dict[str, Identity]:
    origins = {id: store.origin(id) for id in store.submitters()}
    return {id: Identity(id, o.lms, o.name) if o else Identity(id) for id, o in origins.items()}


def match(
    identities: Mapping[str, Identity], class_list: ClassList, told: Mapping[str, str]
) -> Matching:
    """`told` is the [students] table of course.toml."""
    index, everyone = _Index(class_list), list(identities.values())
    matching = Matching(other_worksheet=_is_other_worksheet(everyone, class_list, index))
    found: dict[str, list[Enrolment]] = {}
    by_name = []
    for key, identity in identities.items():
        if key in told:
            found[key] = index.by_alias(told[key])
        elif identity.lms == class_list.lms and shares_ids(class_list, matching):
            found[key] = [e for e in index.by_id(identity.id) if _may_be(identity, e, class_list)]
        elif enrolments := _by_foreign_id(identity, index, everyone):
            found[key] = enrolments
        else:
            by_name.append(key)
    taken = {enrolments[0] for enrolments in found.values() if len(enrolments) == 1}
    for key in by_name:
        named = index.by_name(identities[key])
        found[key] = [enrolment for enrolment in named if enrolment not in taken] or named
    sure = {key: enrolments[0] for key, enrolments in found.items() if len(enrolments) == 1}
    claims = Counter(sure.values())
    orders = Counter(enrolment for key, enrolment in sure.items() if key in told)
    for key, identity in identities.items():
        if key in sure and (orders if key in told else claims)[sure[key]] == 1:
            matching.enrolments[key] = sure[key]
        elif found[key] or (identity.lms, identity.name) != _TEST_STUDENT:
            matching.candidates[key] = found[key]
            matching.notices.append(_notice(key, identity, found[key], class_list))
    return matching


def name_key(name: str) -> tuple[str, ...]:
    """The same for "Last, First" and "First Last"."""
    return tuple(sorted(filter(None, map(squash, re.split(r"[\s,]+", name)))))


def shares_ids(class_list: ClassList, matching: Matching) -> bool:
    """Then a name proves nothing more: its bearer may have left, and a namesake stayed."""
    return class_list.lms not in (Lms.PLAIN, Lms.BRIGHTSPACE) and not matching.other_worksheet


def _notice(key: str, identity: Identity, found: list[Enrolment], class_list: ClassList) -> str:
    whom = " or ".join(each.id or f"line {each.line}" for each in found[:5])
    doubt = {0: "matches nobody", 1: f"is one of several submissions that match {whom}"}
    who = f"{key} ({identity.name})" if identity.name else key
    return (
        f"{who} {doubt.get(len(found), f'could be {whom}')} in {class_list.table.path.name}; "
        f'to say who it is, put "{key}" = "LOGIN" under [students] in course.toml.'
    )


def _by_foreign_id(
    identity: Identity, index: "_Index", everyone: list[Identity]
) -> list[Enrolment]:
    enrolments = index.by_alias(identity.id)
    if identity.lms in (Lms.PLAIN, Lms.BLACKBOARD):
        return enrolments
    # The LMS's inner number may equal some other student's id by chance, so a name must agree,
    # or else the whole class must be there under these numbers.
    if not index.has_names:
        return enrolments if index.has_all(everyone) else []
    named = index.by_name(identity)
    # Some sites put the login or the student number beside the name.
    pieces = re.split(r" - |_", identity.name)
    beside = [e for piece in pieces for e in index.by_alias(piece)] if len(pieces) > 1 else []
    return [each for each in enrolments if each in named] or list(dict.fromkeys(beside))


def _may_be(identity: Identity, enrolment: Enrolment, class_list: ClassList) -> bool:
    """Moodle's groups are numbered as its participants are, so there a number is not enough."""
    if identity.lms != Lms.MOODLE or _has_name_of(identity, enrolment, class_list):
        return True
    shared = set(name_key(identity.name)) & set(name_key(enrolment.name))
    return any(word.isalpha() for word in shared)


def _has_name_of(identity: Identity, enrolment: Enrolment, class_list: ClassList) -> bool:
    row = class_list.rows[enrolment][0]
    blind = squash(identity.name + identity.id) in map(squash, row.cells)  # "Participant 123"
    within = set(name_key(identity.name)) <= set(name_key(enrolment.name))
    parts = all(word in squash(identity.name) for word in name_key(enrolment.name))
    return blind or within or parts


def _is_other_worksheet(everyone: list[Identity], class_list: ClassList, index: "_Index") -> bool:
    ours = [identity for identity in everyone if identity.lms == Lms.MOODLE]
    if class_list.lms != Lms.MOODLE or not ours:
        return False
    same = sum(any(_has_name_of(i, e, class_list) for e in index.by_id(i.id)) for i in ours)
    renumbered = sum(
        bool(named := index.by_name(i)) and all(each.id != i.id for each in named) for i in ours
    )
    return same <= renumbered


class _Index:
    def __init__(self, class_list: ClassList) -> None:
        def index(keys: Callable[[Enrolment], Iterable[object]]) -> dict[object, list[Enrolment]]:
            enrolments = defaultdict(list)
            for enrolment in class_list.rows:
                for key in set(keys(enrolment)):
                    enrolments[key].append(enrolment)
            return dict(enrolments)

        self.has_names = any(enrolment.name for enrolment in class_list.rows)
        self._ids = index(lambda enrolment: [enrolment.id.casefold()])
        self._id_numbers = index(lambda enrolment: [_number(enrolment.id)])
        self._aliases = index(lambda enrolment: map(str.casefold, enrolment.aliases))
        self._loose = index(lambda enrolment: (_number(a.split("@")[0]) for a in enrolment.aliases))
        self._names = index(lambda enrolment: [name_key(enrolment.name)] if enrolment.name else [])
        self._joined = index(lambda enrolment: _joined(enrolment.name))
        self._has_all: bool | None = None

    def by_id(self, text: str) -> list[Enrolment]:
        return self._ids.get(text.casefold()) or self._id_numbers.get(_number(text), [])

    def by_alias(self, text: str) -> list[Enrolment]:
        text = text.lstrip("#")
        return self._aliases.get(text.casefold()) or self._loose.get(_number(text), [])

    def by_name(self, identity: Identity) -> list[Enrolment]:
        name = identity.name or identity.id.replace("_", " ")
        return self._names.get(name_key(name)) or self._joined.get(squash(name), [])

    def has_all(self, everyone: list[Identity]) -> bool:
        if self._has_all is None:
            self._has_all = all(self.by_alias(identity.id) for identity in everyone)
        return self._has_all


def _number(text: str) -> str:
    """A spreadsheet drops leading zeros."""
    return text.lstrip("0") if text.isdigit() else text.casefold()


def _joined(name: str) -> list[str]:
    """The name as one word, starting from each of its words: Canvas writes "lastfirst"."""
    words = list(filter(None, map(squash, re.split(r"[\s,]+", name))))[:8]
    return ["".join(words[start:] + words[:start]) for start in range(len(words))]
