"""Runs the stages in order, and turns what rules find into a report."""
