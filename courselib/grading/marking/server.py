"""The marking page as an extension of Jupyter Server, which checks the token and the origin."""

import asyncio
import getpass
import json
import secrets
import webbrowser
from typing import Any
from urllib.parse import quote

from jupyter_server.auth import Authorizer
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado import web

from courselib.course import Course, CourseError
from courselib.grading.gradebook.results import open_gradebook, open_graded
from courselib.grading.marking import document, offline
from courselib.grading.marking.api import Api, Visits

_CALLS = "|".join(name for name in vars(Api) if not name.startswith("_"))


class _Handler(JupyterHandler):
    def initialize(self, course: Course, visits: Visits) -> None:
        self.course, self.visits = course, visits


class _IndexHandler(_Handler):
    @web.authenticated
    def get(self) -> None:
        base = url_path_join(self.base_url, "marking")
        self.finish(document.index_page(base, self.course.assignment_names()))


class _PageHandler(_Handler):
    @web.authenticated
    def get(self, name: str) -> None:
        if name not in self.course.assignment_names():
            raise web.HTTPError(404)
        self.set_header("Cache-Control", "no-store")
        setup = {"xsrf": self.xsrf_token.decode(), "format": offline.FORMAT, "marker": _login()}
        self.finish(document.marking_page(name, **setup))


class _ApiHandler(_Handler):
    @web.authenticated
    async def post(self, name: str, call: str) -> None:
        try:
            reply = {"value": await asyncio.to_thread(self._call, name, call, self.get_json_body())}
        except (CourseError, OSError) as error:
            self.set_status(409)
            reply = {"error": str(error)}
        self.set_header("Content-Type", "application/json")
        self.finish(json.dumps(reply))

    def _call(self, name: str, call: str, arguments: Any) -> Any:
        opened = open_graded if call == "load" else open_gradebook
        with opened(self.course, name) as gradebook:
            return getattr(Api(gradebook, self.visits), call)(**arguments)


def add_routes(app: ServerApp, course: Course) -> None:
    app.web_app.settings["courselib_marking"] = True  # for formgrader's link to it
    shared = {"course": course, "visits": {}}
    routes = {
        "marking/?": _IndexHandler,
        "marking/([^/]+)": _PageHandler,
        f"marking/([^/]+)/({_CALLS})": _ApiHandler,
    }
    app.web_app.add_handlers(
        ".*$", [(url_path_join(app.base_url, path), each, shared) for path, each in routes.items()]
    )


def serve(course: Course, name: str, *, port: int, open_browser: bool) -> None:
    """Until it is interrupted. Whatever Jupyter's own settings say: loopback, and a token."""
    token, page = secrets.token_hex(24), f"/marking/{quote(name, safe='')}"
    settings = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": port,
        "ServerApp.default_url": page,
        "ServerApp.base_url": "/",
        "ServerApp.open_browser": False,
        "ServerApp.allow_root": True,
        "ServerApp.answer_yes": True,
        "ServerApp.log_level": "ERROR",
        "ServerApp.authorizer_class": f"{__name__}.MarkingOnly",
        "IdentityProvider.token": token,
    }
    app = ServerApp.instance()
    app.initialize([f"--{key}={value}" for key, value in settings.items()], find_extensions=False)
    add_routes(app, course)
    address = f"{app.connection_url.rstrip('/')}{page}?token={token}"

    def announce() -> None:
        print(f"Marking {name} at {address}\nPress Ctrl+C to stop.", flush=True)
        if open_browser:
            asyncio.get_running_loop().run_in_executor(None, webbrowser.open, address)

    app.start_app()
    app.io_loop.add_callback(announce)
    app.start_ioloop()


class MarkingOnly(Authorizer):
    """The token of `course mark` opens none of Jupyter's files, kernels or terminals."""

    def is_authorized(self, handler: Any, user: Any, action: str, resource: str) -> bool:
        return False


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""


# Jupyter Server looks for these two by name, when `course lab` asks for this module.
def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(app: ServerApp) -> None:
    add_routes(app, Course.here())
