"""What a test cell calls: compare, score, explain. It holds no hidden case and no answer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from courselib.checks.cases import case, probe, untouched
    from courselib.checks.check import Check
    from courselib.checks.expected import between, close
    from courselib.checks.feedback.notebook import when_ready

__all__ = ["Check", "between", "case", "close", "probe", "untouched", "when_ready"]


def __getattr__(name: str) -> Any:
    """Load these on first use: a command that only reads verdicts then starts without NumPy."""
    if name in __all__:
        for module in ("cases", "check", "expected", "feedback.notebook"):
            found = vars(import_module(f"{__name__}.{module}"))
            globals().update({each: found[each] for each in __all__ if each in found})
        return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
