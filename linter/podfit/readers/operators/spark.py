"""The resources and the selector that Spark works out for a driver or an executor."""

import re
from collections.abc import Iterator
from contextlib import suppress

from podfit.model.location import KeyPath
from podfit.model.verdict import Unknown
from podfit.readers.fields import Field

_JVM_SIZE = re.compile(r"([0-9]{1,12})(?:([kmgt])b?)?")
_MEBIBYTES = {"k": 1 / 1024, "m": 1, None: 1, "g": 1024, "t": 1024**2}
_DEFAULT_HEAP, _LEAST_OVERHEAD = 1024, 384
_JVM_OVERHEAD, _OTHER_OVERHEAD = 0.1, 0.4


def spark_resources(pod: Field, application: Field) -> Iterator[tuple[KeyPath, Field]]:
    """Each amount with its path under `resources`. `pod` is the application's `driver` or `executor`."""
    role, settings = pod.path[-1], application["sparkConf"]
    cores = pod["coreRequest"] or settings[f"spark.kubernetes.{role}.request.cores"] or pod["cores"]
    yield ("requests", "cpu"), cores or Field(1, *pod.ref)
    heap = pod["memory"] or settings[f"spark.{role}.memory"]
    overhead = pod["memoryOverhead"] or settings[f"spark.{role}.memoryOverhead"]
    factor = (
        settings[f"spark.{role}.memoryOverheadFactor"]
        or application["memoryOverheadFactor"]
        or settings["spark.kubernetes.memoryOverheadFactor"]
    )
    default_factor = _OTHER_OVERHEAD if application["type"].value in ("Python", "R") else _JVM_OVERHEAD
    memory: str | Unknown = Unknown(str(heap.value))
    with suppress(ValueError, OverflowError):
        size = _mebibytes(heap) if heap else _DEFAULT_HEAP
        share = float(str(factor.value)) if factor else default_factor
        memory = f"{size + (_mebibytes(overhead) if overhead else max(int(size * share), _LEAST_OVERHEAD))}Mi"
    for section in ("requests", "limits"):
        yield (section, "memory"), Field(memory, *heap.ref)
    if isinstance(device := pod["gpu"]["name"].value, str):
        yield ("limits", device), pod["gpu"]["quantity"]


def spark_selectors(pod: Field, application: Field) -> Iterator[tuple[str, Field]]:
    """The node selector in `sparkConf`, the pod's own first."""
    for prefix in (f"spark.kubernetes.{pod.path[-1]}.node.selector.", "spark.kubernetes.node.selector."):
        for key, value in application["sparkConf"].items():
            if isinstance(key, str) and key.startswith(prefix):
                yield key.removeprefix(prefix), value


def _mebibytes(size: Field) -> int:
    match = _JVM_SIZE.fullmatch(str(size.value).lower())
    if match is None:
        raise ValueError(size.value)
    return int(int(match[1]) * _MEBIBYTES[match[2]])
