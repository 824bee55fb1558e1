"""Traces a field of a rendered object to the file that set it, by comparing the object with its inputs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from podfit.model.location import KeyPath, Origin, Ref, Span, ref_at
from podfit.model.verdict import Unknown
from podfit.sources.renderers.shapes import at, list_at, mapping_at, text_at
from podfit.sources.yaml.positions import YamlOrigin

_SKELETON = frozenset(("spec", "template", "jobTemplate", "metadata", "containers", "initContainers"))
_IDENTITY = (("kind",), ("apiVersion",), ("metadata", "name"))
_LABEL_MAPS = frozenset(("nodeSelector", "labels", "matchLabels"))


class Layer(NamedTuple):
    """Data that is written at `ref` and lands at `prefix` in the result."""

    data: Any
    ref: Ref
    prefix: KeyPath = ()


def entries(layer: Layer, *path: str) -> list[Layer]:
    return [Layer(each, layer.ref.child(*path, index)) for index, each in enumerate(list_at(layer.data, *path))]


class _Match(NamedTuple):
    depth: int
    """How much of the path the layer has."""
    ref: Ref
    value: Any
    rendered: Any
    is_part: bool = False
    """The layer sets only something further down."""


class LayeredOrigin(Origin):
    """`layers` are in the order of application; the first is the base."""

    def __init__(self, data: Any, layers: Sequence[Layer], *, editable: bool = True) -> None:
        self.file, self.data, self.layers, self.editable = layers[0].ref.origin.file, data, layers, editable

    def source(self, path: KeyPath) -> Ref:
        return self._best(path, self._matches(path)).ref

    def locate(self, path: KeyPath) -> Span:
        return self.source(path).span()

    def literal(self, path: KeyPath) -> Ref | None:
        matches = self._matches(path)
        best = self._best(path, matches)
        rivals = [match for match in matches if match is not best and match.depth == best.depth]
        if best.depth < len(path):
            # A new field is safe to add unless a patch would merge with it or replace it.
            rest = path[best.depth :]
            sure = isinstance(best.value, dict) and at(best.rendered, rest[0]) is None
            sure = sure and all(isinstance(step, str) for step in rest) and not self._is_removed(path, best.depth)
            # The overlay's own patch is the better place: other overlays share the base.
            best = next((each for each in reversed(rivals) if self._is_own_patch(each)), best)
        else:
            # A label that two layers state would survive being renamed in one.
            is_label = len(path) > 1 and path[-2] in _LABEL_MAPS
            sure = best.value == best.rendered and not (rivals and (is_label or isinstance(best.value, dict | list)))
            sure = sure and (best is matches[-1] or all(other.depth < best.depth for other in rivals))
        if not (sure and self.editable) or best.is_part:
            return None
        return best.ref.origin.literal(best.ref.path + path[best.depth :])

    def _is_own_patch(self, match: _Match) -> bool:
        """A file that patches this object by name."""
        layer = next(each for each in self.layers if each.ref.origin is match.ref.origin)
        name = text_at(layer.data, "metadata", "name")
        is_named = bool(name) and name in text_at(self.data, "metadata", "name")
        return is_named and isinstance(match.value, dict) and match.ref.origin.literal(()) is not None

    def _is_removed(self, path: KeyPath, depth: int) -> bool:
        return any(path[depth] in mapping_at(layer.data, *path[:depth]) for layer in self.layers if not layer.prefix)

    def _matches(self, path: KeyPath) -> list[_Match]:
        found = (_follow(layer, self.data, path) for layer in self.layers)
        return [match for match in found if match] or [_Match(0, self.layers[0].ref, None, self.data, is_part=True)]

    def _best(self, path: KeyPath, matches: list[_Match]) -> _Match:
        base, *later = matches
        candidates = [base, *(match for match in later if agrees(match.value, match.rendered))]
        depth = max(match.depth for match in candidates)
        deepest = [match for match in candidates if match.depth == depth]
        return deepest[0] if _is_skeleton(path[:depth]) else deepest[-1]


def _is_skeleton(path: KeyPath) -> bool:
    """Every patch repeats these keys on the way to what it changes, without setting them."""
    keys = [step for step in path if isinstance(step, str)]
    if keys[-2:] in (["containers", "name"], ["initContainers", "name"]):
        return True
    return path in _IDENTITY or _SKELETON.issuperset(keys)


def _follow(layer: Layer, data: Any, path: KeyPath) -> _Match | None:
    depth = len(layer.prefix)
    if path[:depth] != layer.prefix[: len(path)]:
        return None
    value, rendered, ref = layer.data, at(data, *layer.prefix), layer.ref
    if len(path) < depth:
        return _Match(len(path), ref, value, rendered, is_part=True)
    for step in path[depth:]:
        key = _counterpart(value, rendered, step)
        if key is None:
            break
        value, rendered, ref, depth = value[key], rendered[step], ref.child(key), depth + 1
    return _Match(depth, ref, value, rendered)


def _counterpart(value: Any, rendered: Any, step: str | int) -> str | int | None:
    """The key in a layer for a key of the result. Merging reorders lists."""
    if isinstance(value, dict) and isinstance(rendered, dict):
        return step if step in value and step in rendered else None
    if not (isinstance(value, list) and isinstance(rendered, list) and isinstance(step, int) and step < len(rendered)):
        return None
    item = rendered[step]
    if step < len(value) and value[step] == item:
        return step
    if item in value:
        return value.index(item)
    if name := at(item, "name"):
        named = (index for index, other in enumerate(value) if at(other, "name") == name)
        if (index := next(named, None)) is not None:
            return index
    return step if step < len(value) and (len(value) == len(rendered) or agrees(value[step], item)) else None


def agrees(value: Any, rendered: Any) -> bool:
    """Whether all that a layer says is still there in the result."""
    if isinstance(value, dict):
        stated = ((key, part) for key, part in value.items() if not str(key).startswith("$"))
        return isinstance(rendered, dict) and all(agrees(part, rendered.get(key)) for key, part in stated)
    if isinstance(value, list):
        return isinstance(rendered, list) and all(
            agrees(item, at(rendered, index)) or any(agrees(item, other) for other in rendered)
            for index, item in enumerate(value)
        )
    return isinstance(value, Unknown) or bool(value == rendered)


def inside(ref: Ref, text: str) -> Ref:
    """The root of the YAML that is held as a string at `ref`."""
    while isinstance(ref.origin, LayeredOrigin):
        ref = ref.origin.source(ref.path)
    origin = ref.origin
    if isinstance(origin, YamlOrigin):
        if not ref.path:
            return ref
        node = origin.walk(ref.path)[-1][1]
        if node.style == "|":
            lines = origin.text.split("\n")[node.start.line + 1 : node.end.line + 1]
            indent = next((len(line) - len(line.lstrip(" ")) for line in lines if line.strip()), 0)
            first_line = origin.first_line + node.start.line + 1
            return Ref(YamlOrigin(origin.file, node.scalar or text, first_line, origin.indent + indent, editable=False))
    return ref_at(ref.span())
