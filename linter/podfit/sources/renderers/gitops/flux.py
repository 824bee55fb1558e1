"""What a Flux Kustomization deploys."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from podfit.model.doubts import other_values
from podfit.model.verdict import Unknown
from podfit.sources.documents import Document
from podfit.sources.files import disk
from podfit.sources.files.ignores import is_ignored, patterns_of
from podfit.sources.renderers.gitops.context import Context, Step
from podfit.sources.renderers.jobs import Directory, Overlay, PostBuild, unseen_source
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, list_at, mapping_at, text_at, written_at
from podfit.sources.survey import is_deployer, is_kustomization

_LOCAL_CONFIG = "config.kubernetes.io/local-config"
_HANDS_OFF = (("reconcile", "disabled"), ("ssa", "ignore"))
_ADDED_FIELDS = ("patches", "components", "namePrefix", "nameSuffix", "patchesStrategicMerge", "patchesJson6902")


def _source(reference: object) -> str:
    return f"{text_at(reference, 'kind')}/{written_at(reference, 'name')}"


def origin_of(context: Context, user: Document, reference: object, path: str) -> tuple[str, str]:
    """The source and the path in it, from the repository's top where the source is an artifact made of its folders."""
    if at(reference, "kind") in ("OCIRepository", "Bucket"):
        return _source(reference), posixpath.join(context.artifact_root(_source(reference), user, path), path)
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
        yield origin_of(context, document, at(spec, "sourceRef"), text_at(spec, "path") or text_at(spec, "chart"))


def deploys_with_variables(context: Context, document: Document, folder: str) -> bool:
    """Whether it is a Kustomization that fills in the variables of this folder."""
    if document.kind != "Kustomization" or not is_deployer(document):
        return False
    jobs = kustomization_steps(context, document) if at(document.data, "spec", "postBuild") else ()
    return any(isinstance(job, Overlay) and job.path == folder and job.post_build for job in jobs)


def kustomization_steps(context: Context, document: Document) -> Iterator[Step]:
    spec, ref = mapping_at(document.data, "spec"), document.ref.child("spec")
    source, path = origin_of(context, document, spec.get("sourceRef"), written_at(spec, "path"))
    namespace = text_at(spec, "targetNamespace")
    folder = context.local(source, path)
    if folder is None or not disk.isdir(folder):
        what = f"Flux Kustomization {written_at(document.data, 'metadata', 'name')}: {path or './'} in {source}"
        reason = "is not known" if isinstance(spec.get("path"), Unknown) else "is not in this repository"
        yield unseen_source(ref, what, reason, namespace or None)
        return
    additions = list(context.additions(folder, Layer(spec, ref), _ADDED_FIELDS))
    post_build, target = _post_build(context, document), namespace or None
    if not context.tree.kustomization_in(folder):
        resources = tuple(_generated_resources(context, document, folder))
        if not additions and not any(map(disk.isdir, resources)):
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


def _generated_resources(context: Context, document: Document, folder: str) -> list[str]:
    """As Flux lists them where there is no kustomization: every manifest, but a folder that has one as a whole."""
    files = []
    for file in context.tree.files_under(folder):
        if _is_ignored(context, document, file):
            context.left_out[file] = "Flux's source ignores it"
        else:
            files.append(file)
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


def _is_ignored(context: Context, document: Document, file: str) -> bool:
    """By a .sourceignore file, or by the source's own `ignore`."""
    tree, reference = context.tree, at(document.data, "spec", "sourceRef")
    source = context.referred(reference, document)
    above = reversed(list(tree.folders_above(file)))
    texts = [(folder, tree.plain.read(os.path.join(folder, ".sourceignore"), keep=True).text) for folder in above]
    if source and source.kind == "GitRepository":
        texts.append((tree.from_top(".") or tree.root, written_at(source.data, "spec", "ignore")))
    return is_ignored(file, [layer for folder, text in texts for layer in patterns_of(folder, text.split("\n"))])


def _is_applicable(context: Context, file: str) -> bool:
    documents = context.tree.plain.load(file).documents
    return bool(documents) and all(at(each.data, "metadata", "name") for each in documents)


def variable_sources(context: Context, document: Document) -> list[tuple[str, Document | None]]:
    """The kind of each entry of `substituteFrom`, and the object if it was found."""
    entries = list_at(document.data, "spec", "postBuild", "substituteFrom")
    return [(kind := text_at(each, "kind"), context.find(kind, text_at(each, "name"), document)) for each in entries]


def _post_build(context: Context, document: Document) -> PostBuild | None:
    settings, sources = mapping_at(document.data, "spec", "postBuild"), variable_sources(context, document)
    stated = mapping_at(settings, "substitute")
    if not (stated or sources or settings.get("substituteStrategy") == "Always"):
        return None
    variables: dict[str, str] = {}
    for kind, source in sources:
        data = mapping_at(source and source.data, "data") | mapping_at(source and source.data, "stringData")
        # Of a Secret, only the keys are used.
        variables |= {str(key): f"${{{key}}}" if kind == "Secret" else written_at(data, key) for key in data}
    variables |= {**context.tree.cluster.variables, **{str(name): written_at(stated, name) for name in stated}}
    lines_joined = {name: value.replace("\n", "") for name, value in variables.items()}
    # An empty Secret is there to be filled by something else.
    is_complete = all(
        each and (kind != "Secret" or {"data", "stringData"} & each.data.keys()) for kind, each in sources
    )
    return PostBuild(lines_joined, is_complete)


def applied(deployer: Document, documents: Iterable[Document]) -> Iterator[Document]:
    """With the deployer's `commonMetadata`, and without what kustomize drops from any build."""
    common = mapping_at(deployer.data, "spec", "commonMetadata")
    for document in documents:
        metadata = mapping_at(document.data, "metadata")
        marks = mapping_at(metadata, "labels") | mapping_at(metadata, "annotations")
        if deployer.kind == "Kustomization" and written_at(metadata, "annotations", _LOCAL_CONFIG) not in ("", "false"):
            continue
        if any(written_at(marks, f"kustomize.toolkit.fluxcd.io/{key}").lower() == off for key, off in _HANDS_OFF):
            doubt = "Flux is told to leave this object alone, so the cluster may hold another version."
            document = replace(document, unit=document.unit._replace(doubt=other_values(doubt)))
        added = {key: mapping_at(metadata, key) | mapping_at(common, key) for key in common if common[key]}
        yield replace(document, data=document.data | {"metadata": metadata | added}) if added else document
