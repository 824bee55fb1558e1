"""terraform-aws-modules/eks, its node group submodules, and wrappers that take the same arguments."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from podfit.model.pools import Fact
from podfit.model.verdict import Unknown
from podfit.readers.fields import UNRESOLVED, UNSTATED, Field, equals, first, or_default, scalar
from podfit.readers.platforms.eks import ami_os, capacity_types, eks_pool
from podfit.readers.platforms.group import UNKNOWN_ENTRIES, Group, LabelEntries, mixed_capacity, read_size, spot_if
from podfit.readers.platforms.unread import known_fields
from podfit.readers.platforms.user_data import read_user_data
from podfit.readers.pools.aws.gaps import fargate_gap
from podfit.readers.pools.terraform import eks, eks_module_v17
from podfit.readers.pools.terraform.reading import Reading, flag, given, labels, members, number, taints, unread
from podfit.sources.terraform.catalog import POOL_ARGUMENT, is_official

_SCRIPTS = ("pre_bootstrap_user_data", "bootstrap_extra_args", "post_bootstrap_user_data")
_GROUP = {
    **eks.TEMPLATE_SETTINGS,
    **known_fields(
        f"""{" ".join(_SCRIPTS)} create use_name_prefix min_size max_size desired_size ami_type ami_id platform labels
        taints instance_types capacity_type disk_size availability_zones use_mixed_instances_policy
        mixed_instances_policy autoscaling_group_tags cloudinit_pre_nodeadm cloudinit_post_nodeadm
        user_data_template_path enable_bootstrap_user_data use_custom_launch_template create_launch_template
        launch_template_id launch_template_name launch_template_use_name_prefix launch_template_description
        launch_template_version launch_template_default_version update_launch_template_default_version
        launch_template_tags version kubernetes_version cluster_version cluster_name cluster_endpoint cluster_ip_family
        cluster_service_cidr cluster_service_ipv4_cidr additional_cluster_dns_ips partition account_id description
        ami_release_version use_latest_ami_release_version force_update_version update_config node_repair_config
        license_specifications elastic_gpu_specifications elastic_inference_accelerator enable_efa_support
        enable_efa_only efa_indices create_placement_group placement_group placement_group_az placement_group_strategy
        create_autoscaling_group context capacity_rebalance default_cooldown default_instance_warmup
        protect_from_scale_in health_check_type health_check_grace_period force_delete force_delete_warm_pool
        termination_policies suspended_processes max_instance_lifetime enabled_metrics metrics_granularity
        initial_lifecycle_hooks instance_refresh warm_pool ignore_failed_scaling_activities min_elb_capacity
        wait_for_elb_capacity wait_for_capacity_timeout delete_timeout create_schedule""",
        schedules=Fact.SIZE,
        desired_size_type=Fact.SIZE,
    ),
}
_GROUP_ARGUMENTS = (
    *("eks_managed_node_groups", "self_managed_node_groups"),
    *("node_groups", "worker_groups", "worker_groups_launch_template"),
)


@dataclass(frozen=True)
class _Arguments:
    """One group's arguments, over the defaults that the call gives every group."""

    own: Field
    shared: Field = UNSTATED
    official: bool = True

    def __getitem__(self, name: str) -> Field:
        stated = isinstance(self.own.value, dict) and name in self.own.value
        return self.own[name] if stated or not self.shared[name] else self.shared[name]

    def or_default(self, name: str, default: object) -> Field:
        """A wrapper may have defaults of its own."""
        return or_default(self[name], default if self.official else Unknown(f"the module's default {name}"))

    @property
    def image(self) -> Field:
        """Up to version 19, `platform` names the operating system of an image that has no `ami_type`."""
        return first(self["ami_type"], self["platform"])

    @property
    def arch(self) -> str | None:
        """A wrapper may choose the image from the machine type."""
        is_custom = self.foreign_template or self["platform"] or not (self.official or self["ami_type"])
        return eks.image_arch(self["ami_type"], UNRESOLVED if is_custom else self["ami_id"])

    @property
    def foreign_template(self) -> bool:
        return flag(self["create_launch_template"], True) is not True and self.custom_template is not False

    @property
    def custom_template(self) -> bool | None:
        # Version 18 has no such flag: there, a template that is neither created nor named means EKS's own.
        if flag(self["create_launch_template"], True) is False and self["launch_template_name"].value == "":
            return False
        return flag(self["use_custom_launch_template"], True)

    def scripts(self) -> Iterator[Field]:
        if self.custom_template is False:
            return
        if self.foreign_template or given(self["user_data_template_path"]):
            yield Field(Unknown("its launch template's user data"), *self.own.ref)
        yield from (given(self[name]) for name in _SCRIPTS)
        yield from (part["content"] for name in ("pre", "post") for part in self[f"cloudinit_{name}_nodeadm"])

    def disk(self) -> Field:
        """`disk_size` counts only without a launch template."""
        ami = self.image
        if self.custom_template is False:
            return given(number(self["disk_size"])) or eks.default_disk(ami)
        if self.custom_template is None or self.foreign_template:
            return UNRESOLVED
        known_image = self.official and not given(self["ami_id"])
        return eks.root_disk(self["block_device_mappings"], ami) or (
            eks.default_disk(ami) if known_image else UNRESOLVED
        )


def read_cluster(reading: Reading) -> None:
    values = reading.values
    if not _is_created(reading, first(values["create"], values["create_eks"])):
        return
    official = is_official(str(Field.of(reading.document)["source"].text()))
    for kind, read in (("eks_managed", _managed), ("self_managed", _self_managed)):
        for key, entry in reading.groups(values[f"{kind}_node_groups"]):
            arguments = _Arguments(entry, values[f"{kind}_node_group_defaults"], official)
            if _is_created(reading, arguments["create"]):
                read(reading, arguments, given(entry["name"]) or Field(key, *entry.ref))
    if official:
        eks_module_v17.read_groups(reading)
    for name, stated in values.items():
        if POOL_ARGUMENT.fullmatch(str(name)) and name not in _GROUP_ARGUMENTS and given(stated):
            reading.gap(f"has {name}, which podfit does not read", "unread-format")
    for _, profile in given(values["fargate_profiles"]).items():
        if flag(profile["create"], True) is not False:
            selectors = first(profile["selectors"], values["fargate_profile_defaults"]["selectors"])
            reason = reading.reason("has Fargate profiles, whose nodes no pool describes")
            reading.found.gaps.append(fargate_gap(reason, profile, members(selectors)))
    eks.read_auto_mode(reading, values["compute_config"] or values["cluster_compute_config"])
    eks.read_hybrid_nodes(reading, values["remote_network_config"] or values["cluster_remote_network_config"])


def read_managed(reading: Reading) -> None:
    if _is_created(reading, reading.values["create"]):
        _managed(reading, _Arguments(reading.values), reading.values["name"])


def read_self_managed(reading: Reading) -> None:
    if _is_created(reading, reading.values["create"]):
        _self_managed(reading, _Arguments(reading.values), reading.values["name"])


def _is_created(reading: Reading, create: Field) -> bool:
    created = flag(create, True)
    if created is None:
        reading.gap(f"may not create all that it defines: {create.text()} does not resolve")
    return created is not False


def _group(reading: Reading, kind: str, name: Field, arguments: _Arguments) -> Group:
    """What managed and self-managed groups state in the same way."""
    return Group(
        reading.meta(kind, name, arguments.own),
        name.ref,
        os=ami_os(arguments.image),
        arch=arguments.arch,
        image_ref=arguments.image.ref,
        version=reading.version(arguments["kubernetes_version"], arguments["cluster_version"]),
        disk_gib=arguments.disk(),
        unread=unread(_GROUP, arguments.shared, arguments.own),
    )


def _managed(reading: Reading, arguments: _Arguments, name: Field) -> None:
    scripts = list(arguments.scripts())
    user_data = read_user_data(scripts, managed=True)
    suffixed = flag(arguments.or_default("use_name_prefix", True))
    types = given(arguments["instance_types"]) or (
        UNRESOLVED if arguments.foreign_template else arguments.or_default("instance_types", eks.DEFAULT_TYPE)
    )
    capacity = arguments["capacity_type"]
    group = replace(
        _group(reading, "eks_managed_node_group", name, arguments),
        name=eks.GENERATED_NAME if suffixed else Unknown() if suffixed is None else scalar(name),
        labels=labels(arguments["labels"]),
        taints=taints(arguments["taints"], any_spelling=not arguments.official),
        size=read_size(
            arguments.or_default("min_size", 1),
            arguments.or_default("max_size", 3),
            arguments.or_default("desired_size", 1),
        ),
        types=types,
        capacity_types=capacity_types(capacity),
        capacity_ref=capacity.ref,
    )
    decisive = (arguments[name] for name in ("labels", "taints", "instance_types", "max_size", "capacity_type"))
    reading.add(eks.managed_pool(user_data.applied_to(group)), *decisive, *scripts)


def _self_managed(reading: Reading, arguments: _Arguments, name: Field) -> None:
    scripts = list(arguments.scripts())
    user_data = read_user_data(scripts, managed=False)
    types = UNRESOLVED if arguments.foreign_template else arguments.or_default("instance_type", "m6i.large")
    capacity = spot_if(equals(arguments["instance_market_options"]["market_type"], "spot"))
    mixed = flag(arguments["use_mixed_instances_policy"])
    if mixed is None:
        types, capacity = UNRESOLVED, frozenset()
    elif mixed:
        policy = arguments["mixed_instances_policy"]
        overrides = policy["override"] or policy["launch_template"]["override"]
        names = [override["instance_type"].text() or Unknown("instance_requirements") for override in overrides]
        types = Field(names, *overrides.ref) if names else types
        shares = policy["instances_distribution"]
        capacity = mixed_capacity(
            number(shares["on_demand_percentage_above_base_capacity"]), number(shares["on_demand_base_capacity"])
        )
    group = replace(
        _group(reading, "self_managed_node_group", name, arguments),
        # The least size is 0 before version 21 and 1 from it on.
        size=read_size(arguments["min_size"], arguments.or_default("max_size", 3), arguments["desired_size"]),
        types=UNRESOLVED if given(arguments["instance_requirements"]) else types,
        zones=given(arguments["availability_zones"]),
        capacity_types=capacity,
    )
    # The module has no `labels` for these groups, but a wrapper may.
    unknown_keys = () if arguments.official else ("",)
    tags = _group_tags(reading, arguments)
    pool = eks_pool(user_data.applied_to(group), managed=False, unknown_keys=unknown_keys, tags=tags)
    reading.add(pool, types, arguments["max_size"], *scripts)


def _group_tags(reading: Reading, arguments: _Arguments) -> LabelEntries:
    """Those of the Auto Scaling group. A wrapper, or a resource beside the module, may add more."""
    if not arguments.official or any(each.kind == "aws_autoscaling_group_tag" for each in reading.siblings):
        return UNKNOWN_ENTRIES
    stated = (reading.values["tags"], arguments["tags"], arguments["autoscaling_group_tags"])
    return tuple(entry for each in stated for entry in each.items())
