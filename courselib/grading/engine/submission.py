"""Which of a student's files are the notebooks to grade, and which lie beside them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path

from courselib.files import EXCHANGE_FILES, is_litter
from courselib.grading.assignment import Assignment
from courselib.grading.result import Result
from courselib.grading.specimens import submission as generated
from courselib.notebook.cells import Cell, Role
from courselib.notebook.reading import Ungradable, read_cells
from courselib.notebook.repair import MAYBE_ELSEWHERE, rebuild
from courselib.runner.limits import Limits

MAX_NOTEBOOKS = 100
# Browsers and mail programs add these to a notebook's name, or put them in place of its ending.
_DISGUISES = (".json", ".txt", "")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".png", ".jpg", ".jpeg", ".heic", ".md", ".tex")


GradeNotebook = Callable[[bytes, str, Mapping[str, Path]], Result]


@dataclass(frozen=True)
class Submission:
    notebooks: dict[str, Path]  # by the assignment's name for each; one not handed in is absent
    notes: tuple[str, ...] = ()
    files: list[Path] = field(default_factory=list)  # all that was handed in

    def grade(self, assignment: Assignment, grade_notebook: GradeNotebook) -> Result:
        results = {}
        for name in assignment.notebooks:
            path = self.notebooks.get(name)
            data = path.read_bytes() if path else generated(assignment, {}, name)
            results[name] = grade_notebook(data, name, self._beside(path, data) if path else {})
        return self.complete(_joined(results))

    def complete(self, result: Result) -> Result:
        """Add what the notebook alone cannot tell: a blank answer may be in a scan beside it."""
        notes, written = self.notes, result.written
        documents = [path for path in self.files if path.suffix.lower() in _DOCUMENTS]
        blank = {
            w.id: w.text if w.answered else MAYBE_ELSEWHERE
            for w in written
            if w.cell_is_blank or not w.answered
        }
        if documents and blank:
            where = _names(documents)
            notes += (f"blank, but the answer may be in {where}: {', '.join(blank)}",)
            written = tuple(
                replace(each, text=f"{blank[each.id]}\n\nSee {where}.", answered=True)
                if each.id in blank
                else each
                for each in written
            )
        return replace(result, written=written, repairs=notes + result.repairs)

    def _beside(self, notebook: Path, data: bytes) -> dict[str, Path]:
        """Their files by their paths from the notebook. An LMS may have parted them from it."""
        wanted = [path for path in self.files if path.suffix != ".ipynb" or b".ipynb" in data]
        near = [path for path in wanted if path.is_relative_to(notebook.parent)]
        apart = {path.name: path for path in wanted if not path.is_relative_to(notebook.parent)}
        return apart | {path.relative_to(notebook.parent).as_posix(): path for path in near}


def choose(folder: Path, assignment: Assignment, limits: Limits) -> Submission:
    """Files are only opened when there is a choice to make."""
    files = _files(folder)
    named = [path for path in files if ".ipynb" in path.name.lower()[-12:]]
    notebooks = list(filter(_may_be_notebook, named)) or list(filter(_may_be_notebook, files))
    # Jupyter's own backups, which lose their hidden folder when files are picked for upload.
    notebooks = [path for path in notebooks if not path.stem.endswith("-checkpoint")] or notebooks
    if not notebooks:
        listed = f", only {_names(files)}" if files else ""
        raise Ungradable(f"no notebook was handed in{listed}")
    if len(notebooks) > MAX_NOTEBOOKS:
        raise Ungradable(f"more than {MAX_NOTEBOOKS} notebooks were handed in")
    for path in notebooks:
        if path.stat().st_size > limits.notebook_mb * 2**20:
            raise Ungradable(f"{path.name} is larger than {limits.notebook_mb} MB")
    # A released file that comes back is no work of theirs.
    own = [path for path in files if path.name not in {Path(n).name for n in assignment.files}]
    if len(assignment.notebooks) > 1:
        return replace(_choose_several(notebooks, own, assignment), files=own)
    ((name, cells),) = assignment.notebooks.items()
    chosen = notebooks[0] if len(notebooks) == 1 else _the_one_worked_on(notebooks, cells)
    if chosen is None:
        raise Ungradable(f"none of {_names(notebooks)} is this assignment's notebook")
    notes, place = [], chosen.relative_to(folder).as_posix()  # as text, since Windows ignores case
    if others := [path for path in notebooks if path != chosen]:
        notes.append(f"graded {chosen.name}; no other work on it is in {_names(others)}")
    elif place not in (f"{name}.ipynb", *_expected(folder, assignment.name)):
        notes.append(f"the notebook was handed in as {place}")
    return Submission({name: chosen}, tuple(notes), own)


def _choose_several(notebooks: list[Path], files: list[Path], assignment: Assignment) -> Submission:
    """One that is not there counts as blank, as in nbgrader, unless another file might be it."""
    chosen: dict[str, Path] = {}
    notes = []
    for name, cells in assignment.notebooks.items():
        if not any(cell.role in (Role.ANSWER, Role.WRITTEN) for cell in cells):
            # With no answer cell it could be any notebook, so only its name tells. A task's work
            # is in the student's own cells.
            if named := [
                path for path in notebooks if re.match(rf"{re.escape(name)}\b", path.stem)
            ]:
                chosen[name] = min(named, key=lambda path: len(path.stem))
            elif any(cell.role is Role.TASK for cell in cells):
                notes.append(f"{name}.ipynb was not handed in under that name")
            continue
        free = [p for p in notebooks if p.stem == name or p.stem not in assignment.notebooks]
        free = [path for path in free if path not in chosen.values()]
        if path := _the_one_worked_on(free, cells):
            chosen[name] = path
            if path.stem != name:
                notes.append(f"{name}.ipynb was handed in as {path.name}")
            continue
        if doubtful := [p for p in files if p.stem == name or p.suffix.lower() == ".pdf"]:
            raise Ungradable(f"{name}.ipynb is not among the files, unless as {_names(doubtful)}")
        notes.append(f"{name}.ipynb was not handed in")
    if not chosen:
        raise Ungradable(f"none of {_names(notebooks)} is a notebook of this assignment")
    return Submission(chosen, tuple(notes))


def _joined(results: Mapping[str, Result]) -> Result:
    if len(results) == 1:
        return next(iter(results.values()))
    parts = results.values()
    return Result(
        tuple(problem for part in parts for problem in part.problems),
        tuple(answer for part in parts for answer in part.written),
        tuple(f"{name}: {note}" for name, part in results.items() for note in part.repairs),
        "; ".join(f"{name}: {part.review}" for name, part in results.items() if part.review)
        or None,
        retry=any(part.retry for part in parts),
        missing_packages=tuple(sorted({name for part in parts for name in part.missing_packages})),
        notebooks={name: each for part in parts for name, each in part.notebooks.items()},
    )


def _expected(folder: Path, assignment: str) -> list[str]:
    """In a plain download, a file must bear its student's name."""
    student = folder.parent.name
    joined = [mark.join(pair) for pair in permutations((student, assignment)) for mark in "_- "]
    return [f"{stem}.ipynb" for stem in (assignment, student, *joined)]


def _may_be_notebook(path: Path) -> bool:
    """By its content if its name leaves doubt: a text file is usually a note or a receipt."""
    if path.suffix.lower() not in (".ipynb", *_DISGUISES):
        return False
    if ".ipynb" in path.name.lower():
        return True
    with path.open("rb") as file:
        return b"{" in file.read(16)


def _files(folder: Path) -> list[Path]:
    """A link is never followed: it could lead to the solutions or to another student's work."""
    files = []
    for path in sorted(folder.iterdir()):
        if is_litter(path.name) or path.name in EXCHANGE_FILES or path.is_symlink():
            continue
        if path.is_dir():
            files += _files(path)
        elif path.is_file():
            files.append(path)
    return files


def _the_one_worked_on(notebooks: list[Path], cells: Sequence[Cell]) -> Path | None:
    """Lectures, other assignments, the untouched release and exact copies are no rivals."""
    versions: dict[tuple[str, ...], Path] = {}
    damaged = []
    for path in notebooks:
        try:
            handed = read_cells(path.read_bytes())
        except Ungradable as error:
            if path.stat().st_size:
                damaged.append(f"{path.name}: {error}")
            continue
        try:
            steps = rebuild(cells, handed).steps
        except Ungradable:
            continue
        theirs = (s for s in steps if not s.cell or s.cell.role in (Role.ANSWER, Role.WRITTEN))
        work = tuple(s.text.strip() for s in theirs if not s.cell or s.text != s.cell.starter)
        versions.setdefault(work, path)
    if damaged:
        raise Ungradable(
            f"of {_names(notebooks)}, one that may be the submission is unreadable ({damaged[0]})"
        )
    candidates = [path for work, path in versions.items() if work] or list(versions.values())
    if len(candidates) > 1:
        raise Ungradable(f"{_names(candidates)} differ, and each could be the submission")
    return next(iter(candidates), None)


def _names(paths: list[Path]) -> str:
    return ", ".join(path.name for path in paths[:5]) + (", ..." if len(paths) > 5 else "")
