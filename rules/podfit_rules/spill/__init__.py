"""Rules on where a workload goes when its first choice is gone: spot, other zones, other machines."""
