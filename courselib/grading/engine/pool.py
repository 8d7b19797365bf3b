"""Grades many submissions on all cores."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import wait as wait_for_any
from pathlib import Path
from typing import TYPE_CHECKING, Any

from courselib.course import CourseError
from courselib.grading.assignment import Assignment
from courselib.grading.engine.submission import choose
from courselib.grading.result import Result, Ungradable
from courselib.runner import sandbox
from courselib.runner.limits import Limits

if TYPE_CHECKING:
    from courselib.grading.engine.judge import Judge

_SUBMISSIONS_WORTH_A_WORKER = 8  # a worker takes seconds to warm up
_MOST_WORKERS = 61  # that Windows can wait for
_QUEUED_PER_WORKER = 4
_judge: "Judge | CourseError"  # a worker's own


def grade_all(
    assignment: Assignment,
    folders: Mapping[str, Path],
    limits: Limits,
    *,
    confined: bool = True,
) -> Iterator[tuple[str, Result]]:
    """Each key with the result of the submission in its folder, as they finish."""
    if folders and confined:
        sandbox.require()
    left = dict(folders)
    alone = False  # after a worker dies, one at a time shows which submission it was on
    while left:
        worthwhile = len(left) // _SUBMISSIONS_WORTH_A_WORKER + 1
        count = 1 if alone else min(cores(), worthwhile, _MOST_WORKERS)
        queued = 1 if alone else count * _QUEUED_PER_WORKER
        try:
            with workers(count, _start_judge, assignment, limits, confined) as pool:
                for key, result in _in_turn(pool, dict(left), queued):
                    del left[key]
                    yield key, result
        except BrokenProcessPool:
            if alone:
                key = next(iter(left))
                del left[key]
                failed = Result(review="the grader failed, not the student: it died", retry=True)
                yield key, failed
            alone = not alone


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def workers(count: int, *start: Any) -> Iterator[ProcessPoolExecutor]:
    """Fresh processes that never outlive this one. `start` is a function and its arguments."""
    # Read when NumPy loads. Its threads would only compete with the other workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker, start)
    try:
        yield pool
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _in_turn(
    pool: ProcessPoolExecutor, folders: dict[str, Path], queued: int
) -> Iterator[tuple[str, Result]]:
    """Only a few at a time are handed out, so memory does not grow with the class."""
    running: set[Future[tuple[str, Result]]] = set()
    for number, (key, folder) in enumerate(folders.items(), start=1):
        running.add(pool.submit(_grade, key, folder))
        while len(running) >= (queued if number < len(folders) else 1):
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)


def _start_worker(start: Callable[..., None] | None = None, *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process decides what Ctrl-C means
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if start:
        start(*arguments)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    wait_for_any([parent.sentinel])
    os._exit(1)


def _start_judge(assignment: Assignment, limits: Limits, confined: bool) -> None:
    global _judge
    gc.disable()  # what is made now lasts, and looking through it takes a sixth of the time
    from courselib.grading.engine.judge import Judge  # which the main process need not wait for

    try:
        release = assignment.course.release_folder(assignment.name)
        _judge = Judge(assignment, limits, confined, release).__enter__()
        atexit.register(_judge.__exit__)
    except CourseError as error:
        _judge = error
    gc.freeze()
    gc.enable()


def _grade(key: str, folder: Path) -> tuple[str, Result]:
    if isinstance(_judge, CourseError):
        raise _judge
    try:
        submission = choose(folder, _judge.assignment, _judge.limits)
        return key, submission.grade(_judge.assignment, _judge.grade)
    except Ungradable as error:
        return key, Result(review=str(error))
    except OSError as error:
        return key, Result(review=f"a file could not be read ({error.strerror})", retry=True)
