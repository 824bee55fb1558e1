"""What an Argo CD Application deploys."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from podfit.model.coverage import Skipped
from podfit.model.location import Ref
from podfit.model.verdict import Unknown
from podfit.sources.documents import Document
from podfit.sources.files.walk import MANIFESTS
from podfit.sources.remote.addresses import GitAddress, chart_address
from podfit.sources.renderers.gitops.context import Context
from podfit.sources.renderers.helm.values import parse_values, typed, values_file, with_setting
from podfit.sources.renderers.jobs import Directory, Job, Overlay, Release, out_of_sight
from podfit.sources.renderers.layers import Layer, inside
from podfit.sources.renderers.shapes import at, list_at, mapping_at, text_at, written_at
from podfit.sources.survey import is_kustomization

_ADDED_FIELDS = ("namePrefix", "nameSuffix", "namespace", "commonLabels", "replicas", "patches", "components")


def _sources(document: Document) -> list[tuple[Any, Ref]]:
    spec, ref = mapping_at(document.data, "spec"), document.ref.child("spec")
    if several := list_at(spec, "sources"):
        return [(source, ref.child("sources", index)) for index, source in enumerate(several)]
    return [(spec["source"], ref.child("source"))] if "source" in spec else []


def paths(document: Document) -> Iterator[tuple[str, str]]:
    """Each repository that it names, with the path in it."""
    for source, _ in _sources(document):
        yield written_at(source, "repoURL"), text_at(source, "path")


def application_jobs(context: Context, document: Document) -> Iterator[Job | Skipped]:
    name = written_at(document.data, "metadata", "name")
    namespace = text_at(document.data, "spec", "destination", "namespace") or None
    for source, ref in _sources(document):
        repository, path = written_at(source, "repoURL"), written_at(source, "path")
        what = f"Application {name}: {path} in {repository}"
        folder = context.local(repository, path) if path else None
        is_directory = at(source, "directory") is not None and not at(source, "helm")
        if at(source, "chart") or (at(source, "helm") and not folder):
            yield _release(context, document, source, ref, None)
        elif not path:
            continue
        elif folder is None or not os.path.isdir(folder):
            reason = "is not known" if isinstance(at(source, "path"), Unknown) else "is not in this repository"
            yield out_of_sight(ref, what, reason, namespace)
        elif at(source, "plugin") is not None:
            yield out_of_sight(ref, what, "needs a plugin, which podfit does not run", namespace)
        elif context.tree.is_chart(folder) and not is_directory:
            yield _release(context, document, source, ref, folder)
        elif context.tree.kustomization_in(folder) and not is_directory:
            stated = Layer(mapping_at(source, "kustomize"), ref.child("kustomize"))
            additions = context.additions(folder, stated, _ADDED_FIELDS)
            yield Overlay(path=folder, additions=additions, namespace=namespace, deployer=document)
        else:
            files = tuple(_directory(context, folder, mapping_at(source, "directory")))
            yield Directory(path=folder, files=files, namespace=namespace, deployer=document)


def _directory(context: Context, folder: str, options: dict[Any, Any]) -> Iterator[str]:
    include, exclude = text_at(options, "include"), text_at(options, "exclude")
    for file in context.tree.files_under(folder):
        inside_folder = os.path.relpath(file, folder).replace(os.sep, "/")
        wanted = file.endswith(MANIFESTS) and (options.get("recurse") is True or "/" not in inside_folder)
        wanted = wanted and (not include or _matches(inside_folder, include)) and not _matches(inside_folder, exclude)
        if wanted and not context.is_fragment(file) and not is_kustomization(context.tree.plain, file):
            loaded = context.tree.plain.load(file)
            if loaded.documents or loaded.unreadable:
                yield file


def _matches(path: str, pattern: str) -> bool:
    """Argo CD's globs: `*` crosses folders, and `{a,b}` gives alternatives."""
    if braces := re.fullmatch(r"([^{]*)\{([^{}]*)\}(.*)", pattern):
        return any(fnmatchcase(path, braces[1] + choice.strip() + braces[3]) for choice in braces[2].split(","))
    return fnmatchcase(path, pattern)


def _release(context: Context, document: Document, source: Any, ref: Ref, folder: str | None) -> Release:
    helm, name = mapping_at(source, "helm"), written_at(document.data, "metadata", "name")
    files = [_values_path(context, document, folder, str(each)) for each in list_at(helm, "valueFiles")]
    values = [values_file(context.tree, file) if file else None for file in files]
    if helm.get("ignoreMissingValueFiles") is True and folder:
        values = [
            each
            for each, stated in zip(values, list_at(helm, "valueFiles"), strict=False)
            if each or not _is_here(stated)
        ]
    if inline := mapping_at(helm, "valuesObject"):
        values.append(Layer(inline, ref.child("helm", "valuesObject")))
    elif text := written_at(helm, "values"):
        values.append(parse_values(text, inside(ref.child("helm", "values"), text)))
    for index, parameter in enumerate(list_at(helm, "parameters")):
        value = typed(written_at(parameter, "value"), as_text=at(parameter, "forceString") is True)
        where = ref.child("helm", "parameters", index, "value")
        values = with_setting(values, written_at(parameter, "name"), value, where)
    is_whole = None not in values and not helm.get("fileParameters")
    repository, revision = text_at(source, "repoURL"), written_at(source, "targetRevision")
    chart, path = written_at(source, "chart"), written_at(source, "path")
    is_git = not (chart or repository.startswith("oci://"))
    address = GitAddress(repository, revision, path) if is_git else chart_address(repository, chart, revision)
    return Release(
        name=text_at(helm, "releaseName") or name,
        ref=ref,
        kind="Application",
        namespace=text_at(document.data, "spec", "destination", "namespace") or None,
        path=folder or "",
        chart_name=chart or path,
        source=address if repository and not folder else None,
        values=tuple(filter(None, values)),
        kube_version=written_at(helm, "kubeVersion"),
        api_versions=tuple(map(str, list_at(helm, "apiVersions"))),
        provisional="" if is_whole else f"Some values of {name} cannot be read, or are in files that are not at hand.",
        uses=tuple(filter(None, files)),
        deployer=document,
    )


def _is_here(stated: object) -> bool:
    return isinstance(stated, str) and "://" not in stated


def _values_path(context: Context, document: Document, chart: str | None, entry: str) -> str | None:
    if entry.startswith("$"):
        alias, _, path = entry[1:].partition("/")
        named = (written_at(source, "repoURL") for source, _ in _sources(document) if at(source, "ref") == alias)
        return next((context.local(repository, path) for repository in named), None)
    if chart is None or "://" in entry:
        return None
    return context.tree.from_top(entry) if entry.startswith("/") else context.tree.resolve(chart, entry)
