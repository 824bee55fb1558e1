"""Proves that data meets a JSON Schema without importing jsonschema, which takes a tenth of a second.

It only ever vouches. At a keyword that it does not know it gives up, and jsonschema decides and explains.
"""

import re
from typing import Any

_ANNOTATIONS = frozenset(("$schema", "$defs", "title", "description"))
TYPE_NAMES = {
    dict: ("object",),
    list: ("array",),
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    type(None): ("null",),
}


def surely_valid(value: Any, schema: Any, definitions: Any) -> bool:
    if isinstance(schema, bool):
        return schema
    return all(keyword in _ANNOTATIONS or _holds(keyword, value, schema, definitions) for keyword in schema)


def _holds(keyword: str, value: Any, schema: Any, definitions: Any) -> bool:
    kind, wanted = type(value), schema[keyword]
    match keyword:
        case "$ref":
            return surely_valid(value, definitions.get(wanted.removeprefix("#/$defs/"), False), definitions)
        case "type":
            return any(name in ([wanted] if isinstance(wanted, str) else wanted) for name in TYPE_NAMES.get(kind, ()))
        case "enum":
            return kind not in (dict, list) and any(type(option) is kind and option == value for option in wanted)
        case "properties":
            known = wanted.keys() & value.keys() if kind is dict else ()
            return all(surely_valid(value[key], wanted[key], definitions) for key in known)
        case "additionalProperties":
            others = value.keys() - schema.get("properties", {}).keys() if kind is dict else ()
            return all(surely_valid(value[key], wanted, definitions) for key in others)
        case "required":
            return kind is not dict or all(key in value for key in wanted)
        case "items":
            return kind is not list or all(surely_valid(item, wanted, definitions) for item in value)
        case "pattern":
            return kind is not str or re.search(wanted, value) is not None
        case "minimum":
            return kind not in (int, float) or bool(value >= wanted)
        case "minLength" | "minItems" | "minProperties":
            sized = {"minLength": str, "minItems": list, "minProperties": dict}[keyword]
            return kind is not sized or bool(len(value) >= wanted)
    return False
