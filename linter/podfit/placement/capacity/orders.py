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
"""How many pods of each kind are placed."""
Move = tuple[PodRevision, Node, int]


class TooManyOrdersError(Exception):
    pass


def fixed_board(
    filters: Filters, peers: Peers, sites: Iterable[NodeSet], kinds: Sequence[PodRevision]
) -> ClusterSnapshot | None:
    """The Nodes with their DaemonSets; None unless they are all that matters and all about them is known."""
    workloads = list(dict.fromkeys(kind.workload for kind in kinds))
    reaches = [filters.reach(workload) for workload in workloads]
    spreading = any(workload.pod.hard_spreads for workload in workloads)
    daemons: dict[NodeSet, tuple[Workload, ...]] = {}
    for site in sites:
        fits = [reach.on(site) for reach in reaches]
        rooms = reaches[0].rooms(site)
        if not site.is_node:
            if any(fit.at_best for fit in fits) or (spreading and site.minimum):
                return None
        elif any(fit.verdict is UNKNOWN or fit.at_best != fit.possible for fit in fits):
            return None
        else:
            daemons[site] = rooms[0].daemons
    running = dict.fromkeys(PodRevision(daemon) for on_node in daemons.values() for daemon in on_node)
    board = ClusterSnapshot(filters, peers, (*kinds, *running))
    for site, on_node in daemons.items():
        node = Node.empty(site.shape.name, site, board.resources)
        board.add_node(node)
        for daemon in on_node:
            board.place(PodRevision(daemon), node)
    return board


class Explorer:
    """Walks the states of a board. Nodes that nothing tells apart are interchangeable, which keeps the walk short."""

    def __init__(
        self,
        board: ClusterSnapshot,
        kinds: Sequence[PodRevision],
        pods: int,
        mark: Callable[[Node], Hashable] = lambda _: None,
    ) -> None:
        """At most `pods` are ever placed. `mark` is anything else that tells nodes apart."""
        self.board, self.kinds, self._pods = board, kinds, pods
        self.totals = dict.fromkeys(kinds, 0)
        self.nodes = [node for node in board.nodes if any(board.suits(kind.workload, node.site) for kind in kinds)]
        sizes = [Counter(tally.nodes.values()) for tally in board.tallies]
        classes: dict[Hashable, int] = {}
        self._class = {
            node: classes.setdefault((self._signature(node, sizes), mark(node)), len(classes)) for node in self.nodes
        }
        self._states = 0

    def _signature(self, node: Node, sizes: Sequence[Counter[str]]) -> Hashable:
        domains = (tally.nodes.get(node) for tally in self.board.tallies)
        shared = tuple(
            domain if domain is None or size[domain] > 1 else True for domain, size in zip(domains, sizes, strict=True)
        )
        suits = tuple(self.board.suits(kind.workload, node.site) for kind in self.kinds)
        return shared, suits, self._room(node), frozenset(node.pods.items())

    def _room(self, node: Node) -> Hashable:
        """Nodes of one type differ by a few bytes, which matters only if it is room for another pod."""
        first, *rest = (kind.workload.pod.requests for kind in self.kinds)
        if any(requests != first for requests in rest):
            return tuple(node.free.items())
        return min([self._pods, *(node.free[name] // amount for name, amount in first.items() if name in node.free)])

    def _state_of(self, node: Node) -> tuple[int, ...]:
        return (self._class[node], *(node.pods[kind] for kind in self.kinds))

    def distinct_nodes(self) -> Iterable[Node]:
        return {self._state_of(node): node for node in self.nodes}.values()

    def additions(self, kind: PodRevision) -> Iterator[Move]:
        return ((kind, node, 1) for node in self.distinct_nodes() if self.board.accepts(kind, node))

    def removals(self, kind: PodRevision) -> Iterator[Move]:
        return ((kind, node, -1) for node in self.distinct_nodes() if node.pods[kind])

    def apply(self, kind: PodRevision, node: Node, count: int) -> None:
        self.board.place(kind, node, count)
        self.totals[kind] += count

    def ends(self, moves: Callable[[], Iterable[Move]], seen: set[Hashable] | None = None) -> Iterator[Totals]:
        """Each state with no move left, while the board is in it. Raises `TooManyOrdersError`."""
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
        for kind, node, count in options:
            self.apply(kind, node, count)
            yield from self.ends(moves, seen)
            self.apply(kind, node, -count)

    def filling(self, wanted: Mapping[PodRevision, int]) -> Callable[[], Iterable[Move]]:
        return lambda: (
            move for kind, most in wanted.items() if self.totals[kind] < most for move in self.additions(kind)
        )

    @property
    def is_small(self) -> bool:
        return len(self.nodes) <= MOST_NODES and self._pods <= MOST_PODS


def outcomes(board: ClusterSnapshot, wanted: Mapping[PodRevision, int]) -> set[Totals] | None:
    """Every way in which scheduling these pods can end; None if there are too many to try."""
    explorer = Explorer(board, list(wanted), sum(wanted.values()))
    try:
        return set(explorer.ends(explorer.filling(wanted))) if explorer.is_small else None
    except TooManyOrdersError:
        return None


def one_outcome(board: ClusterSnapshot, kind: PodRevision, wanted: int) -> int:
    """How many land if each pod takes the emptiest node that accepts it."""
    for placed in range(wanted):
        node = next(
            (node for node in sorted(board.nodes, key=lambda node: node.pods[kind]) if board.accepts(kind, node)), None
        )
        if node is None:
            return placed
        board.place(kind, node)
    return wanted
