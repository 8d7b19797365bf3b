"""Which of a student's files is the notebook to grade."""

from dataclasses import dataclass
from pathlib import Path

from courselib.grading.assignment import Assignment
from courselib.grading.files import EXCHANGE_FILES
from courselib.runner.cells import Role
from courselib.runner.limits import Limits
from courselib.runner.reading import Ungradable, read_cells
from courselib.runner.repair import rebuild

MAX_NOTEBOOKS = 100
# Browsers and mail programs add these to a notebook's name, or put them in place of its ending.
_DISGUISES = (".json", ".txt", "")


@dataclass(frozen=True)
class Submission:
    path: Path
    notes: tuple[str, ...] = ()


def choose(folder: Path, assignment: Assignment, limits: Limits) -> Submission:
    """Files are only opened when there is a choice to make."""
    files = _files(folder)
    notebooks = [
        path for path in files if ".ipynb" in path.name.lower()[-12:] and _may_be_json(path)
    ]
    notebooks = notebooks or list(filter(_may_be_json, files))
    if not notebooks:
        listed = f", only {_names(files)}" if files else ""
        raise Ungradable(f"no notebook was handed in{listed}")
    if len(notebooks) > MAX_NOTEBOOKS:
        raise Ungradable(f"more than {MAX_NOTEBOOKS} notebooks were handed in")
    for path in notebooks:
        if path.stat().st_size > limits.notebook_mb * 2**20:
            raise Ungradable(f"{path.name} is larger than {limits.notebook_mb} MB")
    chosen = notebooks[0] if len(notebooks) == 1 else _the_one_worked_on(notebooks, assignment)
    expected = folder / f"{assignment.name}.ipynb"
    if len(notebooks) > 1:
        others = _names([path for path in notebooks if path != chosen])
        return Submission(chosen, (f"graded {chosen.name}; no other work on it is in {others}",))
    renamed = f"the notebook was handed in as {chosen.relative_to(folder).as_posix()}"
    return Submission(chosen, () if chosen == expected else (renamed,))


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


def _may_be_json(path: Path) -> bool:
    return path.suffix.lower() in (".ipynb", *_DISGUISES)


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
