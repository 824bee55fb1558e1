"""Reads the kinds that run pods."""

import re
from dataclasses import dataclass, replace

from podfit.model.labels.selectors import Labels
from podfit.model.location import KeyPath
from podfit.model.meta import Meta, ObjectId
from podfit.model.objects import Amount
from podfit.model.pods import Gap
from podfit.model.verdict import Unknown
from podfit.model.workloads import RollingUpdate, Workload
from podfit.readers.fields import Field
from podfit.readers.objects.storage import read_claim
from podfit.readers.workloads.pods import read_pod

_PERCENTAGE = re.compile(r"([0-9]{1,10})%")
_GENERATED = Unknown("(generated)")


@dataclass(frozen=True)
class Shape:
    """Where a kind keeps its pod template and replica count, and the labels that its controller generates."""

    template: KeyPath = ("spec", "template")
    replicas: KeyPath | None = ("spec", "replicas")
    generated: tuple[str, ...] = ()


_REVISION = "controller-revision-hash"
_JOB_NAMES = ("job-name", "batch.kubernetes.io/job-name")
_JOB_LABELS = (*_JOB_NAMES, "controller-uid", "batch.kubernetes.io/controller-uid")
_SHAPES = {
    "Deployment": Shape(generated=("pod-template-hash",)),
    "StatefulSet": Shape(generated=(_REVISION, "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index")),
    "DaemonSet": Shape(replicas=None, generated=(_REVISION,)),
    "Job": Shape(replicas=("spec", "parallelism"), generated=_JOB_LABELS),
    "CronJob": Shape(
        ("spec", "jobTemplate", "spec", "template"), ("spec", "jobTemplate", "spec", "parallelism"), _JOB_LABELS
    ),
    "Pod": Shape((), None),
    "Rollout": Shape(generated=("rollouts-pod-template-hash",)),
}


def read_controller(meta: Meta, root: Field) -> Workload | None:
    """None for a pod that has finished."""
    if meta.kind == "Pod" and root["status"]["phase"].value in ("Succeeded", "Failed"):
        return None
    return read_workload(meta, root, _SHAPES.get(meta.kind, Shape()))


def read_chart_values(meta: Meta, root: Field) -> Workload:
    return read_workload(meta, root, _SHAPES["Pod"], fragment=True)


def read_workload(meta: Meta, root: Field, shape: Shape, *, fragment: bool = False) -> Workload:
    template = _follow(root, shape.template)
    gaps = []
    if fragment:
        gaps.append(Gap("resources", "its chart is not downloaded, so its requests are not known", meta.ref))
    elif not template["spec"]["containers"].value and not root["spec"]["workloadRef"]:
        gaps.append(Gap("placement", "it has no containers, so it is only part of an object", meta.name_ref))
    replicas = _follow(root, shape.replicas) if shape.replicas else None
    return Workload(
        meta,
        read_pod(template, _added_labels(meta, shape), gaps),
        replicas=None if meta.kind == "DaemonSet" else _count(root, shape.replicas),
        replicas_ref=replicas.ref if replicas else meta.name_ref,
        update=_update(meta.kind, root["spec"]),
        claim_templates=tuple(
            read_claim(_template_meta(meta, item), item["spec"]) for item in root["spec"]["volumeClaimTemplates"]
        ),
        starts_in_order=meta.kind == "StatefulSet" and root["spec"]["podManagementPolicy"].value != "Parallel",
        owners=tuple(
            (str(owner["kind"].text()), str(owner["name"].text()))
            for owner in root["metadata"]["ownerReferences"]
            if owner["controller"].value is not False
        ),
        fragment=fragment,
        borrows=_borrowed(root["spec"]["workloadRef"]),
    )


def read_amount(field: Field) -> Amount | None:
    """None if it is missing or does not resolve."""
    if type(field.value) is int and field.value >= 0:
        return Amount(field.value)
    match = _PERCENTAGE.fullmatch(field.value) if isinstance(field.value, str) else None
    return Amount(int(match[1]), percent=True) if match else None


def _follow(field: Field, path: KeyPath) -> Field:
    for step in path:
        field = field[step] if isinstance(step, str) else next(iter(list(field)[step:]), field[str(step)])
    return field


def _count(root: Field, path: KeyPath | None) -> int | None:
    count = _follow(root, path).integer(1) if path else 1
    if count and path and path[-1] == "parallelism":
        # A Job never runs more pods than it has completions left.
        completions = _follow(root, (*path[:-1], "completions")).integer(count)
        count = None if completions is None else min(count, completions)
    return count if count is None or count >= 0 else None


def _added_labels(meta: Meta, shape: Shape) -> Labels:
    labels: dict[str | Unknown, str | Unknown] = dict.fromkeys(shape.generated, _GENERATED)
    return labels | dict.fromkeys(_JOB_NAMES, meta.name) if meta.kind == "Job" else labels


def _update(kind: str, spec: Field) -> RollingUpdate | None:
    quarter = Amount(25, percent=True)
    if kind == "Deployment" and spec["strategy"]["type"].text() in ("", "RollingUpdate"):
        return _rolling(spec["strategy"]["rollingUpdate"], quarter, quarter)
    if kind == "DaemonSet" and spec["updateStrategy"]["type"].text() in ("", "RollingUpdate"):
        return _rolling(spec["updateStrategy"]["rollingUpdate"], Amount(0), Amount(1))
    # With traffic routing, Argo Rollouts ignores both fields.
    if kind == "Rollout" and (canary := spec["strategy"]["canary"]) and not canary["trafficRouting"]:
        return _rolling(canary, quarter, quarter)
    return None


def _rolling(update: Field, default_surge: Amount, default_unavailable: Amount) -> RollingUpdate | None:
    surge = read_amount(update["maxSurge"]) if update["maxSurge"] else default_surge
    unavailable = read_amount(update["maxUnavailable"]) if update["maxUnavailable"] else default_unavailable
    return RollingUpdate(surge, unavailable, update.ref, bool(update)) if surge and unavailable else None


def _template_meta(owner: Meta, template: Field) -> Meta:
    name = str(template["metadata"]["name"].text())
    return replace(owner, id=ObjectId("PersistentVolumeClaim", owner.namespace, name), ref=template.ref)


def _borrowed(reference: Field) -> tuple[str, str] | None:
    return (str(reference["kind"].text()), str(reference["name"].text())) if reference else None
