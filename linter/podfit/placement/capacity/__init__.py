"""How many pods land."""
