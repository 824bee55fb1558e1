"""Finds the objects that belong to a workload, and the workloads that a selector picks."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from podfit.model.cluster import Cluster
from podfit.model.frozen import FrozenDict, SetOnce
from podfit.model.grouping import grouped
from podfit.model.labels.selectors import Labels, LabelSelector
from podfit.model.meta import Meta
from podfit.model.objects import Autoscaler, LimitRange, Namespace, PodDisruptionBudget, Quota
from podfit.model.verdict import NO, UNKNOWN, YES, Text, Unknown, Verdict
from podfit.model.workloads import Workload
from podfit.placement.overlays import HasMeta, Overlays, T, same_namespace


class Directory(SetOnce):
    """Looks up what is not a workload, by name or by namespace."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        defining: tuple[HasMeta, ...] = (*cluster.all(Workload), *cluster.all(PodDisruptionBudget))
        self.overlays = Overlays(cluster.inventory.pools, defining)
        self._by_name: dict[type, dict[Text, list[Any]]] = {}
        self._by_namespace: dict[type, dict[str | None, list[Any]]] = {}

    def named(self, kind: type[T], name: Text) -> Sequence[T]:
        if kind not in self._by_name:
            self._by_name[kind] = grouped(self.cluster.all(kind), lambda item: item.meta.name)
        return tuple(self._by_name[kind].get(name, ()))

    def cluster_wide(self, kind: type[T], name: Text, viewer: Meta) -> T | None:
        found = self.named(kind, name)
        return self.overlays.only(viewer, found) if found else None

    def beside(self, kind: type[T], name: Text, viewer: Meta) -> T | None:
        """The object of that name that is surely in the viewer's namespace."""
        found = self.overlays.in_namespace_of(viewer, self.named(kind, name))
        return next((item for item, verdict in found if verdict is YES), None)

    def namespace(self, viewer: Meta) -> Namespace | None:
        return self.cluster_wide(Namespace, viewer.namespace, viewer) if viewer.namespace else None

    def namespace_labels(self, viewer: Meta) -> Labels:
        namespace = self.namespace(viewer)
        stated: Labels = namespace.meta.labels if namespace else {Unknown(): Unknown()}
        return {**stated, "kubernetes.io/metadata.name": viewer.namespace or Unknown()}

    def limit_ranges(self, viewer: Meta) -> list[tuple[LimitRange, Verdict]]:
        return self._governing(LimitRange, viewer)

    def quotas(self, viewer: Meta) -> list[tuple[Quota, Verdict]]:
        return self._governing(Quota, viewer)

    def _governing(self, kind: type[T], viewer: Meta) -> list[tuple[T, Verdict]]:
        """The objects that apply to a whole namespace. One whose namespace is unstated only may apply."""
        everywhere = self.cluster.all(kind)
        if not everywhere:
            return []
        if kind not in self._by_namespace:
            self._by_namespace[kind] = grouped(everywhere, lambda item: item.meta.namespace)
        index = self._by_namespace[kind]
        nearby = [*index.get(viewer.namespace, ()), *index.get(None, ())] if viewer.namespace else everywhere
        found = self.overlays.in_namespace_of(viewer, nearby)
        return [(item, min(verdict, same_namespace(viewer, item.meta))) for item, verdict in found]

    @cached_property
    def autoscalers(self) -> Mapping[Workload, Sequence[tuple[Autoscaler, Verdict]]]:
        targeted: dict[Workload, list[tuple[Autoscaler, Verdict]]] = {}
        for scaler in self.cluster.all(Autoscaler):
            if isinstance(scaler.target_name, Unknown):
                by_name = self.named(Workload, str(scaler.target_name))
                named = by_name or [w for w in self.cluster.all(Workload) if w.meta.unit == scaler.meta.unit]
            else:
                named = by_name = self.named(Workload, scaler.target_name)
            candidates = [workload for workload in named if workload.meta.kind == scaler.target_kind]
            for workload, verdict in self.overlays.in_namespace_of(scaler.meta, candidates):
                targeted.setdefault(workload, []).append((scaler, verdict if by_name else UNKNOWN))
        return FrozenDict({workload: tuple(found) for workload, found in targeted.items()})


def picks_one_component(selector: LabelSelector | None, workload: Workload) -> bool:
    """For a workload known only from values. A broader selector may also pick pods of the chart that are not seen."""
    shared = {"app.kubernetes.io/instance"}
    shared |= {"app.kubernetes.io/name"} if "app.kubernetes.io/component" in workload.pod.labels else set()
    return selector is not None and any(each.key not in shared for each in selector.requirements)


def may_share_budget(budget: PodDisruptionBudget, workload: Workload) -> bool:
    """For a budget whose own pods are known. A stranger's labels that no file shows are not taken to be theirs."""
    stated: Labels = {key: value for key, value in workload.pod.labels.items() if isinstance(key, str)}
    is_stranger = workload.meta.unit.doubt and workload.meta.unit != budget.meta.unit
    return not (is_stranger and budget.selector and budget.selector.matches(stated) is NO)


class PodIndex:
    """Workloads by namespace and by the labels of their pods, so that a selector need not try them all."""

    def __init__(self, workloads: Sequence[Workload]) -> None:
        self._all = [workload for workload in workloads if workload.pod.labels or not workload.fragment]
        self._by_namespace = grouped(self._all, lambda workload: workload.meta.namespace)
        self._by_id = grouped(self._all, lambda workload: workload.meta.id)
        self._by_label: dict[tuple[Text, Text], list[Workload]] = {}
        self._unresolved: dict[Text | None, list[Workload]] = {}
        for workload in self._all:
            for key, value in workload.pod.labels.items():
                if isinstance(key, Unknown) or isinstance(value, Unknown):
                    self._unresolved.setdefault(key if isinstance(key, str) else None, []).append(workload)
                else:
                    self._by_label.setdefault((key, value), []).append(workload)

    def versions(self, workload: Workload) -> Sequence[Workload]:
        """Every definition of the same object."""
        return tuple(self._by_id.get(workload.meta.id, ()))

    def matching(self, selector: LabelSelector | None, namespace: str | None = None) -> dict[Workload, Verdict]:
        """By labels alone. With `namespace`, those that state another are left out."""
        if selector is None:
            return {}
        return {
            workload: verdict
            for workload in self._candidates(selector, namespace)
            if namespace is None or workload.meta.namespace in (None, namespace)
            if (verdict := selector.matches(workload.pod.labels)) is not NO
        }

    def _candidates(self, selector: LabelSelector, namespace: str | None) -> Iterable[Workload]:
        shortest = [self._all] if namespace is None else [self._by_namespace.get(key, []) for key in (namespace, None)]
        for requirement in selector.requirements:
            if requirement.operator == "In" and requirement.resolved:
                lists = [self._by_label.get((requirement.key, value), []) for value in requirement.values]
                lists += [self._unresolved.get(key, []) for key in (requirement.key, None)]
                shortest = min(shortest, lists, key=lambda parts: sum(map(len, parts)))
        return (workload for part in shortest for workload in part)
