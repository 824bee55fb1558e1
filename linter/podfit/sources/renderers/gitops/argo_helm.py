"""The Helm release that a source of an Argo CD Application stands for."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from podfit.model.doubts import other_values
from podfit.model.reporting.findings import Finding
from podfit.model.verdict import Unknown
from podfit.sources import placeholders
from podfit.sources.documents import Document
from podfit.sources.remote.addresses import GitAddress, chart_address
from podfit.sources.remote.versions import is_range
from podfit.sources.renderers.faults import missing_values
from podfit.sources.renderers.gitops.context import Context, Step
from podfit.sources.renderers.helm.values import parse_values, syntax_errors, typed, values_file, with_setting
from podfit.sources.renderers.jobs import Release
from podfit.sources.renderers.layers import Layer, entries, inside
from podfit.sources.renderers.shapes import at, list_at, mapping_at, text_at, written_at

_GLOB = re.compile(r"[*?\[]")
_CHECKED_OUT = ("", "HEAD", "main", "master")


def sources_of(application: Document) -> list[Layer]:
    spec, ref = mapping_at(application.data, "spec"), application.ref.child("spec")
    if dry := mapping_at(spec, "sourceHydrator", "drySource"):
        return [Layer(dry, ref.child("sourceHydrator", "drySource"))]
    if several := entries(Layer(spec, ref), "sources"):
        return several
    return [Layer(spec["source"], ref.child("source"))] if "source" in spec else []


def release_steps(context: Context, application: Document, source: Layer, folder: str | None) -> Iterator[Step]:
    helm, ref = mapping_at(source.data, "helm"), source.ref.child("helm")
    name = written_at(application.data, "metadata", "name")
    namespace = text_at(application.data, "spec", "destination", "namespace")
    build_environment = {"ARGOCD_APP_NAME": name, "ARGOCD_APP_NAMESPACE": namespace}
    files = _value_files(context, application, source, folder, build_environment)
    yield from files.missing
    values = [values_file(context.tree, file) if file else None for file in files.paths]
    if inline := mapping_at(helm, "valuesObject"):
        values.append(Layer(inline, ref.child("valuesObject")))
    elif text := written_at(helm, "values"):
        values.append(parse_values(text, inside(ref.child("values"), text)))
        yield from syntax_errors(text, ref.child("values")) if values[-1] is None else ()
    for parameter, where, _ in entries(source, "helm", "parameters"):
        text = placeholders.substitute(written_at(parameter, "value"), build_environment)
        value = typed(text, as_text=at(parameter, "forceString") is True)
        values = with_setting(values, written_at(parameter, "name"), value, where.child("value"))
    for parameter, where, _ in entries(source, "helm", "fileParameters"):
        values = with_setting(values, written_at(parameter, "name"), Unknown("$(file)"), where)
    repository, revision = text_at(source.data, "repoURL"), written_at(source.data, "targetRevision")
    chart, path = written_at(source.data, "chart"), written_at(source.data, "path")
    is_git = not (chart or repository.startswith("oci://"))
    # With `oci://`, the URL is the whole artifact.
    packed = chart_address(repository, "" if repository.startswith("oci://") else chart, revision)
    address = GitAddress(repository, revision, path, is_range(revision)) if is_git else packed
    yield Release(
        name=text_at(helm, "releaseName") or name,
        ref=source.ref,
        kind="Application",
        namespace=text_at(helm, "namespace") or namespace or None,
        path=folder or "",
        chart_name=chart or path or repository,
        chart_version="" if is_git else revision,
        source=address if repository and not folder else None,
        values=tuple(filter(None, values)),
        values_files=tuple(files.in_chart),
        ignores_missing_values_files=helm.get("ignoreMissingValueFiles") is True,
        skips_schema=helm.get("skipSchemaValidation") is True,
        kube_version=written_at(helm, "kubeVersion"),
        api_versions=tuple(map(str, list_at(helm, "apiVersions"))),
        doubt=other_values(
            f"Some values of {name} cannot be read, or are not in this repository." if None in values else ""
        ),
        uses=tuple(filter(None, files.paths)),
        deployer=application,
    )


@dataclass
class _ValueFiles:
    paths: list[str | None] = field(default_factory=list)
    """None stands for one that is not here."""
    in_chart: list[str] = field(default_factory=list)
    missing: list[Finding] = field(default_factory=list)


def _value_files(
    context: Context, application: Document, source: Layer, chart: str | None, variables: dict[str, str]
) -> _ValueFiles:
    files, tree = _ValueFiles(), context.tree
    matched: set[str] = set()
    for written, ref, _ in entries(source, "helm", "valueFiles"):
        entry, owner = placeholders.substitute(str(written), variables), source
        start = chart and (tree.from_top(".") if entry.startswith("/") else chart)
        if entry.startswith("$"):
            alias, _, entry = entry[1:].partition("/")
            owner = next((each for each in sources_of(application) if at(each.data, "ref") == alias), source)
            start = None if owner is source else context.top_for(written_at(owner.data, "repoURL"), entry)
        elif not chart and "://" not in entry:
            files.in_chart.append(entry)
            continue
        entry = entry.lstrip("/")
        if not start or "://" in entry or isinstance(placeholders.mark(entry), Unknown):
            files.paths.append(None)
        elif found := tree.matching(start, entry):
            # A file counts once: where it is named, or else at the first glob that matches it.
            for path in found:
                if path in matched and not _GLOB.search(entry):
                    files.paths.remove(path)
                    matched.remove(path)
                if path not in files.paths:
                    files.paths.append(path)
                    matched.update([path] if _GLOB.search(entry) else ())
        elif at(source.data, "helm", "ignoreMissingValueFiles") is not True:
            files.paths.append(None)
            revision = written_at(owner.data, "targetRevision")
            doubt = application.unit.doubt if revision in _CHECKED_OUT else other_values(f"It may exist at {revision}.")
            files.missing += missing_values(tree, os.path.normpath(os.path.join(start, entry)), ref, doubt)
    return files
