"""Why each Pending pod in a dump waits, given the pods that are bound."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from podfit.model.grouping import grouped
from podfit.model.meta import ObjectId
from podfit.model.pods import HostPort, Spread
from podfit.model.pools import Pool
from podfit.model.quantity import format_quantity
from podfit.model.reporting.wording import counted, listed
from podfit.model.verdict import NO
from podfit.model.workloads import Workload
from podfit.placement.filters.snapshot import ClusterSnapshot, Node, PodRevision
from podfit.placement.graph import Graph

_MOST_LINES = 8
_OWNER_OF = {"ReplicaSet": ("Deployment", "Rollout"), "Job": ("CronJob",)}


class Obstacle(NamedTuple):
    kind: str
    """`label`, `taint`, `volume`, `port`, `spread`, `affinity`, `anti-affinity`, or the name of a resource."""
    text: str
    """The same on every node that has it."""
    remedy: str
    lacks: float = 1.0
    """For a resource, the share of the request that is missing."""


@dataclass(frozen=True)
class PendingPod:
    pods: tuple[Workload, ...]
    """All that are alike, and have one owner."""
    owner: Workload | None
    obstacles: Mapping[Node, tuple[Obstacle, ...]]
    growing: tuple[Pool, ...]
    """The pools that could add a node for it."""

    @property
    def nearest(self) -> Node | None:
        """The node that the smallest change opens."""
        return min(self.obstacles, key=lambda node: sum(each.lacks for each in self.obstacles[node]), default=None)

    @property
    def lines(self) -> Iterator[str]:
        """One for each set of nodes with the same obstacles, the nearest first."""
        alike = grouped(self.obstacles, lambda node: tuple(each.text for each in self.obstacles[node]))
        groups = sorted(alike.items(), key=lambda entry: (len(entry[0]), -len(entry[1]), entry[0]))
        for texts, nodes in groups[:_MOST_LINES]:
            names = listed((node.name for node in nodes), 3)
            yield f"{counted(len(nodes), 'node')} ({names}): {'; '.join(texts) or 'nothing stands in the way now'}"
        if rest := sum(len(nodes) for _, nodes in groups[_MOST_LINES:]):
            yield f"{counted(rest, 'more node')}, each with several obstacles"
        yield (
            f"{listed(self.growing, 3)} can add a node for it"
            if self.growing
            else "no known pool can add a node for it"
        )

    @property
    def remedy(self) -> str:
        node = self.nearest
        steps = [each.remedy for each in self.obstacles[node]] if node else []
        return f"To open node {node.name}: {'; and '.join(steps)}." if node and steps else "Read the pod's events."


def pending_pods(graph: Graph) -> list[PendingPod]:
    if not graph.cluster.live_pods:
        return []
    groups = list(grouped(graph.cluster.live_pods, _likeness).values())
    loose = [replace(pods[0], pod=replace(pods[0].pod, node_name=None)) for pods in groups]
    others = (each for each in graph.cluster.objects if not isinstance(each, Workload))
    live = Graph(replace(graph.cluster, objects=(*others, *loose), live_pods=(), elsewhere=None))
    admitted = {each.meta: PodRevision(each) for each in live.workloads}
    snapshot = ClusterSnapshot(live.filters, live.peers, admitted.values())
    known = (each for each in live.node_sets if each.is_node)
    nodes = {each.shape.meta.name: Node.empty(each.shape.meta.name, each, snapshot.resources) for each in known}
    for node in nodes.values():
        snapshot.add_node(node)
    for pods in groups:
        bound = Counter(str(each.pod.node_name.values[0]) for each in pods if each.pod.node_name)
        for name in bound.keys() & nodes.keys():
            snapshot.place(admitted[pods[0].meta], nodes[name], bound[name])
    owners = grouped(graph.workloads, lambda each: each.meta.id)
    found = []
    for pods in (each for each in groups if each[0].is_pending and not each[0].pod.has_gap("placement")):
        revision = admitted[pods[0].meta]
        obstacles = {node: tuple(_obstacles(live, snapshot, revision, node)) for node in nodes.values()}
        fits = (fit for fit in live.reach(revision.workload) if fit.possible and not fit.node_set.is_node)
        growing = tuple(dict.fromkeys(fit.node_set.pool for fit in fits if fit.node_set.maximum != 0))
        named = (each for name in _owner_ids(pods[0]) for each in owners.get(name, ()))
        # The repository's own definition is where the mend goes.
        owner = min(named, key=lambda each: each.meta.unit == pods[0].meta.unit, default=None)
        found.append(PendingPod(tuple(pods), owner, obstacles, growing))
    return found


def _likeness(workload: Workload) -> object:
    pod = workload.pod
    own = (pod.requirements, pod.tolerations, pod.affinity, pod.spreads, pod.claims) if workload.is_pending else ()
    shared = frozenset(pod.labels.items()), frozenset(pod.requests.items()), pod.host_ports, pod.anti_affinity
    return workload.is_pending, workload.meta.namespace, workload.owners or workload.meta.name, shared, own


def _owner_ids(pod: Workload) -> Iterator[ObjectId]:
    for kind, name in pod.owners:
        yield from (pod.meta.id._replace(kind=above, name=name.rpartition("-")[0]) for above in _OWNER_OF.get(kind, ()))
        yield pod.meta.id._replace(kind=kind, name=name)


def _obstacles(graph: Graph, snapshot: ClusterSnapshot, revision: PodRevision, node: Node) -> Iterator[Obstacle]:
    workload = revision.workload
    for blocker in () if snapshot.suits(workload, node.node_set) else graph.blockers(workload, node.node_set):
        if blocker.verdict is NO and blocker.taint:
            yield Obstacle("taint", f"it does not tolerate {blocker.taint}", f"tolerate {blocker.taint}")
        elif blocker.verdict is NO and blocker.kind in ("label", "volume"):
            yield Obstacle(
                blocker.kind, blocker.message, f"change the {'selector' if blocker.kind == 'label' else 'volume'}"
            )
    for objection in snapshot.objections(revision, node):
        if isinstance(objection, str):
            yield _lack(workload, node, objection)
        elif isinstance(objection, HostPort):
            holder = next(
                each.workload for each in node.pods if any(map(objection.collides, each.workload.pod.host_ports))
            )
            yield Obstacle("port", f"host port {objection} is taken", f"move {_name(holder)}, which holds the port")
        elif isinstance(objection, Spread):
            text = f"its spread over {objection.topology_key} allows no more there"
            yield Obstacle("spread", text, "raise maxSkew, or use ScheduleAnyway")
        elif any(objection is term for term in workload.pod.affinity):
            text = f"its affinity finds no pod with {objection.selector} in that {objection.topology_key}"
            yield Obstacle("affinity", text, "run such a pod there, or make the affinity preferred")
        else:
            whose = "its" if any(objection is term for term in workload.pod.anti_affinity) else "another pod's"
            text = f"{whose} anti-affinity on {objection.topology_key} keeps it out"
            yield Obstacle("anti-affinity", text, f"make {whose} anti-affinity preferred")


def _lack(workload: Workload, node: Node, resource: str) -> Obstacle:
    asked, free = workload.pod.requests[resource], max(node.free[resource], 0)
    held = Counter[str]()
    for revision, count in node.pods.items():
        held[_name(revision.workload)] += count * revision.workload.pod.requests.get(resource, 0)
    holders = listed(
        (f"{name} ({format_quantity(resource, amount)})" for name, amount in held.most_common() if amount), 3
    )
    ways = [f"request at most {format_quantity(resource, free)} {resource}"] * bool(free)
    if held.total() >= asked - free:
        ways.append(f"free {format_quantity(resource, asked - free)} {resource}, now held by {holders}")
    remedy = ", or ".join(ways) or f"add {resource} to it"
    return Obstacle(
        resource, f"less than {format_quantity(resource, asked)} {resource} is free", remedy, 1 - free / asked
    )


def _name(pod: Workload) -> str:
    kind, name = pod.owners[0] if pod.owners else (pod.meta.kind, pod.meta.name)
    return (
        f"{pod.meta.namespace or 'default'}/{name.rpartition('-')[0] if kind == 'ReplicaSet' and '-' in name else name}"
    )
