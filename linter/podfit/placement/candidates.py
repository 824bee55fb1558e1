"""A cluster whose workloads may belong to another, as one cluster with the pools of them all."""

import re
from dataclasses import replace

from podfit.model.cluster import Cluster, Inventory
from podfit.model.pools import Pool
from podfit.model.workloads import Workload

_SAMPLE = re.compile(r"(?:^|/)(?:tutorial|example|sample|demo|quickstart)s?[/-]")
"""Its reader makes a cluster for it, which may be none of these."""


def with_every_pool(cluster: Cluster) -> Cluster | None:
    """What lands nowhere here fails whichever cluster it is for. None if no other cluster has a pool."""
    others = cluster.elsewhere() if cluster.elsewhere else {}
    if not any(each.pools for each in others.values()):
        return None
    every = {**others, **({cluster.name: cluster.inventory} if cluster.inventory.pools else {})}
    pools = tuple(replace(pool, name=f"{name}/{pool.name}") for name, each in every.items() for pool in each.pools)
    doubts = tuple(dict.fromkeys(doubt for each in every.values() for doubt in each.doubts))
    settings = replace(cluster.settings, guessed=False)
    objects = tuple(
        e for e in cluster.objects if not (isinstance(e, Workload) and _SAMPLE.search(e.meta.unit.name + "/"))
    )
    return replace(cluster, settings=settings, objects=objects, inventory=Inventory(pools, doubts), elsewhere=None)


def cluster_of(pool: Pool) -> str:
    """For one of those pools."""
    return pool.name.partition("/")[0]
