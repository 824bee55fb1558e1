"""Node-pool definitions, one module for each format, and their assembly into an inventory."""

from podfit.readers.pools.inventory.assembly import read_inventory, stated_version

__all__ = ["read_inventory", "stated_version"]
