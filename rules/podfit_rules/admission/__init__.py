"""Rules on what happens to a pod before the scheduler sees it."""
