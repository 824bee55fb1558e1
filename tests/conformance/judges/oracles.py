"""Brute-force answers to "could another order have worked?", which one run of the scheduler cannot give.

They share no code with podfit, and cover only what generators/neighbours.py writes.
"""

from functools import cache
from itertools import combinations

from tests.conformance.generators.build import REQUIRED
from tests.conformance.manifests import key, labels_of, namespace_of, of_kind, selects, template_of

UNITS = {"m": 1, "Mi": 1, "Gi": 1024, "": 1000}  # to millicores and mebibytes


def overflows(objects, lands_on, counts):
    """Whether some workloads together want more of one resource than all the nodes that they reach have free."""
    room = _free_room(objects, lands_on)
    demands = {key(item): _demand(item) for item in objects if key(item) in counts and lands_on[key(item)]}
    for size in range(1, len(demands) + 1):
        for group in combinations(demands, size):
            nodes = {node for name in group for node in lands_on[name]}
            for resource in ("cpu", "memory", "pods"):
                if sum(counts[name] * demands[name][resource] for name in group) > sum(
                    room[n][resource] for n in nodes
                ):
                    return True
    return False


def most_alone(objects, lands_on, name):
    """How many pods of one workload fit beside the DaemonSets."""
    room, demand = _free_room(objects, lands_on), next(_demand(item) for item in objects if key(item) == name)
    return sum(min(room[node][r] // amount for r, amount in demand.items() if amount) for node in lands_on[name])


def some_order_works(objects):
    """Whether the Deployments' pods can be placed one by one with all their required pod affinity and anti-affinity."""
    nodes = [labels_of(node) for node in of_kind(objects, "Node")]
    apps = of_kind(objects, "Deployment")
    namespaces = {
        item["metadata"]["name"]: {"kubernetes.io/metadata.name": item["metadata"]["name"], **labels_of(item)}
        for item in of_kind(objects, "Namespace")
    }

    def terms(app, kind):
        return template_of(apps[app])["spec"].get("affinity", {}).get(kind, {}).get(REQUIRED, [])

    def matches(term, owner, other):
        home = namespace_of(apps[other])
        if "namespaces" in term or "namespaceSelector" in term:
            in_scope = home in term.get("namespaces", []) or selects(term.get("namespaceSelector"), namespaces[home])
        else:
            in_scope = home == namespace_of(apps[owner])
        return in_scope and selects(term["labelSelector"], labels_of(template_of(apps[other])))

    def together(term, here, there):
        topology = term["topologyKey"]
        return topology in nodes[here] and nodes[here][topology] == nodes[there].get(topology)

    @cache
    def repels(app, here, other, there):
        return any(matches(term, app, other) and together(term, here, there) for term in terms(app, "podAntiAffinity"))

    def fits(app, node, placed):
        if not template_of(apps[app])["spec"].get("nodeSelector", {}).items() <= nodes[node].items():
            return False
        if any(repels(app, node, *pod) or repels(*pod, app, node) for pod in placed):
            return False
        # The scheduler counts only pods that match every one of the affinity terms.
        wishes = terms(app, "podAffinity")
        anchors = [there for other, there in placed if all(matches(term, app, other) for term in wishes)]
        return all(any(together(term, node, there) for there in anchors) for term in wishes)

    @cache
    def completes(placed):
        left = [app for app, item in enumerate(apps) if sum(pod[0] == app for pod in placed) < item["spec"]["replicas"]]
        moves = ((app, node) for app in left for node in range(len(nodes)) if fits(app, node, placed))
        return not left or any(completes(tuple(sorted((*placed, move)))) for move in moves)

    return completes(())


def _free_room(objects, lands_on):
    room = {node["metadata"]["name"]: _amounts(node["status"]["allocatable"]) for node in of_kind(objects, "Node")}
    for daemon in of_kind(objects, "DaemonSet"):
        for node in lands_on[key(daemon)]:
            room[node] = {resource: room[node][resource] - amount for resource, amount in _demand(daemon).items()}
    return room


def _demand(workload):
    (container,) = template_of(workload)["spec"]["containers"]
    return _amounts({"memory": "0", "pods": "1", **container["resources"]["requests"]})


def _amounts(quantities):
    digits = "0123456789"
    return {name: int(text.rstrip("mMGi")) * UNITS[text.lstrip(digits)] for name, text in quantities.items()}
