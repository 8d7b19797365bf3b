"""An autograder for Gradescope: `bundle` writes the zip, and `__main__` runs inside it."""
