"""The Kubernetes provider's typed resources, such as `kubernetes_deployment`, as the manifests that they stand for."""

import re
from typing import Any

from podfit.model.location import KeyPath, Ref
from podfit.model.meta import Unit
from podfit.model.verdict import Unknown
from podfit.sources.documents import Document
from podfit.sources.renderers.shapes import at, list_at, mapping_at, written_at
from podfit.sources.terraform.catalog import KNOWN_AFTER_APPLY, typed_kind
from podfit.sources.terraform.origins import RenamedOrigin

_CLUSTER_SCOPED = ("Namespace", "PriorityClass", "RuntimeClass", "StorageClass", "PersistentVolume")
_LISTS = frozenset(
    """containers initContainers tolerations volumes ports topologySpreadConstraints nodeSelectorTerms volumeMounts
    volumeDevices volumeClaimTemplates metrics limits matchExpressions matchFields allowedTopologies sysctls env envFrom
    matchLabelExpressions imagePullSecrets hostAliases readinessGates items sources rules policies
    preferredDuringSchedulingIgnoredDuringExecution requiredDuringSchedulingIgnoredDuringExecution""".split()  # noqa: SIM905
)
"""Blocks that may be repeated. Any other is one object."""
_SINGLE = (
    ("nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"),
    ("ephemeral", "volumeClaimTemplate"),
    *((source, "metric") for source in ("external", "object", "pods")),
)
"""By parent and name: the same, where it is one object after all."""
_MAPS = frozenset(
    """labels annotations node_selector match_labels requests limits hard parameters capacity volume_attributes
    default default_request max min max_limit_request_ratio""".split()  # noqa: SIM905
)
"""Their keys are the user's own."""
_RENAMED = {
    "storage_provisioner": "provisioner",
    "timezone": "timeZone",
    "host_ip": "hostIP",
    "host_ipc": "hostIPC",
    "host_pid": "hostPID",
    "target_cpu_utilization_percentage": "targetCPUUtilizationPercentage",
}
_TEXT = re.compile(r"(?:\w+_)?(?:names?|keys?|values?|path|limit)|namespaces?|image|args|command|schedule|handler")
"""The provider takes a number for text, and text for a number. These are text, unless they are in `_NUMBERS`."""
_NUMBERS = re.compile(r"\w+_history_limit|backoff_limit")
_FILLED_IN_LATER = (
    "node_name",
    "scheduler_name",
    "service_account_name",
    "resources",
    "requests",
    "limits",
    "strategy",
)
"""A plan shows these as unknown when the code leaves them out."""
_NOT_FIELDS = re.compile(r"id|timeouts|wait_\w+|generation|resource_version|uid|default_secret_name")
_SPREAD_DEFAULTS = {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}


def typed_object(resource_type: str, arguments: dict[str, Any], ref: Ref, unit: Unit) -> Document:
    """`ref` is that of `arguments`."""
    api_version, kind = typed_kind(resource_type) or ("", "")
    converter = _Converter(kind)
    data = {"apiVersion": api_version, "kind": kind, **converter.block(arguments, (), ())}
    if kind not in _CLUSTER_SCOPED and isinstance(data.get("metadata"), dict):
        data["metadata"].setdefault("namespace", "default")
    if kind == "HorizontalPodAutoscaler" and not at(data, "spec", "metrics") and not at(data, "spec", "behavior"):
        data["apiVersion"] = "autoscaling/v1"
    _add_provider_defaults(data)
    return Document(data, Ref(RenamedOrigin(ref, converter.sources)), unit)


def _add_provider_defaults(data: dict[str, Any]) -> None:
    spec = mapping_at(data, "spec", "jobTemplate", "spec") or mapping_at(data, "spec")
    pod = spec if data["kind"] == "Pod" else mapping_at(spec, "template", "spec")
    if data["kind"] in ("Job", "CronJob"):
        pod.setdefault("restartPolicy", "Never")
    for constraint in list_at(pod, "topologySpreadConstraints"):
        if isinstance(constraint, dict):
            constraint |= _SPREAD_DEFAULTS | constraint
    for strategy in (mapping_at(spec, "strategy"), mapping_at(spec, "updateStrategy")):
        if strategy.get("type") in ("Recreate", "OnDelete"):
            strategy.pop("rollingUpdate", None)


class _Converter:
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self.sources: dict[KeyPath, KeyPath] = {}
        """For each path in the manifest, the path in the resource."""

    def block(self, block: object, path: KeyPath, source: KeyPath) -> Any:
        self.sources[path] = source
        if not isinstance(block, dict):
            return {} if block is None else block
        fields: dict[str, Any] = {}
        for name, value in block.items():
            is_unset = value in (None, "", []) or (value == KNOWN_AFTER_APPLY and name in _FILLED_IN_LATER)
            if is_unset or not isinstance(name, str) or _NOT_FIELDS.fullmatch(name):
                continue
            if name == "persistent_volume_source":
                fields |= mapping_at(self.block(at(value, 0), path, (*source, name, 0)))
                self.sources[path] = source
            else:
                key = self._key(name, path)
                fields[key] = self._field(name, value, (*path, key), (*source, name))
        return fields

    def _key(self, name: str, parent: KeyPath) -> str:
        if (self._kind, name) == ("DaemonSet", "strategy"):
            return "updateStrategy"
        key = _RENAMED.get(name) or re.sub(r"_(.)", lambda letter: letter[1].upper(), name)
        plural = "policies" if key == "policy" else f"{key}s"
        is_probe_port = key == "port" and not (parent and isinstance(parent[-1], int))
        return plural if plural in _LISTS and (*parent[-1:], key) not in _SINGLE and not is_probe_port else key

    def _field(self, name: str, value: Any, path: KeyPath, source: KeyPath) -> Any:
        self.sources[path] = source
        if name in _MAPS:
            entries = at(value, 0) if isinstance(value, list) else value
            if not isinstance(entries, dict):
                return entries
            return {key: _text(item) for key, item in entries.items() if item is not None}
        blocks = [value] if isinstance(value, dict) else list_at(value)
        if path[-1] in _LISTS and path[-2:] not in _SINGLE and blocks:
            return [self.block(each, (*path, index), (*source, index)) for index, each in enumerate(blocks)]
        if blocks and isinstance(blocks[0], dict | None):
            return self.block(blocks[0], path, (*source, 0))
        is_text = bool(_TEXT.fullmatch(name)) and not _NUMBERS.fullmatch(name) and path != ("value",)
        convert = _text if is_text else _number_or_flag
        return [*map(convert, value)] if isinstance(value, list) else convert(value)


def _text(value: object) -> object:
    return value if isinstance(value, Unknown | dict | list) else written_at(value)


def _number_or_flag(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,18}", value):
        return int(value)
    return value == "true" if value in ("true", "false") else value
