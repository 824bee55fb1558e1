"""The release that a Flux HelmRelease stands for."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from podfit.model.doubts import other_values
from podfit.sources.documents import Document
from podfit.sources.files import disk
from podfit.sources.remote.addresses import ChartAddress, GitAddress, chart_address
from podfit.sources.remote.versions import is_exact
from podfit.sources.renderers.faults import missing_values
from podfit.sources.renderers.gitops.context import Context, Step
from podfit.sources.renderers.gitops.flux import origin_of
from podfit.sources.renderers.helm.values import parse_values, syntax_errors, typed, values_file, with_setting
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.layers import Layer, entries, inside
from podfit.sources.renderers.shapes import at, list_at, mapping_at, text_at, written_at

_REVISIONS = ("commit", "name", "semver", "tag", "branch")
"""The keys of a source's `ref`, in Flux's order of precedence."""


def release_steps(context: Context, document: Document) -> Iterator[Step]:
    tree, spec, ref = context.tree, mapping_at(document.data, "spec"), document.ref.child("spec")
    name, target = written_at(document.data, "metadata", "name"), text_at(spec, "targetNamespace")
    chart, chart_ref = mapping_at(spec, "chart", "spec"), ref.child("chart", "spec")
    if at(spec, "chartRef", "kind") == "HelmChart":
        referred = context.referred(at(spec, "chartRef"), document)
        chart, chart_ref = (mapping_at(referred.data, "spec"), referred.ref.child("spec")) if referred else ({}, ref)
    chart_name = written_at(chart, "chart")
    source, path = origin_of(context, document, chart.get("sourceRef"), chart_name)
    local = context.local(source, path) if chart and not source.startswith("HelmRepository/") else None
    local = local if local and (tree.is_chart(local) or local.endswith(".tgz")) else None
    stated = list(map(str, list_at(chart, "valuesFiles") or filter(None, [chart.get("valuesFile")])))
    may_be_missing = chart.get("ignoreMissingValuesFiles") is True
    is_folder = bool(local and disk.isdir(local))
    files: list[str | None] = []
    for index, entry in enumerate(stated if is_folder else ()):
        _, inner = origin_of(context, document, chart.get("sourceRef"), entry)
        if (file := tree.from_top(inner)) or not may_be_missing:
            files.append(file)
        if not (file or may_be_missing):
            where = chart_ref.child("valuesFiles", index)
            yield from missing_values(tree, os.path.normpath(f"{tree.root}/{inner}"), where, document.unit.doubt)
    values = [values_file(tree, file) if file else None for file in files]
    given = [(each, _values_from(context, document, each)) for each in list_at(spec, "valuesFrom")]
    values = _merged_in_order(values, given, Layer(mapping_at(spec, "values"), ref.child("values")))
    reason = ""
    if None in values:
        whole = (text for entry, text in given if text and not at(entry, "targetPath"))
        yield from (each for text in whole for each in syntax_errors(text.data, text.ref))
        reason = f"Some values of {name} come from a Secret, or from a ConfigMap or file that was not found."
    renderers = entries(Layer(spec, ref), "postRenderers")
    post_renderers = (Layer(mapping_at(each.data, "kustomize"), each.ref.child("kustomize")) for each in renderers)
    yield Release(
        name=text_at(spec, "releaseName") or (f"{target}-{name}" if target and local else name),
        ref=document.ref,
        namespace=target or text_at(document.data, "metadata", "namespace") or None,
        path=local or "",
        installed_as=text_at(spec, "releaseName") or (f"{target}-{name}" if target else name),
        chart_name=chart_name or written_at(spec, "chartRef", "name"),
        chart_version=written_at(chart, "version"),
        source=None if local else _address(context, document, chart),
        no_hooks=at(spec, "install", "disableHooks") is True and at(spec, "upgrade", "disableHooks") is True,
        patches_hooks=text_at(spec, "postRenderStrategy") != "nohooks",
        runs_tests=at(spec, "test", "enable") is True,
        skips_schema=any(at(spec, step, "disableSchemaValidation") for step in ("install", "upgrade")),
        values=tuple(filter(None, values)),
        values_files=() if is_folder else tuple(stated),
        ignores_missing_values_files=may_be_missing,
        replaces_defaults=bool(files if is_folder else stated),
        post_renderers=tuple(each for each in post_renderers if each.data),
        doubt=other_values(reason),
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


def _merged_in_order(
    values: list[Layer | None], given: Sequence[tuple[object, Layer | None]], inline: Layer
) -> list[Layer | None]:
    """Later entries win, and inline values over all but a `targetPath` that sets the same key."""
    over_inline: list[Layer | None] = []
    for entry, text in given:
        key = text_at(entry, "targetPath")
        if text is None or not key:
            values = [*values, text and parse_values(text.data, inside(text.ref, text.data), first_only=True)]
            continue
        value = text.data if at(entry, "literal") is True else _setting(text.data)
        values = with_setting(values, key, value, text.ref)
        if values[-1] and (at(inline.data, *values[-1].prefix) is not None or "[" in key):
            over_inline += with_setting([inline], key, value, text.ref)[1:]
    return [*values, inline, *over_inline]


def _setting(text: str) -> object:
    """Flux takes a quoted value as text."""
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return typed(text[1:-1] if is_quoted else text.strip(), as_text=is_quoted)


def _address(context: Context, release: Document, chart: dict[object, object]) -> ChartAddress | GitAddress | None:
    reference, name = chart.get("sourceRef") or at(release.data, "spec", "chartRef"), written_at(chart, "chart")
    source = context.referred(reference, release)
    if source is None:
        return None
    spec = mapping_at(source.data, "spec")
    url, ref = text_at(spec, "url"), mapping_at(spec, "ref")
    key = next((key for key in _REVISIONS if written_at(ref, key)), "")
    if source.kind == "GitRepository":
        return GitAddress(url, written_at(ref, key), name, is_range=key == "semver")
    version = written_at(ref, key) or "latest" if source.kind == "OCIRepository" else written_at(chart, "version")
    # As a range, `1.2.3` also takes the tag `v1.2.3`.
    version = f"={version}" if key == "semver" and is_exact(version) else version
    address = chart_address(url, name, version, digest=text_at(ref, "digest"), insecure=spec.get("insecure") is True)
    return address and replace(address, tag_pattern=text_at(ref, "semverFilter") if key == "semver" else "")
