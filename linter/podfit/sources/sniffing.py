"""What a text looks like before it is parsed, or when it cannot be."""

import re
from collections.abc import Iterable

from podfit.model.kinds import KINDS, Kind, Role, kind_of

# A pattern that starts with a literal is searched for many times faster than one that starts with a condition.
_VERSION_KEY = re.compile(r"""apiVersion["']?\s*+:(?!\s*+\{\s*+")""")
_KIND = re.compile(r"""kind(?<![\w.-]kind)["']?[ \t]*:[ \t]*["']?([A-Z]\w*)""")
_TYPE_KEY = re.compile(r'^(?:apiVersion|kind) *:|"(?:apiVersion|kind)" *: *"', re.MULTILINE | re.IGNORECASE)
_TOP_KIND = re.compile(r"""^kind:[ \t]*["']?(\w+)""", re.MULTILINE)
_TOP_VERSION = re.compile(r"""^(?:["']?apiVersion|[{\[])""", re.MULTILINE)
_TEMPLATE = re.compile(r"\{\{|\{%|<%|%\{|([%@])[A-Z][A-Z0-9_]*\1|^[ \t]*#@|^[ \t]*\$[{(]?\w+[})]?[ \t]*$", re.MULTILINE)
_NAMED_KIND = re.compile(r"""kind(?<![\w.-]kind)\\?["']?[ \t]*[:=][ \t]*\\?["']?([A-Z]\w*?)(?:List)?\b""")
_CLOUDFORMATION_POOLS = ("AWS::EKS::Nodegroup", "AWS::EKS::FargateProfile")
_POOLS = [row for row in KINDS if row[2].role is Role.POOL]
_WORKLOADS = [row for row in KINDS if row[2].role in (Role.WORKLOAD, Role.DEPLOYER)]
_WORKLOADS += [row for row in KINDS if row[2].role is Role.SETTING and row[2].schema]
_TALOS = re.compile(r"^(?:machine|clusterName):", re.MULTILINE)
_PROW = re.compile(r"^(?:presubmits|postsubmits|periodics):", re.MULTILINE)
_BULKY_FROM = {
    "CustomResourceDefinition": 2_000,
    **dict.fromkeys(("ConfigMap", "Secret", "GrafanaDashboard", "PrometheusRule"), 32_000),
}
SHORTEST_BULK = min(_BULKY_FROM.values())

_CONTROL_COMMENT = re.compile(
    r"^[ \t]*#[ \t]*(?:\{\{-?|\{%-?)[ \t]*(?:if|range|with|for)\b|^[ \t]*#@(?:\w| \w)", re.MULTILINE
)


def is_manifest(text: str) -> bool:
    return "apiVersion" in text and _KIND.search(text) is not None


def may_be_manifest(text: str) -> bool:
    """It is laid out as one, though its `apiVersion` or `kind` may be misspelt."""
    return ("\nmetadata:" in text or '"metadata"' in text) and _TYPE_KEY.search(text) is not None


def states_version(json: str) -> bool:
    """In a JSON Schema, `apiVersion` is a mapping."""
    return "apiVersion" in json and _VERSION_KEY.search(json) is not None


def is_talos(text: str) -> bool:
    return ("machine:" in text or "clusterName:" in text) and _TALOS.search(text) is not None


def is_prow(text: str) -> bool:
    return ("submits:" in text or "periodics:" in text) and _PROW.search(text) is not None


def is_template(text: str) -> bool:
    return _TEMPLATE.search(text) is not None


def mentions_pools(text: str) -> bool:
    return _mentions(text, _POOLS) or is_talos(text) or any(name in text for name in _CLOUDFORMATION_POOLS)


def mentions_workloads(text: str) -> bool:
    return "kind" in text and _mentions(text, _WORKLOADS)


def _mentions(text: str, rows: Iterable[tuple[str, str, Kind]]) -> bool:
    """Names such as `Cluster` are in many API groups, so a kind counts only beside its group.

    The kinds that podfit validates are well enough known to count alone, and a group does where no kind is named.
    """
    named = set(_NAMED_KIND.findall(text))
    return any(
        (kind.schema or group.lstrip("*") in text)
        if name in named
        else (name == "*" or not named) and f"{group}/v" in text
        for group, name, kind in rows
        if "." in group or name in named
    )


def has_control_comment(text: str) -> bool:
    """A template's conditions and loops, put in comments so that the file stays valid YAML."""
    return ("{{" in text or "{%" in text or "#@" in text) and _CONTROL_COMMENT.search(text) is not None


def is_inert(text: str) -> bool:
    """Every object in it is of a kind that never bears on placement."""
    kinds = _TOP_KIND.findall(text)
    # Knative has a Service too, and it holds pods.
    if "Service" in kinds and "containers:" in text:
        return False
    return len(kinds) == len(_TOP_VERSION.findall(text)) > 0 and all(
        kind_of("", kind).role is Role.INERT for kind in kinds
    )


def is_bulk(document: str) -> bool:
    """A large document of a kind that never bears on placement, and so is not worth parsing."""
    if len(document) <= SHORTEST_BULK:
        return False
    # The last one counts, as where a `---` is missing.
    kind = _TOP_KIND.match(document, document.rfind("\nkind:") + 1)
    return kind is not None and len(document) > _BULKY_FROM.get(kind[1], len(document))
