"""Answers "could another order have worked?" by exhaustive search, since one run of the scheduler cannot.

It shares no code with podfit. It knows room, host ports and required pod affinity, which is all that binds in the
families with several workloads.
"""

from collections import Counter
from functools import cache, cached_property
from itertools import combinations

from tests.conformance.generators.build import REQUIRED
from tests.conformance.judges.demands import amounts, ports_collide, requests_of
from tests.conformance.manifests import WORKLOAD_KINDS, key, labels_of, namespace_of, of_kind, selects, template_of


class Oracle:
    """Workloads are named Kind/namespace/name, and `counts` give the pods of each."""

    def __init__(self, case):
        self._case = case
        self.workloads = {key(item): item for item in of_kind(case.objects, *WORKLOAD_KINDS)}
        self._nodes = {node["metadata"]["name"]: node for node in of_kind(case.objects, "Node")}
        self._namespaces = {item["metadata"]["name"]: labels_of(item) for item in of_kind(case.objects, "Namespace")}
        self._clash = cache(self._work_out_clash)

    def reach(self, name):
        """As probed. Without a probe: the nodes where a DaemonSet runs, or those that a node selector leaves."""
        if name in (probed := self._case.seen_at("probe").get("lands_on", {})):
            return probed[name] or []
        if name.startswith("DaemonSet/"):
            return self._case.seen_at("deploy")["fates"][name]["running"]
        selector = self._pod(name).get("nodeSelector", {})
        untainted = (node for node, item in self._nodes.items() if not item["spec"].get("taints"))
        return [node for node in untainted if selector.items() <= labels_of(self._nodes[node]).items()]

    def nodes_of(self, names):
        return {key(self._nodes[node]) for name in names for node in self.reach(name)}

    def selected_by(self, budget):
        return [
            name
            for name, item in self.workloads.items()
            if namespace_of(item) == namespace_of(budget)
            and selects(budget["spec"].get("selector"), labels_of(template_of(item)))
        ]

    def has_topology(self, name):
        """Whether where its first pods land can decide how many do. One kind of anti-affinity alone cannot."""
        spreads = self._pod(name).get("topologySpreadConstraints")
        return bool(spreads or self._terms(name, "podAffinity") or len(self._terms(name, "podAntiAffinity")) > 1)

    def needs_others(self, name):
        return any(not self._matches(term, name, name) for term in self._terms(name, "podAffinity"))

    def may_stop_first(self, name):
        """Whether its update can begin by stopping an old pod."""
        spec = self.workloads[name]["spec"]
        if not name.startswith("Deployment/") or spec.get("strategy", {}).get("type") == "Recreate":
            return True
        limits = spec.get("strategy", {}).get("rollingUpdate", {})
        unavailable = limits.get("maxUnavailable", "25%")
        if isinstance(unavailable, str):
            unavailable = int(unavailable.rstrip("%")) * spec["replicas"] // 100
        return unavailable > 0 or limits.get("maxSurge") in (0, "0%")

    def leaves_choices(self, rule):
        """Whether the scheduler has choices that could bring about what the rule warns of."""
        apps = list(self._case.deployed())
        if rule == "unsatisfiable-pod-affinity":
            return any(self._terms(name, kind) for name in apps for kind in ("podAffinity", "podAntiAffinity"))
        return rule == "drain-has-no-room" or len(apps) > 1 or any(map(self.has_topology, apps))

    def group(self, name, by_affinity=False):
        """It and the long-running workloads that bear on it, however indirectly, by terms or by shared nodes."""

        def bears(one, other):
            terms = [(term, one) for kind in ("podAffinity", "podAntiAffinity") for term in self._terms(one, kind)]
            shares = not by_affinity and set(self.reach(one)) & set(self.reach(other))
            return shares or any(self._matches(term, owner, other) for term, owner in terms)

        others, group = [other for other in self._case.deployed() if not other.startswith("Job/")], [name]
        for member in group:  # grows as it goes
            group += [
                other for other in others if other not in group and (bears(member, other) or bears(other, member))
            ]
        return group

    def overflows(self, counts):
        """Whether some workloads together want more of one resource than all the nodes that they reach have free."""
        for size in range(1, len(counts) + 1):
            for names in combinations(counts, size):
                wanted = sum((self._requests[name] for name in names for _ in range(counts[name])), Counter())
                nodes = {node for name in names for node in self.reach(name)}
                if not wanted <= sum((self._room[node] for node in nodes), Counter()):
                    return True
        return False

    def exceeds_a_node(self, name):
        return any(not self._requests[name] <= room for room in self._room.values())

    def can_place(self, counts):
        """Whether the pods can be placed one by one, in some order."""
        order_matters = any(self._terms(name, "podAffinity") for name in counts)

        @cache
        def completes(placed):
            left = [name for name, count in counts.items() if sum(pod[0] == name for pod in placed) < count]
            names = left if order_matters else left[:1]
            moves = ((name, node) for name in names for node in self.reach(name) if self._fits(name, node, placed))
            return not left or any(completes(tuple(sorted((*placed, move)))) for move in moves)

        return completes(())

    def may_fall_short(self, counts):
        """The workloads that some order leaves with a Pending pod."""

        @cache
        def left_at_the_end(placed):
            left = [name for name, count in counts.items() if sum(pod[0] == name for pod in placed) < count]
            moves = [(name, node) for name in left for node in self.reach(name) if self._fits(name, node, placed)]
            ends = [left_at_the_end(tuple(sorted((*placed, move)))) for move in moves]
            return frozenset().union(*ends or [left])

        return left_at_the_end(())

    def _fits(self, name, node, placed):
        used = sum((self._requests[other] for other, there in placed if there == node), self._requests[name])
        if not used <= self._room[node] or any(self._clash(name, node, *pod) for pod in placed):
            return False
        # The scheduler counts only pods that match every one of the affinity terms.
        wishes = self._terms(name, "podAffinity")
        anchors = [there for other, there in placed if all(self._matches(term, name, other) for term in wishes)]
        return all(any(self._together(term, node, there) for there in anchors) for term in wishes)

    def _work_out_clash(self, name, here, other, there):
        return (here == there and ports_collide(self.workloads[name], self.workloads[other])) or any(
            self._matches(term, owner, target) and self._together(term, here, there)
            for owner, target in ((name, other), (other, name))
            for term in self._terms(owner, "podAntiAffinity")
        )

    def _together(self, term, here, there):
        ours, theirs = (labels_of(self._nodes[node]).get(term["topologyKey"]) for node in (here, there))
        return ours is not None and ours == theirs

    def _matches(self, term, owner, other):
        home = namespace_of(self.workloads[other])
        if "namespaces" in term or "namespaceSelector" in term:
            labels = {"kubernetes.io/metadata.name": home, **self._namespaces.get(home, {})}
            in_scope = home in term.get("namespaces", []) or selects(term.get("namespaceSelector"), labels)
        else:
            in_scope = home == namespace_of(self.workloads[owner])
        return in_scope and selects(term["labelSelector"], labels_of(template_of(self.workloads[other])))

    def _pod(self, name):
        return template_of(self.workloads[name])["spec"]

    def _terms(self, name, kind):
        return self._pod(name).get("affinity", {}).get(kind, {}).get(REQUIRED, [])

    @cached_property
    def _requests(self):
        return {name: requests_of(item, self._case.objects) for name, item in self.workloads.items()}

    @cached_property
    def _room(self):
        """What the DaemonSets leave."""
        room = {name: Counter(amounts(node["status"]["allocatable"])) for name, node in self._nodes.items()}
        for daemon in (name for name in self.workloads if name.startswith("DaemonSet/")):
            for node in self.reach(daemon):
                room[node] -= self._requests[daemon]
        return room
