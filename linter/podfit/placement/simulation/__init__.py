"""One plausible packing of a cluster, and what failures do to it."""
