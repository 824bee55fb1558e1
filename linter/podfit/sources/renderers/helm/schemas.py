"""A chart's values.schema.json, whose references can make helm fetch addresses and read other files."""

import json
import re

from podfit.sources.renderers.shapes import descendants

FILE = "values.schema.json"
REFUSAL = "values don't meet the specifications of the schema"

_BUILT_IN = re.compile(r"https?://json-schema\.org/(?:draft-0[467]/|draft/(?:2019-09|2020-12)/)?schema#?")


def self_contained(content: bytes) -> bytes | None:
    """Written out again, so that helm reads what was looked at here. None if it refers to anything else."""
    try:
        schema = json.loads(content)
        for (*above, key), value in descendants(schema):
            if key in ("$ref", "$dynamicRef", "$recursiveRef") and not str(value).startswith("#"):
                return None
            if key == "$schema" and not _BUILT_IN.fullmatch(str(value)):
                return None
            # Some versions of helm look for `#/...` at the address that an id gives.
            if key in ("$id", "id") and isinstance(value, str) and above:
                return None
        return json.dumps({key: value for key, value in schema.items() if key not in ("$id", "id")}).encode()
    except (ValueError, AttributeError, RecursionError):
        return None
