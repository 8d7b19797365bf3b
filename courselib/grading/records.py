"""All that grading leaves behind: grades, the markers' notebooks, feedback pages and their zip."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from courselib.course import CourseError
from courselib.grading.gradebook import Scorecard, Status, rubrics, scores
from courselib.grading.gradebook.recording import record, record_roster
from courselib.grading.gradebook.results import Gradebook, Inputs
from courselib.grading.pages import autograded
from courselib.grading.pages.feedback import FeedbackPages, page_path
from courselib.grading.result import Result
from courselib.grading.roster.students import Roster
from courselib.runner.limits import Limits


class Records:
    """The one writer. A file that cannot be made stops nobody else's, unless the disk is full."""

    def __init__(self, gradebook: Gradebook, roster: Roster) -> None:
        self.gradebook, self.assignment, self.roster = gradebook, gradebook.assignment, roster
        self.failures: dict[str, str] = {}
        self._digests = scores.submitted_digests(
            self.assignment.course, self.assignment.name, roster
        )
        self._rubrics = rubrics.read_all(gradebook)
        self._pages = FeedbackPages(self.assignment, before_change=self._remove_zip)
        self._shown: dict[str, Scorecard] = {}  # by the pages that this run has seen to
        self._had_zip: bool | None = None  # not known until a page changes

    def inputs(self, id: str, limits: Limits, confined: bool) -> Inputs:
        return Inputs(self._digests[id], self.assignment.fingerprint, repr(limits), confined)

    def has_result(self, id: str, inputs: Inputs) -> bool:
        return self.gradebook.has_result(id, inputs) and autograded.exists(self.assignment, id)

    def add(self, id: str, inputs: Inputs, result: Result) -> None:
        """In this order, a kill at any point leaves either no trace or a page to be rewritten."""
        with self._writing_for(id):
            self._pages.remove(id)
            autograded.write(self.assignment, id, result)
        if id in self.failures:
            result = Result(review="the grader could not save its files", retry=True)
        student = self.roster.students[id]
        others = self.roster.students.values() if student.group else ()
        members = [each.id for each in others if each.graded_as == id and each is not student]
        record(self.gradebook, id, inputs, result, members)
        self._update_page(scores.read(self.gradebook, student, self._digests, self._rubrics))

    def update(self) -> list[Scorecard]:
        """Bring everything into step with the gradebook, and give the scorecards."""
        scorecards = scores.read_all(self.gradebook, self.roster, self._digests)
        record_roster(self.gradebook, self.roster, scorecards)
        for id in self.roster.withdrawn:
            self._pages.remove(id)
        for scorecard in scorecards:
            self._update_page(scorecard)
        if self._had_zip and not self.failures:
            self._pack_again(scorecards)
        return scorecards

    def _update_page(self, scorecard: Scorecard) -> None:
        if self._shown.get(scorecard.student) != scorecard:
            with self._writing_for(scorecard.student):
                self._pages.update(scorecard)
                self._shown[scorecard.student] = scorecard

    def _remove_zip(self) -> None:
        """It goes before any page changes, so that it never holds an older score than they do."""
        course, name = self.assignment.course, self.assignment.name
        path = course.feedback / f"{name}.zip"
        if self._had_zip is None and path.exists():
            from courselib.grading.lms.feedback_zip import has_our_zip  # slow to import

            self._had_zip = has_our_zip(course, name)
            if self._had_zip:
                path.unlink()

    def _pack_again(self, scorecards: list[Scorecard]) -> None:
        from courselib.grading.lms.feedback_zip import pack_feedback

        course, name = self.assignment.course, self.assignment.name
        final = [each.student for each in scorecards if each.status is Status.GRADED]
        pack_feedback(course, name, {id: page_path(course, id, name) for id in final})

    @contextmanager
    def _writing_for(self, id: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise CourseError(
                    "The disk is full: make room, and run the command again. "
                    "It goes on from where it stopped."
                ) from error
            cause = f"{type(error).__name__}: {error}"
            self.failures.setdefault(id, f"The files for {id} could not be written ({cause}).")
