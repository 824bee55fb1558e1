"""The JSON Schemas that ship with podfit."""

import json
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent.parent


def schema_folder() -> Path:
    """Inside the package in a wheel, at the top of a checkout."""
    return _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent.parent / "schemas"


@cache
def load_schema(name: str) -> Any:
    return json.loads((schema_folder() / f"{name}.json").read_bytes())
