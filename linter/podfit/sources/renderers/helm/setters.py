"""Finds the value that sets a field of a chart's output, by trying it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from podfit.model.location import KeyPath
from podfit.sources.renderers import outputs
from podfit.sources.renderers.helm.assembly import Chart
from podfit.sources.renderers.helm.templates import MARK, PROBES
from podfit.sources.renderers.helm.values import merged_data
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.process import Command
from podfit.sources.renderers.shapes import at, descendants, text_at
from podfit.sources.renderers.tree import RenderError, Tree

_MOST_TRIALS = 3


def setter(
    tree: Tree,
    release: Release,
    chart: Chart,
    command: Callable[[Release], Command],
    data: Any,
    source: str,
    field: str,
) -> KeyPath | None:
    """`data` is the object, and `source` its template."""
    scope = tuple(re.findall(r"charts/([^/]+)/", source.partition("templates/")[0]))
    named = [
        (*scope, *each.split(".")[1:]) for each in re.findall(r"\.Values((?:\.\w+)+)", chart.template_text(source))
    ]
    defaults = [path for path, _ in descendants(at(merged_data(chart.all_defaults), *scope), scope)]
    stem = field.lower().removeprefix("update").removesuffix("s")
    words = set(re.findall(r"[a-z]+", f"{text_at(data, 'metadata', 'name')} {source}".lower()))
    prefixes = (path[:depth] for path in (*named, *defaults) for depth in range(len(scope) + 1, len(path) + 1))
    keys = [path for path in dict.fromkeys(prefixes) if all(isinstance(step, str) for step in path)]
    alike = [path for path in keys if re.search(rf"{stem}(?:s|count)?$", str(path[-1]).lower())]
    alike.sort(key=lambda path: (path not in named, -len(words & {str(step).lower() for step in path[:-1]}), len(path)))
    for key in alike[:_MOST_TRIALS]:
        trial = replace(release, values=(*release.values, Layer(PROBES[field], release.ref, key)))
        with suppress(RenderError):
            found = outputs.manifests(tree, command(trial), tree.cluster.variables, is_trial=True)
            same = (each.data for each in found if _identity(each.data) == _identity(data))
            if any(path[-1] == field and str(MARK) in str(value) for each in same for path, value in descendants(each)):
                return key
    return None


def _identity(data: Any) -> object:
    return at(data, "kind"), at(data, "metadata", "name")
