"""Who can land where in one cluster. It is built once, and rules only ask it questions."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, groupby

from podfit.model.cluster import Cluster
from podfit.model.frozen import FrozenDict, SetOnce
from podfit.model.grouping import grouped
from podfit.model.meta import Meta
from podfit.model.objects import Autoscaler, Namespace, PodDisruptionBudget, PriorityClass
from podfit.model.pools import Pool
from podfit.model.verdict import NO, UNKNOWN, YES, Verdict
from podfit.model.workloads import Workload
from podfit.placement.admission.mutation import Admission
from podfit.placement.admission.rejection import Rejection
from podfit.placement.admission.rejections import rejections
from podfit.placement.candidates import with_every_pool
from podfit.placement.capacity.count import Capacity, Count
from podfit.placement.capacity.ordinals import count_ordinals, node_sets_for
from podfit.placement.disruption.budgets import BudgetStatus
from podfit.placement.explain.blockers import Blocker, blockers_on
from podfit.placement.explain.obstacles import Obstacle, obstacle_from
from podfit.placement.filters.pinning import KnownLabels
from podfit.placement.filters.placements import Placement
from podfit.placement.filters.pod_affinity import Peers
from podfit.placement.filters.reach import Filters, Fit, Reach
from podfit.placement.filters.taint_toleration import untolerated
from podfit.placement.filters.volumes import Attachment, mount_edges
from podfit.placement.links import Directory, PodIndex, may_share_budget, picks_one_component
from podfit.placement.node_sets import NodeSet, node_sets_of
from podfit.placement.relations import Edge, Relations, Targets, edges_from, frozen_graph, sources


class Graph(SetOnce):
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.pools = cluster.inventory.pools
        self.node_sets = node_sets_of(self.pools)
        self.directory = Directory(cluster)
        self.overlays = self.directory.overlays
        self.admission = Admission(self.directory)
        self.workloads = tuple(map(self.admission.admit, cluster.all(Workload)))
        """As admission leaves them. Use these, not the cluster's."""
        self.pod_index = PodIndex(self.workloads)
        self.peers = Peers(self.directory, self.pod_index, self._relations_of)
        self.known_labels = KnownLabels(self.node_sets)
        refused = ((item, tuple(rejections(self.directory, self.admission, item))) for item in self.workloads)
        self.rejections: Mapping[Workload, tuple[Rejection, ...]] = FrozenDict(
            {item: why for item, why in refused if why}
        )
        daemons = tuple(item for item in self.workloads if item.is_daemon and item not in self.rejections)
        self.filters = Filters(self.node_sets, daemons, self.overlays, self.peers)
        self.capacity = Capacity(self.filters, self.reach, self.peers, self.node_sets)
        self._counts: dict[tuple[Workload, int], Count | None] = {}
        self._copies: dict[Workload, Relations] = {}
        self._reaches: dict[Workload, Reach] = {}
        self._obstacles: dict[Reach, Obstacle] = {}
        self._placements: dict[Reach, tuple[Placement, ...]] = {}

    @cached_property
    def relations(self) -> Relations:
        """The frozen graph that the questions below walk. `placement.relations` draws it."""
        kinds = (PodDisruptionBudget, Autoscaler, PriorityClass, Namespace)
        objects = (item for kind in kinds for item in self.cluster.all(kind))
        edges = chain(self._edges_from(self.workloads), self._edges_to_workloads())
        return frozen_graph((*self.workloads, *self.pools, *objects), edges)

    def _relations_of(self, workload: Workload) -> Relations:
        """A rule may ask about a changed copy of a workload, which gets a graph of its own."""
        if workload in self.relations:
            return self.relations
        if workload not in self._copies:
            self._copies[workload] = frozen_graph([workload], self._edges_from([workload]))
        return self._copies[workload]

    def _edges_from(self, workloads: Sequence[Workload]) -> Iterator[Edge]:
        best: dict[Reach, Verdict] = {}
        for workload in filter(self.is_judged, workloads):
            reach = self.filters.reach(workload)
            if reach not in best:
                best[reach] = NO
                for pool, found in groupby((fit for fit in reach if fit.possible), lambda fit: fit.node_set.pool):
                    fits = tuple(found)
                    verdict = max(fit.verdict for fit in fits)
                    best[reach] = max(best[reach], verdict)
                    yield reach, "reaches", pool, verdict, {"fits": fits}
            yield workload, "needs", reach, best[reach]
        yield from self.peers.edges(workloads)
        for workload in workloads:
            if workload.pod.claims or workload.claim_templates:
                yield from mount_edges(self.directory, workload)

    def _edges_to_workloads(self) -> Iterator[Edge]:
        for budget in self.cluster.all(PodDisruptionBudget):
            matching = self.pod_index.matching(budget.selector, budget.meta.namespace)
            if YES in matching.values():
                matching = {item: found for item, found in matching.items() if may_share_budget(budget, item)}
            for workload, verdict in self.overlays.in_namespace_of(budget.meta, matching):
                is_sure = not workload.fragment or picks_one_component(budget.selector, workload)
                yield budget, "protects", workload, min(verdict, matching[workload], YES if is_sure else UNKNOWN)
        for workload in self.workloads:
            if workload.autoscaler:
                yield workload.autoscaler, "scales", workload, YES
            if rank := self.directory.cluster_wide(PriorityClass, workload.pod.priority_class, workload.meta):
                yield rank, "ranks", workload, YES
            if namespace := self.directory.namespace(workload.meta):
                yield namespace, "holds", workload, YES

    @property
    def name(self) -> str:
        return self.cluster.name

    @cached_property
    def anywhere(self) -> "Graph | None":
        """Where the pairing is a guess, the same workloads on the pools of every cluster."""
        every = with_every_pool(self.cluster)
        return Graph(every) if every else None

    @property
    def borrowed(self) -> "Graph | None":
        """That graph, where the workloads are unassigned and have no pools of their own."""
        is_open = self.cluster.settings.is_unassigned and self.workloads and not self.pools
        return self.anywhere if is_open else None

    @cached_property
    def stranded_metas(self) -> frozenset[Meta | None]:
        return frozenset(workload.meta for workload in self.stranded if workload not in self.rejections)

    @cached_property
    def judged(self) -> tuple[Workload, ...]:
        """The workloads that reach the default scheduler and have at least one pool to be judged against."""
        return tuple(workload for workload in self.workloads if self.is_judged(workload))

    def is_judged(self, workload: Workload) -> bool:
        if workload in self.rejections or (workload.pod.gaps and workload.pod.has_gap("placement")):
            return False
        return len(self.filters.hidden_from(workload)) < len(self.pools)

    def reach(self, workload: Workload) -> Reach:
        """Meaningful for a workload that is judged."""
        if workload not in self._reaches:
            needed = (reach for reach, _ in edges_from(self._relations_of(workload), workload, "needs"))
            self._reaches[workload] = next(needed, None) or self.filters.reach(workload)
        return self._reaches[workload]

    def fits(self, workload: Workload, *, at_best: bool = False) -> Iterator[Fit]:
        """How it does on each node set that takes it, or may. `at_best` asks what wrong estimates would add."""
        reach = self.reach(workload)
        if at_best or not self.is_judged(workload):
            return (fit for fit in reach if (fit.at_best if at_best else fit.possible))
        return (fit for _, edge in edges_from(self._relations_of(workload), reach, "reaches") for fit in edge["fits"])

    def pools_of(self, workload: Workload) -> Mapping[Pool, Verdict]:
        """The pools that take it, or may."""
        return Targets(self._relations_of(workload), self.reach(workload)) if self.is_judged(workload) else {}

    def workloads_on(self, pool: Pool) -> dict[Workload, Verdict]:
        """The workloads that the pool takes, or may."""
        reaches = sources(self.relations, pool, "reaches")
        return {item: reaches[reach] for reach in reaches for item in self.relations.predecessors(reach)}

    def neighbours(self, workload: Workload) -> list[Workload]:
        """The other workloads that can land on a node that it can."""
        node_sets = {fit.node_set for fit in self.fits(workload)}
        reaches = {
            reach
            for reach, _, edge in self.relations.in_edges(self.pools_of(workload), data=True)
            if any(fit.node_set in node_sets for fit in edge["fits"])
        }
        sharing = {
            other
            for reach in reaches
            for other in self.relations.predecessors(reach)
            if other is not workload and not other.fragment and self.overlays.coexist(workload.meta, other.meta)
        }
        return [other for other in self.judged if other in sharing]

    def priority_class_of(self, workload: Workload) -> PriorityClass | None:
        """The one that its pod names, if a file defines it."""
        return next(iter(sources(self.relations, workload, "ranks")), None)

    def namespace_of(self, workload: Workload) -> Namespace | None:
        return next(iter(sources(self.relations, workload, "holds")), None)

    def pools_seen_by(self, workload: Workload) -> list[Pool]:
        """All but those of alternative overlays."""
        hidden = self.filters.hidden_from(workload)
        return [pool for pool in self.pools if pool not in hidden]

    def verdict(self, workload: Workload, pool: Pool | None = None) -> Verdict:
        """Could one pod land on an empty node of this pool, or of any known pool?"""
        if not self.is_judged(workload):
            return NO if workload in self.rejections else UNKNOWN
        relations, reach = self._relations_of(workload), self.reach(workload)
        edge = relations.get_edge_data(workload, reach) if pool is None else relations.get_edge_data(reach, pool)
        return edge["verdict"] if edge else NO

    @cached_property
    def node_sets_by_pool(self) -> Mapping[Pool, Sequence[NodeSet]]:
        by_pool = grouped(self.node_sets, lambda node_set: node_set.pool)
        return FrozenDict({pool: tuple(found) for pool, found in by_pool.items()})

    def blockers(self, workload: Workload, node_set: NodeSet) -> list[Blocker]:
        """Every reason why the node set refuses the pod, or may."""
        if workload in self.rejections:
            return [Blocker("admission", NO, item.reason, item.at, item.other) for item in self.rejections[workload]]
        if workload.pod.has_gap("placement"):
            return [
                Blocker("gap", UNKNOWN, gap.reason, gap.ref) for gap in workload.pod.gaps if gap.aspect == "placement"
            ]
        if node_set.pool in self.filters.hidden_from(workload):
            return [
                Blocker("size", NO, f"it belongs to {node_set.pool.meta.unit.name}, which is not deployed with the pod")
            ]
        reach = self.reach(workload)
        return [] if reach.on(node_set).sure else list(blockers_on(node_set, workload, reach))

    def reasons(self, workload: Workload, pool: Pool) -> list[str]:
        """The blockers of a pool that does not surely take the pod, in words."""
        if self.verdict(workload, pool) is YES:
            return []
        node_sets = self.node_sets_by_pool[pool]
        places: dict[str, list[NodeSet]] = {}
        for node_set in node_sets:
            for blocker in self.blockers(workload, node_set):
                places.setdefault(blocker.message, []).append(node_set)
        return [
            message if len(where) == len(node_sets) else f"{node_set if node_set.is_node else 'a new node'}: {message}"
            for message, where in places.items()
            for node_set in (where[:1] if len(where) == len(node_sets) else where)
        ]

    def obstacle(self, workload: Workload) -> Obstacle | None:
        if workload in self.rejections:
            return "admission"
        if self.verdict(workload) is not NO:
            return None
        reach = self.reach(workload)
        if not reach.selection.matches:
            return "volumes" if self.filters.selection(workload, volumes=False).matches else "labels"
        if reach not in self._obstacles:
            tolerated = (item for item in reach.selection.matches if not self.shut_by_taints(workload, item))
            self._obstacles[reach] = obstacle_from(self.blockers(workload, item) for item in tolerated)
        return self._obstacles[reach]

    @cached_property
    def stranded(self) -> Mapping[Workload, Obstacle]:
        """The workloads that can land nowhere."""
        return FrozenDict({workload: found for workload in self.workloads if (found := self.obstacle(workload))})

    def shut_by_taints(self, workload: Workload, node_set: NodeSet) -> bool:
        """Whether a taint other than a cordon surely keeps the pod out."""
        return any(
            verdict is NO and not taint.is_cordon for taint, verdict in untolerated(workload.pod, node_set.barriers)
        )

    def count(self, workload: Workload, replicas: int | None = None) -> Count | None:
        """How many of `replicas`, by default its floor, land. None for a DaemonSet, or if it cannot be judged."""
        wanted = workload.floor if replicas is None else replicas
        if wanted is None or workload.is_daemon:
            return None
        if (workload, wanted) not in self._counts:
            if wanted == 0 or workload in self.rejections:
                count: Count | None = Count(wanted, 0, 0, 0, 0)
            else:
                count = self.capacity.count(workload, wanted) if self.is_judged(workload) else None
            if count and count.most and workload.claim_templates and (node_sets := self.ordinal_node_sets(workload)):
                count = count_ordinals(self.capacity, workload, count, node_sets)
            self._counts[workload, wanted] = count
        return self._counts[workload, wanted]

    def attachments(self, workload: Workload) -> list[Attachment]:
        """The claims that its pods mount and a file defines, with its templates for claims."""
        return [item for item in self._mounts(workload) if item.ordinal is None]

    def bound_ordinals(self, workload: Workload) -> dict[int, list[Attachment]]:
        """For a StatefulSet of several replicas, each replica's own claims that are bound to a volume in one place."""
        bound: dict[int, list[Attachment]] = {}
        for item in self._mounts(workload):
            if item.ordinal is not None:
                bound.setdefault(item.ordinal, []).append(item)
        return bound

    def _mounts(self, workload: Workload) -> list[Attachment]:
        edges = edges_from(self._relations_of(workload), workload, "mounts")
        return [item for _, item in sorted(use for _, edge in edges for use in edge["attachments"].items())]

    def ordinal_node_sets(self, workload: Workload) -> dict[int, set[NodeSet]]:
        """Where each replica of a StatefulSet that is tied to volumes of its own can land."""
        bound = self.bound_ordinals(workload)
        return {ordinal: node_sets_for(workload, self.reach(workload), volumes) for ordinal, volumes in bound.items()}

    def placements(self, workload: Workload) -> tuple[Placement, ...]:
        """One for each pool that takes it, or may. Workloads with the same constraints get the same tuple."""
        if not self.is_judged(workload):
            return ()
        reach = self.reach(workload)
        if reach not in self._placements:
            self._placements[reach] = tuple(
                Placement(pool, edge["verdict"], edge["fits"], reach.selection.clauses)
                for pool, edge in edges_from(self._relations_of(workload), reach, "reaches")
            )
        return self._placements[reach]

    @cached_property
    def budgets(self) -> Mapping[PodDisruptionBudget, Mapping[Workload, Verdict]]:
        """Each budget, with the workloads whose pods it selects or may."""
        return FrozenDict(
            {budget: FrozenDict(Targets(self.relations, budget)) for budget in self.cluster.all(PodDisruptionBudget)}
        )

    @cached_property
    def budgets_of(self) -> Mapping[Workload, Sequence[PodDisruptionBudget]]:
        """The budgets that surely select each workload's pods. A workload with none is not listed."""
        covering: dict[Workload, list[PodDisruptionBudget]] = {}
        for budget, members in self.budgets.items():
            for workload, verdict in members.items():
                if verdict is YES:
                    covering.setdefault(workload, []).append(budget)
        return FrozenDict({workload: tuple(found) for workload, found in covering.items()})

    def budget_status(self, budget: PodDisruptionBudget) -> BudgetStatus:
        """With each workload at its floor."""
        members = self.budgets[budget]
        running = [item for item in members if item.floor != 0 and item not in self.rejections]
        selected = {item: item.floor for item in running if members[item] is YES}
        return BudgetStatus(budget, selected, tuple(item for item in running if item not in selected))
