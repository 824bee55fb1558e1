"""Fills an ApplicationSet's parameters into its template."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from podfit.model.verdict import Unknown
from podfit.sources import placeholders
from podfit.sources.renderers import go_templates, process
from podfit.sources.renderers.shapes import as_yaml, descendants, with_leaves, written_at
from podfit.sources.renderers.tree import RenderError, Tree

_PARAMETER = re.compile(r"\{\{-? *(?:\.?([\w.\[\]-]+)|index \.path\.segments (\d+)) *-?\}\}")
_PLAIN_GO = re.compile(r"\{\{ *(?:\.[\w.]+|index \.path\.segments \d+) *\}\}")

# Helm has the same template language and functions as Argo CD, but for `normalize`.
_CHART = {
    "Chart.yaml": "{apiVersion: v2, name: parameters, version: 1.0.0}",
    "templates/_normalize.tpl": """{{ define "normalize" }}
{{- regexReplaceAll "[^a-z0-9.-]" (last . | lower) "-" | trunc 253 | trimAll "-." }}{{ end }}""",
    "templates/results.yaml": """{{ $results := list }}{{ range .Values.requests }}
{{ $results = append $results (tpl .text (set .data "Template" $.Template)) }}{{ end }}
results: {{ toJson $results }}""",
}


class Parameters(NamedTuple):
    data: dict[Any, Any]
    is_complete: bool = True
    """False where a live system would add to them."""
    doubt: str = ""

    @property
    def flat(self) -> dict[str, str]:
        """By dotted name. Without `goTemplate`, the path and its segments have shorter names."""
        flat = {}
        for path, value in descendants(self.data):
            if not isinstance(value, dict | list):
                name = ".".join(map(str, path))
                short = re.sub(r"path\.segments\.(\d+)$", r"path[\1]", name).replace("path.path", "path")
                flat[name] = flat[short] = written_at(value)
        return flat


def filled(tree: Tree, data: Any, sets: Sequence[Parameters], is_go: bool) -> list[Any]:
    """`data` once for each set. What cannot be filled in stays unknown."""
    leaves = (leaf for path, value in descendants([data]) for leaf in (path[-1], value))
    texts = dict.fromkeys(leaf.text for leaf in leaves if isinstance(leaf, Unknown))
    programs = [text for text in texts if is_go and not all(map(_PLAIN_GO.fullmatch, go_templates.actions(text)))]
    wanted = [(index, text) for index, each in enumerate(sets) if each.is_complete for text in programs]
    outputs = dict(zip(wanted, _with_helm(tree, [(text, sets[index].data) for index, text in wanted]), strict=False))

    def leaf_of(index: int, flat: dict[str, str], leaf: object) -> object:
        if not isinstance(leaf, Unknown):
            return leaf
        plain = _PARAMETER.sub(lambda match: flat.get(match[1] or f"path[{match[2]}]", match[0]), leaf.text)
        return placeholders.mark(outputs.get((index, leaf.text), plain))

    return [with_leaves(data, partial(leaf_of, index, each.flat)) for index, each in enumerate(sets)]


def _with_helm(tree: Tree, requests: Sequence[tuple[str, Any]]) -> list[str]:
    """Nothing if one of them fails, or helm is not installed."""
    if not requests:
        return []

    def rewrite(word: str, action: str) -> tuple[str, str] | None:
        return ("list", ' | include "normalize"') if word == "normalize" else None

    listed = [{"text": go_templates.with_calls_rewritten(text, rewrite), "data": data} for text, data in requests]
    files = {name: text.encode() for name, text in (_CHART | {"values.yaml": as_yaml({"requests": listed})}).items()}
    try:
        output = process.run(tree, process.Command("helm", ("parameters", process.INPUT), files))
        return list(json.loads(output.partition("results:")[2]))
    except RenderError as error:
        tree.unfilled += [(error, requests)] if error.remedy else []
        return []
    except ValueError:
        return []
