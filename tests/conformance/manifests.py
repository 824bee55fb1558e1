"""Questions about Kubernetes objects held as dictionaries."""

import copy

WORKLOAD_KINDS = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "Pod")
CORDON_TAINT = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}


def key(item):
    """Kind/namespace/name."""
    return f"{item['kind']}/{namespace_of(item)}/{item['metadata']['name']}"


def namespace_of(item):
    return item["metadata"].get("namespace") or "default"


def of_kind(objects, *kinds):
    return [item for item in objects if item["kind"] in kinds]


def replicated(objects):
    """The workloads other than DaemonSets."""
    return [item for item in of_kind(objects, *WORKLOAD_KINDS) if item["kind"] != "DaemonSet"]


def template_of(workload):
    return workload if workload["kind"] == "Pod" else workload["spec"]["template"]


def labels_of(item):
    return item.get("metadata", {}).get("labels", {})


def owner_uid(item):
    owners = item["metadata"].get("ownerReferences", [])
    return next((owner["uid"] for owner in owners if owner.get("controller")), None)


def condition(item, name):
    return next((entry for entry in item.get("status", {}).get("conditions") or [] if entry["type"] == name), {})


def pod_like(workload):
    """A bare pod, as the workload's controller would make its first."""
    name, template = workload["metadata"]["name"], template_of(workload)
    spec = copy.deepcopy(template["spec"])
    for claim in workload["spec"].get("volumeClaimTemplates", []):
        volume = claim["metadata"]["name"]
        source = {"claimName": f"{volume}-{name}-0"}
        spec.setdefault("volumes", []).append({"name": volume, "persistentVolumeClaim": source})
    metadata = {"generateName": f"{name}-", "namespace": namespace_of(workload), "labels": labels_of(template)}
    metadata["annotations"] = dict(template.get("metadata", {}).get("annotations", {}))
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def selects(selector, labels):
    if selector is None:
        return False
    if not selector.get("matchLabels", {}).items() <= labels.items():
        return False
    return all(_holds(expression, labels) for expression in selector.get("matchExpressions", []))


def _holds(expression, labels):
    operator, name = expression["operator"], expression["key"]
    found = labels.get(name) in expression["values"] if operator in ("In", "NotIn") else name in labels
    return found == (operator in ("In", "Exists"))
