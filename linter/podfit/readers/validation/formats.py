"""The `format`s of the schemas. Each takes a value and says what is wrong with it, or nothing."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from podfit.model.labels.taints import EFFECTS
from podfit.model.quantity import CPU, MEMORY, STORAGE, is_extended, parse_quantity

Format = Callable[[Any], str]

HUGE_PAGES = "hugepages-"
CONTAINER_RESOURCES = (CPU, MEMORY, STORAGE)
COUNTED_IN_QUOTAS = (
    *("pods", "services", "services.nodeports", "services.loadbalancers", "replicationcontrollers"),
    *("resourcequotas", "secrets", "configmaps", "persistentvolumeclaims"),
)
QUOTA_RESOURCES = (
    *(prefix + name for name in CONTAINER_RESOURCES for prefix in ("", "requests.", "limits.")),
    "requests.storage",
    *COUNTED_IN_QUOTAS,
)
LIMIT_TYPES = ("Container", "Pod", "PersistentVolumeClaim")
SUGGESTIONS = {
    "container-resource": CONTAINER_RESOURCES,
    "pod-resource": (CPU, MEMORY),
    "quota-resource": QUOTA_RESOURCES,
    "limit-type": LIMIT_TYPES,
}
"""The usual values of the formats that also allow others."""

_NAME = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?")
_DNS_LABEL = re.compile(r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?")
_LONGEST_NAME, _LONGEST_SUBDOMAIN = 63, 253
_KUBELET_LABELS = re.compile(
    r"kubernetes\.io/(?:hostname|os|arch)|beta\.kubernetes\.io/(?:os|arch|instance-type)"
    r"|(?:topology|failure-domain\.beta)\.kubernetes\.io/(?:zone|region)|(?:.*\.)?(?:node|kubelet)\.kubernetes\.io/.*"
)


def _name(text: str) -> str:
    if len(text) > _LONGEST_NAME:
        return f"is {len(text)} characters long, and the limit is {_LONGEST_NAME}"
    if not _NAME.fullmatch(text):
        return "may hold only letters, digits, '-', '_' and '.', and must start and end with a letter or digit"
    return ""


def _is_subdomain(text: str) -> bool:
    return len(text) <= _LONGEST_SUBDOMAIN and all(map(_DNS_LABEL.fullmatch, text.split(".")))


def _subdomain(text: str) -> str:
    return "" if _is_subdomain(text) else "is not a valid name: up to 253 lower-case letters, digits, '-' and '.'"


def _dns_label(text: str) -> str:
    is_valid = len(text) <= _LONGEST_NAME and _DNS_LABEL.fullmatch(text)
    return "" if is_valid else "is not a valid name: up to 63 lower-case letters, digits and '-'"


def _label_key(text: str) -> str:
    prefix, slash, name = text.rpartition("/")
    if not name:
        return "has no name after its prefix" if slash else "must not be empty"
    if "/" in prefix:
        return "may hold only one '/'"
    if slash and not _is_subdomain(prefix):
        return "needs a lower-case DNS name before its '/'"
    return _name(name)


def _label_value(text: str) -> str:
    return text and _name(text)


def _signed_quantity(value: object) -> str:
    return "is not a quantity" if parse_quantity(value) is None else ""


def _quantity(value: object) -> str:
    return "must not be negative" if (parse_quantity(value) or 0) < 0 else _signed_quantity(value)


def _container_resource(name: str) -> str:
    if "/" not in name and name not in CONTAINER_RESOURCES and not name.startswith(HUGE_PAGES):
        return "is not cpu, memory, ephemeral-storage, hugepages-SIZE or a name with a domain, such as nvidia.com/gpu"
    if is_extended(name) and name.startswith("requests."):
        return "must not start with 'requests.'"
    return _label_key(name)


def _pod_resource(name: str) -> str:
    is_allowed = name in (CPU, MEMORY) or name.startswith(HUGE_PAGES)
    return _label_key(name) if is_allowed else "cannot be set for a whole pod: only cpu, memory and huge pages can"


def _quota_resource(name: str) -> str:
    is_known = "/" in name or name in QUOTA_RESOURCES or name.removeprefix("requests.").startswith(HUGE_PAGES)
    return _label_key(name) if is_known else "is not a resource that a quota counts"


def _limit_type(name: str) -> str:
    return _label_key(name) if "/" in name or name in LIMIT_TYPES else "is not Container, Pod or PersistentVolumeClaim"


def _in_domain(key: str, *domains: str) -> bool:
    return "/" in key and f".{key.partition('/')[0]}".endswith(tuple(f".{domain}" for domain in domains))


def _karpenter_label_key(key: str) -> str:
    is_own = _in_domain(key, "karpenter.sh") and key != "karpenter.sh/capacity-type"
    return "is reserved by Karpenter" if is_own or key == "kubernetes.io/hostname" else _label_key(key)


def _karpenter_taint_value(text: str) -> str:
    return _label_key(text) if text else "Karpenter's definition forbids; leave the value out instead"


def _kubelet_label_key(key: str) -> str:
    if _in_domain(key, "kubernetes.io", "k8s.io") and not _KUBELET_LABELS.fullmatch(key):
        return "is in a domain of Kubernetes that a kubelet may not label its own node with"
    return _label_key(key)


def _value_and_effect(text: str) -> str:
    value, _, effect = text.rpartition(":")
    if effect not in EFFECTS:
        return "must be VALUE:EFFECT, with the effect NoSchedule, PreferNoSchedule or NoExecute"
    return _label_value(value) and f"has a value that {_label_value(value)}"


def _matching(pattern: str, problem: str) -> Format:
    return lambda text: "" if re.fullmatch(pattern, text) else problem


_FORMATS: dict[str, Format] = {
    "non-empty": lambda text: "" if text else "must not be empty",
    "label-key": _label_key,
    "optional-label-key": lambda text: text and _label_key(text),
    "label-value": _label_value,
    "dns-label": _dns_label,
    "dns-subdomain": _subdomain,
    "optional-dns-subdomain": lambda text: text and _subdomain(text),
    "quantity": _quantity,
    "signed-quantity": _signed_quantity,
    "container-resource": _container_resource,
    "pod-resource": _pod_resource,
    "quota-resource": _quota_resource,
    "limit-type": _limit_type,
    "karpenter-label-key": _karpenter_label_key,
    "karpenter-taint-value": _karpenter_taint_value,
    "karpenter-budget": _matching(r"(100|[0-9]{1,2})%|[0-9]+", "is not a whole number or a percentage up to 100%"),
    "budget-duration": _matching(r"([0-9]+[hm]|[0-9]+h[0-9]+m)(0s)?", "is not in hours and minutes, such as 1h30m"),
    "duration": _matching(r"([0-9]+[smh])+", "is not in hours, minutes or seconds, such as 1h30m"),
    "duration-or-never": _matching(r"([0-9]+[smh])+|Never", "is not Never, or in hours, minutes or seconds (1h30m)"),
    "kubelet-label-key": _kubelet_label_key,
    "value-and-effect": _value_and_effect,
}
FORMATS: dict[str, Format] = {name: lru_cache(maxsize=4096)(check) for name, check in _FORMATS.items()}
