"""YAML inside Terraform, as manifests or as values: heredocs, files, templates, `yamlencode` and object expressions."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from podfit.model.location import NOWHERE, FixedOrigin, Ref, Span, ref_at
from podfit.model.meta import Unit
from podfit.model.reporting.findings import Finding
from podfit.model.verdict import Unknown
from podfit.sources.documents import Document, Loaded
from podfit.sources.renderers.helm.values import parse_values, syntax_errors
from podfit.sources.renderers.layers import Layer
from podfit.sources.terraform.evaluation.program import MAX_CHAIN
from podfit.sources.terraform.evaluation.root_module import Evaluation
from podfit.sources.terraform.evaluation.scopes import Scope, Term, Typed
from podfit.sources.terraform.evaluation.stand_ins import encoded_text, stand_in
from podfit.sources.terraform.hcl.syntax import (
    Call,
    Conditional,
    Entry,
    For,
    Get,
    Literal,
    Name,
    Node,
    Object,
    Place,
    Template,
    Tuple,
    key_and_value,
    string_of,
)
from podfit.sources.terraform.origins import EmbeddedOrigin, TracedOrigin
from podfit.sources.yaml.manifests import parse_manifests
from podfit.sources.yaml.positions import YamlOrigin

_DIRECTIVE = "${a directive}"
"""Stands for the text of an `if` or a `for` that does not resolve."""
_UNKNOWN_LINE = re.compile(r"^[ \t]*\$\{[^{}\n]*\}[ \t]*$", re.MULTILINE)


class _Site(NamedTuple):
    node: Node
    scope: Scope
    place: Place


class _Text(NamedTuple):
    text: str
    lines: list[Span]
    """The place of each line of `text`."""


def embedded_objects(evaluation: Evaluation, entry: Entry, scope: Scope, unit: Unit) -> Loaded | None:
    """None if not even the kind of object resolves."""
    site = _written_out(evaluation, _Site(entry.value, scope, entry.place))
    if (written := _text_of(evaluation, site)) is None:
        value, places, _ = evaluation.traced(*site)
        if (text := encoded_text(value)) is None:
            return as_object(value, Ref(TracedOrigin(places)), unit)
        written = _joined([(text, places[()])])
    if _DIRECTIVE in written.text and (both := _either_way(evaluation, site, unit)):
        return both
    return from_text(*written, unit) if written.lines else Loaded()


def _either_way(evaluation: Evaluation, site: _Site, unit: Unit) -> Loaded | None:
    """With each open directive taken, and with none. What differs between the two is unknown, and the rest stands."""
    texts = [_text_of(evaluation, site, taken=taken) for taken in (True, False)]
    one, other = (
        from_text(*text, unit) if text and text.lines and _DIRECTIVE not in text.text else None for text in texts
    )
    if not (one and other) or [each.kind for each in one.documents] != [each.kind for each in other.documents]:
        return None
    pairs = zip(one.documents, other.documents, strict=True)
    return replace(one, documents=[replace(each, data=_common(each.data, second.data)) for each, second in pairs])


def _common(one: Any, other: Any) -> Any:
    if isinstance(one, dict) and isinstance(other, dict):
        return {key: _common(one.get(key), other.get(key)) for key in {**one, **other}}
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return list(map(_common, one, other))
    return one if one == other else Unknown(_DIRECTIVE)


def as_object(value: object, ref: Ref, unit: Unit) -> Loaded | None:
    if isinstance(value, dict) and isinstance(value.get("kind"), str) and isinstance(value.get("apiVersion"), str):
        return Loaded([Document(value, ref, unit)])
    return None


def from_text(text: str, lines: list[Span], unit: Unit) -> Loaded | None:
    """`lines` has the place of each line of `text`; the last stands for any further ones."""
    loaded = parse_manifests(lines[0].file, text, unit, {}, editable=False)
    if loaded.skipped and "${" in text:
        # What does not resolve stands in for whole lines, so the fault may not be the author's.
        return None
    loaded.documents = [
        replace(document, ref=Ref(EmbeddedOrigin(document.ref.origin, lines), document.ref.path))
        for document in loaded.documents
    ]
    loaded.skipped = [
        replace(each, reason=re.sub(r"^line \d+", "a manifest in it", each.reason)) for each in loaded.skipped
    ]
    locator = EmbeddedOrigin(FixedOrigin(lines[0]), lines)
    loaded.unreadable = [replace(each, at=ref_at(locator.source_of(each.at.span()))) for each in loaded.unreadable]
    resolved = [each for each in loaded.documents if each.kind and each.api_version]
    return loaded if len(resolved) == len(loaded.documents) and (resolved or "${" not in text) else None


def embedded_values(evaluation: Evaluation, entry: Entry, scope: Scope) -> Iterator[Layer | Finding | None]:
    """From a string of YAML or JSON, or a list of them. None stands for values that do not resolve."""
    site = _written_out(evaluation, _Site(entry.value, scope, entry.place))
    match site.node:
        case Tuple(entries):
            for each in entries:
                yield from embedded_values(evaluation, each, site.scope)
        case Call("concat" | "flatten" | "compact" | "tolist", arguments, False):
            for argument in arguments:
                yield from embedded_values(evaluation, Entry(argument, site.place), site.scope)
        case _ if (written := _text_of(evaluation, site)) is not None:
            yield from _values_in(*written) if written.lines else ()
        case _:
            yield from _computed_values(evaluation, site)


def _values_in(text: str, lines: list[Span]) -> Iterator[Layer | Finding | None]:
    def parsed(text: str) -> Layer | None:
        return parse_values(
            text, Ref(EmbeddedOrigin(YamlOrigin(lines[0].file, text, editable=False), lines)), first_only=True
        )

    whole = None if _DIRECTIVE in text else parsed(text)
    if whole is None:
        yield from syntax_errors(text, ref_at(lines[0]))
        # The lines that do resolve still say something.
        yield parsed(_UNKNOWN_LINE.sub("", text.replace(_DIRECTIVE, "")))
    yield whole


def _computed_values(evaluation: Evaluation, site: _Site) -> Iterator[Layer | None]:
    """Text is decoded before it is traced, so that each field leads to its line inside `yamlencode`."""

    def decoded(value: object) -> object:
        if (text := encoded_text(value)) is None:
            return value
        layer = parse_values(text, NOWHERE, first_only=True)
        return layer.data if layer else Unknown()

    value = evaluation.value(Term(site.node, site.scope))
    data, places, _ = evaluation.trace([*map(decoded, value)] if isinstance(value, list) else decoded(value), *site)
    ref = Ref(TracedOrigin(places))
    parts = [(each, ref.child(index)) for index, each in enumerate(data)] if isinstance(data, list) else [(data, ref)]
    yield from (Layer(part, at) if isinstance(part, dict) else None for part, at in parts if part is not None)


def _written_out(evaluation: Evaluation, site: _Site) -> _Site:
    """Steps through what cannot change the object, so that one unknown part does not make all of it unknown."""
    for _ in range(MAX_CHAIN):
        match evaluation.references.expand(site.node, site.scope) or site.node:
            case Term(node, scope, place):
                site = _Site(node, scope, place or site.place)
            case Typed(inner, Name() | Call("list", [Name()])) | Call(
                "yamlencode" | "jsonencode" | "yamldecode" | "jsondecode" | "chomp" | "trimspace", [inner]
            ):
                site = site._replace(node=inner)
            case Conditional(condition, then, otherwise):
                holds = evaluation.value(Term(condition, site.scope))
                if not isinstance(holds, bool):
                    break
                site = site._replace(node=then if holds else otherwise)
            case Get(target, Literal(str(key))):
                outer = _written_out(evaluation, site._replace(node=target))
                if not isinstance(outer.node, Object) or key not in outer.node.named:
                    break
                site = _Site(outer.node.named[key].value, outer.scope, outer.node.named[key].place)
            case Get(target, key) | Call("element", [target, key]):
                outer = _written_out(evaluation, site._replace(node=target))
                index = evaluation.value(Term(key, site.scope)) if isinstance(outer.node, Tuple) else None
                if not (isinstance(outer.node, Tuple) and type(index) is int and 0 <= index < len(outer.node.entries)):
                    break
                site = _Site(outer.node.entries[index].value, outer.scope, outer.node.entries[index].place)
            case _:
                break
    return site


def _text_of(evaluation: Evaluation, site: _Site, *, taken: bool | None = None) -> _Text | None:
    """For a template or a whole file. `taken` settles the directives that do not resolve."""
    if isinstance(site.node, Template):
        return _joined(_rendered(evaluation, site.node, site, taken))
    source = site.place.source
    if string_of(site.node) != source.text:
        return None
    lines = (Place(source, start, end) for start, end in pairwise(source.line_starts))
    return _joined((line.text, line) for line in lines)


def _rendered(
    evaluation: Evaluation, template: Template, site: _Site, taken: bool | None
) -> Iterator[tuple[str, Place]]:
    parts = list(_branches_taken(evaluation, template, site.scope, taken))
    computed = [part for part in parts if not isinstance(part.value, Literal)]
    values = evaluation.traced(Tuple(computed), site.scope, site.place).value if computed else []
    results = iter(values if isinstance(values, list) else ())
    for part in parts:
        value = part.value.value if isinstance(part.value, Literal) else next(results, Unknown())
        if isinstance(value, str | int | float):
            yield (str(value).lower() if isinstance(value, bool) else str(value)), part.place
        elif encoded := encoded_text(value):
            yield encoded, part.place
        elif (loop := _loop_of(part.value)) and isinstance(body := loop.result.value, Template):
            yield from _loop_text(evaluation, loop, body, site._replace(place=part.place), taken)
        else:
            yield _DIRECTIVE if part.place.text.startswith("%{") else stand_in(value), part.place


def _loop_of(node: Node) -> For | None:
    match node:
        case Call("join", [Literal(""), For() as loop]):
            return loop
    return None


def _loop_text(
    evaluation: Evaluation, loop: For, body: Template, site: _Site, taken: bool | None
) -> Iterator[tuple[str, Place]]:
    """A `%{ for }` with an unknown part, a turn at a time. Over an unknown collection it takes one turn, or none."""
    pairs = For("key", "value", loop.collection, Entry(key_and_value(site.place), site.place))
    turns = Term(pairs, site.scope)
    known = evaluation.value(turns)
    if not isinstance(known, list) and taken is None:
        yield _DIRECTIVE, site.place
    for index in range(len(known) if isinstance(known, list) else bool(taken)):
        key, value = (Term(Get(Get(turns, Literal(index)), Literal(each)), site.scope) for each in ("key", "value"))
        scope = site.scope.binding({loop.key_name or "": key, loop.value_name: value})
        yield from _rendered(evaluation, body, site._replace(scope=scope), taken)


def _branches_taken(evaluation: Evaluation, template: Template, scope: Scope, taken: bool | None) -> Iterator[Entry]:
    """The template's parts, with each `%{ if }` that resolves replaced by the parts of its branch."""
    for part in template.parts:
        node, inner = part.value, taken
        if isinstance(node, Conditional) and isinstance(node.then, Template):
            holds = evaluation.value(Term(node.condition, scope))
            if not isinstance(holds, bool):
                # Two renderings cannot show each way through an open directive inside another.
                holds, inner = taken, None
            node = node.then if holds is True else node.otherwise if holds is False else node
        if isinstance(node, Template):
            yield from _branches_taken(evaluation, node, scope, inner)
        else:
            yield part._replace(value=node)


def _joined(parts: Iterable[tuple[str, Place]]) -> _Text:
    texts: list[str] = []
    lines: list[Span] = []
    at_line_start = True
    for text, place in parts:
        if text:
            lines += [place.span()] * (at_line_start + text.count("\n", 0, -1))
            texts.append(text)
            at_line_start = text.endswith("\n")
    return _Text("".join(texts), lines)
