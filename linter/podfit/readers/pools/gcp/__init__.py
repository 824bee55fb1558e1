"""GKE node pools and compute classes."""
