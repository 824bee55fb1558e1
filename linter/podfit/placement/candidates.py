"""A cluster whose workloads may belong to another, as one cluster with the pools of them all."""

from dataclasses import replace

from podfit.model.cluster import Cluster, Inventory
from podfit.model.pools import Pool


def with_every_pool(cluster: Cluster) -> Cluster | None:
    """What lands nowhere here fails whichever cluster it is for. None if no other cluster has a pool."""
    others = cluster.elsewhere() if cluster.elsewhere else {}
    if not any(each.pools for each in others.values()):
        return None
    every = {**others, **({cluster.name: cluster.inventory} if cluster.inventory.pools else {})}
    pools = tuple(replace(pool, name=f"{name}/{pool.name}") for name, each in every.items() for pool in each.pools)
    doubts = tuple(dict.fromkeys(doubt for each in every.values() for doubt in each.doubts))
    settings = replace(cluster.settings, guessed=False)
    return replace(cluster, settings=settings, inventory=Inventory(pools, doubts), elsewhere=None)


def cluster_of(pool: Pool) -> str:
    """For one of those pools."""
    return pool.name.partition("/")[0]
