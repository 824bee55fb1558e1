"""Checks across the fields of a Node, a Karpenter pool and an eksctl node group."""

import re
from collections.abc import Iterator
from itertools import combinations

from podfit.model.labels.keys import INSTANCE_TYPE
from podfit.model.location import KeyPath
from podfit.model.reporting.wording import listed
from podfit.readers.validation.faults import Data, Fault, Mend, Rule, identity, mapping, mappings, repeats, strings
from podfit.readers.validation.vocabulary import guess

_CAPACITY_TYPES = ("on-demand", "spot", "reserved")
_PROVIDER_LABELS = {
    "karpenter.k8s.aws": re.compile(
        r"ec2nodeclass|nitro-sandbox|(?:capacity-reservation|placement-group)-.*|instance-(?:ami-id|category|cpu"
        r"|cpu-manufacturer|cpu-sustained-clock-speed-mhz|(?:ebs|network)-bandwidth|encryption-in-transit-supported"
        r"|family|generation|(?:gpu|accelerator)-(?:count|manufacturer|memory|name)|hypervisor|local-nvme|memory|pods"
        r"|size|tenancy|capability-.*)"
    ),
    "karpenter.azure.com": re.compile(
        r"aksnodeclass|placement-scope|zone|sku-(?:accelerator|cpu|encryptionathost-capable|family"
        r"|gpu-(?:count|manufacturer|name)|hyperv-generation|memory|name|networking-.*|series|storage-.*|version)"
    ),
}
"""All that some release of a provider's CRD allows in its own domain."""


def _taints(spec: Data) -> Iterator[Fault]:
    taints = (((name, index), item) for name in ("taints", "startupTaints") for index, item in mappings(spec.get(name)))
    for path in repeats((path, identity(taint, "key", "effect")) for path, taint in taints):
        yield Fault(path, "has the same key and effect as an earlier taint", "Keep one of them.")


def _provider_label(key: object, path: KeyPath) -> Iterator[Fault]:
    domain, _, name = key.partition("/") if type(key) is str else ("", "", "")
    if domain in _PROVIDER_LABELS and not _PROVIDER_LABELS[domain].fullmatch(name):
        advice = f"Use {INSTANCE_TYPE}." if name == "instance-type" else "Check its spelling, or use your own domain."
        yield Fault(path, f"is none of the labels that Karpenter allows in the domain {domain}", advice)


def _karpenter_labels(labels: Data) -> Iterator[Fault]:
    for key in labels:
        yield from _provider_label(key, (key,))


def _karpenter_requirement(requirement: Data) -> Iterator[Fault]:
    yield from _provider_label(requirement.get("key"), ("key",))
    operator, least = requirement.get("operator"), requirement.get("minValues")
    values = [] if requirement.get("values") is None else requirement["values"]
    if type(values) is not list:
        return
    known = [value for _, value in strings(values)]
    if operator in ("Gt", "Lt", "Gte", "Lte"):
        if len(values) != 1 or (known and not known[0].isdecimal()):
            problem = f"must hold one whole number, not below 0, when the operator is {operator}"
            yield Fault(("values",), problem, 'Write it as in ["4"].')
    elif operator != "In":
        return
    elif not values:
        yield Fault(("values",), "must hold a value when the operator is In", "List the values, or use Exists.")
    elif type(least) is int and least > len(values) == len(known):
        yield Fault(("minValues",), f"is {least}, but there are only {len(values)} values", "Lower it, or add values.")
    elif requirement.get("key") == "karpenter.sh/capacity-type" and known == values:
        for index, value in enumerate(known) if set(known).isdisjoint(_CAPACITY_TYPES) else ():
            choices, found = listed(_CAPACITY_TYPES, joiner="or"), guess(value, _CAPACITY_TYPES)
            yield Fault(("values", index), f"must be {choices}", f"Use {choices}.", found and Mend("set", *found))


def _karpenter_budget(budget: Data) -> Iterator[Fault]:
    for present, absent in (("schedule", "duration"), ("duration", "schedule")):
        if budget.get(present) is not None and budget.get(absent) is None:
            yield Fault((present,), f"needs a {absent} beside it", f"Add a {absent}, or remove the {present}.")


def _karpenter_pool(spec: Data) -> Iterator[Fault]:
    if type(spec.get("replicas")) is int:
        limits = [("limits", name) for name in mapping(spec.get("limits")) if type(name) is str and name != "nodes"]
        for path in (*limits, *([("weight",)] if spec.get("weight") is not None else [])):
            yield Fault(path, "is not allowed in a pool with fixed replicas", "Remove it, or remove replicas.")


def _node_group(group: Data) -> Iterator[Fault]:
    sizes = [name for name in ("minSize", "desiredCapacity", "maxSize") if type(group.get(name)) is int]
    for low, high in combinations(sizes, 2):
        if group[low] > group[high] >= 0:
            problem = f"is {group[low]}, above the {high} of {group[high]}"
            yield Fault((low,), problem, "Keep minSize <= desiredCapacity <= maxSize.")
    kind = group.get("instanceType")
    if type(kind) is str and kind:
        if strings(group.get("instanceTypes")):
            yield Fault(("instanceType",), "cannot be set together with instanceTypes", "Keep one of them.")
        elif kind != "mixed" and type(group.get("instancesDistribution")) is dict:
            yield Fault(("instanceType",), "must be mixed, or left out, with an instancesDistribution", "Remove it.")


RULES: dict[str, Rule] = {
    "taints": _taints,
    "karpenter-requirement": _karpenter_requirement,
    "karpenter-labels": _karpenter_labels,
    "karpenter-budget": _karpenter_budget,
    "karpenter-pool": _karpenter_pool,
    "node-group": _node_group,
}
