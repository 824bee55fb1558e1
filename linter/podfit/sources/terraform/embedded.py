"""Kubernetes objects inside Terraform: heredocs, template files, `yamlencode` and object expressions."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from podfit.model.location import FixedOrigin, Ref, Span, ref_at
from podfit.model.meta import Unit
from podfit.model.verdict import Unknown
from podfit.sources.documents import Document, Loaded
from podfit.sources.terraform.evaluation.program import MAX_CHAIN
from podfit.sources.terraform.evaluation.root_module import Evaluation
from podfit.sources.terraform.evaluation.scopes import Scope, Term, Typed
from podfit.sources.terraform.hcl.syntax import Call, Entry, Literal, Node, Place, Template, Tuple, string_of
from podfit.sources.terraform.origins import EmbeddedOrigin, TracedOrigin
from podfit.sources.yaml.manifests import parse_manifests


def embedded_objects(evaluation: Evaluation, entry: Entry, scope: Scope) -> Loaded | None:
    """None if not even the kind of object resolves."""
    unit = Unit(evaluation.root.name)
    node, scope, place = _written_out(evaluation, entry.value, scope, entry.place)
    if isinstance(node, Template):
        return _parse(_rendered(evaluation, node, scope, place), unit)
    if (text := string_of(node)) is not None and text == place.source.text:
        return _parse(_file_lines(place), unit)
    value, places, _ = evaluation.traced(node, scope, place)
    if isinstance(value, str):
        return _parse([(value, places[()])], unit)
    return as_object(value, Ref(TracedOrigin(places)), unit)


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


def _written_out(evaluation: Evaluation, node: Node, scope: Scope, place: Place) -> tuple[Node, Scope, Place]:
    """Steps through what cannot change the object, so that one unknown part does not make all of it unknown."""
    for _ in range(MAX_CHAIN):
        match evaluation.references.expand(node, scope) or node:
            case Term() as term:
                node, scope, place = term.node, term.scope, term.place or place
            case Typed(inner) | Call("yamlencode" | "jsonencode" | "yamldecode" | "jsondecode" | "chomp", [inner]):
                node = inner
            case _:
                break
    return node, scope, place


def _rendered(evaluation: Evaluation, template: Template, scope: Scope, place: Place) -> Iterator[tuple[str, Place]]:
    computed = [part for part in template.parts if not isinstance(part.value, Literal)]
    values = evaluation.traced(Tuple(computed), scope, place).value if computed else []
    results = iter(values if isinstance(values, list) else ())
    for part in template.parts:
        value = part.value.value if isinstance(part.value, Literal) else next(results, Unknown())
        if isinstance(value, str | int | float):
            yield (str(value).lower() if isinstance(value, bool) else str(value)), part.place
        else:
            name = re.sub(r"[^\w.,()\[\] -]", "", str(value) if isinstance(value, Unknown) else "")
            yield f"${{{name[:150] or 'unknown'}}}", part.place


def _file_lines(whole: Place) -> Iterator[tuple[str, Place]]:
    starts = whole.source.line_starts
    for start, end in pairwise(starts):
        place = Place(whole.source, start, end)
        yield place.text, place


def _parse(parts: Iterable[tuple[str, Place]], unit: Unit) -> Loaded | None:
    texts: list[str] = []
    lines: list[Span] = []
    at_line_start = True
    for text, place in parts:
        if text:
            lines += [place.span()] * (at_line_start + text.count("\n", 0, -1))
            texts.append(text)
            at_line_start = text.endswith("\n")
    return from_text("".join(texts), lines, unit) if lines else Loaded()
