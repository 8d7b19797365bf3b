"""Which of a student's files is the notebook to grade."""

import re
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

from courselib.files import EXCHANGE_FILES
from courselib.grading.assignment import Assignment
from courselib.grading.result import Result
from courselib.notebook.cells import Role
from courselib.notebook.reading import Ungradable, read_cells
from courselib.notebook.repair import MAYBE_ELSEWHERE, rebuild
from courselib.runner.limits import Limits

MAX_NOTEBOOKS = 100
# Browsers and mail programs add these to a notebook's name, or put them in place of its ending.
_DISGUISES = (".json", ".txt", "")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".png", ".jpg", ".jpeg", ".heic", ".md", ".tex")


@dataclass(frozen=True)
class Submission:
    path: Path
    notes: tuple[str, ...] = ()
    documents: tuple[Path, ...] = ()  # handed in beside it

    def complete(self, result: Result) -> Result:
        """Add what the notebook alone cannot tell: a blank answer may be in a scan beside it."""
        notes, written = self.notes, result.written
        blank = {each.id: MAYBE_ELSEWHERE for each in written if not each.answered}
        blank |= {each.id: each.text for each in written if each.text.startswith(MAYBE_ELSEWHERE)}
        if self.documents and blank:
            where = _names(list(self.documents))
            notes += (f"blank, but the answer may be in {where}: {', '.join(blank)}",)
            written = tuple(
                replace(each, text=f"{blank[each.id]}\n\nSee {where}.", answered=True)
                if each.id in blank
                else each
                for each in written
            )
        return replace(result, written=written, repairs=notes + result.repairs)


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
    chosen = notebooks[0] if len(notebooks) == 1 else _the_one_worked_on(notebooks, assignment)
    _require_no_module(chosen, files)
    notes = []
    if others := [path for path in notebooks if path != chosen]:
        notes.append(f"graded {chosen.name}; no other work on it is in {_names(others)}")
    elif chosen not in _expected(folder, assignment.name):
        notes.append(f"the notebook was handed in as {chosen.relative_to(folder).as_posix()}")
    documents = tuple(path for path in files if path.suffix.lower() in _DOCUMENTS)
    return Submission(chosen, tuple(notes), documents)


def _expected(folder: Path, assignment: str) -> list[Path]:
    """In a plain download, a file must bear its student's name."""
    student = folder.parent.name
    joined = [mark.join(pair) for pair in permutations((student, assignment)) for mark in "_- "]
    return [folder / f"{stem}.ipynb" for stem in (assignment, student, *joined)]


def _may_be_notebook(path: Path) -> bool:
    """By its content if its name leaves doubt: a text file is usually a note or a receipt."""
    if path.suffix.lower() not in (".ipynb", *_DISGUISES):
        return False
    if ".ipynb" in path.name.lower():
        return True
    with path.open("rb") as file:
        return b"{" in file.read(16)


def _require_no_module(notebook: Path, files: list[Path]) -> None:
    """Only the notebook is run, so right work that lies in a file beside it would score 0."""
    modules = {path.stem for path in files if path.suffix == ".py"}
    if not modules:
        return
    code = "\n".join(cell.text for cell in read_cells(notebook.read_bytes()) if cell.kind == "code")
    used = re.findall(r"^[ \t]*(?:import|from|%run(?: -i)?) +(\w+)", code, re.MULTILINE)
    written = re.findall(r"^%%(?:write)?file +(\w+)\.py", code, re.MULTILINE)
    if name := min((modules & set(used)) - set(written), default=None):
        raise Ungradable(
            f"the notebook uses {name}.py, which was handed in beside it; put that file's text in "
            f"a first cell, under the line %%writefile {name}.py"
        )


def _files(folder: Path) -> list[Path]:
    """A link is never followed: it could lead to the solutions or to another student's work."""
    files = []
    for path in sorted(folder.iterdir()):
        if (
            path.name.startswith((".", "__MACOSX"))
            or path.name in EXCHANGE_FILES
            or path.is_symlink()
        ):
            continue
        files += _files(path) if path.is_dir() else [path] * path.is_file()
    return files


def _the_one_worked_on(notebooks: list[Path], assignment: Assignment) -> Path:
    """Lectures, other assignments, the untouched release and exact copies are no rivals."""
    versions: dict[tuple[str, ...], Path] = {}
    damaged = []
    for path in notebooks:
        try:
            handed = read_cells(path.read_bytes())
        except Ungradable as error:
            damaged += [f"{path.name}: {error}"] * (path.stat().st_size > 0)
            continue
        try:
            steps = rebuild(assignment.cells, handed).steps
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
    if not candidates:
        raise Ungradable(f"none of {_names(notebooks)} is this assignment's notebook")
    if len(candidates) > 1:
        raise Ungradable(f"{_names(candidates)} differ, and each could be the submission")
    return candidates[0]


def _names(paths: list[Path]) -> str:
    return ", ".join([path.name for path in paths[:5]] + ["..."] * (len(paths) > 5))
