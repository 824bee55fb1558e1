"""Node-pool definitions, one module for each format, and their assembly into an inventory."""

from podfit.readers.pools.inventory.assembly import read_inventory, stated_version
from podfit.readers.pools.registry import is_pool_document

__all__ = ["is_pool_document", "read_inventory", "stated_version"]
