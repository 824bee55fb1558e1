"""One Terraform document being read, and what all of them need."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from podfit.model.doubts import Cause
from podfit.model.labels.taints import Taint
from podfit.model.meta import Meta
from podfit.model.pools import Pool, Unread
from podfit.model.reporting.wording import listed
from podfit.model.verdict import Text, Unknown
from podfit.readers.fields import UNSTATED, Field, first, scalar
from podfit.readers.platforms.group import LabelEntries, part_meta
from podfit.readers.platforms.taints import API_EFFECTS, read_taint
from podfit.readers.platforms.unread import KnownFields, unread_fields
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found
from podfit.sources.documents import Document
from podfit.sources.terraform.catalog import CLUSTERS, KNOWN_AFTER_APPLY, may_shape_nodes

_VERSIONS = ("kubernetes_version", "cluster_version", "node_version", "min_master_version")
_ABOUT_NODES = re.compile(r"node|pool|worker|kubelet")


@dataclass(frozen=True)
class Reading:
    document: Document
    siblings: Sequence[Document]
    found: Found

    @property
    def values(self) -> Field:
        return Field.of(self.document)["values"]

    @property
    def linked(self) -> Field:
        """The launch template or the cluster that a pool names, if it is in the same root module."""
        return Field.of(self.document)["linked"]

    @property
    def linked_cluster(self) -> bool:
        return bool(self.linked) and self.document.kind != "aws_eks_node_group"

    @cached_property
    def cluster(self) -> Field:
        """The arguments of the cluster that this is, or is part of, if that is in the same root module."""
        owner = self.document.data.get("cluster")
        for each in self.siblings:
            if each.kind in CLUSTERS and each.unit == self.document.unit and each.data["metadata"]["name"] == owner:
                values = Field.of(each)["values"]
                is_resource = each.kind == "aws_eks_cluster" and type(values.value) is dict
                # In a module call, `version` is the module's own.
                extra = {"kubernetes_version": values["version"].value} if is_resource else {}
                return Field(values.value | extra, *values.ref) if extra else values
        return UNSTATED

    def version(self, *own: Field) -> Field:
        """The Kubernetes version of a pool, or else of its cluster. Terraform turns a number into text."""
        stated = first(*map(given, (*own, *(self.cluster[name] for name in _VERSIONS))))
        return Field(str(stated.value), *stated.ref) if type(stated.value) is float else stated

    def unread_of_cluster(self, known: KnownFields) -> tuple[Unread, ...]:
        """Most of a cluster's arguments are for its control plane, so only those named for nodes count."""
        cluster = self.cluster
        stated = {name: item.value for name, item in cluster.items() if _ABOUT_NODES.search(str(name))}
        return unread(known, Field(stated, *cluster.ref))

    def groups(self, by_name: Field) -> Iterator[tuple[Text, Field]]:
        """The entries of a map of node groups. One that does not resolve is a gap."""
        for key, entry in given(by_name).items():
            if isinstance(entry.value, dict):
                yield key, entry
            elif entry:
                self.gap(f"has node groups that do not resolve: {entry.value if entry.unknown else key}")

    @property
    def address(self) -> str:
        return str(Field.of(self.document).at("metadata", "name").text())

    @property
    def file(self) -> str:
        return self.document.ref.origin.file

    def meta(self, kind: str, name: Field, part: Field) -> Meta:
        """A pool whose name does not resolve goes by its address."""
        text = scalar(name)
        if isinstance(text, Unknown) and part.path[1:] and self.document.kind == "eks":
            # One call has many groups, so the address alone would not tell them apart.
            text = f"{self.address}[{part.path[-1]}]"
        return part_meta(self.document, kind, text if text and isinstance(text, str) else self.address, part)

    def add(self, pool: Pool, *decisive: Field) -> None:
        """`decisive` are the fields that say who can land on the pool, and how many."""
        keep(self.found, pool, self.found.platforms[0].upper(), kubelet_keys=True)
        texts = dict.fromkeys(str(unknown) for field in decisive for unknown in _unknowns(field.value))
        if texts:
            reason = f"pool {pool.name} in {self.file} depends on what does not resolve: {listed(texts, 2)}"
            self.found.gap(reason, "known-pool", pool.name, ref=pool.ref)

    def reason(self, clause: str) -> str:
        return f"{self.address} in {self.file} {clause}"

    def gap(self, clause: str, cause: Cause = "unresolved-pools", subject: str = "") -> None:
        self.found.gap(self.reason(clause), cause, subject, ref=self.document.ref)

    def gap_if(self, condition: bool | None, clause: str, cause: Cause = "unread-format") -> None:
        """`clause` follows "has" or "may have"."""
        if condition is not False:
            self.gap(f"{'has' if condition else 'may have'} {clause}", cause)


def unread(known: KnownFields, *arguments: Field) -> tuple[Unread, ...]:
    """Those of the arguments that are not in `known`, and may therefore change the pool's nodes."""
    return tuple(found for each in arguments for found in unread_fields(Field(_set(each.value), *each.ref), known))


def _set(value: object) -> object:
    """Without what a plan leaves to the provider, the text "false", and arguments about access and upkeep."""
    if isinstance(value, dict):
        unset = (KNOWN_AFTER_APPLY, "false", "0")
        return {key: _set(item) for key, item in value.items() if item not in unset and may_shape_nodes(str(key))}
    return [*map(_set, value)] if isinstance(value, list) else value


def taints(stated: Field, *, any_spelling: bool = False) -> tuple[Taint, ...]:
    """The EKS and GKE providers take only their APIs' spelling of an effect; a wrapper module may take any."""
    return tuple(read_taint(entry) if any_spelling else read_taint(entry, API_EFFECTS) for entry in members(stated))


def members(stated: Field) -> list[Field]:
    """The items of a list, the values of a map of objects, or a lone block."""
    if type(stated.value) is not dict:
        return [item for item in stated if item]
    if any(type(item) is str for item in stated.value.values()):
        return [stated]
    return [item for _, item in stated.items() if item]


def labels(stated: Field) -> LabelEntries:
    return tuple((key, value) for key, value in stated.items() if value)


def flag(stated: Field, default: bool = False) -> bool | None:
    """Terraform converts "true" and "false"."""
    return stated.value == "true" if stated.value in ("true", "false") else stated.boolean(default)


def given(stated: Field) -> Field:
    """State has an empty string, list or zero for an argument that is not set."""
    return Field(None, *stated.ref) if stated.value in ("", 0, "0", [], {}) else stated


def number(stated: Field) -> Field:
    """Terraform converts text to a number where one is wanted."""
    text = stated.value
    return Field(int(text), *stated.ref) if isinstance(text, str) and text.isdecimal() and len(text) < 10 else stated


def _unknowns(value: object) -> Iterator[Unknown]:
    if isinstance(value, Unknown):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _unknowns(item)
