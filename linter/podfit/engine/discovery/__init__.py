"""Which paths make up which cluster, and `podfit init`."""
