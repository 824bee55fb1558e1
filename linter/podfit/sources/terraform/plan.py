"""The output of `terraform show -json`: a plan, or state."""

import json
from collections.abc import Iterator
from typing import Any

from podfit.model.doubts import unread_input
from podfit.model.location import Ref, Span, ref_at
from podfit.model.meta import Unit
from podfit.model.verdict import Unknown
from podfit.sources.documents import Loaded
from podfit.sources.renderers.helm.values import parse_values
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, list_at, text_at
from podfit.sources.terraform import catalog
from podfit.sources.terraform.objects.addons import addon_workloads
from podfit.sources.terraform.objects.embedded import as_object, from_text
from podfit.sources.terraform.objects.releases import release_of
from podfit.sources.terraform.objects.typed import typed_object
from podfit.sources.terraform.origins import JoinedOrigin
from podfit.sources.terraform.resources import Resource, as_documents
from podfit.sources.yaml.manifests import unreadable
from podfit.sources.yaml.positions import YamlOrigin

_SENSITIVE = Unknown("(sensitive)")
_COMPUTED_WHEN_ABSENT = (
    "node_pool",
    "cluster_autoscaling",
    "compute_config",
    "remote_network_config",
    "node_provisioning_profile",
)
"""A cluster's blocks that a plan leaves wholly unknown when the code does not have them."""
_MAY_BE_ZERO = ("value", "parallelism", "backoff_limit")


def load_plan(file: str, text: str) -> Loaded | None:
    """None if the text is no such output."""
    if '"format_version"' not in text or ('"terraform_version"' not in text and '"root_module"' not in text):
        return None
    try:
        return _load(file, text, json.loads(text))
    except json.JSONDecodeError as error:
        if not text.lstrip().startswith("{"):
            return None
        span, problem = Span(file, error.lineno, error.colno, error.colno + 1), error.msg
    except (RecursionError, ValueError):
        span, problem = Span(file), "it is nested too deeply, or holds too long a number"
    return Loaded([], [unread_input(file, problem, True, True)], unreadable(span, problem, "").unreadable)


def _load(file: str, text: str, data: object) -> Loaded | None:
    if not isinstance(data, dict) or "format_version" not in data or not ("planned_values" in data or "values" in data):
        return None
    top = "planned_values" if "planned_values" in data else "values"
    unknowns = {
        str(at(change, "address")): at(change, "change", "after_unknown")
        for change in list_at(data.get("resource_changes"))
        if not at(change, "deposed")
    }
    loaded, resources = Loaded(), []
    origin = YamlOrigin(file, text, editable=False)
    for module, resource, ref in _resources(at(data, top, "root_module"), Ref(origin, (top, "root_module"))):
        kind, address = str(resource.get("type")), str(resource.get("address"))
        values = _masked(resource.get("values") or {}, unknowns.get(address), catalog.KNOWN_AFTER_APPLY)
        values = _masked(values, resource.get("sensitive_values"), _SENSITIVE) if kind in catalog.RESOURCES else values
        if kind in catalog.RESOURCES and isinstance(values, dict):
            wanted = {name: value for name, value in values.items() if catalog.may_shape_nodes(name)}
            wanted |= {name: None for name in _COMPUTED_WHEN_ABSENT if wanted.get(name) == catalog.KNOWN_AFTER_APPLY}
            resources.append(Resource(kind, address, module, wanted, ref.child("values")))
        elif kind == catalog.RELEASE and isinstance(values, dict):
            # The line of a value is no place to edit, and may show a secret.
            place = ref_at(ref.span())
            loaded.jobs.append(release_of(values, place, _layers(values.get("values"), place), address, None))
            if catalog.is_karpenter_chart(values.get("chart")):
                resources.append(Resource(catalog.KARPENTER, address, module, {}, ref))
        elif kind == catalog.ADDON:
            place, stated = ref_at(ref.span()), at(values, "configuration_values")
            layers = _layers([] if stated == catalog.KNOWN_AFTER_APPLY else [stated], place)
            name, version = text_at(values, "addon_name"), at(values, "addon_version")
            loaded.documents += addon_workloads(name, version, layers, place, Unit(file))
        elif catalog.typed_kind(kind) and isinstance(values, dict):
            place = Ref(JoinedOrigin(ref, {"values": ref.child("values")}), ("values",))
            loaded.documents.append(typed_object(kind, _without_unset(values), place, Unit(file)))
        elif kind in catalog.MANIFESTS and (objects := _objects(kind, values, ref, Unit(file))):
            loaded.add(objects)
        elif hidden := _hidden(kind, values):
            loaded.skipped.append(unread_input(file, f"{address}: podfit cannot read it", *hidden))
    if data.get("errored") is True or data.get("complete") is False:
        loaded.skipped.append(unread_input(file, "the plan is incomplete", True, True))
    loaded.documents += as_documents(resources, file)
    return loaded


def _resources(module: object, ref: Ref) -> Iterator[tuple[str, dict[str, Any], Ref]]:
    for index, resource in enumerate(list_at(at(module, "resources"))):
        if at(resource, "mode") == "managed" and not resource.get("deposed_key"):
            yield str(at(module, "address") or ""), resource, ref.child("resources", index)
    for index, child in enumerate(list_at(at(module, "child_modules"))):
        yield from _resources(child, ref.child("child_modules", index))


def _objects(kind: str, values: object, resource: Ref, unit: Unit) -> Loaded | None:
    argument = catalog.MANIFESTS[kind]
    body = at(values, argument)
    ref = Ref(JoinedOrigin(resource, {argument: resource.child("values", argument)}), (argument,))
    if not isinstance(body, str):
        return as_object(body, ref, unit)
    # The argument's own line holds the whole manifest, and the provider marks it as sensitive.
    return from_text(body, [Ref(ref.origin).span()], unit)


def _layers(texts: object, ref: Ref) -> list[Layer | None]:
    stated = filter(None, texts if isinstance(texts, list) else [texts])
    return [parse_values(text, ref) if isinstance(text, str) else None for text in stated]


def _without_unset(value: Any) -> Any:
    """A typed resource's state has 0 for a number that is not set."""
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if type(item) is not int or item or key in _MAY_BE_ZERO}
        return {key: _without_unset(item) for key, item in kept.items()}
    return [*map(_without_unset, value)] if isinstance(value, list) else value


def _hidden(kind: str, values: object) -> tuple[bool, bool] | None:
    """Whether a resource that is not read may hide pools, and workloads."""
    if kind in catalog.MANIFESTS:
        return True, True
    if catalog.deploys_objects(kind):
        return False, True
    makes_nodes = kind in catalog.SCALING_GROUPS and catalog.NODE_WORDS.search(str(values))
    return (True, False) if makes_nodes or kind in catalog.RESOURCES or catalog.is_other_pool(kind) else None


def _masked(value: object, mask: object, stand_in: Unknown) -> object:
    """`mask` has the shape of `value`, with `true` where `stand_in` belongs."""
    if mask is True:
        return stand_in
    if isinstance(mask, dict) and isinstance(value, dict):
        inner = {key: _masked(value.get(key), part, stand_in) for key, part in mask.items()}
        return value | {key: item for key, item in inner.items() if item is not None}
    if isinstance(mask, list) and isinstance(value, list):
        items = value + [None] * (len(mask) - len(value))
        return [_masked(item, mask[index] if index < len(mask) else None, stand_in) for index, item in enumerate(items)]
    return value
