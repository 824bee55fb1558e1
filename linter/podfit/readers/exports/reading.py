"""An export's document to the model. The model's type hints say what each field must be."""

import base64
import json
import lzma
from collections.abc import Mapping
from dataclasses import MISSING
from enum import Flag
from functools import lru_cache, reduce
from operator import or_
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from podfit.model.export import VERSION, Export
from podfit.model.location import NOWHERE, KeyPath, Ref, dotted
from podfit.model.machines import Machine, Machines
from podfit.model.meta import Unit
from podfit.model.settings import UsageError
from podfit.model.verdict import Unknown
from podfit.readers.exports.fields import UNKNOWN_KEY, fields_of, is_record, object_types
from podfit.readers.exports.places import ExportedOrigin, path_of
from podfit.sources.documents import Document
from podfit.sources.limits import MAX_FILE_BYTES

_ENVELOPE = ("apiVersion", "version", "packedMachines")
_NEWER = "a newer podfit may have written it"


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
        export: Export = reader.value(Export, {key: data[key] for key in data if key not in _ENVELOPE}, ())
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

    def value(self, hint: Any, data: Any, path: KeyPath) -> Any:
        origin, parts = get_origin(hint), get_args(hint)
        if origin in (Union, UnionType):
            return self._one_of(parts, data, path)
        if origin is Literal and data in parts:
            return data
        if origin in (tuple, frozenset) and type(data) is list:
            hints = parts if origin is tuple and parts[-1] is not ... else parts[:1] * len(data)
            if len(hints) == len(data):
                return origin(self.value(each, data[index], (*path, index)) for index, each in enumerate(hints))
        elif origin in (Mapping, dict) and type(data) is dict:
            return {_key(key): self.value(parts[1], item, (*path, key)) for key, item in data.items()}
        elif origin is None:
            try:
                return self._instance(hint, data, path)
            except (LookupError, TypeError, ValueError, AttributeError):
                pass
        raise _DamageError(path, f"{json.dumps(data)[:40]} does not belong here")

    def _instance(self, hint: Any, data: Any, path: KeyPath) -> Any:
        """Raises a built-in error for data of the wrong shape."""
        if hint is Ref:
            return NOWHERE if data is None else self._ref(data)
        if hint is Unknown:
            return Unknown(self.value(str, data["unknown"], path))
        if hint is Machines:
            return self._machines(data, path)
        if hint is object:
            fields = {key: item for key, item in data.items() if key != "class"}
            if data["class"] not in object_types():
                raise _DamageError((*path, "class"), f"there is no class {data['class']}; {_NEWER}")
            return self._record(object_types()[data["class"]], fields, path)
        if issubclass(hint, Flag):
            return reduce(or_, (hint[name] for name in data.split("|") if name), hint(0))
        if is_record(hint):
            return self._record(hint, data, path)
        if type(data) is not hint:
            raise TypeError
        return data

    def _one_of(self, hints: tuple[Any, ...], data: Any, path: KeyPath) -> Any:
        if data is None and type(None) in hints:
            return None
        errors = []
        for hint in hints:
            try:
                return self.value(hint, data, path)
            except _DamageError as error:
                errors.append(error)
        raise max(errors, key=lambda error: len(error.path))

    def _record(self, record: Any, data: dict[str, Any], path: KeyPath) -> Any:
        fields = fields_of(record)
        if "sources" in data:
            self._origins = [
                ExportedOrigin(str(each["file"]), each["lines"], of_platform=self._of_platform)
                for each in data["sources"]
            ]
        if strange := sorted(data.keys() - fields.keys() - {"sources"}):
            raise _DamageError((*path, strange[0]), f"there is no such field; {_NEWER}")
        if missing := [key for key, field in fields.items() if field.default is MISSING and key not in data]:
            raise _DamageError(path, f"the field {missing[0]} is missing")
        stated = ((key, field) for key, field in fields.items() if key in data)
        made = record(**{field.name: self.value(field.hint, data[key], (*path, key)) for key, field in stated})
        # Two repositories may both have an overlay `prod`.
        return made._replace(name=f"{self._file}: {made.name}") if record is Unit else made

    def _ref(self, written: str) -> Ref:
        number, _, pointer = written.partition("#")
        return Ref(self._origins[int(number)], path_of(pointer))

    def _machines(self, data: dict[str, Any], path: KeyPath) -> Machines:
        if "packed" in data:
            packed: Machines = self._packed[data["packed"]]
            return packed
        types = self.value(tuple[Machine, ...], data["types"], (*path, "types"))
        return Machines(types, self.value(frozenset[str], data["keys"], (*path, "keys")))

    def _unpack(self, packed: Any) -> None:
        try:
            data = json.loads(lzma.LZMADecompressor().decompress(base64.b64decode(packed), MAX_FILE_BYTES))
            types = self.value(tuple[Machine, ...], data["types"], ())
            for each in data["lists"]:
                catalog = None if each["catalog"] is None else self._packed[each["catalog"]]
                self._packed.append(Machines((types[number] for number in each["types"]), each["keys"], catalog))
        except (_DamageError, lzma.LZMAError, LookupError, TypeError, ValueError):
            raise _DamageError(("packedMachines",), "it is damaged") from None


def _key(written: str) -> str | Unknown:
    return Unknown(written.removeprefix(UNKNOWN_KEY)) if written.startswith(UNKNOWN_KEY) else written
