"""Keeps what a check found, for as long as all that it read stays the same."""
