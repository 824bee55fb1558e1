"""Finds the line behind each part of an evaluated value.

It follows references, loops and merges without evaluating them. Where several places could have supplied a part, it
takes the one whose literals agree best with the value. It decides only where findings point, never what a value is.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from podfit.model.location import KeyPath
from podfit.model.verdict import Unknown
from podfit.sources.terraform.evaluation.references import References
from podfit.sources.terraform.evaluation.scopes import Scope, Term, Typed
from podfit.sources.terraform.hcl.syntax import (
    Call,
    Conditional,
    Entry,
    For,
    Get,
    Literal,
    Node,
    Object,
    Opaque,
    Place,
    Source,
    Template,
    Tuple,
    attribute,
)
from podfit.sources.yaml.positions import Node as YamlNode
from podfit.sources.yaml.positions import node_tree
from podfit.sources.yaml.scalars import key_text

_STEPS = 200_000
"""For one value. What is left then points at its parent."""
_LONGEST_TRAIL = 100
_EITHER = ("try", "coalesce", "coalescelist", "tomap", "tolist", "tostring", "tonumber", "tobool", "nonsensitive")
_ENCODERS = ("yamlencode", "jsonencode")
"""Text that these make is decoded again before it is traced."""
_GATHERING = ("concat", "distinct", "compact", "values", "toset", "slice", "sort", "reverse", "setunion", "flatten")

_Key = str | int | None
"""None asks for every member, or says that a member's key is not plain to see."""


class Traced(NamedTuple):
    value: object
    """With each `Unknown` named after what does not resolve."""
    places: dict[KeyPath, Place]
    agreement: int = 0


class _Site(NamedTuple):
    node: Node
    scope: Scope
    place: Place
    trail: int = 0

    def to(self, node: Node) -> "_Site":
        return _Site(node, self.scope, self.place, self.trail + 1)


class Tracer:
    def __init__(self, references: References) -> None:
        self._references = references
        self._steps = 0

    def trace(self, value: object, node: Node, scope: Scope, place: Place) -> Traced:
        self._steps = _STEPS
        traced = self._best(value, [_Site(node, scope, place)])
        return traced._replace(places={(): place} | traced.places)

    def _best(self, value: object, sites: list[_Site]) -> Traced:
        found = (self._match(value, end) for site in sites for end in self._ends(site))
        return max(found, key=lambda traced: traced.agreement, default=Traced(value, {}))

    def _match(self, value: object, end: _Site) -> Traced:
        places: dict[KeyPath, Place] = {(): end.place}
        if isinstance(value, Unknown):
            named = value if value != Unknown() else Unknown(_text_of(end))
            return Traced(named, places, int(isinstance(end.node, Opaque)) - isinstance(end.node, Literal))
        if not isinstance(value, dict | list):
            written = self._plain(end)
            agreement = 0 if written is None else 1 if written == _as_text(value) else -1
            return Traced(value, places, agreement - isinstance(end.node, Object | Tuple | Opaque))
        agreement = -isinstance(end.node, Literal | Opaque)
        if isinstance(end.node, Object | Tuple):
            agreement -= len(end.node.entries) > len(value)
        parts = {}
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            step = key if isinstance(key, str | int) else str(key)
            part = self._best(item, [site for _, site in self._members(end, step)])
            places |= {(step, *path): place for path, place in part.places.items()}
            parts[key] = part.value
            agreement += part.agreement + bool(part.places)
        return Traced(parts if isinstance(value, dict) else list(parts.values()), places, agreement)

    def _ends(self, site: _Site) -> Iterator[_Site]:
        """The expressions that may be written out where this one leads."""
        self._steps -= 1
        if self._steps < 0 or site.trail > _LONGEST_TRAIL:
            return
        onward = [end for step in self._onward(site) for end in self._ends(step)]
        yield from onward or [site]

    def _onward(self, site: _Site) -> list[_Site]:
        if expansion := self._references.expand(site.node, site.scope):
            return [site.to(expansion)]
        match site.node:
            case Term(node, scope, place):
                return [_Site(node, scope, place or site.place, site.trail + 1)]
            case Typed(value):
                return [site.to(value)]
            case Get(target, key):
                return self._inside(site.to(target), self._key(site.to(key)))
            case Conditional(condition, then, otherwise):
                branches = {"true": [then], "false": [otherwise]}
                return [*map(site.to, branches.get(self._plain(site.to(condition)) or "", [then, otherwise]))]
            case Call("lookup", [target, key, *default]):
                return [*self._inside(site.to(target), self._key(site.to(key))), *map(site.to, default)]
            case Call("element" | "one", [target, *_]):
                return self._inside(site.to(target), None)
            case Call("yamldecode" | "jsondecode", [text]):
                files = (end for end in self._ends(site.to(text)) if end.place.text == end.place.source.text)
                return [end.to(_outline(node_tree(end.place.source.text), end.place.source, [_STEPS])) for end in files]
            case Call(name, arguments) if name in (*_EITHER, *_ENCODERS):
                return [*map(site.to, arguments)]
        return []

    def _inside(self, site: _Site, key: _Key) -> list[_Site]:
        return [member for end in self._ends(site) for _, member in self._members(end, key)]

    def _members(self, end: _Site, key: _Key) -> list[tuple[_Key, _Site]]:
        found: list[tuple[_Key, _Site]] = []
        self._steps -= 1
        match end.node:
            case Object() if isinstance(key, str) and key in end.node.named:
                return [(key, _entry(end, end.node.named[key]))]
            case Object(entries) if not isinstance(key, int):
                found = [(self._plain(end.to(entry.key)), _entry(end, entry)) for entry in entries if entry.key]
            case Object() if key == 0:
                # In JSON syntax a block need not be in a list.
                return [(key, end)]
            case Tuple(entries):
                found = [(index, _entry(end, entry)) for index, entry in enumerate(entries)]
            case For():
                found = list(self._results(end.node, end, key))
            case Call("merge", arguments, expands):
                sites = [*map(end.to, arguments)]
                sites = sites[:-1] + self._inside(sites[-1], None) if expands else sites
                found = [pair for site in sites[::-1] for each in self._ends(site) for pair in self._members(each, key)]
            case Call(name, arguments) if name in _GATHERING:
                sites = [member for argument in arguments for member in self._inside(end.to(argument), None)]
                if name == "flatten":
                    sites = [inner for site in sites for inner in self._inside(site, None)] + sites
                found = [(self._plain(site) if name == "toset" and type(key) is str else None, site) for site in sites]
        if key is None:
            return found
        return [pair for pair in found if pair[0] == key] or [pair for pair in found if pair[0] is None]

    def _results(self, loop: For, end: _Site, key: _Key) -> Iterator[tuple[_Key, _Site]]:
        result = loop.result
        keeps_keys = getattr(result.key, "name", "") == loop.key_name and isinstance(key, str)
        collections = self._ends(end.to(loop.collection))
        members = [pair for each in collections for pair in self._members(each, key if keeps_keys else None)]
        for name, member in members or [(None, _Site(Opaque(_text_of(end)), end.scope, result.place))]:
            place = member.place if loop.key_name or _reads(result.value, loop.value_name) else result.place
            label = Opaque("a key") if name is None else Term(Literal(name), end.scope, member.place)
            names = {loop.key_name or "": label, loop.value_name: Term(member.node, member.scope, member.place)}
            site = _Site(result.value, end.scope.binding(names), place, end.trail + 1)
            yield self._plain(site.to(result.key)) if result.key else None, site

    def _key(self, site: _Site) -> _Key:
        return site.node.value if isinstance(site.node, Literal) and type(site.node.value) is int else self._plain(site)

    def _plain(self, site: _Site) -> str | None:
        """A scalar's text, where references alone lead to it."""
        ends = [site] if isinstance(site.node, Literal) else list(self._ends(site))
        match [end.node for end in ends]:
            case [Literal(value)]:
                return _as_text(value)
            case [Template(parts)]:
                texts = [self._plain(ends[0].to(part.value)) for part in parts]
                return None if None in texts else "".join(filter(None, texts))
        return None


def _reads(node: Node, name: str) -> bool:
    """False for a `dynamic` block that its `for_each` only switches on: the line to edit is then the block."""
    return not isinstance(node, Object) or any(name in entry.place.text.partition("=")[2] for entry in node.entries)


def _entry(end: _Site, entry: Entry) -> _Site:
    return _Site(entry.value, end.scope, entry.place, max(end.trail - 1, 0))


def _as_text(value: object) -> str:
    return key_text(value) if value is None or isinstance(value, bool) else str(value)


def _text_of(end: _Site) -> str:
    if isinstance(end.node, Opaque):
        return end.node.text
    text = re.sub(r"^[\w\"./()-]+\s*=\s*", "", " ".join(end.place.text[:200].split()))
    return text if len(text) <= 60 else f"{text[:57]}..."


def _outline(node: YamlNode, source: Source, budget: list[int]) -> Node:
    """A YAML or JSON file as an expression. The budget bounds what its aliases expand to."""
    budget[0] -= 1
    if node.scalar is not None or budget[0] < 0:
        return Literal(node.scalar)
    entries = []
    for key, child in node.children.items():
        start = node.keys.get(key, child).start
        offset = source.line_starts[min(start.line, len(source.line_starts) - 2)] + start.column
        entries.append(attribute(str(key), _outline(child, source, budget), Place(source, offset, len(source.text))))
    return Object(entries) if node.is_mapping else Tuple(entries)
