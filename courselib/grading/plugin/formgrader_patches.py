"""Changes to formgrader's handlers, which no setting of nbgrader's reaches."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nbgrader.api import Comment, Grade, MissingEntry
from nbgrader.server_extensions.formgrader import apihandlers, base, handlers
from tornado import web

from courselib.grading.gradebook import backups
from courselib.grading.gradebook.database import inert
from courselib.grading.plugin.converters import course_of
from courselib.grading.plugin.formgrader_api import CourseAPI

_LIVE_NOTEBOOK = re.compile(r'<a (?=[^>]*data-link=)[^>]*?(class="[\w-]+")[^>]*>')


def install() -> None:
    base.NbGraderAPI = CourseAPI
    base.BaseHandler.render = _with_additions(base.BaseHandler.render)
    handlers.SubmissionHandler.write = _write_submission
    _guard(apihandlers.GradeHandler, Grade, "find_grade_by_id", "manual_score", "extra_credit")
    _guard(apihandlers.CommentHandler, Comment, "find_comment_by_id", "manual_comment")


def _script(handler: base.BaseHandler) -> str:
    """`course lab` serves the marking page beside formgrader, which then links to it."""
    source = Path(__file__).with_name("formgrader.js").read_text(encoding="utf-8")
    served = "data-marking" if handler.settings.get("courselib_marking") else ""
    return f"<script {served}>{source}</script>"


def _with_additions(render: Callable[..., str]) -> Callable[..., str]:
    def wrapper(handler: base.BaseHandler, name: str, **values: Any) -> str:
        # These pages paste a name from the address, unescaped, into a script.
        if "student_id" in values:
            values["student_id"] = inert(values["student_id"])
        return render(handler, name, **values) + _script(handler)

    return wrapper


def _write_submission(handler: base.BaseHandler, html: str) -> None:
    """Without the link that opens a student's code in the marker's own, unconfined kernel."""
    base.BaseHandler.write(handler, _LIVE_NOTEBOOK.sub(r"<a \1>", html) + _script(handler))


def _guard(handler_class: Any, model: Any, finder: str, *fields: str) -> None:
    """Refuse a save from a tab that has not seen what it would replace, and back up the rest.

    The page sends back every field that it was given, so it needs no change to send `seen`.
    """
    to_dict, put = model.to_dict, handler_class.put

    def seen(row: Any) -> list[Any]:
        return [getattr(row, field) for field in fields]

    @web.authenticated
    def guarded_put(handler: Any, id: str) -> None:
        handler.gradebook.db.expire_all()
        try:
            now = seen(getattr(handler.gradebook, finder)(id))
        except MissingEntry:
            raise web.HTTPError(404) from None
        if handler.get_json_body().get("seen", now) != now:
            raise web.HTTPError(409)
        put(handler, id)
        backups.back_up_soon(course_of(handler))

    model.to_dict = lambda row: to_dict(row) | {"seen": seen(row)}
    handler_class.put = guarded_put
