from collections.abc import Iterator

from podfit.api import (
    NOTE,
    WARNING,
    Finding,
    Graph,
    Placement,
    Reach,
    Related,
    Rule,
    describe,
    is_extended,
    keys,
    listed,
    pool_doubts,
)
from podfit_rules.examples import capacity_type, documents, node_pool, workload

TEXT = describe(
    "no-spill-path",
    NOTE,
    "All that a workload can reach is one machine type in one zone, or only spot capacity.",
    """
    When the cloud runs out of that type in that zone, or reclaims spot, there is nowhere to spill to. Let the workload
    reach a second type, zone or capacity type.

    It is a warning for a workload that needs GPUs, which run out most often, unless there may be more pools. A workload
    that a volume or a node name ties to one place is left out.
    """,
    documents(node_pool("batch", requirements=capacity_type("spot")), workload("worker", spec="replicas: 2")),
    ("[spot]", "[spot, on-demand]"),
)


def check(graph: Graph) -> Iterator[Finding]:
    narrow: dict[Reach, str | None] = {}
    for item in graph.judged:
        if (
            item.is_daemon
            or item.floor == 0
            or item.pod.node_name
            or item.pod.volume_affinity
            or item in graph.stranded
        ):
            continue
        reach = graph.reach(item)
        if reach not in narrow:
            narrow[reach] = None if _plainly_wide(reach) else _narrowness(graph.placements(item))
        if problem := narrow[reach]:
            gpus = any(is_extended(name) and "gpu" in name for name in item.pod.requests)
            doubts = pool_doubts(graph, item)
            yield Finding(
                f"{item} can reach only {problem}",
                next((part.ref for part in item.pod.requirements), item.meta.name_ref),
                item.meta,
                related=tuple(Related(pool.ref, f"{pool} is all that it has") for pool in list(reach.pools)[:3]),
                advice="Let it reach another machine type, zone or capacity type.",
                doubts=doubts,
                level=WARNING if gpus and not doubts else None,
            )


def _plainly_wide(reach: Reach) -> bool:
    return any(fit.possible.bit_count() > 1 and keys.SPOT not in fit.site.pool.capacity_types for fit in reach)


def _narrowness(placements: tuple[Placement, ...]) -> str | None:
    if all(placement.capacity_types == frozenset((keys.SPOT,)) for placement in placements):
        return "spot capacity"
    if any(fit.possible.bit_count() > 1 for placement in placements for fit in placement.fits):
        return None
    places = {(placement.machine_types, placement.zones) for placement in placements}
    types, zones = next(iter(places))
    if len(places) == 1 and types and zones and len(types) == len(zones) == 1:
        return f"{listed(types)} in {listed(zones)}"
    return None


RULE = Rule(TEXT, check)
