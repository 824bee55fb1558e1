"""A release's values: how they are read and merged."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from podfit.model.location import KeyPath, Origin, Ref, Span, ref_at
from podfit.model.reporting.findings import Finding, Severity
from podfit.model.verdict import Unknown
from podfit.sources import placeholders, sniffing
from podfit.sources.renderers.layers import Layer, LayeredOrigin
from podfit.sources.renderers.shapes import at, list_at, mapping_at
from podfit.sources.renderers.tree import RenderError, Tree
from podfit.sources.yaml.composer import Allowance, ParseError, compose
from podfit.sources.yaml.positions import YamlOrigin
from podfit.sources.yaml.splitting import split

_STEP = re.compile(r"((?:\\.|[^.\[\\])+)|\[([0-9]{1,3})\]")
_KEY = re.compile(r"(?:(?:\\.|[^.\[\\])++(?:\[[0-9]{1,3}\])*+(?:\.|\Z))++")
_MOST_DOCUMENTS = 100


def parse_values(text: str, root: Ref, *, first_only: bool = False) -> Layer | None:
    """None if it cannot be read. Helm merges every document; Flux and Terraform read only the first."""
    parts, allowance = list(split(text)), Allowance(len(text))
    try:
        documents = [compose(part, allowance=allowance) for part, _ in parts[:_MOST_DOCUMENTS]]
    except ParseError:
        return None
    if len(parts) > _MOST_DOCUMENTS or not all(isinstance(data, dict | None) for data in documents):
        return None
    layers = [Layer(data, ref) for data, ref in zip(documents, _document_roots(root, len(parts)), strict=True) if data]
    return merged(layers) if len(layers) > 1 and not first_only else next(iter(layers), Layer({}, root))


def syntax_errors(text: str, root: Ref) -> Iterator[Finding]:
    """For values that are held as a string. No deployer installs a release whose values do not parse."""
    if "${" in text or sniffing.is_template(text):
        return
    allowance = Allowance(len(text))
    try:
        for part, _ in islice(split(text), _MOST_DOCUMENTS):
            compose(part, allowance=allowance)
    except ParseError as error:
        message, place = f"These Helm values cannot be read: {error.problem}", ref_at(root.span())
        yield Finding(message, place, level=Severity.WARNING, key="values", level_if_caused=Severity.ERROR)


def _document_roots(root: Ref, count: int) -> list[Ref]:
    whole = root.origin
    if count == 1 or not isinstance(whole, YamlOrigin) or len(parts := list(split(whole.text))) != count:
        return [root] * count
    return [
        Ref(YamlOrigin(whole.file, part, whole.first_line + line - 1, whole.indent, editable=whole.editable))
        for part, line in parts
    ]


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
    is_new = to_list and not isinstance(at(merged_data(filter(None, given)), *to_list), list)
    return [*given, *([Layer([], ref, to_list)] if is_new else ()), Layer(value, ref, steps)]


def typed(text: str, *, as_text: bool = False) -> object:
    """As `helm --set` reads a value."""
    if text.startswith("{") and text.endswith("}") and not text.startswith("{{"):
        return [typed(item.strip("{}"), as_text=as_text) for item in re.split(r"(?<!\\),", text[1:-1])]
    marked = placeholders.mark(re.sub(r"\\(.)", r"\1", text))
    if as_text or isinstance(marked, Unknown):
        return marked
    words = {"true": True, "false": False, "null": None}
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else words.get(text.lower(), marked)


def merged(layers: Sequence[Layer]) -> Layer:
    """One or more layers as Helm merges them. Each field is traced to the layer that set it."""
    data = merged_data(layers)
    return Layer(data, Ref(LayeredOrigin(data, layers)))


def merged_data(layers: Iterable[Layer]) -> dict[Any, Any]:
    data: dict[Any, Any] = {}
    for layer in layers:
        data = mapping_at(_merge(data, layer.data, layer.prefix))
    return data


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


def below(layer: Layer, *path: str | int) -> Layer:
    """The value at `path`, with its place."""
    return Layer(at(layer.data, *path), layer.ref.child(*path))


def derived(data: Any, ref: Ref) -> Layer:
    """Data that is not written down in this form. All of it is shown at `ref`, and no fix edits it."""
    return Layer(data, Ref(_OnePlace(ref)))


class _OnePlace(Origin):
    def __init__(self, ref: Ref) -> None:
        self.file, self._ref = ref.origin.file, ref

    def locate(self, path: KeyPath) -> Span:
        return self._ref.span()
