"""One Terraform document being read, and what all of them need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from podfit.model.labels.taints import Taint
from podfit.model.meta import Meta
from podfit.model.pools import Pool
from podfit.model.verdict import Unknown
from podfit.model.wording import listed
from podfit.readers.fields import Field
from podfit.readers.platforms.group import LabelEntries, part_meta, scalar
from podfit.readers.platforms.taints import API_EFFECTS, read_taint
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found
from podfit.sources.documents import Document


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

    @property
    def address(self) -> str:
        return str(Field.of(self.document).at("metadata", "name").text())

    @property
    def file(self) -> str:
        return self.document.ref.origin.file

    def meta(self, kind: str, name: Field, part: Field) -> Meta:
        """A pool whose name does not resolve goes by its address."""
        text = scalar(name)
        return part_meta(self.document, kind, text if text and isinstance(text, str) else self.address, part)

    def add(self, pool: Pool, *decisive: Field) -> None:
        """`decisive` are the fields that say who can land on the pool, and how many."""
        keep(self.found, pool, self.found.platforms[0].upper())
        texts = dict.fromkeys(str(unknown) for field in decisive for unknown in _unknowns(field.value))
        if texts:
            self.found.gaps.append(
                f"pool {pool.name} in {self.file} depends on what does not resolve: {listed(texts, 2)}"
            )

    def gap(self, clause: str) -> None:
        self.found.gaps.append(f"{self.address} in {self.file} {clause}")

    def gap_if(self, condition: bool | None, clause: str) -> None:
        """`clause` follows "has" or "may have"."""
        if condition is not False:
            self.gap(f"{'has' if condition else 'may have'} {clause}")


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
    return Field(None, *stated.ref) if stated.value in ("", 0, [], {}) else stated


def _unknowns(value: object) -> Iterator[Unknown]:
    if isinstance(value, Unknown):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _unknowns(item)
