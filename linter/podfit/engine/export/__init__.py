"""`podfit export`: what goes into each side of a cluster."""
