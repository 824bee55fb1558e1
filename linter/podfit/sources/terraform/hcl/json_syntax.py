"""Terraform's JSON syntax to the same tree as the native one. Every function raises `HclError`."""

import json
import math
import re
from collections.abc import Iterator

from podfit.sources.terraform.hcl.parser import parse_expression, parse_template
from podfit.sources.terraform.hcl.syntax import (
    Block,
    Entry,
    HclError,
    Literal,
    Node,
    Object,
    Opaque,
    Place,
    Source,
    Tuple,
    attribute,
    body_of,
    string_of,
)

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[][{}]|[^][{}\s,:"]+')
_LABEL_COUNTS = {"resource": 2, "data": 2, "module": 1, "variable": 1, "output": 1, "provider": 1}


def parse_json_values(source: Source) -> list[Entry]:
    """The top-level members, with strings taken literally, as in a variables file."""
    tokens = _TOKEN.finditer(source.text)
    try:
        json.loads(source.text, parse_int=float)
        top = _value(next(tokens), tokens, source).value
    except json.JSONDecodeError as error:
        raise HclError(error.msg[0].lower() + error.msg[1:], Place(source, error.pos, error.pos + 1)) from None
    except RecursionError:
        raise HclError("it is nested too deeply", Place(source, 0, 1)) from None
    if not isinstance(top, Object):
        raise HclError("expected an object", Place(source, 0, 1))
    return top.entries


def parse_json_blocks(source: Source) -> list[Block]:
    blocks: list[Block] = []
    try:
        for entry in parse_json_values(source):
            name = string_of(entry.key) or ""
            blocks += _blocks(name, (), entry, _LABEL_COUNTS.get(name, 0))
    except RecursionError:
        raise HclError("it is nested too deeply", Place(source, 0, 1)) from None
    return blocks


def _value(token: re.Match[str], tokens: Iterator[re.Match[str]], source: Source) -> Entry:
    place = Place(source, *token.span())
    entries = []
    if token[0] == "{":
        while (key := next(tokens))[0] != "}":
            member = _value(next(tokens), tokens, source)
            entries.append(attribute(json.loads(key[0]), member.value, member.place._replace(start=key.start())))
        return Entry(Object(entries), place)
    if token[0] == "[":
        while (item := next(tokens))[0] != "]":
            entries.append(_value(item, tokens, source))
        return Entry(Tuple(entries), place)
    value = json.loads(token[0], parse_int=float)
    if isinstance(value, float):
        if not math.isfinite(value):
            return Entry(Opaque("a number"), place)
        value = int(value) if value.is_integer() else value
    return Entry(Literal(value), place)


def _blocks(name: str, labels: tuple[str, ...], entry: Entry, missing_labels: int) -> Iterator[Block]:
    if isinstance(entry.value, Tuple):
        for item in entry.value.entries:
            yield from _blocks(name, labels, item, missing_labels)
    elif isinstance(entry.value, Object) and missing_labels:
        for label, member in entry.value.named.items():
            yield from _blocks(name, (*labels, label), member, missing_labels - 1)
    elif isinstance(entry.value, Object):
        yield Block(name, labels, _variable(entry.value) if name == "variable" else _body(entry.value), entry.place)


def _variable(body: Object) -> Object:
    """Its type is an expression in a string, and its default is literal."""
    kind = body.named.get("type")
    if kind is None or (text := string_of(kind.value)) is None:
        return body
    return Object([*body.entries, kind._replace(value=_embedded(text, kind.place, template=False))])


def _body(body: Object) -> Object:
    attributes: list[Entry] = []
    blocks: list[Block] = []
    for name, entry in body.named.items():
        if name == "dynamic" and isinstance(entry.value, Object):
            blocks += _blocks(name, (), entry, 1)
        elif name != "//":
            attributes.append(Entry(_expression(entry), entry.place, _embedded(name, entry.place)))
    return body_of(attributes, blocks)


def _expression(entry: Entry) -> Node:
    if isinstance(entry.value, Object):
        return _body(entry.value)
    if isinstance(entry.value, Tuple):
        return Tuple([item._replace(value=_expression(item)) for item in entry.value.entries])
    text = string_of(entry.value)
    return entry.value if text is None else _embedded(text, entry.place)


def _embedded(text: str, place: Place, *, template: bool = True) -> Node:
    if template and "{" not in text:
        return Literal(text)
    return (parse_template if template else parse_expression)(Source(place.source.file, text, place))
