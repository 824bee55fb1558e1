"""Slips in what an object is (its `apiVersion`, `kind` and `spec`), which would otherwise make it vanish unchecked."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from podfit.model.kinds import KINDS, Role, kind_of
from podfit.model.reporting.wording import listed, near_misses
from podfit.model.versions import Version
from podfit.readers.validation.faults import Fault, Mend, mapping
from podfit.readers.validation.vocabulary import is_typo
from podfit.sources.documents import Document

_WORKLOAD_BETAS: dict[str, int | None] = dict.fromkeys(("extensions/v1beta1", "apps/v1beta1", "apps/v1beta2"), 16)
# From Kubernetes' "Deprecated API Migration Guide": the version to use, and the minor release that removed each other.
_VERSIONS: dict[str, tuple[str, dict[str, int | None]]] = {
    **dict.fromkeys(("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"), ("apps/v1", _WORKLOAD_BETAS)),
    **dict.fromkeys(("Pod", "ReplicationController", "Node", "Namespace", "LimitRange", "ResourceQuota"), ("v1", {})),
    **dict.fromkeys(("PersistentVolume", "PersistentVolumeClaim"), ("v1", {})),
    "Job": ("batch/v1", {}),
    "CronJob": ("batch/v1", {"batch/v1beta1": 25, "batch/v2alpha1": 21}),
    "PodDisruptionBudget": ("policy/v1", {"policy/v1beta1": 25}),
    "HorizontalPodAutoscaler": (
        "autoscaling/v2",
        {"autoscaling/v1": None, "autoscaling/v2beta1": 25, "autoscaling/v2beta2": 26},
    ),
    "PriorityClass": ("scheduling.k8s.io/v1", {"scheduling.k8s.io/v1beta1": 22}),
    "RuntimeClass": ("node.k8s.io/v1", {"node.k8s.io/v1beta1": 25}),
    "StorageClass": ("storage.k8s.io/v1", {"storage.k8s.io/v1beta1": 22}),
}
_BUILT_IN_GROUPS = ("apps", "batch", "policy", "autoscaling")
_TEMPLATE_KEYS = {"template", "jobTemplate"}
_TOP_KEYS = ("apiVersion", "kind", "metadata", "spec")
_NAMED = [(group, name) for group, name, kind in KINDS if kind.role is not Role.INERT and "*" not in group + name]


def identity_faults(document: Document) -> Iterator[Fault]:
    data = document.data
    is_known = document.role not in (Role.UNKNOWN, Role.INERT)
    if is_known or "apiVersion" not in data or "kind" not in data:
        for meant in (key for key in _TOP_KEYS if key not in data):
            for key in data.keys() - _TOP_KEYS:
                if type(key) is str and near_misses(key, (meant,)) and abs(len(key) - len(meant)) <= 1:
                    # In a file of another tool, the key may be right as it is.
                    renamed = replace(document, data={**data, meant: data[key]})
                    mend = Mend("rename", meant, safe=renamed.role not in (Role.UNKNOWN, Role.INERT))
                    yield Fault((key,), f"is not a field; did you mean {meant}?", f"Write {meant}.", mend)
    if fault := _type_fault(document.api_version, document.kind):
        # A Kustomize patch may name any type.
        meant_kind = str(fault.mend.value) if fault.mend and fault.path == ("kind",) else document.kind
        required = kind_of(_VERSIONS.get(meant_kind, (document.api_version,))[0], meant_kind).required.split()
        if mapping(data.get("spec")).keys() >= set(required):
            yield fault
    elif not is_known and document.group in _BUILT_IN_GROUPS and mapping(data.get("spec")).keys() & _TEMPLATE_KEYS:
        kinds = listed((kind for kind in _VERSIONS if _VERSIONS[kind][0].startswith(document.group)), joiner="or")
        if document.kind:
            yield Fault(("kind",), f"is {document.kind}, which {document.api_version} does not have", f"Use {kinds}.")


@lru_cache(maxsize=1024)
def _type_fault(api_version: str, kind: str) -> Fault | None:
    if not (api_version and kind) or api_version.startswith("podfit"):
        return None
    group = api_version.rpartition("/")[0]
    # A custom resource's group has a dot, and those that end in k8s.io are Kubernetes' own.
    is_built_in = "." not in group or group.removesuffix(".k8s.io") in _BUILT_IN_GROUPS
    if kind in _VERSIONS:
        current, others = _VERSIONS[kind]
        if api_version == current or api_version in others:
            return None
        if is_built_in or _is_misspelt_group(group, current.rpartition("/")[0]):
            # podfit knows all the kinds of these versions. Any other may be newer than it is, or another tool's.
            is_known = any(api_version == version for version, _ in _VERSIONS.values())
            return _meant("apiVersion", f"is {api_version}, which has no {kind}", current, safe=is_known)
    if kind == "NodePool" and group.startswith("karpenter.") and (group != "karpenter.sh" or "alpha" in api_version):
        advice = "Write karpenter.sh/v1; some fields may differ."
        return Fault(("apiVersion",), f"is {api_version}, which has no NodePool", advice)
    if kind_of(api_version, kind).role not in (Role.UNKNOWN, Role.INERT):
        return None
    for other_group, name in _NAMED:
        if other_group in (group, api_version) and is_typo(kind, name) and not _are_generations(kind, name):
            return _meant("kind", f"is {kind}, which {api_version} does not have", name)
        if name == kind and "." in other_group and _is_misspelt_group(group, other_group):
            return _meant(
                "apiVersion", f"is {api_version}, which has no {kind}", api_version.replace(group, other_group)
            )
    return None


def _is_misspelt_group(group: str, meant: str) -> bool:
    return is_typo(group, meant) and not _are_neighbours(group, meant)


def _are_neighbours(group: str, other: str) -> bool:
    """Real groups lie close together: `k8s.io` and `x-k8s.io`, `aws.upbound.io` and `aws.m.upbound.io`.

    So do abbreviations: `ecs.services.k8s.aws` has a Cluster, as `eks.services.k8s.aws` does.
    """
    ours, theirs = (name.replace(".x-k8s.", ".k8s.").split(".") for name in (group, other))
    pairs = zip(ours[:-1], theirs[:-1], strict=False)
    abbreviations = (len(one) == len(two) <= len("eks") and sorted(one) != sorted(two) for one, two in pairs)
    return set(ours) >= set(theirs) or (len(ours) == len(theirs) and group.islower() and any(abbreviations))


def _are_generations(kind: str, other: str) -> bool:
    """Such as Strimzi's KafkaMirrorMaker and KafkaMirrorMaker2."""
    return re.sub(r"\d+$", "", kind) == re.sub(r"\d+$", "", other)


def _meant(key: str, problem: str, value: str, *, safe: bool = False) -> Fault:
    return Fault((key,), problem, f"Write {value}.", Mend("set", value, safe))


def removal_fault(document: Document, cluster: Version | None) -> Fault | None:
    """For an API version that Kubernetes has removed. Only a warning if the cluster's version is not known."""
    current, others = _VERSIONS.get(document.kind, ("", {}))
    minor = others.get(document.api_version)
    if minor is None or (cluster and cluster < (1, minor)):
        return None
    problem = f"is {document.api_version}, which Kubernetes 1.{minor} removed"
    return Fault(
        ("apiVersion",),
        f"{problem}, and the cluster runs {cluster}" if cluster else problem,
        f"Move to {current}; some fields may differ.",
        Mend("set", current, safe=False),
        warning="" if cluster else "would be rejected by a current cluster",
    )
