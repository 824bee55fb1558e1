"""`pools:` in the configuration, for pools that no file defines."""

from collections.abc import Iterable
from dataclasses import replace

from podfit.model.labels.keys import ON_DEMAND, REGION, RESERVED, SPOT, ZONE
from podfit.model.machines import Machines
from podfit.model.meta import Meta, ObjectId, Unit
from podfit.model.pools import CONFIGURED, Pool, Size
from podfit.model.quantity import PODS, UNIT
from podfit.model.settings import Stated
from podfit.readers.fields import Field, one_or_many
from podfit.readers.platforms import aks, eks, gke
from podfit.readers.platforms.allocatable import DEFAULT_PODS, Rules, plain_kubelet
from podfit.readers.platforms.generic import generic_pool
from podfit.readers.platforms.group import Group
from podfit.readers.platforms.tables import AWS, AZURE, GCP, cloud_of, find
from podfit.readers.platforms.taints import read_taints
from podfit.readers.pools.checks import keep
from podfit.readers.pools.found import Found

_CLOUD_OF_PLATFORM = {"eks": AWS, "gke": GCP, "aks": AZURE}
_RULES: dict[str | None, Rules] = {AWS: eks.managed_rules, GCP: gke.gke_rules, AZURE: aks.aks_rules}
# The entry does not say what made the pool, so it may have any label that the platform hands out.
_PLATFORM_KEYS: dict[str | None, tuple[str, ...]] = {
    AWS: ("eks.amazonaws.com/", "alpha.eksctl.io/", "karpenter.sh/", "karpenter.k8s.aws/"),
    GCP: (gke.PREFIX, *gke.UNMODELLED),
    AZURE: (aks.PREFIX, "agentpool", *aks.UNMODELLED),
}


def read_configured(entries: Iterable[Stated], platform: str | None) -> Found:
    found = Found()
    for stated in entries:
        if "amends" not in stated.data:
            keep(found, _read_pool(stated, platform), "Kubernetes")
    return found


def _read_pool(stated: Stated, platform: str | None) -> Pool:
    entry = Field(dict(stated.data), *stated.ref)
    name, types = str(entry["name"].text()), entry["machineTypes"]
    clouds = [cloud_of(kind) for kind in types.strings() if find(kind)]
    cloud = clouds[0] if clouds else _CLOUD_OF_PLATFORM.get(platform or "")
    group = Group(
        Meta(ObjectId(CONFIGURED, None, name), stated.ref, Unit(stated.ref.origin.file)),
        entry["name"].ref,
        labels=tuple(entry["labels"].items()),
        taints=read_taints(entry["taints"]),
        size=Size(entry["min"].integer() or 0, entry["max"].integer(), ref=entry["max"].ref),
        types=types,
        zones=entry["zones"],
        capacity_types=frozenset(map(str, one_or_many(entry["capacityType"]))) & {SPOT, ON_DEMAND, RESERVED},
        purpose=str(entry["purpose"].text()),
    )
    pool = generic_pool(
        group,
        cloud=cloud,
        unknown_keys=(REGION, ZONE, *_PLATFORM_KEYS.get(cloud, ())),
        platform=None,
        rules=_RULES.get(cloud, plain_kubelet),
    )
    allocatable = entry["allocatable"].resources()
    if not allocatable:
        return pool
    allocatable.setdefault(PODS, DEFAULT_PODS * UNIT)
    measured = (
        replace(machine, capacity=allocatable, allocatable=allocatable, deductions=(), measured=True)
        for machine in pool.machines.types
    )
    return replace(pool, machines=Machines(measured, pool.machines.keys), machines_ref=entry["allocatable"].ref)
