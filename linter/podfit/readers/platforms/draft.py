"""The steps that every platform takes to turn a `Group` into a `Pool`."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from podfit.model.labels.keys import ARCH, BETA_KEYS, HOSTNAME, INSTANCE_TYPE, NODE_NAME, OS, REGION, ZONE
from podfit.model.labels.taints import NO_SCHEDULE, Taint
from podfit.model.labels.values import PRESENT, ValueSet
from podfit.model.location import NOWHERE, Ref
from podfit.model.machines import Machines
from podfit.model.pools import UNKNOWN_LABEL, Fact, Label, Pool
from podfit.model.verdict import Text, Unknown
from podfit.model.versions import parse_version
from podfit.readers.fields import one_or_many, scalar
from podfit.readers.platforms.allocatable import Rules, Sizing, describe, undescribed
from podfit.readers.platforms.group import Group, LabelEntries
from podfit.readers.platforms.tables import AWS, AZURE, MachineType, find

SOME_VALUE = Label(PRESENT, known=False)
MAYBE = Unknown(f"{NO_SCHEDULE}?")
"""The effect of a taint that may or may not be there."""
CLOUD_ARCHITECTURES = ValueSet.of("amd64", "arm64")

_RUN_TIME_KEYS = (
    "feature.node.kubernetes.io/",
    "nfd.node.kubernetes.io/",
    "intel.feature.node.kubernetes.io/",
    "gpu.intel.com/",
    "network.nvidia.com/",
    "katacontainers.io/",
    "kubevirt.io/",
    "cpu-feature.node.kubevirt.io/",
    "cpu-model.node.kubevirt.io/",
    "openebs.io/node",
    "topology.topolvm.io/",
    "topology.hostpath.csi/",
    "topology.cinder.csi.openstack.org/",
    "topology.csi.vmware.com/",
    "csi.hetzner.cloud/",
)
_GPU_SOFTWARE_KEYS = {"nvidia.com/gpu": ("nvidia.com/",), "amd.com/gpu": ("amd.com/", "beta.amd.com/")}
CLOUD_KEYS = {
    "aws": ("topology.ebs.csi.aws.com/", "topology.k8s.aws/", "k8s.io/cloud-provider-aws", "vpc.amazonaws.com/"),
    "gcp": ("topology.gke.io/",),
    "azure": ("topology.disk.csi.azure.com/",),
}
"""What a cloud's controller and its CSI and network drivers add."""
PLATFORM_KEYS = {
    "aws": ("eks.amazonaws.com/", "alpha.eksctl.io/"),
    "gcp": ("cloud.google.com/", "node.gke.io/", "sandbox.gke.io/"),
    "azure": ("kubernetes.azure.com/",),
}
"""The domains in which a cloud's managed Kubernetes labels its nodes."""


class TypeLabels(NamedTuple):
    """The labels that a platform works out from the machine type, beyond its name and architecture."""

    keys: tuple[str, ...] = ()
    of: Callable[[MachineType], Mapping[str, str]] = lambda _: {}


NO_TYPE_LABELS = TypeLabels()


def label_of(values: Iterable[Text], ref: Ref = NOWHERE, added_by: str = "") -> Label:
    """Nodes with each of `values` can be had. With none, or one that does not resolve, the value is unknown."""
    listed = tuple(values)
    if not listed or any(isinstance(value, Unknown) for value in listed):
        return Label(PRESENT, False, ref, added_by)
    return Label(ValueSet.of(*map(str, listed)), True, ref, added_by)


def stated_labels(entries: LabelEntries) -> tuple[dict[str, Label], bool]:
    """The labels whose keys resolve, and whether those are all."""
    labels = {key: label_of([scalar(value)], value.ref) for key, value in entries if isinstance(key, str)}
    return labels, all(isinstance(key, str) for key, _ in entries)


@lru_cache(maxsize=1024)
def run_time_keys(machines: Machines) -> tuple[str, ...]:
    """What software on a node may add. GPU software labels only nodes that have the hardware."""
    keys: tuple[str, ...] = _RUN_TIME_KEYS
    for resource, prefixes in _GPU_SOFTWARE_KEYS.items():
        if any(machine.allocatable.get(resource) != 0 for machine in machines.types):
            keys += prefixes
    return keys


class Draft:
    """A pool under construction. What the definition states wins over what the platform would add."""

    def __init__(self, group: Group, platform: str | None, added_by: str, cloud: str | None) -> None:
        self.group = group = group.without_doubted_facts()
        self.platform, self.cloud = platform, cloud
        self.added_by = added_by or "Kubernetes"
        stated, all_resolve = stated_labels(group.labels)
        self.labels = {BETA_KEYS.get(key, key): label for key, label in stated.items()}
        self.unknown_keys = [*CLOUD_KEYS.get(cloud or "", ())] if all_resolve else [""]
        self.taints = [taint for taint in group.taints if not taint.is_transient]
        self.type_names = one_or_many(group.types)
        self.kinds = [find(name, cloud) if isinstance(name, str) else None for name in self.type_names] or [None]
        """The table's entry for each type; None where there is none."""

    def add(self, key: str, *values: Text, ref: Ref | None = None) -> None:
        self.labels.setdefault(key, label_of(values, self._place(ref), self.added_by))

    def add_one_of(self, key: str, values: ValueSet, ref: Ref | None = None) -> None:
        """For a label whose value is settled, but not in the files."""
        self.labels.setdefault(key, Label(values, False, self._place(ref), self.added_by))

    def add_if(self, condition: bool | None, key: str, value: str, ref: Ref | None = None) -> None:
        if condition:
            self.add(key, value, ref=ref)
        elif condition is None:
            self.add_one_of(key, ValueSet(frozenset((value,)), absent=True), ref)

    def taint_if(self, condition: bool | None, key: str, value: Text = "", ref: Ref | None = None) -> None:
        if condition is not False and not any(taint.key == key for taint in self.taints):
            effect = NO_SCHEDULE if condition else MAYBE
            self.taints.append(Taint(key, value, effect, self._place(ref), self.added_by))

    def all_types(self, test: Callable[[MachineType], bool]) -> bool | None:
        """None if the types differ or one is in no table."""
        results = {None if kind is None else test(kind) for kind in self.kinds}
        return results.pop() if len(results) == 1 else None

    def finish(self, rules: Rules, type_labels: TypeLabels = NO_TYPE_LABELS) -> Pool:
        group = self.group
        if group.doubts(Fact.PLATFORM_LABELS):
            self.unknown_keys += PLATFORM_KEYS.get(self.cloud or "", ())
        gpus_doubted = group.doubts(Fact.GPUS)
        gpus_known, attached = not (group.gpus_shared or gpus_doubted), gpus_doubted and self.cloud not in (AWS, AZURE)
        sizing = Sizing(rules, group.kubelet, group.disk, group.local_disks, gpus_known, attached)
        machines = self._machines(sizing, type_labels)
        self.add(OS, group.os)
        if group.os != "linux":
            self.unknown_keys.append("node.kubernetes.io/windows-build")
        for key, stated in ((ZONE, group.zones), (REGION, group.region)):
            if stated or self.cloud:
                self.add(key, *one_or_many(stated), ref=stated.ref if stated else None)
        self.labels.setdefault(HOSTNAME, SOME_VALUE)
        self.labels.setdefault(NODE_NAME, SOME_VALUE)
        return Pool(
            group.meta,
            group.meta.name,
            group.ref,
            self.labels,
            (*self.unknown_keys, *run_time_keys(machines)),
            tuple(self.taints),
            machines,
            group.types.ref if group.types else group.ref,
            group.size,
            group.capacity_types,
            self.platform,
            purpose=group.purpose,
            kubernetes_version=parse_version(group.version.value),
            image_arch=label_of([group.arch], self._place(group.image_ref)) if group.arch else None,
            unread=group.unread,
        )

    def _machines(self, sizing: Sizing, type_labels: TypeLabels) -> Machines:
        group, names = self.group, self.type_names
        if group.arch and not all(self.kinds):
            self.add(ARCH, group.arch)
        if not any(self.kinds):
            self.add_one_of(ARCH, CLOUD_ARCHITECTURES if self.cloud else PRESENT)
        if any(isinstance(name, str) for name in names):
            # Azure takes a size in any letter case.
            spelt = (kind.name if kind else name for kind, name in zip(self.kinds, names, strict=True))
            self.add(INSTANCE_TYPE, *spelt, ref=group.types.ref)
            keys = frozenset((INSTANCE_TYPE, ARCH, *type_labels.keys))
        else:
            self.labels.setdefault(INSTANCE_TYPE, SOME_VALUE if self.cloud else UNKNOWN_LABEL)
            self.unknown_keys += type_labels.keys
            keys = frozenset()
        # A definition may itself set a label that would otherwise follow from the type.
        keys -= {key for key in type_labels.keys if key in self.labels}
        if not any(self.kinds):
            keys -= {ARCH}
        listed = tuple(
            kind or (name if isinstance(name, str) else "")
            for kind, name in zip(self.kinds, names or ("",), strict=True)
        )
        return _listed_machines(listed, sizing, type_labels, keys)

    def _place(self, ref: Ref | None) -> Ref:
        return ref if ref is not None and ref.origin is not NOWHERE.origin else self.group.ref


@lru_cache(maxsize=1024)
def _listed_machines(
    listed: tuple[MachineType | str, ...], sizing: Sizing, type_labels: TypeLabels, keys: frozenset[str]
) -> Machines:
    return Machines(
        (
            undescribed(kind, {INSTANCE_TYPE: kind} if kind else {}, sizing.kubelet)
            if isinstance(kind, str)
            else describe(kind, sizing, {INSTANCE_TYPE: kind.name, ARCH: kind.arch, **type_labels.of(kind)})
            for kind in listed
        ),
        keys,
    )
