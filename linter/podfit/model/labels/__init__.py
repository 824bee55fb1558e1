"""Labels and taints, and the constraints that pods put on them."""
