"""terraform-aws-modules/eks, its node group submodules, and wrappers that take the same arguments."""

from collections.abc import Iterator
from dataclasses import dataclass

from podfit.model.verdict import Unknown
from podfit.readers.fields import Field
from podfit.readers.platforms.eks import ami_arch, ami_os, eks_pool
from podfit.readers.platforms.group import (
    UNRESOLVED,
    UNSTATED,
    Group,
    equals,
    mixed_capacity,
    or_default,
    read_size,
    scalar,
    spot_if,
)
from podfit.readers.pools.terraform import eks
from podfit.readers.pools.terraform.reading import Reading, flag, given, labels, taints
from podfit.readers.pools.terraform.user_data import read_user_data
from podfit.sources.terraform.catalog import is_official

_SCRIPTS = ("pre_bootstrap_user_data", "bootstrap_extra_args", "post_bootstrap_user_data")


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
    def foreign_template(self) -> bool:
        return flag(self["create_launch_template"], True) is not True and self.custom_template is not False

    @property
    def custom_template(self) -> bool | None:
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
        ami = self["ami_type"]
        if self.custom_template is False:
            return given(self["disk_size"]) or eks.default_disk(ami)
        if self.custom_template is None or self.foreign_template:
            return UNRESOLVED
        known_image = self.official and not given(self["ami_id"])
        return eks.root_disk(self["block_device_mappings"], ami) or (
            eks.default_disk(ami) if known_image else UNRESOLVED
        )


def read_cluster(reading: Reading) -> None:
    values = reading.values
    if not _is_created(reading, values["create"]):
        return
    official = is_official(str(Field.of(reading.document)["source"].text()))
    for kind, read in (("eks_managed", _managed), ("self_managed", _self_managed)):
        for key, entry in given(values[f"{kind}_node_groups"]).items():
            if isinstance(entry.value, dict):
                arguments = _Arguments(entry, values[f"{kind}_node_group_defaults"], official)
                if _is_created(reading, arguments["create"]):
                    read(reading, arguments, given(entry["name"]) or Field(key, *entry.ref))
            elif entry:
                reading.gap(f"has node groups that do not resolve: {entry.value if entry.unknown else key}")
    if fargate := given(values["fargate_profiles"]):
        reading.gap_if(None if fargate.unknown else True, eks.FARGATE)
    eks.read_auto_mode(reading, values["compute_config"] or values["cluster_compute_config"])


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


def _managed(reading: Reading, arguments: _Arguments, name: Field) -> None:
    meta = reading.meta("eks_managed_node_group", name, arguments.own)
    scripts = list(arguments.scripts())
    user_data = read_user_data(scripts, managed=True)
    suffixed = flag(arguments.or_default("use_name_prefix", True))
    types = given(arguments["instance_types"]) or (
        UNRESOLVED if arguments.foreign_template else arguments.or_default("instance_types", eks.DEFAULT_TYPE)
    )
    ami, capacity = arguments["ami_type"], arguments["capacity_type"]
    group = Group(
        meta,
        name.ref,
        eks.GENERATED_NAME if suffixed else Unknown() if suffixed is None else scalar(name),
        labels=(*user_data.labels, *labels(arguments["labels"])),
        taints=taints(arguments["taints"], any_spelling=not arguments.official) + user_data.taints,
        size=read_size(
            arguments.or_default("min_size", 1),
            arguments.or_default("max_size", 3),
            arguments.or_default("desired_size", 1),
        ),
        types=types,
        capacity_types=eks.capacity_types(capacity),
        capacity_ref=capacity.ref,
        os=ami_os(ami),
        arch=ami_arch(ami),
        disk_gib=arguments.disk(),
        kubelet=user_data.kubelet,
    )
    decisive = (arguments[name] for name in ("labels", "taints", "instance_types", "max_size", "capacity_type"))
    reading.add(eks.managed_pool(group), *decisive, *scripts)


def _self_managed(reading: Reading, arguments: _Arguments, name: Field) -> None:
    meta = reading.meta("self_managed_node_group", name, arguments.own)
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
        capacity = mixed_capacity(shares["on_demand_percentage_above_base_capacity"], shares["on_demand_base_capacity"])
    ami = arguments["ami_type"]
    group = Group(
        meta,
        name.ref,
        labels=user_data.labels,
        taints=user_data.taints,
        # The least size is 0 before version 21 and 1 from it on.
        size=read_size(arguments["min_size"], arguments.or_default("max_size", 3), arguments["desired_size"]),
        types=UNRESOLVED if given(arguments["instance_requirements"]) else types,
        zones=given(arguments["availability_zones"]),
        capacity_types=capacity,
        os=ami_os(ami),
        arch=ami_arch(ami),
        disk_gib=arguments.disk(),
        kubelet=user_data.kubelet,
    )
    # The module has no `labels` for these groups, but a wrapper may.
    unknown_keys = () if arguments.official else ("",)
    reading.add(eks_pool(group, managed=False, unknown_keys=unknown_keys), types, arguments["max_size"], *scripts)
