"""nbgrader's settings for this course.

Classes are named in quotes, not imported. nbgrader shrugs off an error in this file and goes on
with its defaults, which run the students' code unconfined; a name that it cannot import stops it.
"""

import os
import shutil
import sysconfig

# nbgrader runs `alembic` to make a gradebook, and the environment may not have been activated.
if not shutil.which("alembic"):
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "likelihood"  # the course's name in nbgrader's exchange
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = "assignments"

# These commands, and their buttons in formgrader, do what `course grade` and `course build` do.
c.Autograde.exporter_class = "courselib.grading.plugin.converters.Grader"
c.Autograde.autograde_preprocessors = []  # nbgrader itself never executes a submission
c.GenerateFeedback.exporter_class = "courselib.grading.plugin.converters.FeedbackWriter"
c.GenerateAssignment.exporter_class = "courselib.grading.plugin.converters.Builder"

# Formgrader shows the model answer and rubric beside each written answer.
c.HTMLExporter.preprocessors = ["courselib.grading.plugin.formgrader.MarkersView"]

# `nbgrader export` leaves a score that is not known empty, where its default is 0.
c.ExportApp.plugin_class = "courselib.grading.plugin.export.Export"

# `nbgrader collect` also takes resubmissions, and keeps in downloaded/ what they replace.
# Take this line out if your exchange is not nbgrader's own shared folder.
c.ExchangeFactory.collect = "courselib.grading.plugin.exchange.Collect"
