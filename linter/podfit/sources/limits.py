"""Bounds on input, far above real use. A file past one gets a finding, and the rest are still checked."""

MAX_FILE_BYTES = 64 * 2**20
MAX_DEPTH = 200
MAX_ALIAS_NODES = 1_000_000
"""Values that aliases may add to one document."""
RENDER_SECONDS = 60
RENDER_OUTPUT_BYTES = 64 * 2**20
RENDER_MEMORY_BYTES = 4 * 2**30
MAX_CHART_FILES = 20_000
MAX_CHART_FILE_BYTES = 5 * 2**20
"""Helm's own limit."""
MAX_DEPLOYMENTS = 10_000
"""Overlays, folders and releases that one cluster's entry points may lead to."""
