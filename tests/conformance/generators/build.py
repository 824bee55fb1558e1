"""Builds valid objects, and draws the random choices that families share."""

import random

from tests.conformance.manifests import CORDON_TAINT

HOST = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


class Dice(random.Random):
    """The same case id always gives the same case."""

    def __init__(self, case_id):
        super().__init__(case_id)
        # Names that no other case uses, so that nothing a server has cached can be mistaken for this case's.
        self.namespace = case_id

    def chance(self, share):
        return self.random() < share

    def some(self, options, least, most):
        options = list(options)
        return self.sample(options, self.randint(least, min(most, len(options))))

    def maybe(self, share, *options):
        return self.choice(options) if self.chance(share) else None


def given(**fields):
    return {name: value for name, value in fields.items() if value is not None}


def manifest(api_version, kind, name, namespace=None, labels=None, annotations=None, **body):
    metadata = given(name=name, namespace=namespace, labels=labels, annotations=annotations)
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **given(**body)}


def node(number, labels=None, taints=None, cordoned=False, **allocatable):
    name = f"node-{number}"
    room = {"cpu": "4", "memory": "8Gi", "pods": "110", **allocatable}
    if cordoned and number % 2:  # a live cluster adds the taint; a hand-written Node may lack it
        taints = [*(taints or []), CORDON_TAINT]
    spec = given(taints=taints or None, unschedulable=cordoned or None)
    status = {"capacity": room, "allocatable": room}
    return manifest("v1", "Node", name, labels={HOST: name, **(labels or {})}, spec=spec, status=status)


def container(name="app", requests=None, limits=None, **fields):
    resources = given(requests=requests or None, limits=limits or None)
    return {"name": name, "image": "app:1", **given(resources=resources or None, **fields)}


def pod_spec(cpu="100m", memory=None, host_port=None, **fields):
    ports = [{"containerPort": 8080, "hostPort": host_port}] if host_port else None
    return {"containers": [container(requests=given(cpu=cpu, memory=memory), ports=ports)], **given(**fields)}


def workload(kind, name, namespace, pod, replicas=None, labels=None, **fields):
    labels = {"app": name, **(labels or {})}
    if kind == "Pod":
        return manifest("v1", "Pod", name, namespace, labels, spec=pod)
    template = {"metadata": {"labels": labels}, "spec": pod}
    if kind == "Job":
        template["spec"] = {**pod, "restartPolicy": "Never"}
        spec = given(parallelism=replicas, completions=replicas, template=template)
        return manifest("batch/v1", "Job", name, namespace, spec=spec)
    if kind == "StatefulSet":
        fields["serviceName"] = name
    spec = given(replicas=None if kind == "DaemonSet" else replicas, selector=app(name), template=template, **fields)
    return manifest("apps/v1", kind, name, namespace, spec=spec)


def app(name):
    return {"matchLabels": {"app": name}}


def expression(key, operator, *values):
    return given(key=key, operator=operator, values=list(values) or None)


def node_affinity(*terms):
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": list(terms)}}}


def pod_term(name, topology, **fields):
    return {"labelSelector": app(name), "topologyKey": topology, **fields}


def budget(name, namespace, selector, **limit):
    return manifest("policy/v1", "PodDisruptionBudget", name, namespace, spec={"selector": selector, **limit})


def rolling(**limits):
    return {"type": "RollingUpdate", "rollingUpdate": given(**limits)}


def steps(*names):
    return [{"do": name} for name in names]
