"""Adds nodes, as the autoscalers do."""
