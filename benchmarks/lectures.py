"""How long a widget takes to redraw, a lecture to run and the site to build, against targets.

    python benchmarks/lectures.py

Exits with 1 if a target is missed.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from courselib.course import Course
from courselib.figures import Widget, all_widgets
from courselib.publishing.lectures import lectures_of
from courselib.publishing.refresh import refresh
from courselib.publishing.site import build_site

REDRAW_TARGET = 0.2
LECTURE_TARGET = 30.0
SITE_TARGET = 180.0
SITE_MEGABYTES = 40


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def slowest_redraw(widget: Widget) -> float:
    """At the start and at every corner, the median of three; then the worst of those."""
    widget.png()  # A reader's first move also comes after a first drawing.
    return max(
        statistics.median(seconds(partial(widget.png, **settings)) for _ in range(3))
        for settings in [{}, *widget.corners()]
    )


def run_time(lecture: Path) -> float:
    """From starting a kernel to storing the outputs, on a copy."""
    with tempfile.TemporaryDirectory() as scratch:
        return seconds(partial(refresh, Path(shutil.copy(lecture, scratch))))


def report(name: str, taken: float, target: float) -> bool:
    print(f"  {name:44}{taken:7.3f} s {taken / target:6.2f} of the target", flush=True)
    return taken < target


def main() -> int:
    print(f"Redraw at the slowest end of the controls (target {REDRAW_TARGET} s)")
    met = [report(name, slowest_redraw(w), REDRAW_TARGET) for name, w in all_widgets().items()]
    print(f"Run in a fresh kernel (target {LECTURE_TARGET:g} s)")
    met += [report(p.name, run_time(p), LECTURE_TARGET) for p in lectures_of(Course.packaged())]
    print(f"Build the site (targets {SITE_TARGET:g} s and {SITE_MEGABYTES} MB)")
    with tempfile.TemporaryDirectory() as scratch:
        taken = seconds(partial(build_site, Course.packaged(), Path(scratch), frames=90))
        size = sum(path.stat().st_size for path in Path(scratch).rglob("*")) / 1e6
    met += [report(f"{size:.1f} MB", taken, SITE_TARGET), size < SITE_MEGABYTES]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
