"""The `course` command.

Each module here is one subcommand: its docstring is the help, `add_arguments` declares the
options and `run` does the work. The students' copy simply lacks the staff's modules. Heavy
imports go inside `run`, so that `course --help` is quick.
"""

import argparse
import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence
from importlib.metadata import version

from courselib.course import CourseError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="course", description="A course on likelihood inference.")
    parser.add_argument("--version", action="version", version=f"courselib {version('courselib')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(__path__):
        if not found.name.startswith("_"):
            module = importlib.import_module(f"{__name__}.{found.name}")
            text = module.__doc__ or ""
            command = commands.add_parser(found.name, help=text.split("\n")[0], description=text)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):  # a name that the terminal cannot spell is no error
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    parser = _parser()
    args, unknown = parser.parse_known_args(argv)
    if unknown and "passed_on" not in args:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    args.passed_on = unknown
    try:
        return args.run(args) or 0
    except CourseError as error:
        print(error, file=sys.stderr)
    except BrokenPipeError:  # as `head` causes, having read enough
        return 1
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"{where}{error.strerror or error}.", file=sys.stderr)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
    return 1
