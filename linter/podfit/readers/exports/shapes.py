"""The terms in which `table.py` states the export format."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from podfit.model.location import NOWHERE, Ref
from podfit.model.verdict import Unknown

UNKNOWN_KEY = "?"
"""Starts a key that does not resolve. No label's key can."""
REQUIRED = object()

Shape: TypeAlias = "str | type | Choice | Either | ListOf | MapOf | Pair | SetOf"
"""A string names a record of the table. A type is a scalar, `FactNames`, `Ref`, `Unknown`, `Machines`, or `object` for
any record that has a `meta`."""


class FactNames(str):
    """Names of facts, with `|` between them."""


@dataclass(frozen=True)
class Choice:
    values: tuple[str, ...]


@dataclass(frozen=True)
class Either:
    """The first shape, or in its place an `Unknown` or null."""

    shapes: tuple[Shape, ...]


@dataclass(frozen=True)
class ListOf:
    item: Shape


@dataclass(frozen=True)
class SetOf:
    item: Shape


@dataclass(frozen=True)
class MapOf:
    item: Shape


@dataclass(frozen=True)
class Pair:
    first: Shape
    second: Shape


TEXT = Either((str, Unknown))


def or_null(shape: Shape) -> Either:
    return Either((*(shape.shapes if isinstance(shape, Either) else (shape,)), type(None)))


class Conversion(NamedTuple):
    from_model: Callable[[Any], Any]
    to_model: Callable[[Any], Any]


AS_IT_IS = Conversion(lambda value: value, lambda value: value)


class Defaulted(NamedTuple):
    shape: Shape
    default: Any
    """What a file means by leaving it out, whatever the model's own default. It is converted like a stated value."""


def opt(shape: Shape, default: Any = None) -> Defaulted:
    """A field that may be left out. Without a default it is then empty, or null if it can be."""
    empty: dict[object, object] = {
        ListOf: (),
        SetOf: frozenset(),
        MapOf: {},
        str: "",
        TEXT: "",
        bool: False,
        Ref: NOWHERE,
    }
    return Defaulted(shape, empty.get(shape, empty.get(type(shape))) if default is None else default)


def many(item: Shape) -> Defaulted:
    return opt(ListOf(item))


def maybe(shape: Shape) -> Defaulted:
    return opt(or_null(shape))


class Converted(NamedTuple):
    """A field whose attribute has another name or type. `to_model` raises a built-in error for a wrong value."""

    field: "Shape | Defaulted"
    attribute: str
    from_model: Callable[[Any], Any]
    to_model: Callable[[Any], Any]


class Row:
    def __init__(self, name: str, field: "Shape | Defaulted | Converted") -> None:
        self.name, self.attribute = name, re.sub("[A-Z]", r"_\g<0>", name).lower()
        self.convert = AS_IT_IS
        if isinstance(field, Converted):
            self.attribute, self.convert = field.attribute, Conversion(field.from_model, field.to_model)
            field = field.field
        self.shape, self.default = field if isinstance(field, Defaulted) else Defaulted(field, REQUIRED)


class Record:
    def __init__(self, model: Callable[..., Any], /, **fields: "Shape | Defaulted | Converted") -> None:
        self.model = model
        """A class, or a function that makes one. It is called with each row's attribute as a keyword."""
        self.rows = tuple(Row(name, field) for name, field in fields.items())
