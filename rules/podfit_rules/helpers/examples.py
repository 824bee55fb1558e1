"""Builds the rules' examples, so that each rule states only what is particular to it."""

from textwrap import dedent, indent


def _nested(text: str, depth: int) -> str:
    return indent(dedent(text).strip("\n") + "\n", " " * depth) if text else ""


def node(name: str, labels: str = "", spec: str = "", cpu: str = "4", memory: str = "16Gi") -> str:
    """`labels` is the inside of a flow mapping."""
    return (
        f"apiVersion: v1\nkind: Node\nmetadata:\n  name: {name}\n"
        f"  labels: {{{', '.join(filter(None, (f'kubernetes.io/hostname: {name}', labels)))}}}\n"
        + (f"spec:\n{_nested(spec, 2)}" if spec else "")
        + f'status:\n  allocatable: {{cpu: "{cpu}", memory: {memory}, pods: "110"}}\n'
    )


def workload(
    name: str, pod: str = "", container: str = "", spec: str = "", kind: str = "Deployment", namespace: str = "shop"
) -> str:
    """`pod`, `container` and `spec` are more lines for the pod's spec, its container and the workload's spec."""
    return (
        f"apiVersion: apps/v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: {namespace}}}\n"
        f"spec:\n{_nested(spec, 2)}  selector: {{matchLabels: {{app: {name}}}}}\n"
        f"  template:\n    metadata: {{labels: {{app: {name}}}}}\n    spec:\n{_nested(pod, 6)}"
        f"      containers:\n        - name: {name}\n          image: {name}:1\n{_nested(container, 10)}"
    )


def budget(name: str, amount: str, app: str = "") -> str:
    return (
        f"apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {{name: {name}, namespace: shop}}\n"
        f"spec:\n  {amount}\n  selector: {{matchLabels: {{app: {app or name}}}}}\n"
    )


def node_pool(name: str, template: str = "", spec: str = "", requirements: str = "") -> str:
    """A Karpenter pool. `template` and `spec` are more lines; `requirements` is the inside of a flow list."""
    return (
        f"apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {{name: {name}}}\nspec:\n{_nested(spec, 2)}"
        "  template:\n    spec:\n      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}\n"
        f"      requirements: [{requirements}]\n{_nested(template, 6)}"
    )


def capacity_type(values: str) -> str:
    return f"{{key: karpenter.sh/capacity-type, operator: In, values: [{values}]}}"


def priority_class(name: str, value: int) -> str:
    return f"apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {{name: {name}}}\nvalue: {value}\n"


def annotated(manifest: str, annotation: str) -> str:
    return manifest.replace("namespace: shop}", f"namespace: shop, annotations: {{{annotation}}}}}", 1)


def apart(app: str, kind: str = "podAntiAffinity", key: str = "kubernetes.io/hostname") -> str:
    """Lines for a pod's spec: required anti-affinity to an app, or with `kind` affinity."""
    return (
        f"affinity:\n  {kind}:\n    requiredDuringSchedulingIgnoredDuringExecution:\n"
        f"      - {{topologyKey: {key}, labelSelector: {{matchLabels: {{app: {app}}}}}}}\n"
    )


def documents(*texts: str, config: str = "") -> str:
    """With `config`, a `.podfit.yaml` comes last."""
    manifests = "---\n".join(_nested(text, 0) for text in texts)
    return manifests + (f"# file: .podfit.yaml\n{_nested(config, 0)}" if config else "")


LIMITS = "resources: {limits: {cpu: 500m, memory: 256Mi}}"
