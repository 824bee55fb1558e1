"""Frozen dataclasses that cost little to define.

`dataclass(frozen=True)` compiles six methods for each class as its module loads, which comes to a third of a short run.
A record is a dataclass to `fields` and `replace`, but shares five of them and compiles `__init__` on first use.
"""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, overload

T = TypeVar("T")


@overload
def record(cls: type[T], /) -> type[T]: ...
@overload
def record(*, eq: bool = True) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: Any = None, /, *, eq: bool = True) -> Any:
    """With `eq=False`, an instance equals only itself."""
    return _define(cls, eq) if cls else lambda cls: _define(cls, eq)


def _define(cls: Any, eq: bool) -> Any:
    # Without a docstring, `dataclass` makes one from the signature, slowly.
    cls.__doc__ = cls.__doc__ or cls.__name__
    dataclass(cls, init=False, repr=False, eq=False)

    def first_init(self: object, /, *values: object, **named: object) -> None:
        cls.__init__ = _compile_init(cls)
        cls.__init__(self, *values, **named)

    methods: dict[str, Any] = {
        "__init__": first_init,
        "__repr__": _show,
        "__setattr__": _refuse,
        "__delattr__": _refuse,
    }
    if eq:
        key = attrgetter(*(each.name for each in fields(cls) if each.compare))
        methods["__eq__"] = lambda self, other: key(self) == key(other) if type(other) is type(self) else NotImplemented
        methods["__hash__"] = lambda self: hash(key(self))
    for name, method in methods.items():
        if name not in cls.__dict__:
            setattr(cls, name, method)
    return cls


def _compile_init(cls: Any) -> Any:
    scope: dict[str, Any] = {"MISSING": MISSING}
    parameters, body = ["self"], ["_values = self.__dict__"]
    for each in fields(cls):
        name = value = each.name
        if each.default_factory is not MISSING:
            scope[f"_make_{name}"] = each.default_factory
            value = f"_make_{name}() if {name} is MISSING else {name}"
        scope[f"_default_{name}"] = each.default
        optional = each.default is not MISSING or each.default_factory is not MISSING
        parameters.append(f"{name}=_default_{name}" if optional else name)
        body.append(f"_values[{name!r}] = {value}")
    exec(f"def __init__({', '.join(parameters)}): {'; '.join(body)}", scope)
    scope["__init__"].__qualname__ = f"{cls.__qualname__}.__init__"
    return scope["__init__"]


def _show(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _refuse(self: object, name: str, value: object = None) -> None:
    raise FrozenInstanceError(f"cannot change the field {name!r}")
