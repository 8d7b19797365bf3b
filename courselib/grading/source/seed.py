"""The seed of the hidden cases. The one in the published solutions must never grade a class.

`course init` writes a new one into its copy of the solutions. A clone keeps its own in a file, so
that the solutions stay as git has them.
"""

import re
import secrets
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.files import write_atomically

PUBLISHED_SEED = 20260101
_PUBLISHED = re.compile(rf"(\w\.seed *= *){PUBLISHED_SEED}\b")


def new_seed() -> int:
    return secrets.randbits(63)


def reseed(text: str, seed: int) -> str:
    return _PUBLISHED.sub(rf"\g<1>{seed}", text)


def draw_seed(course: Course) -> None:
    """Give the course a seed of its own, once, if any of its checks has the published one."""
    sources = (path.read_bytes() for path in course.solutions.glob("*/*.ipynb"))
    if not _path(course).exists() and any(b"%d" % PUBLISHED_SEED in each for each in sources):
        write_atomically(_path(course), b"%d\n" % new_seed())


def course_seed(course: Course) -> int:
    """What stands for the published seed in this course: itself, until `draw_seed`."""
    try:
        return int(_path(course).read_bytes())
    except FileNotFoundError:
        return PUBLISHED_SEED
    except ValueError as error:
        raise CourseError(
            f"{_path(course)} should hold the seed of the hidden cases: restore it, or delete it "
            "to have new cases drawn and everyone regraded."
        ) from error


def _path(course: Course) -> Path:
    return course.root / ".grading-seed"
