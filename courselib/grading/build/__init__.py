"""`course build`: proves an assignment sound, then writes the students' copy of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from courselib.course import Course, CourseError
from courselib.grading.assignment import Assignment
from courselib.grading.build import last_build, release
from courselib.grading.build.last_build import BuildRecord
from courselib.grading.build.leaks import check_files
from courselib.grading.source.source_checks import check_source
from courselib.runner.limits import Limits


@dataclass(frozen=True)
class Built:
    name: str
    record: BuildRecord
    changed: bool  # whether the release was written anew

    def __str__(self) -> str:
        state = "released" if self.changed else "already up to date"
        lines = [f"{self.name}: {self.record.summary}; {state}."]
        if set(self.record.files) - {f"{self.name}.ipynb"}:
            lines.append(f"Students get: {_listed(list(self.record.files))}")
        lines += [f"Note: {note}." for note in self.record.notes]
        lines += [f"No test notices this change: {each}" for each in self.record.survivors]
        return "\n  ".join(lines)


def build(
    course: Course, names: Sequence[str], limits: Limits, *, write: bool
) -> Iterator[Built | CourseError]:
    """Each assignment as built, or why it is not. One that is unsound keeps its old release.

    Without `write`, all is proved afresh, and a release that is out of date is a fault.
    """
    stale = []
    for name in names:
        last = last_build.read(course, name)
        if write and last.holds(course, name, limits):
            yield Built(name, last, changed=False)
        else:
            stale.append(name)
    if len(stale) == 1:
        yield _build(course, stale[0], limits, write)
    elif stale:
        from courselib.grading.engine.pool import cores, workers

        with workers(min(cores(), len(stale))) as pool:
            started = [pool.submit(_build, course, name, limits, write) for name in stale]
            yield from (each.result() for each in started)


def _build(course: Course, name: str, limits: Limits, write: bool) -> Built | CourseError:
    try:
        last = last_build.read(course, name) if write else BuildRecord()
        inputs = last_build.inputs_digest(course, name, limits)
        contents, proved = _prove(Assignment.load(course, name), limits, last)
        changes = release.changes(course, name, contents, last.files)
        strays = release.strays(course, name, {*contents, *changes})
        if not write and (changes or strays):
            raise release.out_of_date(course, name)
    except CourseError as error:
        return error
    if write:
        release.write(course, name, changes)
        notes = [f"{course.relative(each)} is not from the source; delete it" for each in strays]
        files = last_build.released(course, name)
        proved = replace(
            proved,
            inputs=inputs,
            notes=[*proved.notes, *notes],
            files={file: files[file] for file in contents},
            strays=[file for file in files if file not in contents],
        )
        last_build.write(course, name, proved)
    return Built(name, proved, changed=bool(changes))


def _prove(
    assignment: Assignment, limits: Limits, last: BuildRecord
) -> tuple[dict[str, bytes], BuildRecord]:
    """The release's files by name, and what was proved of them."""
    # These take seconds to import, which a build with nothing to do is spared.
    from courselib.grading.build.proofs import prove
    from courselib.grading.build.student_notebook import student_notebooks
    from courselib.grading.engine.judge import Judge
    from courselib.runner.sandbox.proof import can_confine

    notes = [*assignment.notes, *check_source(assignment.notebooks), *check_files(assignment)]
    # Only the staff's own code runs here, so a machine without confinement will do.
    confined = can_confine([assignment.course.root, Path.home()])
    with Judge(assignment, limits, confined) as judge:
        contents = student_notebooks(assignment, judge.scorer.checks, judge.scorer.specimens)
        proved = prove(judge, last.proofs)
    contents |= {name: path.read_bytes() for name, path in assignment.files.items()}
    return contents, replace(proved, notes=[*notes, *proved.notes])


def _listed(names: Sequence[str], most: int = 20) -> str:
    """A folder of a thousand pictures is named once."""
    if len(names) <= most:
        return ", ".join(names)
    counts = Counter(name.partition("/")[0] for name in names)
    return ", ".join(top if top in names else f"{top}/ ({n} files)" for top, n in counts.items())
