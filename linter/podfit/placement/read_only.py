"""Every rule is given the same objects, so none may change them.

These are real dicts and lists, so that they still compare, copy and serialise as such.
"""

from dataclasses import is_dataclass
from typing import Any, NoReturn, TypeVar, cast

from podfit.model.location import Ref
from podfit.model.machines import Machines
from podfit.model.pods import Pod
from podfit.model.settings import Stated

T = TypeVar("T")


def refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError("what a rule is given is read-only; change a copy of it")


class _Dict(dict[object, object]):
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class _List(list[object]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = refuse
    append = clear = extend = insert = pop = remove = reverse = sort = refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class ReadOnly:
    """Each attribute can be set once."""

    __delattr__ = refuse

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self) or hasattr(type(self), name):
            refuse()
        super().__setattr__(name, value)


_CONTAINERS = (dict, list, set)
_PLAIN = frozenset((str, int, bool, dict, frozenset, type(None), Ref, Stated))
"""Not looked into. `Stated` is raw configuration, which the readers go through again for the next graph."""


def read_only(value: T) -> T:
    """A copy of nested dicts, lists and sets that refuses changes. Anything else is returned as it is."""
    copy: Any = value
    if type(copy) is dict:
        copy = _Dict({key: read_only(item) if type(item) in _CONTAINERS else item for key, item in copy.items()})
    elif type(copy) is list:
        copy = _List(copy)
    elif type(copy) is tuple:
        copy = tuple(map(read_only, copy))
    elif type(copy) is set:
        copy = frozenset(copy)
    return cast("T", copy)


def seal(model: object) -> None:
    """Makes the dicts inside frozen dataclasses read-only, in place and at any depth."""
    waiting: list[Any] = [model]
    seen: set[int] = set()
    while waiting:
        item = waiting.pop()
        if type(item) in _PLAIN:
            continue
        if type(item) is tuple:
            waiting += item
        elif isinstance(item, Machines):
            waiting += (*item.types, item.catalog) if id(item) not in seen else ()
            seen.add(id(item))
        elif is_dataclass(item) and id(item) not in seen:
            seen.add(id(item))
            # A pod caches its sums on first use, so they are worked out now, to be sealed with the rest.
            sums = {"requests": item.requests, "limits": item.limits} if isinstance(item, Pod) else {}
            fields = vars(item)
            fields |= sums
            for name, value in fields.items():
                if name[0] != "_" and (
                    type(value) is dict or (type(value) is tuple and value and type(value[0]) is tuple)
                ):
                    fields[name] = read_only(value)
                if type(value) not in _PLAIN:
                    waiting.append(value)
