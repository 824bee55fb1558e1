"""Defined pools, to go with the conformance suite's Nodes and workloads."""

from tests.conformance.generators.build import ZONE, expression, given, manifest, workload
from tests.support.analysis import graph_of

REGION = "eu-west-1"


def zones(letters):
    return [REGION + letter for letter in letters]


def group(name, letters, least, most, machine="m5.xlarge", **fields):
    sizes = {"minSize": least, "maxSize": most}
    return {"name": name, "instanceType": machine, "availabilityZones": zones(letters), **sizes, **fields}


def eksctl(*groups):
    config = {"apiVersion": "eksctl.io/v1alpha5", "kind": "ClusterConfig", "metadata": {"name": "c", "region": REGION}}
    return {**config, "managedNodeGroups": list(groups)}


def node_pool(name, letters, machines, capacity_types=("on-demand",), **limits):
    requirements = [
        expression(ZONE, "In", *zones(letters)),
        expression("node.kubernetes.io/instance-type", "In", *machines),
        expression("karpenter.sh/capacity-type", "In", *capacity_types),
    ]
    node_class = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
    template = {"spec": {"nodeClassRef": node_class, "requirements": requirements}}
    return manifest("karpenter.sh/v1", "NodePool", name, spec=given(template=template, limits=limits or None))


def spread(key, skew=1, name="web", **fields):
    selector = {"matchLabels": {"app": name}}
    return {
        "topologyKey": key,
        "maxSkew": skew,
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": selector,
    } | fields


def web(pod, replicas=1, name="web", **fields):
    return workload("Deployment", name, "shop", pod, replicas, **fields)


def analysed(*objects):
    """The graph, and its last workload."""
    graph = graph_of({"objects.yaml": list(objects)})
    assert not graph.cluster.invalid, graph.cluster.invalid
    return graph, graph.workloads[-1]
