"""The kinds that run pods."""
