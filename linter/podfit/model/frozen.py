"""Every rule is given the same objects, so each is frozen as it is made."""

from typing import Any, NoReturn, TypeVar

K = TypeVar("K")
V = TypeVar("V")


def refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError("what a rule is given is read-only; change a copy of it")


class FrozenDict(dict[K, V]):
    """Unlike `MappingProxyType`, it can be pickled, deep-copied and written as JSON. Its copies are plain dicts."""

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Draft(dict[K, V]):
    """For a library that makes a dict and fills it itself."""

    __slots__ = ()

    def freeze(self) -> None:
        self.__class__ = FrozenDict  # type: ignore[assignment]


class FrozenFields:
    """For a frozen dataclass that is given dicts."""

    def __post_init__(self) -> None:
        fields = vars(self)
        for name, value in fields.items():
            if type(value) is dict:
                fields[name] = FrozenDict(value)


class SetOnce:
    """Each attribute can be set once."""

    __delattr__ = refuse

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self) or hasattr(type(self), name):
            refuse()
        super().__setattr__(name, value)
