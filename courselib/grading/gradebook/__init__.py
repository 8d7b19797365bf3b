"""Grades, kept in nbgrader's own gradebook.db.

Importing nbgrader takes longer than a whole run that has nothing new to grade, and its API commits
after every cell. So these modules write its tables in SQL, one transaction a result.
"""

from courselib.grading.gradebook.scores import Mark, Scorecard, Status, scorecards

__all__ = ["Mark", "Scorecard", "Status", "scorecards"]
