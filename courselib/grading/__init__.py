"""Staff only: from a download of submissions to grades and feedback."""
