"""The two runs of a notebook, in separate processes.

The first meets the hidden tests and yields only points. The second meets only public ones, and
yields the outputs and the explanations. So nothing that a student is shown can hold a hidden case.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from courselib.checks.check import Check
from courselib.checks.verdict import Verdict
from courselib.course import Course
from courselib.grading.assignment import Assignment
from courselib.grading.engine.plain_scoring import PlainScorer
from courselib.grading.engine.scoring import CellScore, Scorer
from courselib.notebook.cells import Cell, Role
from courselib.notebook.repair import Step
from courselib.runner.child.screen import Output
from courselib.runner.gaps import Gap, to_blame
from courselib.runner.launch import Launcher
from courselib.runner.limits import Limits
from courselib.runner.plain_tests import NOT_WRITTEN, PlainTest, with_first_error
from courselib.runner.sandbox import paths
from courselib.runner.session import Session, Usage
from courselib.runner.setup import Setup

Outputs = dict[Step, list[Output]]


@dataclass
class Work:
    """One rebuilt notebook, and what its runs have found so far."""

    steps: Sequence[Step]
    files: Mapping[str, Path] = field(default_factory=dict)  # handed in beside it
    usage: Usage = field(default_factory=Usage)
    scores: dict[Step, CellScore] = field(default_factory=dict)
    gaps: dict[Step, Gap] = field(default_factory=dict)  # for the tests that one may have cost
    public_gaps: set[str] = field(default_factory=set)  # the names that the second run lacked
    outputs: Outputs = field(default_factory=dict)

    @property
    def notebook(self) -> str:
        return next(step.cell.notebook for step in self.steps if step.cell)


class Runs:
    def __init__(
        self, assignment: Assignment, limits: Limits, confined: bool, release: Path | None
    ) -> None:
        self.assignment, self.release, self.plain = assignment, release, PlainScorer(assignment)
        self._hidden_setups = _setups(assignment, self.plain.hidden)
        self._public_setups = _setups(assignment, self.plain.public)
        self._model_outputs: dict[str, list[Output]] = {}  # by the code that gave them
        preloaded = {path for each in self._hidden_setups.values() for path in each.preloaded}
        private = [assignment.course.root, Path.home()]
        self.launcher = Launcher(limits, confined, private, preloaded)

    @cached_property
    def scorer(self) -> Scorer:
        """Made after the launcher has started, so that their slow imports go on side by side."""
        return Scorer(self.assignment, self.release)

    def both(self, work: Work) -> None:
        """The second run is left out if it could only repeat what the model answers gave."""
        printed = self.score(work)
        known = all(out in ([], self._model_outputs.get(s.code)) for s, out in printed.items())
        if known and not any(_needs_words(step, score) for step, score in work.scores.items()):
            work.outputs = printed | {s: _shown(score) for s, score in work.scores.items()}
        else:
            self.explain(work)

    def learn_from_model(self, work: Work) -> None:
        self.explain(work)
        self._model_outputs |= {s.code: out for s, out in work.outputs.items() if s.runs}

    def score(self, work: Work, only: Collection[Cell] | None = None) -> Outputs:
        """The first run. What it printed may hold a hidden case, and is only to be compared."""
        tests = [step for step in work.steps if step.cell and step.cell.role is Role.TEST]
        waiting = [step for step in tests if only is None or step.cell in only]
        wrong_so_far: dict[str, Check] = {}
        printed: Outputs = {}
        flawless = only is None
        with self._session(work, self._hidden_setups) as session:
            self.scorer.hidden.begin(session)
            for at, step in enumerate(work.steps):
                if not waiting and not flawless:
                    break
                if step.cell and step.cell.id in self.plain.hidden:
                    score = self.plain.score(step.cell, session)  # others may need its effects
                elif step.cell and step in waiting:
                    score = self.scorer.score(step.cell, session, wrong_so_far)
                elif step.runs:
                    printed[step] = session.run_cell(step.code, flawless, step.is_given, draw=False)
                if step in waiting:
                    waiting.remove(step)
                    work.scores[step] = score
                    flawless &= not _needs_words(step, score)
                    if _failed(step, score) and (gap := self._gap(work, at, session)):
                        work.gaps[step] = gap
        return printed

    def explain(self, work: Work, even_if_right: bool = False) -> None:
        """The second run. It completes each score's verdict, and gives every cell's outputs."""
        answers: list[Step] = []  # the latest run of answer cells
        tested = False  # whether a test has followed them
        with self._session(work, self._public_setups) as session:
            self.scorer.public.begin(session)
            for step in work.steps:
                if step.cell and step.cell.role is Role.TEST:
                    score = work.scores.get(step) or CellScore(step.cell.points)
                    if step.cell.id in self.plain.public:
                        verdict = self.plain.explain(step.cell, session, score)
                        score.verdict = _with_cause(verdict, answers, work.outputs)
                    elif step in work.scores and (even_if_right or _needs_words(step, score)):
                        verdict = self.scorer.explain(step.cell, session, score)
                        score.verdict = _with_syntax_error(verdict, answers, work.outputs)
                    work.outputs[step] = _shown(score)
                    tested = True
                elif step.runs:
                    work.outputs[step] = session.run_cell(step.code, True, step.is_given)
                    if step.cell and step.cell.role is Role.ANSWER:
                        answers = [step] if tested else [*answers, step]
                        tested = False
                work.public_gaps.update(gap.name for gap in session.gaps)

    def _session(self, work: Work, by_notebook: Mapping[str, Setup]) -> Session:
        setup = by_notebook[work.notebook].for_student(work.steps, work.files)
        return Session(self.launcher, work.usage, setup)

    def _gap(self, work: Work, at: int, session: Session) -> Gap | None:
        if not session.gaps:
            return None
        cells = self.assignment.notebooks[work.notebook]
        solutions = [self.assignment.course.root, Course.packaged().root, *paths.withheld()]
        return to_blame(session.gaps, cells, work.steps[: at + 1], solutions)


def _setups(assignment: Assignment, tests: Mapping[str, PlainTest]) -> dict[str, Setup]:
    return {
        name: Setup.of(cells, {c.id: tests[c.id] for c in cells if c.id in tests}, assignment.files)
        for name, cells in assignment.notebooks.items()
    }


def _failed(step: Step, score: CellScore) -> bool:
    """A test that is worth nothing can fail too."""
    return bool(step.cell and score.earned < step.cell.points) or score.error is not None


def _needs_words(step: Step, score: CellScore) -> bool:
    return _failed(step, score) or score.has_picture


def _shown(score: CellScore) -> list[Output]:
    return [("text", str(score.verdict) or "Passed.")]


def _errors(answers: Sequence[Step], outputs: Outputs) -> list[str]:
    return [text for step in answers for kind, text in outputs[step] if kind == "error"]


def _with_cause(verdict: Verdict, answers: Sequence[Step], outputs: Outputs) -> Verdict:
    if not verdict.messages:
        return verdict
    if answers and all(step.is_starter for step in answers):
        return NOT_WRITTEN
    return with_first_error(verdict, _errors(answers, outputs))


def _with_syntax_error(verdict: Verdict, answers: Sequence[Step], outputs: Outputs) -> Verdict:
    """It is the usual reason why a function is not defined."""
    errors = [text for text in _errors(answers, outputs) if text.startswith("SyntaxError")]
    if not errors or "SyntaxError" in str(verdict):
        return verdict
    return replace(verdict, messages=(*verdict.messages, f"Your answer cell has a {errors[0]}."))
