"""Frozen dataclasses and their algebra. No I/O."""
