"""The students in an LMS's gradebook file, or in any roster."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from courselib.course import CourseError
from courselib.grading.intake.layouts import Lms
from courselib.grading.table import Row, Table

# Headings, squashed, for each thing that a column can say of a student. Earlier ones win.
_HEADINGS = {
    "id": "id identifier canvasuserid orgdefinedid studentid userid studentnumber studentno "
    "idnumber sisuserid canvasid matriculationnumber",
    "login": "username sisloginid loginid login netid user",
    "email": "email emailaddress mail studentemail",
    "name": "fullname name studentname student",
    "first": "firstname givenname forename first",
    "last": "lastname surname familyname last",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
_PARTICIPANT = re.compile(r"(\D+?) ?(\d+)")
_NOT_A_STUDENT = {"pointspossible", "muted", "manualposting", "total", "totals", "average", "mean"}


@dataclass(frozen=True)
class Enrolment:
    """One student as the file lists them."""

    id: str  # the one that this LMS's downloads use, where they use any
    name: str
    aliases: tuple[str, ...]  # every id, login and email, `id` first
    line: int  # tells apart two students of whom only one name is known


@dataclass(frozen=True)
class ClassList:
    table: Table
    lms: Lms
    rows: dict[Enrolment, list[Row]]

    @classmethod
    def read(cls, path: Path) -> "ClassList":
        table = Table.read(path, is_identity)
        lms = _lms(table)
        columns = _columns(table, lms)
        rows: dict[Enrolment, list[Row]] = {}
        known: dict[str, Enrolment] = {}
        for row in table.body:
            if enrolment := _enrolment(row, columns, lms, path):
                first = known.setdefault(enrolment.id or f"line {row.line}", enrolment)
                if (first.name, first.aliases) != (enrolment.name, enrolment.aliases):
                    raise CourseError(
                        f"Lines {first.line} and {row.line} of {path} give one id, "
                        f"{enrolment.id}, to two students."
                    )
                rows.setdefault(first, []).append(row)
        if not rows:
            raise CourseError(f"{path} lists no students.")
        return cls(table, lms, rows)

    @cached_property
    def points_possible(self) -> Row | None:
        """Canvas's row of maxima, wherever sorting has put it."""
        rows = (row for row in self.table.body if "points possible" in map(str.lower, row.cells))
        return next(rows, None)

    @cached_property
    def identity_columns(self) -> list[int]:
        return sorted({at for role in _columns(self.table, self.lms).values() for at in role})

    @cached_property
    def _headings(self) -> list[str]:
        return [squash(cell) for cell in self.table.header.cells]

    def column(self, *headings: str) -> int | None:
        return next((self._headings.index(h) for h in headings if h in self._headings), None)

    def cell(self, enrolment: Enrolment, *headings: str) -> str:
        return self.rows[enrolment][0][self.column(*headings)]

    def encoding_notices(self) -> list[str]:
        """Nothing in a file says which code page it is in, but the instructor can see."""
        name = next((each.name for each in self.rows if not each.name.isascii()), "")
        if not name or self.table.encoding.startswith("utf"):
            return []
        return [
            f"{self.table.path.name} is not UTF-8, so its encoding is taken to be "
            f"{self.table.encoding}. If the name {name} is garbled, save the file as CSV UTF-8."
        ]


def squash(text: str) -> str:
    """Letters and digits only, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def is_identity(heading: str) -> bool:
    return squash(heading) in _ROLES


def _lms(table: Table) -> Lms:
    headings = {squash(cell) for cell in table.header.cells}
    text = " ".join(table.header.cells).lower()
    if headings & {"endoflineindicator", "orgdefinedid"} or " points grade" in text:
        return Lms.BRIGHTSPACE
    if re.search(r"\] ?\|\d+|\[total pts", text) or {"username", "lastaccess"} <= headings:
        return Lms.BLACKBOARD
    numbered = "section" in headings or re.search(r"\(\d+\)", text)
    if numbered and "id" in headings and headings & {"student", "lastname"}:
        return Lms.CANVAS
    if {"identifier", "grade"} <= headings or worksheet_maximum(table) is not None:
        return Lms.MOODLE
    return Lms.PLAIN


def worksheet_maximum(table: Table) -> int | None:
    """The column of the maximum in a Moodle worksheet in any language; the grade's is before it.

    Such a file numbers its rows "Participant 123" and repeats one maximum in all of them.
    """
    rows = [row for row in table.body if sum(map(bool, row.cells)) > 1]
    words = {match[1] if (match := _PARTICIPANT.fullmatch(row[0])) else "" for row in rows}
    if len(table.header.cells) < 7 or len(words) != 1 or len(min(words)) < 3:
        return None
    for column in range(len(table.header.cells) - 3, 2, -1):
        values = {row[column] for row in rows}
        if len(values) == 1 and re.fullmatch(r"\d+([.,]\d+)?", values.pop()):
            # The same in all rows too, and then a date or "-".
            changeable = all(row[column + 1] and not row[column + 1][0].isdigit() for row in rows)
            dated = any(re.search(r"^-$|\d{4}", cell) for cell in rows[0].cells[column + 2 :])
            return column if changeable and dated else None
    return None


def _columns(table: Table, lms: Lms) -> dict[str, list[int]]:
    headings = [squash(cell) for cell in table.header.cells]
    columns = {
        role: [headings.index(heading) for heading in known.split() if heading in headings]
        for role, known in _HEADINGS.items()
    }
    if lms == Lms.MOODLE and "identifier" not in headings:
        first = table.body[0].cells
        emails = [column for column, cell in enumerate(first) if "@" in cell]
        return columns | {"id": [0], "name": [1], "email": emails[:1]}
    named = len(columns["name"]) > 1 or (columns["name"] and columns["last"])
    if lms == Lms.PLAIN and "student" in headings and (named or not any(_ids(columns, lms))):
        # Beside a name, or with no other id, "student" is the id, as in our own export.
        columns["name"].remove(headings.index("student"))
        columns["id"].append(headings.index("student"))
    if not any(columns.values()):
        raise CourseError(
            f"{table.path} has no header that names a column of students, "
            "such as ID, Username, Email or Name."
        )
    return columns


def _ids(columns: dict[str, list[int]], lms: Lms) -> list[list[int]]:
    by_login = lms in (Lms.BLACKBOARD, Lms.BRIGHTSPACE)
    first, second = ("login", "id") if by_login else ("id", "login")
    return [columns[first], columns[second], columns["email"]]


def _enrolment(row: Row, columns: dict[str, list[int]], lms: Lms, path: Path) -> Enrolment | None:
    def cell(role: str) -> str:
        return next(filter(None, (row[column] for column in columns[role])), "")

    id_columns = [column for group in _ids(columns, lms) for column in group]
    aliases = [bare_id(row[column]).lstrip("#") for column in id_columns]  # Brightspace's #
    name = f"{cell('first')} {cell('last')}".strip()
    name = name if cell("first") and cell("last") else cell("name") or name
    if _is_remark(row, [name, *aliases], lms):
        return None
    if lms in (Lms.CANVAS, Lms.MOODLE):
        if not aliases[0] or name == "Student, Test":  # Canvas's own pretend student
            return None
        if lms == Lms.MOODLE and (match := _PARTICIPANT.fullmatch(aliases[0])):
            aliases[0] = match[2]
    aliases = [alias for alias in aliases if alias]
    if aliases and re.fullmatch(r"\d([.,]\d+)?E\+\d+", aliases[0], re.IGNORECASE):
        raise CourseError(
            f"Line {row.line} of {path} has the id {aliases[0]}, which a spreadsheet has rounded: "
            "download the file again and use it as it comes."
        )
    if not aliases and not name:
        return None
    return Enrolment(aliases[0] if aliases else "", name, tuple(aliases), row.line)


def _is_remark(row: Row, identity: list[str], lms: Lms) -> bool:
    """A row of totals, or a note under the table."""
    said = [text for text in identity if text]
    if len(said) == 1 and squash(said[0]) in _NOT_A_STUDENT:
        return True
    if any(row.cells[1:]):
        return False
    # A roster typed by hand may well give only an id, or only a name.
    return not squash(row[0]) or (" " in row[0] and (lms != Lms.PLAIN or not identity[0]))


def bare_id(cell: str) -> str:
    """Without what a spreadsheet adds to keep or to format a number."""
    if match := re.fullmatch(r'="(.*)"|(\d+)[.,]00?', cell):
        return match[1] or match[2] or ""
    if re.fullmatch(r"\d{1,3}([,. '’]\d{3})+", cell):
        return re.sub(r"\D", "", cell)
    return cell.lstrip("'")
