"""Words and places for what a policy finds."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from podfit.engine.policies.policy import Policy
from podfit.engine.policies.values import Missing, Path, Table, Variable
from podfit.model.doubts import Doubt
from podfit.model.labels.keys import ARCH, REGION, SPOT_VALUES, ZONE
from podfit.model.location import NOWHERE, Ref
from podfit.model.pools import Pool
from podfit.model.reporting.findings import Finding, Related, Severity
from podfit.model.reporting.wording import listed
from podfit.model.verdict import YES, Unknown
from podfit.model.workloads import Workload
from podfit.placement.explain.blockers import label_ref
from podfit.placement.explain.doubts import mixing_doubts
from podfit.placement.explain.evidence import shortened
from podfit.placement.graph import Graph

UNDECIDED = "(undecided)"
"""The key of a finding that says that there is no telling. No pool can be named so."""

_LABEL_KEYS = {"zones": (ZONE,), "regions": (REGION,), "architectures": (ARCH,), "capacityTypes": tuple(SPOT_VALUES)}
_UNSETTLED = Doubt("unresolved", "Undecided is not passed. Let podfit see what is missing, or guard the expression.")


def breach(
    policy: Policy, graph: Graph, variables: Mapping[str, Variable], workload: Workload | None, pool: Pool | None
) -> Finding:
    reads = [path for path in dict.fromkeys((*policy.require.reads, *policy.when.reads)) if len(path) > 1]
    facts = {path: f"{_spelt(path)} is {_shown(variables[path[0]].at(path[1:]))}" for path in reads}
    own = [path for path in policy.require.reads if path in facts]
    demand = policy.message or f"it must meet {policy.require.text}"
    related = [Related(policy.ref.child("require"), f"the policy {policy.id}")]
    label = facts[own[0]] if own else ""
    if workload and pool:
        message, at = f"{workload} can land on {pool}, against policy: {demand}", _way_in(workload, pool)
        about_pool = next((facts[path] for path in own if path[0] != "workload"), "it can land here")
        related.insert(0, Related(_pool_field(pool, own), f"{pool}: {about_pool}"))
        label = f"it can land on {pool}"
    elif workload:
        refs = (ref for path in own for ref in _workload_refs(workload, *path[1:]))
        message, at = f"{workload} is against policy: {demand}", next(refs, workload.meta.name_ref)
    else:
        assert pool is not None
        message, at = f"{_capitalised(pool)} is against policy: {demand}", _pool_field(pool, own)
    metas = [item.meta for item in (workload, pool) if item]
    return Finding(
        message,
        at,
        metas[0],
        label=label,
        related=tuple(related),
        evidence=shortened(list(facts.values())),
        doubts=mixing_doubts(graph, metas) if workload and pool else (),
        key=pool.name if workload and pool else "",
        owner=policy.owner,
    )


def undecided(
    policy: Policy, workload: Workload | None, pool: Pool | None, reasons: Sequence[tuple[Pool | None, str]]
) -> Finding:
    subject = workload or pool
    assert subject is not None
    by_reason: dict[str, list[Pool]] = {}
    for where, reason in reasons:
        by_reason.setdefault(reason, []).extend(filter(None, (where,)))
    lines = [f"on {listed(pools, 3)}, {reason}" if pools else reason for reason, pools in by_reason.items()]
    related = [Related(pool.ref, str(pool))] if workload and pool else []
    return Finding(
        f"The policy {policy.id} is undecided for {subject}: {lines[0]}",
        subject.ref if isinstance(subject, Pool) else subject.meta.name_ref,
        subject.meta,
        label="undecided",
        related=(*related, Related(policy.ref.child("require"), f"the policy {policy.id}")),
        evidence=shortened(lines[1:]),
        # The doubt keeps it a warning where `rules:` raises the policy's level.
        doubts=(_UNSETTLED,),
        level=min(policy.severity, Severity.WARNING),
        key=UNDECIDED,
        owner=policy.owner,
    )


def _capitalised(pool: Pool) -> str:
    return str(pool)[0].upper() + str(pool)[1:]


def _spelt(path: Path) -> str:
    return path[0] + "".join(f".{key}" if key.isidentifier() else f"['{key}']" for key in path[1:])


def _shown(value: Hashable) -> str:
    if isinstance(value, Missing):
        return "unknown" if value.may_be_there else "not set"
    if isinstance(value, Table):
        return "{" + listed((f"{key}: {_shown(item)}" for key, item in value.entries), 6) + "}"
    if isinstance(value, tuple):
        return f"[{listed(map(_shown, value), 6)}]"
    if isinstance(value, float):
        return f"{value:.15g}"
    return "unknown" if isinstance(value, Unknown) else "null" if value is None else str(value) or "''"


def _way_in(workload: Workload, pool: Pool) -> Ref:
    """The toleration that opens the pool, or else the selector that fails to keep the pod away."""
    pod = workload.pod
    opening = (each.ref for each in pod.tolerations if any(each.tolerates(taint) is YES for taint in pool.taints))
    refs = (*opening, *(requirement.ref for requirement in pod.requirements))
    return next((ref for ref in refs if ref.origin is pod.ref.origin), pod.ref)


def _workload_refs(workload: Workload, name: str, *keys: str) -> Iterator[Ref]:
    pod = workload.pod
    if name in ("namespace", "labels", "annotations"):
        yield workload.meta.ref.child("metadata", name, *keys)
    elif name in ("podLabels", "podAnnotations"):
        yield pod.ref.parent.child("metadata", name.removeprefix("pod").lower(), *keys)
    elif name in ("replicas", "maxReplicas"):
        yield workload.autoscaler.maximum_ref if workload.autoscaler and name != "replicas" else workload.floor_ref
    elif name in ("requests", "gpus"):
        yield pod.request_ref(keys[0] if keys else next((each for each in pod.requests if "gpu" in each), "cpu"))
    elif name == "limits" and pod.containers:
        largest = max(reversed(pod.containers), key=lambda each: each.limits.get(keys[0], 0) if keys else 0)
        yield largest.ref.child("resources", "limits", *keys)
    elif name in ("priority", "priorityClassName"):
        yield pod.ref.child("priorityClassName")
    elif name in ("tolerations", "nodeSelector"):
        yield pod.ref.child(name, *keys)


def _pool_field(pool: Pool, reads: Sequence[Path]) -> Ref:
    refs = (ref for path in reads if path[0] != "workload" for ref in _pool_refs(pool, *path[1:]))
    return next((ref for ref in refs if ref is not NOWHERE), pool.ref)


def _pool_refs(pool: Pool, name: str, *keys: str) -> Iterator[Ref]:
    if name in ("machineTypes", "gpus"):
        yield pool.machines_ref
    elif name == "size":
        yield pool.size.ref
    elif name == "taints":
        yield from (taint.ref for taint in pool.taints)
    for key in keys if name == "labels" else _LABEL_KEYS.get(name, ()):
        if (ref := label_ref(pool, key)) != pool.ref:
            yield ref
