"""`check --fix`."""
