"""Who works together, and which one submission counts for each group."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from courselib.course import CourseError
from courselib.files import folder_digest
from courselib.grading.intake.attempts import Attempt, AttemptStore
from courselib.grading.intake.layouts import Lms
from courselib.grading.roster.class_list import ClassList, Enrolment, squash
from courselib.grading.roster.lateness import Timing
from courselib.grading.roster.matching import Identity, Matching, match
from courselib.grading.roster.student import Directory, Student
from courselib.grading.roster.worksheet import groups_in

MembersByGroup = dict[str, list[Enrolment]]
_HEADINGS = ("groupname", "group", "groupcode", "groups", "teamname", "team")


def declared_groups(setting: Path | dict[str, list[str]]) -> MembersByGroup:
    """Those of course.toml, or of the file that it names."""
    if isinstance(setting, dict):
        return {name: [Enrolment(id, "", (id,), 0) for id in ids] for name, ids in setting.items()}
    listed = ClassList.read(setting)
    column = listed.column(*_HEADINGS)
    if column is None:
        raise CourseError(f"{setting} has no column of groups, headed Group, Group name or Team.")
    groups = defaultdict(list)
    for enrolment, rows in listed.rows.items():
        for name in filter(None, dict.fromkeys(row[column] for row in rows)):
            groups[name].append(enrolment)
    return groups


def group_folders(identities: Mapping[str, Identity], groups: Iterable[str]) -> dict[str, str]:
    """The submissions that bear a group's name, and that name. Canvas's has a member's id too."""
    names = {squash(name): name for name in groups if squash(name)}
    return {
        key: names[called]
        for key, identity in identities.items()
        for called in [squash(identity.name or identity.id)]
        if called in names and identity.lms != Lms.CANVAS
    }


def rows_by_submission(
    class_list: ClassList, identities: Mapping[str, Identity], told: Mapping[str, str]
) -> tuple[dict[str, list[Enrolment]], Matching]:
    """Its author's row, or for a Moodle group's folder those of all the members."""
    listed = groups_in(class_list)
    folders = group_folders(identities, listed.values())
    people = {id: who for id, who in identities.items() if id not in folders}
    matching = match(people, class_list, told)
    rows = {id: [each for each in listed if listed[each] == name] for id, name in folders.items()}
    rows |= {id: [each] for id, each in matching.enrolments.items()}
    return {} if matching.other_worksheet else rows, matching


def join_declared(students: dict[str, Student], groups: MembersByGroup) -> list[str]:
    """Put each member in their group. Returns those who had to be added to the class."""
    directory, added = Directory(students.values()), []
    for name, members in groups.items():
        for member in members:
            found = (directory.find(text) for text in (*member.aliases, member.name) if text)
            id = next(filter(None, found), member.id or member.name)
            if id not in students:
                students[id] = Student(id, member.name, False, aliases=member.aliases)
                added.append(id)
            if students[id].group not in ("", name):
                raise CourseError(f"{id} is in two groups, {students[id].group} and {name}.")
            students[id] = replace(students[id], group=name)
    return added


def join_copies(
    students: dict[str, Student], groups: Mapping[str, str], store: AttemptStore
) -> None:
    """Older Moodles give each member a copy, as GROUP-Full Name. `groups` is by student."""
    copies = defaultdict(list)
    for id, name in groups.items():
        identity = students[id].identity
        if students[id].submitted and identity and squash(identity.name).startswith(squash(name)):
            copies[name, folder_digest(store.current(id))].append(id)
    for (name, _), ids in copies.items():
        for id in ids if len(ids) > 1 else ():
            students[id] = replace(students[id], group=name, graded_as=ids[0])


def share_work(
    students: dict[str, Student], timings: Mapping[str, Timing], store: AttemptStore
) -> dict[str, list[str]]:
    """Give each member the group's latest work. Returns the groups in which that is not known."""
    members = defaultdict(list)
    for student in students.values():
        members[student.group].append(student)
    members.pop("", None)
    undecided = {}
    for name, group in members.items():
        handed = [student.id for student in group if student.submitted]
        if not handed or any(student.graded_as != student.id for student in group):
            continue
        if latest := _latest(handed, timings, store):
            handed = [latest]
        else:
            undecided[name] = handed
        students |= {student.id: replace(student, graded_as=handed[0]) for student in group}
    return undecided


def _latest(ids: list[str], timings: Mapping[str, Timing], store: AttemptStore) -> str | None:
    """Of identical copies the earliest counts, so that a spare one makes nobody late."""

    def when(id: str) -> float:
        time, attempt = timings[id].time, Attempt.read(store.current(id))
        return time.timestamp() if time else attempt.serial if attempt else 0

    versions: dict[str, str] = {}
    for id in sorted(ids, key=when):
        versions.setdefault(folder_digest(store.current(id)) if len(ids) > 1 else "", id)
    order = list(versions.values())
    alike = len({bool(timings[id].time) for id in order}) == 1
    if len(order) == 1 or (alike and when(order[0]) and when(order[-2]) < when(order[-1])):
        return order[-1]
    return None
