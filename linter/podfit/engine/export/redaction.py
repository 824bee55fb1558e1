"""Takes out of the model the free text that scheduling does not need, since any of it may hold a secret."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from podfit.model.meta import Meta
from podfit.model.objects import StorageClass
from podfit.model.pods import Container, Pod
from podfit.model.pools import AutoscalerFlag

T = TypeVar("T")

_ANNOTATIONS = (
    "podfit/",
    "karpenter.sh/do-not-",
    "eks.amazonaws.com/compute-type",
    "scheduler.alpha.kubernetes.io/",
    "openshift.io/node-selector",
    "storageclass.kubernetes.io/is-default-class",
)
_AUTOSCALER_FLAGS = ("expander", "expendable-pods-priority-cutoff", "max-nodes-total")
_STORAGE_PARAMETERS = ("type", "skuname", "storageaccounttype", "replication-type", "protocol")


def redacted(value: T) -> T:
    inner: Any = value
    if type(inner) is tuple:
        inner = tuple(map(redacted, inner))
    elif is_dataclass(inner) and not isinstance(inner, type):
        parts = {each.name: redacted(getattr(inner, each.name)) for each in fields(inner)} | _kept(inner)
        if any(part is not getattr(inner, name) for name, part in parts.items()):
            inner = replace(inner, **parts)
    result: T = inner
    return result


def _kept(record: object) -> dict[str, object]:
    match record:
        case Meta() | Pod():
            used = {key: value for key, value in record.annotations.items() if str(key).startswith(_ANNOTATIONS)}
            return {"annotations": used}
        case Container():
            # Placeholder pods and node agents are known by their image's name, or by the command `sleep`.
            name = record.image.rpartition("/")[2].partition("@")[0].partition(":")[0]
            commands = (argument.partition(" ")[0] for argument in record.arguments)
            return {"image": name, "arguments": tuple(each for each in commands if each in ("sleep", "/bin/sleep"))}
        case AutoscalerFlag() if record.name not in _AUTOSCALER_FLAGS:
            return {"name": "", "value": ""}
        case StorageClass():
            return {"parameters": tuple(each for each in record.parameters if each[0].lower() in _STORAGE_PARAMETERS)}
    return {}
