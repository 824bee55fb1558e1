"""Bounds on input, far above real use. A file past one gets a finding, and the rest are still checked."""

MAX_FILE_BYTES = 64 * 2**20
MAX_DEPTH = 200
MAX_ALIAS_NODES = 1_000_000
"""Values that aliases may add to one document."""
RENDER_SECONDS = 60
