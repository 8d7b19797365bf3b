"""The jobs of the library's benchmark, each beside its nearest peer."""

from collections.abc import Callable
from typing import Any, NamedTuple

Job = Callable[[], Any]


class Comparison(NamedTuple):
    """`target` is the least acceptable ratio of their time to ours; 0 if it is only reported."""

    name: str
    ours: Job
    theirs: Job
    target: float = 1
