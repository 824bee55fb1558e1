"""Objects that a change deletes while they are still named. In one revision they might be made elsewhere."""

from collections.abc import Iterator

from podfit.api import NO, Change, Finding, Graph, Meta, Ref, Workload, grouped, objects_of, same_namespace

_CLUSTER_WIDE = ("PriorityClass", "RuntimeClass")


def lost_references(change: Change) -> Iterator[Finding]:
    before, after = _by_name(change.then), _by_name(change.now)
    for workload, was in change.predecessors.items():
        for kind, name, at in () if workload.is_switched_off else _references(workload):
            had, has = (defined.get((kind, name), ()) for defined in (before, after))
            if any(_is_beside(was, each) for each in had) and not any(_is_beside(workload, each) for each in has):
                yield _finding(workload.meta, kind, str(name), at)
    for old, new in change.successors.items():
        had_class, named = (pool.karpenter and pool.karpenter.node_class for pool in (old, new))
        if had_class and named and had_class.name == named.name and had_class.defined and not named.defined:
            yield _finding(new.meta, named.kind, named.name, named.ref)


def _by_name(graph: Graph) -> dict[tuple[str, object], list[Meta]]:
    return grouped((item.meta for item in objects_of(graph)), lambda meta: (meta.kind, meta.name))


def _references(workload: Workload) -> Iterator[tuple[str, object, Ref]]:
    pod = workload.pod
    yield from (("PersistentVolumeClaim", claim.name, claim.ref) for claim in pod.claims)
    yield "PriorityClass", pod.priority_class, pod.ref.child("priorityClassName")
    yield "RuntimeClass", pod.runtime_class, pod.ref.child("runtimeClassName")
    if pod.service_account != "default":
        yield "ServiceAccount", pod.service_account, pod.service_account_ref


def _is_beside(workload: Workload, defined: Meta) -> bool:
    return defined.kind in _CLUSTER_WIDE or same_namespace(workload.meta, defined) is not NO


def _finding(owner: Meta, kind: str, name: str, at: Ref) -> Finding:
    return Finding(
        f"{owner} names the {kind} {name}, which this change removes",
        at,
        owner,
        label="it is no longer defined",
        advice=f"Bring the {kind} back, unless something else makes it now.",
        key=f"{kind}/{name}",
    )
