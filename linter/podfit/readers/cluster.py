"""Reads one cluster's documents."""

from collections.abc import Sequence
from dataclasses import replace

from podfit.model.cluster import Cluster
from podfit.model.findings import Finding
from podfit.model.objects import PodDisruptionBudget
from podfit.model.settings import ClusterSettings, CustomKind
from podfit.readers.objects.policies import read_object
from podfit.readers.pools import is_pool_document, read_inventory
from podfit.readers.validation import validate
from podfit.readers.workloads.controllers import read_workload, shape_of
from podfit.readers.workloads.ownership import settle_ownership
from podfit.sources.documents import Document, Loaded, Reader


def read_cluster(loaded: Loaded, settings: ClusterSettings, kinds: Sequence[CustomKind] = ()) -> Cluster:
    inventory, invalid = read_inventory(loaded, settings)
    objects = []
    for document in loaded.documents:
        item, faults = loaded.readings.get(document) or read_document(document, kinds)
        invalid += faults
        if item is not None:
            objects.append(item)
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


def read_document(document: Document, kinds: Sequence[CustomKind]) -> tuple[object | None, tuple[Finding, ...]]:
    """Its model object, if it is no pool and has one, and what makes it invalid."""
    faults = validate(document)
    if is_pool_document(document):
        return None, faults
    shape = shape_of(document, kinds)
    item = read_workload(document, shape, invalid=bool(faults)) if shape else read_object(document)
    return replace(item, resolved=False) if faults and isinstance(item, PodDisruptionBudget) else item, faults
