"""Who can land where, how many, and what an update or a drain would meet."""
