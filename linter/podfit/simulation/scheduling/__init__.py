"""Gives Pending pods a node, as the scheduler does."""
