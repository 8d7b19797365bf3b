"""How the keys of a notebook's checks stand in the text of a released cell."""

import re

KEY_HEADING = "# Recorded from the examples, for the checks below."
# In format 1, each check cell has its own key, under a longer heading.
KEY = re.compile(
    r"^# Recorded from the examples\b[^\n]*\n[\w.]+ = \($.*?^\)$", re.MULTILINE | re.DOTALL
)
