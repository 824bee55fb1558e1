"""An `Export` as text."""

import base64
import json
import lzma
from collections.abc import Mapping
from enum import Enum
from typing import Any

from podfit.model.export import EXPORT, VERSION, Export
from podfit.model.location import NOWHERE, Ref
from podfit.model.machines import Machine, Machines
from podfit.model.verdict import Unknown
from podfit.readers.exports.fields import UNKNOWN_KEY, fields_of, is_record
from podfit.readers.exports.places import Places

_MOST_UNPACKED = 8
"""A Karpenter pool can have a thousand machine types, so long lists of them are compressed."""
_WIDTH = 120


def export_text(export: Export) -> str:
    return _laid_out(_Writer().written(export), "") + "\n"


class _Writer:
    def __init__(self) -> None:
        self._places: Places | None = None
        self._packed_lists: dict[Machines, int] = {}

    def written(self, export: Export) -> dict[str, Any]:
        fields = self._fields(export)
        for entry, item in zip(fields.get("objects", ()), export.objects, strict=True):
            entry["class"] = type(item).__name__
        return {"apiVersion": EXPORT, "version": VERSION, **fields, **self._packed()}

    def _value(self, value: Any) -> Any:
        if isinstance(value, Ref):
            return None if value is NOWHERE or self._places is None else self._places.add(value)
        if isinstance(value, Unknown):
            return {"unknown": value.text}
        if isinstance(value, Machines):
            return self._machines(value)
        if isinstance(value, Enum):
            return value.name or ""
        if is_record(type(value)):
            return self._record(value)
        if isinstance(value, Mapping):
            keys = (f"{UNKNOWN_KEY}{key}" if isinstance(key, Unknown) else key for key in value)
            return dict(zip(keys, map(self._value, value.values()), strict=True))
        if isinstance(value, frozenset):
            return sorted(map(self._value, value), key=str)
        return list(map(self._value, value)) if isinstance(value, tuple | list) else value

    def _record(self, record: object) -> dict[str, Any]:
        """An outermost record carries the lines of all that is in it."""
        if self._places is not None:
            self._places.add_fields_of(record)
            return self._fields(record)
        self._places = places = Places()
        fields = self._fields(record)
        self._places = None
        return {**fields, "sources": places.written()} if places.written() else fields

    def _fields(self, record: Any) -> dict[str, Any]:
        written = {}
        for key, field in fields_of(record.__class__).items():
            value = getattr(record, field.name)
            # Some records are equal whatever their places, so only a plain value is compared with its default.
            if not (value is field.default or (not is_record(type(value)) and value == field.default)):
                written[key] = self._value(value)
        return written

    def _machines(self, machines: Machines) -> dict[str, Any]:
        if machines.catalog is None and len(machines.types) <= _MOST_UNPACKED:
            return {"types": self._value(machines.types), "keys": sorted(machines.keys)}
        return {"packed": self._number_of(machines)}

    def _number_of(self, machines: Machines) -> int:
        if machines.catalog is not None:
            self._number_of(machines.catalog)
        return self._packed_lists.setdefault(machines, len(self._packed_lists))

    def _packed(self) -> dict[str, str]:
        if not self._packed_lists:
            return {}
        numbers: dict[Machine, int] = {}
        lists = [
            {
                "types": [numbers.setdefault(machine, len(numbers)) for machine in machines.types],
                "keys": sorted(machines.keys),
                "catalog": None if machines.catalog is None else self._packed_lists[machines.catalog],
            }
            for machines in self._packed_lists
        ]
        text = json.dumps({"types": [self._fields(machine) for machine in numbers], "lists": lists})
        return {"packedMachines": base64.b64encode(lzma.compress(text.encode())).decode()}


def _laid_out(value: Any, indent: str) -> str:
    """On one line where it fits, so that the file is short and a diff shows one field."""
    flat = json.dumps(value)
    if len(indent) + len(flat) <= _WIDTH or not isinstance(value, dict | list):
        return flat
    inner = f"{indent} "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    entries = (f"{inner}{json.dumps(key)}: {_laid_out(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(entries) + f"\n{indent}}}"
