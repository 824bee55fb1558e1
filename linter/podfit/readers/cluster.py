"""Reads one cluster's documents."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name

from podfit.model.cluster import Cluster
from podfit.model.findings import Finding
from podfit.model.kinds import Role, kind_of
from podfit.model.meta import Meta
from podfit.model.objects import PodDisruptionBudget, UnknownResource
from podfit.model.pods import Gap
from podfit.model.settings import ClusterSettings, CustomKind
from podfit.model.workloads import Workload
from podfit.readers.fields import Field, read_meta
from podfit.readers.pools import read_inventory
from podfit.readers.validation import validate
from podfit.readers.workloads.controllers import Shape, read_workload
from podfit.readers.workloads.ownership import settle_ownership
from podfit.sources.documents import Document, Loaded, Reader


def read_cluster(loaded: Loaded, settings: ClusterSettings, kinds: Sequence[CustomKind] = ()) -> Cluster:
    inventory, invalid = read_inventory(loaded, settings)
    objects: list[object] = []
    for document in loaded.documents:
        found, faults = loaded.readings.get(document) or read_document(document, kinds)
        invalid += faults
        objects += found
    return Cluster(
        settings,
        inventory,
        settle_ownership(objects),
        tuple(invalid),
        tuple(loaded.unreadable),
        tuple(loaded.skipped),
        reached=frozenset(loaded.reached),
    )


def document_reader(kinds: Sequence[CustomKind]) -> Reader:
    return Reader(lambda document: read_document(document, kinds), repr(kinds))


def read_document(document: Document, kinds: Sequence[CustomKind]) -> tuple[list[object], tuple[Finding, ...]]:
    """Its objects, other than pools, and what makes it invalid."""
    objects, faults = _read_objects(document, kinds), validate(document)
    return list(map(_as_invalid, objects)) if faults else objects, faults


def _read_objects(document: Document, custom_kinds: Sequence[CustomKind]) -> list[object]:
    kind = kind_of(document.api_version, document.kind)
    if kind.role is Role.POOL:
        return []
    for custom in custom_kinds:
        if custom.kind == document.kind and custom.group in (None, document.group):
            return [read_workload(read_meta(document), Field.of(document), Shape(custom.template, custom.replicas))]
    if kind.reader:
        found = _reader(kind.reader)(read_meta(document, namespaced=kind.namespaced), Field.of(document))
        return found if isinstance(found, list) else [] if found is None else [found]
    return [UnknownResource(read_meta(document))] if kind.role is Role.UNKNOWN and "." in document.group else []


@cache
def _reader(name: str) -> Callable[[Meta, Field], object]:
    reader: Callable[[Meta, Field], object] = resolve_name(f"{__package__}.{name}")
    return reader


def _as_invalid(item: object) -> object:
    """Keeps the other rules from judging what the API server would reject."""
    if isinstance(item, Workload):
        gap = Gap("placement", "the API server would reject it", item.meta.name_ref)
        return replace(item, pod=replace(item.pod, gaps=(gap, *item.pod.gaps)))
    return replace(item, resolved=False) if isinstance(item, PodDisruptionBudget) else item
