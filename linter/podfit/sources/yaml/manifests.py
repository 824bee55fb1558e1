"""Plain YAML and JSON text to documents, split as kubectl splits it."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from podfit.model.coverage import Skipped
from podfit.model.findings import Finding
from podfit.model.kinds import PROW_JOBS, Role, kind_of
from podfit.model.location import Ref, Span, ref_at
from podfit.model.meta import Unit
from podfit.model.verdict import Unknown
from podfit.sources import placeholders, sniffing
from podfit.sources.documents import Document, Loaded
from podfit.sources.limits import MAX_BROKEN_DOCUMENTS, MAX_DOCUMENTS
from podfit.sources.yaml.composer import Allowance, ParseError, compose
from podfit.sources.yaml.positions import Point, YamlOrigin
from podfit.sources.yaml.splitting import is_large_dump, split, split_dump

TALOS = "podfit/talos"
"""The `apiVersion` given to Talos files, which have none. Their kind is `MachineConfig` or `Talhelper`."""

TEMPLATE = "a template that podfit cannot render"

_FREE_TEXT = frozenset(("annotations", "args", "command", "env", "userData", "preBootstrapCommands"))
_GO_ACTION = re.compile(r"\{\{-? *(?:\$?\.[A-Z]|include |template |if |range )")


def parse_manifests(
    file: str,
    text: str,
    unit: Unit,
    variables: Mapping[str, str],
    *,
    first_line: int = 1,
    indent: int = 0,
    editable: bool = True,
    substitute: Callable[[str], str] | None = None,
) -> Loaded:
    """The objects in `text`. A document that does not parse is reported, and the others are still read."""
    loaded = Loaded()
    if not (sniffing.is_manifest(text) or sniffing.is_talos(text) or sniffing.is_prow(text)):
        return loaded
    may_be_template = "{{" in text or "{%" in text or "#@" in text
    allowance, is_dump = Allowance(len(text)), is_large_dump(text)
    editable = editable and not is_dump
    for count, (part, line) in enumerate(split_dump(text) if is_dump else split(text)):
        if problem := _past_limit(count, len(loaded.unreadable)):
            loaded.add(unreadable(Span(file, first_line + line - 1), problem, text))
            break
        if sniffing.is_bulk(part):
            continue
        filled = substitute(part) if substitute else placeholders.substitute(part, variables)
        # An edit could overwrite a variable with what was only its value here.
        origin = YamlOrigin(file, part, first_line + line - 1, indent, editable=editable and filled == part)
        try:
            data = compose(filled, allowance=allowance)
        except ParseError as error:
            if not (loaded.unreadable or allowance.is_spent) and sniffing.is_template(text):
                return Loaded(skipped=[unread(file, TEMPLATE, text)])
            span = origin.span(Point(error.line, error.column))
            loaded.add(unreadable(span, error.problem, text if allowance.is_spent else part))
            if allowance.is_spent:
                break
        else:
            if may_be_template and _is_templated(data, part):
                return Loaded(skipped=[unread(file, TEMPLATE, text)])
            loaded.documents += _objects(data, Ref(origin), unit)
    return loaded


def _past_limit(documents: int, broken: int) -> str:
    if broken >= MAX_BROKEN_DOCUMENTS:
        return f"{broken} of its documents do not parse, so the rest is not read"
    return f"it holds more than {MAX_DOCUMENTS:,} documents" if documents >= MAX_DOCUMENTS else ""


def _is_templated(data: Any, text: str) -> bool:
    """A template that happens to parse. Many objects hold templates as data, and so does a pod's command."""
    if data is None:
        return sniffing.has_control_comment(text)
    name = data.get("kind") if isinstance(data, dict) else None
    if not isinstance(name, str) or name in ("ConfigMap", "Secret", "Kustomization"):
        return False
    kind = kind_of(str(data.get("apiVersion")), name)
    if kind.role is Role.DEPLOYER:
        return False
    return sniffing.has_control_comment(text) or (bool(kind.schema or kind.role is Role.POOL) and _has_action(data))


def _has_action(data: Any) -> bool:
    if isinstance(data, dict):
        return any(_has_action(key) or _has_action(value) for key, value in data.items() if key not in _FREE_TEXT)
    if isinstance(data, list):
        return any(map(_has_action, data))
    return isinstance(data, Unknown) and _GO_ACTION.search(data.text) is not None


def unread(file: str, reason: str, text: str) -> Skipped:
    """Lists a text under coverage, with what it may hide."""
    return Skipped(file, reason, hides_pools=sniffing.mentions_pools(text), hides_workloads=True)


def unreadable(span: Span, problem: str, text: str) -> Loaded:
    finding = Finding(f"{span.file} cannot be read: {problem}", ref_at(span), label="reading stopped here")
    return Loaded(skipped=[unread(span.file, f"line {span.line}: {problem}", text)], unreadable=[finding])


def _objects(data: Any, ref: Ref, unit: Unit, implied: Mapping[str, object] | None = None) -> Iterator[Document]:
    if not isinstance(data, dict):
        return
    if implied and "kind" not in data:
        data = {**implied, **data}
    kind = data.get("kind")
    if isinstance(kind, str) and kind.endswith("List") and isinstance(data.get("items"), list):
        # The API server leaves the kind off the items of a NodeList and its like.
        of_items = {"apiVersion": data.get("apiVersion"), "kind": kind.removesuffix("List")}
        for index, item in enumerate(data["items"]):
            yield from _objects(item, ref.child("items", index), unit, of_items)
    elif kind and "apiVersion" in data:
        yield Document(data, ref, unit)
    elif isinstance(data.get("machine"), dict):
        yield Document({**data, "apiVersion": TALOS, "kind": "MachineConfig"}, ref, unit)
    elif "clusterName" in data and isinstance(data.get("nodes"), list):
        yield Document({**data, "apiVersion": TALOS, "kind": "Talhelper"}, ref, unit)
    elif not data.keys().isdisjoint(("presubmits", "postsubmits", "periodics")):
        yield Document({**data, "apiVersion": PROW_JOBS, "kind": "ProwJob"}, ref, unit)
