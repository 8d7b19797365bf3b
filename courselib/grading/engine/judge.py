"""Grades one submission: a pure function from its bytes to a result.

The notebook is run twice, in separate processes. The first run meets the hidden cases and yields
only points. The second meets only public cases, and yields the outputs and the explanations. So
nothing that a student is shown can hold a hidden case.
"""

import hashlib
import json
import traceback
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from courselib.checks.check import Check
from courselib.checks.verdict import Verdict
from courselib.course import CourseError
from courselib.grading.assignment import Assignment
from courselib.grading.engine.rebuilt import as_notebook
from courselib.grading.engine.scoring import CellScore, Scorer
from courselib.grading.result import Problem, Result, Written
from courselib.grading.specimens import model_answers, submission
from courselib.notebook.cells import Cell, Role
from courselib.notebook.reading import Ungradable, read_cells
from courselib.notebook.repair import Rebuilt, Step, answers_under_test, rebuild
from courselib.runner import sandbox
from courselib.runner.child.shell import Output
from courselib.runner.launch import GraderFault, Launcher
from courselib.runner.limits import Limits
from courselib.runner.session import Session, TooLong, Usage


def require_confinement() -> None:
    if reason := sandbox.unavailable():
        raise CourseError(
            f"Students' code cannot be confined here ({reason}), so nothing was run: grade on a "
            "recent Linux, or add --unconfined to run it with your own access to files and network."
        )


class Judge:
    """Entering it proves that the model answers pass, so no student meets a broken test."""

    def __init__(self, assignment: Assignment, limits: Limits, confined: bool = True) -> None:
        self.assignment, self.limits, self.confined = assignment, limits, confined

    def __enter__(self) -> "Judge":
        if self.confined:
            require_confinement()
        private = [self.assignment.course.root, Path.home()]
        self.launcher = Launcher(self.limits, self.confined, private)
        with ExitStack() as on_failure:
            on_failure.callback(self.launcher.close)
            self._prove_model_answers()
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.launcher.close()

    def grade(self, data: bytes) -> Result:
        try:
            return self._grade(self.rebuild(data))
        except Ungradable as error:
            return Result(review=str(error))
        except TooLong as error:
            return Result(review=f"the notebook {error}")
        except (GraderFault, Exception) as error:
            self.launcher.reset()
            cause = str(error) if isinstance(error, GraderFault) else type(error).__name__
            return Result(review=f"the grader failed, not the student: {cause}", retry=True)

    def rebuild(self, data: bytes) -> Rebuilt:
        return rebuild(self.assignment.cells, read_cells(data))

    def score(
        self, steps: Sequence[Step], usage: Usage, only: Collection[Cell] | None = None
    ) -> dict[Step, CellScore]:
        """The first run, as far as the last test."""
        tests = [s for s in steps if s.cell and s.cell.role is Role.TEST]
        waiting = {step for step in tests if only is None or step.cell in only}
        outcomes: dict[Step, CellScore] = {}
        wrong_so_far: dict[str, Check] = {}
        with Session(self.launcher, usage) as session:
            self.scorer.hidden.begin(session)
            for step in steps:
                if step.cell and step in waiting:
                    outcomes[step] = self.scorer.score(step.cell, session, wrong_so_far)
                elif step.runs and len(outcomes) < len(waiting):
                    session.run_cell(step.text, keep=False)
        return outcomes

    def explain(
        self,
        steps: Sequence[Step],
        usage: Usage,
        outcomes: dict[Step, CellScore],
        doubt: bool = False,
    ) -> dict[Step, list[Output]]:
        """The second run. It completes each outcome's verdict, and gives every cell's outputs.

        With `doubt`, full marks too must stand the public examples and every spare case.
        """
        outputs = {}
        since_last_test: list[Output] = []
        with Session(self.launcher, usage) as session:
            self.scorer.public.begin(session)
            for step in steps:
                if step.cell and (outcome := outcomes.get(step)):
                    if doubt or outcome.earned < step.cell.points:
                        outcome.verdict = self.scorer.explain(step.cell, session, outcome)
                        outcome.verdict = _with_syntax_errors(outcome.verdict, since_last_test)
                    since_last_test = []
                    outputs[step] = [("text", str(outcome.verdict) or "Passed.")]
                elif step.runs:
                    outputs[step] = session.run_cell(step.text, keep=True)
                    since_last_test += outputs[step] if step.cell else []
        return outputs

    def _grade(self, rebuilt: Rebuilt) -> Result:
        usage = Usage()
        outcomes = self.score(rebuilt.steps, usage)
        outputs = self.explain(rebuilt.steps, usage, outcomes)
        steps = {step.cell.id: step for step in rebuilt.steps if step.cell}
        cells = self.assignment.cells
        problems, written = [], []
        for place, cell in enumerate(cells):
            step = steps[cell.id]
            if cell.role is Role.TEST:
                code = dict.fromkeys(
                    steps[cells[p].id].text for p in answers_under_test(cells, place)
                )
                problems.append(self._problem(cell, outcomes[step], "\n\n".join(code)))
            elif cell.role in (Role.WRITTEN, Role.TASK):
                written.append(_written(cell, step))
        notebook = as_notebook(self.assignment, rebuilt.steps, outputs)
        return Result(
            tuple(problems),
            tuple(written),
            rebuilt.repairs,
            notebooks={cells[0].notebook: notebook},
        )

    def _problem(self, cell: Cell, outcome: CellScore, code: str) -> Problem:
        check = self.scorer.checks.get(cell.id)
        title = check.name if check else cell.id
        return Problem(cell.id, title, cell.points, outcome.earned, outcome.verdict, code)

    def _prove_model_answers(self) -> None:
        name = self.assignment.name
        try:
            self.scorer = Scorer(self.assignment)
            steps = self.rebuild(submission(self.assignment, model_answers(self.assignment))).steps
            outcomes = self.score(steps, Usage())
        except (SyntaxError, Ungradable, TooLong, GraderFault) as error:
            cause = f" ({error.__cause__})" if error.__cause__ else ""
            raise CourseError(f"{name} cannot be graded: {error}{cause}.") from error
        for step, outcome in outcomes.items():
            if step.cell and outcome.earned < step.cell.points:
                failed = [aspect.name for aspect in outcome.verdict.aspects if not aspect.passed]
                errors = traceback.format_exception_only(outcome.error) if outcome.error else []
                why = [*failed, *outcome.verdict.messages, outcome.stop, *map(str.strip, errors)]
                raise CourseError(
                    f"{name} cannot be graded: its own solution earns {outcome.earned:g} of "
                    f"{step.cell.points:g} points in test cell {step.cell.id} "
                    f"({'; '.join(filter(None, why)) or 'are the points of the aspects right?'})."
                )


def _written(cell: Cell, step: Step) -> Written:
    text = step.text if cell.role is Role.WRITTEN else ""
    attached = json.dumps(step.attachments, sort_keys=True).encode()
    pictures = hashlib.sha256(attached).hexdigest() if step.attachments else ""
    return Written(cell.id, cell.points, text, text != cell.starter, pictures)


def _with_syntax_errors(verdict: Verdict, outputs: Sequence[Output]) -> Verdict:
    """They are the usual reason why a function is not defined."""
    errors = [text for kind, text in outputs if kind == "error" and text.startswith("SyntaxError")]
    said = tuple(f"Your answer cell has a {error}." for error in errors[:1])
    return replace(verdict, messages=verdict.messages + said)
