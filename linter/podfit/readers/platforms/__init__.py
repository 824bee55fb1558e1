"""What each platform makes of a pool's definition: the labels and taints that it adds, and what its nodes offer.

A format describes a pool as a `group.Group` and hands it to `eks_pool`, `gke_pool`, `aks_pool` or `generic_pool`.
"""
