"""Stands in for the kubelets, the garbage collector and the service account controller."""

from tests.conformance.manifests import condition, owner_uid
from tests.conformance.observers.mirror import Mirror

# Ready since long ago, so that minReadySeconds costs no time.
READY = {"type": "Ready", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}


class StandIns:
    def __init__(self, plane):
        self._client = plane.client
        self._removed = set()
        self.preempted = {}  # pods, by uid
        self.mirror = Mirror(plane, self._react)
        self.mirror.start()

    def remove(self, item):
        """Deletes an object, and then whatever it owns."""
        self._delete(item)
        self.mirror.wait(lambda: self.mirror.latest(item) is None, f"a {item['kind']} to go")
        for child in self.mirror.children(item):
            self.remove(child)

    def add_default_account(self, namespace):
        metadata = {"name": "default", "namespace": namespace}
        self._client.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})  # it may be there

    def _delete(self, item):
        self._removed.add(item["metadata"]["uid"])
        if item["metadata"].get("finalizers"):
            self._client.patch(item, {"metadata": {"finalizers": None}})
        self._client.delete(item)

    def _react(self, item):
        if item["metadata"].get("deletionGracePeriodSeconds") == 0 and not item["metadata"].get("finalizers"):
            return  # as good as gone
        if owner_uid(item) in self._removed:  # made by a controller that had not yet seen the owner go
            self._delete(item)
            for child in self.mirror.children(item):
                self._delete(child)
        elif item["kind"] == "Pod" and item["spec"].get("nodeName"):
            self._be_the_kubelet(item)

    def _be_the_kubelet(self, pod):
        if condition(pod, "DisruptionTarget").get("reason") == "PreemptionByScheduler":
            self.preempted[pod["metadata"]["uid"]] = pod
        if "deletionTimestamp" in pod["metadata"]:
            self._client.delete(pod)
        elif pod["status"]["phase"] == "Pending":
            # On a conflict a newer event follows, and is answered in its turn.
            version = {"resourceVersion": pod["metadata"]["resourceVersion"]}
            status = {"phase": "Running", "conditions": [*pod["status"].get("conditions", []), READY]}
            self._client.patch(pod, {"metadata": version, "status": status}, "/status")
