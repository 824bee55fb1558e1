"""What a Flux Kustomization or HelmRelease deploys."""

import os
import re
from collections.abc import Callable, Iterator

from podfit.model.coverage import Skipped
from podfit.sources import placeholders
from podfit.sources.documents import Document
from podfit.sources.rendering.context import Context
from podfit.sources.rendering.jobs import Folder, Release, out_of_sight
from podfit.sources.rendering.layers import Layer, inside
from podfit.sources.rendering.shapes import at, list_at, mapping_at, text_at, written_at
from podfit.sources.rendering.values import parse_values, values_file
from podfit.sources.survey import is_kustomization

_ADDED_FIELDS = ("patches", "components", "namePrefix", "nameSuffix", "patchesStrategicMerge", "patchesJson6902")
_OPTED_OUT = re.compile(r"""kustomize\.toolkit\.fluxcd\.io/substitute["']?: *["']?disabled""")


def _source(reference: object) -> str:
    return f"{text_at(reference, 'kind')}/{written_at(reference, 'name')}"


def paths(document: Document) -> Iterator[tuple[str, str]]:
    """Each repository that it names, with the path in it."""
    spec = at(document.data, "spec", "chart", "spec") if document.kind == "HelmRelease" else document.data.get("spec")
    if text_at(spec, "sourceRef", "kind") != "HelmRepository":
        yield _source(at(spec, "sourceRef")), text_at(spec, "path") or text_at(spec, "chart")


def kustomization_jobs(context: Context, document: Document) -> Iterator[Folder | Skipped]:
    spec, ref = mapping_at(document.data, "spec"), document.ref.child("spec")
    source, path, namespace = _source(spec.get("sourceRef")), written_at(spec, "path"), text_at(spec, "targetNamespace")
    folder = context.local(source, path)
    if folder is None or not os.path.isdir(folder):
        what = f"Flux Kustomization {written_at(document.data, 'metadata', 'name')}: {path or './'} in {source}"
        yield out_of_sight(ref, what, "is not in this repository", namespace or None)
        return
    additions = [Layer(added, ref)] if (added := {key: spec[key] for key in _ADDED_FIELDS if spec.get(key)}) else []
    files = None
    if not context.tree.kustomization_in(folder):
        resources = _generated_resources(context, folder)
        if additions or any(map(os.path.isdir, resources)):
            additions.insert(
                0, Layer({"resources": [os.path.join(".", os.path.relpath(each, folder)) for each in resources]}, ref)
            )
        else:
            files = tuple(resources)
    if files is None and spec.get("targetNamespace"):
        additions.append(Layer({"namespace": spec["targetNamespace"]}, ref))
    stated = mapping_at(spec, "postBuild", "substitute")
    sources = list_at(spec, "postBuild", "substituteFrom")
    yield Folder(
        folder,
        files,
        tuple(additions),
        namespace or None,
        forces_namespace=True,
        variables={str(name): written_at(stated, name) for name in stated} if stated or sources else None,
        variables_from=tuple(text_at(each, "name") if at(each, "kind") == "ConfigMap" else "" for each in sources),
        deployer=document,
    )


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


def substitution(context: Context, job: Folder) -> Callable[[str], str]:
    """Fills in variables as `postBuild` does, except that one with no known value stays unknown."""
    configured = context.tree.cluster.variables
    if job.variables is None or job.deployer is None:
        return lambda text: placeholders.substitute(text, configured)
    variables: dict[str, str] = {}
    is_all = True
    for name in job.variables_from:
        source = context.find("ConfigMap", name, job.deployer)
        is_all = is_all and source is not None
        data = mapping_at(source.data, "data") if source else {}
        variables |= {str(key): written_at(data, key).replace("\n", "") for key in data}
    variables |= {**configured, **job.variables}
    return lambda text: (
        text if _OPTED_OUT.search(text) else placeholders.substitute(text, variables, use_defaults=is_all)
    )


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
    values += [_values_from(context, document, each) for each in sources if not at(each, "targetPath")]
    values.append(Layer(mapping_at(spec, "values"), ref.child("values")))
    values += [_values_from(context, document, each) for each in sources if at(each, "targetPath")]
    provisional = ""
    if None in values:
        provisional = f"Some values of {name} come from a Secret, or from a ConfigMap or file that is not at hand."
    elif spec.get("postRenderers"):
        provisional = f"The post-renderers of {name} are not applied."
    return Release(
        text_at(spec, "releaseName") or (f"{target}-{name}" if target and folder else name),
        document.ref,
        namespace=target or text_at(document.data, "metadata", "namespace") or None,
        chart=folder,
        chart_name=chart_name or written_at(spec, "chartRef", "name"),
        download=_address(context, document, chart),
        values=tuple(filter(None, values)),
        provisional=provisional,
        uses=tuple(filter(None, files)),
        deployer=document,
    )


def _values_from(context: Context, release: Document, entry: object) -> Layer | None:
    source = context.find("ConfigMap", text_at(entry, "name"), release) if at(entry, "kind") == "ConfigMap" else None
    key = text_at(entry, "valuesKey") or "values.yaml"
    if source is None or at(source.data, "data", key) is None:
        return None
    text, ref = written_at(source.data, "data", key), source.ref.child("data", key)
    if target := text_at(entry, "targetPath"):
        layer = parse_values(f"value: {text}", ref)
        steps = tuple(step.replace("\\.", ".") for step in re.split(r"(?<!\\)\.", target))
        return Layer(at(layer.data, "value"), ref, steps) if layer and "[" not in target else None
    return parse_values(text, inside(ref, text))


def _address(context: Context, release: Document, chart: dict[object, object]) -> tuple[str, ...]:
    reference = chart.get("sourceRef") or at(release.data, "spec", "chartRef")
    source = context.find(text_at(reference, "kind"), text_at(reference, "name"), release)
    if source is None:
        return ()
    version = written_at(chart, "version") or written_at(source.data, "spec", "ref", "tag")
    return Release.address(text_at(source.data, "spec", "url"), text_at(chart, "chart"), version)
