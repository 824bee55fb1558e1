"""What the rules made of one cluster: all that a report needs of it, so that its graph can go."""

from dataclasses import dataclass
from textwrap import shorten

from podfit.api.rule import WaiverUse
from podfit.model.objects import UnknownResource
from podfit.model.reporting.coverage import ClusterSummary
from podfit.model.reporting.results import Result, Undecided
from podfit.placement.graph import Graph

_LONGEST_SIGN = 140


@dataclass(frozen=True)
class WaiverRecord:
    """The configuration's waivers go by their position in it."""

    used: frozenset[int]
    on_unread_input: frozenset[int]
    """Their object is not in the cluster, but something unread could hold it."""
    annotations: tuple[WaiverUse, ...]


@dataclass(frozen=True)
class Outcome:
    summary: ClusterSummary
    results: tuple[Result, ...]
    undecided: tuple[Undecided, ...]
    waived: int
    waivers: WaiverRecord


def summary_of(graph: Graph) -> ClusterSummary:
    cluster = graph.cluster
    has_objects = len(cluster.objects) > len(cluster.all(UnknownResource))
    return ClusterSummary(
        name=graph.name,
        pools=len(graph.pools),
        workloads=len(graph.workloads),
        first_pool=graph.pools[0].ref if graph.pools else None,
        first_workload=graph.workloads[0].meta.name_ref if graph.workloads else None,
        skipped=cluster.skipped,
        gaps=cluster.inventory.gaps,
        reached=cluster.reached,
        hints=(*_mixing_hints(graph), *cluster.hints),
        in_part=cluster.settings.in_part and bool(cluster.settings.paths),
        is_empty=not (cluster.skipped or cluster.invalid or graph.pools or has_objects),
        mixes_several=bool(cluster.inventory.several_clusters),
        is_unassigned=cluster.settings.is_unassigned,
    )


def _mixing_hints(graph: Graph) -> list[str]:
    signs = graph.cluster.inventory.several_clusters
    if not signs:
        return []
    if graph.cluster.settings.paths:
        return [f"The cluster {graph.name} mixes several, which lowers errors; {signs[0]}."]
    return [
        f"These files seem to describe several clusters ({shorten(signs[0], _LONGEST_SIGN)}). "
        "`podfit init` proposes one entry for each."
    ]
