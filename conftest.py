from typing import Any


def pytest_collectstart(collector: Any) -> None:
    """nbval ignores a PNG. Have it ignore the HTML that carries one with its alt text, too."""
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html",)
