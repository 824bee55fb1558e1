"""Pools of the distributions and installers that belong to no one cloud."""
