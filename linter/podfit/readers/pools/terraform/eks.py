"""The AWS provider's EKS resources."""

from dataclasses import replace

from podfit.model.labels.keys import ON_DEMAND, RESERVED, SPOT
from podfit.model.labels.values import ValueSet
from podfit.model.pools import Pool
from podfit.model.verdict import Unknown
from podfit.readers.fields import Field
from podfit.readers.platforms.eks import ami_arch, ami_os, eks_pool
from podfit.readers.platforms.group import UNRESOLVED, Group, block, first, or_default, read_size, scalar
from podfit.readers.pools.aws.eksctl import auto_mode_pool
from podfit.readers.pools.terraform.reading import Reading, flag, given, labels, members, taints
from podfit.readers.pools.terraform.user_data import decoded, read_user_data

DEFAULT_TYPE = "t3.medium"
FARGATE = "Fargate profiles, whose nodes no pool describes"
GENERATED_NAME = Unknown("(a generated name)")
_NAME_LABEL = "eks.amazonaws.com/nodegroup"
_CAPACITY = {"ON_DEMAND": ON_DEMAND, "SPOT": SPOT, "CAPACITY_BLOCK": RESERVED}


def read_cluster(reading: Reading) -> None:
    read_auto_mode(reading, block(reading.values["compute_config"]))


def read_auto_mode(reading: Reading, compute: Field) -> None:
    enabled = flag(compute["enabled"])
    if enabled is False:
        return
    names = list(compute["node_pools"])
    for name in names:
        if name.text() in ("general-purpose", "system"):
            reading.add(auto_mode_pool(reading.meta("NodePool", name, name)))
    if enabled is None or any(name.unknown for name in names):
        reading.gap("may have Auto Mode pools that do not resolve")
    elif not names:
        reading.found.karpenter_installs.append(reading.file)


def read_fargate_profile(reading: Reading) -> None:
    reading.gap("is a Fargate profile, whose nodes no pool describes")


def read_node_group(reading: Reading) -> None:
    values = reading.values
    name, prefix = given(values["node_group_name"]), given(values["node_group_name_prefix"])
    if isinstance(prefix.value, str) and (not name or name.unknown):
        shown = Field(prefix.value.rstrip("-_"), *prefix.ref)
    else:
        shown = name
    meta = reading.meta("aws_eks_node_group", shown, values)
    uses_template = bool(block(values["launch_template"]))
    template = reading.linked or Field(Unknown("its launch template") if uses_template else None, *values.ref)
    user_data = read_user_data([decoded(given(template["user_data"]))], managed=True)
    # A plan leaves `instance_types` to be computed when the launch template has the type.
    own, from_template = given(values["instance_types"]), given(template["instance_type"])
    types = first(from_template, own) if reading.linked else first(own, from_template)
    scaling, ami = block(values["scaling_config"]), values["ami_type"]
    disk = root_disk(template["block_device_mappings"], ami) if uses_template else given(values["disk_size"])
    group = Group(
        meta,
        (shown or values).ref,
        scalar(name) or GENERATED_NAME,
        labels=(*user_data.labels, *labels(values["labels"])),
        taints=taints(values["taint"]) + user_data.taints,
        size=read_size(scaling["min_size"], scaling["max_size"], scaling["desired_size"]),
        types=or_default(types, DEFAULT_TYPE),
        capacity_types=capacity_types(values["capacity_type"]),
        capacity_ref=values["capacity_type"].ref,
        os=ami_os(ami),
        arch=ami_arch(ami),
        disk_gib=disk or (UNRESOLVED if given(template["image_id"]) else default_disk(ami)),
        kubelet=user_data.kubelet,
    )
    decisive = (values["labels"], values["taint"], types, scaling["max_size"], values["capacity_type"])
    reading.add(managed_pool(group), *decisive, template["user_data"])


def capacity_types(stated: Field) -> frozenset[str]:
    kind = _CAPACITY.get(str(given(stated).text("ON_DEMAND")))
    return frozenset((kind,) if kind else ())


def default_disk(ami: Field) -> Field:
    return Field(50 if ami_os(ami) == "windows" else 20, *ami.ref)


def root_disk(mappings: Field, ami: Field) -> Field:
    """The size of the volume that pods use, which on Bottlerocket is the second. Unstated if none is mapped."""
    bottlerocket = str(ami.text()).startswith("BOTTLEROCKET")
    devices = ("/dev/xvdb",) if bottlerocket else ("/dev/xvda", "/dev/sda1")
    for mapping in members(mappings):
        if ami.unknown or mapping["device_name"].unknown:
            return UNRESOLVED
        if mapping["device_name"].text() in devices:
            return given(block(mapping["ebs"])["volume_size"]) or UNRESOLVED
    return Field(None, *mappings.ref)


def managed_pool(group: Group) -> Pool:
    """A generated name ends in a long suffix, so selecting the group by its name as written does not find it."""
    pool = eks_pool(group)
    if group.name != GENERATED_NAME:
        return pool
    label = replace(pool.labels[_NAME_LABEL], values=ValueSet(frozenset((pool.name,)), complement=True), known=False)
    return replace(pool, labels={**pool.labels, _NAME_LABEL: label})
