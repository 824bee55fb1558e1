"""Waits until a cluster is at rest. No step takes silence for an answer, so a slow machine changes no result."""

import itertools
import time

from tests.conformance.generators.build import manifest
from tests.conformance.manifests import condition, key, owner_uid, pod_like
from tests.conformance.observers.mirror import PATIENCE_SECONDS, WATCHED
from tests.conformance.observers.progress import Progress, is_observed, is_running, is_unschedulable

MARK = "conformance.example.com/mark"
OWN_NAMESPACE = "conformance-marks"


class Settler:
    def __init__(self, client, stand_ins):
        self._client = client
        self._stand_ins = stand_ins
        self._mirror = stand_ins.mirror
        self._serial = itertools.count(100)
        self.refused = {}  # by controller uid: what admission says to its next pod
        client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": OWN_NAMESPACE}}).checked()
        stand_ins.add_default_account(OWN_NAMESPACE)

    def settle(self):
        """Returns once no controller has a step left, and the scheduler has refused a new copy of each Pending pod."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        retried_beside = None
        while True:
            if time.monotonic() > deadline:
                moving = {key(item): item.get("status") for item in self.look().moving(self.refused)}
                raise TimeoutError(f"never at rest: {moving}")
            if not self._mirror.within(0.1, lambda: not self.look().moving(self.refused)):
                self._ask_admission(self.look())
                continue
            progress = self.look()
            if progress.moving(self.refused) or not self._controllers_are_done(progress):
                continue
            running = {pod["metadata"]["uid"] for pod in progress.pods if is_running(pod)}
            pending = [pod for pod in progress.pods if is_unschedulable(pod)]
            if not pending or running == retried_beside:
                return progress
            retried_beside = running
            self._replace(pending)

    def look(self):
        return Progress(self._mirror.objects())

    def await_nodes(self, nodes, daemons):
        """Returns once the scheduler, and the DaemonSet controller if asked, have seen every change to the nodes.

        Node events arrive in order. So one node gets a fresh label, and a pod that selects it and can never fit is
        refused for its size, and not for the label, only by a scheduler that has seen all that came before.
        """
        mark = {MARK: str(next(self._serial))}
        if nodes:
            self._client.patch(nodes[0], {"metadata": {"labels": mark}}).checked()
        container = {"name": "mark", "image": "mark", "resources": {"limits": {MARK: "1"}}}
        spec = {"nodeSelector": mark, "tolerations": [{"operator": "Exists"}], "containers": [container]}
        metadata = {"name": f"mark-{mark[MARK]}", "namespace": OWN_NAMESPACE, "labels": mark}
        marker = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
        if daemons and nodes:
            spec = {"selector": {"matchLabels": mark}, "template": {"metadata": {"labels": mark}, "spec": spec}}
            marker = {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": metadata, "spec": spec}
        marker = self._mirror.catch_up(self._client.create(marker).checked())
        expected = f"Insufficient {MARK}" if nodes else "no nodes available"

        def is_refused_for_its_size():
            pods = self.look().pods_of(self._mirror.latest(marker))
            return any(expected in condition(pod, "PodScheduled").get("message", "") for pod in pods)

        self._mirror.wait(is_refused_for_its_size, "the scheduler to see the nodes")
        self._stand_ins.remove(marker)

    def await_volumes(self):
        """Only a volume that the controller has marked as available can be bound."""
        self._mirror.wait(
            lambda: all(item["status"]["phase"] != "Pending" for item in self._mirror.objects("PersistentVolume")),
            "the volumes",
        )

    def await_claims(self):
        """The controller takes claims in order, so it has tried them all once it has bound one more."""
        if not self._mirror.objects("PersistentVolumeClaim"):
            return
        name, size = f"mark-{next(self._serial)}", {"storage": "1"}
        shared = {"accessModes": ["ReadWriteOnce"], "storageClassName": name}
        volume = manifest("v1", "PersistentVolume", name, spec={**shared, "capacity": size, "hostPath": {"path": "/"}})
        spec = {**shared, "volumeName": name, "resources": {"requests": size}}
        volume = self._mirror.catch_up(self._client.create(volume).checked())
        self.await_volumes()
        claim = manifest("v1", "PersistentVolumeClaim", name, OWN_NAMESPACE, spec=spec)
        claim = self._mirror.catch_up(self._client.create(claim).checked())
        self._mirror.wait(lambda: self._mirror.latest(claim)["status"]["phase"] == "Bound", "the claims")
        self._stand_ins.remove(claim)
        self._stand_ins.remove(volume)
        self._mirror.wait(self._bindings_are_whole, "the bindings")

    def _bindings_are_whole(self):
        """The controller writes the volume, then the claim. If the second write conflicts, it waits for a resync."""
        volumes = self._mirror.objects("PersistentVolume")
        taken = {item["spec"]["claimRef"].get("uid") for item in volumes if item["status"]["phase"] == "Bound"}
        claims = self._mirror.objects("PersistentVolumeClaim")
        return all(item["status"]["phase"] == "Bound" for item in claims if item["metadata"]["uid"] in taken)

    def await_budgets(self):
        """Wipes each budget's status and waits for the controller to work it out afresh."""
        wipe = {"status": {"conditions": None, "disruptedPods": None}}
        for budget in self._mirror.objects("PodDisruptionBudget"):
            self._mirror.catch_up(self._client.patch(budget, wipe, "/status").checked())
            self._mirror.wait(lambda b=budget: condition(self._mirror.latest(b), "DisruptionAllowed"), key(budget))

    def await_quotas(self):
        """Changes a limit that no case uses, which makes the controller count everything afresh."""
        for quota in self._mirror.objects("ResourceQuota"):
            change = {"spec": {"hard": {"count/podtemplates": str(next(self._serial))}}}
            hard = self._client.patch(quota, change).checked()["spec"]["hard"]
            self._mirror.wait(lambda q=quota, h=hard: self._mirror.latest(q)["status"].get("hard") == h, key(quota))

    def _controllers_are_done(self, progress):
        """Has each unfinished controller sync once more, and says whether that changed nothing."""
        unfinished = progress.may_act()
        for item in unfinished:
            change = {"spec": {"revisionHistoryLimit": next(self._serial)}}
            self._mirror.catch_up(self._client.patch(item, change).checked())
        self._mirror.wait(lambda: all(is_observed(self._mirror.latest(item)) for item in unfinished), "a sync")
        if progress.lacking_pods():
            self.await_quotas()
        if not self._ask_admission(progress):
            return False
        listed = [item for kind in ("ReplicaSet", "Pod") for item in self._client.list(WATCHED[kind], kind)]
        return _outline(listed) == _outline([*progress.controllers, *progress.pods])

    def _ask_admission(self, progress):
        """Notes which controllers' next pods are refused, and says whether all are."""
        before, lacking = self.refused, progress.lacking_pods()
        self.refused = {}
        for item in lacking:
            reply = self._client.create(pod_like(item), dry_run=True)
            if not reply.ok:
                self.refused[item["metadata"]["uid"]] = reply.message
            elif item["metadata"]["uid"] in before:  # it may be deep in its backoff, which any change ends
                self._client.patch(item, {"metadata": {"annotations": {MARK: str(next(self._serial))}}})
        return len(self.refused) == len(lacking)

    def _replace(self, pending):
        replica_sets = {item["metadata"]["uid"] for item in self._mirror.objects("ReplicaSet")}
        # The pods of one ReplicaSet are alike, so one speaks for all.
        alike = {owner_uid(p) if owner_uid(p) in replica_sets else p["metadata"]["uid"]: p for p in pending}
        for pod in alike.values():
            self._stand_ins.remove(pod)
            if owner_uid(pod) is None:
                again = pod_like(pod)
                again["metadata"]["name"] = pod["metadata"]["name"]
                self._mirror.catch_up(self._client.create(again).checked())


def _outline(objects):
    return {
        item["metadata"]["uid"]: (item["metadata"].get("generation"), item["spec"].get("nodeName"))
        for item in objects
        if item["kind"] in ("ReplicaSet", "Pod")
    }
