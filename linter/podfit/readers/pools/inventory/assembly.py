"""Puts the pools of every format together as one cluster's inventory."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from podfit.model.cluster import Inventory
from podfit.model.doubts import unread_input
from podfit.model.labels.taints import Taint
from podfit.model.pools import Pool
from podfit.model.reporting.findings import Finding
from podfit.model.settings import ClusterSettings
from podfit.model.versions import Version, parse_version
from podfit.readers.pools.amendments import amended
from podfit.readers.pools.found import Found
from podfit.readers.pools.inventory.autoscalers import with_autoscaler_settings
from podfit.readers.pools.inventory.gaps import inventory_gaps, set_aside_fixtures, signs_of_several
from podfit.readers.pools.inventory.gpu_sharing import with_device_classes, with_shared_gpus
from podfit.readers.pools.inventory.membership import adopt
from podfit.readers.pools.inventory.naming import named_apart
from podfit.readers.pools.inventory.upgrades import with_upgrades
from podfit.readers.pools.registry import read_formats
from podfit.sources.documents import Document, Loaded

PURPOSE = "podfit/purpose"


def read_inventory(loaded: Loaded, cluster: ClusterSettings) -> tuple[Inventory, list[Finding]]:
    """The findings are about what a pool's own tool would reject. What is set aside is added to `loaded.skipped`."""
    documents, mixed = _of_this_cluster(loaded, cluster)
    found = _read_pools(documents, cluster)
    fixtures = set_aside_fixtures(found, has_other_pools=any("name" in entry.data for entry in cluster.pools))
    loaded.skipped += (
        unread_input(file, "a local cluster for tests, so its nodes are not counted") for file in fixtures
    )
    platforms = {pool.platform for pool in found.pools if pool.platform} | set(found.platforms)
    platform = cluster.platform or (platforms.pop() if len(platforms) == 1 else None)
    pools, findings = with_upgrades(found.pools, documents), list(found.findings)
    if cluster.pools:
        from podfit.readers.pools.configured import read_configured

        configured = read_configured(cluster.pools, platform)
        pools += configured.pools
        findings += configured.findings
    if any(pool.platform == "gke" for pool in pools):
        from podfit.readers.platforms.gke import in_one_cluster
        from podfit.readers.pools.gcp.compute_class import built_in_classes

        pools = in_one_cluster([*pools, *built_in_classes(documents, pools)])
    pools = with_device_classes(with_autoscaler_settings(pools, loaded.documents), loaded.documents)
    pools = [_with_purposes(pool, cluster.taint_purposes) for pool in with_shared_gpus(pools, loaded.documents)]
    pools.sort(key=lambda pool: (pool.meta.name, pool.meta.kind, pool.meta.unit.name, pool.ref.origin.file))
    defined, loose = adopt([pool for pool in pools if not pool.is_node], [pool for pool in pools if pool.is_node])
    pools = amended(sorted(named_apart(defined + loose), key=lambda pool: pool.name), cluster.pools)

    gaps = inventory_gaps(loaded, found, pools, cluster.inventory)
    several = mixed if cluster.paths else [*loaded.several_clusters, *signs_of_several(found, pools)]
    return Inventory(tuple(pools), gaps, platform, tuple(dict.fromkeys(several))), findings


def _read_pools(documents: Sequence[Document], cluster: ClusterSettings) -> Found:
    """A row under `poolKinds:` takes the place of podfit's own reading."""
    if not cluster.pool_kinds:
        return read_formats(documents)
    from podfit.readers.pools import table

    found = table.read(documents, cluster.pool_kinds)
    found.add(read_formats(each for each in documents if not table.rows_of(each, cluster.pool_kinds)))
    return found


def stated_version(documents: Sequence[Document], cluster: ClusterSettings) -> Version | None:
    """`Cluster.kubernetes_version`, for rendering, which comes before there is a `Cluster`."""
    # Karpenter's pools state no version, and are slow to read.
    others = (document for document in documents if not document.group.startswith("karpenter."))
    stated = (pool.kubernetes_version for pool in read_formats(others).pools)
    return max(filter(None, stated), default=parse_version(cluster.kubernetes_version))


def _of_this_cluster(loaded: Loaded, cluster: ClusterSettings) -> tuple[list[Document], list[str]]:
    """The documents, and signs that a configured cluster's paths still hold several."""
    if not cluster.paths or not any(each.api_version == "podfit/terraform" for each in loaded.documents):
        return loaded.documents, []
    from podfit.sources.terraform.choice import of_chosen_cluster, signs_of_mixing

    documents = of_chosen_cluster(loaded.documents, cluster)
    return documents, [] if cluster.inventory == "complete" else list(signs_of_mixing(documents))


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
