"""The objects that a renderer wrote, less what podfit does not read. Only these reach the cache."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from podfit.model.credentials import HIDDEN, holds_credential
from podfit.model.kinds import Role, kind_of
from podfit.sources import placeholders
from podfit.sources.files import disk
from podfit.sources.renderers import process
from podfit.sources.renderers.jobs import parse_output
from podfit.sources.renderers.shapes import as_written, mapping_at, text_at, with_leaves
from podfit.sources.renderers.tree import BuildError, Tree

_SOURCE = re.compile(r"^# Source: [^/\n]+/(.*)$", re.MULTILINE)
_FLUX = "toolkit.fluxcd.io/"
_FREE_TEXT = ("env", "command", "httpHeaders")
_READ_TEXT = re.compile(r"(?:/bin/)?sleep(?= |$)|\$\{\w+\}$")
"""Placeholder pods are known by `sleep`, and Flux may fill a variable with what is no text."""
_SETTINGS = re.compile(r"timeSlicing|workflowDefaults|(?:cluster|workload)-monitoring-config")
_AUTOSCALERS = re.compile(r"cluster-autoscaler|karpenter")


class Output(NamedTuple):
    data: dict[Any, Any]
    source: Any
    """Where the renderer says that it comes from, as JSON: for helm, the template."""


def manifests(
    tree: Tree,
    command: process.Command,
    variables: Mapping[str, str],
    *,
    is_trial: bool = False,
    is_whole: bool = False,
) -> list[Output]:
    """For a renderer that writes YAML, in which `variables` are filled in. Raises `RenderError`."""

    def read(text: str) -> Iterator[Output]:
        source = ""
        for data, part in parse_output(tree, text, lambda part: placeholders.substitute(part, variables)):
            source = match[1] if (match := _SOURCE.search(part)) else source
            yield Output(data, source)

    return objects(tree, command, read, variables, is_trial=is_trial, is_whole=is_whole)


def objects(
    tree: Tree,
    command: process.Command,
    read: Callable[[str], Iterable[Output]],
    variables: Mapping[str, str],
    *,
    is_trial: bool = False,
    is_whole: bool = False,
) -> list[Output]:
    """What `read` finds in the output, which depends on nothing but `variables`. Raises `RenderError`.

    A renderer's error may quote any of its input, so a result that reports one is not kept. That of a trial is not
    reported. `is_whole` asks for every field, for another renderer to work on, and keeps nothing.
    """
    under_flux = tree.once(("flux", len(tree.documents)), lambda: _has_flux(each.data for each in tree.documents))
    inputs = process.key_of(tree, command)
    key = inputs + repr((sorted(variables.items()), under_flux, is_whole)).encode()

    def fresh() -> list[Output]:
        found = list(read(process.run(tree, command)))
        if not variables:
            tree.workspace.memo.forget(inputs)
        with_flux = under_flux or _has_flux(each.data for each in found)
        return [each for each in found if _is_read(each.data, with_flux)]

    def kept_or_fresh() -> list[Output]:
        rows = tree.workspace.cache.once(
            "objects",
            key,
            lambda: [[_used(as_written(data)), source] for data, source in fresh()],
            # What podfit does read may hold one too, as a HelmRelease's values may.
            lambda rows: not holds_credential(rows),
        )
        return [Output(marked(data), source) for data, source in rows]

    try:
        # Many clusters deploy one overlay.
        return tree.workspace.memo.once(key, fresh if is_whole else kept_or_fresh)
    except BuildError:
        if not is_trial:
            disk.mark_unrepeatable()
        raise


def marked(data: Any) -> Any:
    """JSON, with each stand-in made unknown."""
    return with_leaves(data, lambda leaf: placeholders.mark(leaf) if isinstance(leaf, str) else leaf)


def _has_flux(objects: Iterable[dict[Any, Any]]) -> bool:
    return any(_FLUX in text_at(data, "apiVersion") for data in objects)


def _is_read(data: dict[Any, Any], with_flux: bool) -> bool:
    """Flux takes variables and values from ConfigMaps. A few others hold settings that bear on pods."""
    if data.get("kind") == "ConfigMap":
        is_expander = "priority-expander" in text_at(data, "metadata", "name")
        return with_flux or is_expander or _SETTINGS.search(str(data)) is not None
    return data.get("kind") not in ("Secret", "CustomResourceDefinition")


def _used(data: dict[str, Any]) -> dict[str, Any]:
    version = text_at(data, "apiVersion")
    kind = kind_of(version, text_at(data, "kind"))
    if kind.role is Role.INERT and not kind.is_read and _FLUX not in version:
        metadata = {key: value for key, value in mapping_at(data, "metadata").items() if key != "annotations"}
        return {"apiVersion": version, "kind": data["kind"], "metadata": metadata}
    is_blanked = kind.role in (Role.WORKLOAD, Role.UNKNOWN) and not version.startswith("podfit/")
    return _without_free_text(data) if is_blanked else data


def _without_free_text(data: Any) -> Any:
    """The shape stays, since the API server checks it. An autoscaler's flags and variables are its settings."""
    if isinstance(data, list):
        return list(map(_without_free_text, data))
    if not isinstance(data, dict) or _AUTOSCALERS.search(text_at(data, "image")):
        return data
    free = (*_FREE_TEXT, "args") if "name" in data or "image" in data else _FREE_TEXT
    return {
        key: _blank(value) if key in free and isinstance(value, list) else _without_free_text(value)
        for key, value in data.items()
    }


def _blank(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(_blank, data))
    if isinstance(data, dict):
        return data | {"value": _blank(data["value"])} if "value" in data else data
    if isinstance(data, str) and data:
        return read[0] if (read := _READ_TEXT.match(data)) else HIDDEN
    return data
