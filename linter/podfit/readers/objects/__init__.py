"""The objects, other than workloads and pools, that bear on placement."""
