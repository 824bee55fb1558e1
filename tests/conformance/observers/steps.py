"""Takes a case's steps on a cluster, and notes what Kubernetes did at each."""

from collections import Counter
from dataclasses import asdict, replace

from tests.conformance.manifests import key, of_kind, replicated


def observe(cluster, case):
    steps = _Steps(cluster, case.objects)
    seen = [getattr(steps, step["do"])(**{k: v for k, v in step.items() if k != "do"}) for step in case.steps]
    return replace(case, seen=seen, kubernetes=cluster.plane.version)


class _Steps:
    """Each public method is a step, and returns what it saw."""

    def __init__(self, cluster, objects):
        self._cluster, self._objects = cluster, objects
        self._apps = replicated(objects)
        self._fates = cluster.prepare(objects)
        self._deployed = {}  # the fates after `deploy`
        self._disturbed = False  # since then
        self._drained = []

    def probe(self):
        """A pod that lands nowhere is tried again with every taint tolerated, which tells taints from labels."""
        probes = self._cluster.probes(self._apps)
        stranded = [item for item in self._apps if probes[key(item)].lands_on == []]
        tolerating = self._cluster.probes(stranded, tolerations=[{"operator": "Exists"}])
        if len(self._apps) > 1:
            self._apps = [item for item in self._apps if probes[key(item)].lands_on]
        daemons = {name: fate.running for name, fate in self._fates.items()}
        return {
            "lands_on": {name: probe.lands_on for name, probe in probes.items()} | daemons,
            "why": {name: probe.why for name, probe in probes.items() if not probe.lands_on},
            "why_tolerating": {name: probe.why for name, probe in tolerating.items() if probe.lands_on is not None},
        }

    def deploy(self, in_turn=False):
        self._deployed = self._fates = self._cluster.deploy(self._apps, in_turn)
        return {"fates": _noted(self._fates)}

    def scale(self, workload, replicas):
        self._disturbed = True
        return {"fates": _noted(self._cluster.scale(workload, replicas))}

    def evict(self):
        return {"evictions": self._cluster.evictions(), "allowed": self._cluster.disruptions_allowed()}

    def drain(self):
        """The busiest node that has not had its turn. The last one drained is back in service."""
        self._uncordon()
        movable = (fate for name, fate in self._fates.items() if not name.startswith("DaemonSet/"))
        pods = Counter(node for fate in movable for node in fate.running if node not in self._drained)
        if not pods:
            return {}
        self._drained.append(node := max(sorted(pods), key=pods.get))
        self._disturbed = True
        seen = {"node": node, "left": self._cluster.drain(node), "evictions": self._cluster.evictions()}
        self._fates = self._cluster.fates()
        return seen | {"fates": _noted(self._fates)}

    def roll(self):
        """Updates each workload in turn: beside the others where they all run, and failing that alone."""
        self._uncordon()
        seen = {"together": {}, "alone": {}}
        for item in self._updatable():
            if _all_run(self._deployed) and (not self._disturbed or _all_run(self._redeploy(self._apps))):
                company = "together"
            elif len(self._apps) > 1 and self._redeploy([item])[key(item)].is_whole:
                company = "alone"
            else:
                continue
            fates = self._cluster.roll(key(item))
            self._disturbed = company == "alone" or not _all_run(fates)
            seen[company] |= _noted({key(item): fates[key(item)]})
        return seen

    def alone(self):
        """Deploys by itself each workload that fell short beside the others."""
        short = [item for item in self._apps if len(self._apps) > 1 and not self._deployed[key(item)].is_whole]
        return {"fates": _noted({key(item): self._redeploy([item])[key(item)] for item in short})}

    def cordon(self):
        """Where each pod still lands when every node is cordoned."""
        self._cluster.undeploy()
        self._cluster.cordon()
        return self._cluster.probe(of_kind(self._apps, "Deployment", "StatefulSet"))

    def _updatable(self):
        """Those whose update needs room, and any workload that has the case to itself."""
        if len(self._apps) < 2 and self._apps == replicated(self._objects):
            return of_kind(self._apps or self._objects, "Deployment", "StatefulSet", "DaemonSet")
        deployments = of_kind(self._apps, "Deployment")
        return [item for item in deployments if item["spec"].get("strategy", {}).get("type") != "Recreate"]

    def _redeploy(self, apps):
        self._disturbed = True
        self._cluster.undeploy()
        return self._cluster.deploy(apps)

    def _uncordon(self):
        if self._drained:
            self._fates = self._cluster.cordon(self._drained[-1], False)


def _all_run(fates):
    return all(fate.is_whole for fate in fates.values())


def _noted(fates):
    def said(fate):
        return {name: value for name, value in asdict(fate).items() if value or name in ("wanted", "running")}

    return {name: said(fate) for name, fate in fates.items()}
