"""What a plain test cell earns, which is what nbgrader would give, and what the student is told."""

from dataclasses import replace

from courselib.checks.verdict import Verdict
from courselib.grading.assignment import Assignment
from courselib.grading.engine.scoring import CellScore, points_for
from courselib.notebook.cells import Cell
from courselib.runner.plain_tests import PlainTest, Trace, plain_tests
from courselib.runner.session import Session


class PlainScorer:
    """The first notebook that it scores and explains must be the model answers.

    They show which signs mean nothing in a given test: a last line that only displays a value,
    routine output on stderr, a visible part that cannot pass without the hidden one.
    """

    def __init__(self, assignment: Assignment) -> None:
        files = {name: path.read_bytes() for name, path in assignment.hidden_files.items()}
        self.hidden: dict[str, PlainTest] = {}
        self.public: dict[str, PlainTest] = {}
        for cells in assignment.notebooks.values():
            whole = plain_tests(cells, hidden=True)
            self.hidden |= {id: replace(test, files=files) for id, test in whole.items()}
            self.public |= plain_tests(cells, hidden=False)
        self._model: dict[str, Trace] = {}
        self._model_visible: dict[str, Trace] = {}

    def score(self, cell: Cell, session: Session) -> CellScore:
        is_model = cell.id not in self._model
        trace = session.run_test(self.hidden[cell.id], explain=is_model)
        trace = _discounted(trace, self._model.setdefault(cell.id, trace), cell)
        error = None
        if not trace.passes(cell.points):
            # For the model the words are real, and for staff alone; a student's trace has none.
            error = AssertionError(str(trace.verdict(replace(cell, starter=cell.source))))
        return CellScore(points_for(trace, cell), stop=trace.stop, error=error)

    def explain(self, cell: Cell, session: Session, score: CellScore) -> Verdict:
        """Run the visible part, in a process that has never seen a hidden one."""
        if score.stop:
            return Trace(stop=score.stop).verdict(cell)
        trace = session.run_test(self.public[cell.id], explain=True)
        model = self._model_visible.setdefault(cell.id, trace)
        trace = _discounted(trace, self._model[cell.id], cell)
        if score.error is None:
            return Verdict()
        if trace.failed and (not model.failed or trace.error != model.error):
            return trace.verdict(cell)
        if score.earned:
            return Verdict(messages=(f"The test gives {score.earned:g} of {cell.points:g}.",))
        if model.error or not _has_code(cell.starter):
            return Verdict(messages=("A hidden test does not pass.",))
        if cell.starter.strip() == cell.source.strip():
            return Verdict(messages=(f"The test gives 0 of {cell.points:g}.",))
        return Verdict(messages=("The visible check passes, but a hidden test does not.",))


def _discounted(trace: Trace, model: Trace, cell: Cell) -> Trace:
    if model.only_shown and Trace(value=model.value).share_of(cell.points) != cell.points:
        trace = replace(trace, value=None)
    if trace.only_shown and trace.share_of(cell.points) > cell.points:
        trace = replace(trace, value=None)
    return replace(trace, complained=trace.complained and not model.complained)


def _has_code(text: str) -> bool:
    return any(line.strip() and not line.lstrip().startswith("#") for line in text.split("\n"))
