"""A release's values: how they merge, and what they say of placement when the chart is not at hand."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from podfit.model.location import KeyPath, Ref
from podfit.model.meta import Unit
from podfit.model.verdict import Unknown
from podfit.sources import placeholders
from podfit.sources.documents import Document
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.layers import Layer, LayeredOrigin
from podfit.sources.renderers.shapes import at, list_at, mapping_at, members
from podfit.sources.renderers.tree import RenderError, Tree
from podfit.sources.yaml.composer import ParseError, compose
from podfit.sources.yaml.positions import YamlOrigin

VALUES = "podfit/values"

_STEP = re.compile(r"((?:\\.|[^.\[\\])+)|\[([0-9]{1,3})\]")
_KEY = re.compile(r"(?:(?:\\.|[^.\[\\])++(?:\[[0-9]{1,3}\])*+(?:\.|\Z))++")
_AFFINITIES = frozenset(("nodeAffinity", "podAffinity", "podAntiAffinity"))


def parse_values(text: str, root: Ref) -> Layer | None:
    try:
        data = compose(text)
    except ParseError:
        return None
    return Layer(data or {}, root) if isinstance(data, dict | None) else None


def values_file(tree: Tree, path: str) -> Layer | None:
    """None if it cannot be read."""
    try:
        text = tree.text(path)
    except RenderError:
        return None
    return parse_values(placeholders.substitute(text, tree.cluster.variables), Ref(YamlOrigin(tree.name(path), text)))


def with_setting(given: Sequence[Layer | None], key: str, value: object, ref: Ref) -> list[Layer | None]:
    """After `helm --set key=value`. As elsewhere in `given`, None stands for what cannot be read."""
    if not _KEY.fullmatch(key):
        return [*given, None]
    steps = tuple(int(index) if index else re.sub(r"\\(.)", r"\1", name) for name, index in _STEP.findall(key))
    to_list = next((steps[:depth] for depth, step in enumerate(steps) if isinstance(step, int)), ())
    # An index changes a list that the release gives, but replaces one that is only the chart's default.
    is_new = to_list and not isinstance(at(_merged_data(filter(None, given)), *to_list), list)
    return [*given, *([Layer([], ref, to_list)] if is_new else ()), Layer(value, ref, steps)]


def typed(text: str, *, as_text: bool = False) -> object:
    """As `helm --set` reads a value."""
    if text.startswith("{") and text.endswith("}") and not text.startswith("{{"):
        return [typed(item.strip("{}"), as_text=as_text) for item in re.split(r"(?<!\\),", text[1:-1])]
    marked = placeholders.mark(text.replace("\\,", ","))
    if as_text or isinstance(marked, Unknown):
        return marked
    words = {"true": True, "false": False, "null": None}
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else words.get(text.lower(), marked)


def merged(layers: Sequence[Layer]) -> Ref:
    """The values as Helm merges them. The origin holds the data."""
    return Ref(LayeredOrigin(_merged_data(layers), layers))


def _merged_data(layers: Iterable[Layer]) -> dict[Any, Any]:
    data: dict[Any, Any] = {}
    for layer in layers:
        data = mapping_at(_merge(data, layer.data, layer.prefix))
    return data


def data_of(values: Ref) -> Any:
    assert isinstance(values.origin, LayeredOrigin)
    return values.origin.data


def _merge(lower: Any, upper: Any, path: KeyPath = ()) -> Any:
    """`upper` lands at `path`."""
    if not path:
        if not (isinstance(lower, dict) and isinstance(upper, dict)):
            return upper
        return lower | {key: _merge(lower.get(key), value) for key, value in upper.items()}
    step, items = path[0], list_at(lower)
    inner = _merge(at(lower, step), upper, path[1:])
    if isinstance(step, str):
        return mapping_at(lower) | {step: inner}
    return [*items[:step], *[None] * (step - len(items)), inner, *items[step + 1 :]]


def placement_documents(release: Release, layers: Sequence[Layer], under: KeyPath = ()) -> list[Document]:
    """One for each mapping in the values, at or below `under`, that steers pods."""
    if not layers:
        return []
    values = merged(layers)
    reason = f"Only the values of {release.name} were read; its chart may add to them (--allow-remote renders it)."
    unit = Unit(f"{release.ref.origin.file} ({release.name})", rendered=True, provisional=reason)
    documents = []
    for path, own in _steering(at(data_of(values), *under), under):
        parts = [Layer(value, values.child(*path, key), ("spec", key)) for key, value in own.items()]
        # By a widespread convention, a component without tolerations of its own gets the global ones.
        shared = _placement(at(data_of(values), "global")).get("tolerations")
        if shared and "tolerations" not in own:
            parts.append(Layer(shared, values.child("global", "tolerations"), ("spec", "tolerations")))
        metadata = {"name": ".".join(map(str, (release.name, *path))), "namespace": release.namespace}
        spec = {part.prefix[1]: part.data for part in parts}
        data = {"apiVersion": VALUES, "kind": release.kind, "metadata": metadata, "spec": spec}
        documents.append(Document(data, Ref(LayeredOrigin(data, [Layer(None, parts[0].ref), *parts])), unit))
    return documents


def _steering(data: Any, path: KeyPath) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    if at(data, "enabled") is False:
        return
    own = _placement(data)
    if own:
        yield path, own
    for key, value in members(data):
        if key not in own and isinstance(key, str | int):
            yield from _steering(value, (*path, key))


def _placement(data: Any) -> dict[str, Any]:
    """Only the fields that have Kubernetes's own shape: charts reuse the names for switches and presets."""
    selector, affinity, tolerations = (at(data, key) for key in ("nodeSelector", "affinity", "tolerations"))
    fields: dict[str, Any] = {}
    if isinstance(selector, dict) and not any(isinstance(value, dict | list) for value in selector.values()):
        fields["nodeSelector"] = {key: value for key, value in selector.items() if value is not None}
    if isinstance(affinity, dict) and _AFFINITIES.issuperset(affinity):
        fields["affinity"] = affinity if all(isinstance(value, dict) for value in affinity.values()) else None
    if isinstance(tolerations, list):
        fields["tolerations"] = tolerations if None not in tolerations else None
    return {key: value for key, value in fields.items() if value}
