"""Kustomize patches, as far as is needed to say which of them set a field. Kustomize itself applies them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from podfit.model.location import KeyPath, Ref
from podfit.sources.renderers.layers import Layer, agrees
from podfit.sources.renderers.shapes import at, mapping_at, text_at, written_at
from podfit.sources.renderers.tree import RenderError
from podfit.sources.yaml.composer import ParseError, compose
from podfit.sources.yaml.positions import YamlOrigin
from podfit.sources.yaml.splitting import split

_PATTERN = re.compile(r"[*+?|\[(]")
_EQUALITY = re.compile(r"\s*([\w./-]+)\s*==?\s*([\w.-]*)\s*")


@dataclass(frozen=True)
class Patch:
    data: Any
    """A partial object, a list of JSON Patch operations, or with `prefix` one value."""
    ref: Ref
    target: dict[Any, Any]
    prefix: KeyPath = ()

    def layers(self, rendered: dict[Any, Any], first_name: str) -> Iterator[Layer]:
        """Nothing if it is plainly meant for another object."""
        if not self.may_select(rendered, first_name):
            return
        if self.prefix or not isinstance(self.data, list):
            yield Layer(self.data, self.ref, self.prefix)
            return
        for index, operation in enumerate(self.data):
            if at(operation, "op") in ("add", "replace"):
                path = _landing(written_at(operation, "path"), operation.get("value"), rendered)
                if path is not None:
                    yield Layer(operation.get("value"), self.ref.child(index, "value"), path)

    def may_select(self, rendered: dict[Any, Any], first_name: str) -> bool:
        kind, name = text_at(self.target, "kind"), text_at(self.target, "name")
        if kind and kind != rendered.get("kind") and not _PATTERN.search(kind):
            return False
        # Prefixes and suffixes gather level by level, and a patch may use the name from any level.
        last_name = written_at(rendered, "metadata", "name")
        if name and not _PATTERN.search(name) and name != first_name and not (first_name in name and name in last_name):
            return False
        labels = mapping_at(rendered, "metadata", "labels")
        terms = (_EQUALITY.fullmatch(term) for term in text_at(self.target, "labelSelector").split(","))
        return all(labels.get(term[1]) == term[2] for term in terms if term)


def parse_patches(text: str, root: Ref, target: dict[Any, Any]) -> list[Patch]:
    """One for each document. `root` is where `text` starts. Raises `RenderError`."""
    patches = []
    for part, line in split(text):
        try:
            data = compose(part)
        except ParseError as error:
            raise RenderError(f"a patch in {root.origin.file} cannot be read: {error.problem}") from None
        ref, origin = root, root.origin
        if isinstance(origin, YamlOrigin):
            first_line = origin.first_line + line - 1
            ref = Ref(YamlOrigin(origin.file, part, first_line, origin.indent, editable=origin.editable))
        if data:
            own = {"kind": text_at(data, "kind"), "name": written_at(data, "metadata", "name")}
            patches.append(Patch(data, ref, target or own))
    return patches


def _landing(pointer: str, value: Any, rendered: Any) -> KeyPath | None:
    """Where a JSON Patch's value ended up."""
    path: list[str | int] = []
    tokens = [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/")[1:]]
    for position, token in enumerate(tokens, start=1):
        step: str | int | None = token
        if isinstance(rendered, list):
            step = int(token) if re.fullmatch(r"[0-9]{1,9}", token) else None
            if position == len(tokens) and (step is None or not agrees(value, at(rendered, step))):
                step = max((index for index, item in enumerate(rendered) if agrees(value, item)), default=None)
        if step is None or (rendered := at(rendered, step)) is None:
            return None
        path.append(step)
    return tuple(path)
