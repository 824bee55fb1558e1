from collections.abc import Iterator, Sequence
from functools import partial
from heapq import nlargest

from podfit.api import (
    ERROR,
    POD_NODE_SELECTOR,
    POD_TOLERATION_RESTRICTION,
    UNKNOWN,
    YES,
    Doubt,
    Finding,
    Graph,
    Quota,
    Rejection,
    Related,
    Rule,
    Workload,
    describe,
    format_quantity,
    likely_rejections,
    listed,
    mixing_doubts,
    platform_doubts,
    quotas,
    shortened,
    values_doubts,
)
from podfit_rules.helpers.examples import documents, node, workload

TEXT = describe(
    "admission-rejects-pod",
    ERROR,
    "A LimitRange, a quota, Pod Security or the platform would refuse the pods.",
    """
    The workload itself is accepted, so the deploy looks fine, but its controller cannot create pods and none is even
    Pending. podfit checks LimitRange bounds and ratios after defaults; conflicts with a RuntimeClass's or, where
    PodNodeSelector is on, a Namespace's selector; PodTolerationRestriction's whitelist; and quotas.

    A quota is judged against all long-running workloads of its namespace at their floors, and against one more pod for
    an update whose `maxUnavailable` comes to 0. A quota on CPU or memory also refuses a container that does not state
    it.

    A Namespace's `pod-security.kubernetes.io/enforce` level is applied at its `enforce-version`, or at the cluster's
    version. It is a warning where a Kyverno, Gatekeeper or built-in policy in the files changes security contexts.

    What a platform refuses is a warning, since no file shows its settings in full:

    - GKE: a `system-*-critical` priority class outside `kube-system`, unless a quota is scoped to that class.
    - Autopilot: a selector on a node pool, a host name or a beta label; one on a custom label without a toleration for
      it; a GPU without an accelerator or compute class; the GPU's toleration without a GPU.
    - An EKS cluster with only Fargate: a pod that no profile selects, that asks for EC2, or that needs the host.
    """,
    documents(
        "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: compute, namespace: "
        'shop}\nspec:\n  hard: {requests.cpu: "2"}',
        node("node-1"),
        workload("web", container='resources: {requests: {cpu: "1"}}', spec="replicas: 3"),
    ),
    ('requests.cpu: "2"', 'requests.cpu: "4"'),
)

_MOST_SHARES = 6
_BY_PLATFORM = (POD_NODE_SELECTOR, POD_TOLERATION_RESTRICTION, "GKE", "Autopilot", "Fargate")
_HIDDEN_DEFAULTS = Doubt("unresolved", "Something that podfit could not read may hold a LimitRange that supplies it.")


def check(graph: Graph) -> Iterator[Finding]:
    for item in graph.workloads:
        if rejections := graph.rejections.get(item) or likely_rejections(graph, item):
            yield _refused(graph, item, rejections)
    governed: dict[Quota, list[Workload]] = {}
    for item in graph.workloads if graph.cluster.all(Quota) else ():
        if item.floor != 0 and not (item in graph.rejections or item.fragment or item.pod.has_gap("placement")):
            for quota, applies in graph.directory.quotas(item.meta):
                if min(applies, quotas.in_scope(quota, item.pod)) is YES:
                    governed.setdefault(quota, []).append(item)
    for quota, members in governed.items():
        yield from _judge(graph, quota, members)


def _refused(graph: Graph, item: Workload, rejections: Sequence[Rejection]) -> Finding:
    first, *rest = rejections
    return Finding(
        f"{first.plugin} refuses the pods of {item}: {first.reason}",
        first.at,
        item.meta,
        label="no pod starts",
        related=tuple(Related(found.other, f"{found.plugin} is set here") for found in rejections[:3]),
        evidence=shortened([f"also {found.plugin}: {found.reason}" for found in rest]),
        advice=first.advice,
        # One certain rejection is enough.
        doubts=min((_doubts(graph, item, found) for found in rejections), key=len),
    )


def _doubts(graph: Graph, item: Workload, rejection: Rejection) -> tuple[Doubt, ...]:
    return (
        *filter(None, [rejection.doubt]),
        *mixing_doubts(graph, (item.meta, *(source.meta for source in rejection.rests_on))),
        *values_doubts(rejection.rests_on),
        *(platform_doubts(graph) if rejection.plugin in _BY_PLATFORM else ()),
    )


def _judge(graph: Graph, quota: Quota, members: list[Workload]) -> Iterator[Finding]:
    admitted = []
    for item in members:
        if finding := _unstated(graph, quota, item):
            yield finding
        else:
            admitted.append(item)
    reported = set()
    for together in graph.overlays.deployable_sets(admitted):
        used = {name: sum(_standing(item, name) for item in together) for name in quota.hard}
        if over := [name for name, hard in quota.hard.items() if used[name] > hard]:
            # Once the floors pass the quota, the largest share stands for them all.
            refused = {max(together, key=lambda item: _standing(item, over[0])): over}
        else:
            refused = {
                item: [name for name, hard in quota.hard.items() if used[name] + _passing(item, name) > hard]
                for item in together
            }
        shares = _Shares(graph, quota, together, used)
        for item, names in refused.items():
            if names and item not in reported:
                reported.add(item)
                yield _exceeded(quota, names, item, shares)


class _Shares:
    """What the workloads that deploy together take of a quota at their floors."""

    def __init__(self, graph: Graph, quota: Quota, together: list[Workload], used: dict[str, int]) -> None:
        takers = [item for item in together if any(_standing(item, name) for name in used)]
        self.used = used
        self.largest = {name: nlargest(_MOST_SHARES, takers, key=partial(_standing, name=name)) for name in used}
        self.doubts = mixing_doubts(graph, (quota.meta, *(item.meta for item in takers)))
        self.doubts += values_doubts((quota, *takers))


def _passing(item: Workload, name: str) -> int:
    """What it must be able to take on top of that: one pod of a Job or a DaemonSet, or an update's surge pod."""
    surges = item.update is not None and item.floor and item.update.resolve(item.floor)[1] == 0
    return quotas.usage(item.pod, name) if surges or item.is_batch or item.is_daemon or item.floor is None else 0


def _standing(item: Workload, name: str) -> int:
    """What it surely takes at all times."""
    return 0 if item.is_batch or item.is_daemon else (item.floor or 0) * quotas.usage(item.pod, name)


def _unstated(graph: Graph, quota: Quota, item: Workload) -> Finding | None:
    lacking = {name: containers for name in quota.hard if (containers := quotas.unstated(item.pod, name))}
    if not lacking or item.pod.has_gap("resources"):
        return None
    name, (container, *_) = next(iter(lacking.items()))
    unsure = any(applies is UNKNOWN for _, applies in graph.directory.limit_ranges(item.meta))
    return Finding(
        f"{quota.meta} refuses the pods of {item}: container {container.name} does not state {listed(lacking)}",
        container.resources_ref,
        item.meta,
        label="a quota makes this compulsory",
        related=(Related(quota.meta.ref.child("spec", "hard", name), f"the quota on {name}"),),
        advice="State it on every container, or give the namespace a LimitRange with defaults.",
        doubts=(_HIDDEN_DEFAULTS,) * (unsure or graph.cluster.may_hide_objects(item.meta.namespace))
        + mixing_doubts(graph, (item.meta, quota.meta))
        + values_doubts((quota,)),
        key=quota.meta.name,
    )


def _exceeded(quota: Quota, names: list[str], item: Workload, shares: _Shares) -> Finding:
    name = names[0]
    on_top = shares.used[name] <= quota.hard[name]
    surge = on_top and bool(_standing(item, name))

    def amount(value: int, entry: str = name) -> str:
        return format_quantity(entry.removeprefix("requests.").removeprefix("limits."), value)

    def sums(entry: str) -> str:
        needed = shares.used[entry] + _passing(item, entry) * on_top
        return f"{entry} would come to {amount(needed, entry)}, above its {amount(quota.hard[entry], entry)}"

    lines = [
        f"{other}: {other.floor} x {amount(quotas.usage(other.pod, name))} = {amount(_standing(other, name))}"
        for other in shares.largest[name]
        if _standing(other, name)
    ]
    if rest := shares.used[name] - sum(_standing(other, name) for other in shares.largest[name]):
        lines.append(f"other workloads: {amount(rest)}")
    if on_top:
        lines.append(f"{'the surge pod' if surge else 'one pod'} of {item}: {amount(_passing(item, name))}")
    return Finding(
        f"{quota.meta} refuses {'the surge pod of an update of' if surge else 'pods of'} {item}: {sums(name)}",
        item.floor_ref,
        item.meta,
        label="no room in the quota for one more pod" if surge else "over the quota",
        related=tuple(
            Related(
                quota.meta.ref.child("spec", "hard", entry), f"{entry} is capped at {amount(quota.hard[entry], entry)}"
            )
            for entry in names[:3]
        ),
        evidence=(*lines, *(f"also, {sums(entry)}" for entry in names[1:])),
        advice=f"Raise the quota, or {'set maxUnavailable: 1' if surge else 'lower requests or replicas'}.",
        doubts=shares.doubts,
        key=quota.meta.name,
    )


RULE = Rule(TEXT, check)
