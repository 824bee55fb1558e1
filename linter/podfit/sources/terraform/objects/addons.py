"""The pods of EKS add-ons: each add-on's defaults, under its `configuration_values`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from podfit.model.doubts import other_values
from podfit.model.location import KeyPath, Ref
from podfit.model.meta import Unit
from podfit.model.verdict import Unknown
from podfit.sources.documents import Document
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, list_at, mapping_at, members
from podfit.sources.terraform.origins import RenamedOrigin

_POD = ("spec", "template", "spec")
_POD_FIELDS = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints")
_EVERY_TAINT = [{"operator": "Exists"}]
_CRITICAL = {"key": "CriticalAddonsOnly", "operator": "Exists"}
_CSI_TOLERATIONS = [_CRITICAL, {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}]
_CSI_RESOURCES = {"requests": {"cpu": "10m", "memory": "40Mi"}, "limits": {"memory": "256Mi"}}
_UNKNOWN = Unknown("the add-on's default")


@dataclass(frozen=True)
class _Component:
    kind: str
    name: str
    section: KeyPath = ()
    """Where the configuration has its fields."""
    tolerations: object = _UNKNOWN
    """The default. Configured ones replace them, unless `tolerates_all_from` is set."""
    resources: Mapping[str, Any] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    tolerates_all_from: int | None = None
    """It has the switch `tolerateAllTaints`, which is on by default from this major version."""


_COMPONENTS = {
    "coredns": [
        _Component(
            "Deployment",
            "coredns",
            tolerations=[_CRITICAL, {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}],
            resources={"requests": {"cpu": "100m", "memory": "70Mi"}, "limits": {"memory": "170Mi"}},
            labels={"k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns"},
        )
    ],
    "aws-ebs-csi-driver": [
        _Component("Deployment", "ebs-csi-controller", ("controller",), _CSI_TOLERATIONS, _CSI_RESOURCES),
        _Component("DaemonSet", "ebs-csi-node", ("node",), _CSI_TOLERATIONS, _CSI_RESOURCES, tolerates_all_from=0),
    ],
    "aws-efs-csi-driver": [
        _Component("Deployment", "efs-csi-controller", ("controller",)),
        _Component("DaemonSet", "efs-csi-node", ("node",), _EVERY_TAINT),
    ],
    "aws-mountpoint-s3-csi-driver": [
        _Component("DaemonSet", "s3-csi-node", ("node",), _CSI_TOLERATIONS, _CSI_RESOURCES, tolerates_all_from=2)
    ],
    "vpc-cni": [_Component("DaemonSet", "aws-node", tolerations=_EVERY_TAINT)],
    "kube-proxy": [_Component("DaemonSet", "kube-proxy", tolerations=_EVERY_TAINT)],
    "eks-pod-identity-agent": [_Component("DaemonSet", "eks-pod-identity-agent", tolerations=_EVERY_TAINT)],
}


def addon_workloads(
    name: str, version: object, values: Iterable[Layer | None], ref: Ref, unit: Unit
) -> Iterator[Document]:
    """`ref` is the add-on's own. A component that can run anywhere, and is not configured, is left out."""
    layer = [Layer({}, ref), *values][-1]
    configuration, stated_at, _ = layer or Layer(Unknown("configuration_values"), ref)
    reason = f"EKS makes the pods of the add-on {name}; podfit knows only its configuration and its usual defaults."
    unit = unit._replace(doubt=unit.doubt or other_values(reason))
    for component in _COMPONENTS.get(name) or _configured_components(name, configuration):
        stated = configuration if isinstance(configuration, Unknown) else at(configuration, *component.section)
        if isinstance(stated, Unknown):
            stated = dict.fromkeys(_POD_FIELDS, stated)
        stated = {key: value for key, value in mapping_at(stated).items() if value is not None}
        tolerations = _tolerations(component, stated, version)
        if _shapes_pods(stated) or tolerations not in (_EVERY_TAINT, _UNKNOWN):
            whole = stated_at.child(*component.section) if stated else ref
            yield _workload(component, stated, tolerations, whole, unit)


def _shapes_pods(section: object) -> bool:
    return any(at(section, key) for key in (*_POD_FIELDS, "resources"))


def _configured_components(name: str, configuration: object) -> Iterator[_Component]:
    """For an add-on that is not in the table: each section that has pod fields."""
    if _shapes_pods(configuration):
        yield _Component("Deployment", name)
    for key, section in members(configuration):
        if isinstance(key, str) and _shapes_pods(section):
            is_daemon = re.search("node|agent", key, re.IGNORECASE)
            yield _Component("DaemonSet" if is_daemon else "Deployment", f"{name}-{key.lower()}", (key,))


def _tolerations(component: _Component, stated: dict[str, Any], version: object) -> object:
    if component.tolerates_all_from is None:
        return stated.get("tolerations", component.tolerations)
    # EKS installs a recent version where none is named.
    major = re.match(r"v?(\d{1,4})\.", version) if isinstance(version, str) else None
    by_default = not major or int(major[1]) >= component.tolerates_all_from
    tolerates_all = stated.get("tolerateAllTaints", by_default)
    if tolerates_all is True:
        return _EVERY_TAINT
    if tolerates_all is not False or isinstance(stated.get("tolerations"), Unknown):
        return _UNKNOWN
    return [*list_at(stated, "tolerations"), *list_at(component.tolerations)]


def _workload(component: _Component, stated: dict[str, Any], tolerations: object, ref: Ref, unit: Unit) -> Document:
    labels = {**(component.labels or {"app": component.name})}
    defaults, resources = component.resources, mapping_at(stated, "resources")
    amounts = {key: {**defaults.get(key, {}), **mapping_at(resources, key)} for key in ("requests", "limits")}
    pod = {key: stated[key] for key in _POD_FIELDS if key in stated}
    pod |= {"tolerations": tolerations, "containers": [{"name": component.name, "resources": amounts}]}
    # Its other labels are not known, and a selector in the configuration may name them.
    all_labels: dict[Any, Any] = {**labels, **({} if component.labels else {_UNKNOWN: _UNKNOWN})}
    spec = {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": all_labels | mapping_at(stated, "podLabels")}, "spec": pod},
    }
    sources: dict[KeyPath, KeyPath] = {(*_POD, key): (key,) for key in _POD_FIELDS}
    sources |= {(*_POD, "containers", 0, "resources"): ("resources",), ("spec", "replicas"): ("replicaCount",)}
    if component.kind == "Deployment":
        scaled = at(stated, "autoScaling", "minReplicas") if at(stated, "autoScaling", "enabled") is True else None
        spec["replicas"] = scaled or stated.get("replicaCount", 2 if component.tolerations != _UNKNOWN else _UNKNOWN)
    metadata = {"name": component.name, "namespace": "kube-system"}
    data = {"apiVersion": "apps/v1", "kind": component.kind, "metadata": metadata, "spec": spec}
    return Document(data, Ref(RenamedOrigin(ref, sources)), unit)
