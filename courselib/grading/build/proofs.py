"""Shows that an assignment's tests tell right from wrong, by grading answers of our own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from courselib.course import CourseError
from courselib.grading.assignment import digest_of
from courselib.grading.build import last_build
from courselib.grading.build.dependencies import depended_on
from courselib.grading.build.last_build import BuildRecord
from courselib.grading.build.mutants import mutants
from courselib.grading.engine.judge import Judge
from courselib.grading.engine.runs import Work
from courselib.grading.result import Result
from courselib.grading.specimens import (
    Specimen,
    equivalent_mutants,
    model_answers,
    submission,
    with_specimen,
)
from courselib.notebook.cells import Cell, Role
from courselib.notebook.sections import section_titles

EMPTY_ANSWERS = ["return None", "return float('nan')", "return 0", "return 0.5", "return 1.0"]
EMPTY_ANSWERS += ["return (1.0, 1.0)", "raise ValueError"]
MUTANT_SECONDS = 1  # a changed loop may never end


def prove(judge: Judge, earlier: Mapping[str, Any]) -> BuildRecord:
    """A proof in `earlier` stands, if nothing that it rests on has changed."""
    assignment, specimens = judge.assignment, judge.scorer.specimens
    basis = last_build.environment(judge.limits), assignment.files_digest
    proofs: dict[str, Any] = {}
    faults = list(_citation_faults(judge))
    notes, tried = [], []
    for notebook in assignment.notebooks:
        prover = _Prover(judge, notebook)
        key = digest_of(basis, _code(prover.cells))
        proofs[key] = earlier[key] if key in earlier else prover.prove_notebook()
        notes += proofs[key]
        for answer, tests in prover.problems():
            own = prover.specimens(tests)
            cells = depended_on(prover.cells, [answer, *tests], [each.source for each in own])
            key = digest_of(basis, answer.id, own, _code(cells))
            proofs[key] = earlier[key] if key in earlier else prover.prove_problem(answer, tests)
            tried += proofs[key]
        faults += prover.faults
    if faults:
        raise CourseError("\n  ".join([f"{assignment.name} is not sound:", *faults]))

    checked = {check.name for check in judge.scorer.checks.values()}
    unused = sorted({specimen.function for specimen in specimens} - checked)
    notes += [
        f"no Check tests {name}, so its versions in {assignment.name}.py are unused"
        for name in unused
    ]
    passing = [change for change, caught in tried if not caught]
    survivors = [change for change in passing if change not in equivalent_mutants(assignment)]
    used = [specimen for specimen in specimens if specimen.function in checked]
    mistakes = sum(specimen.mistake is not None for specimen in used)
    tested = sum(cell.points for cell in assignment.with_role(Role.TEST))
    if checked:
        summary = (
            f"{len(used) - mistakes} other right answers pass, {mistakes} mistakes are named, "
            f"{len(tried) - len(passing)} of {len(tried)} mutants are caught "
            f"({len(passing) - len(survivors)} equivalent)"
        )
    else:
        summary = f"{assignment.max_score:g} points, of which plain tests give {tested:g}"
    return BuildRecord(summary=summary, notes=notes, survivors=survivors, proofs=proofs)


def _code(cells: Sequence[Cell]) -> list[tuple[object, ...]]:
    return [
        (c.id, c.role, c.source, c.starter, c.points, c.runs) for c in cells if c.kind == "code"
    ]


def _citation_faults(judge: Judge) -> Iterator[str]:
    sections = section_titles(judge.assignment.course)
    checked = {check.name for check in judge.scorer.checks.values()}
    for each in judge.scorer.specimens:
        cited = each.mistake.lecture if each.mistake and each.function in checked else ""
        if sections and cited and cited not in sections:
            yield f"{each.label} cites {cited}, which no lecture has"


class _Prover:
    """Of one notebook. What it finds unsound gathers in `faults`, so that all are told at once."""

    def __init__(self, judge: Judge, notebook: str) -> None:
        self.judge, self.assignment, self.notebook = judge, judge.assignment, notebook
        self.cells = self.assignment.notebooks[notebook]
        self.checks = judge.scorer.checks
        self.model = model_answers(self.assignment)
        self.faults: list[str] = []

    def problems(self) -> Iterator[tuple[Cell, list[Cell]]]:
        """Each answer cell that a Check tests, with the cells of those checks."""
        tests = [cell for cell in self.cells if cell.id in self.checks]
        answers = [self._answer_cell(test) for test in tests]
        for cell in self.cells:
            if own := [test for test, answer in zip(tests, answers, strict=True) if answer is cell]:
                yield cell, own

    def specimens(self, tests: Sequence[Cell]) -> list[Specimen]:
        names = {self.checks[test.id].name for test in tests}
        return [each for each in self.judge.scorer.specimens if each.function in names]

    def prove_notebook(self) -> list[str]:
        """Grade it blank and complete. Return notes on what is odd but does no student harm."""
        if not any(cell.role in (Role.ANSWER, Role.TEST) for cell in self.cells):
            return []
        notes = []
        blank, model = self._grade({}), self._grade(self.model)
        for label, result in ("blank", blank), ("model", model):
            if result.review:
                self.faults.append(f"the {label} notebook cannot be graded: {result.review}")
        earning = [problem.id for problem in blank.problems if problem.earned]
        self.faults += [f"the blank earns points in {id}" for id in earning if id in self.checks]
        if plain := [id for id in earning if id not in self.checks]:
            notes.append(f"a blank notebook earns points in {', '.join(plain)}")
        if unproved := [
            problem.id for problem in model.problems if problem.earned < problem.points
        ]:
            return [
                *notes,
                f"no model answer shows that these tests can be passed: {', '.join(unproved)}",
            ]
        ran = [node for each in model.notebooks.values() for node in each["cells"]]
        numbers = {cell.jupyter_id: number for number, cell in enumerate(self.cells, start=1)}
        for node in ran:
            errors = [out for out in node.get("outputs", ()) if out["output_type"] == "error"]
            if errors:
                cell = f"{self.notebook}.ipynb, cell {numbers.get(node['id'], node['id'])}"
                notes.append(f"{cell}, fails with the model answers: {errors[0]['traceback'][0]}")
        return notes

    def prove_problem(self, answer: Cell, tests: Sequence[Cell]) -> list[tuple[str, bool]]:
        """Return each change to the model answer, and whether it loses points."""
        for test in tests:
            self.faults += self._check_faults(test, answer)
            for specimen in self.specimens([test]):
                changed = with_specimen(self.assignment, specimen)
                if specimen.mistake is None:
                    self.faults += self._right_faults(specimen.label, test, changed)
                else:
                    self.faults += self._mistake_faults(specimen, test, changed)
        return [] if self.faults else list(self._try_mutants(answer, tests))

    def _answer_cell(self, test: Cell) -> Cell:
        name = self.checks[test.id].name
        answers = [cell for cell in self.cells if cell.role is Role.ANSWER]
        assigns = re.compile(rf"^[\w, ]*\b{re.escape(name)}\b[\w, :]*=(?!=)", re.MULTILINE)
        found = [cell for cell in answers if name in cell.defines]
        for cell in found or [cell for cell in answers if assigns.search(cell.source)]:
            return cell
        raise CourseError(f"No answer cell of {self.notebook}.ipynb defines {name}.")

    def _try_mutants(self, answer: Cell, tests: Sequence[Cell]) -> Iterator[tuple[str, bool]]:
        launcher, name = self.judge.launcher, self.checks[tests[0].id].name
        launcher.limits = replace(self.judge.limits, call_seconds=MUTANT_SECONDS)
        for change, source in mutants(self.model[answer.id]):
            earned = self._earned({answer.id: source}, tests)
            yield f"{name}: {change}", earned < sum(test.points for test in tests)
        launcher.limits = self.judge.limits

    def _check_faults(self, test: Cell, answer: Cell) -> Iterator[str]:
        check = self.checks[test.id]
        name = check.name
        yield from self._right_faults("the model answer", test, {})
        if not re.search(rf"^def +{re.escape(name)}\b", answer.source, re.MULTILINE):
            return
        if not check.public:
            yield f"the check of {name} has no public example"
        for body in EMPTY_ANSWERS:
            empty = Specimen(body, name, f"def {name}(*args, **kwargs):\n    {body}", None)
            if self._earned(with_specimen(self.assignment, empty), [test]):
                yield f"{name} earns points with only `{body}`"

    def _right_faults(self, label: str, test: Cell, answer: Mapping[str, str]) -> Iterator[str]:
        """It must pass the examples and the spare cases too, or feedback would blame right code."""
        work = self._score(answer, [test])
        ((step, score),) = work.scores.items()
        if failed := [aspect.name for aspect in score.verdict.aspects if not aspect.passed]:
            calls = "".join(f": {call}" for call in self.judge.failing_calls(work, step))
            name = self.checks[test.id].name
            yield f"{label} is right, but {name} fails {', '.join(failed)}{calls}"
            return
        self.judge.runs.explain(work, even_if_right=True)
        yield from (f"{label} is right, but is told: {text}" for text in score.verdict.messages)

    def _mistake_faults(
        self, specimen: Specimen, test: Cell, answer: Mapping[str, str]
    ) -> Iterator[str]:
        work = self._score(answer, [test])
        self.judge.runs.explain(work)
        (outcome,) = work.scores.values()
        named = next(iter(outcome.verdict.mistakes), None)
        if outcome.earned == test.points:
            yield f"{specimen.label} is wrong, but loses no point: it needs a hidden case"
        elif named != specimen.mistake:
            taken = f"is taken for {named.name!r}" if named else "is not recognised"
            yield f"{specimen.label} {taken}: it needs a public example that tells it apart"

    def _grade(self, answers: Mapping[str, str]) -> Result:
        return self.judge.grade(submission(self.assignment, answers, self.notebook), self.notebook)

    def _score(self, answers: Mapping[str, str], tests: Sequence[Cell]) -> Work:
        """Score the model notebook with these answers changed, on these tests alone."""
        data = submission(self.assignment, {**self.model, **answers}, self.notebook)
        steps = self.judge.rebuild(data, self.notebook).steps
        last = max(at for at, step in enumerate(steps) if step.cell in tests)
        work = Work(steps[: last + 1])
        self.judge.runs.score(work, only=tests)
        return work

    def _earned(self, answers: Mapping[str, str], tests: Sequence[Cell]) -> float:
        return sum(score.earned for score in self._score(answers, tests).scores.values())
