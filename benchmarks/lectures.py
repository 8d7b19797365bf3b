"""How long each widget takes to redraw, and each lecture to run, against their targets.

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

REDRAW_TARGET = 0.2
LECTURE_TARGET = 30.0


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
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
