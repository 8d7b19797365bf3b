"""Scores into the assignment's column of an LMS's own gradebook file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from courselib.course import CourseError
from courselib.grading.intake.account import counted, some
from courselib.grading.intake.layouts import Lms
from courselib.grading.lms.columns import Column, decimal_mark, read_maximum
from courselib.grading.roster.class_list import ClassList, Person, squash
from courselib.grading.roster.matching import Matching, Submitter, match
from courselib.grading.roster.students import doubt_notice, worksheet_says_late
from courselib.grading.table import decimal

_EXCUSED = ("ex", "excused", "exempt")


@dataclass
class Filled:
    data: bytes = b""
    column: str = ""
    maximum: float | None = None  # None if the file states none, and scores are as they were
    written: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)  # where another grade stood
    late: list[str] = field(default_factory=list)  # by the word of this file
    skipped: dict[str, list[str]] = field(default_factory=dict)  # who, by reason
    unmatched: list[str] = field(default_factory=list)

    def lines(self, max_score: float) -> list[str]:
        if self.maximum is None:
            scale = f"out of {max_score:g}, as the file states no maximum"
        elif self.maximum == max_score:
            scale = f"out of {max_score:g}"
        else:
            scale = f"scaled from {max_score:g} to {self.maximum:g}"
        lines = [f"Filled {counted(len(self.written), 'score')} into {self.column!r}, {scale}."]
        if self.changed:
            lines.append(f"Replaced another grade: {some(self.changed, 30)}.")
        lines += [f"Not filled, {why}: {some(who, 200)}." for why, who in self.skipped.items()]
        lines += [f"Not filled: {notice}" for notice in self.unmatched]
        return lines


def fill(
    book: ClassList,
    column: Column,
    submitters: list[Submitter],
    scores: Mapping[str, float | str],
    max_score: float,
    told: Mapping[str, str],
) -> Filled:
    """`scores` holds each submitter's final score, or else in words why there is none."""
    matching = match(submitters, book, told)
    _refuse_wrong_file(book, matching, submitters)
    filled = Filled(column=book.table.header[column.index], maximum=read_maximum(column, book))
    filled.unmatched = [doubt_notice(s, matching) for s in submitters if s.id in matching.doubts]
    factor = filled.maximum / max_score if filled.maximum and max_score else 1
    mark = decimal_mark(book)
    owners = {person: student for student, person in matching.people.items()}
    in_doubt = {person for people in matching.candidates.values() for person in people}
    values: dict[int, str] = {}
    for person, rows in book.rows.items():
        old = rows[0][column.index]
        score = scores[owners[person]] if person in owners else "missing"
        if squash(old) in _EXCUSED:
            filled.skipped.setdefault("excused", []).append(_label(person))
        elif isinstance(score, str):
            why = "not matched" if person in in_doubt and person not in owners else score
            stays = f" [keeps its {old}]" if old[:1].isdigit() else ""
            filled.skipped.setdefault(why, []).append(_label(person) + stays)
        else:
            new = decimal(score * factor).replace(".", mark)
            filled.written.append(owners[person])
            if worksheet_says_late(book, person):
                filled.late.append(owners[person])
            if not _same_number(old, new):
                values |= {row.line: new for row in rows}
                if old[:1].isdigit():
                    filled.changed.append(f"{_label(person)} {old} to {new}")
    filled.data = book.table.with_column(column.index, values)
    return filled


def _refuse_wrong_file(
    book: ClassList, matching: Matching, submitters: Sequence[Submitter]
) -> None:
    path = book.table.path
    if matching.other_worksheet:
        raise CourseError(
            f"{path} is the worksheet of another assignment (its participant numbers are not this "
            "download's): download this assignment's grading worksheet."
        )
    if submitters and not any(matching.candidates.values()) and not matching.people:
        nameless = not any(person.name for person in book.rows)
        if nameless and any(submitter.lms == Lms.BRIGHTSPACE for submitter in submitters):
            raise CourseError(
                f"{path} has no names, which are all that Brightspace's download shares with its "
                "gradebook: export it again with Last Name and First Name ticked."
            )
        raise CourseError(
            f"Nobody in {path} matches a submission (such as {submitters[0].id}): "
            "check that it is this class's gradebook."
        )


def _label(person: Person) -> str:
    return f"{person.id} ({person.name})" if person.id and person.name else person.id or person.name


def _same_number(old: str, new: str) -> bool:
    try:
        return float(old.replace(",", ".")) == float(new.replace(",", "."))
    except ValueError:
        return False
