"""What a text looks like before it is parsed, or when it cannot be."""

import re

# A pattern that starts with a literal is searched for many times faster than one that starts with a condition.
_VERSION_KEY = re.compile(r"""apiVersion["']?\s*+:(?!\s*+\{\s*+")""")
_KIND = re.compile(r"""kind(?<![\w.-]kind)["']?[ \t]*:[ \t]*["']?([A-Z]\w*)""")
_TOP_KIND = re.compile(r"""^kind:[ \t]*["']?(\w+)""", re.MULTILINE)
_TOP_VERSION = re.compile(r"""^(?:["']?apiVersion|[{\[])""", re.MULTILINE)
_TEMPLATE = re.compile(r"\{\{|\{%|<%|%\{|([%@])[A-Z][A-Z0-9_]*\1|^[ \t]*#@|^[ \t]*\$[{(]?\w+[})]?[ \t]*$", re.MULTILINE)
_POOL_GROUP = re.compile(
    r"karpenter\.(?:sh|k8s\.aws|azure\.com)/v1|eksctl\.io/v1|kops\.k8s\.io/v1|cluster\.x-k8s\.io/v1|kind\.x-k8s\.io/v1"
    r"|container\.cnrm\.cloud\.google\.com/v1|containerservice\.azure\.com/v1|eks\.services\.k8s\.aws/v1|k3d\.io/v1"
    r"|eks\.aws\.(?:m\.)?(?:upbound|crossplane)\.io/v1|machine\.openshift\.io/v1|core\.gardener\.cloud/v1"
    r"|(?:container\.gcp|containerservice\.azure)\.(?:m\.)?upbound\.io/v1|AWS::EKS::(?:Nodegroup|FargateProfile)"
)
_POOL_KINDS = frozenset(("Node", "NodeList", "NodePool", "Provisioner", "ComputeClass"))
_TALOS = re.compile(r"^(?:machine|clusterName):", re.MULTILINE)
_BULKY_FROM = {
    "CustomResourceDefinition": 2_000,
    **dict.fromkeys(("ConfigMap", "Secret", "GrafanaDashboard", "PrometheusRule"), 32_000),
}
SHORTEST_BULK = min(_BULKY_FROM.values())

_INERT_KINDS = re.compile(
    r"Service|ServiceAccount|ConfigMap|Secret|(?:Cluster)?Role(?:Binding)?|CustomResourceDefinition|Ingress(?:Class)?"
    r"|\w*NetworkPolicy|\w*Route|Gateway(?:Class)?|Certificate|(?:Cluster)?Issuer|\w+Secret|\w*SecretStore"
    r"|(?:Service|Pod)Monitor|PrometheusRule|Grafana(?:Dashboard|Datasource|Folder)"
)
_WORKLOAD = re.compile(
    r"""\bkind["']?[ \t]*[:=][ \t]*["']?(?:Deployment|StatefulSet|DaemonSet|ReplicaSet|(?:Cron)?Job|Pod|Rollout"""
    r"|PodDisruptionBudget|PriorityClass|RuntimeClass|Namespace|HelmRelease|Application(?:Set)?)\b"
)
_STEERING = re.compile(r"^[ \t]*(?:nodeSelector|affinity|tolerations):[ \t]*(?:$|\{ *[^ }]|\[ *[^ \]])", re.MULTILINE)
_CONTROL_COMMENT = re.compile(
    r"^[ \t]*#[ \t]*(?:\{\{-?|\{%-?)[ \t]*(?:if|range|with|for)\b|^[ \t]*#@(?:\w| \w)", re.MULTILINE
)


def is_manifest(text: str) -> bool:
    return "apiVersion" in text and _KIND.search(text) is not None


def states_version(json: str) -> bool:
    """In a JSON Schema, `apiVersion` is a mapping."""
    return "apiVersion" in json and _VERSION_KEY.search(json) is not None


def is_talos(text: str) -> bool:
    return ("machine:" in text or "clusterName:" in text) and _TALOS.search(text) is not None


def is_template(text: str) -> bool:
    return _TEMPLATE.search(text) is not None


def mentions_pools(text: str) -> bool:
    has_group = ("/v1" in text or "AWS::" in text) and _POOL_GROUP.search(text) is not None
    return has_group or not _POOL_KINDS.isdisjoint(_KIND.findall(text)) or is_talos(text)


def mentions_workloads(text: str) -> bool:
    return "kind" in text and _WORKLOAD.search(text) is not None


def steers_pods(text: str) -> bool:
    """It has a selector, an affinity or tolerations, as a chart's values may."""
    return ("nodeSelector:" in text or "affinity:" in text or "tolerations:" in text) and bool(_STEERING.search(text))


def has_control_comment(text: str) -> bool:
    """A template's conditions and loops, put in comments so that the file stays valid YAML."""
    return ("{{" in text or "{%" in text or "#@" in text) and _CONTROL_COMMENT.search(text) is not None


def is_inert(text: str) -> bool:
    """Every object in it is of a kind that never bears on placement."""
    kinds = _TOP_KIND.findall(text)
    # Knative has a Service too, and it holds pods.
    if "Service" in kinds and "containers:" in text:
        return False
    return len(kinds) == len(_TOP_VERSION.findall(text)) > 0 and all(map(_INERT_KINDS.fullmatch, kinds))


def is_bulk(document: str) -> bool:
    """A large document of a kind that never bears on placement, and so is not worth parsing."""
    if len(document) <= SHORTEST_BULK:
        return False
    # The last one counts, as where a `---` is missing.
    kind = _TOP_KIND.match(document, document.rfind("\nkind:") + 1)
    return kind is not None and len(document) > _BULKY_FROM.get(kind[1], len(document))
