"""nbgrader's markers round what students must not see, and the stubs that they get in its place.

A course may configure other markers. They are respelt as these when a source notebook is read.
"""

import re
from dataclasses import dataclass

CODE_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
TEXT_STUB = "YOUR ANSWER HERE"


@dataclass(frozen=True)
class Region:
    """The lines between two markers. As in nbgrader, a marker takes its whole line."""

    name: str

    @property
    def begin(self) -> str:
        return f"BEGIN {self.name}"

    @property
    def end(self) -> str:
        return f"END {self.name}"

    @property
    def pattern(self) -> re.Pattern[str]:
        """A whole region; its first group is what stands between the markers."""
        return re.compile(rf"^.*{self.begin}.*\n((?s:.*?))^.*{self.end}.*\n?", re.MULTILINE)

    def replace(self, text: str, stub: str | None = None) -> str:
        """`text` with the stub's lines, or with none, in place of each region's lines."""

        def indented(region: re.Match[str]) -> str:
            margin = region[0].removesuffix(region[0].lstrip())
            return "" if stub is None else "".join(f"{margin}{line}\n" for line in stub.split("\n"))

        return self.pattern.sub(indented, f"{text}\n").removesuffix("\n")

    def unwrap(self, text: str) -> str:
        """`text` with the regions' contents, and without their markers."""
        return self.pattern.sub(r"\1", text)

    def contents(self, text: str) -> list[str]:
        return self.pattern.findall(text)


SOLUTION = Region("SOLUTION")
HIDDEN_TESTS = Region("HIDDEN TESTS")
MARK_SCHEME = Region("MARK SCHEME")
REGIONS = (SOLUTION, HIDDEN_TESTS, MARK_SCHEME)
MARKERS = {marker: region for region in REGIONS for marker in (region.begin, region.end)}
