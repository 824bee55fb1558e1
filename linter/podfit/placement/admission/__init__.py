"""What admission adds to a pod, and why it may refuse one."""
