"""What the settings of the cluster autoscaler and of Karpenter's controller change in the pools."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from podfit.model.machines import Machines
from podfit.model.pools import AutoscalerFlag, Karpenter, Pool
from podfit.model.quantity import MEMORY, MI, UNIT
from podfit.readers.fields import UNSTATED, Field, equals, first, scalar
from podfit.readers.platforms.allocatable import KERNEL
from podfit.sources.documents import Document

_Settings = list[tuple[str, Field]]
"""Flags without their dashes, or a chart's values, or environment variables."""


def with_autoscaler_settings(pools: Sequence[Pool], documents: Sequence[Document]) -> list[Pool]:
    flags = tuple(
        AutoscalerFlag(name, str(scalar(value)), value.ref)
        for name, value in _agreed_settings(documents, "cluster-autoscaler", "extraArgs")
    )
    controller = dict(_agreed_settings(documents, "karpenter", "settings"))
    overlays = (Field.of(document) for document in documents if document.kind == "NodeOverlay")
    overlaid = frozenset(str(name) for overlay in overlays for name, _ in overlay.at("spec", "capacity").items())
    return [
        _under_karpenter(pool, pool.karpenter, controller, overlaid)
        if pool.karpenter
        else _under_cluster_autoscaler(pool, flags)
        for pool in pools
    ]


def _agreed_settings(documents: Sequence[Document], program: str, values_key: str) -> _Settings:
    """Those that all of a program's installs share, since two installs are alternatives to each other."""
    installs = list(_deployments(documents, program)) or list(_helm_releases(documents, program, values_key))
    others = [[(name, value.value) for name, value in settings] for settings in installs[1:]]
    shared = installs[0] if installs else []
    return [(name, value) for name, value in shared if all((name, value.value) in other for other in others)]


def _deployments(documents: Sequence[Document], program: str) -> Iterator[_Settings]:
    for document in (document for document in documents if document.kind == "Deployment"):
        for container in Field.of(document).at("spec", "template", "spec", "containers"):
            if program in str(container["image"].text()):
                # The cluster autoscaler's environment holds no setting, and may hold credentials.
                variables = container["env"] if program == "karpenter" else ()
                flags = _flags([*container["command"], *container["args"]])
                yield [*((str(item["name"].text()), item["value"]) for item in variables), *flags]


def _helm_releases(documents: Sequence[Document], chart: str, values_key: str) -> Iterator[_Settings]:
    for spec in (Field.of(document)["spec"] for document in documents if document.kind == "HelmRelease"):
        if first(spec.at("chart", "spec", "chart"), spec.at("chartRef", "name")).value == chart:
            # A flag that is given twice has a suffix such as `_1`, to keep the keys unique.
            yield [(str(name).partition("_")[0], value) for name, value in spec.at("values", values_key).items()]


def _flags(arguments: Sequence[Field]) -> Iterator[tuple[str, Field]]:
    for argument, following in pairwise((*arguments, UNSTATED)):
        flag, has_value, value = str(argument.text()).partition("=")
        if flag.startswith("--"):
            yield flag[2:], Field(value, *argument.ref) if has_value else following


def _under_cluster_autoscaler(pool: Pool, flags: tuple[AutoscalerFlag, ...]) -> Pool:
    if not flags:
        return pool
    keys = [flag.value for flag in flags if flag.name in ("startup-taint", "ignore-taint")]
    prefixes = tuple(flag.value for flag in flags if flag.name == "startup-taint-prefix" and flag.value)
    lasting = (taint for taint in pool.taints if taint.key not in keys and not str(taint.key).startswith(prefixes))
    pool = replace(pool, taints=tuple(lasting), autoscaler_flags=flags)
    size = pool.size
    if pool.max_nodes_total is None or not size.known:
        return pool
    total, flag = pool.max_nodes_total
    # It stops the cluster from growing, and takes no node away.
    most = max(total, size.minimum, size.desired or 0)
    if size.maximum is not None and size.maximum <= most:
        return pool
    return replace(pool, size=replace(size, maximum=most, ref=flag, per_zone=False))


def _under_karpenter(pool: Pool, karpenter: Karpenter, settings: dict[str, Field], overlaid: frozenset[str]) -> Pool:
    def setting(*spellings: str) -> Field:
        return first(*(settings.get(name, UNSTATED) for name in spellings))

    machines = pool.machines
    if equals(setting("MIN_VALUES_POLICY", "min-values-policy", "minValuesPolicy"), "besteffort") is not False:
        karpenter = replace(karpenter, min_values={})
    stated = setting("VM_MEMORY_OVERHEAD_PERCENT", "vm-memory-overhead-percent", "vmMemoryOverheadPercent")
    share = stated.quantity()
    if share is not None and 0 <= share < UNIT and karpenter.memory_overhead not in (0, share):
        karpenter, machines = replace(karpenter, memory_overhead=share), _with_memory_overhead(machines, share)
    return replace(pool, karpenter=replace(karpenter, overlaid_resources=overlaid), machines=machines)


@lru_cache(maxsize=256)
def _with_memory_overhead(machines: Machines, thousandths: int) -> Machines:
    types = []
    for machine in machines.types:
        steps = dict(machine.deductions)
        if MEMORY in machine.capacity:
            steps[KERNEL] = {MEMORY: -(-machine.capacity[MEMORY] * thousandths // (UNIT * MI)) * MI}
            left = max(machine.capacity[MEMORY] - sum(amounts.get(MEMORY, 0) for amounts in steps.values()), 0)
            types.append(
                replace(machine, allocatable={**machine.allocatable, MEMORY: left}, deductions=tuple(steps.items()))
            )
        else:
            types.append(machine)
    return Machines(types, machines.keys, machines.catalog)
