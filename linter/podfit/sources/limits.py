"""Bounds on input. A file past one gets a finding, and the rest are still checked."""

MAX_FILE_BYTES = 64 * 2**20
MAX_DEPTH = 200
MAX_DOCUMENTS = 100_000
MAX_DUMP_ITEMS = 500_000
"""A dump has no limit on its size. Kubernetes is made for up to 150,000 pods."""
MAX_DUMP_ITEM_CHARACTERS = 16_000_000
MAX_BROKEN_DOCUMENTS = 20
MAX_VALUES = 2_000_000
"""In the documents of one file that are parsed, counted as their lines, commas, dashes and opening brackets."""
MAX_ALIAS_CHARACTERS = 4_000_000
"""The text that aliases may stand for in one file."""
MAX_ALIAS_GROWTH = 200
"""The same for one document, as a multiple of its own length, so that many small files cannot add up to a bomb."""
MAX_CONSTRAINTS = 500
"""One pod's selectors, expressions, tolerations and terms. Explaining a refusal compares each with the others."""
MAX_WILDCARDS = 3
"""In an ignore pattern: `*` within one name, and `**` in all. Matching time grows by a power with each."""
RENDER_SECONDS = 60
RENDER_OUTPUT_BYTES = 64 * 2**20
RENDER_MEMORY_BYTES = 4 * 2**30
TERRAFORM_MEMORY_BYTES = 2 * 2**30
MAX_CHART_FILES = 20_000
MAX_CHART_FILE_BYTES = 5 * 2**20
"""Helm's own limit."""
MAX_DEPLOYMENTS = 10_000
"""Overlays, folders and releases that one cluster's entry points may lead to."""
