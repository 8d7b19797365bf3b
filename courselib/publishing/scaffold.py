"""`course init`: a new course folder, from the copy that ships with courselib."""

from importlib.resources import files
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.files import write_atomically
from courselib.grading.source.seed import new_seed, reseed
from courselib.working_copies import files_in

_FOLDERS = ("lectures", "solutions", "assignments", "docs")
_FILES = ("nbgrader_config.py", "course.toml", ".gitignore")


def init(root: Path) -> Course:
    """Write nothing if any part of a course is there already."""
    packaged = Course.packaged().root
    contents = {Path(name): (packaged / name).read_bytes() for name in _FILES}
    for folder in _FOLDERS:
        found = files_in(packaged / folder).items()
        contents |= {Path(folder, name): path.read_bytes() for name, path in found}
    contents[Path("README.md")] = (files(__package__) / "instructor_readme.md").read_bytes()
    for name in (*_FOLDERS, *_FILES[:2]):
        if (root / name).exists():
            raise CourseError(f"{root / name} already exists, so nothing was written.")
    seed = new_seed()
    for path, data in contents.items():
        target = root / path
        if path.parts[0] == "solutions" and path.suffix == ".ipynb":
            data = reseed(data.decode(), seed).encode()
        if path.name == ".gitignore" and target.exists():
            # Grades must stay out of git.
            write_atomically(target, target.read_bytes() + b"\n" + data)
        elif not target.exists():
            write_atomically(target, data)
    return Course(root.resolve())
