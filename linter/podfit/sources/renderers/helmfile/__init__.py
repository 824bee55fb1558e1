"""Helmfile: its environments and releases. Only its templates need the program."""
