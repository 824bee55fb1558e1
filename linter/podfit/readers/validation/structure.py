"""Compiles the JSON Schemas into closures. jsonschema is ten times slower: 1.5 s more for each 1,000 workloads.

The schemas use a small part of JSON Schema, read as Kubernetes reads an object: a null field is absent, a null list
item is empty, and an unknown value passes. `format` names an entry of `formats.FORMATS`. Two keywords are added:

- `x-rule` names a check across a mapping's fields.
- `x-other-fields` lists a mapping's valid fields that do not bear on scheduling. Any further key is a fault only if
  it looks like a misspelt or misplaced scheduling field, since a newer release may have added it.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

from podfit.model.verdict import Unknown
from podfit.readers.validation import controllers, node_pools, pods, policies, resources
from podfit.readers.validation.faults import Fault, Rule, Schema
from podfit.readers.validation.formats import FORMATS
from podfit.readers.validation.vocabulary import is_slip, resolve

Check = Callable[[Any], Sequence[Fault]]

KEY_FAULTS = ("additionalProperties", "x-other-fields")
RULES: dict[str, Rule] = pods.RULES | resources.RULES | controllers.RULES | policies.RULES | node_pools.RULES

_TYPES = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
}


def type_names(schema: Schema) -> list[str]:
    names = schema.get("type", [])
    return [names] if isinstance(names, str) else names


@cache
def checker(reference: str) -> Check:
    """For a definition such as `kubernetes.json#/$defs/Pod`."""
    return _compile(*resolve({"$ref": reference}, ""))


def _compile(schema: Schema, file: str) -> Check:
    if "$ref" in schema:
        return checker(file + schema["$ref"] if schema["$ref"].startswith("#") else schema["$ref"])
    allowed = {kind for name in type_names(schema) for kind in _TYPES[name]}

    def otherwise(value: Any) -> Sequence[Fault]:
        if not allowed or type(value) in allowed or value is None or type(value) is Unknown:
            return ()
        return (Fault((), keyword="type", schema=schema, value=value),)

    check: Check = otherwise
    if schema.keys() & {"enum", "format", "minimum", "maximum"}:
        check = _scalar(schema, allowed, check)
    if "items" in schema:
        check = _array(schema, file, check)
    if schema.get("additionalProperties"):
        check = _map(schema, file, check)
    elif schema.keys() & {"properties", "patternProperties"}:
        check = _object(schema, file, check)
    return check


def _scalar(schema: Schema, allowed: set[type], otherwise: Check) -> Check:
    choices, wrong = schema.get("enum"), FORMATS[schema["format"]] if "format" in schema else None
    least, most = schema.get("minimum", -math.inf), schema.get("maximum", math.inf)

    def check(value: Any) -> Sequence[Fault]:
        if type(value) not in allowed:
            return otherwise(value)
        if wrong and wrong(value):
            keyword = "format"
        elif choices and value not in choices:
            keyword = "enum"
        elif type(value) is int and not least <= value <= most:
            keyword = "minimum" if value < least else "maximum"
        else:
            return ()
        return (Fault((), keyword=keyword, schema=schema, value=value),)

    return check


def _array(schema: Schema, file: str, otherwise: Check) -> Check:
    check_item = _compile(schema["items"], file)
    empty = {"object": {}, "string": ""}.get(resolve(schema["items"], file)[0].get("type", ""))
    least, most = schema.get("minItems", 0), schema.get("maxItems", math.inf)

    def check(value: Any) -> Sequence[Fault]:
        if type(value) is not list:
            return otherwise(value)
        faults: list[Fault] = []
        for index, item in enumerate(value):
            if found := check_item(empty if item is None else item):
                faults += (fault.under(index) for fault in found)
        if not least <= len(value) <= most:
            keyword = "minItems" if len(value) < least else "maxItems"
            faults.append(Fault((), keyword=keyword, schema=schema, value=value))
        return faults

    return check


def _object(schema: Schema, file: str, otherwise: Check) -> Check:
    fields: dict[str, Check | None] = dict.fromkeys(schema.get("x-other-fields", ()))
    fields |= {name: _compile(field, file) for name, field in schema.get("properties", {}).items()}
    check_further = _further_key(schema, file)
    required = schema.get("required", ())
    rule = RULES[schema["x-rule"]] if "x-rule" in schema else None

    def check(value: Any) -> Sequence[Fault]:
        if type(value) is not dict:
            return otherwise(value)
        faults: list[Fault] = []
        is_settled = True
        for key, item in value.items():
            if key in fields:
                if (check_field := fields[key]) and (found := check_field(item)):
                    faults += (fault.under(key) for fault in found)
            elif type(key) is not str:
                is_settled = False
            elif found := check_further(key, value):
                faults += found
        # An unknown or misspelt key may be the very field that seems to be missing.
        if is_settled and not (faults and any(fault.keyword in KEY_FAULTS for fault in faults)):
            for name in required:
                if value.get(name) is None:
                    faults.append(Fault((name,), keyword="required", schema=schema, value=value))
            if rule:
                faults += rule(value)
        return faults

    return check


def _further_key(schema: Schema, file: str) -> Callable[[str, Any], Sequence[Fault]]:
    """Checks a key of a mapping that is none of its named fields."""
    patterns = [(re.compile(text), _compile(item, file)) for text, item in schema.get("patternProperties", {}).items()]
    names = (*schema.get("properties", ()),), (*schema.get("x-other-fields", ()),)

    @lru_cache(maxsize=1024)
    def broken_keyword(key: str) -> str:
        if schema.get("additionalProperties") is False:
            return "additionalProperties"
        return "x-other-fields" if "x-other-fields" in schema and is_slip(key, *names, file) else ""

    def check(key: str, value: Any) -> Sequence[Fault]:
        if keyword := broken_keyword(key):
            return (Fault((key,), keyword=keyword, schema=schema, value=value),)
        if not patterns:
            return ()
        return [fault.under(key) for pattern, item in patterns if pattern.search(key) for fault in item(value[key])]

    return check


def _map(schema: Schema, file: str, otherwise: Check) -> Check:
    check_item = _compile(schema["additionalProperties"], file)
    wrong_name = FORMATS[schema["propertyNames"]["format"]] if "propertyNames" in schema else None

    def check(value: Any) -> Sequence[Fault]:
        if type(value) is not dict:
            return otherwise(value)
        faults: list[Fault] = []
        for key, item in value.items():
            if type(key) is not str or item is None:
                continue
            if wrong_name and wrong_name(key):
                faults.append(Fault((key,), keyword="propertyNames", schema=schema, value=value))
            if found := check_item(item):
                faults += (fault.under(key) for fault in found)
        return faults

    return check
