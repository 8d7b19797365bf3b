"""Where things are in a course folder."""

from contextlib import chdir
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

NBGRADER_CONFIG = "nbgrader_config.py"
_STRUCTURE = "{nbgrader_step}/{student_id}/{assignment_id}"


class CourseError(Exception):
    """A problem that the user can fix. Commands print its one sentence, with no traceback."""


@dataclass(frozen=True)
class Course:
    """A course folder, laid out as its nbgrader_config.py says."""

    root: Path

    @classmethod
    def here(cls) -> "Course":
        """The instructor's course that holds the working directory."""
        start = Path.cwd().resolve()
        folders = (cls(folder) for folder in (start, *start.parents) if not _is_handed_in(folder))
        found = next((course for course in folders if course._is_course()), None)
        if found is None:
            raise CourseError(
                f"{start} is not a course folder (it has no {NBGRADER_CONFIG} beside solutions/ or "
                "source/): change to one, or make one with `course init DIR`."
            )
        structure = found._directory_option("directory_structure", _STRUCTURE)
        if Path(structure) != Path(_STRUCTURE):
            raise CourseError(
                f"{NBGRADER_CONFIG} sets CourseDirectory.directory_structure, and `course` knows "
                f"only nbgrader's usual one, {_STRUCTURE}."
            )
        return found

    @classmethod
    def packaged(cls) -> "Course":
        """The course that ships with courselib: inside a wheel, or the checkout around it."""
        package = Path(__file__).resolve().parent
        return cls(package / "_course" if (package / "_course").is_dir() else package.parent)

    @property
    def config(self) -> dict[str, Any]:
        """What nbgrader_config.py sets, as `config["ClearSolutions"]["text_stub"]`."""
        path = self.root / NBGRADER_CONFIG
        return _run_config(path.absolute(), path.read_bytes()) if path.is_file() else {}

    def option(self, section: str, name: str, default: Any) -> Any:
        return _option(self.config, section, name, default)

    @property
    def lectures(self) -> Path:
        return self.root / "lectures"

    @property
    def solutions(self) -> Path:
        return self._folder("source", "source" if self._has_nbgraders_names else "solutions")

    @property
    def assignments(self) -> Path:
        return self._folder("release", "release" if self._has_nbgraders_names else "assignments")

    @property
    def submitted(self) -> Path:
        return self._folder("submitted", "submitted")

    @property
    def autograded(self) -> Path:
        return self._folder("autograded", "autograded")

    @property
    def feedback(self) -> Path:
        return self._folder("feedback", "feedback")

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def gradebook(self) -> Path:
        url = self._directory_option("db_url", "") or "sqlite:///gradebook.db"
        if not url.startswith("sqlite:///"):
            raise CourseError(
                f"{NBGRADER_CONFIG} keeps the gradebook in {url.partition(':')[0]}, and `course` "
                "can use only an SQLite file."
            )
        return self.root / url.removeprefix("sqlite:///")

    @property
    def settings(self) -> Path:
        return self.root / "course.toml"

    def relative(self, path: Path) -> str:
        """A path as messages show it."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def assignment_names(self) -> list[str]:
        folders = (path for path in self.solutions.iterdir() if path.is_dir())
        return sorted(path.name for path in folders if not path.name.startswith((".", "_")))

    def source_folder(self, assignment: str) -> Path:
        """An assignment's notebooks, with solutions and hidden tests, and the files they need."""
        names = self.assignment_names()
        if assignment not in names:
            raise CourseError(
                f"There is no assignment {assignment!r}; this course has {', '.join(names)}."
            )
        return self.solutions / assignment

    def source(self, assignment: str, notebook: str | None = None) -> Path:
        """A source notebook: by default, the one that is named after its assignment."""
        return self.source_folder(assignment) / f"{notebook or assignment}.ipynb"

    def specimens(self, assignment: str) -> Path:
        """An assignment's other right answers and known mistakes.

        They sit beside the assignment's folder because nbgrader releases all that is inside it.
        """
        return self.solutions / f"{assignment}.py"

    def hidden_folder(self, assignment: str) -> Path:
        """The files that only its tests may see; outside its folder, for the same reason."""
        return self.solutions / "_hidden" / assignment

    def release_folder(self, assignment: str) -> Path:
        return self.assignments / assignment

    def release(self, assignment: str, notebook: str | None = None) -> Path:
        return self.release_folder(assignment) / f"{notebook or assignment}.ipynb"

    @property
    def _has_nbgraders_names(self) -> bool:
        return (self.root / "source").is_dir()

    def _is_course(self) -> bool:
        if (self.root / NBGRADER_CONFIG).is_file():
            return self.solutions.is_dir()
        return any(self.root.glob("source/*/*.ipynb"))  # nbgrader needs no config

    def _folder(self, step: str, default: str) -> Path:
        return self.root / str(self._directory_option(f"{step}_directory", default))

    def _directory_option(self, name: str, default: str) -> Any:
        """nbgrader still reads these from the section in which its first versions had them."""
        config = self.config
        return _option(config, "CourseDirectory", name, _option(config, "NbGrader", name, default))


def _option(config: dict[str, Any], section: str, name: str, default: Any) -> Any:
    value = config.get(section, {}).get(name, default)
    # `c.CourseDirectory.ignore.append(...)` leaves a change that is yet to meet the default.
    return value.get_value(default) if hasattr(value, "get_value") else value


def _is_handed_in(folder: Path) -> bool:
    """A config is code, so one that a student put beside their notebook must never run."""
    return any(
        above.name in ("submitted", "autograded", "downloaded")
        and (above.parent / NBGRADER_CONFIG).is_file()
        for above in folder.parents
    )


@cache
def _run_config(path: Path, _contents: bytes) -> dict[str, Any]:
    """By the loader that nbgrader uses, without the seconds that importing nbgrader takes."""
    from traitlets.config.loader import PyFileConfigLoader

    try:
        with chdir(path.parent):
            return PyFileConfigLoader(str(path)).load_config()
    except Exception as error:
        raise CourseError(f"{path} fails: {type(error).__name__}: {error}.") from error
