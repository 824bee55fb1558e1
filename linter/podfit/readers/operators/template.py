"""Puts together the pod template that an operator would make, as a row describes it."""

from collections.abc import Mapping
from typing import Any

from podfit.model.location import KeyPath, Ref
from podfit.readers.fields import Field
from podfit.readers.operators.paths import Place
from podfit.readers.operators.spark import spark_resources, spark_selectors
from podfit.readers.workloads.assembled import AssembledOrigin

Row = Mapping[str, Any]
"""As `kind` in schemas/config.json describes it."""

# Operators use `resources` for their main container, not for the pod.
POD_FIELDS = (
    *("nodeName", "nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "hostNetwork"),
    *("priorityClassName", "runtimeClassName", "schedulerName", "containers", "initContainers", "volumes"),
)
_ANTI_AFFINITY = ("spec", "affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution")


def fields_of(row: Row) -> list[str]:
    return [name for name in POD_FIELDS if name not in row.get("ignores", ())]


def assemble(row: Row, place: Place) -> Field:
    """Each field of the result leads back to the one that it was taken from."""
    template = _Template(place.here.ref)
    if "template" in row:
        template.take((), place.find(row["template"]))
    if "podSpec" in row:
        for name in fields_of(row):
            template.take(("spec", name), place.find(row["podSpec"])[name])
    for name, path in row.get("fields", {}).items():
        template.take(("spec", *name.split(".")), place.find(path))
    if "metadata" in row:
        for name in ("labels", "annotations"):
            template.take(("metadata", name), place.find(row["metadata"])[name])
    for name, container in row.get("containers", {}).items():
        if place.meets(container):
            _add_container(template, str(place.fill(name)), container, place)
    if (apart := row.get("antiAffinity")) and place.meets(apart):
        key = place.find(apart["topologyKey"])
        selector = {"matchLabels": {name: place.fill(value) for name, value in apart["labels"].items()}}
        term = template.append(
            _ANTI_AFFINITY, {"labelSelector": selector}, place.find(next(iter(apart.get("when", ".")))).ref
        )
        template.take((*term, "topologyKey"), key)
    return template.field


def _add_container(template: "_Template", name: str, row: Row, place: Place) -> None:
    named = (item.path for item in template.at(("spec", "containers")) if item["name"].value == name)
    container = next(named, None) or template.append(("spec", "containers"), {"name": name}, place.here.ref)
    path = (*container, "resources")
    if row.get("patchWins") and template.at(path):
        for section, amounts in place.find(row["resources"]).items():
            for resource, amount in amounts.items():
                if not template.at((*path, str(section), str(resource))):
                    template.take((*path, str(section), str(resource)), amount)
    elif "resources" in row:
        template.take(path, place.find(row["resources"]))
    if "sparkApplication" in row:
        for inner, field in spark_resources(place.here, place.find(row["sparkApplication"])):
            template.generate((*path, *inner), field.value, field.ref)
        for key, value in spark_selectors(place.here, place.find(row["sparkApplication"])):
            if not template.at(("spec", "nodeSelector", key)):
                template.generate(("spec", "nodeSelector", key), value.value, value.ref)
    for resource, default in row.get("missingRequests", {}).items():
        if not template.at((*path, "requests", resource)):
            template.generate((*path, "requests", resource), default, template.at(path).ref)
    stated = template.at(path)
    if "defaultResources" in row and not (stated["requests"] or stated["limits"]):
        template.generate(path, row["defaultResources"], place.here.ref)
    if "defaultRequests" in row and not stated["requests"]:
        template.generate((*path, "requests"), row["defaultRequests"], place.here.ref)
    if row.get("limitsMatchRequests") and not stated["limits"]:
        template.generate((*path, "limits"), template.at((*path, "requests")).value, place.here.ref)


class _Template:
    def __init__(self, whole: Ref) -> None:
        self._origin = AssembledOrigin(whole)
        self.field = Field({}, self._origin)

    def at(self, path: KeyPath) -> Field:
        field = self.field
        for step in path:
            field = field[step] if isinstance(step, str) else list(field)[step]
        return field

    def take(self, path: KeyPath, source: Field) -> None:
        """A list adds to one that is there. A field that is not set only says where a fix would put it."""
        if type(self.at(path).value) is list and type(source.value) is list:
            for item in source:
                self._origin.sources[self.append(path, item.value, item.ref)] = item.ref
        elif source or not self.at(path).value:
            self._origin.sources[path] = source.ref
            if source:
                self.field.value = _with(self.field.value, path, source.value)

    def generate(self, path: KeyPath, value: object, cause: Ref) -> None:
        """Sets a value that the operator works out, and so no fix can edit."""
        self._origin.sources[path] = Ref(AssembledOrigin(cause))
        self.field.value = _with(self.field.value, path, value)

    def append(self, path: KeyPath, value: object, cause: Ref) -> KeyPath:
        items = [item.value for item in self.at(path)]
        self.field.value = _with(self.field.value, path, [*items, value])
        self._origin.sources[*path, len(items)] = Ref(AssembledOrigin(cause))
        return (*path, len(list(self.at(path))) - 1)


def _with(data: Any, path: KeyPath, value: object) -> Any:
    """A copy with one value set. Whatever does not resolve stays as it is."""
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(step, int) and type(data) is list:
        return [*data[:step], _with(data[step], rest, value), *data[step + 1 :]]
    if isinstance(step, str) and (data is None or type(data) is dict):
        return {**(data or {}), step: _with((data or {}).get(step), rest, value)}
    return data
