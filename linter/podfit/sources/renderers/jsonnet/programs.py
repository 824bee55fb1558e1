"""Evaluates a Jsonnet file, and finds the objects in what it gives."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from podfit.model.credentials import with_credentials_hidden
from podfit.model.doubts import Remedy, other_values
from podfit.model.location import Ref, Span
from podfit.model.meta import Unit
from podfit.sources import sniffing
from podfit.sources.documents import Document, Job
from podfit.sources.files import disk
from podfit.sources.renderers import outputs, process
from podfit.sources.renderers.faults import RepositoryError, line_of
from podfit.sources.renderers.helm.values import values_file
from podfit.sources.renderers.jobs import Release, Rendered, in_namespace, parse_output
from podfit.sources.renderers.jsonnet.imports import Imports, imports_of
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import as_yaml, list_at, mapping_at, members, text_at, written_at
from podfit.sources.renderers.source_search import SearchOrigin
from podfit.sources.renderers.tree import RenderError, Tree

_MAKES_OBJECTS = re.compile(r"apiVersion|k8s\.io|(?:deployment|statefulSet|daemonSet|cronJob)\.new|\bk\w*\.libsonnet")
_MAKES_POOLS = re.compile(r"node_?(?:group|pool)s?\b|agentPool|karpenter|eksctl\.io", re.IGNORECASE)
_PLACE = re.compile(r"(\S+?):\(?(\d+):")
_SYNTAX_ERROR = re.compile(r"\S+:[\d:()-]+ ")
_NOT_INSTALLED = Remedy(
    "jsonnet-import", "a Jsonnet library is not in the repository", "Run `jb install` first.", fails_strict=True
)
_FAILED = Remedy(
    "jsonnet-failed",
    "a Jsonnet file could not be evaluated",
    "Give its external variables under `variables` in .podfit.yaml, or the cluster a `render` command.",
)


@dataclass(frozen=True, kw_only=True)
class Jsonnet(Job):
    libraries: tuple[str, ...] = ()
    arguments: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Some of `ext_vars`, `ext_codes`, `tla_vars` and `tla_codes`."""


def entry_files(tree: Tree, files: Sequence[str]) -> list[str]:
    """Those that no other imports, and that may make objects."""
    imports = {file: imports_of(tree, file) for file in files}
    imported = {path for file, own in imports.items() for path in own.texts if path != file}
    return [
        file
        for file, own in imports.items()
        if file not in imported
        and (tanka_spec(tree, file) or any(_MAKES_OBJECTS.search(text) for text in own.texts.values()))
    ]


def tanka_spec(tree: Tree, file: str) -> dict[Any, Any]:
    """The spec.json of the Tanka environment whose main file this is."""
    folder, name = os.path.split(file)
    layer = values_file(tree, os.path.join(folder, "spec.json")) if name == "main.jsonnet" else None
    return layer.data if layer and layer.data.get("kind") == "Environment" else {}


def cluster_of(environment: Any) -> str:
    return written_at(environment, "spec", "apiServer") or written_at(environment, "spec", "contextNames", 0)


def render(tree: Tree, job: Jsonnet, unit: Unit) -> Rendered:
    imports, spec = imports_of(tree, job.path, job.libraries), tanka_spec(tree, job.path)
    rendered = Rendered(claims={job.path, *imports.texts})
    sources = {tree.name(file): text for file, text in imports.texts.items() if f"{os.sep}vendor{os.sep}" not in file}
    try:
        found = _evaluate(tree, job, imports, spec)
    except RenderError as error:
        rendered.fail(tree.name(job.path), error, pools=any(map(_MAKES_POOLS.search, sources.values())))
        return rendered
    for data, (stated_namespace, variant, cluster, unknown) in found:
        if unknown:
            unit = unit._replace(
                doubt=other_values(f"{unit.name} needs {unknown}; give it under `variables` in .podfit.yaml.")
            )
        ref = Ref(SearchOrigin(Span(tree.name(job.path)), sources, data))
        namespace = stated_namespace or job.namespace
        rendered.destinations.update(filter(None, [cluster]))
        if data["apiVersion"] == "podfit/tanka":
            rendered.jobs.append(_release(tree, data, ref, namespace))
        elif str(data["apiVersion"]).startswith("eksctl.io/"):
            # It describes a cluster, as the same file in YAML would, and is no overlay of one.
            rendered.documents.append(Document(data, ref, Unit(os.path.dirname(unit.name) or ".", False, unit[2])))
        else:
            own = unit._replace(name=f"{unit.name} ({variant})") if variant else unit
            rendered.documents.append(in_namespace(Document(data, ref, own), namespace))
    return rendered


def _evaluate(tree: Tree, job: Jsonnet, imports: Imports, spec: Any) -> list[outputs.Output]:
    """Each object with its environment's namespace, name and cluster, and a variable that had no value."""

    def name(path: str) -> str:
        return os.path.relpath(path, tree.root)

    options = {key: dict(job.arguments.get(key, {})) for key in ("ext_vars", "ext_codes", "tla_vars", "tla_codes")}
    options["ext_codes"]["tanka.dev/environment"] = as_yaml(spec)
    files = {name(job.path): tree.text(job.path)} | {name(path): text for path, text in imports.texts.items()}
    found = {f"{name(folder)}\n{each}": name(path) for (folder, each), path in imports.found.items()}
    request = {
        "entry": name(job.path),
        "files": files | {"tk": "{env: std.extVar('tanka.dev/environment')}"},
        "imports": {f"{os.path.dirname(file) or '.'}\ntk": "tk" for file in files}
        | {key: file for key, file in found.items() if file in files},
        "variables": dict(tree.cluster.variables),
        "options": options,
    }
    command = process.Command("jsonnet", (f"{process.INPUT}/request",), {"request": json.dumps(request).encode()})

    def read(text: str) -> Iterator[outputs.Output]:
        answer = json.loads(text)
        if "error" in answer:
            # An error may quote any value.
            disk.mark_unrepeatable()
            raise _failure(tree, with_credentials_hidden(answer["error"]), job, is_guess=bool(answer["unknown"]))
        for data, environment in _objects(tree, outputs.marked(answer["output"]), spec):
            variant = "" if environment is spec else written_at(environment, "metadata", "name")
            namespace, unknown = text_at(environment, "spec", "namespace"), next(iter(answer["unknown"]), "")
            yield outputs.Output(data, (namespace, variant, cluster_of(environment), unknown))

    return outputs.objects(tree, command, read, {})


def _failure(tree: Tree, said: str, job: Jsonnet, *, is_guess: bool) -> RenderError:
    first, place = said.partition("\n")[0].removeprefix("RUNTIME ERROR: ")[:300], _PLACE.search(said)
    if "couldn't open import" in first:
        above = (os.path.join(each, "jsonnetfile.json") for each in tree.folders_above(job.path))
        return RenderError(
            f"jsonnet failed: {first}", remedy=_NOT_INSTALLED if any(map(disk.isfile, above)) else _FAILED
        )
    path = place and tree.resolve(tree.root, place[1])
    if _SYNTAX_ERROR.match(first) and place and path and not is_guess and not sniffing.is_template(tree.text(path)):
        problem = f"{tree.name(path)} is not valid Jsonnet: {first.partition(' ')[2]}"
        return RepositoryError(problem, line_of(tree, path, int(place[2])), job.doubt)
    return RenderError(f"jsonnet failed: {first}" + (f" ({place[1]}:{place[2]})" if place else ""), remedy=_FAILED)


def _objects(tree: Tree, data: Any, environment: Any) -> Iterator[tuple[dict[Any, Any], Any]]:
    """At any depth, as Tanka finds them, each with its Tanka environment."""
    kind = text_at(data, "kind")
    if kind == "Environment" and text_at(data, "apiVersion").startswith("tanka.dev/"):
        yield from _objects(tree, data.get("data"), data)
    elif kind.endswith("List") and list_at(data, "items"):
        yield from _objects(tree, data["items"], environment)
    elif kind and data.get("apiVersion"):
        yield data, environment
    elif not isinstance(data, dict | list) and sniffing.is_manifest(text := written_at(data)) and "\n" in text:
        yield from ((each, environment) for each, _ in parse_output(tree, text, str))
    else:
        for _, value in members(data):
            yield from _objects(tree, value, environment)


def _release(tree: Tree, data: dict[Any, Any], ref: Ref, namespace: str | None) -> Release:
    """A call of Tanka's `helm.template`."""
    caller = os.path.join(tree.root, os.path.dirname(text_at(data, "calledFrom")))
    path = tree.resolve(caller, text_at(data, "chart"))
    return Release(
        name=written_at(data, "metadata", "name"),
        ref=ref,
        namespace=text_at(data, "namespace") or namespace,
        path=path if path and tree.is_chart(path) else "",
        chart_name=written_at(data, "chart"),
        values=(Layer(mapping_at(data, "values"), ref.child("values")),),
        doubt=other_values("What the Jsonnet changes in this chart's output is not applied."),
    )
