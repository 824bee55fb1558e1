"""The files that a run may read: finding, reading, caching and writing them."""
