"""Whether the known pools are all that there are, and whether they are all one cluster's."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from podfit.model.doubts import Cause, Doubt, more_nodes
from podfit.model.grouping import grouped
from podfit.model.pools import Pool
from podfit.model.reporting.wording import listed
from podfit.readers.fields import Field
from podfit.readers.pools.found import ClusterClaim, Found
from podfit.readers.pools.inventory.membership import stated_group
from podfit.sources.documents import Document, Loaded

NO_POOLS = "no node pool is defined (add the pools' definitions, a Node list, or `pools:` in the configuration)"

_CLOUD_PLATFORMS = {"eks": "EKS", "gke": "GKE", "aks": "AKS"}
_BRACES = str.maketrans("", "", "{}")
"""`$NAME` and `${NAME}` are one name."""
_FOR_TESTS = re.compile(r"(?<![^/_.-])(?:github|gitlab|circleci|ci|e2e|tests?|testdata|hack)(?![^/_.-])")
_INSTALLERS = ("Deployment", "HelmRelease", "Application", "ApplicationSet", "HelmChart", "Release")


def inventory_gaps(loaded: Loaded, found: Found, pools: Sequence[Pool], stated: str | None) -> tuple[Doubt, ...]:
    """`stated` is the configuration's `inventory`."""
    gaps = [] if pools else [more_nodes(NO_POOLS, "no-pools")]
    if stated != "complete":
        gaps += _suggested_gaps(loaded, found, pools)
    if stated == "partial":
        gaps.append(more_nodes("the configuration says `inventory: partial` (add the other pools and remove it)"))
    return tuple(dict.fromkeys(gaps))


def _suggested_gaps(loaded: Loaded, found: Found, pools: Sequence[Pool]) -> Iterator[Doubt]:
    if pools and all(pool.karpenter for pool in pools):
        reason = "only Karpenter pools are defined (add the node group that Karpenter itself runs on)"
        yield more_nodes(reason, "karpenter-hosts")
    if found.joining and not (found.defines_cluster or any(pool.is_configured for pool in pools)):
        first = min(found.joining, key=lambda ref: ref.origin.file)
        reason = f"{first.origin.file} adds to a cluster that is made elsewhere (add the cluster's own definition)"
        yield more_nodes(reason, "joined-cluster", ref=first)
    yield from found.gaps
    yield from (doubt for doubt in loaded.skipped if doubt.hides_nodes)
    units = {pool.meta.unit.name for pool in pools if pool.meta.unit.doubt}
    yield from _one_for_each(
        units, "other-values", "other values could change the pools of {} (give the release's values)"
    )
    nodes = [pool for pool in pools if pool.is_node]
    yield from _one_for_each(
        set(filter(None, map(stated_group, nodes))),
        "node-group",
        "Nodes are labelled as part of {}, which no file defines (add each group's definition)",
    )
    on_fargate = any(node.label("eks.amazonaws.com/compute-type").values.single == "fargate" for node in nodes)
    if on_fargate and not any(gap.cause == "fargate" for gap in found.gaps):
        yield more_nodes("some Nodes are Fargate's, which makes one for each pod", "fargate")
    if not any(pool.karpenter for pool in pools):
        installs = found.karpenter_installs + [
            document.ref.origin.file for document in loaded.documents if _installs_karpenter(document)
        ]
        if installs:
            reason = f"{min(installs)} sets up Karpenter, but no NodePool is defined (add the NodePools)"
            yield more_nodes(reason, "karpenter-pools")


def _one_for_each(subjects: set[str], cause: Cause, wording: str) -> Iterator[Doubt]:
    """They share one reason, which lists them."""
    reason = wording.format(listed(sorted(subjects), 3))
    return (more_nodes(reason, cause, subject) for subject in sorted(subjects))


def set_aside_fixtures(found: Found, *, has_other_pools: bool) -> list[str]:
    """Drops the local clusters that tests run on, and returns their files. If they are all there is, they stay."""
    files = sorted({claim.file for claim in found.clusters if claim.local and _FOR_TESTS.search(claim.file)})
    others = [pool for pool in found.pools if pool.ref.origin.file not in files]
    if files and not (others or has_other_pools):
        found.gap(f"{listed(files, 2)} is only a cluster for tests (add the real cluster's pools)", "test-cluster")
        return []
    found.pools, found.clusters = others, [claim for claim in found.clusters if claim.file not in files]
    return files


def signs_of_several(found: Found, pools: Sequence[Pool]) -> Iterator[str]:
    for kind, claims in sorted(grouped(found.clusters, lambda claim: claim.kind).items()):
        distinct = _distinct(claims)
        if len(distinct) > 1:
            names = (
                f"{claim.name} ({claim.file})" if claim.name not in ("", claim.file) else claim.file
                for claim in distinct
            )
            yield f"there are {len(distinct)} {kind}s: {listed(names, 3)}"
    clouds = sorted({_CLOUD_PLATFORMS[pool.platform] for pool in pools if pool.platform in _CLOUD_PLATFORMS})
    if len(clouds) > 1:
        yield f"there are pools on {listed(clouds)}"
    local = {claim.file for claim in found.clusters if claim.local}
    if local and any(not pool.is_node and pool.ref.origin.file not in local for pool in found.pools):
        yield f"{min(local)} defines a local cluster, and other files define pools too"


def _distinct(claims: Sequence[ClusterClaim]) -> list[ClusterClaim]:
    by_name: dict[str, list[ClusterClaim]] = {}
    for claim in sorted(claims, key=lambda claim: (claim.name, claim.file)):
        namesakes = by_name.setdefault(claim.name.translate(_BRACES), [])
        folder = posixpath.dirname(claim.file)
        if all(other.pools & claim.pools and posixpath.dirname(other.file) != folder for other in namesakes):
            namesakes.append(claim)
    return [claim for namesakes in by_name.values() for claim in namesakes]


def _installs_karpenter(document: Document) -> bool:
    if document.kind not in _INSTALLERS:
        return False
    root = Field.of(document)
    spec = root["spec"]
    names = [root.at("metadata", "name")]
    if document.kind == "Deployment":
        names.append(root.at("metadata", "labels", "app.kubernetes.io/name"))
    else:
        spec = spec.at("template", "spec") if document.kind == "ApplicationSet" else spec
        names += spec["chart"], spec.at("chart", "spec", "chart"), spec.at("chartRef", "name")
        names += (source["chart"] for source in (spec["source"], *spec["sources"]))
    return any(isinstance(name.value, str) and name.value.rpartition("/")[2] == "karpenter" for name in names)
