"""What the API server, or a pool's own tool, would reject in a scheduling field."""

from collections.abc import Sequence
from typing import NamedTuple

from podfit.model.findings import Edit, Finding, Fix, Severity
from podfit.model.location import KeyPath, dotted
from podfit.model.meta import Meta
from podfit.readers.fields import read_meta
from podfit.readers.validation.faults import Fault, mapping
from podfit.readers.validation.structure import KEY_FAULTS, checker
from podfit.sources.documents import Document

MOST_FINDINGS = 50
"""For one object. Aliases can repeat a fault a million times."""


class _Kind(NamedTuple):
    definition: str
    judge: str = "the API server"
    namespaced: bool = True


def _built_in(group: str, *kinds: str, namespaced: bool = True) -> dict[tuple[str, str], _Kind]:
    return {(group, kind): _Kind(f"kubernetes.json#/$defs/{kind}", namespaced=namespaced) for kind in kinds}


_KINDS = {
    **_built_in("", "Pod", "LimitRange", "ResourceQuota"),
    **_built_in("", "Node", "Namespace", namespaced=False),
    **_built_in("apps", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"),
    **_built_in("extensions", "Deployment", "DaemonSet", "ReplicaSet"),
    **_built_in("batch", "Job", "CronJob"),
    **_built_in("argoproj.io", "Rollout"),
    **_built_in("policy", "PodDisruptionBudget"),
    **_built_in("autoscaling", "HorizontalPodAutoscaler"),
    **_built_in("scheduling.k8s.io", "PriorityClass", namespaced=False),
    **_built_in("node.k8s.io", "RuntimeClass", namespaced=False),
    ("karpenter.sh/v1", "NodePool"): _Kind("karpenter.json#/$defs/NodePool", "Karpenter", False),
    ("karpenter.sh/v1beta1", "NodePool"): _Kind("karpenter.json#/$defs/NodePoolV1beta1", "Karpenter", False),
    ("karpenter.sh/v1alpha5", "Provisioner"): _Kind("karpenter.json#/$defs/Provisioner", "Karpenter", False),
    ("eksctl.io", "ClusterConfig"): _Kind("eksctl.json#/$defs/ClusterConfig", "eksctl", False),
}
"""By API group, or by API version where the versions differ."""
_VALUES = "podfit/values"
_POD = _KINDS["", "Pod"]


def validate(document: Document) -> tuple[Finding, ...]:
    version = document.api_version
    kind = _KINDS.get((version, document.kind)) or _KINDS.get((document.group, document.kind))
    if version == _VALUES:
        kind, faults = _POD, _values_faults(document)
    elif kind is None or ("/" not in version and version != "v1"):
        return ()
    else:
        faults = checker(kind.definition)(document.data)
    if not faults:
        return ()
    first_at: dict[KeyPath, Fault] = {}
    for fault in faults:
        first_at.setdefault(fault.path, fault)
    meta = read_meta(document, namespaced=kind.namespaced)
    findings = (_finding(fault, meta, kind) for fault in list(first_at.values())[:MOST_FINDINGS])
    return tuple(finding for finding in findings if finding is not None)


def _values_faults(document: Document) -> Sequence[Fault]:
    """A chart may take other shapes than a pod does, so only a field of the usual shape is checked."""
    spec = mapping(document.data.get("spec"))
    usual = {}
    if all(not isinstance(value, dict | list) for value in mapping(spec.get("nodeSelector")).values()):
        usual["nodeSelector"] = mapping(spec.get("nodeSelector"))
    if type(spec.get("tolerations")) is list and all(type(item) is dict for item in spec["tolerations"]):
        usual["tolerations"] = spec["tolerations"]
    usual["affinity"] = {
        name: part
        for name, part in mapping(spec.get("affinity")).items()
        if name in ("nodeAffinity", "podAffinity", "podAntiAffinity")
        and any("DuringScheduling" in str(key) for key in mapping(part))
    }
    return checker(_POD.definition)({"spec": usual})


def _finding(fault: Fault, meta: Meta, kind: _Kind) -> Finding | None:
    from podfit.readers.validation.explaining import explain

    at = meta.ref.child(*fault.path)
    verdict, level = f"would be rejected by {kind.judge}", None
    if kind.judge == "eksctl" and _differs_in_case(fault):
        # eksctl looks for unknown keys in any case, then reads them in one; self-managed taints it reads in any.
        if fault.path[0] == "nodeGroups" and "taints" in fault.path[:-1]:
            return None
        verdict, level = "has a key that eksctl ignores", Severity.WARNING
    fault = explain(fault, at, kind.definition)
    fix = None
    if mend := fault.mend:
        value = f'"{mend.value}"' if isinstance(mend.value, str) and mend.action == "set" else str(mend.value)
        fix = Fix(f"{mend.action} {_name(fault.path)} to {value}", (Edit(mend.action, at, mend.value),), mend.safe)
    return Finding(
        f"{meta} {verdict}: {_name(fault.path)} {fault.problem}",
        at,
        meta,
        advice=fault.advice,
        fix=fix,
        level=level,
        key=dotted(fault.path),
    )


def _differs_in_case(fault: Fault) -> bool:
    return fault.keyword in KEY_FAULTS and str(fault.path[-1]).lower() in map(str.lower, fault.schema["properties"])


def _name(path: KeyPath) -> str:
    """The last two keys of a path, which are enough beside a line number."""
    keys = [index for index, step in enumerate(path) if isinstance(step, str)]
    return dotted(path[keys[-2] :] if len(keys) > 2 else path)
