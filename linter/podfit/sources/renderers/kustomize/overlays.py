"""Builds an overlay with kustomize, and ties each object to its base and patches."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Any

from podfit.model.doubts import Doubt, other_values, unread_input
from podfit.model.grouping import grouped
from podfit.model.location import Ref, ref_at
from podfit.model.meta import Unit
from podfit.model.reporting.findings import Finding
from podfit.sources import sniffing
from podfit.sources.documents import Document
from podfit.sources.files import disk
from podfit.sources.remote.addresses import chart_address
from podfit.sources.renderers.faults import of_kustomize
from podfit.sources.renderers.helm.values import values_file
from podfit.sources.renderers.jobs import Overlay, Release, Rendered, in_namespace, unseen_source
from podfit.sources.renderers.kustomize.closures import Closure, closure_of
from podfit.sources.renderers.kustomize.kustomization import Kustomization
from podfit.sources.renderers.kustomize.merge_keys import merge_keys
from podfit.sources.renderers.kustomize.unfetched import patched_workloads, tolerant
from podfit.sources.renderers.layers import Layer, LayeredOrigin
from podfit.sources.renderers.outputs import Output, manifests
from podfit.sources.renderers.process import INPUT, Command
from podfit.sources.renderers.shapes import as_yaml, at, list_at, mapping_at, text_at, without_annotation, written_at
from podfit.sources.renderers.tree import BuildError, RenderError, Tree
from podfit.sources.renderers.variables import after_post_build
from podfit.sources.yaml.positions import YamlOrigin

_ORIGIN = "config.kubernetes.io/origin"
_ORIGIN_PATH = re.compile(r"""^(?:path|configuredIn): ["']?(.*?)["']?$""", re.MULTILINE)
_MERGE_KEYS = "podfit-merge-keys.json"
_EDITING_FIELDS = (
    *("patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "vars", "transformers", "replicas"),
    *("namePrefix", "nameSuffix", "labels", "commonLabels", "commonAnnotations"),
)
_STAND_IN = re.compile(r"\$[{(A-Z]|\{\{|invalid map key")


def render(tree: Tree, job: Overlay, unit: Unit) -> Rendered:
    closure = closure_of(tree, job)
    top, rendered = closure.parts[-1], Rendered(claims=closure.files)
    namespace = text_at(top.data, "namespace") or None
    for part in closure.parts:
        rendered.skipped += _left_out(tree, closure, part, namespace)
        if part.unapplied or part.lacks_changes:
            lack = next(iter(part.unapplied), "a remote component is not downloaded")
            unit = unit._replace(doubt=other_values(f"{tree.name(job.path)} was built in part: {lack}."))
        if part.file not in closure.fetched:
            listed = (_release(tree, part, chart, namespace or job.namespace) for chart in part.charts)
            releases = (replace(each, doubt=_doubt_on(each, part, closure) or unit.doubt) for each in listed)
            rendered.jobs += (replace(each, variant=job.variant, installed_by=unit.name) for each in releases)
    try:
        objects, doubt = _build(tree, job, closure)
        unit = unit._replace(doubt=unit.doubt or other_values(doubt))
        built = list(_documents(tree, closure, objects, unit))
        built += list(patched_workloads(closure, built, unit))
        rendered.documents += [in_namespace(after_post_build(each, job.post_build), job.namespace) for each in built]
    except RenderError as error:
        file = tree.name(top.file if disk.exists(top.file) else job.path)
        pools = any(map(sniffing.mentions_pools, closure.texts))
        is_flux = job.deployer is not None and job.deployer.kind == "Kustomization"
        rendered.fail(file, error, pools=pools, namespace=job.namespace if is_flux else None)
        unit = unit._replace(
            doubt=other_values(f"{unit.name} was not built, so its patches to this entry point are missing.")
        )
        files = (file for file in closure.resources if file not in closure.fetched)
        written = (document for file in files for document in tree.plain.load(file).documents)
        rendered.unbuilt += (replace(each, unit=unit) for each in written if each.kind != "HelmRelease")
    return rendered


def _left_out(tree: Tree, closure: Closure, part: Kustomization, namespace: str | None) -> Iterator[Doubt]:
    store, entry = tree.workspace.store, closure.fetched.get(part.file)
    for address, ref in part.unfetched:
        skipped = unseen_source(entry or ref, str(address), store.why_missing(address), namespace)
        yield replace(skipped, remedy=store.remedy(address))
    charts = ["podfit does not render the helmCharts of a remote base"] if entry and part.charts else []
    for reason in part.left_out + part.unapplied + charts:
        pools = re.search("karpenter|node-?pool", reason, re.IGNORECASE) is not None
        yield unread_input(entry.origin.file if entry else tree.name(part.file), reason, pools, True, namespace)


def _build(tree: Tree, job: Overlay, closure: Closure) -> tuple[list[Output], str]:
    """The output, and why it may differ from that of the real build."""
    # Kustomize would fail on these too, but only after spending its time or memory on them.
    broken = (found.message for file in closure.resources for found in tree.plain.load(file).unreadable)
    if problem := next(chain(closure.problems, map(RenderError, broken)), None):
        raise problem
    if not _is_worth_building(job, closure):
        return [], ""
    variables = {} if job.post_build else tree.cluster.variables
    with suppress(BuildError):
        return manifests(tree, _command(closure, quick=True), variables, is_trial=True), ""
    try:
        return manifests(tree, _command(closure), variables, is_trial=not closure.is_whole), ""
    except BuildError as error:
        if closure.is_whole:
            error.finding = _blame(tree, job, closure, error)
            raise
    doubt = f"{tree.name(job.path)} was built without its replacements, which need an object that podfit cannot see."
    return manifests(tree, _command(closure, copies_values=False), variables), doubt


def _blame(tree: Tree, job: Overlay, closure: Closure, error: BuildError) -> Finding | None:
    """Nothing where the real build would start from other files than podfit's did."""
    texts = [text for part in closure.parts for text in part.inputs.values()]
    is_filled_in = any(tree.plain.load(file).skipped for file in closure.files) or _STAND_IN.search(str(error))
    is_encrypted = any("ENC[AES" in text for text in texts)
    if is_filled_in or is_encrypted or closure.fetched or any(part.lacks_data for part in closure.parts):
        return None
    doubt = ""
    if not disk.exists(closure.parts[-1].file):
        doubt = "Flux lists this folder's files itself, and its source may leave some out."
    elif not job.deployer and not {"base", "bases"}.isdisjoint(tree.name(job.path).split("/")):
        doubt = "A base may build only as part of an overlay."
    patches = [patch for part in closure.parts for patch in part.patches]
    return of_kustomize(tree, error, [part.file for part in closure.parts], patches, doubt)


def _release(tree: Tree, part: Kustomization, chart: Layer, namespace: str | None) -> Release:
    """An entry of `helmCharts`."""
    name, version, repository = (written_at(chart.data, key) for key in ("name", "version", "repo"))
    folders = (os.path.join(chart.data["home"], each) for each in (name, f"{name}-{version}/{name}"))
    homes = (tree.resolve(part.folder, folder) for folder in folders)
    named = [text_at(chart.data, "valuesFile"), *list_at(chart.data, "additionalValuesFiles")]
    files = [path for each in named if each and (path := tree.resolve(part.folder, str(each)))]
    values = [values_file(tree, file) for file in files]
    has_all_values = None not in values and len(files) == len(list(filter(None, named)))
    inline = Layer(mapping_at(chart.data, "valuesInline"), chart.ref.child("valuesInline"))
    # The inline values win over the values file, unless they are to be merged under it or to replace it.
    merging = text_at(chart.data, "valuesMerge") if inline.data else ""
    own = values[: bool(named[0])]
    if merging == "merge" and not own:
        has_all_values = False
    values[: len(own)] = [inline, *own] if merging == "merge" else [inline] if merging == "replace" else [*own, inline]
    return Release(
        name=text_at(chart.data, "releaseName") or name,
        ref=chart.ref,
        namespace=text_at(chart.data, "namespace") or namespace,
        path=next((home for home in homes if home and tree.is_chart(home)), ""),
        chart_name=name,
        chart_version=version,
        source=chart_address(repository, name, version),
        values=tuple(filter(None, values)),
        kube_version=written_at(chart.data, "kubeVersion"),
        api_versions=tuple(map(str, list_at(chart.data, "apiVersions"))),
        no_hooks=chart.data.get("skipHooks") is True,
        has_all_values=has_all_values,
        uses=tuple(files),
    )


def _doubt_on(release: Release, part: Kustomization, closure: Closure) -> Doubt | None:
    """The chart that `part` lists is rendered apart from the build, so what the build does to it is missed."""
    for each in closure.parts:
        is_moved = text_at(each.data, "namespace") not in ("", release.namespace)
        edits = each.unapplied or each.lacks_changes or any(map(each.data.get, _EDITING_FIELDS))
        if part.file in closure.scopes[each.file] and (is_moved or edits):
            return other_values("The overlay's patches are not applied to a chart under helmCharts.")
    return None if release.has_all_values else other_values(f"Some values of {release.name} could not be read.")


def _documents(tree: Tree, closure: Closure, objects: Iterable[Output], unit: Unit) -> Iterator[Document]:
    top, resources, objects_in = closure.parts[-1], set(closure.resources), cache(partial(_objects_in, tree))
    # These copy values about, so the file that seems to hold a value may not be its source.
    editable = not any(part.data.get(key) for part in closure.parts for key in ("replacements", "vars", "transformers"))
    for built, _ in objects:
        data, origin = without_annotation(built, _ORIGIN)
        stated = _ORIGIN_PATH.search(origin)
        file = os.path.normpath(os.path.join(top.folder, stated[1])) if stated else top.file
        base = _base(tree, closure, file, _closest(objects_in(file), data) if file in resources else None)
        first_name = written_at(base.data, "metadata", "name") or written_at(data, "metadata", "name")
        layers = [base, *_layers(closure, file, data, first_name)]
        yield Document(data, Ref(LayeredOrigin(data, layers, editable=editable)), unit)


def _is_worth_building(job: Overlay, closure: Closure) -> bool:
    if not all(map(sniffing.is_inert, closure.texts)):
        return True
    # Flux takes variables and values from ConfigMaps.
    is_flux = job.deployer is not None and job.deployer.kind == "Kustomization"
    generates = any(part.data.get("configMapGenerator") for part in closure.parts)
    return is_flux and (generates or any("kind: ConfigMap" in text for text in closure.texts))


def _objects_in(tree: Tree, file: str) -> dict[tuple[str, str], list[Document]]:
    return grouped(tree.plain.load(file).documents, lambda each: (each.kind, written_at(each.data, "metadata", "name")))


def _base(tree: Tree, closure: Closure, file: str, source: Document | None) -> Layer:
    """The object in a resource file that a built one came from, or failing that a whole file."""
    if source:
        return _in_repository(closure, file, Layer(source.data, source.ref))
    if file not in closure.scopes and file not in closure.resources:
        file = closure.parts[-1].file
    whole = Ref(YamlOrigin(tree.name(file), tree.plain.read(file).text, editable=False))
    return _in_repository(closure, file, Layer(None, whole))


def _in_repository(closure: Closure, file: str, layer: Layer) -> Layer:
    """What a download says is shown at the entry that names it."""
    return layer._replace(ref=ref_at(closure.fetched[file].span())) if file in closure.fetched else layer


def _closest(documents: dict[tuple[str, str], list[Document]], data: dict[Any, Any]) -> Document | None:
    kind, name = text_at(data, "kind"), written_at(data, "metadata", "name")
    same = documents.get((kind, name))
    if same is None:
        names = [other for other_kind, other in documents if other_kind == kind]
        if not names:
            return None
        same = documents[kind, max(names, key=lambda other: (other in name, len(other)))]
    namespace = at(data, "metadata", "namespace")
    return next((each for each in same if at(each.data, "metadata", "namespace") == namespace), same[0])


def _layers(closure: Closure, file: str, data: dict[Any, Any], first_name: str) -> Iterator[Layer]:
    for part in closure.parts:
        if data.get("kind") == "ConfigMap":
            yield from (
                layer._replace(data=at(data, *layer.prefix)) for owner, layer in part.generated if owner in first_name
            )
        if file in closure.scopes[part.file] or file not in closure.scopes[closure.parts[-1].file]:
            for patch in part.patches:
                yield from (_in_repository(closure, part.file, each) for each in patch.layers(data, first_name))


def _command(closure: Closure, *, quick: bool = False, copies_values: bool = True) -> Command:
    top, is_whole = closure.parts[-1], closure.is_whole
    texts = {file: text for part in closure.parts for file, text in part.inputs.items()}
    for part in closure.parts:
        data = part.data if is_whole else tolerant(part, copies_values=copies_values)
        if part is top and quick and not any(each.data.get("openapi") for each in closure.parts):
            data = {**data, "openapi": {"path": _MERGE_KEYS}}
            texts[os.path.join(top.folder, _MERGE_KEYS)] = merge_keys()
        # Kustomize refuses a kustomization that is left empty, unless it has this field.
        texts[part.file] = as_yaml({**data, "buildMetadata": ["originAnnotations"]})
    common = os.path.commonpath([os.path.dirname(file) for file in texts])
    files = {os.path.relpath(file, common): text.encode() for file, text in sorted(texts.items())}
    folder = os.path.join(INPUT, os.path.relpath(top.folder, common))
    arguments = ("--load-restrictor=LoadRestrictionsNone", folder)
    return Command("kustomize", arguments, files)
