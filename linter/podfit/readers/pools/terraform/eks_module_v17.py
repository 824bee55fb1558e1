"""The node groups of terraform-aws-modules/eks up to version 17, whose arguments have other names and defaults."""

from dataclasses import dataclass

from podfit.model.pools import Fact
from podfit.model.verdict import Unknown
from podfit.readers.fields import UNRESOLVED, UNSTATED, Field, equals, first, or_default, scalar
from podfit.readers.platforms.eks import ami_os, capacity_types, eks_pool
from podfit.readers.platforms.group import Group, mixed_capacity, read_size, spot_if
from podfit.readers.platforms.unread import known_fields
from podfit.readers.platforms.user_data import read_user_data
from podfit.readers.pools.terraform import eks
from podfit.readers.pools.terraform.reading import Reading, flag, given, labels, number, taints, unread

_SCRIPTS = ("pre_userdata", "bootstrap_extra_args", "kubelet_extra_args", "additional_userdata")
_KNOWN = known_fields(
    f"""name name_prefix version tags additional_tags k8s_labels taints instance_type instance_types capacity_type
    min_capacity max_capacity desired_capacity asg_min_size asg_max_size asg_desired_capacity {" ".join(_SCRIPTS)}
    ami_type ami_id ami_id_windows ami_release_version ami_is_eks_optimized platform userdata_template_file
    userdata_template_extra_args create_launch_template launch_template_id launch_template_version
    set_instance_types_on_lt update_default_version override_instance_types spot_price market_type
    on_demand_base_capacity on_demand_percentage_above_base_capacity on_demand_allocation_strategy
    spot_allocation_strategy spot_instance_pools spot_max_price capacity_rebalance disk_size disk_type disk_iops
    disk_throughput disk_encrypted root_volume_size root_volume_type root_iops root_volume_throughput root_encrypted
    root_block_device_name root_block_device_name_windows additional_ebs_volumes snapshot_id ebs_optimized key_name
    public_ip eni_delete interface_type cpu_credits enclave_support placement_tenancy placement_group
    launch_template_placement_tenancy launch_template_placement_group metadata_http_endpoint metadata_http_tokens
    metadata_http_put_response_hop_limit force_update_version update_config asg_force_delete asg_recreate_on_change
    asg_initial_lifecycle_hooks default_cooldown health_check_type health_check_grace_period protect_from_scale_in
    suspended_processes load_balancers enabled_metrics termination_policies max_instance_lifetime warm_pool
    autoscaling_enabled instance_refresh_enabled instance_refresh_strategy instance_refresh_triggers
    instance_refresh_min_healthy_percentage instance_refresh_instance_warmup""",
    bootstrap_env=Fact.PODS,
)


@dataclass(frozen=True)
class _Arguments:
    """One group's arguments, then the defaults that the call gives it."""

    layers: tuple[Field, ...]

    def get(self, *names: str, default: object = None) -> Field:
        """A managed group's argument and the default for all workers may have different names."""
        return or_default(first(*(layer[name] for layer in self.layers for name in names)), default)

    def scripts(self) -> list[Field]:
        foreign = given(self.get("launch_template_id", "userdata_template_file"))
        return [*([Field(Unknown("its user data"), *foreign.ref)] if foreign else ()), *map(self.get, _SCRIPTS)]


def read_groups(reading: Reading) -> None:
    values = reading.values
    workers = values["workers_group_defaults"]
    for key, entry in reading.groups(values["node_groups"]):
        _managed(reading, _Arguments((entry, values["node_groups_defaults"], workers)), Field(key, *entry.ref))
    for argument in ("worker_groups", "worker_groups_launch_template"):
        for index, entry in enumerate(reading.found.each(given(values[argument]), "the worker groups")):
            name = given(entry["name"]) or Field(f"{argument}[{index}]", *entry.ref)
            _self_managed(reading, _Arguments((entry, workers)), name, argument != "worker_groups")


def _managed(reading: Reading, arguments: _Arguments, key: Field) -> None:
    own, shared, _ = arguments.layers
    name, ami, capacity = (arguments.get(each) for each in ("name", "ami_type", "capacity_type"))
    name = name if own["name"] or shared["name"] else UNSTATED
    has_template = flag(arguments.get("create_launch_template")) is not False or arguments.get("launch_template_id")
    scripts = arguments.scripts() if has_template else []
    types = arguments.get("instance_types", "instance_type", default="m4.large")
    maximum = arguments.get("max_capacity", "asg_max_size", default=3)
    group = Group(
        reading.meta("eks_managed_node_group", name or key, own),
        (name or key).ref,
        scalar(name) or eks.GENERATED_NAME,
        labels=(*labels(shared["k8s_labels"]), *labels(own["k8s_labels"])),
        taints=taints(arguments.get("taints")),
        size=read_size(
            arguments.get("min_capacity", "asg_min_size", default=1),
            maximum,
            arguments.get("desired_capacity", "asg_desired_capacity", default=1),
        ),
        types=types,
        capacity_types=capacity_types(capacity),
        capacity_ref=capacity.ref,
        os=ami_os(ami),
        arch=eks.image_arch(ami, arguments.get("ami_id", "launch_template_id")),
        image_ref=ami.ref,
        version=reading.version(own["version"]),
        # Early versions leave the size to EKS, whose default is smaller.
        disk_gib=UNRESOLVED if arguments.get("launch_template_id") else number(arguments.get("disk_size")),
        unread=unread(_KNOWN, *arguments.layers),
    )
    pool = eks.managed_pool(read_user_data(scripts, managed=True).applied_to(group))
    reading.add(pool, shared["k8s_labels"], own["k8s_labels"], arguments.get("taints"), types, maximum, *scripts)


def _self_managed(reading: Reading, arguments: _Arguments, name: Field, has_template: bool) -> None:
    types = arguments.get("instance_type", default="m4.large")
    price = given(arguments.get("spot_price"))
    capacity = spot_if(None if price.unknown else bool(price) or equals(arguments.get("market_type"), "spot"))
    overrides = arguments.get("override_instance_types")
    if has_template and (overrides or arguments.get("on_demand_allocation_strategy")):
        types = or_default(overrides, ["m5.large", "m5a.large", "m5d.large", "m5ad.large"])
        share = number(arguments.get("on_demand_percentage_above_base_capacity", default=0))
        capacity = mixed_capacity(share, number(arguments.get("on_demand_base_capacity")))
    maximum, scripts = arguments.get("asg_max_size", default=3), arguments.scripts()
    group = Group(
        reading.meta("self_managed_node_group", name, arguments.layers[0]),
        name.ref,
        size=read_size(arguments.get("asg_min_size", default=1), maximum, arguments.get("asg_desired_capacity")),
        types=types,
        capacity_types=capacity,
        os=ami_os(arguments.get("platform") or reading.values["default_platform"]),
        version=reading.version(),
        disk_gib=number(arguments.get("root_volume_size", default=100)),
        unread=unread(_KNOWN, *arguments.layers),
    )
    pool = eks_pool(read_user_data(scripts, managed=False).applied_to(group), managed=False)
    reading.add(pool, types, maximum, *scripts)
