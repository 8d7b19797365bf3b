"""What a test cell calls: compare, score, explain. It holds no hidden case and no answer."""

from courselib.checks.cases import case, probe, untouched
from courselib.checks.check import Check
from courselib.checks.expected import between, close
from courselib.checks.feedback.notebook import when_ready

__all__ = ["Check", "between", "case", "close", "probe", "untouched", "when_ready"]
