"""How the key of a check stands in the text of a released test cell."""

import re

KEY_HEADING = "# Recorded from the examples: the right answers, and what common mistakes give."
KEY = re.compile(rf"^{re.escape(KEY_HEADING)}$.*?^\)$", re.MULTILINE | re.DOTALL)
