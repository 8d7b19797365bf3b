"""Shows that an assignment's tests tell right from wrong, by grading answers of our own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from courselib.checks.check import Check
from courselib.course import CourseError
from courselib.grading.build.mutants import mutants
from courselib.grading.engine.judge import Judge
from courselib.grading.engine.scoring import CellScore
from courselib.grading.specimens import (
    Specimen,
    answer_cell,
    equivalent_mutants,
    model_answers,
    submission,
    with_specimen,
)
from courselib.notebook.cells import Cell, Role
from courselib.notebook.sections import section_titles
from courselib.runner.session import Usage

EMPTY_ANSWERS = ["return None", "return float('nan')", "return 0", "return 0.5", "return 1.0"]
EMPTY_ANSWERS += ["return (1.0, 1.0)", "raise ValueError"]
MUTANT_SECONDS = 1  # a changed loop may never end


@dataclass(frozen=True)
class Proof:
    right: int
    mistakes: int
    mutants: int
    equivalent: int
    survivors: tuple[str, ...]  # changes that nothing noticed or explains: gaps in the tests

    def __str__(self) -> str:
        caught = self.mutants - self.equivalent - len(self.survivors)
        return (
            f"{self.right} other right answers pass, {self.mistakes} mistakes are named, "
            f"{caught} of {self.mutants} mutants are caught ({self.equivalent} equivalent)"
        )


def prove(judge: Judge) -> Proof:
    prover = _Prover(judge)
    if faults := list(prover.faults()):
        raise CourseError("\n  ".join([f"{judge.assignment.name} is not sound:", *faults]))
    tried = prover.try_mutants()
    passing = [change for change, caught in tried if not caught]
    explained = equivalent_mutants(judge.assignment)
    survivors = tuple(change for change in passing if change not in explained)
    mistakes = sum(specimen.mistake is not None for specimen in judge.scorer.specimens)
    right = len(judge.scorer.specimens) - mistakes
    return Proof(right, mistakes, len(tried), len(passing) - len(survivors), survivors)


class _Prover:
    def __init__(self, judge: Judge) -> None:
        self.judge, self.assignment = judge, judge.assignment
        self.model = model_answers(self.assignment)
        self.tests = {cell.id: cell for cell in self.assignment.with_role(Role.TEST)}
        self.checks = {c.name: (self.tests[id], c) for id, c in judge.scorer.checks.items()}

    def faults(self) -> Iterator[str]:
        blank = self.judge.grade(submission(self.assignment, {}))
        if blank.review:
            yield f"the blank notebook cannot be graded: {blank.review}"
        yield from (f"the blank earns points in {p.id}" for p in blank.problems if p.earned)
        model = self.judge.grade(submission(self.assignment, self.model))
        for cell in (cell for each in model.notebooks.values() for cell in each["cells"]):
            errors = (out for out in cell.get("outputs", ()) if out["output_type"] == "error")
            yield from (f"cell {cell['id']} fails: {out['traceback'][0]}" for out in errors)
        for name, (cell, check) in self.checks.items():
            yield from self._check_faults(name, cell, check)
        sections = section_titles(self.assignment.course)
        for specimen in self.judge.scorer.specimens:
            if specimen.function not in self.checks:
                yield f"{specimen.label} is for {specimen.function}, which has no Check"
            elif specimen.mistake is None:
                yield from self._right_faults(
                    specimen.label, specimen.function, self._answer(specimen)
                )
            else:
                yield from self._mistake_faults(specimen)
                if sections and specimen.mistake.lecture not in sections:
                    yield f"{specimen.label} cites {specimen.mistake.lecture}, which no lecture has"

    def try_mutants(self) -> list[tuple[str, bool]]:
        """Each change to a model answer, and whether it loses points."""
        launcher, tried = self.judge.launcher, []
        launcher.limits = replace(self.judge.limits, call_seconds=MUTANT_SECONDS)
        for name, (test, _) in self.checks.items():
            cell = answer_cell(self.assignment, name)
            tests = [t for other, (t, _) in self.checks.items() if other in cell.defines]
            if test is tests[0]:
                for change, source in mutants(self.model[cell.id]):
                    outcomes = self._try({cell.id: source}, tests, explain=False)
                    caught = sum(o.earned for o in outcomes) < sum(t.points for t in tests)
                    tried.append((f"{name}: {change}", caught))
        launcher.limits = self.judge.limits
        return tried

    def _check_faults(self, name: str, cell: Cell, check: Check) -> Iterator[str]:
        if not check.public:
            yield f"the check of {name} has no public example"
        yield from self._right_faults("the model answer", name, {})
        for body in EMPTY_ANSWERS:
            empty = Specimen(body, name, f"def {name}(*args, **kwargs):\n    {body}", None)
            if self._try(self._answer(empty), [cell], explain=False)[0].earned:
                yield f"{name} earns points with only `{body}`"

    def _right_faults(self, label: str, name: str, answer: Mapping[str, str]) -> Iterator[str]:
        """It must pass the examples and the spare cases too, or feedback would blame right code."""
        cell, _ = self.checks[name]
        (outcome,) = self._try(answer, [cell], explain=True, doubt=True)
        if failed := [aspect.name for aspect in outcome.verdict.aspects if not aspect.passed]:
            yield f"{label} is right, but {name} fails {', '.join(failed)}"
        yield from (f"{label} is right, but is told: {text}" for text in outcome.verdict.messages)

    def _mistake_faults(self, specimen: Specimen) -> Iterator[str]:
        cell, _ = self.checks[specimen.function]
        (outcome,) = self._try(self._answer(specimen), [cell], explain=True)
        named = next(iter(outcome.verdict.mistakes), None)
        if outcome.earned == cell.points:
            yield f"{specimen.label} is wrong, but loses no point: it needs a hidden case"
        elif named != specimen.mistake:
            taken = f"is taken for {named.name!r}" if named else "is not recognised"
            yield f"{specimen.label} {taken}: it needs a public example that tells it apart"

    def _answer(self, specimen: Specimen) -> dict[str, str]:
        return with_specimen(self.assignment, specimen)

    def _try(
        self, answers: Mapping[str, str], tests: list[Cell], explain: bool, doubt: bool = False
    ) -> list[CellScore]:
        """Grade the model notebook with these answers changed, on these tests alone."""
        steps = self.judge.rebuild(submission(self.assignment, {**self.model, **answers})).steps
        last = max(at for at, step in enumerate(steps) if step.cell in tests)
        steps, usage = steps[: last + 1], Usage()
        outcomes = self.judge.score(steps, usage, only=tests)
        if explain:
            self.judge.explain(steps, usage, outcomes, doubt)
        return list(outcomes.values())
