"""Git history: the base revision, and what has changed since."""
