"""Edits to a YAML or JSON file that leave every other byte as it was."""
