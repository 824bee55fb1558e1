"""Which cluster a configured one stands for, where a root module creates several."""

import re
from collections.abc import Iterator, Sequence

from podfit.model.grouping import grouped
from podfit.model.reporting.wording import listed
from podfit.model.settings import ClusterSettings
from podfit.sources.documents import Document
from podfit.sources.terraform.catalog import CLUSTERS, TERRAFORM_API


def chosen_address(clusters: Sequence[Document], cluster: ClusterSettings) -> str:
    """Of one root's clusters, the one that `terraformCluster` or else the configured name stands for."""
    named = [each for each in clusters if (cluster.terraform_cluster or cluster.name) in names_of(each, clusters)]
    return address_of(named[0]) if len(named) == 1 and cluster.paths else ""


def of_chosen_cluster(documents: Sequence[Document], cluster: ClusterSettings) -> list[Document]:
    """Without the clusters, and their pools, that share a root with the chosen one."""
    others: set[tuple[str, str]] = set()
    for root, clusters in clusters_by_root(documents).items():
        if chosen := chosen_address(clusters, cluster):
            others.update((root, address) for address in map(address_of, clusters) if address != chosen)
    return [
        each for each in documents if not _is_terraform(each) or (each.unit.name, each.data["cluster"]) not in others
    ]


def signs_of_mixing(documents: Sequence[Document]) -> Iterator[str]:
    """For a configured cluster whose paths create several."""
    by_root = clusters_by_root(documents)
    if len(by_root) > 1:
        yield f"{listed(by_root, 3)} each create a cluster: list them under separate clusters"
    for root, clusters in by_root.items():
        if len(clusters) > 1:
            names = listed((names_of(each, clusters)[0] for each in clusters), 4, "or")
            yield f"{root} creates {len(clusters)} clusters: to choose one, call this cluster {names}"


def _is_terraform(document: Document) -> bool:
    return document.api_version == TERRAFORM_API and "cluster" in document.data


def clusters_by_root(documents: Sequence[Document]) -> dict[str, list[Document]]:
    clusters = (each for each in documents if _is_terraform(each) and each.kind in CLUSTERS)
    created = (each for each in clusters if each.data["values"].get("create") is not False)
    return grouped(created, lambda each: each.unit.name)


def address_of(cluster: Document) -> str:
    return str(cluster.data["metadata"]["name"])


def names_of(cluster: Document, clusters: Sequence[Document]) -> list[str]:
    """Those that no other cluster in its root has."""
    taken = {name for other in clusters if other is not cluster for name in _spellings(other)}
    return [name for name in _spellings(cluster) if name not in taken]


def _spellings(cluster: Document) -> list[str]:
    values, address = cluster.data["values"], address_of(cluster)
    stated = [name for name in (values.get("cluster_name"), values.get("name")) if name and isinstance(name, str)]
    labels = [label for label in re.findall(r"[\w-]+", address) if label not in ("module", cluster.kind)]
    return [*stated, *labels, address]
