"""The fields that policies see. `schemas/policy-input.json` describes them."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping

from podfit.engine.policies.values import UNRESOLVED, Table, Variable, sorted_list, table
from podfit.model.labels.keys import ARCH, NODE_NAME, REGION, ZONE
from podfit.model.labels.selectors import Labels
from podfit.model.labels.values import ABSENT
from podfit.model.machines import Machine
from podfit.model.pods import Container, Pod, PodTerm, Spread
from podfit.model.pools import Pool
from podfit.model.quantity import CPU, MEMORY, PODS, UNIT, Resources, is_extended
from podfit.model.verdict import Text, Unknown
from podfit.model.workloads import Workload
from podfit.placement.filters.node_affinity import Clause, remaining
from podfit.placement.filters.placements import Placement, union_of
from podfit.placement.graph import Graph
from podfit.readers.platforms.allocatable import GPU_RESOURCES

_ANY_NODE = (Clause(()),)
_GENERATED = Unknown("(generated)")
_FROM_POD_SPEC = ("requests", "limits", "gpus", "priority", "priorityClassName", "tolerations", "nodeSelector")


def _or_unknown(value: Hashable) -> Hashable:
    return UNRESOLVED if value is None or isinstance(value, Unknown) else value


def _labels(labels: Labels, *, hidden: bool = False) -> Table:
    known = {key: value for key, value in labels.items() if isinstance(key, str)}
    return table(known, [""] * (hidden or len(known) < len(labels)))


def _template_labels(pod: Pod) -> Labels:
    """Without the hashes and indexes that a controller adds, which would leave `all` undecided for every workload."""
    return {key: value for key, value in pod.labels.items() if value != _GENERATED}


def _is_gpu(resource: str) -> bool:
    return is_extended(resource) and ("gpu" in resource or resource.startswith("nvidia.com/mig-"))


def _gpus(resources: Resources) -> int:
    return sum(amount for name, amount in resources.items() if _is_gpu(name)) // UNIT


def _amounts(workload: Workload, section: str) -> Table:
    """In cores, bytes and devices."""
    pod = workload.pod
    stated = {CPU: 0, MEMORY: 0, **pod.requests} if section == "requests" else pod.limits
    amounts: dict[str, Hashable] = {name: amount / UNIT for name, amount in stated.items() if name != PODS}
    unresolved = {entry.partition(".")[2] for container in pod.containers for entry in container.unresolved}
    if workload.fragment or "" in unresolved or (not unresolved and _has_gap(pod, "resources")):
        return table({}, [""])
    return table(amounts | dict.fromkeys(unresolved, UNRESOLVED))


def _has_gap(pod: Pod, aspect: str) -> bool:
    return any(gap.aspect == aspect for gap in pod.gaps)


def _is_obscure(pod: Pod) -> bool:
    """Whether its spec may be other than it reads. That of a pod for another scheduler is plain enough."""
    return any(gap.aspect == "placement" and gap.ref.path[-1:] != ("schedulerName",) for gap in pod.gaps)


def _requested_gpus(workload: Workload) -> Hashable:
    requests = _amounts(workload, "requests")
    if requests.open_prefixes or any(_is_gpu(name) and amount is UNRESOLVED for name, amount in requests.entries):
        return UNRESOLVED
    return _gpus(workload.pod.requests)


def _tolerations(pod: Pod) -> Hashable:
    if _has_gap(pod, "tolerations"):
        return UNRESOLVED
    return tuple(
        table({"key": it.key, "operator": it.operator, "value": it.value, "effect": it.effect, "seconds": it.seconds})
        for it in pod.tolerations
    )


def _node_selector(pod: Pod) -> Table:
    selector: dict[Text, Text] = {it.key: it.values[0] if it.values else UNRESOLVED for it in pod.node_selector}
    return _labels(selector)


def _if_whole(workload: Workload, value: Hashable) -> Hashable:
    return UNRESOLVED if workload.fragment or _is_obscure(workload.pod) else value


def _container(container: Container) -> Table:
    return table({"name": container.name, "image": _resolved(container.image), "role": container.role})


def _claims(graph: Graph, workload: Workload) -> Iterator[Table]:
    """One to a name: a StatefulSet's replicas each have their own."""
    attached = {each.claim.meta.name: each for each in graph.attachments(workload) if each.ordinal is None}
    for name in dict.fromkeys(
        (*(each.meta.name for each in workload.claim_templates), *(str(each.name) for each in workload.pod.claims))
    ):
        found = attached.get(name)
        known = found.storage_class if found else None
        yield table(
            {
                "name": name,
                "accessModes": found.claim.access_modes if found else UNRESOLVED,
                "storageClass": _or_unknown(known.meta.name if known else found and found.claim.storage_class),
                "provisioner": _or_unknown(known and known.provisioner),
            }
        )


def _budgets(graph: Graph, workload: Workload) -> Hashable:
    budgets = graph.budgets_of.get(workload, ())
    if not budgets and (workload.fragment or graph.cluster.may_hide_objects(workload.meta.namespace)):
        return UNRESOLVED
    return tuple(table({"name": each.meta.name}) for each in budgets)


def _terms(workload: Workload, terms: Iterable[PodTerm | Spread]) -> Hashable:
    if _has_gap(workload.pod, "topology"):
        return UNRESOLVED
    rows = (
        {
            "topologyKey": each.topology_key,
            **({"maxSkew": each.max_skew, "required": each.hard} if isinstance(each, Spread) else {}),
        }
        for each in terms
    )
    return _if_whole(workload, tuple(map(table, rows)))


def _update(workload: Workload) -> Hashable:
    if workload.update is None:
        return None
    if workload.floor is None:
        return UNRESOLVED
    surge, unavailable = workload.update.resolve(workload.floor)
    return table({"maxSurge": surge, "maxUnavailable": unavailable})


WORKLOAD: Mapping[str, Callable[[Graph, Workload], Hashable]] = {
    "cluster": lambda graph, it: graph.name,
    "kind": lambda graph, it: it.meta.kind,
    "name": lambda graph, it: _resolved(it.meta.name),
    "namespace": lambda graph, it: _resolved(it.meta.namespace),
    "namespaceLabels": lambda graph, it: _labels(graph.directory.namespace_labels(it.meta)),
    "labels": lambda graph, it: _labels(it.meta.labels, hidden=it.fragment),
    "annotations": lambda graph, it: _labels(it.meta.annotations, hidden=it.fragment),
    "podLabels": lambda graph, it: _labels(_template_labels(it.pod), hidden=it.fragment),
    "podAnnotations": lambda graph, it: _labels(it.pod.annotations, hidden=it.fragment),
    "replicas": lambda graph, it: None if it.is_daemon else _or_unknown(None if it.fragment else it.floor),
    "maxReplicas": lambda graph, it: None if it.is_daemon else _or_unknown(None if it.fragment else it.ceiling),
    "requests": lambda graph, it: _amounts(it, "requests"),
    "limits": lambda graph, it: _amounts(it, "limits"),
    "gpus": lambda graph, it: _requested_gpus(it),
    "priority": lambda graph, it: _or_unknown(it.pod.priority),
    "priorityClassName": lambda graph, it: _or_unknown(it.pod.priority_class),
    "tolerations": lambda graph, it: _tolerations(it.pod),
    "nodeSelector": lambda graph, it: _node_selector(it.pod),
    "containers": lambda graph, it: _if_whole(it, tuple(map(_container, it.pod.containers))),
    "claims": lambda graph, it: _if_whole(it, tuple(_claims(graph, it))),
    "budgets": lambda graph, it: _budgets(graph, it),
    "podAffinity": lambda graph, it: _terms(it, it.pod.affinity),
    "podAntiAffinity": lambda graph, it: _terms(it, it.pod.anti_affinity),
    "spread": lambda graph, it: _terms(it, it.pod.spreads),
    "update": lambda graph, it: _if_whole(it, _update(it)),
    "zones": lambda graph, it: sorted_list(union_of(each.zones for each in graph.placements(it)) or None),
}


def _resolved(name: str | None) -> Hashable:
    """The model keeps a name that does not resolve as it is written, and no real name has a brace or a dollar."""
    return UNRESOLVED if not name or not set(name).isdisjoint("${?") else name


def _node_labels(pool: Pool) -> Table:
    """A label that differs between the pool's nodes has no one value, and one that only some have may be missing."""
    entries: dict[str, Hashable] = {}
    maybe = list(pool.unknown_keys)
    for key in {*pool.labels, *pool.machines.keys} - {NODE_NAME}:
        values, _ = remaining(_ANY_NODE, pool, key)
        if not values.absent:
            entries[key] = _or_unknown(values.single)
        elif values != ABSENT:
            maybe.append(key)
    return table(entries, maybe)


def _offered(pool: Pool, key: str) -> Hashable:
    values, known = remaining(_ANY_NODE, pool, key)
    return sorted_list(values.values if known else None)


def _gpu_range(machines: Iterable[Machine]) -> Hashable:
    counts = set()
    for machine in machines:
        if any(machine.offers(resource) is None for resource in GPU_RESOURCES.values()):
            return UNRESOLVED
        counts.add(_gpus(machine.allocatable))
    return table({"min": min(counts, default=0), "max": max(counts, default=0)})


def _machine_types(pool: Pool) -> Hashable:
    names = {machine.name for machine in pool.machines.types}
    return UNRESOLVED if "" in names else tuple(sorted(names))


def _taints(pool: Pool) -> Hashable:
    if any(isinstance(part, Unknown) for taint in pool.taints for part in (taint.key, taint.effect)):
        # It may stand for any number of taints, or none.
        return UNRESOLVED
    return tuple(table({"key": it.key, "value": it.value, "effect": it.effect}) for it in pool.taints)


POOL: Mapping[str, Callable[[Graph, Pool], Hashable]] = {
    "cluster": lambda graph, it: graph.name,
    "kind": lambda graph, it: it.meta.kind,
    "name": lambda graph, it: _resolved(it.meta.name),
    "labels": lambda graph, it: _node_labels(it),
    "annotations": lambda graph, it: _labels(it.meta.annotations),
    "taints": lambda graph, it: _taints(it),
    "size": lambda graph, it: table({"min": it.size.minimum, "max": it.size.maximum if it.size.known else UNRESOLVED}),
    "capacityTypes": lambda graph, it: sorted_list(it.capacity_types),
    "zones": lambda graph, it: _offered(it, ZONE),
    "regions": lambda graph, it: _offered(it, REGION),
    "architectures": lambda graph, it: _offered(it, ARCH),
    "machineTypes": lambda graph, it: _machine_types(it),
    "gpus": lambda graph, it: _gpu_range(it.machines.types),
}

PLACEMENT: Mapping[str, Callable[[Placement], Hashable]] = {
    "capacityTypes": lambda it: sorted_list(it.capacity_types),
    "zones": lambda it: sorted_list(it.zones),
    "regions": lambda it: sorted_list(it.regions),
    "architectures": lambda it: sorted_list(it.architectures),
    "machineTypes": lambda it: sorted_list(it.machine_types),
    "gpus": lambda it: _gpu_range(it.machines),
}

FIELDS: Mapping[str, Mapping[str, object]] = {"workload": WORKLOAD, "pool": POOL, "placement": PLACEMENT}


def workload_variable(graph: Graph, workload: Workload) -> Variable:
    hidden = _FROM_POD_SPEC if _is_obscure(workload.pod) else ()
    return Variable(lambda name: UNRESOLVED if name in hidden else WORKLOAD[name](graph, workload))


def pool_variable(graph: Graph, pool: Pool) -> Variable:
    return Variable(lambda name: POOL[name](graph, pool))


def placement_variable(placement: Placement) -> Variable:
    return Variable(lambda name: PLACEMENT[name](placement))
