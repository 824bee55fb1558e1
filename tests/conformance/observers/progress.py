"""Reads from the objects alone whether the scheduler and each controller have caught up."""

from tests.conformance.manifests import condition, owner_uid

CONTROLLER_KINDS = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job")


def is_running(pod):
    return pod["status"]["phase"] == "Running"


def is_unschedulable(pod):
    refused = condition(pod, "PodScheduled").get("reason") == "Unschedulable"
    return refused and not pod["spec"].get("nodeName") and not pod["status"].get("nominatedNodeName")


def is_still(pod):
    if "deletionTimestamp" in pod["metadata"]:
        return False
    if pod["spec"].get("nodeName"):
        return is_running(pod)
    never_tried = pod["spec"].get("schedulingGates") or pod["spec"]["schedulerName"] != "default-scheduler"
    return bool(never_tried) or is_unschedulable(pod)


def is_observed(item):
    return item.get("status", {}).get("observedGeneration") == item["metadata"]["generation"]


def wanted(workload):
    spec = workload["spec"]
    match workload["kind"]:
        case "Pod":
            return 1
        case "DaemonSet":
            return workload["status"]["desiredNumberScheduled"]
        case "Job":
            return 0 if spec["suspend"] else min(spec["parallelism"], spec.get("completions", spec["parallelism"]))
    return spec["replicas"]


class Progress:
    """One look at the mirror."""

    def __init__(self, objects):
        self.pods = [item for item in objects if item["kind"] == "Pod"]
        self.controllers = [item for item in objects if item["kind"] in CONTROLLER_KINDS]
        self._owned = {}
        for item in (*self.pods, *self.controllers):
            self._owned.setdefault(owner_uid(item), []).append(item)

    def owned_by(self, owner):
        return self._owned.get(owner["metadata"]["uid"], [])

    def pods_of(self, item):
        return [item] if item["kind"] == "Pod" else [p for child in self.owned_by(item) for p in self.pods_of(child)]

    def moving(self, refused):
        """What is still on the move, given the uids of the controllers whose next pod admission refuses."""
        known = {None, *(item["metadata"]["uid"] for item in self.controllers)}
        return [
            *(pod for pod in self.pods if not is_still(pod) or owner_uid(pod) not in known),
            *(item for item in self.controllers if not self._has_seen_its_pods(item)),
            *(item for item in self.lacking_pods() if item["metadata"]["uid"] not in refused),
        ]

    def lacking_pods(self):
        """The controllers that are due to create a pod."""
        return [item for item in self.controllers if self._lacks_pods(item)]

    def may_act(self):
        """The controllers that might take another step, although their status is current."""
        return [item for item in self.controllers if self._may_act(item)]

    def _has_seen_its_pods(self, item):
        if item["kind"] == "Job":
            return True
        pods, status = self.pods_of(item), item.get("status", {})
        running = [pod for pod in pods if is_running(pod)]
        if item["kind"] == "DaemonSet":
            nodes = {pod["spec"]["nodeName"] for pod in running}
            return is_observed(item) and status["numberReady"] == len(nodes)
        if item["kind"] == "ReplicaSet" and len(pods) > wanted(item):
            return False
        counts = status.get("replicas", 0), status.get("availableReplicas", 0)
        return is_observed(item) and counts == (len(pods), len(running))

    def _lacks_pods(self, item):
        pods = self.pods_of(item)
        if item["kind"] == "StatefulSet" and item["spec"]["podManagementPolicy"] == "OrderedReady":
            return len(pods) < wanted(item) and all(map(is_running, pods))
        return item["kind"] != "Deployment" and len(pods) < wanted(item)

    def _may_act(self, item):
        if item["kind"] in ("Deployment", "StatefulSet"):
            status = item["status"]
            return any(status.get(n, 0) != wanted(item) for n in ("replicas", "updatedReplicas", "availableReplicas"))
        return item["kind"] == "DaemonSet"  # its status says nothing of the nodes that it has yet to look at
