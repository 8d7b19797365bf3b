"""Feedback pages in one zip, named so that the LMS gives each to its student."""

import io
import zipfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from courselib.course import Course
from courselib.grading.intake.account import counted, some
from courselib.grading.intake.archive import safe_name
from courselib.grading.intake.attempts import Attempt, Store
from courselib.grading.intake.layouts import Lms
from courselib.grading.lms.notebook_page import as_notebook

_UPLOAD = {
    Lms.CANVAS: "upload it with the assignment's Re-Upload Submissions",
    Lms.MOODLE: "upload it with Upload multiple feedback files in a zip",
    Lms.BRIGHTSPACE: "upload it with the assignment's Add Feedback Files",
    Lms.BLACKBOARD: "Blackboard takes no such zip, so attach or send each page",
    Lms.PLAIN: "each has its student's id as its name",
}


@dataclass
class Packed:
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
        return "\n".join(lines)


def pack_feedback(course: Course, assignment: str, pages: Mapping[str, Path]) -> Packed:
    store = Store(course, assignment)
    origins = {s: store.origin(s, Attempt.read(store.current(s))) for s in sorted(pages)}
    kinds = Counter(origin.lms for origin in origins.values() if origin)
    lms = kinds.most_common(1)[0][0] if kinds else Lms.PLAIN
    packed = Packed(course.feedback / f"{assignment}.zip", lms)
    packed.path.parent.mkdir(parents=True, exist_ok=True)
    draft = packed.path.with_name(f".{packed.path.name}.part")
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        for student, origin in origins.items():
            entry = _entry(lms, student, origin, assignment, pages[student].read_bytes())
            (packed.students if entry else packed.left_out).append(student)
            if entry:
                archive.writestr(*entry)
    draft.replace(packed.path)
    if not packed.students:  # and an older pack must not be uploaded by mistake
        packed.path.unlink()
    return packed


def _entry(
    lms: Lms, student: str, origin: Attempt | None, assignment: str, page: bytes
) -> tuple[str, bytes] | None:
    name = f"{assignment}_feedback.html"
    if lms in (Lms.PLAIN, Lms.BLACKBOARD):
        return f"{student}.html", page
    if origin is None or origin.lms != lms:
        return None
    label = safe_name(origin.label, max_bytes=600)
    if lms == Lms.MOODLE:
        return f"{label}_assignsubmission_file/{name}", page
    if lms == Lms.BRIGHTSPACE:
        return f"{label} - {name}", page
    # Canvas serves the file under the name of the student's own, so it must be of that kind.
    returned, kind = f"{label}_{safe_name(origin.file)}", Path(origin.file).suffix.lower()
    if kind == ".ipynb":
        return returned, as_notebook(page.decode())
    return (returned, _as_zip(name, page)) if kind == ".zip" else None


def _as_zip(name: str, page: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, page)
    return buffer.getvalue()
