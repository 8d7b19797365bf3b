"""Feedback pages in one zip, named so that the LMS gives each to its student."""

import io
import zipfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from courselib.course import Course
from courselib.files import printable, write_output, zipped
from courselib.grading.gradebook.database import PAGE_STAMP
from courselib.grading.intake.archive import ZIP_ERRORS, safe_name
from courselib.grading.intake.attempts import Attempt, AttemptStore
from courselib.grading.intake.layouts import Lms
from courselib.grading.lms.notebook_page import GREETING, as_notebook
from courselib.grading.roster.student import Student
from courselib.grading.roster.students import Roster
from courselib.grading.wording import counted, some

_UPLOAD = {
    Lms.CANVAS: "upload it with the assignment's Re-Upload Submissions",
    Lms.MOODLE: "after the grades, upload it with Upload multiple feedback files in a zip",
    Lms.BRIGHTSPACE: "upload it with the assignment's Add Feedback Files",
    Lms.BLACKBOARD: "Blackboard takes no such zip, so attach or send each page",
    Lms.PLAIN: "each has its student's id as its name",
}


@dataclass
class FeedbackZip:
    path: Path
    lms: Lms
    students: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # the LMS has no file of theirs to answer

    def summary(self) -> str:
        lines = []
        if self.students:
            pages = counted(len(self.students), "feedback page")
            lines.append(f"Packed {pages} in {self.path}; {_UPLOAD[self.lms]}.")
        if self.left_out:
            lines.append(f"{self.lms} cannot take back a page for {some(self.left_out)}.")
        return "\n".join(map(printable, lines))


def pack_feedback(course: Course, assignment: str, pages: Mapping[str, Path]) -> FeedbackZip:
    store, students = AttemptStore(course, assignment), Roster.load(course, assignment).students
    everyone = [students.get(id) or Student(id) for id in sorted(pages)]
    origins = {id: store.origin(id) for s in everyone for id in (s.id, s.graded_as)}
    kinds = Counter(origin.lms for origin in origins.values() if origin)
    lms = kinds.most_common(1)[0][0] if kinds else Lms.PLAIN
    packed, files = FeedbackZip(course.feedback / f"{assignment}.zip", lms), {}
    for student in everyone:
        source = students.get(student.graded_as, student)
        # The LMS itself passes on to every member what it is given for a group.
        shared = source.is_group or (lms == Lms.CANVAS and not origins[student.id])
        origin = origins[source.id if shared else student.id] or _participant(student)
        page = pages[student.id].read_bytes()
        if lms in (Lms.PLAIN, Lms.BLACKBOARD):
            if student.is_group:
                continue
            files[f"{safe_name(student.id, max_bytes=240)}.html"] = page
        elif origin and origin.lms == lms and (file := _as_returned(origin, assignment, page)):
            if student is source or file[0] not in files:
                files[file[0]] = file[1]
        else:
            packed.left_out.append(student.id)
            continue
        if not student.is_group:
            packed.students.append(student.id)
    write_output(course, packed.path, zipped(files), _holds_only_feedback)
    if not files:  # and an older pack must not be uploaded by mistake
        packed.path.unlink()
    return packed


def has_our_zip(course: Course, assignment: str) -> bool:
    path = course.feedback / f"{assignment}.zip"
    return path.is_file() and _holds_only_feedback(path.read_bytes())


def _participant(student: Student) -> Attempt | None:
    """Moodle takes feedback for anyone in the assignment's worksheet, with work or without."""
    if not student.identity or student.identity.lms != Lms.MOODLE:
        return None
    label = f"{student.name.replace('_', ' ')}_{student.identity.id}"
    return Attempt(Lms.MOODLE, digest="", saved="", label=label)


def _as_returned(origin: Attempt, assignment: str, page: bytes) -> tuple[str, bytes] | None:
    name, label = f"{assignment}_feedback.html", safe_name(origin.label, max_bytes=600)
    if origin.lms == Lms.MOODLE:  # before 4.1, Moodle needs the last underscore
        return f"{label}_assignsubmission_file_/{name}", page
    if origin.lms == Lms.BRIGHTSPACE:
        return f"{label} - {name}", page
    # Canvas serves the file under the name of the student's own, so it must be of that kind.
    returned, kind = f"{label}_{safe_name(origin.file)}", Path(origin.file).suffix.lower()
    if kind == ".ipynb":
        return returned, as_notebook(page.decode())
    return (returned, zipped({name: page})) if kind == ".zip" else None


def _holds_only_feedback(data: bytes) -> bool:
    """A page starts by saying what it was made from, and a notebook with our greeting."""

    def is_feedback(archive: zipfile.ZipFile, name: str) -> bool:
        if name.lower().endswith(".zip"):
            return _holds_only_feedback(archive.read(name))
        with archive.open(name) as file:
            start = file.read(1000)
        return GREETING.encode() in start or PAGE_STAMP in start

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return all(is_feedback(archive, name) for name in archive.namelist())
    except (*ZIP_ERRORS, RuntimeError):
        return False
