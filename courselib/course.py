"""Where things are in a course folder."""

from dataclasses import dataclass
from pathlib import Path


class CourseError(Exception):
    """A problem that the user can fix. Commands print its one sentence, with no traceback."""


@dataclass(frozen=True)
class Course:
    """A course folder, laid out as nbgrader expects."""

    root: Path

    @classmethod
    def here(cls) -> "Course":
        """The instructor's course that holds the working directory."""
        start = Path.cwd().resolve()
        for folder in (start, *start.parents):
            if (folder / "solutions").is_dir() and (folder / "nbgrader_config.py").is_file():
                return cls(folder)
        raise CourseError(
            f"{start} is not a course folder (it has no solutions/ and nbgrader_config.py): "
            "change to one, or make one with `course init DIR`."
        )

    @classmethod
    def packaged(cls) -> "Course":
        """The course that ships with courselib: inside a wheel, or the checkout around it."""
        package = Path(__file__).resolve().parent
        return cls(package / "_course" if (package / "_course").is_dir() else package.parent)

    @property
    def lectures(self) -> Path:
        return self.root / "lectures"

    @property
    def solutions(self) -> Path:
        return self.root / "solutions"

    @property
    def assignments(self) -> Path:
        return self.root / "assignments"

    @property
    def submitted(self) -> Path:
        return self.root / "submitted"

    @property
    def autograded(self) -> Path:
        return self.root / "autograded"

    @property
    def feedback(self) -> Path:
        return self.root / "feedback"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def gradebook(self) -> Path:
        return self.root / "gradebook.db"

    @property
    def settings(self) -> Path:
        return self.root / "course.toml"

    def assignment_names(self) -> list[str]:
        folders = (path for path in self.solutions.iterdir() if path.is_dir())
        return sorted(path.name for path in folders if not path.name.startswith((".", "_")))

    def source(self, assignment: str) -> Path:
        """The source notebook of an assignment, with its solutions and hidden tests."""
        names = self.assignment_names()
        if assignment not in names:
            raise CourseError(
                f"There is no assignment {assignment!r}; this course has {', '.join(names)}."
            )
        return self.solutions / assignment / f"{assignment}.ipynb"

    def specimens(self, assignment: str) -> Path:
        """An assignment's other right answers and known mistakes.

        They sit beside the assignment's folder because nbgrader releases all that is inside it.
        """
        return self.solutions / f"{assignment}.py"

    def release(self, assignment: str) -> Path:
        return self.assignments / assignment / f"{assignment}.ipynb"
