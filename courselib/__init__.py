"""Likelihood inference: the reference library of the course.

>>> import courselib as cl
>>> cl.mle(cl.bernoulli, [1, 0, 0, 1, 1]).params
{'p': 0.6}
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from courselib import datasets as datasets
    from courselib.inference import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """Load the reference on first use: the checks and the grader run without it."""
    if name in ("datasets", "inference"):
        return import_module(f"courselib.{name}")
    # `from courselib import checks` asks here first, and tools probe for private names.
    if name == "__all__" or not (name.startswith("_") or find_spec(f"courselib.{name}")):
        inference = import_module("courselib.inference")
        public = {each: getattr(inference, each) for each in inference.__all__}
        globals().update(public, __all__=[*public, "datasets"])
        if name in globals():
            return globals()[name]
    raise AttributeError(f"module 'courselib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__getattr__("__all__"))
