"""Repositories to draw."""

import json

from podfit_rules.helpers.examples import LIMITS, capacity_type, documents, node, node_pool, workload

NODES = """\
apiVersion: v1
kind: Node
metadata:
  name: vault
  labels: {tier: vault}
spec:
  taints:
    - {key: pci, effect: NoSchedule}
status:
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  allocatable: {cpu: 3500m, memory: 14Gi, pods: "110"}
"""
_TOLERANT = "tolerations: [{operator: Exists}]"
_IN_VAULT = "nodeSelector: {tier: vault}"

SHOP = {
    ".podfit.yaml": "inventory: complete\nclusters: {prod: {paths: [prod]}, staging: {paths: [staging]}}\n",
    "prod/nodes.yaml": NODES,
    "prod/pools.yaml": documents(
        node_pool("cheap", spec="weight: 10", requirements=capacity_type("spot")),
        node_pool("steady", spec="weight: 50", requirements=capacity_type("on-demand")),
    ),
    "prod/checkout.yaml": workload("checkout", _IN_VAULT, LIMITS),
    "prod/apps.yaml": documents(
        workload("web", "", LIMITS, "replicas: 2"),
        workload("ledger", f"{_IN_VAULT}\n{_TOLERANT}", LIMITS, "replicas: 2", namespace="money"),
        workload("vague", f"nodeSelector: {{tier: '${{TIER}}'}}\n{_TOLERANT}", LIMITS),
        workload(
            "agent", _TOLERANT, "resources: {limits: {cpu: 250m, memory: 1Gi}}", kind="DaemonSet", namespace="ops"
        ),
    ),
    "staging/all.yaml": documents(node("solo"), workload("preview", "", LIMITS)),
}

HOSTILE = (
    "</script><img src=x onerror=alert(1)>",
    '"]; a -> b; c [label="',
    'x"):::pool --> end %% `**b**`',
    "\\N \\G \\\\ &lt; #35; {a|b} \\",
    "<!-- $style ${data} ##[error]",
    "direction TB",
    "two\nlines \x1b[31m \u202e",
)


def hostile_repository():
    """Each text is a workload's name and namespace, a pool's name, and a taint that keeps the workloads out."""
    objects = []
    for text in HOSTILE:
        pod = {"containers": [{"name": "c", "image": "c"}]}
        objects.append({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": text, "namespace": "n"}, "spec": pod})
        objects.append(
            {
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": {"name": text},
                "spec": {"taints": [{"key": "k", "effect": "NoSchedule"}]},
                "status": {"allocatable": {"cpu": "1", "memory": "1Gi", "pods": "9"}},
            }
        )
    return {"<b>all.yaml": "\n---\n".join(map(json.dumps, objects))}


def large(workloads, pools):
    """Workload N selects pool N modulo `pools`."""
    apps = (
        workload(f"app-{number:04}", f"nodeSelector: {{tier: t{number % pools}}}", LIMITS, namespace=f"n{number % 7}")
        for number in range(workloads)
    )
    nodes = (node(f"pool-{number:02}", f"tier: t{number}", cpu="64", memory="64Gi") for number in range(pools))
    return {"apps.yaml": "---\n".join(apps), "nodes.yaml": "---\n".join(nodes)}
