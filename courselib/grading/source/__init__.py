"""Reading an instructor's source notebooks, and keeping their secrets out of the release."""
