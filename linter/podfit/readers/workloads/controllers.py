"""Reads the kinds that run pods."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from podfit.model.labels.selectors import Labels
from podfit.model.meta import Meta, ObjectId
from podfit.model.objects import Amount, VolumeClaim
from podfit.model.pods import Gap
from podfit.model.verdict import Unknown
from podfit.model.workloads import RollingUpdate, Workload
from podfit.readers.fields import Field
from podfit.readers.objects.storage import read_claim
from podfit.readers.workloads.pods import read_pod

_PERCENTAGE = re.compile(r"([0-9]{1,10})%")
GENERATED = Unknown("(generated)")
NO_CONTAINERS = "it has no containers, so it is only part of an object"


@dataclass(frozen=True)
class Shape:
    """Where a kind keeps its pod template and replica count, and the labels that its controller generates."""

    template: tuple[str, ...] = ("spec", "template")
    replicas: tuple[str, ...] | None = ("spec", "replicas")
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


def read_workload(meta: Meta, root: Field, shape: Shape, *, fragment: bool = False) -> Workload:
    template = root.at(*shape.template)
    gaps = []
    if fragment:
        gaps.append(Gap("resources", "only values or a patch show it, so it may request more", meta.ref))
    elif not template["spec"]["containers"].value and not root["spec"]["workloadRef"]:
        gaps.append(Gap("placement", NO_CONTAINERS, meta.name_ref))
    replicas = root.at(*shape.replicas) if shape.replicas else None
    return Workload(
        meta,
        read_pod(template, _added_labels(meta, shape), gaps),
        replicas=None if meta.kind == "DaemonSet" else _count(root, shape.replicas),
        replicas_ref=replicas.ref if replicas else meta.name_ref,
        update=_update(meta.kind, root["spec"]),
        claim_templates=read_claim_templates(meta, root["spec"]["volumeClaimTemplates"]),
        starts_in_order=meta.kind == "StatefulSet" and root["spec"]["podManagementPolicy"].value != "Parallel",
        owners=read_owners(root),
        fragment=fragment,
        borrows=_borrowed(root["spec"]["workloadRef"]),
        replaces_borrowed=root["spec"]["workloadRef"]["scaleDown"].value not in (None, "never"),
        is_pending=root["status"]["phase"].value == "Pending" and not root["spec"]["nodeName"].value,
        suspended=root["spec"]["suspend"].value is True,
        ephemeral_claims=tuple(_ephemeral_claims(meta, template["spec"]["volumes"])),
    )


def read_owners(root: Field) -> tuple[tuple[str, str], ...]:
    owners = (owner for owner in root["metadata"]["ownerReferences"] if owner["controller"].value is not False)
    return tuple((str(owner["kind"].text()), str(owner["name"].text())) for owner in owners)


def read_claim_templates(owner: Meta, templates: Iterable[Field]) -> tuple[VolumeClaim, ...]:
    return tuple(read_claim(_template_meta(owner, item), item["spec"]) for item in templates)


def _ephemeral_claims(owner: Meta, volumes: Field) -> Iterator[VolumeClaim]:
    for volume in volumes:
        if isinstance((template := volume["ephemeral"]["volumeClaimTemplate"]).value, dict):
            meta = _template_meta(owner, template)
            yield read_claim(replace(meta, id=meta.id._replace(name=str(volume["name"].text()))), template["spec"])


def as_count(replicas: Field) -> int | None:
    """1 if it is missing. None if it does not resolve, or is below 0."""
    count = replicas.integer(1)
    return count if count is None or count >= 0 else None


def read_amount(field: Field) -> Amount | None:
    """None if it is missing or does not resolve."""
    if type(field.value) is int and field.value >= 0:
        return Amount(field.value)
    match = _PERCENTAGE.fullmatch(field.value) if isinstance(field.value, str) else None
    return Amount(int(match[1]), percent=True) if match else None


def _count(root: Field, path: tuple[str, ...] | None) -> int | None:
    count = as_count(root.at(*path)) if path else 1
    if count and path and path[-1] == "parallelism":
        # A Job never runs more pods than it has completions left.
        completions = root.at(*path[:-1], "completions").integer(count)
        count = None if completions is None or completions < 0 else min(count, completions)
    return count


def _added_labels(meta: Meta, shape: Shape) -> Labels:
    labels: dict[str | Unknown, str | Unknown] = dict.fromkeys(shape.generated, GENERATED)
    return labels | dict.fromkeys(_JOB_NAMES, meta.name) if meta.kind == "Job" else labels


def _update(kind: str, spec: Field) -> RollingUpdate | None:
    quarter = Amount(25, percent=True)
    if kind == "Deployment" and spec["strategy"]["type"].text() in ("", "RollingUpdate"):
        return _rolling(spec["strategy"]["rollingUpdate"], quarter, quarter)
    if kind == "DaemonSet" and spec["updateStrategy"]["type"].text() in ("", "RollingUpdate"):
        return _rolling(spec["updateStrategy"]["rollingUpdate"], Amount(0), Amount(1))
    return _rollout_update(spec["strategy"], quarter) if kind == "Rollout" else None


def _rollout_update(strategy: Field, default: Amount) -> RollingUpdate | None:
    """Blue-green, and a canary with traffic routing, ignore `maxSurge` and keep the old pods until the new ones run."""
    blue_green, canary = strategy["blueGreen"], strategy["canary"]
    if strategy.unknown or not (blue_green or canary):
        return None
    if not (blue_green or canary["trafficRouting"]):
        return _rolling(canary, default, default)
    share: int | None = 100
    if canary["dynamicStableScale"].value:
        # The old set shrinks as traffic leaves it, so only the first step's pods are sure to come on top.
        weights = (step["setWeight"].integer() for step in canary["steps"] if step["setWeight"].value)
        share = next(weights, 100) if not canary["trafficRouting"]["maxTrafficWeight"] else None
    if share is None or share < 0:
        return None
    return RollingUpdate(Amount(min(share, 100), percent=True), Amount(0), (blue_green or canary).ref, all_at_once=True)


def _rolling(update: Field, default_surge: Amount, default_unavailable: Amount) -> RollingUpdate | None:
    surge = read_amount(update["maxSurge"]) if update["maxSurge"] else default_surge
    unavailable = read_amount(update["maxUnavailable"]) if update["maxUnavailable"] else default_unavailable
    return RollingUpdate(surge, unavailable, update.ref, bool(update)) if surge and unavailable else None


def _template_meta(owner: Meta, template: Field) -> Meta:
    name = str(template["metadata"]["name"].text())
    return replace(owner, id=ObjectId("PersistentVolumeClaim", owner.namespace, name), ref=template.ref)


def _borrowed(reference: Field) -> tuple[str, str] | None:
    return (str(reference["kind"].text()), str(reference["name"].text())) if reference else None
