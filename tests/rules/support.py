"""Small repositories, and what one rule says of them."""

from podfit_rules.helpers.examples import documents, node, workload
from tests.support.analysis import pointed_at, results_of

ZONE = "topology.kubernetes.io/zone"
RECREATE = "strategy: {type: Recreate}"
COMPLETE, PARTIAL = "inventory: complete", "inventory: partial"
TAINTED = "taints: [{key: dedicated, value: batch, effect: NoSchedule}]"


def found(rule, *objects, config=""):
    return results_of(documents(*objects, config=config), rule)


def one(rule, *objects, config=""):
    results = found(rule, *objects, config=config)
    assert len(results) == 1, [result.finding.message for result in results]
    return results[0]


def says(result, severity, at, *words):
    """`at` is part of the text that it points at; the words are in its message."""
    assert str(result.severity) == severity, result.finding.message
    assert at in pointed_at(result.place)
    for word in words:
        assert word in result.finding.message
    return result


def related(result):
    return [pointed_at(place) for place in result.related]


def evidence(result):
    return "\n".join(result.finding.evidence)


def nodes(count, labels="", spec="", **size):
    return [node(f"node-{number}", labels, spec, **size) for number in range(1, count + 1)]


def pools(*entries):
    """Configuration, from the inside of each pool's flow mapping."""
    return "pools:\n" + "".join(f"  - {{{entry}}}\n" for entry in entries)


def requests(amounts):
    return f"resources: {{requests: {{{amounts}}}}}"


def term(key, operator="In", values=""):
    return f"{{key: {key}, operator: {operator}" + (f", values: [{values}]}}" if values else "}")


def required(*branches):
    terms = "".join(f"\n        - matchExpressions: [{branch}]" for branch in branches)
    head = "affinity:\n  nodeAffinity:\n    requiredDuringSchedulingIgnoredDuringExecution:\n"
    return f"{head}      nodeSelectorTerms:{terms}\n"


def preferred(expressions):
    return (
        "affinity:\n  nodeAffinity:\n    preferredDuringSchedulingIgnoredDuringExecution:\n"
        f"      - {{weight: 50, preference: {{matchExpressions: [{expressions}]}}}}\n"
    )


def spread(app, key):
    return (
        f"topologySpreadConstraints: [{{maxSkew: 1, topologyKey: {key}, whenUnsatisfiable: DoNotSchedule, "
        f"labelSelector: {{matchLabels: {{app: {app}}}}}}}]\n"
    )


def daemon(name, pod="", container="", spec=""):
    return workload(name, pod, container, spec, kind="DaemonSet")


def job(name, pod="", container="", spec="", app=""):
    text = workload(name, f"restartPolicy: Never\n{pod}", container, spec, kind="Job").replace("apps/v1", "batch/v1")
    text = text.replace(f"  selector: {{matchLabels: {{app: {name}}}}}\n", "")
    return text.replace(f"{{app: {name}}}", f"{{app: {app or name}}}")


def manifest(api_version, kind, name, body, namespace="shop"):
    place = f", namespace: {namespace}" if namespace else ""
    return f"apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}{place}}}\n{body}\n"


def bare_pod(name):
    text = manifest("v1", "Pod", name, "spec: {containers: [{name: main, image: main:1}]}")
    return text.replace("shop}", f"shop, labels: {{app: {name}}}}}")


def autoscaler(name, least, most):
    target = f"scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {name}}}"
    body = f"spec:\n  {target}\n  minReplicas: {least}\n  maxReplicas: {most}"
    return manifest("autoscaling/v2", "HorizontalPodAutoscaler", name, body)


def namespace(annotation):
    return f"apiVersion: v1\nkind: Namespace\nmetadata:\n  name: shop\n  annotations:\n    {annotation}\n"


def limit_range(entry):
    return manifest("v1", "LimitRange", "limits", f"spec: {{limits: [{{type: Container, {entry}}}]}}")


def quota(hard, more=""):
    return manifest("v1", "ResourceQuota", "compute", f"spec:\n  hard: {{{hard}}}\n  {more}")


def claim(mode="ReadWriteOnce", more=""):
    body = f"spec:\n  accessModes: [{mode}]\n  resources: {{requests: {{storage: 1Gi}}}}\n  {more}"
    return manifest("v1", "PersistentVolumeClaim", "data", body)


MOUNTS = "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]\n"


def eksctl(group):
    return (
        "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: shop, region: eu-west-1}\n"
        f"managedNodeGroups:\n  - {{{group}}}\n"
    )
