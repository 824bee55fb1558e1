"""Plain YAML and JSON text to documents, split as kubectl splits it."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from podfit.model.doubts import Doubt, Hidden, unread_input
from podfit.model.kinds import KINDS, PROW_JOBS, Role, kind_of
from podfit.model.location import Ref, Span, ref_at
from podfit.model.meta import Unit
from podfit.model.reporting.findings import Finding
from podfit.model.verdict import Unknown
from podfit.sources import placeholders, sniffing
from podfit.sources.documents import Document, Loaded
from podfit.sources.limits import MAX_BROKEN_DOCUMENTS, MAX_DOCUMENTS
from podfit.sources.yaml.composer import Allowance, ParseError, compose
from podfit.sources.yaml.positions import Point, YamlOrigin
from podfit.sources.yaml.splitting import split, split_joined

TALOS = "podfit/talos"
"""The `apiVersion` given to Talos files, which have none. Their kind is `MachineConfig` or `Talhelper`."""

TEMPLATE = "a template that podfit cannot render"
CUT_OFF = "it ends too soon, like a dump that was cut off"

_VALIDATED_KINDS = frozenset(name for _, name, kind in KINDS if kind.schema)
_TOP_KEY = re.compile(r"^(apiVersion|kind|metadata):", re.MULTILINE)
_OTHER_SEPARATOR = re.compile(r"^(?:\.\.\.|---)(?=\s)", re.MULTILINE)
_FREE_TEXT = frozenset(("annotations", "args", "command", "env", "userData", "preBootstrapCommands"))
_GO_ACTION = re.compile(r"\{\{-? *(?:\$?\.[A-Z]|include |template |if |range )")


def parse_manifests(
    file: str,
    text: str,
    unit: Unit,
    variables: Mapping[str, str],
    *,
    editable: bool = True,
    substitute: Callable[[str], str] | None = None,
) -> Loaded:
    """The objects in `text`. A document that does not parse is reported, and the others are still read."""
    loaded = Loaded()
    is_manifest = sniffing.is_manifest(text) or sniffing.is_talos(text) or sniffing.is_prow(text)
    if not (is_manifest or sniffing.may_be_manifest(text)):
        return loaded
    may_be_template = "{{" in text or "{%" in text or "#@" in text
    allowance = Allowance(len(text))
    joined = (split_joined(part, line) for part, line in split(text))
    for count, (part, line, is_alone) in enumerate((*each, len(parts) == 1) for parts in joined for each in parts):
        if problem := _past_limit(count, len(loaded.unreadable)):
            loaded.add(unreadable(Span(file, line), problem, text))
            break
        if sniffing.is_bulk(part):
            continue
        filled = substitute(part) if substitute else placeholders.substitute(part, variables)
        filled = placeholders.with_bare_blocks_marked(filled)
        # An edit could overwrite a variable with what was only its value here.
        origin = YamlOrigin(file, part, line, editable=editable and is_alone and filled == part)
        try:
            data = compose(filled, allowance=allowance)
        except ParseError as error:
            if not is_manifest:
                return Loaded()
            if not (loaded.unreadable or allowance.is_spent) and (sniffing.is_template(text) or _has_blanks(filled)):
                return Loaded(skipped=[unread(file, TEMPLATE, text)])
            span = origin.span(Point(error.line, error.column))
            loaded.add(unreadable(span, error.problem, text if allowance.is_spent else part))
            if allowance.is_spent:
                break
        else:
            if may_be_template and _is_templated(data, part):
                return Loaded(skipped=[unread(file, TEMPLATE, text)])
            loaded.add(documents_in(data, Ref(origin), unit))
            if not may_be_template and (lost := _lost_object(part, origin)):
                loaded.add(lost)
    return loaded


def _has_blanks(broken: str) -> bool:
    """Whether only lines that a script fills in keep it from parsing."""
    rest = placeholders.without_bare_lines(broken)
    with suppress(ParseError):
        return rest != broken and compose(rest) is not None
    return False


def _lost_object(document: str, origin: YamlOrigin) -> Loaded | None:
    """kubectl reads one object from a document, and takes nothing but a line of `---` for its end."""
    if document.count("\nkind:") + document.startswith("kind:") < 2 and "\n---" not in document:
        return None
    keys = list(_TOP_KEY.finditer(document))
    if not keys or sniffing.is_inert(document):
        return None
    if separator := _OTHER_SEPARATOR.search(document, keys[0].end()):
        line = origin.first_line + document.count("\n", 0, separator.start())
        return Loaded(skipped=[unread(origin.file, f"line {line}: kubectl reads no object after this one", document)])
    if sum(key[1] == "metadata" for key in keys) < 2:
        return None
    again = next(key for index, key in enumerate(keys) if any(key[1] == each[1] for each in keys[:index]))
    span = origin.span(Point(document.count("\n", 0, again.start()), 0))
    return unreadable(span, "a second object starts here with no --- before it, so the first is lost", document)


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


def unread(file: str, reason: str, text: str) -> Doubt:
    """Lists a text under coverage, with what it may hide."""
    return unread_input(file, reason, pools=sniffing.mentions_pools(text), objects=True)


def unreadable(span: Span, problem: str, text: str) -> Loaded:
    finding = Finding(f"{span.file} cannot be read: {problem}", ref_at(span), label="reading stopped here")
    return Loaded(skipped=[unread(span.file, f"line {span.line}: {problem}", text)], unreadable=[finding])


def unreadable_rest(span: Span, problem: str) -> Loaded:
    """For a dump, the rest of which could hold anything."""
    loaded = unreadable(span, problem, "")
    return replace(loaded, skipped=[replace(each, hides=each.hides | Hidden.NODES) for each in loaded.skipped])


def item_type(of_list: object) -> dict[str, object]:
    """The API server leaves the type off the items of a NodeList and its like."""
    kind = of_list.get("kind") if isinstance(of_list, dict) else None
    if isinstance(of_list, dict) and isinstance(kind, str):
        return {"apiVersion": of_list.get("apiVersion"), "kind": kind.removesuffix("List")}
    return {}


def documents_in(data: Any, ref: Ref, unit: Unit, implied: Mapping[str, object] | None = None) -> Loaded:
    """The object that `data` is, or the items of a List."""
    loaded = Loaded()
    if not isinstance(data, dict):
        return loaded
    if implied and "kind" not in data:
        data = {**implied, **data}
    kind = data.get("kind")
    if isinstance(kind, str) and kind.endswith("List") and isinstance(data.get("items"), list):
        for index, item in enumerate(data["items"]):
            loaded.add(documents_in(item, ref.child("items", index), unit, item_type(data)))
    elif "apiVersion" in data and isinstance(data.get("items"), list) and "List".startswith(str(kind or "")):
        # kubectl writes a List's kind after its items.
        return unreadable_rest(ref.child("items", len(data["items"]) - 1).span(), CUT_OFF)
    elif "apiVersion" in data and (items := _misspelt_list(data)):
        message = "it is written like a List, but a List has `kind: List` and `items`"
        return unreadable_rest(ref.child("kind" if items == "items" else items).span(), message)
    elif kind and "apiVersion" in data:
        loaded.documents.append(Document(data, ref, unit))
    elif isinstance(data.get("machine"), dict):
        loaded.documents.append(Document({**data, "apiVersion": TALOS, "kind": "MachineConfig"}, ref, unit))
    elif "clusterName" in data and isinstance(data.get("nodes"), list):
        loaded.documents.append(Document({**data, "apiVersion": TALOS, "kind": "Talhelper"}, ref, unit))
    elif not data.keys().isdisjoint(("presubmits", "postsubmits", "periodics")):
        loaded.documents.append(Document({**data, "apiVersion": PROW_JOBS, "kind": "ProwJob"}, ref, unit))
    elif "metadata" in data and _has_type_in_part(data):
        loaded.documents.append(Document(data, ref, unit))
    return loaded


def _misspelt_list(data: dict[Any, Any]) -> str:
    """The key that holds its objects, if it is a List but for a slip."""
    is_list = str(data.get("kind")).lower().rstrip("s").endswith("list") and "spec" not in data
    holders = (str(key) for key, value in data.items() if isinstance(value, list) and value)
    return next((key for key in holders if is_list and key.lower() in ("items", "item")), "")


def _has_type_in_part(data: dict[Any, Any]) -> bool:
    """A kind that podfit validates, under a misspelt key or with no `apiVersion`; or a `spec` with no kind."""
    names_kind = any(type(value) is str and value in _VALIDATED_KINDS for value in data.values())
    return names_kind or ("apiVersion" in data and "spec" in data)
