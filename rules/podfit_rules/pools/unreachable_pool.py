from collections.abc import Iterator

from podfit.api import NOTE, Finding, Graph, Pool, Related, Rule, UnknownResource, counted, describe
from podfit_rules.helpers.examples import documents, workload

TEXT = describe(
    "unreachable-pool",
    NOTE,
    "A pool with a minimum above 0 takes no known workload.",
    """
    Its nodes run, and cost, with nothing but DaemonSets on them. Either the workloads that it was made for are gone, or
    they lost the way there. It is withheld when something that podfit could not read may hold workloads, and control
    planes and pools for system add-ons are left out.
    """,
    documents(
        workload("web"),
        config='pools:\n  - {name: general}\n  - {name: batch, min: 2, taints: ["tier=batch:NoSchedule"]}',
    ),
    ("min: 2", "min: 0"),
)


def check(graph: Graph) -> Iterator[Finding]:
    idle = [pool for pool in graph.pools if pool.size.minimum and not pool.is_node and not _is_for_the_system(pool)]
    unseen = (
        graph.cluster.may_hide_objects()
        or graph.cluster.all(UnknownResource)
        or len(graph.judged) < len(graph.workloads)
    )
    if not idle or unseen or not graph.judged:
        return
    reaches = {graph.reach(item) for item in graph.judged if not item.is_daemon}
    for pool in idle:
        if reaches.isdisjoint(graph.relations.predecessors(pool)):
            yield Finding(
                f"No known workload can land on {pool}, which always runs {counted(pool.size.minimum, 'node')}",
                pool.ref,
                pool.meta,
                related=tuple(Related(taint.ref, f"it has the taint {taint}") for taint in pool.taints[:2]),
                advice=f"Let it scale to 0, or remove it. `podfit explain pool/{pool.name}` "
                "says what keeps each workload out.",
            )


def _is_for_the_system(pool: Pool) -> bool:
    return any(str(taint.key).startswith(("node-role.kubernetes.io/", "CriticalAddonsOnly")) for taint in pool.taints)


RULE = Rule(TEXT, check)
