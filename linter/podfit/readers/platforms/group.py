"""A pool's definition in terms that no format owns."""

from dataclasses import dataclass, field, replace
from typing import Any

from podfit.model.labels.keys import ON_DEMAND, SPOT
from podfit.model.labels.taints import Taint
from podfit.model.location import NOWHERE, Ref
from podfit.model.meta import Meta, ObjectId
from podfit.model.pools import Fact, Size, Unread
from podfit.model.quantity import GI
from podfit.model.verdict import Text, Unknown
from podfit.readers.fields import UNRESOLVED, UNSTATED, Field, first, read_meta
from podfit.readers.platforms.kubelet import Kubelet
from podfit.sources.documents import Document

UNKNOWN_SIZE = Size(known=False)

LabelEntries = tuple[tuple[Text, Field], ...]
"""As `Field.items()` gives them. A later entry replaces an earlier one."""
UNKNOWN_ENTRIES: LabelEntries = tuple(UNRESOLVED.items())


@dataclass(frozen=True)
class Group:
    """Any `Field` may be `UNSTATED`, which takes the platform's default, or unknown. Each says where it is written."""

    meta: Meta
    ref: Ref
    """Where to point at the pool as a whole, usually its name."""
    name: Text | None = None
    """What the platform's name label will say, if not `meta.name`. Unknown if it gets a generated suffix."""
    labels: LabelEntries = ()
    taints: tuple[Taint, ...] = ()
    size: Size = field(default_factory=Size)
    types: Field = UNSTATED
    """One machine type or a list. Unstated is unknown: the format supplies its own default, with `or_default`."""
    zones: Field = UNSTATED
    """One zone or a list."""
    region: Field = UNSTATED
    capacity_types: frozenset[str] = frozenset((ON_DEMAND,))
    """See `spot_if`. Empty if unknown."""
    capacity_ref: Ref = NOWHERE
    os: Text = "linux"
    arch: str | None = None
    """The architecture that its image runs."""
    image_ref: Ref = NOWHERE
    disk_gib: Field = UNSTATED
    """Unstated is unknown, as for `types`."""
    kubelet: Kubelet = field(default_factory=Kubelet)
    purpose: str = ""
    version: Field = UNSTATED
    """The Kubernetes version of its nodes, or else of its cluster."""
    local_disks: bool = False
    """The machine type's own disks, if it has any, hold ephemeral storage."""
    gpus_shared: bool = False
    """By time-slicing or partitioning, so that a node offers more GPUs than it has."""
    unread: tuple[Unread, ...] = ()
    """See `unread_fields`."""

    def doubts(self, fact: Fact) -> bool:
        """Whether an unread field may change it."""
        return any(fact in unread.facts for unread in self.unread)

    def without_doubted_facts(self) -> "Group":
        """With each fact that an unread field may change made unknown."""
        group = self
        for unread in self.unread:
            unknown = Unknown(unread.name)
            stated = Field(unknown, *unread.ref)
            changes: dict[Fact, dict[str, Any]] = {
                Fact.LABELS: {"labels": (*group.labels, (unknown, stated))},
                Fact.TAINTS: {
                    "taints": tuple(dict.fromkeys((*group.taints, Taint(unknown, unknown, unknown, unread.ref))))
                },
                Fact.SIZE: {"size": Size(group.size.minimum, known=False, ref=unread.ref)},
                Fact.MACHINE_TYPE: {"types": stated},
                Fact.CAPACITY_TYPE: {"capacity_types": frozenset(), "capacity_ref": unread.ref},
                Fact.ZONES: {"zones": stated},
                Fact.OS: {"os": unknown},
                Fact.STORAGE: {"disk_gib": stated, "local_disks": False},
                Fact.PODS: {"kubelet": replace(group.kubelet, max_pods=None, pods_known=False)},
            }
            for fact in unread.facts:
                group = replace(group, **changes.get(fact, {}))
        return group

    @property
    def label_name(self) -> Text:
        if self.name is not None:
            return self.name
        return self.meta.name

    @property
    def disk(self) -> int | None:
        size = self.disk_gib.integer()
        return size * GI if size and size > 0 else None


def part_meta(document: Document, kind: str, name: Text, part: Field) -> Meta:
    """For a pool that is one part of a document. It has the document's annotations, and so its waivers."""
    whole = read_meta(document)
    return Meta(ObjectId(kind, None, str(name) or "(unnamed)"), part.ref, document.unit, {}, whole.annotations)


def parse_pairs(stated: Field) -> LabelEntries:
    """`key=value,key=value`, as the kubelet's flags take it."""
    text = stated.text()
    if isinstance(text, Unknown):
        return ((text, stated),)
    pairs = (pair.strip().partition("=") for pair in text.split(",") if pair.strip())
    return tuple((key, Field(value, *stated.ref)) for key, _, value in pairs)


def mixed_capacity(on_demand_percent: Field, on_demand_base: Field) -> frozenset[str]:
    """An Auto Scaling group's split, which is all on-demand unless stated."""
    share, base = on_demand_percent.integer(100), on_demand_base.integer(0)
    if share is None or base is None:
        return frozenset()
    return frozenset([SPOT] * (share < 100) + [ON_DEMAND] * (share > 0 or base > 0))


def spot_if(spot: bool | None) -> frozenset[str]:
    return frozenset(() if spot is None else (SPOT if spot else ON_DEMAND,))


def read_size(
    minimum: Field, maximum: Field, desired: Field = UNSTATED, *, default: int | None = None, times: int | None = 1
) -> Size:
    """Without bounds the pool stays at `desired`, else at `default`.

    `times` is the number of zones, where the counts are for each zone; None if that is unknown.
    """
    fixed = _count(desired, default)
    low = _count(minimum, fixed if not maximum else 0)
    high = _count(maximum, None if fixed is None else max(fixed, low or 0))
    ref = first(maximum, desired).ref
    if times is None:
        return Size(low or 0, 0 if high == 0 else None, high == 0, None, ref)
    wanted = _count(desired, None)
    return Size(
        (low or 0) * times,
        None if high is None else high * times,
        high is not None,
        None if wanted is None else wanted * times,
        ref,
        per_zone=times > 1,
    )


def _count(stated: Field, default: int | None) -> int | None:
    value = stated.value
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 10:
        return int(value)
    count = stated.integer(default)
    return count if count is not None and 0 <= count < 2**31 else None
