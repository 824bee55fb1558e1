"""What a format module hands back. Each has one entry point: `read(documents) -> Found`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from podfit.model.doubts import Cause, Doubt, more_nodes
from podfit.model.grouping import grouped
from podfit.model.location import NOWHERE, Ref
from podfit.model.pools import Pool
from podfit.model.reporting.findings import Finding
from podfit.readers.fields import Field
from podfit.sources.documents import Document


class ClusterClaim(NamedTuple):
    """A document that defines a cluster, or says which one it belongs to."""

    kind: str
    """Such as "eksctl cluster". Claims of one kind with different names are a sign of several clusters."""
    name: str
    file: str
    pools: frozenset[str] = frozenset()
    """Two folders that use one cluster name are two clusters if they also define the same pool."""
    local: bool = False
    """It runs on a workstation, so no pool in another format is part of it."""


@dataclass
class Found:
    pools: list[Pool] = field(default_factory=list)
    gaps: list[Doubt] = field(default_factory=list)
    """Why there may be more pools."""
    findings: list[Finding] = field(default_factory=list)
    """What the pool's own tool would reject."""
    clusters: list[ClusterClaim] = field(default_factory=list)
    karpenter_installs: list[str] = field(default_factory=list)
    """Files that install Karpenter. That is a gap only if no NodePool turns up."""
    platforms: list[str] = field(default_factory=list)
    """For a cluster whose platform is plain even if none of its pools is."""
    joining: list[Ref] = field(default_factory=list)
    """Pools that are added to a cluster, and so say nothing of its other nodes."""
    defines_cluster: bool = False

    def add(self, other: "Found") -> None:
        self.pools += other.pools
        self.gaps += other.gaps
        self.findings += other.findings
        self.clusters += other.clusters
        self.karpenter_installs += other.karpenter_installs
        self.platforms += other.platforms
        self.joining += other.joining
        self.defines_cluster |= other.defines_cluster

    def gap(self, reason: str, cause: Cause = "unresolved-pools", subject: str = "", ref: Ref = NOWHERE) -> None:
        self.gaps.append(more_nodes(reason, cause, subject, ref))

    def claim(self, kind: str, name: object, document: Document, *, local: bool = False) -> None:
        """Notes the cluster that a document defines."""
        self.defines_cluster |= not local
        self._name(kind, name, document, local)

    def join(self, kind: str, name: object, document: Document) -> None:
        """Notes the cluster that a document adds a pool to."""
        self.joining.append(document.ref)
        self._name(kind, name, document, False)

    def _name(self, kind: str, name: object, document: Document, local: bool) -> None:
        if name:
            self.clusters.append(ClusterClaim(kind, str(name), document.ref.origin.file, local=local))

    def each(self, listed: Field, what: str) -> list[Field]:
        """The entries of a list of pools. One that does not resolve is a gap."""
        entries = [entry for entry in listed if entry]
        if any(type(entry.value) is not dict for entry in entries):
            self.gap(f"{what} in {listed.origin.file} do not resolve (list them under `pools:`)")
        return [entry for entry in entries if type(entry.value) is dict]


class Siblings:
    """Finds the object that a pool refers to by name."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._by_name = grouped(documents, lambda each: (each.kind, str(Field.of(each).at("metadata", "name").text())))

    def find(self, kind: object, name: object, near: Document) -> Document | None:
        return closest(self._by_name.get((str(kind), str(name)), ()), near)


def closest(candidates: Sequence[Document], near: Document) -> Document | None:
    """The one that deploys with `near`, or else is nearest to it in the tree."""

    def nearness(document: Document) -> tuple[bool, int]:
        steps = zip(document.ref.origin.file.split("/"), near.ref.origin.file.split("/"), strict=False)
        return document.unit == near.unit, len(list(takewhile(lambda pair: pair[0] == pair[1], steps)))

    return max(candidates, key=nearness, default=None)
