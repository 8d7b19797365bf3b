"""What a student's code may use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """The `[limits]` table of course.toml.

    Seconds count CPU time and time asleep, never time spent waiting for a busy machine.
    """

    call_seconds: float = 10  # one call of a graded function, or one top-level statement
    problem_seconds: float = 60
    submission_seconds: float = 600  # past this the submission needs review
    memory_mb: int = 2048
    processes: int = 1
    threads: int = 64
    file_mb: int = 64  # one file, and the scratch folder as a whole
    output_kb: int = 20  # text kept from one cell
    figures: int = 12  # pictures kept from one notebook
    notebook_mb: int = 200  # a larger file needs review
