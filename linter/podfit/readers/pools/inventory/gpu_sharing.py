"""Time-slicing and partitioning make a node offer more GPUs than its type has. How many more is unknown.

So is how many devices a DeviceClass serves.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from podfit.model.machines import Machine, Machines
from podfit.model.pools import Pool
from podfit.model.quantity import UNIT
from podfit.readers.fields import Field
from podfit.readers.platforms.allocatable import GPU_RESOURCES
from podfit.sources.documents import Document

_GPU = GPU_RESOURCES["nvidia"]
_POOL_LABELS = ("nvidia.com/device-plugin.config", "nvidia.com/mig.config")
_CONFIGURERS = ("ConfigMap", "HelmRelease", "Application")
_NAME_HINTS = ("nvidia", "gpu", "slic", "nvdp", "plugin")


def with_shared_gpus(pools: Iterable[Pool], documents: Iterable[Document]) -> list[Pool]:
    everywhere = any(map(_shares_gpus, documents))
    return [
        replace(pool, machines=_uncounted(pool.machines))
        if everywhere or any(key in pool.labels for key in _POOL_LABELS)
        else pool
        for pool in pools
    ]


def with_device_classes(pools: list[Pool], documents: Iterable[Document]) -> list[Pool]:
    classes = (Field.of(each) for each in documents if each.kind == "DeviceClass")
    served = frozenset(str(name) for each in classes if (name := each.at("spec", "extendedResourceName").text()))
    return [replace(pool, machines=_served(pool.machines, served)) for pool in pools] if served else pools


@lru_cache(maxsize=1024)
def _served(machines: Machines, resources: frozenset[str]) -> Machines:
    return Machines((replace(each, by_drivers=resources) for each in machines.types), machines.keys, machines.catalog)


def _shares_gpus(document: Document) -> bool:
    if document.kind == "NodeOverlay":
        return (Field.of(document).at("spec", "capacity", _GPU).quantity() or 0) > UNIT
    if document.kind not in _CONFIGURERS:
        return False
    name = str(Field.of(document).at("metadata", "name").text())
    return any(hint in name for hint in _NAME_HINTS) and "timeSlicing" in str(document.data)


@lru_cache(maxsize=1024)
def _uncounted(machines: Machines) -> Machines:
    def without_count(machine: Machine) -> Machine:
        if machine.measured or not machine.allocatable.get(_GPU):
            return machine
        return replace(machine, allocatable={name: n for name, n in machine.allocatable.items() if name != _GPU})

    return Machines(map(without_count, machines.types), machines.keys, machines.catalog)
