"""What an Argo CD Application deploys."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from podfit.model.verdict import Unknown
from podfit.sources.documents import Document
from podfit.sources.files import disk
from podfit.sources.files.walk import MANIFESTS
from podfit.sources.renderers.gitops.argo_helm import release_steps, sources_of
from podfit.sources.renderers.gitops.context import Context, Step
from podfit.sources.renderers.helm.values import merged, values_file
from podfit.sources.renderers.jobs import Directory, Overlay, unseen_source
from podfit.sources.renderers.jsonnet.programs import Jsonnet
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, descendants, list_at, mapping_at, text_at, written_at
from podfit.sources.survey import is_kustomization

_ADDED_FIELDS = (
    *("namePrefix", "nameSuffix", "namespace", "commonLabels", "labels", "commonAnnotations"),
    *("replicas", "patches", "components"),
)
_SKIP_FILE = "+argocd:skip-file-rendering"
_UNSUPPORTED_HOOKS = re.compile(r"(?:\s*(?:test(?:-\w+)?|\w+-rollback)\s*,?)+")


def paths(document: Document) -> Iterator[tuple[str, str]]:
    """Each repository that it names, with the path in it."""
    for source in sources_of(document):
        yield written_at(source.data, "repoURL"), text_at(source.data, "path")


def applies(document: Document) -> bool:
    annotations = mapping_at(document.data, "metadata", "annotations")
    if hooks := text_at(annotations, "argocd.argoproj.io/hook"):
        return hooks != "Skip"
    return not _UNSUPPORTED_HOOKS.fullmatch(text_at(annotations, "helm.sh/hook"))


def application_steps(context: Context, document: Document) -> Iterator[Step]:
    name, tree = written_at(document.data, "metadata", "name"), context.tree
    namespace = text_at(document.data, "spec", "destination", "namespace") or None
    for source in sources_of(document):
        repository, path = written_at(source.data, "repoURL"), written_at(source.data, "path")
        what = f"Application {name}: {path} in {repository}"
        folder = context.local(repository, path) if path else None
        source = _with_overrides(context, source, folder, name) if folder else source
        tool = _tool(context, source.data, folder)
        if at(source.data, "chart") or tool == "helm":
            yield from release_steps(context, document, source, folder if folder and tree.is_chart(folder) else None)
        elif not path:
            continue
        elif folder is None or not disk.isdir(folder):
            reason = "is not known" if isinstance(at(source.data, "path"), Unknown) else "is not in this repository"
            yield unseen_source(source.ref, what, reason, namespace)
        elif tool == "plugin":
            yield unseen_source(source.ref, what, "needs a plugin, which podfit does not run", namespace)
        elif tool == "kustomize":
            stated = Layer(_kustomize_fields(mapping_at(source.data, "kustomize")), source.ref.child("kustomize"))
            additions = context.additions(folder, stated, _ADDED_FIELDS)
            yield Overlay(path=folder, additions=additions, namespace=namespace, deployer=document)
        else:
            yield from _directory(context, document, folder, mapping_at(source.data, "directory"), namespace)


def _with_overrides(context: Context, source: Layer, folder: str, name: str) -> Layer:
    """Argo CD merges these files into the source."""
    files = (os.path.join(folder, f".argocd-source{suffix}.yaml") for suffix in ("", f"-{name}"))
    overrides = {file: layer for file in files if disk.isfile(file) and (layer := values_file(context.tree, file))}
    if not overrides:
        return source
    context.used.update(overrides)
    data, ref, _ = merged([source, *overrides.values()])
    return Layer(data | {key: at(source.data, key) for key in ("chart", "path", "repoURL")}, ref)


def _tool(context: Context, source: Any, folder: str | None) -> str:
    """Argo CD drops options that say nothing, such as `recurse: false`, and then goes by the files."""
    if at(source, "plugin") is not None:
        return "plugin"
    stated = {
        tool
        for tool in ("helm", "directory")
        if any(value and not isinstance(value, dict | list) for _, value in descendants(at(source, tool)))
    }
    if not folder:
        return "helm" if "helm" in stated or written_at(source, "repoURL").startswith("oci://") else ""
    is_chart, is_overlay = context.tree.is_chart(folder), context.tree.kustomization_in(folder)
    if stated == {"directory"} or not (is_chart or is_overlay):
        return "directory"
    return "helm" if is_chart and ("helm" in stated or not is_overlay) else "kustomize"


def _kustomize_fields(options: dict[Any, Any]) -> dict[Any, Any]:
    fields = dict(options)
    counts = ((at(each, "name"), written_at(each, "count")) for each in list_at(options, "replicas"))
    fields["replicas"] = [{"name": name, "count": int(count)} for name, count in counts if count.isdecimal()]
    if options.get("labelWithoutSelector") is True and (pairs := fields.pop("commonLabels", None)):
        fields["labels"] = [{"pairs": pairs, "includeTemplates": options.get("labelIncludeTemplates") is True}]
    return fields


def _directory(
    context: Context, document: Document, folder: str, options: dict[Any, Any], namespace: str | None
) -> Iterator[Step]:
    tree, include, exclude = context.tree, text_at(options, "include"), text_at(options, "exclude")
    files = []
    for file in tree.files_under(folder):
        inside = os.path.relpath(file, folder).replace(os.sep, "/")
        is_reached = options.get("recurse") is True or "/" not in inside
        if not is_reached or context.is_fragment(file) or is_kustomization(tree.plain, file):
            continue
        if _matches(inside, exclude) or _SKIP_FILE in tree.plain.read(file).text:
            context.left_out[file] = "its Application leaves it out"
        elif include and not _matches(inside, include):
            continue
        elif file.endswith(".jsonnet"):
            jsonnet = mapping_at(options, "jsonnet")
            libraries = tuple(filter(None, (tree.from_top(str(each)) for each in list_at(jsonnet, "libs"))))
            arguments = _jsonnet_arguments(jsonnet)
            yield Jsonnet(path=file, libraries=libraries, arguments=arguments, namespace=namespace, deployer=document)
        elif file.endswith(MANIFESTS) and (tree.plain.load(file).documents or tree.plain.load(file).unreadable):
            files.append(file)
    yield Directory(path=folder, files=tuple(files), namespace=namespace, deployer=document)


def _jsonnet_arguments(options: dict[Any, Any]) -> dict[str, dict[str, str]]:
    arguments: dict[str, dict[str, str]] = {}
    for prefix, key in (("ext", "extVars"), ("tla", "tlas")):
        for each in list_at(options, key):
            group = arguments.setdefault(f"{prefix}_{'codes' if at(each, 'code') is True else 'vars'}", {})
            group[written_at(each, "name")] = written_at(each, "value")
    return arguments


def _matches(path: str, pattern: str) -> bool:
    """Argo CD's globs: `*` crosses folders, and `{a,b}` gives alternatives."""
    if braces := re.fullmatch(r"([^{]*)\{([^{}]*)\}(.*)", pattern):
        return any(fnmatchcase(path, braces[1] + choice.strip() + braces[3]) for choice in braces[2].split(","))
    return fnmatchcase(path, pattern)
