"""Evaluates CEL over inputs that may be unknown.

The library turns every failure into a value, which `has()` then reads as "absent" and `filter` as "true". So an unknown
input is an exception here, and only `&&`, `||`, `all` and `exists` may overrule one, as CEL defines.
"""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cache, partial
from typing import Any

from celpy import celtypes
from celpy.evaluation import Activation, CELEvalError, Evaluator, base_functions

from podfit.engine.policies.inputs import FIELDS
from podfit.engine.policies.syntax import MACROS, Tree, bare, name_of, selection_of
from podfit.engine.policies.values import Table, Variable
from podfit.model.quantity import UNIT, parse_quantity
from podfit.model.verdict import Unknown

_KINDS = {
    type(None): "null",
    celtypes.BoolType | bool: "a bool",
    str: "a string",
    int | float: "a number",
    list: "a list",
    dict: "a map",
}


class UndecidedError(Exception):
    """The message says why, as a clause."""


def evaluate(tree: Tree, variables: Mapping[str, Variable]) -> bool:
    """Raises `UndecidedError`."""
    scope = {name: _Map(name, FIELDS[name], variable.field) for name, variable in variables.items()}
    try:
        return _truth(_Evaluator(tree, scope).visit(tree))
    except UndecidedError:
        raise
    except Exception as error:
        raise UndecidedError(f"it fails: {str(error)[:200] or type(error).__name__}") from None


class _Map(celtypes.MapType):
    """Converts an entry when it is read. It is empty as a `dict`, so it answers every question itself."""

    def __init__(
        self, title: str, keys: Iterable[str], read: Callable[[str], Hashable], open_prefixes: tuple[str, ...] = ()
    ) -> None:
        super().__init__()
        self._title, self._keys, self._read, self._open = title, keys, read, open_prefixes

    def _title_of(self, key: str) -> str:
        return f"{self._title}.{key}" if key.isidentifier() else f"{self._title}['{key}']"

    def __contains__(self, key: object) -> bool:
        key = str(key)
        if key not in self._keys and key.startswith(self._open):
            raise UndecidedError(f"{self._title_of(key)} is unknown")
        return key in self._keys

    def __getitem__(self, key: Any) -> Any:
        if key not in self:
            raise UndecidedError(f"{self._title} has no key {key}; test for it with `in` or has() first")
        return _to_cel(self._title_of(str(key)), self._read(str(key)))

    def __iter__(self) -> Iterator[Any]:
        if self._open:
            raise UndecidedError(f"not all of {self._title} is known")
        return map(celtypes.StringType, self._keys)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return self._title


def _to_cel(title: str, value: Hashable) -> Any:
    if isinstance(value, Unknown):
        raise UndecidedError(f"{title} is unknown")
    if isinstance(value, Table):
        return _Map(title, value.by_key, value.by_key.__getitem__, value.open_prefixes)
    if isinstance(value, tuple):
        return celtypes.ListType([_to_cel(f"{title}[{index}]", item) for index, item in enumerate(value)])
    if isinstance(value, str):
        return celtypes.StringType(value)
    if isinstance(value, int):
        return celtypes.IntType(value)
    return celtypes.DoubleType(value) if isinstance(value, float) else None


def _truth(value: Any) -> bool:
    if not isinstance(value, celtypes.BoolType | bool):
        raise UndecidedError(f"it gives {_kind(value)} where true or false is needed")
    return bool(value)


def _kind(value: Any) -> str:
    return next((name for kind, name in _KINDS.items() if isinstance(value, kind)), "a value")


def _plain(value: Any) -> Any:
    """So that numbers of different types compare, as they do in Kubernetes."""
    if _kind(value) == "a number":
        return int(value) if isinstance(value, int) else float(value)
    return value


def _equal(left: Any, right: Any) -> bool:
    if left is None or right is None:
        return left is right
    if _kind(left) != _kind(right):
        raise UndecidedError(f"it compares {_kind(left)} with {_kind(right)}")
    if isinstance(left, list):
        return len(left) == len(right) and all(map(_equal, left, right))
    if isinstance(left, dict):
        return len(left) == len(right) and all(key in right and _equal(left[key], right[key]) for key in left)
    return bool(_plain(left) == _plain(right))


def _ordered(compare: Callable[[Any, Any], Any], left: Any, right: Any) -> celtypes.BoolType:
    if _kind(left) != _kind(right):
        raise UndecidedError(f"it compares {_kind(left)} with {_kind(right)}")
    return celtypes.BoolType(compare(_plain(left), _plain(right)))


def _is_in(item: Any, holder: Any) -> celtypes.BoolType:
    if not isinstance(holder, list | dict):
        raise UndecidedError(f"`in` needs a list or a map, and has {_kind(holder)}")
    return celtypes.BoolType(item in holder if isinstance(holder, dict) else any(_equal(item, it) for it in holder))


def _contains(text: Any, part: Any) -> celtypes.BoolType:
    return celtypes.BoolType(str.__contains__(text, part)) if isinstance(text, str) else _is_in(part, text)


def _quantity(text: Any) -> celtypes.DoubleType:
    if (amount := parse_quantity(str(text))) is None:
        raise UndecidedError(f"{text} is no quantity")
    return celtypes.DoubleType(amount / UNIT)


@cache
def _activation() -> Activation:
    orders = {"_<_": operator.lt, "_<=_": operator.le, "_>_": operator.gt, "_>=_": operator.ge}
    functions: dict[str, Any] = {
        **{name: partial(_ordered, compare) for name, compare in orders.items()},
        "_==_": lambda left, right: celtypes.BoolType(_equal(left, right)),
        "_!=_": lambda left, right: celtypes.BoolType(not _equal(left, right)),
        "!_": lambda value: celtypes.BoolType(not _truth(value)),
        "_in_": _is_in,
        "contains": _contains,
        "quantity": _quantity,
    }
    return Activation(functions=functions)


def _settle(deciding: bool, parts: Iterable[Callable[[], Any]]) -> celtypes.BoolType:
    """One part that is `deciding` settles it, whatever the others are."""
    doubt = None
    for part in parts:
        try:
            if _truth(part()) is deciding:
                return celtypes.BoolType(deciding)
        except UndecidedError as error:
            doubt = doubt or error
    if doubt:
        raise doubt
    return celtypes.BoolType(not deciding)


class _Evaluator(Evaluator):
    def __init__(self, tree: Tree, scope: Mapping[str, Any]) -> None:
        super().__init__(tree, _activation())
        self._scope = scope

    def visit(self, tree: Tree) -> Any:
        tree = bare(tree)
        value = getattr(self, tree.data)(tree)
        if isinstance(value, CELEvalError):
            raise UndecidedError(f"it fails: {str(value.args[0]).partition(' applied to')[0][:200]}")
        return value

    def visit_children(self, tree: Tree) -> list[Any]:
        return [child if isinstance(child, str) else self.visit(child) for child in tree.children]

    def ident_value(self, name: str, root_scope: bool = False) -> Any:
        return self._scope[name] if name in self._scope else base_functions[name]

    def expr(self, tree: Tree) -> Any:
        condition, *branches = tree.children
        return self.visit(branches[0] if _truth(self.visit(condition)) else branches[1])

    def conditionalor(self, tree: Tree) -> Any:
        return _settle(True, (partial(self.visit, child) for child in tree.children))

    def conditionaland(self, tree: Tree) -> Any:
        return _settle(False, (partial(self.visit, child) for child in tree.children))

    def macro_has_eval(self, exprlist: Tree) -> Any:
        selection = selection_of(exprlist.children[0])
        assert selection is not None
        holder = self.visit(selection[0])
        if not isinstance(holder, dict):
            raise UndecidedError(f"has() needs an object or a map, and has {_kind(holder)}")
        return celtypes.BoolType(selection[1] in holder and holder[selection[1]] is not None)

    def member_dot_arg(self, tree: Tree) -> Any:
        macro = str(tree.children[1])
        if macro not in MACROS:
            return super().member_dot_arg(tree)
        items = self.visit(tree.children[0])
        if not isinstance(items, list | dict):
            raise UndecidedError(f"{macro} needs a list or a map, and has {_kind(items)}")
        variable, *bodies = tree.children[2].children

        def on(item: Any, body: Tree = bodies[0]) -> Any:
            return _Evaluator(body, {**self._scope, str(name_of(variable)): item}).visit(body)

        if macro in ("all", "exists"):
            return _settle(macro == "exists", (partial(on, item) for item in items))
        kept = [item for item in items if (macro == "map" and len(bodies) == 1) or _truth(on(item))]
        if macro == "exists_one":
            return celtypes.BoolType(len(kept) == 1)
        return celtypes.ListType([on(item, bodies[-1]) for item in kept] if macro == "map" else kept)
