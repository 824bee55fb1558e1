"""The file format of `podfit export`. `table.py` states it, and `schemas/export.json` is printed from that."""
