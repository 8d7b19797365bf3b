"""A generated class, for `course demo`."""
