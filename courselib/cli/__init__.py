"""The `course` command.

Each module here is one subcommand: its docstring is the help, `add_arguments` declares the
options and `run` does the work. The students' copy simply lacks the staff's modules. Heavy
imports go inside `run`, so that `course --help` is quick.
"""

import argparse
import importlib
import pkgutil
import sys
from collections.abc import Sequence

from courselib.course import CourseError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="course", description="A course on likelihood inference.")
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
    args = _parser().parse_args(argv)
    try:
        return args.run(args) or 0
    except CourseError as error:
        print(error, file=sys.stderr)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"{where}{error.strerror or error}.", file=sys.stderr)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
    return 1
