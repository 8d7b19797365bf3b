"""What a test cell earns, and what the student is told. A point needs evidence of a pass."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from courselib.checks.check import Check
from courselib.checks.feedback.known import Symptoms
from courselib.checks.feedback.review import has_picture, review
from courselib.checks.points import award
from courselib.checks.rules import REFERENCE, RuledOut, explain
from courselib.checks.subject import Abort
from courselib.checks.verdict import Verdict
from courselib.grading.assignment import Assignment
from courselib.grading.engine.answer_key import released_symptoms, symptoms
from courselib.grading.specimens import specimens
from courselib.notebook.cells import Cell
from courselib.runner.child.shell import as_score
from courselib.runner.launch import GraderFault
from courselib.runner.plain_tests import Trace
from courselib.runner.session import Session
from courselib.runner.trusted_tests import TrustedTests, describe_failure


@dataclass
class CellScore:
    earned: float = 0.0
    verdict: Verdict = field(default_factory=Verdict)
    stand_ins: dict[str, Check] = field(default_factory=dict)  # earlier problems that were wrong
    stop: str = ""  # in our words, why a hidden call was cut short
    error: BaseException | None = None  # may hold a hidden case: for staff, never for a result
    has_picture: bool = False


class Scorer:
    """Keeps each check from its first run, so that the reference's answers are computed once."""

    def __init__(self, assignment: Assignment, release: Path | None) -> None:
        """The keys in the `release` folder may save running the known mistakes."""
        self.release, self.specimens = release, specimens(assignment)
        files = assignment.files | assignment.hidden_files
        self.hidden = TrustedTests(assignment.cells, files, hidden=True)
        self.public = TrustedTests(assignment.cells, assignment.files, hidden=False)
        self.checks: dict[str, Check] = {}
        self._symptoms: dict[str, list[Symptoms]] = {}

    def score(self, cell: Cell, session: Session, wrong_so_far: dict[str, Check]) -> CellScore:
        """Run the whole test cell. Nothing that their code prints, raises or returns is kept."""
        outcome = CellScore(stand_ins=dict(wrong_so_far))

        def host(check: Check) -> float:
            with _our_fault(cell):
                check = self._prepared(cell, check)
                outcome.verdict = award(check, session, wrong_so_far)
                outcome.has_picture = has_picture(check)
            return outcome.verdict.earned

        session.begin_problem()
        try:
            value = self.hidden.run(cell, host)
        except RuledOut as error:
            outcome.verdict, outcome.error = (
                Verdict(messages=(explain(RuledOut(REFERENCE)),)),
                error,
            )
        except (Abort, KeyboardInterrupt):
            raise
        except BaseException as error:  # pytest's failures are no Exceptions
            outcome.verdict, outcome.error = Verdict(), error
        else:
            swallowed_a_stop = session.stops and not outcome.verdict.aspects
            outcome.earned = 0.0 if swallowed_a_stop else points_for(Trace(**as_score(value)), cell)
        outcome.stop = session.stops[0] if session.stops else ""
        return outcome

    def explain(self, cell: Cell, session: Session, outcome: CellScore) -> Verdict:
        """Find words for lost points, in a process that has never seen a hidden case."""
        verdict, found = outcome.verdict, [Verdict()]

        def host(_: Check) -> float | None:
            with _our_fault(cell):
                found.append(self._review(cell, session, outcome))
            return None

        session.begin_problem()
        try:
            self.public.run(cell, host)
        except (Abort, KeyboardInterrupt):
            raise
        except BaseException as error:
            found.append(describe_failure(error, cell))
        told = found[-1]
        messages = tuple(dict.fromkeys(verdict.messages + told.messages))
        if outcome.earned < cell.points and not told.messages and (verdict.earned or not messages):
            reason = f": {outcome.stop}" if outcome.stop else ""
            messages += (f"The visible check passes, but a hidden test does not{reason}.",)
        aspects = told.aspects or verdict.aspects
        return replace(told, aspects=aspects, messages=messages, deduction=verdict.deduction)

    def _review(self, cell: Cell, session: Session, outcome: CellScore) -> Verdict:
        if (check := self.checks.get(cell.id)) is None:
            return Verdict()
        aspects = outcome.verdict.aspects
        if outcome.earned >= cell.points and check.is_function and not outcome.has_picture:
            # Only `course build` asks about full marks, which must then stand the spare cases too.
            unproved = [replace(aspect, passed=False) for aspect in aspects]
            return replace(review(check, session, known=(), aspects=unproved), aspects=aspects)
        known = self._known(cell, check)
        with session.replacing({name: c.stand_in() for name, c in outcome.stand_ins.items()}):
            return review(check, session, known=known, aspects=aspects)

    def _known(self, cell: Cell, check: Check) -> list[Symptoms]:
        if cell.id not in self._symptoms:
            found = None
            if self.release:
                notebook = self.release / f"{cell.notebook}.ipynb"
                found = released_symptoms(check, self.specimens, notebook)
            self._symptoms[cell.id] = symptoms(check, self.specimens) if found is None else found
        return self._symptoms[cell.id]

    def _prepared(self, cell: Cell, check: Check) -> Check:
        if cell.id not in self.checks:
            check.prepare()
            self.checks[cell.id] = check
        if self.checks[cell.id].name != check.name:
            raise RuntimeError("a test cell can hold only one Check")
        return self.checks[cell.id]


@contextmanager
def _our_fault(cell: Cell) -> Iterator[None]:
    """A check catches all that the student's function raises, so what escapes it is ours."""
    try:
        yield
    except Exception as error:
        raise GraderFault(f"test cell {cell.id} failed with {type(error).__name__}") from error


def points_for(trace: Trace, cell: Cell) -> float:
    if (earned := trace.share_of(cell.points)) > cell.points + 1e-9:
        raise GraderFault(f"test cell {cell.id} gave more than its {cell.points:g} points")
    return min(earned, cell.points)
