"""What a Flux Kustomization or HelmRelease deploys."""

import os
import posixpath
import re
from collections.abc import Iterator

from podfit.model.coverage import Skipped
from podfit.model.verdict import Unknown
from podfit.sources.documents import Document
from podfit.sources.remote.addresses import ChartAddress, GitAddress, chart_address
from podfit.sources.renderers.gitops.context import Context
from podfit.sources.renderers.helm.values import parse_values, typed, values_file, with_setting
from podfit.sources.renderers.jobs import Directory, Job, Overlay, PostBuild, Release, out_of_sight
from podfit.sources.renderers.layers import Layer, inside
from podfit.sources.renderers.shapes import at, list_at, mapping_at, text_at, written_at
from podfit.sources.survey import is_deployer, is_kustomization

_REVISIONS = ("commit", "name", "semver", "tag", "branch")
"""The keys of a source's `ref`, in Flux's order of precedence."""
_ADDED_FIELDS = ("patches", "components", "namePrefix", "nameSuffix", "patchesStrategicMerge", "patchesJson6902")


def _source(reference: object) -> str:
    return f"{text_at(reference, 'kind')}/{written_at(reference, 'name')}"


def _origin(context: Context, user: Document, reference: object, path: str) -> tuple[str, str]:
    """The source and the path in it, seen through an ArtifactGenerator that copies whole folders."""
    name = written_at(reference, "name")
    generator = context.find("ExternalArtifact", name, user) if at(reference, "kind") == "ExternalArtifact" else None
    spec, inner = mapping_at(generator and generator.data, "spec"), posixpath.normpath(path).strip("/") + "/"
    copies = (copy for each in list_at(spec, "artifacts") if at(each, "name") == name for copy in list_at(each, "copy"))
    for copy in reversed(list(copies)):
        start = re.fullmatch(r"@([^/]+)/([^*]*)\*\*", text_at(copy, "from"))
        end = text_at(copy, "to").removeprefix("@artifact").lstrip("./")
        source = next((each for each in list_at(spec, "sources") if start and at(each, "alias") == start[1]), None)
        if start and source and inner.startswith(end):
            return _source(source), start[2] + inner.removeprefix(end)
    return _source(reference), path


def paths(context: Context, document: Document) -> Iterator[tuple[str, str]]:
    """Each repository that it names, with the path in it."""
    spec = at(document.data, "spec", "chart", "spec") if document.kind == "HelmRelease" else document.data.get("spec")
    if text_at(spec, "sourceRef", "kind") != "HelmRepository":
        yield _origin(context, document, at(spec, "sourceRef"), text_at(spec, "path") or text_at(spec, "chart"))


def deploys_with_variables(context: Context, document: Document, folder: str) -> bool:
    """Whether it is a Kustomization that fills in the variables of this folder."""
    if document.kind != "Kustomization" or not is_deployer(document):
        return False
    jobs = kustomization_jobs(context, document) if at(document.data, "spec", "postBuild") else ()
    return any(isinstance(job, Overlay) and job.path == folder and job.post_build for job in jobs)


def kustomization_jobs(context: Context, document: Document) -> Iterator[Job | Skipped]:
    spec, ref = mapping_at(document.data, "spec"), document.ref.child("spec")
    source, path = _origin(context, document, spec.get("sourceRef"), written_at(spec, "path"))
    namespace = text_at(spec, "targetNamespace")
    folder = context.local(source, path)
    if folder is None or not os.path.isdir(folder):
        what = f"Flux Kustomization {written_at(document.data, 'metadata', 'name')}: {path or './'} in {source}"
        reason = "is not known" if isinstance(spec.get("path"), Unknown) else "is not in this repository"
        yield out_of_sight(ref, what, reason, namespace or None)
        return
    additions = list(context.additions(folder, Layer(spec, ref), _ADDED_FIELDS))
    post_build, target = _post_build(context, document), namespace or None
    if not context.tree.kustomization_in(folder):
        resources = tuple(_generated_resources(context, folder))
        if not additions and not any(map(os.path.isdir, resources)):
            yield Directory(
                path=folder,
                files=resources,
                namespace=target,
                forces_namespace=True,
                post_build=post_build,
                deployer=document,
            )
            return
        listed = [os.path.join(".", os.path.relpath(each, folder)) for each in resources]
        additions.insert(0, Layer({"resources": listed}, ref))
    if spec.get("targetNamespace"):
        additions.append(Layer({"namespace": spec["targetNamespace"]}, ref))
    yield Overlay(path=folder, additions=tuple(additions), namespace=target, post_build=post_build, deployer=document)


def _generated_resources(context: Context, folder: str) -> list[str]:
    """As Flux lists them where there is no kustomization: every manifest, but a folder that has one as a whole."""
    files = context.tree.files_under(folder)
    overlays = {os.path.dirname(file) for file in files if is_kustomization(context.tree.plain, file)}
    resources = set()
    for file in files:
        steps = os.path.relpath(file, folder).split(os.sep)
        above = (os.path.join(folder, *steps[:depth]) for depth in range(1, len(steps)))
        if overlay := next((each for each in above if each in overlays), None):
            resources.add(overlay)
        elif file.endswith((".yaml", ".yml")) and not context.is_fragment(file) and _is_applicable(context, file):
            resources.add(file)
    return sorted(resources)


def _is_applicable(context: Context, file: str) -> bool:
    documents = context.tree.plain.load(file).documents
    return bool(documents) and all(at(each.data, "metadata", "name") for each in documents)


def variable_sources(context: Context, document: Document) -> list[Document | None]:
    """The ConfigMaps under `substituteFrom`. None stands for a Secret, or a ConfigMap that is out of sight."""
    return [
        context.find("ConfigMap", text_at(each, "name"), document) if at(each, "kind") == "ConfigMap" else None
        for each in list_at(document.data, "spec", "postBuild", "substituteFrom")
    ]


def _post_build(context: Context, document: Document) -> PostBuild | None:
    stated, sources = mapping_at(document.data, "spec", "postBuild", "substitute"), variable_sources(context, document)
    if not (stated or sources):
        return None
    variables: dict[str, str] = {}
    for data in (mapping_at(source.data, "data") for source in sources if source):
        variables |= {str(key): written_at(data, key).replace("\n", "") for key in data}
    variables |= {**context.tree.cluster.variables, **{str(name): written_at(stated, name) for name in stated}}
    return PostBuild(variables, None not in sources)


def release_of(context: Context, document: Document) -> Release:
    spec, ref = mapping_at(document.data, "spec"), document.ref.child("spec")
    name, target = written_at(document.data, "metadata", "name"), text_at(spec, "targetNamespace")
    chart = mapping_at(spec, "chart", "spec")
    if at(spec, "chartRef", "kind") == "HelmChart":
        referred = context.find("HelmChart", text_at(spec, "chartRef", "name"), document)
        chart = mapping_at(referred and referred.data, "spec")
    source, chart_name = _source(chart.get("sourceRef")), written_at(chart, "chart")
    folder = context.local(source, chart_name) if chart and not source.startswith("HelmRepository/") else None
    folder = folder if folder and context.tree.is_chart(folder) else None
    files = [context.tree.from_top(str(each)) for each in list_at(chart, "valuesFiles")] if folder else []
    values = [values_file(context.tree, file) if file else None for file in files]
    sources = list_at(spec, "valuesFrom")
    given = [(text_at(each, "targetPath"), _values_from(context, document, each)) for each in sources]
    values += [text and parse_values(text.data, inside(text.ref, text.data)) for target, text in given if not target]
    values.append(Layer(mapping_at(spec, "values"), ref.child("values")))
    for target, text in given:
        if target:
            values = with_setting(values, target, _setting(text.data), text.ref) if text else [*values, None]
    provisional = ""
    if None in values:
        provisional = f"Some values of {name} come from a Secret, or from a ConfigMap or file that is not at hand."
    post_renderers = (
        Layer(mapping_at(each, "kustomize"), ref.child("postRenderers", index, "kustomize"))
        for index, each in enumerate(list_at(spec, "postRenderers"))
    )
    return Release(
        name=text_at(spec, "releaseName") or (f"{target}-{name}" if target and folder else name),
        ref=document.ref,
        namespace=target or text_at(document.data, "metadata", "namespace") or None,
        path=folder or "",
        installed_as=text_at(spec, "releaseName") or (f"{target}-{name}" if target else name),
        chart_name=chart_name or written_at(spec, "chartRef", "name"),
        source=None if folder else _address(context, document, chart),
        no_hooks=at(spec, "install", "disableHooks") is True and at(spec, "upgrade", "disableHooks") is True,
        values=tuple(filter(None, values)),
        post_renderers=tuple(each for each in post_renderers if each.data),
        provisional=provisional,
        uses=tuple(filter(None, files)),
        deployer=document,
    )


def _values_from(context: Context, release: Document, entry: object) -> Layer | None:
    """Its data is the text."""
    source = context.find("ConfigMap", text_at(entry, "name"), release) if at(entry, "kind") == "ConfigMap" else None
    key = text_at(entry, "valuesKey") or "values.yaml"
    if source is None or at(source.data, "data", key) is None:
        return None
    return Layer(written_at(source.data, "data", key), source.ref.child("data", key))


def _setting(text: str) -> object:
    """Flux takes a quoted value as text."""
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return typed(text[1:-1] if is_quoted else text.strip(), as_text=is_quoted)


def _address(context: Context, release: Document, chart: dict[object, object]) -> ChartAddress | GitAddress | None:
    reference, name = chart.get("sourceRef") or at(release.data, "spec", "chartRef"), written_at(chart, "chart")
    source = context.find(text_at(reference, "kind"), text_at(reference, "name"), release)
    if source is None:
        return None
    spec = mapping_at(source.data, "spec")
    url, revisions = text_at(spec, "url"), (written_at(spec, "ref", key) for key in _REVISIONS)
    revision = next(filter(None, revisions), "")
    if source.kind == "GitRepository":
        return GitAddress(url, revision, name)
    digest, insecure = text_at(spec, "ref", "digest"), spec.get("insecure") is True
    return chart_address(url, name, written_at(chart, "version") or revision, digest=digest, insecure=insecure)
