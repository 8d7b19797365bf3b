"""Grades, kept in nbgrader's own gradebook.db.

Importing nbgrader takes longer than a whole run that has nothing new to grade, and its API commits
after every cell. So these modules write its tables in SQL, one transaction a result.
"""

from courselib.grading.gradebook.standing import Mark, Standing, Status, standings

__all__ = ["Mark", "Standing", "Status", "standings"]
