from collections.abc import Iterator

from podfit.api import (
    ERROR,
    UNKNOWN,
    YES,
    Doubt,
    Finding,
    Graph,
    Quota,
    Related,
    Rule,
    Workload,
    describe,
    format_quantity,
    listed,
    mixing_doubts,
    quotas,
    shortened,
    values_doubts,
)
from podfit_rules.examples import documents, node, workload

TEXT = describe(
    "admission-rejects-pod",
    ERROR,
    "A LimitRange, a ResourceQuota or an admission plugin would refuse the pods.",
    """
    The workload itself is accepted, so the deploy looks fine, but its controller cannot create pods and none is even
    Pending. podfit checks LimitRange bounds and ratios after defaults; conflicts with a RuntimeClass's or, where
    PodNodeSelector is on, a Namespace's selector; PodTolerationRestriction's whitelist; and quotas.

    A quota is judged against all long-running workloads of its namespace at their floors, and against one more pod for
    an update whose `maxUnavailable` comes to 0. A quota on CPU or memory also refuses a container that does not state
    it.
    """,
    documents(
        "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: compute, namespace: "
        'shop}\nspec:\n  hard: {requests.cpu: "2"}',
        node("node-1"),
        workload("web", container='resources: {requests: {cpu: "1"}}', spec="replicas: 3"),
    ),
    ('requests.cpu: "2"', 'requests.cpu: "4"'),
)

_HIDDEN_DEFAULTS = Doubt("unresolved", "Something that podfit could not read may hold a LimitRange that supplies it.")


def check(graph: Graph) -> Iterator[Finding]:
    for item, (first, *rest) in graph.rejections.items():
        yield Finding(
            f"{first.plugin} refuses the pods of {item}: {first.reason}",
            first.at,
            item.meta,
            label="refused at admission",
            related=tuple(Related(found.other, f"{found.plugin} is set here") for found in (first, *rest)[:3]),
            evidence=shortened([f"also {found.plugin}: {found.reason}" for found in rest]),
            advice="Bring the pod within what its namespace allows, or widen that.",
        )
    governed: dict[Quota, list[Workload]] = {}
    for item in graph.workloads if graph.cluster.all(Quota) else ():
        if item.floor != 0 and not (item in graph.rejections or item.fragment or item.pod.has_gap("placement")):
            for quota, applies in graph.directory.quotas(item.meta):
                if min(applies, quotas.in_scope(quota, item.pod)) is YES:
                    governed.setdefault(quota, []).append(item)
    for quota, members in governed.items():
        yield from _judge(graph, quota, members)


def _judge(graph: Graph, quota: Quota, members: list[Workload]) -> Iterator[Finding]:
    found: dict[Workload, Finding] = {}
    for item in members:
        if finding := _unstated(graph, quota, item):
            found[item] = finding
    admitted = [item for item in members if item not in found]
    for name, hard in quota.hard.items():
        beside: dict[frozenset[str], dict[Workload, int]] = {}
        for item in sorted(admitted, key=lambda item: -_standing(item, name)):
            sight = graph.directory.scope.sight(item.meta)
            if sight not in beside:
                versions = {other.meta.id: other for other in graph.directory.scope.visible(item.meta, admitted)}
                beside[sight] = {other: used for other in versions.values() if (used := _standing(other, name))}
            others = {other: amount for other, amount in beside[sight].items() if other.meta.id != item.meta.id}
            finding = _exceeded(graph, quota, name, hard, item, others) if item not in found else None
            if finding:
                found[item] = finding
                # Once the floors pass the quota, the largest share stands for them all.
                if sum(beside[sight].values()) > hard:
                    break
    yield from found.values()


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
        + mixing_doubts(graph, (item.meta, quota.meta)),
        key=quota.meta.name,
    )


def _exceeded(
    graph: Graph, quota: Quota, name: str, hard: int, item: Workload, others: dict[Workload, int]
) -> Finding | None:
    each, pods = quotas.usage(item.pod, name), item.floor or 1
    at_floor = sum(others.values()) + each * (1 if item.is_batch else pods)
    surges = item.update is not None and not item.is_daemon and item.floor and item.update.resolve(pods)[1] == 0
    if not each or at_floor + each * bool(surges) <= hard:
        return None

    def amount(value: int) -> str:
        return format_quantity(name.removeprefix("requests.").removeprefix("limits."), value)

    surge_only = at_floor <= hard
    what = "the surge pod of an update of" if surge_only else "pods of"
    lines = [
        f"{item}: {pods}{' + 1' * surge_only} x {amount(each)}",
        *(f"{other}: {amount(used)}" for other, used in others.items()),
    ]
    return Finding(
        f"{quota.meta} refuses {what} {item}: {name} would come to "
        f"{amount(at_floor + each * surge_only)} of {amount(hard)}",
        item.floor_ref,
        item.meta,
        label="over the quota",
        related=(Related(quota.meta.ref.child("spec", "hard", name), f"{name} is capped at {amount(hard)}"),),
        evidence=shortened(lines),
        advice="Raise the quota, or set maxUnavailable: 1."
        if surge_only
        else "Raise the quota, or lower requests or replicas.",
        doubts=mixing_doubts(graph, (quota.meta, item.meta, *(other.meta for other in others))) + values_doubts(others),
        key=quota.meta.name,
    )


RULE = Rule(TEXT, check)
