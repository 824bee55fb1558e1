"""The JSON Schemas that ship with podfit."""

import json
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent.parent


@cache
def load_schema(name: str) -> Any:
    """`schemas/NAME.json`: inside the package in a wheel, at the top of a checkout."""
    folder = _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent.parent / "schemas"
    return json.loads((folder / f"{name}.json").read_bytes())
