"""A HelmRelease's post-renderers: kustomize, run on what helm wrote."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from podfit.model.location import Ref
from podfit.model.meta import Unit
from podfit.sources.documents import Document
from podfit.sources.renderers.jobs import parse_output
from podfit.sources.renderers.kustomize.patches import Patch, parse_patches
from podfit.sources.renderers.layers import Layer, LayeredOrigin, inside
from podfit.sources.renderers.process import INPUT, Command
from podfit.sources.renderers.shapes import as_written, as_yaml, list_at, mapping_at, text_at, written_at

Read = Callable[[str, Unit, Callable[[str], str]], Iterator[Document]]
"""Takes a renderer's output, and a function that fills in variables."""

_PLACE = "podfit/place"
_STEERING = re.compile(r"nodeSelector|nodeName|[aA]ffinity|tolerations|runtimeClassName|\$patch")


def may_steer(post_renderer: Layer) -> bool:
    return _STEERING.search(as_yaml(post_renderer.data)) is not None


class PostRendering:
    def __init__(self, post_renderers: Sequence[Layer], read: Read) -> None:
        self._post_renderers, self._read, self._before = post_renderers, read, ""
        self._patches: list[Patch] = []

    def command(self, output: str) -> Command:
        """Each object is marked with its place in `output`, by which its template is found again."""
        self._before = output
        self._patches = [patch for each in self._post_renderers for patch in _patches(each)]
        objects = (_marked(data, place) for place, (data, _) in enumerate(parse_output(output, str)))
        # With a target, a patch for an object that was left out matches nothing.
        patches = [{"patch": as_yaml(patch.data), "target": as_written(patch.target)} for patch in self._patches]
        files = {
            "objects.yaml": "".join(f"---\n{as_yaml(each)}\n" for each in objects),
            "kustomization.yaml": as_yaml({"resources": ["objects.yaml"], "patches": patches}),
        }
        return Command("kustomize", (INPUT,), {name: text.encode() for name, text in files.items()})

    def documents(self, output: str, unit: Unit, substitute: Callable[[str], str]) -> Iterator[Document]:
        before = {str(place): each for place, each in enumerate(self._read(self._before, unit, substitute))}
        for data, _ in parse_output(output, substitute):
            base = before.get(str(mapping_at(data, "metadata", "annotations").pop(_PLACE, "")))
            layers = [Layer(base.data, base.ref)] if base else []
            name = written_at(base.data if base else data, "metadata", "name")
            layers += (layer for patch in self._patches for layer in patch.layers(data, name))
            origin = LayeredOrigin(data, layers or [Layer(None, self._post_renderers[0].ref)], editable=False)
            yield Document(data, Ref(origin), unit)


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
