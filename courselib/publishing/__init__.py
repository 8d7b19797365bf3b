"""Staff only: new course folders, the handout and the web site."""
