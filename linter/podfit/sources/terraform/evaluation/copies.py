"""The instances of resources and module calls, by `count`, `for_each` and OpenTofu's `enabled`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from podfit.model.verdict import Unknown
from podfit.sources.terraform.evaluation.scopes import Instance, Scope, Term
from podfit.sources.terraform.hcl.syntax import (
    Block,
    Entry,
    For,
    Get,
    Literal,
    Name,
    Object,
    Place,
    Tuple,
    attribute,
    key_and_value,
)

MAX_INSTANCES = 1000
"""Of one block."""

Evaluate = Callable[[Term], object]


@dataclass(frozen=True)
class Copy:
    address: str
    scope: Scope
    key: str | int | None = None
    doubt: str = ""
    """Why it stands for an unknown number of instances."""


class Copies:
    def __init__(self, evaluate: Evaluate) -> None:
        self._evaluate = evaluate
        self._copies: dict[tuple[Instance, Object], list[Copy]] = {}
        self._instances: dict[Scope, Instance] = {}

    def of(self, block: Block, instance: Instance) -> list[Copy]:
        key = (instance, block.body)
        if key not in self._copies:
            address = address_of(block, instance)
            self._copies[key] = [Copy(address, Scope(instance), doubt="it depends on itself")]
            self._copies[key] = list(self._repeat(block, address, Scope(instance)))
        return self._copies[key]

    def called(self, block: Block, copy: Copy) -> Instance | None:
        """None unless the module is local, and does not call itself."""
        caller = copy.scope.instance
        module = caller.module.callee(block)
        if module is None or module is caller.module or module in caller.callers:
            return None
        if copy.scope not in self._instances:
            inputs = {name: copy.scope.term(entry) for name, entry in block.body.named.items()}
            self._instances[copy.scope] = Instance(module, inputs, f"{copy.address}.", (*caller.callers, caller.module))
        return self._instances[copy.scope]

    def _repeat(self, block: Block, address: str, scope: Scope) -> Iterator[Copy]:
        stated = block.body.named
        if "count" in stated:
            yield from self._count(scope.term(stated["count"]), address, block.place)
        elif "for_each" in stated:
            yield from self._each(scope.term(stated["for_each"]), address, block.place)
        else:
            switch = _enabled(block)
            enabled = self._evaluate(scope.term(switch)) if switch else True
            if enabled is not False:
                yield Copy(address, scope, doubt="" if enabled is True else "its enabled does not resolve")

    def _count(self, term: Term, address: str, place: Place) -> Iterator[Copy]:
        count = self._evaluate(term)
        if isinstance(count, str) and re.fullmatch("[0-9]{1,9}", count):
            count = int(count)
        if type(count) is not int or count < 0:
            yield Copy(address, term.scope, doubt="its count does not resolve")
        elif count > MAX_INSTANCES:
            yield Copy(address, term.scope, doubt=f"its count is over {MAX_INSTANCES:,}")
        else:
            for index in range(count):
                names = {"count": Object([attribute("index", Literal(index), place)])}
                yield Copy(f"{address}[{index}]", term.scope.binding(names), index)

    def _each(self, term: Term, address: str, place: Place) -> Iterator[Copy]:
        scope = term.scope
        keys = self._evaluate(Term(For("key", "value", term, Entry(Name("key"), place)), scope))
        if not isinstance(keys, list) or not all(isinstance(key, str | Unknown) for key in keys):
            yield Copy(address, scope, doubt="its for_each does not resolve")
        elif len(keys) > MAX_INSTANCES:
            yield Copy(address, scope, doubt=f"its for_each has over {MAX_INSTANCES:,} entries")
        else:
            pairs = Term(For("key", "value", term, Entry(key_and_value(place), place, Name("key"))), scope)
            in_order = Term(For("key", "value", term, Entry(key_and_value(place), place)), scope)
            are_known = all(isinstance(key, str) for key in keys)
            for index, key in enumerate(keys):
                each = Get(pairs, Literal(key)) if are_known else Get(in_order, Literal(index))
                yield Copy(f'{address}["{key}"]', scope.binding({"each": each}), str(key))


def address_of(block: Block, instance: Instance) -> str:
    return instance.prefix + ".".join(("module", *block.labels) if block.type == "module" else block.labels)


def _enabled(block: Block) -> Entry | None:
    entry = block.body.named.get("lifecycle")
    body = entry.value if entry else None
    if isinstance(body, Tuple) and body.entries:
        body = body.entries[0].value
    return body.named.get("enabled") if isinstance(body, Object) else None
