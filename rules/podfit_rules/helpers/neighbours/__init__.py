"""What workloads that share nodes do to each other."""
