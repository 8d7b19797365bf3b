"""Which of the course's notebooks a student's is, by what it holds: its name proves nothing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.notebook.reading import SubmittedCell, Ungradable, read_cells

SAMPLE = 15  # students whose work tells what a download is
MAX_BYTES = 20 * 2**20  # of a notebook that is looked at here


@dataclass(frozen=True)
class Original:
    """The source notebook that a student's came from. With no names, it is another course's."""

    assignment: str = ""
    notebook: str = ""


@dataclass(frozen=True)
class Originals:
    course: Course
    assignment: str  # the one that is expected, which wins a tie

    def of(self, data: bytes) -> Original | None:
        """None if the file does not tell: it is unreadable, or was written from scratch."""
        cells = _cells(data)
        theirs = _features(cells)

        def likeness(original: Original) -> tuple[int, bool]:
            return len(theirs & self._sources[original]), original.assignment == self.assignment

        best = max(self._sources, key=likeness, default=None)
        if best and 5 * likeness(best)[0] > min(len(theirs), len(self._sources[best])):
            return best
        return Original() if any(cell.is_answer for cell in cells) else None

    def check_download(self, download: Path, folders: Iterable[Path]) -> None:
        """Another assignment's would pass for a resubmission by the whole class."""
        votes = Counter(islice(filter(None, map(self._assignment_in, folders)), SAMPLE))
        right = votes.pop(Original(self.assignment), 0)
        if votes.total() > right:
            ((other, count),) = votes.most_common(1)
            raise CourseError(
                f"{download} is the download of {other.assignment or 'another assignment'}, not of "
                f"{self.assignment}, so nothing was changed (that is what {count} of the "
                f"{votes.total() + right} submissions that were opened hold)."
            )

    def _assignment_in(self, folder: Path) -> Original | None:
        paths = (path for path in sorted(folder.rglob("*")) if ".ipynb" in path.name.lower())
        originals = (self.of(path.read_bytes()) for path in paths if _is_small(path))
        names = [original.assignment for original in islice(originals, 20) if original]
        if not names:
            return None
        return Original(self.assignment if self.assignment in names else max(names))

    @cached_property
    def _sources(self) -> dict[Original, set[str]]:
        return {
            Original(name, path.stem): _features(_cells(path.read_bytes()))
            for name in self.course.assignment_names()
            for path in sorted(self.course.source_folder(name).glob("*.ipynb"))
        }


def _is_small(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= MAX_BYTES


def _cells(data: bytes) -> list[SubmittedCell]:
    try:
        return read_cells(data)
    except Ungradable:
        return []


def _features(cells: list[SubmittedCell]) -> set[str]:
    """Several kinds, since an editor may drop the ids and the instructor may reword the text."""
    return {each for cell in cells for each in (cell.essence, cell.grade_id, *cell.defines) if each}
