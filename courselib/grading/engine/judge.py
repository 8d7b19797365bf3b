"""Grades one notebook: a pure function from its bytes, and the files beside it, to a result."""

import hashlib
import json
import traceback
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from courselib.course import CourseError
from courselib.grading.assignment import Assignment
from courselib.grading.engine.rebuilt import as_notebook
from courselib.grading.engine.runs import Runs, Work
from courselib.grading.engine.scoring import CellScore
from courselib.grading.result import Problem, Result, Written
from courselib.grading.specimens import model_answers, submission
from courselib.notebook.cells import Cell, Role
from courselib.notebook.reading import Ungradable, read_cells
from courselib.notebook.repair import Rebuilt, Step, answers_under_test, rebuild
from courselib.runner import sandbox
from courselib.runner.gaps import Lack
from courselib.runner.launch import GraderFault
from courselib.runner.limits import Limits
from courselib.runner.sandbox.proof import confinement_fault
from courselib.runner.session import TooLong


class Judge:
    """Entering it proves that confinement holds and that the model answers pass, so no student
    meets a broken grader or a broken test."""

    def __init__(
        self,
        assignment: Assignment,
        limits: Limits,
        confined: bool = True,
        release: Path | None = None,
    ) -> None:
        self.assignment, self.limits, self.confined = assignment, limits, confined
        self.release = release

    def __enter__(self) -> "Judge":
        if self.confined:
            sandbox.require()
        assignment = self.assignment
        self.runs = Runs(assignment, self.limits, self.confined, self.release)
        self.launcher = self.runs.launcher
        with ExitStack() as on_failure:
            on_failure.callback(self.launcher.close)
            try:
                self.scorer = self.runs.scorer
                if self.confined:
                    sources = [
                        assignment.course.source(assignment.name, n) for n in assignment.notebooks
                    ]
                    sandbox.require(confinement_fault(self.launcher, sources[:1]))
                for notebook in assignment.notebooks:
                    self._prove_model_answers(notebook)
            except (SyntaxError, Ungradable, TooLong, GraderFault) as error:
                cause = f" ({error.__cause__})" if error.__cause__ else ""
                raise CourseError(f"{assignment.name} cannot be graded: {error}{cause}.") from error
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.launcher.close()

    def grade(
        self, data: bytes, notebook: str | None = None, files: Mapping[str, Path] | None = None
    ) -> Result:
        """Grade `data` as the assignment's notebook of this name, by default its first."""
        try:
            rebuilt = self.rebuild(data, notebook)
            work = Work(rebuilt.steps, files or {})
            self.runs.both(work)
            return replace(self._result(work), repairs=rebuilt.repairs)
        except Ungradable as error:
            return Result(review=str(error))
        except TooLong as error:
            return Result(review=f"the notebook {error}")
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self.launcher.reset()
            cause = str(error) if isinstance(error, GraderFault) else type(error).__name__
            return Result(review=f"the grader failed, not the student: {cause}", retry=True)

    def rebuild(self, data: bytes, notebook: str | None = None) -> Rebuilt:
        notebooks = self.assignment.notebooks
        return rebuild(notebooks[notebook or next(iter(notebooks))], read_cells(data))

    def _result(self, work: Work) -> Result:
        steps = {step.cell.id: step for step in work.steps if step.cell}
        cells = self.assignment.notebooks[work.notebook]
        problems, written, unjudged = [], [], {}
        for place, cell in enumerate(cells):
            step = steps[cell.id]
            if cell.role is Role.TEST:
                answers = (steps[cells[p].id].text for p in answers_under_test(cells, place))
                problem = self._problem(
                    cell, work.scores[step], "\n\n".join(dict.fromkeys(answers))
                )
                if step in work.gaps and cell.points:
                    unjudged[problem.title] = work.gaps[step]
                else:
                    problems.append(problem)
            elif cell.role in (Role.WRITTEN, Role.TASK):
                written.append(_written(cell, step))
        # The first run chose these names, so one that is not public could spell a hidden case.
        code = "\n".join(step.code for step in work.steps)
        public = {g.name for g in unjudged.values() if g.name in work.public_gaps or g.name in code}
        causes: dict[str, list[str]] = {}
        for title, gap in unjudged.items():
            causes.setdefault(gap.cause(named=gap.name in public), []).append(title)
        lacking = {gap.name for gap in unjudged.values() if gap.lack is Lack.PACKAGE}
        return Result(
            tuple(problems),
            tuple(written),
            review="; ".join(f"the answer to {', '.join(t)} {c}" for c, t in causes.items())
            or None,
            retry=bool(unjudged),
            missing_packages=tuple(sorted(lacking & public)),
            notebooks={work.notebook: as_notebook(self.assignment, work.steps, work.outputs)},
        )

    def _problem(self, cell: Cell, score: CellScore, code: str) -> Problem:
        check = self.scorer.checks.get(cell.id)
        title = check.name if check else cell.id
        return Problem(cell.id, title, cell.points, score.earned, score.verdict, code)

    def failing_calls(self, work: Work, step: Step) -> tuple[str, ...]:
        """Which hidden call of a Check failed, and how. Only for the staff's own answers."""
        check = self.scorer.checks.get(step.cell.id) if step.cell else None
        score = work.scores[step]
        lost = [aspect.name for aspect in score.verdict.aspects if not aspect.passed]
        if check is None or not lost:
            return ()
        again = Work(work.steps[: work.steps.index(step) + 1], scores={step: replace(score)})
        examples = check.public_trials
        check.public_trials = [*examples, *(t for name in lost for t in check.graded_trials[name])]
        try:
            self.runs.explain(again)
        finally:
            check.public_trials = examples
        return again.scores[step].verdict.messages

    def _prove_model_answers(self, notebook: str) -> None:
        model = submission(self.assignment, model_answers(self.assignment), notebook)
        work = Work(self.rebuild(model, notebook).steps)
        self.runs.score(work)
        cells, faults = self.assignment.notebooks[notebook], []
        for step, score in work.scores.items():
            if not step.cell or score.earned >= step.cell.points:
                continue
            unanswered = any(cell.lacks_model_answer for cell in cells[: cells.index(step.cell)])
            if unanswered and step.cell.id in self.runs.plain.hidden and step not in work.gaps:
                continue  # there is nothing to prove it with
            failed = [aspect.name for aspect in score.verdict.aspects if not aspect.passed]
            errors = traceback.format_exception_only(score.error) if score.error else []
            why = [
                *failed,
                *self.failing_calls(work, step),
                *score.verdict.messages,
                score.stop,
                *map(str.strip, errors),
            ]
            if step in work.gaps:
                why.append(f"it {work.gaps[step].cause()}")
            faults.append(
                f"its own solution earns {score.earned:g} of {step.cell.points:g} points in test "
                f"cell {step.cell.id} "
                f"({'; '.join(filter(None, why)) or 'are the points of the aspects right?'})."
            )
        if faults:
            raise CourseError(f"{self.assignment.name} cannot be graded: " + "\n  ".join(faults))
        self.runs.learn_from_model(work)


def _written(cell: Cell, step: Step) -> Written:
    text = step.text if cell.role is Role.WRITTEN else ""
    attached = json.dumps(step.attachments, sort_keys=True).encode()
    pictures = hashlib.sha256(attached).hexdigest() if step.attachments else ""
    return Written(cell.id, cell.points, text, text != cell.starter, pictures, step.is_blank)
