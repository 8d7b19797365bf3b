"""`nbgrader collect`, taking resubmissions too."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nbgrader.exchange.default import ExchangeCollect

from courselib.course import CourseError
from courselib.grading.gradebook.database import lock
from courselib.grading.intake.attempts import AttemptStore
from courselib.grading.intake.exchange import same_submission
from courselib.grading.intake.times import read_timestamp
from courselib.grading.plugin.converters import course_of
from courselib.grading.settings import Settings


class Collect(ExchangeCollect):
    """nbgrader's own passes over a resubmission or, with --update, deletes what it replaces."""

    def copy_files(self) -> None:
        course = course_of(self)
        store = AttemptStore(course, self.coursedir.assignment_id)
        try:
            self._zone = Settings.load(course).timezone
        except CourseError as error:
            self.fail(str(error))
        with lock(course):
            wanted = []
            for record in self.src_records:
                if self._is_wanted(record, store.current(record["username"])):
                    store.set_aside(record["username"])
                    wanted.append(record)
                else:
                    self.log.info("No newer submission to collect: %s", record["username"])
            if wanted or not self.src_records:
                self.src_records: list[dict[str, Any]] = wanted
                super().copy_files()

    def _is_wanted(self, record: dict[str, Any], current: Path) -> bool:
        if not current.exists():
            return True
        submitted = Path(self.inbound_path, record["filename"])
        if same_submission(submitted, current):
            return False
        return self.before_duedate or self._time(submitted) > self._time(current)

    def _time(self, folder: Path) -> datetime:
        """Work that was placed by hand dates from then."""
        try:
            time = read_timestamp(folder, self._zone)
        except ValueError:
            time = None
        return time or datetime.fromtimestamp(folder.stat().st_mtime, UTC)
