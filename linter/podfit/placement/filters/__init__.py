"""The scheduler's filters: whether one pod may land on one node."""
