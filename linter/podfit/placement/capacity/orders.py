"""Tries every order in which the scheduler might place pods, on a small cluster whose nodes are all known."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

from podfit.model.verdict import UNKNOWN
from podfit.model.workloads import Workload
from podfit.placement.filters.pod_affinity import Peers
from podfit.placement.filters.reach import Filters
from podfit.placement.filters.snapshot import ClusterSnapshot, Node, PodRevision
from podfit.placement.node_sets import NodeSet

MOST_NODES = 12
MOST_PODS = 40
_MOST_STATES = 30_000

Totals = tuple[int, ...]
"""How many pods of each revision are placed."""
Move = tuple[PodRevision, Node, int]


class TooManyOrdersError(Exception):
    pass


def fixed_snapshot(
    filters: Filters, peers: Peers, node_sets: Iterable[NodeSet], revisions: Sequence[PodRevision]
) -> ClusterSnapshot | None:
    """The Nodes with their DaemonSets; None if a pool could add nodes, or a filter's verdict is unknown."""
    workloads = list(dict.fromkeys(revision.workload for revision in revisions))
    reaches = [filters.reach(workload) for workload in workloads]
    spreading = any(workload.pod.hard_spreads for workload in workloads)
    daemons: dict[NodeSet, tuple[Workload, ...]] = {}
    for node_set in node_sets:
        fits = [reach.on(node_set) for reach in reaches]
        rooms = reaches[0].rooms(node_set)
        if not node_set.is_node:
            if any(fit.at_best for fit in fits) or (spreading and node_set.minimum):
                return None
        elif any(fit.verdict is UNKNOWN or fit.at_best != fit.possible for fit in fits):
            return None
        else:
            daemons[node_set] = rooms[0].daemons
    running = dict.fromkeys(PodRevision(daemon) for on_node in daemons.values() for daemon in on_node)
    snapshot = ClusterSnapshot(filters, peers, (*revisions, *running))
    for node_set, on_node in daemons.items():
        node = Node.empty(node_set.shape.name, node_set, snapshot.resources)
        snapshot.add_node(node)
        for daemon in on_node:
            snapshot.place(PodRevision(daemon), node)
    return snapshot


class Explorer:
    """Visits every reachable placement of pods. Equivalent nodes are tried only once, which keeps the search short."""

    def __init__(
        self,
        snapshot: ClusterSnapshot,
        revisions: Sequence[PodRevision],
        pods: int,
        mark: Callable[[Node], Hashable] = lambda _: None,
    ) -> None:
        """At most `pods` are ever placed. `mark` is anything else that tells nodes apart."""
        self.snapshot, self.revisions, self._pods = snapshot, revisions, pods
        self.totals = dict.fromkeys(revisions, 0)
        self.nodes = [
            node
            for node in snapshot.nodes
            if any(snapshot.suits(revision.workload, node.node_set) for revision in revisions)
        ]
        sizes = [Counter(counts.nodes.values()) for counts in snapshot.term_counts]
        classes: dict[Hashable, int] = {}
        self._class = {
            node: classes.setdefault((self._signature(node, sizes), mark(node)), len(classes)) for node in self.nodes
        }
        self._states = 0

    def _signature(self, node: Node, sizes: Sequence[Counter[str]]) -> Hashable:
        domains = (counts.nodes.get(node) for counts in self.snapshot.term_counts)
        shared = tuple(
            domain if domain is None or size[domain] > 1 else True for domain, size in zip(domains, sizes, strict=True)
        )
        suits = tuple(self.snapshot.suits(revision.workload, node.node_set) for revision in self.revisions)
        return shared, suits, self._room(node), frozenset(node.pods.items())

    def _room(self, node: Node) -> Hashable:
        """Nodes of one type differ by a few bytes, which matters only if it is room for another pod."""
        first, *rest = (revision.workload.pod.requests for revision in self.revisions)
        if any(requests != first for requests in rest):
            return tuple(node.free.items())
        return min([self._pods, *(node.free[name] // amount for name, amount in first.items() if name in node.free)])

    def _state_of(self, node: Node) -> tuple[int, ...]:
        return (self._class[node], *(node.pods[revision] for revision in self.revisions))

    def distinct_nodes(self) -> Iterable[Node]:
        return {self._state_of(node): node for node in self.nodes}.values()

    def additions(self, revision: PodRevision) -> Iterator[Move]:
        return ((revision, node, 1) for node in self.distinct_nodes() if self.snapshot.accepts(revision, node))

    def removals(self, revision: PodRevision) -> Iterator[Move]:
        return ((revision, node, -1) for node in self.distinct_nodes() if node.pods[revision])

    def apply(self, revision: PodRevision, node: Node, count: int) -> None:
        self.snapshot.place(revision, node, count)
        self.totals[revision] += count

    def ends(self, moves: Callable[[], Iterable[Move]], seen: set[Hashable] | None = None) -> Iterator[Totals]:
        """Each state with no move left, yielded while the snapshot is in that state. Raises `TooManyOrdersError`."""
        seen = set() if seen is None else seen
        state = tuple(sorted(map(self._state_of, self.nodes)))
        if state in seen:
            return
        seen.add(state)
        self._states += 1
        if self._states > _MOST_STATES:
            raise TooManyOrdersError
        options = list(moves())
        if not options:
            yield tuple(self.totals.values())
        for revision, node, count in options:
            self.apply(revision, node, count)
            yield from self.ends(moves, seen)
            self.apply(revision, node, -count)

    def filling(self, wanted: Mapping[PodRevision, int]) -> Callable[[], Iterable[Move]]:
        return lambda: (
            move
            for revision, most in wanted.items()
            if self.totals[revision] < most
            for move in self.additions(revision)
        )

    @property
    def is_small(self) -> bool:
        return len(self.nodes) <= MOST_NODES and self._pods <= MOST_PODS


def outcomes(snapshot: ClusterSnapshot, wanted: Mapping[PodRevision, int]) -> set[Totals] | None:
    """Every way in which scheduling these pods can end; None if there are too many to try."""
    explorer = Explorer(snapshot, list(wanted), sum(wanted.values()))
    try:
        return set(explorer.ends(explorer.filling(wanted))) if explorer.is_small else None
    except TooManyOrdersError:
        return None


def can_place_all(snapshot: ClusterSnapshot, wanted: Mapping[PodRevision, int]) -> bool | None:
    """As `outcomes`, but stops at the first order that places every pod."""
    explorer = Explorer(snapshot, list(wanted), sum(wanted.values()))
    try:
        return tuple(wanted.values()) in explorer.ends(explorer.filling(wanted)) if explorer.is_small else None
    except TooManyOrdersError:
        return None


def one_outcome(snapshot: ClusterSnapshot, revision: PodRevision, wanted: int) -> int:
    """How many land if each pod takes the emptiest node that accepts it."""
    for placed in range(wanted):
        emptiest_first = sorted(snapshot.nodes, key=lambda node: node.pods[revision])
        node = next((node for node in emptiest_first if snapshot.accepts(revision, node)), None)
        if node is None:
            return placed
        snapshot.place(revision, node)
    return wanted
