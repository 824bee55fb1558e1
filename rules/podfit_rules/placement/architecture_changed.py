from collections.abc import Iterator

from podfit.api import WARNING, Change, Finding, Graph, Related, Rule, Workload, describe, keys, label_ref, listed

TEXT = describe(
    "architecture-changed",
    WARNING,
    "A change moves all that a workload can reach to another CPU architecture, and the workload states none.",
    """
    The scheduler does not look at images. If one is not built for the new architecture, the pod is placed and then
    crashes with `exec format error`. Check the images, and select `kubernetes.io/arch` to say where they run.

    It is reported only under `--base`, since it takes both sides of a change to see it.
    """,
)


def compare(change: Change) -> Iterator[Finding]:
    for workload in change.predecessors:
        if not workload.is_switched_off:
            yield from _new_architecture(change, workload)


def _new_architecture(change: Change, workload: Workload) -> Iterator[Finding]:
    before, after = _architectures(change.then, change.predecessors[workload]), _architectures(change.now, workload)
    if not before or not after or before & after or _states_architecture(workload):
        return
    pools = [placement.pool for placement in change.now.placements(workload)]
    old, new = listed(sorted(before)), listed(sorted(after))
    yield Finding(
        f"{workload} ran on {old} and can now land only on {new}, but does not say that it runs there",
        workload.meta.name_ref,
        workload.meta,
        label="it states no architecture",
        related=tuple(Related(label_ref(pool, keys.ARCH), f"{pool} is {new}") for pool in pools[:3]),
        advice=f"If its images are built for {new}, say so in its pod spec:\n"
        f"nodeSelector:\n  {keys.ARCH}: {min(after)}",
    )


def _architectures(graph: Graph, workload: Workload) -> set[str]:
    """Empty if any is unknown."""
    found = [placement.architectures for placement in graph.placements(workload)]
    return {name for names in found for name in names or ()} if all(found) else set()


def _states_architecture(workload: Workload) -> bool:
    pod = workload.pod
    preferred = (part for preference in pod.preferences for part in preference.term.requirements)
    named = {str(part.key) for part in (*pod.requirements, *preferred)} | {str(each.key) for each in pod.tolerations}
    return any(keys.BETA_KEYS.get(key, key) in (keys.ARCH, keys.INSTANCE_TYPE) for key in named)


RULE = Rule(TEXT, compare=compare)
