"""The model's classes as the export format names them."""

import re
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from importlib import import_module
from pkgutil import walk_packages
from typing import Any, NamedTuple, get_type_hints

from podfit import model
from podfit.model.meta import Meta

UNKNOWN_KEY = "?"
"""Starts a key that does not resolve. No label's key can."""


class ModelField(NamedTuple):
    name: str
    hint: Any
    default: Any
    """`MISSING` if it is required."""


def is_record(kind: Any) -> bool:
    return isinstance(kind, type) and (is_dataclass(kind) or hasattr(kind, "_fields"))


@cache
def fields_of(record: Any) -> dict[str, ModelField]:
    """Of a dataclass or a named tuple, by their names in camel case."""
    if is_dataclass(record):
        defaults = {
            each.name: each.default if each.default_factory is MISSING else each.default_factory()
            for each in fields(record)
        }
    else:
        defaults = {name: record._field_defaults.get(name, MISSING) for name in record._fields}
    hints = get_type_hints(record)
    return {_camel_case(name): ModelField(name, hints[name], default) for name, default in defaults.items()}


@cache
def object_types() -> dict[str, type]:
    """What a cluster's `objects` can be: each class of the model that has a `Meta`."""
    modules = (import_module(each.name) for each in walk_packages(model.__path__, f"{model.__name__}."))
    records = {each for module in modules for each in vars(module).values() if is_record(each)}
    with_meta = (each for each in records if each.__annotations__.get("meta") is Meta)
    return {each.__name__: each for each in sorted(with_meta, key=lambda each: each.__name__)}


def _camel_case(name: str) -> str:
    return re.sub(r"_(\w)", lambda match: match[1].upper(), name)
