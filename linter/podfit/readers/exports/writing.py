"""An `Export` as text."""

import base64
import json
import lzma
from typing import Any

from podfit.model.export import EXPORT, VERSION, Export
from podfit.model.location import NOWHERE, Ref
from podfit.model.machines import Machine, Machines
from podfit.model.verdict import Unknown
from podfit.readers.exports.places import Places
from podfit.readers.exports.shapes import UNKNOWN_KEY, Either, ListOf, MapOf, Pair, SetOf, Shape
from podfit.readers.exports.table import OBJECTS, RECORDS

_MOST_UNPACKED = 8
"""A Karpenter pool can have a thousand machine types, so long lists of them are compressed."""
_WIDTH = 120
_CLASSES = {record.model: name for name, record in OBJECTS.items()}


def export_text(export: Export) -> str:
    return _laid_out(_Writer().written(export), "") + "\n"


class _Writer:
    def __init__(self) -> None:
        self._places: Places | None = None
        self._packed_lists: dict[Machines, int] = {}

    def written(self, export: Export) -> dict[str, Any]:
        return {"apiVersion": EXPORT, "version": VERSION, **self._fields("Export", export), **self._packed()}

    def _value(self, shape: Shape, value: Any) -> Any:
        match shape:
            case Either(shapes):
                if isinstance(value, Unknown):
                    return {"unknown": value.text}
                return None if value is None else self._value(shapes[0], value)
            case ListOf(item):
                return [self._value(item, each) for each in value]
            case SetOf(item):
                return sorted((self._value(item, each) for each in value), key=str)
            case Pair(first, second):
                return [self._value(first, value[0]), self._value(second, value[1])]
            case MapOf(item):
                return {_key(key): self._value(item, each) for key, each in value.items()}
            case str():
                return self._record(shape, value)
        if shape is object:
            name = _CLASSES[type(value)]
            return {**self._record(name, value), "class": name}
        if shape is Ref:
            return None if value is NOWHERE or self._places is None else self._places.add(value)
        return self._machines(value) if shape is Machines else value

    def _record(self, name: str, record: object) -> dict[str, Any]:
        """An outermost record carries the lines of all that is in it."""
        if self._places is not None:
            self._places.add_fields_of(record)
            return self._fields(name, record)
        self._places = places = Places()
        fields = self._fields(name, record)
        self._places = None
        return {**fields, "sources": places.written()} if places.written() else fields

    def _fields(self, name: str, record: object) -> dict[str, Any]:
        written = {}
        for row in RECORDS[name].rows:
            value = row.convert.from_model(getattr(record, row.attribute))
            # Some records are equal whatever their places, so only a plain value is compared with its default.
            is_plain = not isinstance(row.shape, str) and row.shape is not Ref
            if not (value is row.default or (is_plain and value == row.default)):
                written[row.name] = self._value(row.shape, value)
        return written

    def _machines(self, machines: Machines) -> dict[str, Any]:
        if machines.catalog is None and len(machines.types) <= _MOST_UNPACKED:
            return {"types": self._value(ListOf("Machine"), machines.types), "keys": sorted(machines.keys)}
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
        text = json.dumps({"types": [self._fields("Machine", machine) for machine in numbers], "lists": lists})
        return {"packedMachines": base64.b64encode(lzma.compress(text.encode())).decode()}


def _key(key: str | Unknown) -> str:
    return f"{UNKNOWN_KEY}{key}" if isinstance(key, Unknown) else key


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
