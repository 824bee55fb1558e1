"""A HelmRelease's post-renderers: kustomize, run on what helm wrote."""

from collections.abc import Iterator, Sequence
from typing import Any

from podfit.model.location import Ref
from podfit.model.meta import Unit
from podfit.sources.documents import Document
from podfit.sources.renderers.kustomize.patches import Patch, parse_patches
from podfit.sources.renderers.layers import Layer, LayeredOrigin, inside
from podfit.sources.renderers.outputs import manifests
from podfit.sources.renderers.process import INPUT, Command
from podfit.sources.renderers.shapes import (
    as_written,
    as_yaml,
    list_at,
    mapping_at,
    text_at,
    without_annotation,
    written_at,
)
from podfit.sources.renderers.tree import Tree

_PLACE = "podfit/place"


def post_render(
    tree: Tree, post_renderers: Sequence[Layer], documents: Sequence[Document], unit: Unit
) -> list[Document]:
    """`documents` are what helm wrote. Raises `RenderError`."""
    patches = [patch for each in post_renderers for patch in _patches(each)]
    before = {str(place): each for place, each in enumerate(documents)}
    after = []
    for built, _ in manifests(tree, _command(documents, patches), tree.cluster.variables):
        data, place = without_annotation(built, _PLACE)
        base = before.get(place)
        layers = [Layer(base.data, base.ref)] if base else []
        name = written_at(base.data if base else data, "metadata", "name")
        layers += (layer for patch in patches for layer in patch.layers(data, name))
        origin = LayeredOrigin(data, layers or [Layer(None, post_renderers[0].ref)], editable=False)
        after.append(Document(data, Ref(origin), unit, from_chart=True))
    return after


def _command(documents: Sequence[Document], patches: Sequence[Patch]) -> Command:
    """Each object is marked with its place in `documents`, by which its template is found again."""
    objects = (_marked(each.data, place) for place, each in enumerate(documents))
    # With a target, a patch for an object that was left out matches nothing.
    entries = [{"patch": as_yaml(patch.data), "target": as_written(patch.target)} for patch in patches]
    files = {
        "objects.yaml": "".join(f"---\n{as_yaml(each)}" for each in objects),
        "kustomization.yaml": as_yaml({"resources": ["objects.yaml"], "patches": entries}),
    }
    return Command("kustomize", (INPUT,), {name: text.encode() for name, text in files.items()})


def _patches(post_renderer: Layer) -> Iterator[Patch]:
    for key in ("patchesStrategicMerge", "patches", "patchesJson6902"):
        for index, entry in enumerate(list_at(post_renderer.data, key)):
            ref, target = post_renderer.ref.child(key, index), mapping_at(entry, "target")
            if text := written_at(entry, "patch"):
                yield from parse_patches(text, inside(ref.child("patch"), text), target)
            elif key == "patchesJson6902":
                yield Patch(list_at(entry, "patch"), ref.child("patch"), target)
            elif key == "patchesStrategicMerge":
                yield Patch(entry, ref, {"kind": text_at(entry, "kind"), "name": written_at(entry, "metadata", "name")})


def _marked(data: dict[Any, Any], place: int) -> dict[Any, Any]:
    annotations = mapping_at(data, "metadata", "annotations") | {_PLACE: str(place)}
    return data | {"metadata": mapping_at(data, "metadata") | {"annotations": annotations}}
