"""Reads one cluster's documents."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from podfit.model.cluster import Cluster, Inventory
from podfit.model.doubts import Doubt
from podfit.model.kinds import Role, kind_of
from podfit.model.objects import PodDisruptionBudget
from podfit.model.pods import Gap
from podfit.model.reporting.findings import Finding
from podfit.model.settings import ClusterSettings
from podfit.model.workloads import Workload
from podfit.readers.fields import Field, read_meta
from podfit.readers.operators import built_in_rows, read_operator, rows_for
from podfit.readers.operators.template import Row
from podfit.readers.operators.unlisted import read_unlisted
from podfit.readers.pools import read_inventory
from podfit.readers.registry import reader_of
from podfit.readers.validation import is_rejected, validate, validate_version
from podfit.readers.workloads.ownership import settle_ownership
from podfit.sources.documents import Document, Loaded
from podfit.sources.sniffing import mentions_pools, mentions_workloads
from podfit.sources.yaml.manifests import unread

_read: WeakKeyDictionary[Document, list[object]] = WeakKeyDictionary()
"""Clusters, and the two sides of a change, share most of their documents."""


def read_cluster(loaded: Loaded, settings: ClusterSettings, kinds: Sequence[Row] = ()) -> Cluster:
    inventory, invalid = read_inventory(loaded, settings)
    # The pools of one cluster do not tell the version of its neighbours.
    version = Cluster(settings, Inventory() if inventory.several_clusters else inventory).kubernetes_version
    found: list[object] = []
    seen: set[Document] = set()
    for document in loaded.documents:
        found += validate_version(document, version)
        if rows := rows_for(document, kinds):
            found += (*validate(document), *read_operator(document, rows, loaded.documents))
            continue
        if document not in _read or document in seen:
            _read[document] = read_document(document)
        found += _read[document]
        seen.add(document)
        if rows := built_in_rows(document):
            found += read_operator(document, rows, loaded.documents)
    pods = [
        each
        for each in found
        if isinstance(each, Workload) and (each.is_pending or (each.meta.kind == "Pod" and each.pod.node_name))
    ]
    return Cluster(
        settings,
        inventory,
        settle_ownership([item for item in found if not isinstance(item, Finding | Doubt)]),
        (*invalid, *(item for item in found if isinstance(item, Finding))),
        tuple(loaded.unreadable),
        (*loaded.skipped, *(item for item in found if isinstance(item, Doubt))),
        ignored=_unused_by_all(loaded),
        reached=frozenset(loaded.reached),
        live_pods=tuple(pods) if any(each.is_pending for each in pods) else (),
    )


def _unused_by_all(loaded: Loaded) -> tuple[Finding, ...]:
    """One finding to a place, however many releases get the same values."""
    by_place = {each.at.span(): each for each in reversed(loaded.ignored)}
    used = {ref.span() for ref in loaded.used_blocks} if by_place else ()
    return tuple(finding for span, finding in reversed(by_place.items()) if span not in used)


def read_document(document: Document) -> list[object]:
    """All that it gives on its own: objects other than pools, findings that it is invalid, and notes for coverage."""
    objects, faults = _read_objects(document), validate(document)
    return [*(map(_as_invalid, objects) if is_rejected(faults) else objects), *faults]


def _read_objects(document: Document) -> list[object]:
    kind = kind_of(document.api_version, document.kind)
    if kind.is_read:
        read = reader_of(document.api_version, document.kind)
        found = read(read_meta(document, namespaced=kind.namespaced), Field.of(document))
        return found if isinstance(found, list) else [] if found is None else [found]
    if kind.role is Role.UNKNOWN and not (document.api_version and document.kind):
        return _untyped(document)
    is_custom = kind.role is Role.UNKNOWN and "." in document.group
    return list(read_unlisted(read_meta(document), Field.of(document))) if is_custom else []


def _untyped(document: Document) -> list[object]:
    """Its `apiVersion` or `kind` is missing, misspelt or a variable."""
    named = f"kind: {document.kind}"
    if document.kind and not (mentions_workloads(named) or mentions_pools(named)):
        return []
    reason = f"podfit cannot tell the apiVersion and kind of {read_meta(document).name}"
    return [unread(document.ref.origin.file, reason, named)]


def _as_invalid(item: object) -> object:
    """Keeps the other rules from judging what the API server would reject."""
    if isinstance(item, Workload):
        gap = Gap("placement", "the API server would reject it", item.meta.name_ref)
        return replace(item, pod=replace(item.pod, gaps=(gap, *item.pod.gaps)))
    return replace(item, resolved=False) if isinstance(item, PodDisruptionBudget) else item
