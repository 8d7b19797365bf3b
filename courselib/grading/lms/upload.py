"""The file that an LMS imports: who, this assignment, and the scores that we have.

Nothing else of the LMS's own file is in it, since an import applies every cell, blank or stale.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from courselib.course import CourseError
from courselib.grading.gradebook import Scorecard, Status
from courselib.grading.intake.layouts import Lms
from courselib.grading.lms.columns import GradeColumn, decimal_mark, read_maximum
from courselib.grading.roster import worksheet
from courselib.grading.roster.class_list import ClassList, Enrolment, bare_id, squash
from courselib.grading.roster.groups import rows_by_submission
from courselib.grading.roster.matching import Identity, Matching
from courselib.grading.roster.students import Roster
from courselib.grading.table import Row, decimal, spreadsheet
from courselib.grading.wording import counted, some

_EXCUSED = ("ex", "excused", "exempt")
_CANVAS_ORDER = ("student", "lastname", "firstname", "id", "sisuserid", "sisloginid", "section")


@dataclass
class GradeUpload:
    class_list: ClassList
    column: GradeColumn
    max_score: float
    maximum: float | None  # the LMS's; None if the file states none
    grades: dict[Enrolment, str] = field(default_factory=dict)
    # Students to tell the instructor of, under the words that introduce them.
    remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    unmatched: list[str] = field(default_factory=list)

    def data(self) -> bytes:
        class_list, index = self.class_list, self.column.index
        columns = _columns_to_keep(class_list, index)

        def cells(row: Row, grade: str) -> list[str]:
            ids = {at: bare_id(row[at]) for at in class_list.identity_columns}
            return [(ids | {index: grade}).get(at, row[at]) for at in columns]

        header = class_list.table.header
        rows = [cells(header, header[index])]
        # The row would reset the maximum, so only an assignment that is new to Canvas gets it.
        if (points := class_list.points_possible) and header[index] == self.column.title:
            rows.append(cells(points, points[index]))
        rows += [cells(class_list.rows[each][0], grade) for each, grade in self.grades.items()]
        return spreadsheet(rows)

    def lines(self) -> list[str]:
        if self.maximum is None:
            scale = f"out of {self.max_score:g}, as the file states no maximum"
        elif self.maximum == self.max_score:
            scale = f"out of {self.max_score:g}"
        else:
            scale = f"scaled from {self.max_score:g} to {self.maximum:g}"
        title = self.class_list.table.header[self.column.index]
        return [
            f"It has {counted(len(self.grades), 'grade')} for {title!r}, {scale}.",
            *(f"{words}: {some(who, 200)}." for words, who in self.remarks.items()),
            *(f"Left out: {notice}" for notice in self.unmatched),
        ]

    def add(self, enrolment: Enrolment, scorecard: Scorecard, late: bool, mark: str) -> None:
        lms, who = self.class_list.lms, _label(enrolment)
        old = self.class_list.rows[enrolment][0][self.column.index]
        if squash(old) in _EXCUSED:
            self.remarks["Left out, excused"].append(who)
        elif scorecard.status == Status.EXCUSED and lms == Lms.CANVAS:
            self.grades[enrolment] = "EX"
        elif scorecard.status == Status.EXCUSED:
            self.leave_out(enrolment, "excused (do that in the LMS too)")
        elif scorecard.status != Status.GRADED or scorecard.score is None:
            self.leave_out(enrolment, scorecard.status.replace("_", " "))
        elif worksheet.is_locked(self.class_list, enrolment):
            self.leave_out(enrolment, "locked in Moodle")
        else:
            score = self._scaled(scorecard.score, who)
            self.grades[enrolment] = new = decimal(score).replace(".", mark)
            if old[:1].isdigit() and not _is_number(old, score):
                self.remarks["Replaces another grade"].append(f"{who} {old} to {new}")
            if scorecard.late_penalty and lms == Lms.CANVAS:
                self.remarks["Penalised here, so keep Canvas's late policy off"].append(who)
            elif not scorecard.late_penalty and late:
                self.remarks["Late, with no penalty applied"].append(who)

    def leave_out(self, enrolment: Enrolment, why: str) -> None:
        old = self.class_list.rows[enrolment][0][self.column.index]
        stays = f" [keeps its {old}]" if old[:1].isdigit() else ""
        self.remarks[f"Left out, {why}"].append(_label(enrolment) + stays)

    def _scaled(self, score: float, who: str) -> float:
        if not (self.maximum and self.max_score):
            return score
        if self.class_list.lms == Lms.MOODLE and score > self.max_score:
            self.remarks["Cut to the maximum, as Moodle skips a higher grade"].append(who)
            return self.maximum
        return score * self.maximum / self.max_score


def make_upload(
    class_list: ClassList,
    column: GradeColumn,
    scorecards: Sequence[Scorecard],
    roster: Roster,
    told: Mapping[str, str],
) -> GradeUpload:
    max_score = scorecards[0].max_score if scorecards else 0
    upload = GradeUpload(class_list, column, max_score, read_maximum(column, class_list))
    present = {each.student: each for each in scorecards if each.status != Status.MISSING}
    owners, matching = _owners(class_list, present, roster, told)
    upload.unmatched = matching.notices
    in_doubt = {each for candidates in matching.candidates.values() for each in candidates}
    mark = decimal_mark(class_list)
    for enrolment in class_list.rows:
        if id := owners.get(enrolment):
            late = id in roster.students and roster.students[id].lateness.late
            upload.add(
                enrolment, present[id], late or worksheet.says_late(class_list, enrolment), mark
            )
        else:
            upload.leave_out(enrolment, "not matched" if enrolment in in_doubt else "missing")
    return upload


def _owners(
    class_list: ClassList, ids: Mapping[str, object], roster: Roster, told: Mapping[str, str]
) -> tuple[dict[Enrolment, str], Matching]:
    """Whose scorecard goes in each row."""
    known = roster.students
    # A grade outlives its folder in submitted/, and then only its id is known.
    identities = {id: (id in known and known[id].identity) or Identity(id) for id in ids}
    listed = set(worksheet.groups_in(class_list).values())
    # A group of course.toml's has no row: its members have scorecards of their own.
    identities = {
        id: identity
        for id, identity in identities.items()
        if not (id in known and known[id].is_group and known[id].group not in listed)
    }
    rows, matching = rows_by_submission(class_list, identities, told)
    people = [identities[id] for id in (*matching.enrolments, *matching.candidates)]
    _refuse_wrong_file(class_list, matching, people)
    return {enrolment: id for id, theirs in rows.items() for enrolment in theirs}, matching


def _refuse_wrong_file(class_list: ClassList, matching: Matching, people: list[Identity]) -> None:
    path = class_list.table.path
    if matching.other_worksheet:
        raise CourseError(
            f"{path} is the worksheet of another assignment (its participant numbers are not this "
            "download's): download this assignment's grading worksheet."
        )
    if people and not any(matching.candidates.values()) and not matching.enrolments:
        nameless = not any(enrolment.name for enrolment in class_list.rows)
        if nameless and any(identity.lms == Lms.BRIGHTSPACE for identity in people):
            raise CourseError(
                f"{path} has no names, which are all that Brightspace's download shares with its "
                "gradebook: export it again with Last Name and First Name ticked."
            )
        mismatch = (
            f"Nobody in {path} matches a submission (such as {people[0].id}): "
            "check that it is this class's gradebook."
        )
        raise CourseError(" ".join([mismatch, *class_list.encoding_notices()]))


def _columns_to_keep(class_list: ClassList, grade: int) -> list[int]:
    """Who, the grade, and whatever else the LMS's import insists on."""
    if class_list.lms == Lms.CANVAS:
        return [at for at in map(class_list.column, _CANVAS_ORDER) if at is not None] + [grade]
    columns = sorted({*class_list.identity_columns, grade})
    if class_list.lms == Lms.MOODLE:
        return columns + _last_graded(class_list, grade)
    if (end := class_list.column("endoflineindicator")) is not None:
        return [*columns, end]
    return columns


def _last_graded(class_list: ClassList, grade: int) -> list[int]:
    """Moodle's "Last modified (grade)". In another language, all the dates after the grade."""
    if (column := class_list.column("lastmodifiedgrade")) is not None:
        return [column]
    rows = [rows[0] for rows in class_list.rows.values()]
    return [
        at
        for at in range(grade + 1, len(class_list.table.header.cells))
        if all(re.fullmatch(r"-|.*\d{4}.*\d[:.]\d\d.{0,8}", row[at]) for row in rows)
    ]


def _label(enrolment: Enrolment) -> str:
    id, name = enrolment.id, enrolment.name
    return f"{id} ({name})" if id and name else id or name


def _is_number(text: str, value: float) -> bool:
    try:
        return float(text.replace(",", ".")) == round(value, 2)
    except ValueError:
        return False
