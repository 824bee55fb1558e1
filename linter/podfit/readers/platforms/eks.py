"""EKS node groups."""

from collections.abc import Mapping
from dataclasses import replace

from podfit.model.labels.keys import ON_DEMAND, RESERVED, SPOT
from podfit.model.labels.values import ValueSet
from podfit.model.pools import TEMPLATE_TAG, AutoScalingGroup, Pool
from podfit.model.quantity import CPU, GI, MEMORY, MI, STORAGE
from podfit.model.verdict import Text
from podfit.readers.fields import Field
from podfit.readers.platforms.allocatable import DEFAULT_PODS, Defaults, Sizing, cpu_tiers, kernel_memory
from podfit.readers.platforms.draft import Draft
from podfit.readers.platforms.group import UNKNOWN_ENTRIES, Group, LabelEntries
from podfit.readers.platforms.tables import AWS, MachineType

_CAPACITY_TYPES = {ON_DEMAND: "ON_DEMAND", SPOT: "SPOT", RESERVED: "CAPACITY_BLOCK"}
_UNMODELLED = ("eks.amazonaws.com/nodegroup-image", "eks.amazonaws.com/sourceLaunchTemplate")


def eks_pool(
    group: Group,
    *,
    managed: bool = True,
    added: Mapping[str, Text] | None = None,
    unknown_keys: tuple[str, ...] = (),
    tags: LabelEntries = UNKNOWN_ENTRIES,
) -> Pool:
    """`added` holds the labels that the tool which creates the group gives it. `tags` are the Auto Scaling group's."""
    draft = Draft(group, "eks", "EKS", AWS)
    group = draft.group
    if managed:
        draft.add("eks.amazonaws.com/nodegroup", group.label_name)
        values = sorted(_CAPACITY_TYPES[name] for name in group.capacity_types)
        if values:
            draft.add("eks.amazonaws.com/capacityType", *values, ref=group.capacity_ref)
        else:
            any_type = ValueSet.of(*_CAPACITY_TYPES.values())
            draft.add_one_of("eks.amazonaws.com/capacityType", any_type, group.capacity_ref)
        draft.unknown_keys += _UNMODELLED
    for key, value in (added or {}).items():
        draft.add(key, value)
    draft.unknown_keys += ("bottlerocket.aws/", *unknown_keys)
    pool = draft.finish(managed_rules if managed else self_managed_rules)
    # The cluster autoscaler asks EKS for a managed group's labels.
    return replace(pool, auto_scaling_group=AutoScalingGroup(None if managed else _template_tags(tags)))


def _template_tags(tags: LabelEntries) -> frozenset[str] | None:
    if not all(isinstance(key, str) for key, _ in tags):
        return None
    return frozenset(str(key) for key, _ in tags if str(key).startswith(TEMPLATE_TAG))


def capacity_types(stated: Field) -> frozenset[str]:
    """From a managed group's `capacityType`, in any spelling. Empty if unknown."""
    name = str(stated.text() or "ON_DEMAND").replace("_", "").upper()
    return frozenset(kind for kind, spelt in _CAPACITY_TYPES.items() if spelt.replace("_", "") == name)


def ami_os(ami: Field) -> Text:
    """From an `amiType` or `amiFamily`."""
    name = ami.text()
    return ("windows" if name.lower().startswith("windows") else "linux") if isinstance(name, str) else name


def ami_arch(ami_type: Field) -> str | None:
    name = str(ami_type.text())
    return "arm64" if "ARM_64" in name else "amd64" if "x86_64" in name else None


def aws_defaults(kind: MachineType, pods: int, reserved_for: int, most_pods: int = 0) -> Defaults:
    """`reserved_for` is the number of pods that the memory reservation is worked out from."""
    reserved = {CPU: cpu_tiers(kind.vcpu), MEMORY: (11 * reserved_for + 255) * MI, STORAGE: GI}
    return Defaults(kernel_memory(kind), pods, reserved, most_pods=most_pods)


def self_managed_rules(kind: MachineType, _: Sizing) -> Defaults:
    return aws_defaults(kind, kind.max_pods or DEFAULT_PODS, kind.max_pods, _with_prefix_delegation(kind))


def managed_rules(kind: MachineType, _: Sizing) -> Defaults:
    cap = _with_prefix_delegation(kind)
    return aws_defaults(kind, min(kind.max_pods or cap, cap), kind.max_pods, cap)


def _with_prefix_delegation(kind: MachineType) -> int:
    return 110 if kind.vcpu < 30 else 250
