"""Rules on room: for one pod, for all replicas, and for all workloads together."""
