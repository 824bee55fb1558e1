from collections.abc import Iterator
from itertools import islice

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
from podfit_rules.helpers.examples import capacity_type, documents, node_pool, workload

TEXT = describe(
    "no-spill-path",
    NOTE,
    "All that a workload can reach is one machine type in one zone, or only spot capacity.",
    """
    When the cloud runs out of that type in that zone, or reclaims spot, there is nowhere to spill to. Let the workload
    reach a second type, zone or capacity type.

    It is a warning for a workload that needs GPUs, which run out most often. Left out are a workload that a volume or a
    node name ties to one place, and a Job without GPUs on spot, which can wait.
    """,
    documents(node_pool("batch", requirements=capacity_type("spot")), workload("worker", spec="replicas: 2")),
    ("[spot]", "[spot, on-demand]"),
)

_SPOT_ONLY = "spot capacity"


def check(graph: Graph) -> Iterator[Finding]:
    narrow: dict[Reach, str | None] = {}
    for item in graph.judged:
        if (
            item.is_daemon
            or item.fragment
            or item.floor == 0
            or item.pod.node_name
            or item.pod.volume_affinity
            or item in graph.stranded
        ):
            continue
        reach = graph.reach(item)
        if reach not in narrow:
            narrow[reach] = None if _plainly_wide(reach) else _narrowness(graph.placements(item))
        gpus = any(is_extended(name) and ("gpu" in name or "/mig-" in name) for name in item.pod.requests)
        if (problem := narrow[reach]) and (gpus or not (item.is_batch and problem == _SPOT_ONLY)):
            doubts = pool_doubts(graph, item)
            first, *others = graph.pools_of(item)
            yield Finding(
                f"{item} {'needs GPUs and ' * gpus}can reach only {problem}",
                next((part.ref for part in item.pod.requirements), item.meta.name_ref),
                item.meta,
                label="nothing to fall back on",
                related=(Related(first.ref, f"it reaches only {listed((first, *others), 3)}"),),
                advice="Let it reach on-demand capacity too."
                if problem == _SPOT_ONLY
                else "Let it reach another machine type or zone.",
                doubts=doubts,
                level=WARNING if gpus else None,
                cause=("unapproved-spot", item.meta) if problem == _SPOT_ONLY else None,
            )


def _plainly_wide(reach: Reach) -> bool:
    """Stops at the first sign, since most workloads reach many pools."""
    places = set()
    for fit in reach:
        shape = fit.node_set.shape
        if fit.possible and keys.SPOT not in shape.capacity_types | fit.node_set.pool.capacity_types:
            names = [machine.name for machine in islice(shape.machines.pick(fit.possible), 2)]
            places.update(names)
            if len(places) > 1 or "" in places:
                return True
    return False


def _narrowness(placements: tuple[Placement, ...]) -> str | None:
    if all(placement.capacity_types == frozenset((keys.SPOT,)) for placement in placements):
        return _SPOT_ONLY
    if any(fit.possible.bit_count() > 1 for placement in placements for fit in placement.fits):
        return None
    places = {(placement.machine_types, placement.zones) for placement in placements}
    types, zones = next(iter(places))
    if len(places) == 1 and types and zones and len(types) == len(zones) == 1:
        return f"{listed(types)} in {listed(zones)}"
    return None


RULE = Rule(TEXT, check)
