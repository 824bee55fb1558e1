"""Finds the parts of a release's values that describe pods, by the names and shapes that most charts share."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from podfit.model.location import KeyPath
from podfit.sources.renderers.helm.blocks import SWITCHES
from podfit.sources.renderers.helm.values import below
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, mapping_at, members

PLACEMENT = ("nodeSelector", "affinity", "tolerations")

CLAIM_NAMES = ("existingClaim", "existingClaimName", "existingVolumeClaim", "claimName")
_SHARED = ("global", "defaultPodOptions")
"""Mappings whose pod fields apply to every pod beside and below them that does not set its own."""
_INHERITED = (*PLACEMENT, "topologySpreadConstraints", "antiAffinity", "hostNetwork")
_WRAPPER = re.compile(
    r"pod|podOptions|podTemplate|template|spec|\w+Spec|deployment|stateful[sS]et|daemon[sS]et|workload|container"
)
"""Keys that group some fields of the pod around them."""
_CONTAINER_LISTS = {
    **dict.fromkeys(("containers", "extraContainers", "sidecars"), "containers"),
    **dict.fromkeys(("initContainers", "extraInitContainers"), "initContainers"),
}
_AFFINITIES = frozenset(("nodeAffinity", "podAffinity", "podAntiAffinity"))
_WORKLOAD_KINDS = ("daemonset", "deployment", "statefulset", "job", "cronjob")


def _is_selector(value: Any) -> bool:
    return any(each is not None for each in mapping_at(value).values()) and not any(
        isinstance(each, dict | list) for each in value.values()
    )


def _is_affinity(value: Any) -> bool:
    parts = mapping_at(value)
    return bool(parts) and _AFFINITIES.issuperset(parts) and all(isinstance(each, dict) for each in parts.values())


def _is_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and None not in value


def _is_resources(value: Any) -> bool:
    return any(name != "storage" for section in ("requests", "limits") for name in mapping_at(value, section))


def _is_count(value: Any) -> bool:
    return not isinstance(value, bool | dict | list) and re.fullmatch(r"[0-9]{1,6}", str(value)) is not None


def names_a_disk(value: Any) -> bool:
    stated = mapping_at(value)
    return not is_off(stated) and any(map(stated.get, (*CLAIM_NAMES, "accessMode")))


def _is_mapping(value: Any) -> bool:
    return bool(mapping_at(value))


# Each field, the keys that charts give it, and a test of its shape: charts reuse the keys for other things.
_FIELDS: tuple[tuple[str, str, Callable[[Any], bool]], ...] = (
    ("nodeSelector", "nodeSelector", _is_selector),
    ("affinity", "affinity", _is_affinity),
    ("tolerations", "tolerations", _is_list),
    ("topologySpreadConstraints", "topologySpreadConstraints", _is_list),
    ("antiAffinity", "podAntiAffinityPreset podAntiAffinity antiAffinity", lambda value: value in ("hard", "soft")),
    ("antiAffinityKey", "podAntiAffinityTopologyKey antiAffinityTopologyKey topologyKey", lambda value: bool(value)),
    ("nodeAffinityPreset", "nodeAffinityPreset", lambda value: at(value, "type") == "hard"),
    ("hostNetwork", "hostNetwork", lambda value: value is True or at(value, "enabled") is True),
    ("resources", "resources", _is_resources),
    ("replicas", "minReplicas replicaCount replicas", _is_count),
    ("count", "count", _is_count),
    ("autoscaling", "autoscaling hpa horizontalPodAutoscaler keda", _is_mapping),
    ("budget", "podDisruptionBudget pdb disruptionBudget", _is_mapping),
    ("persistence", "persistence", lambda value: at(value, "enabled") is True),
    ("disks", "persistence storage", lambda value: any(map(names_a_disk, (value, *mapping_at(value).values())))),
    ("volumes", "extraVolumes volumes", lambda value: "persistentVolumeClaim" in str(value)),
    ("strategy", "deploymentStrategy strategy updateStrategy", lambda value: bool(value)),
    ("kind", "kind type mode controllerType", lambda value: str(value).lower() in _WORKLOAD_KINDS),
    ("labels", "podLabels", _is_selector),
)
_SIGNS_OF_A_POD = frozenset((*_INHERITED, "nodeAffinityPreset", "resources", "replicas", "autoscaling", "budget"))


@dataclass
class Component:
    """The values of one kind of pod."""

    path: KeyPath
    fields: dict[str, Layer] = field(default_factory=dict)
    """Its own, by the names in `_FIELDS`."""
    inherited: Mapping[str, Layer] = field(default_factory=dict)
    containers: list[tuple[str, str, Layer]] = field(default_factory=list)
    """For each further container: the pod's list that it is in, its name, and its `resources`."""
    placed_at: KeyPath | None = None
    """The mapping that holds its selector, affinity or tolerations. It gives the workload its name."""
    is_shared: bool = False
    """It is not a pod, but holds the defaults of others."""

    def get(self, name: str) -> Layer | None:
        return self.fields.get(name) or self.inherited.get(name)


def is_off(data: Any) -> bool:
    return any(at(data, switch) is False for switch in SWITCHES)


def components_in(
    values: Layer, path: KeyPath = (), inherited: Mapping[str, Layer] | None = None
) -> Iterator[Component]:
    """Those at or below `path`, at any depth."""
    here = below(values, *path)
    if is_off(here.data) or not isinstance(here.data, dict | list):
        return
    inherited = dict(inherited or {})
    for shared in (_fields_of(below(here, key)) for key in _SHARED):
        inherited |= {name: value for name, value in shared.items() if name in _INHERITED}
    if path[-1:] == ("controllers",):
        # The common library's controllers share the disks that stand beside them.
        inherited |= {key: each for key, each in _fields_of(below(values, *path[:-1])).items() if key == "disks"}
    component = Component(path, inherited=inherited, is_shared=bool(path) and path[-1] in _SHARED)
    rest = _absorb(component, values, path)
    if component.placed_at is not None or (_describes_a_pod(component) and not component.is_shared):
        yield component
    for inner in rest:
        yield from components_in(values, inner, inherited)


def _describes_a_pod(component: Component) -> bool:
    signs = component.fields.keys() & _SIGNS_OF_A_POD
    # The items of a list have `replicas` for many reasons: topics, indexes, storage pools.
    if signs == {"replicas"} and any(isinstance(step, int) for step in component.path):
        return False
    mounts = "strategy" in component.fields and (component.get("disks") or component.get("volumes"))
    return bool(signs or component.containers or mounts or "persistence" in component.fields)


def _absorb(component: Component, values: Layer, path: KeyPath) -> list[KeyPath]:
    """Takes the pod's fields from one mapping and its wrappers. Returns the places that may hold other pods."""
    here, rest = below(values, *path), []
    own = _fields_of(here)
    component.fields |= own
    if component.placed_at is None and not own.keys().isdisjoint(PLACEMENT):
        component.placed_at = path
    taken = {value.ref.path[-1] for name, value in own.items() if name not in ("persistence", "disks")}
    for key, value in members(here.data):
        if key in taken or not isinstance(key, str | int) or is_off(value):
            continue
        if key in _CONTAINER_LISTS:
            component.containers += _containers(_CONTAINER_LISTS[str(key)], below(here, key))
        if _WRAPPER.fullmatch(str(key)) and _fields_of(below(here, key)).keys().isdisjoint(component.fields):
            if str(key).lower() == "daemonset" and at(value, "enabled") is True:
                component.fields["kind"] = Layer("DaemonSet", here.ref.child(key))
            rest += _absorb(component, values, (*path, key))
        elif key not in _CONTAINER_LISTS:
            rest.append((*path, key))
    return rest


def _fields_of(mapping: Layer) -> dict[str, Layer]:
    stated, found = mapping_at(mapping.data), {}
    for name, keys, has_shape in _FIELDS if stated else ():
        if key := next((key for key in keys.split() if key in stated and has_shape(stated[key])), None):
            found[name] = below(mapping, key)
    return found


def _containers(role: str, listed: Layer) -> Iterator[tuple[str, str, Layer]]:
    for key, container in members(listed.data):
        if _is_resources(at(container, "resources")) and not is_off(container):
            yield role, str(at(container, "name") or key), below(listed, key, "resources")
