"""Rules on whether a pod matches a pool: labels, taints, other pods and volumes."""
