"""Which function reads which kind, other than pools and operators' pods."""

from collections.abc import Callable

from podfit.model.kinds import CHART_VALUES
from podfit.model.meta import Meta
from podfit.model.objects import ServiceAccount
from podfit.readers.fields import Field
from podfit.readers.objects import mutators, namespaces, policies, scaling, storage
from podfit.readers.workloads import chart_values, controllers

Reader = Callable[[Meta, Field], object]
"""Takes the root of a document. Gives an object, a list of them, or None."""

_ROWS: dict[str, Reader] = {
    "Pod Job CronJob Rollout": controllers.read_controller,
    "Deployment StatefulSet DaemonSet ReplicaSet ReplicationController": controllers.read_controller,
    CHART_VALUES: chart_values.read_chart_values,
    "Cluster": policies.read_postgres,
    "PodDisruptionBudget": policies.read_budget,
    "PriorityClass": policies.read_priority_class,
    "RuntimeClass": policies.read_runtime_class,
    "PersistentVolumeClaim": lambda meta, root: storage.read_claim(meta, root["spec"]),
    "ConfigMap": policies.read_priority_expander,
    "HorizontalPodAutoscaler": scaling.read_hpa,
    "ScaledObject": scaling.read_scaled_object,
    "HorizontalRunnerAutoscaler": lambda meta, root: scaling.read_hpa(meta, root, "RunnerDeployment"),
    "VerticalPodAutoscaler": scaling.read_vpa,
    "Namespace": namespaces.read_namespace,
    "LimitRange": namespaces.read_limit_range,
    "ResourceQuota": namespaces.read_quota,
    "ServiceAccount": lambda meta, _: ServiceAccount(meta),
    "PersistentVolume": storage.read_volume,
    "StorageClass": storage.read_storage_class,
    "ClusterPolicy Policy MutatingPolicy Assign ModifySet MutatingAdmissionPolicy": mutators.read_mutator,
}
_READERS = {name: reader for names, reader in _ROWS.items() for name in names.split()}


def reader_of(api_version: str, kind: str) -> Reader:
    """For a kind that `is_read`: `model/kinds.py` has told it from its namesakes in other groups."""
    return _READERS[CHART_VALUES if api_version.startswith(CHART_VALUES) else kind]
