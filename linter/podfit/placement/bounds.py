"""The most replicas that can land, in closed form. With at most one constraint across nodes, it is exact for Nodes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from podfit.model.keys import HOSTNAME
from podfit.model.pods import HostPort, Pod, PodTerm, Spread
from podfit.model.values import PRESENT
from podfit.model.verdict import NO, UNKNOWN, YES, Verdict
from podfit.placement.node_affinity import match_any, remaining
from podfit.placement.reach import Reach, Selection
from podfit.placement.sites import Site
from podfit.placement.supply import Outlook, Supply
from podfit.placement.taint_toleration import tolerates_all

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


def counts_toward(spread: Spread, pod: Pod, selection: Selection, site: Site) -> Verdict:
    """Whether the site's nodes are among the spread's domains, though the pod may not be able to use them."""
    verdict = min(site.shape.label(other.topology_key).admits(PRESENT) for other in pod.hard_spreads)
    if spread.honours_affinity:
        verdict = min(verdict, match_any(selection.clauses, site.shape, every_node=True).verdict)
    if spread.honours_taints:
        verdict = min(verdict, tolerates_all(pod, site.stated_barriers))
    return verdict


@dataclass(frozen=True, eq=False)
class Bound:
    pod: Pod
    reach: Reach
    selection: Selection
    """Without its volumes, which a spread ignores."""
    sites: Sequence[Site]
    wanted: int
    outlook: Outlook
    cordoned: Site | None = None

    def supplies(self) -> Iterator[Supply]:
        for fit in self.reach:
            if machines := self.outlook.machines(fit):
                rooms, cordoned = self.reach.rooms(fit.site), int(fit.site is self.cordoned)
                yield Supply(fit.site, rooms, machines, self.pod.requests, self.wanted, self.outlook, cordoned)

    def most(self, constraints: Constraints) -> int:
        if not any(constraints) and any(supply.holds(self.wanted) == self.wanted for supply in self.supplies()):
            return self.wanted
        caps = self.caps(constraints)
        bounds = [self.wanted, sum(caps.values())]
        bounds += [self._apart(term.topology_key, caps) for term in constraints.apart if term.topology_key != HOSTNAME]
        bounds += [self._together(term.topology_key, caps) for term in constraints.together]
        bounds += [self._spread(spread, caps) for spread in constraints.spreads if spread.topology_key != HOSTNAME]
        return min(bounds)

    def caps(self, constraints: Constraints) -> dict[Supply, int]:
        """What each site holds, once every limit on a single node is applied."""
        limits = {supply: self._per_node(supply, constraints) for supply in self.supplies()}
        for spread in constraints.spreads:
            if spread.topology_key == HOSTNAME:
                most = self._emptiest_node(spread, limits) + spread.max_skew
                limits = {supply: min(limit, most) for supply, limit in limits.items()}
        return _without_alternatives({supply: supply.holds(limit) for supply, limit in limits.items()})

    def _per_node(self, supply: Supply, constraints: Constraints) -> int:
        least = UNKNOWN if self.outlook is Outlook.WORST else YES
        keyed = (supply.site.shape.label(term.topology_key).admits(PRESENT) >= least for term in constraints.apart)
        return 1 if constraints.ports or any(keyed) else self.wanted

    def standing(self, spread: Spread) -> Iterator[Site]:
        """The sites that have nodes, and so domains, whether or not the pod lands there."""
        worst = self.outlook is Outlook.WORST
        for site in self.sites:
            if site.minimum or site is self.cordoned or (worst and site.maximum != 0 and not site.pool.karpenter):
                verdict = counts_toward(spread, self.pod, self.selection, site)
                lifted = site is self.cordoned and site.is_node and spread.honours_taints
                if not lifted and (verdict is YES or (worst and verdict is not NO)):
                    yield site

    def _emptiest_node(self, spread: Spread, limits: dict[Supply, int]) -> int:
        by_site = {supply.site: supply for supply in limits}
        levels = []
        for site in self.standing(spread):
            supply = by_site.get(site)
            if supply is None or (supply.cordoned and not spread.honours_taints):
                return 0
            levels.append(min(limits[supply], supply.per_node))
        if spread.min_domains > 1 and sum(supply.nodes for supply in limits) < spread.min_domains:
            return 0
        return min(levels, default=self.wanted)

    def domains(self, supply: Supply, key: str) -> frozenset[str] | None:
        """The values that its nodes may have; None if that is unknown."""
        values, known = remaining(self.reach.selection.clauses, supply.site.shape, key, supply.machines)
        if not known and self.outlook is Outlook.WORST:
            return _ONE_UNKNOWN_DOMAIN
        return None if values.complement or (values.absent and values.values) else values.values

    def _by_domain(self, key: str, caps: dict[Supply, int]) -> tuple[dict[str, int], list[Supply]]:
        """The most that each known domain holds, and the supplies that are in no known domain."""
        capacity: dict[str, int] = {}
        elsewhere = []
        for supply, cap in caps.items():
            domains = self.domains(supply, key)
            if not domains:
                elsewhere.append(supply)
            for domain in domains or ():
                capacity[domain] = capacity.get(domain, 0) + cap
        return capacity, elsewhere

    def _apart(self, key: str, caps: dict[Supply, int]) -> int:
        capacity, elsewhere = self._by_domain(key, caps)
        by_site = sum(min(cap, len(self.domains(supply, key) or ())) for supply, cap in caps.items())
        return min(sum(map(bool, capacity.values())), by_site) + sum(caps[supply] for supply in elsewhere)

    def _together(self, key: str, caps: dict[Supply, int]) -> int:
        if key == HOSTNAME:
            return max((min(cap, supply.per_node) for supply, cap in caps.items()), default=0)
        capacity, elsewhere = self._by_domain(key, caps)
        return max(capacity.values(), default=0) + sum(caps[supply] for supply in elsewhere)

    def _spread(self, spread: Spread, caps: dict[Supply, int]) -> int:
        capacity, elsewhere = self._by_domain(spread.topology_key, caps)
        anywhere = sum(caps[supply] for supply in elsewhere)
        required = self.standing_domains(spread)
        if _ONE_UNKNOWN_DOMAIN & capacity.keys():
            # Nodes whose zones no file states are taken to be in the cluster's other zones.
            anywhere_known = capacity.pop(*_ONE_UNKNOWN_DOMAIN)
            for domain in required or _ONE_UNKNOWN_DOMAIN:
                capacity[domain] = capacity.get(domain, 0) + anywhere_known
        nodes = sum(supply.nodes for supply in caps)
        possible = len(required | capacity.keys()) + sum(supply.nodes for supply in elsewhere)
        if spread.min_domains > min(possible, len(required) + nodes):
            emptiest = 0
        else:
            emptiest = min((capacity.get(domain, 0) + anywhere for domain in required), default=self.wanted)
        levels = sorted((min(cap, emptiest + spread.max_skew) for cap in capacity.values()), reverse=True)
        return sum(levels[:nodes]) + anywhere

    def standing_domains(self, spread: Spread) -> set[str]:
        domains: set[str] = set()
        for site in self.standing(spread):
            label = site.shape.label(spread.topology_key)
            values = label.values.values
            # A group spreads its nodes over its zones as a rule, but nothing makes it.
            balanced = self.outlook is Outlook.WORST or (
                self.outlook is Outlook.ESTIMATE and site.minimum >= len(values)
            )
            if label.values.single is not None or (label.known and not label.values.complement and balanced):
                domains |= values
        return domains


def _without_alternatives(caps: dict[Supply, int]) -> dict[Supply, int]:
    """Several definitions of one pool are not added up: the one that holds most stands for it."""
    totals: dict[object, dict[object, int]] = {}
    for supply, cap in caps.items():
        versions = totals.setdefault(supply.site.pool.meta.id, {})
        versions[supply.site.pool] = versions.get(supply.site.pool, 0) + cap
    kept: Iterable[object] = {max(versions, key=versions.__getitem__) for versions in totals.values()}
    return {supply: cap for supply, cap in caps.items() if supply.site.pool in kept}
