"""Evaluated resources, from code or from a plan, to the documents that the pool reader takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from podfit.model.location import Ref
from podfit.model.meta import Unit
from podfit.model.verdict import Unknown
from podfit.sources.documents import Document
from podfit.sources.terraform import catalog
from podfit.sources.terraform.origins import JoinedOrigin


@dataclass(frozen=True)
class Resource:
    kind: str
    """One of `catalog.RESOURCES`, or from `catalog.module_kind`."""
    address: str
    module: str
    """The address of the module instance that it is in."""
    values: dict[str, Any]
    """Nested blocks are lists, as in a plan."""
    ref: Ref
    """Of `values`."""
    source: str = ""
    """Of a module call."""


def as_documents(resources: Sequence[Resource], root: str) -> list[Document]:
    """A pool's document also has, under `linked`, the launch template or the cluster that it names."""
    by_kind: dict[str, list[Resource]] = {}
    for resource in resources:
        by_kind.setdefault(resource.kind, []).append(resource)
    documents = []
    for resource in resources:
        if resource.kind == "aws_launch_template":
            continue
        data = {
            "apiVersion": catalog.TERRAFORM_API,
            "kind": resource.kind,
            "metadata": {"name": resource.address},
            "root": root,
            "cluster": _owner(resource, by_kind),
            "source": resource.source,
            "values": resource.values,
        }
        parts: dict[str | int, Ref] = {"values": resource.ref}
        if linked := _linked(resource, by_kind):
            data["linked"], parts["linked"] = linked.values, linked.ref
        documents.append(Document(data, Ref(JoinedOrigin(resource.ref, parts)), Unit(root)))
    return documents


def _owner(resource: Resource, by_kind: dict[str, list[Resource]]) -> str:
    """The address of the cluster in this root that it is, or is part of. Empty if there is no telling."""
    if resource.kind in catalog.CLUSTERS:
        return resource.address
    if resource.kind != "aws_eks_node_group" and (linked := _linked(resource, by_kind)):
        return linked.address
    name = next(filter(None, map(resource.values.get, ("cluster_name", "cluster", "cluster_id", "kube_id"))), None)
    clusters = (each for kind in catalog.CLUSTERS for each in by_kind.get(kind, ()))
    found = [each for each in clusters if _is_called(each, name) or _is_output_of(each, name)]
    return found[0].address if len(found) == 1 else ""


def _is_output_of(cluster: Resource, name: object) -> bool:
    if isinstance(name, Unknown):
        return name.text.startswith(f"{cluster.address}.")
    return bool(name) and name == cluster.values.get("cluster_name")


def _linked(pool: Resource, by_kind: dict[str, list[Resource]]) -> Resource | None:
    if pool.kind not in catalog.LINKS:
        return None
    kind, argument = catalog.LINKS[pool.kind]
    candidates, name = by_kind.get(kind, []), pool.values.get(argument)
    name = name[0] if isinstance(name, list) and name else name
    names = (name.get("id"), name.get("name")) if isinstance(name, dict) else (name,)
    found = [candidate for candidate in candidates if any(_is_called(candidate, name) for name in names)]
    if not found and kind in catalog.CLUSTERS and isinstance(name, Unknown) and not name.text.startswith("data."):
        found = [candidate for candidate in candidates if candidate.module == pool.module]
    if not found and catalog.KNOWN_AFTER_APPLY in names:
        new = (candidate for candidate in candidates if candidate.values.get("id") == catalog.KNOWN_AFTER_APPLY)
        found = [candidate for candidate in new if candidate.module == pool.module]
    return found[0] if len(found) == 1 else None


def _is_called(resource: Resource, name: object) -> bool:
    if isinstance(name, Unknown):
        return name.text == resource.address
    return isinstance(name, str) and bool(name) and name in (resource.values.get("id"), resource.values.get("name"))
