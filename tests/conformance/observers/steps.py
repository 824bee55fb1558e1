"""Takes a case's steps on a cluster, and notes what Kubernetes did at each."""

from collections import Counter
from dataclasses import asdict, replace

from tests.conformance.manifests import WORKLOAD_KINDS, of_kind


def observe(cluster, case):
    fates = cluster.prepare(case.objects)
    seen, drained = [], []
    for step in case.steps:
        match step["do"]:
            case "probe":
                others = [item for item in of_kind(case.objects, *WORKLOAD_KINDS) if item["kind"] != "DaemonSet"]
                daemons = {name: fate.running for name, fate in fates.items()}
                result = {"lands_on": cluster.probe(others) | daemons}
            case "deploy":
                fates = cluster.deploy(case.objects, step.get("in_turn", False))
                result = _noted(fates)
            case "scale":
                fates = cluster.scale(step["workload"], step["replicas"])
                result = _noted(fates)
            case "roll":
                if not all(fate.is_whole for fate in fates.values()):
                    break
                fates = cluster.roll(step["workload"])
                result = _noted(fates)
            case "evict":
                result = {"evictions": cluster.evictions()}
            case "drain":  # the busiest node that has not had its turn; the last one drained is back in service
                if drained:
                    fates = cluster.cordon(drained[-1], False)
                node = _busiest(fates, drained)
                if node is None:
                    break
                drained.append(node)
                result = {"node": node, "left": cluster.drain(node), "evictions": cluster.evictions()}
                fates = cluster.fates()
                result |= _noted(fates)
            case unknown:
                raise ValueError(f"no such step: {unknown}")
        seen.append(result)
    return replace(case, seen=seen, kubernetes=cluster.plane.version)


def _noted(fates):
    def said(fate):
        return {name: value for name, value in asdict(fate).items() if value or name in ("wanted", "running")}

    return {"fates": {name: said(fate) for name, fate in fates.items()}}


def _busiest(fates, passed):
    movable = (fate for name, fate in fates.items() if not name.startswith("DaemonSet/"))
    pods = Counter(node for fate in movable for node in fate.running if node not in passed)
    return max(sorted(pods), key=pods.get, default=None)
