"""Lenient access to parsed data: a value of the wrong shape counts as absent."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from podfit.model.location import KeyPath
from podfit.model.verdict import Unknown


def at(data: Any, *path: str | int) -> Any:
    for step in path:
        if isinstance(data, dict):
            data = data.get(step)
        elif isinstance(data, list) and isinstance(step, int) and step < len(data):
            data = data[step]
        else:
            return None
    return data


def text_at(data: Any, *path: str | int) -> str:
    """Empty for what is unknown, too."""
    value = at(data, *path)
    return value if isinstance(value, str) else ""


def written_at(data: Any, *path: str | int) -> str:
    """Any scalar as text, with its stand-ins left in."""
    value = at(data, *path)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None or isinstance(value, dict | list) else str(value)


def list_at(data: Any, *path: str | int) -> list[Any]:
    value = at(data, *path)
    return value if isinstance(value, list) else []


def mapping_at(data: Any, *path: str | int) -> dict[Any, Any]:
    value = at(data, *path)
    return value if isinstance(value, dict) else {}


def members(data: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(data, dict):
        yield from data.items()
    elif isinstance(data, list):
        yield from enumerate(data)


def descendants(data: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    for key, value in members(data):
        yield (*path, key), value
        yield from descendants(value, (*path, key))


def with_leaves(data: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with each scalar changed, keys included."""
    if isinstance(data, dict):
        keys = (key if isinstance(new := change(key), dict | list) else new for key in data)
        return {key: with_leaves(value, change) for key, value in zip(keys, data.values(), strict=True)}
    return [with_leaves(item, change) for item in data] if isinstance(data, list) else change(data)


def without_annotation(data: dict[Any, Any], name: str) -> tuple[dict[Any, Any], str]:
    """A copy of an object, and the value that the annotation had."""
    metadata = dict(mapping_at(data, "metadata"))
    annotations = dict(mapping_at(metadata.pop("annotations", None)))
    value = str(annotations.pop(name, ""))
    return data | {"metadata": metadata | ({"annotations": annotations} if annotations else {})}, value


def as_written(data: Any) -> Any:
    """With each stand-in turned back into its text."""
    if isinstance(data, dict):
        return {str(key): as_written(value) for key, value in data.items()}
    if isinstance(data, list):
        return [as_written(item) for item in data]
    return data.text if isinstance(data, Unknown) else data


def as_yaml(data: Any) -> str:
    """JSON, which is YAML as long as it has no surrogate escapes."""
    # Helm drops a last line of exactly 4,096 bytes, or a multiple, if no line feed ends it.
    return json.dumps(as_written(data), ensure_ascii=False) + "\n"
