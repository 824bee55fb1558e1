"""`helm_release`, as a job for the render queue."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from podfit.model.doubts import other_values
from podfit.model.location import Ref, dotted
from podfit.model.reporting.bare_urls import with_bare_urls
from podfit.model.reporting.wording import listed
from podfit.model.verdict import Unknown
from podfit.sources.files import disk
from podfit.sources.remote.addresses import FileAddress, chart_address
from podfit.sources.renderers.helm.values import parse_values, typed, with_setting
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, descendants, list_at, text_at, written_at
from podfit.sources.terraform.evaluation.stand_ins import encoded_text, stand_in, with_unknowns_replaced

_SETTINGS = ("set", "set_list", "set_sensitive", "set_wo")
"""In the order in which the provider applies them, after `values`."""
ARGUMENTS = ("name", "namespace", "repository", "chart", "version", "postrender", "disable_webhooks", *_SETTINGS)
"""All that is read but `values`."""
_PLAIN_STAND_IN = re.compile(r"""[^"'\\]*\$\{[^"'\\]*""")
_SETS_MORE_KEYS = re.compile(r"(?!\{).*(?<!\\),.*=")
"""As with `--set`, a comma starts another setting."""
_ONLY_COPIED = re.compile(
    r"annotations|labels|\benv|(?:arn|names?|id|url|hosts?|image|tag|repository|registry|version|password|secret|token"
    r"|key|region|endpoint|domain|ip|address|bucket|email|project|account|queue|user)(?:\[\d+\])?$",
    re.IGNORECASE,
)
"""Values that charts copy into their objects. An unknown one stays unknown there, and switches nothing on or off."""


def release_of(
    arguments: dict[str, Any], ref: Ref, values: Iterable[Layer | None], address: str, folder: Path | None
) -> Release:
    """`ref` is that of `arguments`. A local chart's path starts at `folder`."""
    layers = list(values)
    for block in _SETTINGS:
        layers = _with_settings(layers, block, arguments.get(block), ref.child(block))
    repository, chart = text_at(arguments, "repository"), text_at(arguments, "chart")
    is_remote = "://" in repository + chart
    path = "" if is_remote or folder is None or not chart else _local_chart(folder, repository, chart)
    if chart.startswith("oci://"):
        repository, chart = chart, ""
    known = [layer._replace(data=with_unknowns_replaced(layer.data, _as_stand_in)) for layer in layers if layer]
    namespace = arguments.get("namespace") or "default"
    version = written_at(with_unknowns_replaced(arguments.get("version"), _as_stand_in))
    return Release(
        name=text_at(arguments, "name") or re.sub(r"[^a-z0-9]+", "-", address.lower()).strip("-")[-53:].lstrip("-"),
        ref=ref,
        kind="helm_release",
        namespace=namespace if isinstance(namespace, str) else None,
        path=path,
        chart_name=with_bare_urls(chart or repository).rpartition("/")[2],
        source=FileAddress(chart)
        if "://" in chart
        else chart_address(repository, chart, version)
        if is_remote
        else None,
        values=tuple(known),
        no_hooks=arguments.get("disable_webhooks") is True,
        doubt=other_values(_doubt(arguments, layers, address)),
        has_all_values=not _doubt(arguments | {"postrender": None}, layers, address),
    )


def _local_chart(folder: Path, repository: str, chart: str) -> str:
    """Empty for `alias/chart`, which names a repository of `helm repo add`."""
    path = os.path.normpath(os.path.join(folder, "" if "/" in chart else repository, chart))
    return path if disk.isfile(path if path.endswith(".tgz") else os.path.join(path, "Chart.yaml")) else ""


def _with_settings(layers: list[Layer | None], block: str, settings: object, ref: Ref) -> list[Layer | None]:
    """They are blocks up to version 2 of the provider and a list from version 3. Both evaluate to a list."""
    if isinstance(settings, Unknown):
        return [*layers, None]
    for index, setting in enumerate([settings] if isinstance(settings, dict) else list_at(settings)):
        value = Unknown("sensitive") if block in ("set_sensitive", "set_wo") else at(setting, "value")
        name, as_text = text_at(setting, "name"), at(setting, "type") == "string"
        parsed = [_typed(item, as_text) for item in value] if isinstance(value, list) else _typed(value, as_text)
        # The provider reads a literal as YAML, and its name as one key.
        if at(setting, "type") == "literal":
            text, name = encoded_text(value), name.replace(".", "\\.")
            literal = None if text is None else parse_values(f"value: {text}", ref)
            parsed = at(literal.data, "value") if literal else Unknown()
        if isinstance(value, str) and at(setting, "type") != "literal" and _SETS_MORE_KEYS.match(value):
            layers = [*layers, None]
        else:
            layers = with_setting(layers, name or ".", parsed, ref.child(index, "value"))
    return layers


def _typed(value: object, as_text: bool) -> object:
    return value if isinstance(value, Unknown) else typed(written_at(value), as_text=as_text)


def _as_stand_in(unknown: Unknown) -> Unknown:
    """So that it is still unknown after helm has written it out, between quotes or not."""
    return unknown if _PLAIN_STAND_IN.fullmatch(unknown.text) else Unknown(stand_in(unknown))


def _doubt(arguments: dict[str, Any], layers: list[Layer | None], address: str) -> str:
    if arguments.get("postrender"):
        return f"{address} has a post-renderer, which podfit does not run."
    unresolved = [*_unknown_paths(filter(None, layers)), *["some of its values"] * (None in layers)]
    unresolved += [name for name in ("name", "version") if isinstance(arguments.get(name), Unknown)]
    if not unresolved:
        return ""
    return f"{address} depends on what does not resolve: {listed(unresolved, 2)}. Add varFiles, or check the plan."


def _unknown_paths(layers: Iterable[Layer]) -> Iterator[str]:
    for layer in layers:
        for path, value in [((), layer.data), *descendants(layer.data)]:
            if isinstance(value, Unknown) and not _ONLY_COPIED.search(name := dotted((*layer.prefix, *path))):
                yield name
