"""Applies objects to a real control plane, as they are written, and tells what became of their pods."""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from tests.conformance.control_plane import ControlPlane
from tests.conformance.manifests import (
    CORDON_TAINT,
    WORKLOAD_KINDS,
    condition,
    key,
    namespace_of,
    of_kind,
    owner_uid,
    pod_like,
)
from tests.conformance.observers.progress import is_running, is_unschedulable, wanted
from tests.conformance.observers.settling import Settler
from tests.conformance.observers.stand_ins import StandIns
from tests.conformance.observers.tap import PROBE, FilterTap

REVISION = "conformance.example.com/revision"


@dataclass(frozen=True)
class Fate:
    """What became of one workload."""

    wanted: int
    running: list  # the node of each running pod
    pending: int = 0
    preempted: int = 0  # so far
    outdated: int = 0  # pods from before the last `roll`
    refused: str = ""  # what admission says to its next pod
    why: str = ""  # what the scheduler says to a Pending one

    @property
    def is_whole(self):
        return len(self.running) == self.wanted and not self.pending and not self.outdated


class Probe(NamedTuple):
    """Where one more pod of a workload could land."""

    lands_on: list | None  # None if admission refuses the pod
    why: str  # what admission or the scheduler says


@contextmanager
def running_cluster(admission=(), **options):
    with FilterTap() as tap, ControlPlane(admission=admission, extender_port=tap.server_port, **options) as plane:
        yield Cluster(plane, tap)


class Cluster:
    """Every method returns with the cluster at rest. Workloads are named Kind/namespace/name."""

    def __init__(self, plane, tap):
        self.plane = plane
        self._client = plane.client
        self._tap = tap
        self._stand_ins = StandIns(plane)
        self._mirror = self._stand_ins.mirror
        self._settler = Settler(plane.client, self._stand_ins)
        self._serial = itertools.count(1)
        self._suffix = ""
        self._created = []
        self._workloads = {}
        self._refused_pods = {}

    def apply(self, objects, in_turn=False):
        """Replaces all that the cluster holds: `prepare`, then `deploy`."""
        self.prepare(objects)
        return self.deploy(objects, in_turn)

    def prepare(self, objects):
        """Empties the cluster, then creates the nodes, the policies and the DaemonSets. ApiError if one is invalid."""
        self._clear()
        self._set_namespaces(objects)
        for item in objects:
            if item["kind"] not in (*WORKLOAD_KINDS, "Namespace", "PersistentVolumeClaim"):
                self._create(item)
        self._settler.await_volumes()
        for item in of_kind(objects, "PersistentVolumeClaim"):
            self._create(item)
        self._settler.await_claims()
        self._settler.await_quotas()
        daemons = of_kind(objects, "DaemonSet")
        self._settler.await_nodes(self._nodes(), bool(daemons))
        for item in daemons:
            self._create_workload(item)
        return self.fates()

    def deploy(self, objects, in_turn=False):
        """Creates the other workloads: all at once, or each when the one before has come to rest."""
        for item in of_kind(objects, *WORKLOAD_KINDS):
            if item["kind"] != "DaemonSet":
                self._create_workload(item)
                if in_turn:
                    self._settler.settle()
        return self.fates()

    def undeploy(self):
        """Removes what `deploy` made."""
        for name, item in list(self._workloads.items()):
            if item["kind"] != "DaemonSet":
                self._stand_ins.remove(self._workloads.pop(name))
        for pod in self._mirror.objects("Pod"):
            if owner_uid(pod) is None:
                self._stand_ins.remove(pod)
        self._refused_pods.clear()
        # A controller counts the pods that it awaits by its object's name, so the next ones get new names.
        self._suffix = f"-again-{next(self._serial)}"
        self._settler.settle()
        self._settler.await_quotas()

    def probe(self, workloads):
        """The nodes that would take one more pod of each workload now; None where admission refuses the pod."""
        return {name: probe.lands_on for name, probe in self.probes(workloads).items()}

    def probes(self, workloads, **changes):
        """A Probe for each workload. `changes` replace fields of the pod's spec."""
        probes, pods = {}, {}
        for workload in workloads:
            pod = pod_like(workload)
            pod["spec"] |= changes
            pod["metadata"]["annotations"][PROBE] = ""
            if (reply := self._client.create(pod)).ok:
                pods[key(workload)] = self._mirror.catch_up(reply.body)
            else:
                probes[key(workload)] = Probe(None, reply.message)
        for name, pod in pods.items():
            self._mirror.wait(lambda pod=pod: is_unschedulable(self._mirror.latest(pod)), "a probe")
            why = _why([self._mirror.latest(pod)])
            self._stand_ins.remove(pod)
            probes[name] = Probe(self._tap.feasible.pop(pod["metadata"]["uid"], []), why)
        return probes

    def scale(self, workload, replicas):
        return self._change(workload, {"replicas": replicas})

    def roll(self, workload):
        """Starts an update that changes nothing the scheduler reads, as `kubectl rollout restart` does."""
        return self._change(workload, {"template": {"metadata": {"annotations": {REVISION: str(next(self._serial))}}}})

    def evictions(self):
        """For each workload that a drain would move: allowed, refused or overlap (several budgets). Evicts nothing."""
        progress = self._settler.settle()
        self._settler.await_budgets()
        answers = {}
        for name, workload in self._workloads.items():
            pod = next(filter(is_running, self._pods(progress, workload)), None)
            if pod and workload["kind"] != "DaemonSet":
                answers[name] = self._evict(pod, dry_run=True)
        return answers

    def disruptions_allowed(self):
        """What each budget's status said at the last `evictions`."""
        return {key(item): item["status"]["disruptionsAllowed"] for item in self._mirror.objects("PodDisruptionBudget")}

    def add_autoscaler(self, scaler):
        """Returns what its controller, which must be running, says of the target."""
        scaler = self._create(scaler)
        self._mirror.wait(lambda: condition(self._mirror.latest(scaler), "AbleToScale"), key(scaler))
        return condition(self._mirror.latest(scaler), "AbleToScale")["reason"]

    def drain(self, node):
        """Cordons and evicts as `kubectl drain` does, for as long as that helps. Returns the workloads left behind."""
        self.cordon(node)
        while True:
            progress = self._settler.settle()
            left = [
                (name, pod)
                for name, workload in self._workloads.items()
                for pod in self._pods(progress, workload)
                if pod["spec"].get("nodeName") == node and workload["kind"] != "DaemonSet"
            ]
            if left:
                self._settler.await_budgets()
            evicted = [pod for _, pod in left if self._evict(pod) == "allowed"]
            if not evicted:
                return sorted({name for name, _ in left})
            self._mirror.wait(lambda pods=evicted: not any(map(self._mirror.latest, pods)), "evicted pods to go")

    def cordon(self, node=None, unschedulable=True):
        """One node or all. Adds the taint, as the node-lifecycle controller would, for `nodeTaintsPolicy: Honor`."""
        for item in [self._node(node)] if node else self._nodes():
            taints = [taint for taint in item["spec"].get("taints", []) if taint["key"] != CORDON_TAINT["key"]]
            spec = {"unschedulable": unschedulable, "taints": [*taints, CORDON_TAINT] if unschedulable else taints}
            self._client.patch(item, {"spec": spec}).checked()
        self._settler.await_nodes(self._nodes(), daemons=False)
        return self.fates()

    def add_node(self, node):
        self._create(node)
        self._settler.await_nodes(self._nodes(), daemons=False)
        return self.fates()

    def delete_nodes(self, *names):
        """Loses nodes at once, with their pods: no budget is asked."""
        for name in names:
            node = self._node(name)
            self._created.remove(node)
            self._client.delete(node).checked()
        self._settler.await_nodes(self._nodes(), daemons=True)
        for pod in self._mirror.objects("Pod"):
            if pod["spec"].get("nodeName") in names:
                self._stand_ins.remove(pod)
        return self.fates()

    def fates(self):
        progress = self._settler.settle()
        fates = {name: Fate(1, [], refused=message) for name, message in self._refused_pods.items()}
        return fates | {name: self._fate(progress, workload) for name, workload in self._workloads.items()}

    def _fate(self, progress, workload):
        workload = self._mirror.latest(workload) or workload
        pods = self._pods(progress, workload)
        owners = {item["metadata"]["uid"] for item in (workload, *progress.owned_by(workload))}
        pending = [pod for pod in pods if not is_running(pod)]
        revision = _revision(workload["spec"].get("template", {}))
        return Fate(
            wanted=wanted(workload),
            running=sorted(pod["spec"]["nodeName"] for pod in pods if is_running(pod)),
            pending=len(pending),
            preempted=sum((owner_uid(pod) or uid) in owners for uid, pod in self._stand_ins.preempted.items()),
            outdated=sum(_revision(pod) != revision for pod in pods),
            refused=next((message for uid, message in self._settler.refused.items() if uid in owners), ""),
            why=_why(pending),
        )

    def _pods(self, progress, workload):
        if workload["kind"] == "Pod":  # by name: a Pending one has been made anew
            return [pod for pod in progress.pods if key(pod) == key(workload)]
        return progress.pods_of(workload)

    def _evict(self, pod, dry_run=False):
        reply = self._client.evict(pod, dry_run)
        if reply.status == 429:
            return "refused"
        if "more than one PodDisruptionBudget" in reply.message:
            return "overlap"
        reply.checked()
        return "allowed"

    def _change(self, workload, spec):
        self._mirror.catch_up(self._client.patch(self._workloads[workload], {"spec": spec}).checked())
        return self.fates()

    def _create(self, item):
        created = self._mirror.catch_up(self._client.create(item).checked())
        self._created.append(created)
        return created

    def _create_workload(self, item):
        renamed = {**item, "metadata": {**item["metadata"], "name": item["metadata"]["name"] + self._suffix}}
        if item["kind"] == "Pod" and not (reply := self._client.create(renamed, dry_run=True)).ok:
            self._refused_pods[key(item)] = reply.message
        else:
            self._workloads[key(item)] = self._create(renamed)

    def _clear(self):
        for item in reversed(self._created):
            self._stand_ins.remove(item)
        for item in self._mirror.objects():
            self._stand_ins.remove(item)
        for held in (self._created, self._workloads, self._refused_pods, self._stand_ins.preempted):
            held.clear()
        self._suffix = ""

    def _set_namespaces(self, objects):
        """Namespaces stay, since an empty one affects nothing; one that is used again is overwritten."""
        used = {namespace_of(item): {} for item in objects if self._client.is_namespaced(item)}
        used |= {item["metadata"]["name"]: item["metadata"] for item in of_kind(objects, "Namespace")}
        for name, metadata in used.items():
            namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {**metadata, "name": name}}
            reply = self._client.create(namespace)
            if reply.status == 409:
                reply = self._client.request("PUT", self._client.path(namespace), namespace)
            reply.checked()
            self._stand_ins.add_default_account(name)

    def _nodes(self):
        return of_kind(self._created, "Node")

    def _node(self, name):
        return {node["metadata"]["name"]: node for node in self._nodes()}[name]


def _revision(pod):
    return pod.get("metadata", {}).get("annotations", {}).get(REVISION)


def _why(pending):
    newest = max(pending, key=lambda pod: int(pod["metadata"]["resourceVersion"]), default={})
    return condition(newest, "PodScheduled").get("message", "").split(". ")[0]
