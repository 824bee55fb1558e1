"""Rules on updates, budgets and drains."""
