"""Puts the pools of every format together as one cluster's inventory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from podfit.model.cluster import Inventory
from podfit.model.findings import Finding
from podfit.model.pools import Pool
from podfit.model.settings import ClusterSettings
from podfit.model.taints import Taint
from podfit.readers.pools.gaps import NO_POOLS, find_gaps, signs_of_several
from podfit.readers.pools.gpu_sharing import with_shared_gpus
from podfit.readers.pools.membership import adopt
from podfit.readers.pools.registry import read_formats
from podfit.sources.documents import Loaded

PURPOSE = "podfit/purpose"


def read_inventory(loaded: Loaded, cluster: ClusterSettings) -> tuple[Inventory, list[Finding]]:
    """The findings are about what a pool's own tool would reject."""
    found = read_formats(loaded.documents)
    platforms = {pool.platform for pool in found.pools if pool.platform} | set(found.platforms)
    platform = cluster.platform or (platforms.pop() if len(platforms) == 1 else None)
    pools, findings = list(found.pools), list(found.findings)
    if cluster.pools:
        from podfit.readers.pools.configured import read_configured

        configured = read_configured(cluster.pools, platform)
        pools += configured.pools
        findings += configured.findings
    if any(pool.platform == "gke" for pool in pools):
        from podfit.readers.platforms.gke import in_one_cluster

        pools = in_one_cluster(pools)
    pools = [_with_purposes(pool, cluster.taint_purposes) for pool in with_shared_gpus(pools, loaded.documents)]
    pools.sort(key=lambda pool: (pool.meta.name, pool.meta.kind, pool.meta.unit.name, pool.ref.origin.file))
    defined, loose = adopt([pool for pool in pools if not pool.is_node], [pool for pool in pools if pool.is_node])
    pools = sorted(_named_apart(defined + loose), key=lambda pool: pool.name)

    gaps = [] if pools else [NO_POOLS]
    if cluster.inventory != "complete":
        gaps += find_gaps(loaded, found, pools)
    if cluster.inventory == "partial" and not gaps:
        gaps = ["the configuration says `inventory: partial` (add the other pools and remove it)"]
    several = [] if cluster.paths else [*loaded.several_clusters, *signs_of_several(found, pools)]
    return Inventory(tuple(pools), tuple(dict.fromkeys(gaps)), platform, tuple(dict.fromkeys(several))), findings


def _with_purposes(pool: Pool, configured: Mapping[str, str]) -> Pool:
    """The annotation explains the pool and so its taints; the configuration can explain one taint."""
    purpose = pool.purpose or str(pool.meta.annotations.get(PURPOSE, "")).strip()
    if not purpose and not configured:
        return pool

    def explained(taint: Taint) -> Taint:
        stated = configured.get(f"{taint.key}={taint.value}") or configured.get(str(taint.key))
        of_pool = "" if taint.added_by or taint.is_cordon else purpose
        return replace(taint, purpose=taint.purpose or stated or of_pool)

    return replace(pool, purpose=purpose, taints=tuple(map(explained, pool.taints)))


def _named_apart(pools: Sequence[Pool]) -> Iterator[Pool]:
    by_name: dict[str, dict[str, list[Pool]]] = {}
    for pool in pools:
        by_name.setdefault(pool.meta.name, {}).setdefault(pool.meta.kind, []).append(pool)
    for name, by_kind in by_name.items():
        for kind, namesakes in by_kind.items():
            if len(namesakes) > 1:
                places = zip(namesakes, _places(namesakes), strict=True)
                yield from (replace(pool, name=f"{kind}/{name}@{place}") for pool, place in places)
            else:
                yield replace(namesakes[0], name=f"{kind}/{name}") if len(by_kind) > 1 else namesakes[0]


def _places(pools: Sequence[Pool]) -> list[str]:
    """The first way of saying where they are that differs for each."""
    units, files = [pool.meta.unit for pool in pools], [pool.ref.origin.file for pool in pools]
    homes = [unit.name if unit.rendered else file for unit, file in zip(units, files, strict=True)]
    for places in (homes, files, [unit.name for unit in units]):
        if len(set(places)) == len(pools):
            return places
    return [f"{home}#{number}" for number, home in enumerate(homes, 1)]
