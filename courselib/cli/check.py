"""Run a notebook's visible checks as the grader would, and say whether it is fit to hand in."""

import argparse
import textwrap
from pathlib import Path

from courselib.working_copies import lay_out_assignments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("notebook", type=Path, metavar="NOTEBOOK")


def run(args: argparse.Namespace) -> int:
    from courselib.runner.selfcheck import check_notebook

    for notice in lay_out_assignments(Path.cwd()):
        print(notice)
    checked = check_notebook(args.notebook)
    for title, verdict in checked.verdicts.items():
        state = "ok" if not verdict.messages else "wrong" if verdict.attempted else "to do"
        print(f"{state:<6} {title}")
        if state == "wrong":
            print(textwrap.indent(str(verdict), " " * 9))
    for repair in checked.repairs:
        print(f"note   {repair}")
    left = sum(bool(verdict.messages) for verdict in checked.verdicts.values())
    if left:
        print(
            f"\nNot finished: {left} of {len(checked.verdicts)} parts of {checked.assignment} need "
            "work. The file can be graded, and the other parts would count."
        )
    else:
        print(f"\nFit to hand in as {checked.assignment}. Grading adds hidden cases.")
    return int(left > 0)
