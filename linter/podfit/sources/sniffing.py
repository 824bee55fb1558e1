"""What a text looks like before it is parsed, or when it cannot be."""

import re

_KIND = re.compile(r"""(?<![\w.-])["']?kind["']?[ \t]*:[ \t]*["']?([A-Z]\w*)""")
_TOP_KIND = re.compile(r"""^kind:[ \t]*["']?(\w+)""", re.MULTILINE)
_TEMPLATE = re.compile(r"\{\{|\{%|<%|%\{|^[ \t]*#@|^[ \t]*\$[{(]?\w+[})]?[ \t]*$", re.MULTILINE)
_POOL_GROUP = re.compile(
    r"karpenter\.(?:sh|k8s\.aws|azure\.com)/v1|eksctl\.io/v1|kops\.k8s\.io/v1|cluster\.x-k8s\.io/v1|kind\.x-k8s\.io/v1"
    r"|container\.cnrm\.cloud\.google\.com/v1|containerservice\.azure\.com/v1|eks\.services\.k8s\.aws/v1|k3d\.io/v1"
    r"|eks\.aws\.(?:m\.)?(?:upbound|crossplane)\.io/v1|machine\.openshift\.io/v1|core\.gardener\.cloud/v1"
    r"|AWS::EKS::Nodegroup"
)
_POOL_KINDS = frozenset(("Node", "NodeList", "NodePool", "Provisioner", "ComputeClass"))
_TALOS = re.compile(r"^(?:machine|clusterName):", re.MULTILINE)
_BULKY_KINDS = frozenset(("CustomResourceDefinition", "ConfigMap", "Secret", "GrafanaDashboard", "PrometheusRule"))
_BULKY_CHARACTERS = 32_000


def is_manifest(text: str) -> bool:
    return "apiVersion" in text and _KIND.search(text) is not None


def is_talos(text: str) -> bool:
    return ("machine:" in text or "clusterName:" in text) and _TALOS.search(text) is not None


def is_template(text: str) -> bool:
    return _TEMPLATE.search(text) is not None


def mentions_pools(text: str) -> bool:
    return _POOL_GROUP.search(text) is not None or not _POOL_KINDS.isdisjoint(_KIND.findall(text)) or is_talos(text)


def is_bulk(document: str) -> bool:
    """A large document of a kind that never bears on placement, and so is not worth parsing."""
    kind = _TOP_KIND.search(document) if len(document) > _BULKY_CHARACTERS else None
    return kind is not None and kind[1] in _BULKY_KINDS
