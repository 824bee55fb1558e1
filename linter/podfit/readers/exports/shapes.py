"""The terms in which `table.py` states the export format."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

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
    """Between an attribute and a value of its row's shape. `to_model` raises a built-in error for a wrong value."""

    from_model: Callable[[Any], Any]
    to_model: Callable[[Any], Any]


AS_IT_IS = Conversion(lambda value: value, lambda value: value)


class Row(NamedTuple):
    name: str
    """In the file."""
    attribute: str
    """In the model."""
    shape: Shape
    default: Any = REQUIRED
    """What a file means by leaving it out, whatever the model's own default. It is converted like a stated value."""
    convert: Conversion = AS_IT_IS


class Record:
    def __init__(self, model: Callable[..., Any], *rows: Row) -> None:
        self.model = model
        """A class, or a function that makes one. It is called with each row's attribute as a keyword."""
        self.rows = rows
