"""The class for one assignment: who handed in and when, and who did not."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from dateutil.tz import tzlocal

from courselib.course import Course
from courselib.files import printable
from courselib.grading.intake.attempts import Attempt, AttemptStore
from courselib.grading.intake.exchange import COLLECTOR, passed_over
from courselib.grading.intake.history import read_history
from courselib.grading.intake.layouts import Lms
from courselib.grading.intake.times import TIMESTAMP, read_timestamp
from courselib.grading.roster import groups, last_gradebook, worksheet
from courselib.grading.roster.class_list import ClassList, Enrolment
from courselib.grading.roster.lateness import Lateness, Timing, assess
from courselib.grading.roster.matching import Identity, Matching, match, shares_ids, submitters
from courselib.grading.roster.nbgrader_records import NbgraderRecords
from courselib.grading.roster.student import Directory, Student
from courselib.grading.settings import Settings
from courselib.grading.wording import counted, some


@dataclass(frozen=True)
class Roster:
    students: dict[str, Student]
    notices: list[str]
    withdrawn: frozenset[str] = frozenset()  # whose only work was withdrawn

    @classmethod
    def load(cls, course: Course, assignment: str, settings: Settings | None = None) -> "Roster":
        store = AttemptStore(course, assignment)
        draft = _Draft(store, settings or Settings.load(course))
        draft.add_submitters()
        draft.add_the_missing()
        draft.form_groups()
        draft.apply_due_dates()
        taken_back = {id for each in read_history(store) if each.withdrawn for id in each.attempts}
        students = dict(sorted(draft.students.items()))
        with_work = {
            id for id, student in students.items() if students[student.graded_as].submitted
        }
        withdrawn = (id for id in taken_back - with_work if not store.kept(id))
        return cls(students, list(map(printable, draft.notices)), frozenset(withdrawn))


class _Draft:
    """A roster in the making."""

    def __init__(self, store: AttemptStore, settings: Settings) -> None:
        self.store, self.settings, self.own = store, settings, settings.of(store.assignment)
        path = self.own.roster or settings.roster
        self.class_list = ClassList.read(path) if path else None
        self.nbgrader = NbgraderRecords.read(store.course, store.assignment)
        self.identities = submitters(store)
        self.into_file = last_gradebook.read(store)
        self.into_rows = (
            groups.rows_by_submission(self.into_file, self.identities, settings.students)[0]
            if self.into_file
            else {}
        )
        self.declared = groups.declared_groups(self.own.groups)
        self.moodle_groups = worksheet.groups_in(self.class_list) if self.class_list else {}
        names = [*self.declared, *self.moodle_groups.values()]
        self.group_folders = groups.group_folders(self.identities, names)
        self.matching = Matching()
        self.students: dict[str, Student] = {}
        self.enrolments: dict[str, Enrolment] = {}
        self.timings: dict[str, Timing] = {}
        self.undecided: dict[str, list[str]] = {}  # groups that handed in several versions
        self.notices: list[str] = []

    def add_submitters(self) -> None:
        told = self.settings.students
        if self.class_list:
            people = {
                id: who for id, who in self.identities.items() if id not in self.group_folders
            }
            self.matching = match(people, self.class_list, told)
            self.enrolments |= self.matching.enrolments
            self.notices += self.class_list.encoding_notices() + self.matching.notices
        for id, identity in self.identities.items():
            enrolment, group = self.enrolments.get(id), self.group_folders.get(id, "")
            name = printable((enrolment and enrolment.name) or identity.name)
            # Without a roster file, course.toml may still give the login that an extension uses.
            aliases = enrolment.aliases if enrolment else (told[id],) if id in told else ()
            if len(rows := self.into_rows.get(id, [])) == 1 and not enrolment:
                aliases += rows[0].aliases
            self.students[id] = Student(
                id, name, aliases=aliases, group=group, is_group=bool(group), identity=identity
            )

    def add_the_missing(self) -> None:
        """Someone who may be the author of an unmatched submission is listed too: better twice."""
        if not self.class_list:
            self._add_nbgraders_students()
            return
        present = set(self.enrolments.values())
        lms = self.class_list.lms if shares_ids(self.class_list, self.matching) else Lms.PLAIN
        for enrolment in (each for each in self.class_list.rows if each not in present):
            aliases = enrolment.aliases[1:] if self.matching.other_worksheet else enrolment.aliases
            identity = Identity(aliases[0] if aliases else enrolment.name, lms, enrolment.name)
            id = printable(identity.id or enrolment.id)
            if id in self.students:
                id += f" (roster line {enrolment.line})"
            self.enrolments[id] = enrolment
            self.students[id] = Student(
                id, printable(enrolment.name), False, aliases=enrolment.aliases, identity=identity
            )

    def _add_nbgraders_students(self) -> None:
        """A course that was made for nbgrader has its class list in the gradebook."""
        course = self.store.course
        # Where downloads were collected, it also holds ids that an LMS gave for one assignment.
        if course.solutions.name == "solutions" or any(course.root.glob("downloaded/*/*.csv")):
            return
        for id, (name, email) in self.nbgrader.students.items():
            student = self.students.get(id) or Student(id, submitted=False)
            aliases = (*student.aliases, email) if email else student.aliases
            self.students[id] = replace(student, name=printable(name), aliases=aliases)

    def form_groups(self) -> None:
        added = groups.join_declared(self.students, self.declared)
        if added and self.class_list:
            self.notices.append(f"In a group, but not on the roster: {some(added)}.")
        if not self.declared and not self.matching.other_worksheet:
            listed = self.moodle_groups
            theirs = {id: listed[each] for id, each in self.enrolments.items() if each in listed}
            groups.join_copies(self.students, theirs, self.store)
            for id, name in theirs.items():
                if name in self.group_folders.values():
                    self.students[id] = replace(self.students[id], group=name)
        self.timings = {id: self._timing(id) for id in self.identities}
        self.undecided = groups.share_work(self.students, self.timings, self.store)

    def _timing(self, id: str) -> Timing:
        folder, zone = self.store.current(id), self.settings.timezone
        attempt, timing = Attempt.read(folder), Timing()
        # With no zone, the LMS's clock is taken to be this computer's.
        clock = zone or tzlocal()
        if found := self._newest_worksheet(id):
            sheet, rows = found
            timing = worksheet.timing_in(sheet, rows, self.store, id, clock, self._dated_by_hand_in)
            if worksheet.is_draft(sheet, rows[0]):
                self.notices.append(f"Moodle lists the work of {id} as a draft; it is graded.")
        elif attempt:
            time = datetime.fromisoformat(attempt.time) if attempt.time else None
            flag = attempt.lms if attempt.late else None
            timing = Timing(time and time.replace(tzinfo=clock), flagged_by=flag)
            if attempt.lms == Lms.BRIGHTSPACE and not time:
                timing = Timing(
                    fault="the date in Brightspace's file name cannot be read",
                    remedy=f"download it with Brightspace set to English, or supply a {TIMESTAMP}",
                )
        try:
            stamp = read_timestamp(folder, zone)
        except ValueError as error:
            return Timing(fault=f"{TIMESTAMP} {error}", remedy="write it like 2027-02-06 09:30")
        return replace(timing, time=stamp, fault="") if stamp else timing

    @cached_property
    def _dated_by_hand_in(self) -> bool:
        return worksheet.dated_by_hand_in(self.store)

    def _newest_worksheet(self, id: str) -> tuple[ClassList, list[Enrolment]] | None:
        """The roster or the file given to --into, with the rows that speak of this work."""
        files = [
            (self.class_list, self._worksheet_rows(id)),
            (self.into_file, self.into_rows.get(id, [])),
        ]
        lms = self.identities[id].lms
        sheets = [(f, rows) for f, rows in files if f and rows and f.lms == lms == Lms.MOODLE]
        return max(sheets, key=lambda pair: pair[0].table.path.stat().st_mtime, default=None)

    def _worksheet_rows(self, id: str) -> list[Enrolment]:
        """Of all whose work this is."""
        if self.matching.other_worksheet:
            return []
        if group := self.students[id].group:
            members = [each for each, name in self.moodle_groups.items() if name == group]
            if members:
                return members
        return [self.enrolments[id]] if id in self.enrolments else []

    def apply_due_dates(self) -> None:
        due = self.own.due or self.nbgrader.due
        extensions = self._extensions()
        sharing = defaultdict(list)
        for student in self.students.values():
            sharing[student.graded_as].append(student)
        untimed, outdated = 0, passed_over(self.store, self.settings.timezone)
        for id in self.identities.keys() & sharing.keys():
            members, timing = sharing[id], self.timings[id]
            # One member's extension is the whole group's.
            extended = max((extensions[s.id] for s in members if s.id in extensions), default=None)
            lateness = assess(timing, extended or due, self.settings.late)
            if versions := self.undecided.get(members[0].group):
                lateness = Lateness(
                    doubt=f"the group handed in different work as {some(versions)}: "
                    "remove all of those folders but one"
                )
            elif id in outdated:
                lateness = Lateness(
                    doubt="the exchange has a later submission: add the line "
                    f"`{COLLECTOR}` to nbgrader_config.py, then collect and grade again"
                )
            elif extended and lateness.late and not timing.time:
                note = f"{lateness.note}; has an extension to {extended:%Y-%m-%d %H:%M}"
                lateness = replace(lateness, note=note)
            self.students |= {
                s.id: replace(s, time=timing.time, lateness=lateness) for s in members
            }
            untimed += bool((extended or due) and not timing.time and not lateness.doubt)
        if untimed and self.settings.late.percent_per_day:
            self.notices.append(
                f"No time came with {counted(untimed, 'submission')}, so the late penalty "
                "was not applied there."
            )

    def _extensions(self) -> dict[str, datetime]:
        extensions = {} if self.own.due else dict(self.nbgrader.extensions)
        directory = Directory(self.students.values() if self.own.extensions else ())
        members = {student.group: id for id, student in self.students.items()}
        for key, due in self.own.extensions.items():
            if id := directory.find(key) or members.get(key):
                extensions[id] = due
            else:
                self.notices.append(
                    f"course.toml gives {key!r} an extension, but nobody here goes by that."
                )
        return extensions
