"""Typed access to a document. A value of the wrong shape reads as unknown, so no reader can trip on one."""

from collections.abc import Iterator
from typing import Any

from podfit.model.location import NOWHERE, KeyPath, Origin, Ref
from podfit.model.meta import Meta, ObjectId
from podfit.model.quantity import parse_quantity
from podfit.model.verdict import Text, Unknown
from podfit.sources.documents import Document

_UNKNOWN = Unknown()


class Field:
    """A value with its place. False if it is missing or null. Everything inside an unknown value is unknown."""

    __slots__ = ("origin", "path", "value")

    def __init__(self, value: Any, origin: Origin, path: KeyPath = ()) -> None:
        self.value, self.origin, self.path = value, origin, path

    @staticmethod
    def of(document: Document) -> "Field":
        return Field(document.data, *document.ref)

    @property
    def ref(self) -> Ref:
        return Ref(self.origin, self.path)

    @property
    def unknown(self) -> bool:
        return isinstance(self.value, Unknown)

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "Field":
        value = self.value
        if type(value) is dict:
            value = value.get(key)
        elif value is not None and type(value) is not Unknown:
            value = _UNKNOWN
        return Field(value, self.origin, (*self.path, key))

    def at(self, *keys: str) -> "Field":
        field = self
        for key in keys:
            field = field[key]
        return field

    def __iter__(self) -> Iterator["Field"]:
        """A list's items. An unknown list has one item, which is unknown."""
        if type(self.value) is list:
            for index, item in enumerate(self.value):
                yield Field(item, self.origin, (*self.path, index))
        elif self.value is not None:
            yield self._as_unknown()

    def items(self) -> Iterator[tuple[Text, "Field"]]:
        """A mapping's entries. An unknown mapping has one, whose key and value are unknown."""
        if type(self.value) is dict:
            for key, item in self.value.items():
                yield key, Field(item, self.origin, (*self.path, str(key)))
        elif self.value is not None:
            unknown = self._as_unknown()
            yield unknown.value, unknown

    def text(self, default: str = "") -> Text:
        if self.value is None:
            return default
        return self.value if isinstance(self.value, str | Unknown) else _UNKNOWN

    def texts(self) -> tuple[Text, ...]:
        return tuple(item.text() for item in self) if self.value is not None else ()

    def strings(self) -> tuple[str, ...]:
        """A list's items as they are written, known or not."""
        return tuple(map(str, self.texts()))

    def labels(self) -> dict[Text, Text]:
        if self.value is None:
            return {}
        return {key: item.text() for key, item in self.items()}

    def integer(self, default: int | None = None) -> int | None:
        """`default` if missing; None if unknown."""
        if self.value is None:
            return default
        return self.value if type(self.value) is int else None

    def boolean(self, default: bool = False) -> bool | None:
        """`default` if missing; None if unknown."""
        if self.value is None:
            return default
        return self.value if type(self.value) is bool else None

    def quantity(self) -> int | None:
        """Thousandths; None if missing or unknown."""
        return parse_quantity(self.value)

    def resources(self) -> dict[str, int]:
        """The entries of a mapping of quantities that resolve."""
        if type(self.value) is not dict:
            return {}
        amounts = ((name, parse_quantity(value)) for name, value in self.value.items())
        return {name: amount for name, amount in amounts if type(name) is str and amount is not None and amount >= 0}

    def _as_unknown(self) -> "Field":
        return self if self.unknown else Field(_UNKNOWN, self.origin, self.path)


UNSTATED = Field(None, NOWHERE.origin)
UNRESOLVED = Field(Unknown(), NOWHERE.origin)


def or_default(stated: Field, default: object) -> Field:
    return stated if stated else Field(default, stated.origin, stated.path)


def first(*fields: Field) -> Field:
    """The first that is stated, or else the first."""
    return next((stated for stated in fields if stated), fields[0])


def block(stated: Field) -> Field:
    """A nested block, which Terraform and what is generated from it may write as a list of one."""
    if type(stated.value) is list:
        return next(iter(stated), Field(None, stated.origin, stated.path))
    return stated


def scalar(stated: Field) -> Text:
    """Text, taking a number or a boolean as it is spelt, as most pool tools do."""
    if type(stated.value) is bool or (type(stated.value) is int and abs(stated.value) < 2**63):
        return str(stated.value).lower()
    return stated.text()


def one_or_many(stated: Field) -> tuple[Text, ...]:
    items = stated if type(stated.value) is list else (stated,)
    return tuple(dict.fromkeys(filter(None, map(scalar, items))))


def equals(stated: Field, *values: str) -> bool | None:
    """Whether the text is one of the lower-case `values`, in any letter case; None if unknown."""
    text = stated.text()
    return text.lower() in values if isinstance(text, str) else None


def read_meta(document: Document, *, namespaced: bool = True) -> Meta:
    """A name that does not resolve is kept as written; such a namespace counts as unstated."""
    metadata = Field.of(document)["metadata"]
    namespace = metadata["namespace"].text() if namespaced else ""
    name = metadata["name"].text() or metadata["generateName"].text("(unnamed)")
    identity = ObjectId(document.kind, namespace if namespace and isinstance(namespace, str) else None, str(name))
    return Meta(identity, document.ref, document.unit, metadata["labels"].labels(), metadata["annotations"].labels())
