"""`course init`: a new course folder, from the copy that ships with courselib."""

import re
import secrets
from importlib.resources import files
from pathlib import Path

from courselib.course import Course, CourseError

_FOLDERS = ("lectures", "solutions", "assignments", "docs")
_FILES = ("nbgrader_config.py", "course.toml", ".gitignore")
_SEED = re.compile(rb"(\w\.seed = )\d+")


def init(root: Path) -> Course:
    """Write nothing if any part of a course is there already."""
    packaged = Course.packaged().root
    contents = {Path(name): (packaged / name).read_bytes() for name in _FILES}
    contents |= {
        path: (packaged / path).read_bytes() for path in visible_files(packaged, *_FOLDERS)
    }
    contents[Path("README.md")] = (files(__package__) / "instructor_readme.md").read_bytes()
    for name in (*_FOLDERS, *_FILES[:2]):
        if (root / name).exists():
            raise CourseError(f"{root / name} already exists, so nothing was written.")
    seed = b"%d" % secrets.randbits(63)
    for path, data in contents.items():
        target = root / path
        if path.parts[0] == "solutions":
            data = _SEED.sub(rb"\g<1>" + seed, data)
        if path.name == ".gitignore" and target.exists():
            target.write_bytes(target.read_bytes() + b"\n" + data)  # grades must stay out of git
        elif not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
    return Course(root.resolve())


def visible_files(root: Path, *folders: str) -> list[Path]:
    """The files in these folders, relative to `root`, without checkpoints and caches."""
    found = (p for folder in folders for p in sorted((root / folder).rglob("*")) if p.is_file())
    relative = (path.relative_to(root) for path in found)
    return [p for p in relative if not any(part.startswith((".", "__py")) for part in p.parts)]
