"""Reads the objects, other than workloads and pools, that bear on placement."""

from collections.abc import Callable

from podfit.model.labels.values import as_integer
from podfit.model.meta import Meta
from podfit.model.objects import (
    Autoscaler,
    PodDisruptionBudget,
    PostgresCluster,
    PriorityClass,
    PriorityExpander,
    RuntimeClass,
    UnknownResource,
)
from podfit.readers.fields import Field, read_meta
from podfit.readers.objects.namespaces import read_limit_range, read_namespace, read_quota
from podfit.readers.objects.storage import read_claim, read_storage_class, read_volume
from podfit.readers.selectors import read_inline, read_selector, read_tolerations
from podfit.readers.workloads.controllers import read_amount
from podfit.sources.documents import Document
from podfit.sources.yaml.composer import ParseError, compose

_KEDA_DEFAULT_MAXIMUM = 100
_PODLESS_GROUPS = (
    ".k8s.io",
    "cert-manager.io",
    "external-secrets.io",
    "toolkit.fluxcd.io",
    "cilium.io",
    "traefik.io",
    "kyverno.io",
    "bitnami.com",
)
_PODLESS_KINDS = frozenset(("ServiceMonitor", "PodMonitor", "PrometheusRule", "VirtualService", "DestinationRule"))


def _budget(meta: Meta, root: Field) -> PodDisruptionBudget:
    spec = root["spec"]
    stated = spec["minAvailable"], spec["maxUnavailable"]
    least, most = amounts = [read_amount(field) for field in stated]
    resolved = all(amount or not field for amount, field in zip(amounts, stated, strict=True))
    selector = read_selector(spec["selector"])
    # Before policy/v1, an empty selector picked no pod.
    if selector and not selector.requirements and root["apiVersion"].value == "policy/v1beta1":
        selector = None
    return PodDisruptionBudget(meta, selector, least, most, resolved)


def _autoscaler(meta: Meta, root: Field) -> Autoscaler:
    keda = meta.kind == "ScaledObject"
    spec = root["spec"]
    target = spec["scaleTargetRef"]
    least, most = (spec[f"{bound}ReplicaCount" if keda else f"{bound}Replicas"] for bound in ("min", "max"))
    return Autoscaler(
        meta,
        target["kind"].text("Deployment"),
        target["name"].text(),
        least.integer(0 if keda else 1),
        most.integer(_KEDA_DEFAULT_MAXIMUM if keda else None),
        least.ref,
        most.ref,
    )


def _priority_class(meta: Meta, root: Field) -> PriorityClass:
    preempts = root["preemptionPolicy"].value != "Never"
    return PriorityClass(meta, root["value"].integer(0), root["globalDefault"].value is True, preempts)


def _runtime_class(meta: Meta, root: Field) -> RuntimeClass:
    scheduling = root["scheduling"]
    selector, tolerations = read_inline(scheduling["nodeSelector"]), read_tolerations(scheduling["tolerations"])
    return RuntimeClass(meta, selector, tolerations, root["overhead"]["podFixed"].resources())


def _postgres(meta: Meta, root: Field) -> PostgresCluster:
    return PostgresCluster(meta, root["spec"]["instances"].integer(1), root["spec"]["enablePDB"].boolean(True) is True)


def _expander(meta: Meta, root: Field) -> PriorityExpander:
    try:
        priorities = Field(compose(str(root["data"]["priorities"].text()), stand_ins=False), *root.ref)
    except ParseError:
        return PriorityExpander(meta, ())
    stated = ((as_integer(str(rank)), names.strings()) for rank, names in priorities.items())
    ranked = [(rank, names) for rank, names in stated if rank is not None]
    return PriorityExpander(meta, tuple(sorted(ranked, reverse=True)))


_Reader = Callable[[Meta, Field], object]
_NAMESPACED: dict[tuple[str, str], _Reader] = {
    ("policy", "PodDisruptionBudget"): _budget,
    ("autoscaling", "HorizontalPodAutoscaler"): _autoscaler,
    ("keda.sh", "ScaledObject"): _autoscaler,
    ("", "LimitRange"): read_limit_range,
    ("", "ResourceQuota"): read_quota,
    ("", "PersistentVolumeClaim"): lambda meta, root: read_claim(meta, root["spec"]),
    ("postgresql.cnpg.io", "Cluster"): _postgres,
}
_CLUSTER_WIDE: dict[tuple[str, str], _Reader] = {
    ("", "Namespace"): read_namespace,
    ("", "PersistentVolume"): read_volume,
    ("scheduling.k8s.io", "PriorityClass"): _priority_class,
    ("node.k8s.io", "RuntimeClass"): _runtime_class,
    ("storage.k8s.io", "StorageClass"): read_storage_class,
}


def read_object(document: Document) -> object | None:
    """None for a kind that has no bearing on placement."""
    group, kind = key = document.group, document.kind
    root = Field.of(document)
    if key in _NAMESPACED:
        return _NAMESPACED[key](read_meta(document), root)
    if key in _CLUSTER_WIDE:
        return _CLUSTER_WIDE[key](read_meta(document, namespaced=False), root)
    if key == ("", "ConfigMap") and root["metadata"]["name"].value == "cluster-autoscaler-priority-expander":
        return _expander(read_meta(document), root)
    if "." in group and not group.endswith(_PODLESS_GROUPS) and kind not in _PODLESS_KINDS:
        return UnknownResource(read_meta(document))
    return None
