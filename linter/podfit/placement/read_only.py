"""Every rule is given the same objects, so none may change them.

These are real dicts and lists, so that they still compare, copy and serialise as such.
"""

from typing import Any, NoReturn, TypeVar, cast

from podfit.model.location import Ref
from podfit.model.machines import Machine, Machines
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
_NOT_SEALED = frozenset((str, int, bool, frozenset, type(None), Ref, Stated))
"""`Stated` is raw configuration, which the readers go through again for the next graph."""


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
    for item in waiting:
        if type(item) is tuple:
            waiting += item
        elif id(item) in seen or type(item) in _NOT_SEALED:
            continue
        elif type(item) is Machines:
            seen.add(id(item))
            waiting += (item.types, item.catalog)
        elif hasattr(item, "__dataclass_fields__"):
            seen.add(id(item))
            fields = vars(item)
            if type(item) is Pod:
                # A pod caches its sums on first use, so they are worked out now, to be sealed with the rest.
                fields |= {"requests": item.requests, "limits": item.limits}
            if type(item) is Machine:
                fields["deductions"] = read_only(item.deductions)
            for name, value in fields.items():
                if type(value) is dict:
                    fields[name] = value if name[0] == "_" else _Dict(value)
                elif type(value) not in _NOT_SEALED:
                    waiting.append(value)
