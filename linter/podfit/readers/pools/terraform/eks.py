"""The AWS provider's EKS resources."""

from dataclasses import replace

from podfit.model.labels.values import ValueSet
from podfit.model.pools import Fact, Pool
from podfit.model.verdict import Unknown
from podfit.readers.fields import UNRESOLVED, Field, block, first, or_default, scalar
from podfit.readers.platforms.eks import ami_arch, ami_os, capacity_types, eks_pool
from podfit.readers.platforms.group import Group, read_size
from podfit.readers.platforms.unread import known_fields
from podfit.readers.platforms.user_data import decoded, read_user_data
from podfit.readers.pools.aws.eksctl import auto_mode_pool
from podfit.readers.pools.aws.gaps import fargate_gap, hybrid_nodes_gap
from podfit.readers.pools.terraform.reading import Reading, flag, given, labels, members, number, taints, unread

DEFAULT_TYPE = "t3.medium"
GENERATED_NAME = Unknown("(a generated name)")
_NAME_LABEL = "eks.amazonaws.com/nodegroup"
_NODE_GROUP = known_fields(
    """cluster_name node_group_name node_group_name_prefix labels taint scaling_config instance_types capacity_type
    ami_type disk_size launch_template version release_version force_update_version update_config node_repair_config
    region tags tags_all id resources status"""
)
TEMPLATE_SETTINGS = known_fields(
    """block_device_mappings instance_market_options instance_requirements capacity_reservation_specification
    credit_specification disable_api_stop disable_api_termination ebs_optimized enclave_options hibernation_options
    instance_initiated_shutdown_behavior kernel_id key_name metadata_options network_interfaces placement ram_disk_id
    network_performance_options private_dns_name_options tag_specifications instance_type name region tags""",
    cpu_options=known_fields("amd_sev_snp", core_count=Fact.MACHINE_TYPE, threads_per_core=Fact.MACHINE_TYPE),
)
"""The arguments of a launch template that the EKS module passes on under the same names."""
_LAUNCH_TEMPLATE = {
    **TEMPLATE_SETTINGS,
    **known_fields(
        """image_id user_data name_prefix description default_version latest_version update_default_version
        license_specification tags_all id""",
        instance_requirements=Fact.MACHINE_TYPE,
    ),
}


def read_cluster(reading: Reading) -> None:
    read_auto_mode(reading, block(reading.values["compute_config"]))
    read_hybrid_nodes(reading, reading.values["remote_network_config"])


def read_hybrid_nodes(reading: Reading, remote_network: Field) -> None:
    if given(remote_network):
        reading.found.gaps.append(hybrid_nodes_gap(remote_network))


def read_auto_mode(reading: Reading, compute: Field) -> None:
    enabled = flag(compute["enabled"])
    if enabled is False:
        return
    names = list(compute["node_pools"])
    for name in names:
        if name.text() in ("general-purpose", "system"):
            reading.add(auto_mode_pool(reading.meta("NodePool", name, name)))
    if enabled is None or any(name.unknown for name in names):
        reading.gap("may have Auto Mode pools that do not resolve", "auto-mode")
    elif not names:
        reading.found.karpenter_installs.append(reading.file)


def read_fargate_profile(reading: Reading) -> None:
    values = reading.values
    if flag(values["create"], True) is not False:
        reason = reading.reason("is a Fargate profile, whose nodes no pool describes")
        reading.found.gaps.append(fargate_gap(reason, values, members(values["selector"] or values["selectors"])))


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
    disk = root_disk(template["block_device_mappings"], ami) if uses_template else given(number(values["disk_size"]))
    group = Group(
        meta,
        (shown or values).ref,
        scalar(name) or GENERATED_NAME,
        labels=labels(values["labels"]),
        taints=taints(values["taint"]),
        size=read_size(scaling["min_size"], scaling["max_size"], scaling["desired_size"]),
        types=or_default(types, DEFAULT_TYPE),
        capacity_types=capacity_types(values["capacity_type"]),
        capacity_ref=values["capacity_type"].ref,
        os=ami_os(ami),
        arch=image_arch(ami, template["image_id"]),
        image_ref=ami.ref,
        version=reading.version(values["version"]),
        disk_gib=disk or (UNRESOLVED if given(template["image_id"]) else default_disk(ami)),
        unread=unread(_NODE_GROUP, values) + unread(_LAUNCH_TEMPLATE, template),
    )
    decisive = (values["labels"], values["taint"], types, scaling["max_size"], values["capacity_type"])
    reading.add(managed_pool(user_data.applied_to(group)), *decisive, template["user_data"])


def image_arch(ami_type: Field, custom_image: Field) -> str | None:
    """The default AMI type is for x86, whatever the machine type."""
    if given(custom_image):
        return None
    return ami_arch(ami_type) if given(ami_type) else "amd64"


def default_disk(ami: Field) -> Field:
    return Field(50 if ami_os(ami) == "windows" else 20, *ami.ref)


def root_disk(mappings: Field, ami: Field) -> Field:
    """The size of the volume that pods use, which on Bottlerocket is the second. Unstated if none is mapped."""
    bottlerocket = str(ami.text()).upper().startswith("BOTTLEROCKET")
    devices = ("/dev/xvdb",) if bottlerocket else ("/dev/xvda", "/dev/sda1")
    for mapping in members(mappings):
        if ami.unknown or mapping["device_name"].unknown:
            return UNRESOLVED
        if mapping["device_name"].text() in devices:
            return given(number(block(mapping["ebs"])["volume_size"])) or UNRESOLVED
    return Field(None, *mappings.ref)


def managed_pool(group: Group) -> Pool:
    """A generated name ends in a long suffix, so selecting the group by its name as written does not find it."""
    pool = eks_pool(group)
    if group.name != GENERATED_NAME:
        return pool
    label = replace(pool.labels[_NAME_LABEL], values=ValueSet(frozenset((pool.name,)), complement=True), known=False)
    return replace(pool, labels={**pool.labels, _NAME_LABEL: label})
