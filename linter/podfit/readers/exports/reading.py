"""An export's document to the model."""

import base64
import json
import lzma
from contextlib import suppress
from functools import lru_cache
from typing import Any

from podfit.model.export import VERSION, Export
from podfit.model.location import NOWHERE, KeyPath, Ref, dotted
from podfit.model.machines import Machines
from podfit.model.settings import UsageError
from podfit.model.verdict import Unknown
from podfit.readers.exports.places import ExportedOrigin, path_of
from podfit.readers.exports.shapes import (
    REQUIRED,
    UNKNOWN_KEY,
    Choice,
    Either,
    FactNames,
    ListOf,
    MapOf,
    Pair,
    Row,
    SetOf,
    Shape,
)
from podfit.readers.exports.table import OBJECTS, RECORDS
from podfit.sources.documents import Document
from podfit.sources.limits import MAX_FILE_BYTES

_ENVELOPE = ("apiVersion", "version", "packedMachines")
_NEWER = "a newer podfit may have written it"
_WRONG_SHAPE = (LookupError, TypeError, ValueError, AttributeError)


class _DamageError(Exception):
    def __init__(self, path: KeyPath, problem: str) -> None:
        self.path, self.problem = path, problem


@lru_cache(maxsize=64)
def read_export(document: Document) -> Export:
    """Raises `UsageError`."""
    data, version = document.data, document.data.get("version")
    try:
        if type(version) is int and version > VERSION:
            raise _DamageError(("version",), f"a newer podfit wrote it in version {version}; this one reads {VERSION}")
        if version != VERSION:
            raise _DamageError(("version",), f"expected {VERSION}")
        reader = _Reader(document.unit.name, data.get("packedMachines"), of_platform=document.kind == "Pools")
        export: Export = reader.value("Export", {key: data[key] for key in data if key not in _ENVELOPE}, ())
    except _DamageError as error:
        span = document.ref.child(*error.path).span()
        where = f"{dotted(error.path)}: " if error.path else ""
        message = f"{span.file}:{span.line}:{span.column}: this export cannot be read: {where}{error.problem}"
        raise UsageError(message) from None
    return export


class _Reader:
    def __init__(self, file: str, packed: object, *, of_platform: bool) -> None:
        self._file, self._of_platform = file, of_platform
        self._origins: list[ExportedOrigin] = []
        self._packed: list[Machines] = []
        if packed is not None:
            self._unpack(packed)

    def value(self, shape: Shape, data: Any, path: KeyPath) -> Any:
        match shape:
            case Either(shapes):
                return self._one_of(shapes, data, path)
            case Choice(values) if data in values:
                return data
            case ListOf(item) | SetOf(item) if type(data) is list:
                items = (self.value(item, each, (*path, index)) for index, each in enumerate(data))
                return tuple(items) if isinstance(shape, ListOf) else frozenset(items)
            case Pair(first, second) if type(data) is list and len(data) == 2:
                return self.value(first, data[0], (*path, 0)), self.value(second, data[1], (*path, 1))
            case MapOf(item) if type(data) is dict:
                return {_key(key): self.value(item, each, (*path, key)) for key, each in data.items()}
            case str() | type():
                with suppress(*_WRONG_SHAPE):
                    return self._instance(shape, data, path)
        raise _misplaced(data, path)

    def _instance(self, shape: str | type, data: Any, path: KeyPath) -> Any:
        """Raises a built-in error for data of the wrong shape."""
        if isinstance(shape, str):
            return self._record(shape, data, path)
        if shape is Ref:
            return NOWHERE if data is None else self._ref(data)
        if shape is Unknown:
            return Unknown(self.value(str, data["unknown"], path))
        if shape is Machines:
            return self._machines(data, path)
        if shape is object:
            fields = {key: item for key, item in data.items() if key != "class"}
            if data["class"] not in OBJECTS:
                raise _DamageError((*path, "class"), f"there is no class {data['class']}; {_NEWER}")
            return self._record(data["class"], fields, path)
        if type(data) is not (str if shape is FactNames else shape):
            raise TypeError
        return data

    def _one_of(self, shapes: tuple[Shape, ...], data: Any, path: KeyPath) -> Any:
        if data is None and type(None) in shapes:
            return None
        errors = []
        for shape in shapes:
            try:
                return self.value(shape, data, path)
            except _DamageError as error:
                errors.append(error)
        raise max(errors, key=lambda error: len(error.path))

    def _record(self, name: str, data: dict[str, Any], path: KeyPath) -> Any:
        record = RECORDS[name]
        if "sources" in data:
            self._origins = [
                ExportedOrigin(str(each["file"]), each["lines"], of_platform=self._of_platform)
                for each in data["sources"]
            ]
        if strange := sorted(data.keys() - {row.name for row in record.rows} - {"sources"}):
            raise _DamageError((*path, strange[0]), f"there is no such field; {_NEWER}")
        if missing := [row.name for row in record.rows if row.default is REQUIRED and row.name not in data]:
            raise _DamageError(path, f"the field {missing[0]} is missing")
        if name == "Unit" and type(data["name"]) is str:
            # Two repositories may both have an overlay `prod`.
            data = {**data, "name": f"{self._file}: {data['name']}"}
        return record.model(**{row.attribute: self._attribute(row, data, path) for row in record.rows})

    def _attribute(self, row: Row, data: dict[str, Any], path: KeyPath) -> Any:
        if row.name not in data:
            return row.convert.to_model(row.default)
        value = self.value(row.shape, data[row.name], (*path, row.name))
        try:
            return row.convert.to_model(value)
        except _WRONG_SHAPE:
            raise _misplaced(data[row.name], (*path, row.name)) from None

    def _ref(self, written: str) -> Ref:
        number, _, pointer = written.partition("#")
        return Ref(self._origins[int(number)], path_of(pointer))

    def _machines(self, data: dict[str, Any], path: KeyPath) -> Machines:
        if "packed" in data:
            packed: Machines = self._packed[data["packed"]]
            return packed
        types = self.value(ListOf("Machine"), data["types"], (*path, "types"))
        return Machines(types, self.value(SetOf(str), data["keys"], (*path, "keys")))

    def _unpack(self, packed: Any) -> None:
        try:
            data = json.loads(lzma.LZMADecompressor().decompress(base64.b64decode(packed), MAX_FILE_BYTES))
            types = self.value(ListOf("Machine"), data["types"], ())
            for each in data["lists"]:
                catalog = None if each["catalog"] is None else self._packed[each["catalog"]]
                self._packed.append(Machines((types[number] for number in each["types"]), each["keys"], catalog))
        except (_DamageError, lzma.LZMAError, LookupError, TypeError, ValueError):
            raise _DamageError(("packedMachines",), "it is damaged") from None


def _misplaced(data: Any, path: KeyPath) -> _DamageError:
    return _DamageError(path, f"{json.dumps(data)[:40]} does not belong here")


def _key(written: str) -> str | Unknown:
    return Unknown(written.removeprefix(UNKNOWN_KEY)) if written.startswith(UNKNOWN_KEY) else written
