"""The most replicas that can land, in closed form. With at most one constraint across nodes, it is exact for Nodes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from podfit.model.labels.keys import HOSTNAME, ZONE
from podfit.model.labels.values import ANYTHING, PRESENT
from podfit.model.pods import HostPort, Pod, PodTerm, Spread
from podfit.model.pools import Pool
from podfit.model.verdict import UNKNOWN, YES
from podfit.placement.capacity.domain_assignment import assign_evenly, assign_to_emptiest, most_domains
from podfit.placement.capacity.supply import Assumption, Supply
from podfit.placement.filters.domains import Topology
from podfit.placement.filters.node_affinity import remaining
from podfit.placement.filters.reach import Reach
from podfit.placement.node_sets import NodeSet
from podfit.placement.overlays import roomiest

_SAMPLE_SIZES = (1, 4, 16, 64)
_ONE_UNKNOWN_DOMAIN = frozenset(("(unknown)",))


@dataclass(frozen=True)
class Constraints:
    """What a workload's pods ask of each other."""

    ports: tuple[HostPort, ...] = ()
    apart: tuple[PodTerm, ...] = ()
    together: tuple[PodTerm, ...] = ()
    spreads: tuple[Spread, ...] = ()

    def __iter__(self) -> Iterator[HostPort | PodTerm | Spread]:
        yield from self.ports[:1]
        yield from self.apart + self.together + self.spreads

    def without(self, item: HostPort | PodTerm | Spread) -> "Constraints":
        if isinstance(item, HostPort):
            return replace(self, ports=())
        return Constraints(
            self.ports,
            tuple(term for term in self.apart if term is not item),
            tuple(term for term in self.together if term is not item),
            tuple(spread for spread in self.spreads if spread is not item),
        )

    @property
    def order_matters(self) -> bool:
        across_nodes = sum(term.topology_key != HOSTNAME for term in self.apart) + len(self.spreads)
        return across_nodes > 1 or bool(self.together)


@dataclass(frozen=True, eq=False)
class Bound:
    pod: Pod
    reach: Reach
    topology: Callable[[Spread], Topology]
    wanted: int
    assumption: Assumption
    node_sets: Sequence[NodeSet]
    """Those that it may use."""
    cordoned: NodeSet | None = None
    sparse: bool = False
    """Supposes that some node stays empty, so that a spread over nodes is a plain limit on each."""

    @cached_property
    def supplies(self) -> list[Supply]:
        reach, requests, assumption = self.reach, self.pod.requests, self.assumption
        return [
            Supply(
                node_set,
                reach.rooms(node_set),
                machines,
                requests,
                self.wanted,
                assumption,
                node_set is self.cordoned,
                self._zones(node_set, machines),
            )
            for node_set in self.node_sets
            if (machines := assumption.machines(reach.on(node_set)))
        ]

    def _zones(self, node_set: NodeSet, machines: int) -> int | None:
        clauses = self.reach.selection.clauses
        if node_set.balanced_over == 1 or all(clause.allowed(node_set.shape, ZONE) is ANYTHING for clause in clauses):
            return None
        return len(remaining(clauses, node_set.shape, ZONE, machines)[0].values) or None

    def samples(self, offset: int = 0) -> Iterator["Bound"]:
        """This bound on growing samples of its node sets. The samples at offsets 0 and 1 do not overlap."""
        for size in _SAMPLE_SIZES:
            # Nodes are often listed zone by zone in turn. A stride that neither 2 nor 3 divides meets every zone.
            stride = len(self.node_sets) // size
            stride -= (1, 0, 1, 2, 3, 0)[stride % 6]
            if stride > 1:
                yield replace(self, node_sets=self.node_sets[offset::stride])

    def most(self, constraints: Constraints) -> int:
        """Tries samples first: if a few node sets hold every pod, so do all of them."""
        if any(sample.most_on_its_node_sets(constraints) == self.wanted for sample in self.samples()):
            return self.wanted
        return self.most_on_its_node_sets(constraints)

    def most_on_its_node_sets(self, constraints: Constraints) -> int:
        limits = self._limits(constraints)
        caps = _caps(limits)
        limits = {supply: limits[supply] for supply in caps}
        bounds = [self.wanted, sum(caps.values())]
        bounds += [self._apart(term.topology_key, caps) for term in constraints.apart if term.topology_key != HOSTNAME]
        bounds += [self._together(term.topology_key, caps, limits, constraints) for term in constraints.together]
        bounds += [self._spread(item, caps, limits) for item in constraints.spreads if item.topology_key != HOSTNAME]
        return min(bounds)

    def is_reached(self, constraints: Constraints) -> bool:
        """Whether some order is known to place all that are wanted. `most` takes one constraint at a time."""
        apart = {term.topology_key for term in constraints.apart} - {HOSTNAME}
        spreads = [item for item in constraints.spreads if item.topology_key not in (HOSTNAME, *apart)]
        if len(apart) + len(spreads) + len(constraints.together) <= 1 or self.wanted <= 1:
            return replace(self, sparse=True).most(constraints) == self.wanted
        # A pool that has a new node for each pod, in any domains, can always take the emptiest of each spread.
        return not (apart or constraints.together) and any(
            supply.is_boundless and all(self._spans(supply, spread) for spread in spreads) for supply in self.supplies
        )

    def _spans(self, supply: Supply, spread: Spread) -> bool:
        domains = self.domains(supply, spread.topology_key) or frozenset()
        if domains == _ONE_UNKNOWN_DOMAIN:
            return spread.min_domains == 1
        boundless = supply.within_one(spread.topology_key).is_boundless or domains == self.standing_domains(spread)
        return boundless and domains >= self.standing_domains(spread) and len(domains) >= spread.min_domains

    def caps(self, constraints: Constraints) -> dict[Supply, int]:
        """What each node set holds, once every limit on a single node is applied."""
        return _caps(self._limits(constraints))

    def _limits(self, constraints: Constraints) -> dict[Supply, int]:
        """The most pods that the constraints allow on one node of each node set."""
        limits = {supply: self._per_node(supply, constraints) for supply in self.supplies}
        for spread in constraints.spreads:
            if spread.topology_key == HOSTNAME:
                most = (0 if self.sparse else self._emptiest_node(spread, limits)) + spread.max_skew
                limits = {supply: min(limit, most) for supply, limit in limits.items()}
        return limits

    def _per_node(self, supply: Supply, constraints: Constraints) -> int:
        least = UNKNOWN if self.assumption is Assumption.WORST else YES
        keyed = (supply.node_set.shape.label(term.topology_key).admits(PRESENT) >= least for term in constraints.apart)
        return 1 if constraints.ports or any(keyed) else self.wanted

    def standing(self, spread: Spread) -> list[NodeSet]:
        return self.topology(spread).standing(self.assumption, self.cordoned)

    def standing_domains(self, spread: Spread) -> frozenset[str]:
        return self.topology(spread).domains(self.assumption, self.cordoned)

    def _emptiest_node(self, spread: Spread, limits: dict[Supply, int]) -> int:
        by_node_set = {supply.node_set: supply for supply in limits}
        levels = []
        for node_set in self.standing(spread):
            supply = by_node_set.get(node_set)
            if supply is None or (supply.cordoned and not spread.honours_taints):
                return 0
            levels.append(min(limits[supply], supply.per_node))
        if spread.min_domains > 1 and sum(supply.nodes for supply in limits) < spread.min_domains:
            return 0
        return min(levels, default=self.wanted)

    def domains(self, supply: Supply, key: str) -> frozenset[str] | None:
        """The values that its nodes may have; None if that is unknown."""
        values, known = remaining(self.reach.selection.clauses, supply.node_set.shape, key, supply.machines)
        if not known and self.assumption is Assumption.WORST:
            return _ONE_UNKNOWN_DOMAIN
        return None if values.complement or (values.absent and values.values) else values.values

    def _by_domain(self, key: str, limits: dict[Supply, int]) -> tuple[dict[str, int], list[Supply]]:
        """The most that each known domain holds, and the supplies that are in no known domain."""
        capacity: dict[str, int] = {}
        elsewhere = []
        for supply, limit in limits.items():
            domains, cap = self.domains(supply, key), supply.within_one(key).holds(limit)
            if not domains:
                elsewhere.append(supply)
            for domain in domains or ():
                capacity[domain] = capacity.get(domain, 0) + cap
        return capacity, elsewhere

    def _apart(self, key: str, caps: dict[Supply, int]) -> int:
        domains = {supply: self.domains(supply, key) for supply in caps}
        groups = [(found, supply.nodes) for supply, found in domains.items() if found]
        return most_domains(groups) + sum(caps[supply] for supply, found in domains.items() if not found)

    def _together(self, key: str, caps: dict[Supply, int], limits: dict[Supply, int], constraints: Constraints) -> int:
        if key == HOSTNAME:
            bounds = [max((min(cap, supply.per_node) for supply, cap in caps.items()), default=0)]
        else:
            capacity, elsewhere = self._by_domain(key, limits)
            bounds = [max(capacity.values(), default=0) + sum(caps[supply] for supply in elsewhere)]
        bounds += [1 for term in constraints.apart if term.topology_key == key]
        for spread in constraints.spreads:
            # All its pods are in one of the spread's domains, so any other stays empty.
            if key in (spread.topology_key, HOSTNAME) and max(self._count_standing(spread), spread.min_domains) > 1:
                bounds.append(spread.max_skew)
        return min(bounds)

    def _count_standing(self, spread: Spread) -> int:
        if spread.topology_key == HOSTNAME:
            return sum(node_set.minimum for node_set in self.standing(spread))
        return len(self.standing_domains(spread))

    def _spread(self, spread: Spread, caps: dict[Supply, int], limits: dict[Supply, int]) -> int:
        key, required = spread.topology_key, self.standing_domains(spread)
        multi_domain = {
            supply: domains
            for supply in (caps if required or spread.min_domains > 1 else ())
            if not supply.within_one(key).is_boundless and len(domains := self.domains(supply, key) or frozenset()) > 1
        }
        capacity, elsewhere = self._by_domain(key, {item: limits[item] for item in caps if item not in multi_domain})
        anywhere = sum(caps[supply] for supply in elsewhere)
        if _ONE_UNKNOWN_DOMAIN & capacity.keys():
            # Nodes whose zones no file states are taken to be in the cluster's other zones.
            anywhere_known = capacity.pop(*_ONE_UNKNOWN_DOMAIN)
            for domain in required or _ONE_UNKNOWN_DOMAIN:
                capacity[domain] = capacity.get(domain, 0) + anywhere_known
        nodes = sum(supply.nodes for supply in caps)
        unnamed = sum(supply.nodes for supply in elsewhere)

        def total(holding: dict[str, int], levelled: dict[str, int]) -> int:
            possible = len(required | {domain for domain, pods in holding.items() if pods}) + unnamed
            if spread.min_domains > min(possible, len(required) + nodes):
                emptiest = 0
            else:
                emptiest = min((levelled.get(domain, 0) + anywhere for domain in required), default=self.wanted)
            levels = sorted((min(cap, emptiest + spread.max_skew) for cap in holding.values()), reverse=True)
            return sum(levels[:nodes]) + anywhere

        if not multi_domain:
            return total(capacity, capacity)
        if self.assumption is Assumption.WORST:
            for supply, domains in sorted(multi_domain.items(), key=lambda item: len(item[1])):
                assign = assign_to_emptiest if supply.within_one(key) is supply else assign_evenly
                capacity = assign(capacity, domains, *supply.of_one_type(limits[supply], len(domains)))
            return total(capacity, capacity)
        # Two upper bounds: count each node set in full in each of its domains; or let every node be as large as the
        # largest, and go to any of their domains.
        whole = Counter(capacity) + Counter(self._by_domain(key, {item: limits[item] for item in multi_domain})[0])
        reached = frozenset[str]().union(*multi_domain.values())
        alike = sum(item.nodes for item in multi_domain), max(min(item.per_node, limits[item]) for item in multi_domain)
        assigned = assign_to_emptiest(capacity, reached, *alike)
        return min(total(whole, whole), total(assigned, assign_to_emptiest(capacity, reached & required, *alike)))


def _caps(limits: dict[Supply, int]) -> dict[Supply, int]:
    caps = {supply: supply.holds(limit) for supply, limit in limits.items()}
    by_pool: Counter[Pool] = Counter()
    for supply, cap in caps.items():
        by_pool[supply.node_set.pool] += cap
    kept = roomiest(by_pool)
    return {supply: cap for supply, cap in caps.items() if supply.node_set.pool in kept}
