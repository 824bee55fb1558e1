"""Renders a release with helm."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from podfit.model.location import KeyPath, Ref
from podfit.model.meta import Unit
from podfit.model.verdict import Unknown
from podfit.sources import limits, sniffing
from podfit.sources.documents import Document, Loaded
from podfit.sources.renderers.faults import of_helm, unparsable
from podfit.sources.renderers.helm.post_rendering import PostRendering, Read, may_steer
from podfit.sources.renderers.helm.templates import TemplateOrigin
from podfit.sources.renderers.helm.values import data_of, merged, placement_documents, values_file
from podfit.sources.renderers.jobs import Plan, Release, in_namespace, out_of_sight, parse_output
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.process import INPUT, Command
from podfit.sources.renderers.shapes import as_written, as_yaml, at, descendants, list_at, text_at, written_at
from podfit.sources.renderers.tree import RenderError, Tree

_SOURCE = re.compile(r"^# Source: [^/\n]+/(.*)$", re.MULTILINE)
_VARIABLE = re.compile(r"\$\{[^{}]*\}|\{\{ *\.?[a-z][^{}]*\}\}")
_PARTS = ("Chart.yaml", "values.yaml", "values.schema.json", "templates", "charts", "crds", "ci", "files", "tests")
_MOST_LEVELS = 10
_NOT_AT_HAND = "is not in this repository, so only its values are checked"
_STEERED = "is not in this repository, and a post-renderer changes where its pods go, so it is unchecked"


@dataclass
class _Chart:
    """A copy of a chart. Names are relative to its top."""

    files: dict[str, bytes] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    """Where each file is, by the name that helm reports for it."""
    defaults: list[Layer] = field(default_factory=list)
    missing: list[tuple[tuple[str, ...], Any]] = field(default_factory=list)
    """Dependencies that are not at hand, each with the place of its values."""
    claims: set[str] = field(default_factory=set)


def is_part_of(file: str, chart: str) -> bool:
    """Other files in a chart's folder, such as examples and values for one cluster, stand alone."""
    return file[len(chart) + 1 :].partition(os.sep)[0] in _PARTS


def plan_release(tree: Tree, release: Release) -> Plan:
    plan = Plan(f"{release.ref.origin.file} ({release.name})", release.ref.origin.file, set(release.uses))
    # Values alone would give false alarms where a post-renderer has the last word on placement.
    is_steered = any(map(may_steer, release.post_renderers))
    absent = _STEERED if is_steered else _NOT_AT_HAND

    def of_values(layers: Sequence[Layer], scopes: Iterable[KeyPath] = ((),)) -> Loaded:
        return Loaded(
            [each for scope in scopes if not is_steered for each in placement_documents(release, layers, scope)]
        )

    plan.fallback = partial(of_values, release.values)
    plan.provisional = release.provisional or _unresolved(release)
    plan.hides_pools = any(sniffing.mentions_pools(as_yaml(layer.data)) for layer in release.values)
    chart = _Chart()
    if release.chart:
        plan.name, plan.file = tree.name(release.chart), tree.name(os.path.join(release.chart, "Chart.yaml"))
        try:
            _copy(tree, release.chart, "", (), chart)
        except RenderError as error:
            plan.problem = error
        plan.claims |= chart.claims
        settings = (*(os.path.join(release.chart, name) for name in ("Chart.yaml", "values.yaml")), *release.uses)
        plan.problem = next(filter(None, (unparsable(tree, file) for file in settings)), plan.problem)
        templates = [text.decode(errors="replace") for name, text in chart.files.items() if "templates/" in name]
        plan.hides_pools |= any(map(sniffing.mentions_pools, templates))
    elif not (release.download and tree.workspace.allow_remote):
        what = f"release {release.name}: chart {release.chart_name or release.name}"
        plan.skipped.append(out_of_sight(release.ref, what, absent, release.namespace, pools=plan.hides_pools))
        plan.finish = lambda *_: plan.fallback()
        return plan
    layers = [*chart.defaults, *release.values] or [Layer({}, release.ref)]
    unfetched = [] if tree.workspace.allow_remote else [each for each in chart.missing if _is_on(*each, layers)]
    for _, dependency in unfetched:
        what = f"release {release.name}: dependency {text_at(dependency, 'name')}"
        plan.skipped.append(out_of_sight(release.ref, what, absent, release.namespace))
    plan.command = _command(tree, release, chart)
    if release.chart and not chart.missing:
        doubt = None if plan.provisional else "" if release.deployer else "Whatever installs it may set more values."
        plan.blame = lambda error: of_helm(tree, error, release.name, chart.sources, doubt)
    documents: Read = partial(_documents, tree, release, chart, merged(layers))
    if release.post_renderers:
        post_rendering = PostRendering(release.post_renderers, documents)
        plan.afterwards, documents = post_rendering.command, post_rendering.documents

    def finish(output: str, unit: Unit, substitute: Callable[[str], str]) -> Loaded:
        loaded = of_values(layers, [scope for scope, _ in unfetched])
        loaded.documents += (in_namespace(each, release.namespace) for each in documents(output, unit, substitute))
        return loaded

    plan.finish = finish
    if release.chart:
        plan.fallback = partial(of_values, layers)
    return plan


def _unresolved(release: Release) -> str:
    """A template may branch on a value that is still a variable."""
    values = (value for layer in release.values for _, value in descendants([layer.data]))
    variable = next((each for each in values if isinstance(each, Unknown) and _VARIABLE.fullmatch(each.text)), None)
    return f"The values of {release.name} hold {variable}, which is not known." if variable else ""


def _is_on(scope: tuple[str, ...], dependency: Any, layers: list[Layer]) -> bool:
    values = data_of(merged(layers))
    switches = (
        at(values, *scope[:-1], *each.strip().split(".")) for each in text_at(dependency, "condition").split(",")
    )
    return next((switch for switch in switches if isinstance(switch, bool)), True)


def _copy(tree: Tree, folder: str, prefix: str, scope: tuple[str, ...], chart: _Chart) -> None:
    """Takes in local dependencies, as `helm dependency build` would, and drops those that are not at hand."""
    if len(scope) > _MOST_LEVELS or len(chart.files) > limits.MAX_CHART_FILES:
        raise RenderError("its dependencies are too many, or form a cycle")
    chart.claims.update(os.path.join(folder, name) for name in _PARTS)
    chart.claims.update(file for file in tree.files_under(folder) if is_part_of(file, folder))
    reported = "".join(f"charts/{name}/" for name in scope)
    for name, path in _own_files(tree, folder):
        chart.files[prefix + name] = _content(tree, path)
        chart.sources[reported + name] = path
    described = values_file(tree, os.path.join(folder, "Chart.yaml"))
    if described is None:
        raise RenderError(f"{tree.name(folder)}/Chart.yaml cannot be read")
    older = values_file(tree, os.path.join(folder, "requirements.yaml"))
    declared = list_at(described.data, "dependencies") + list_at(older and older.data, "dependencies")
    subcharts = _subcharts(tree, folder)
    undeclared = [{"name": name} for name in subcharts if all(at(each, "name") != name for each in declared)]
    kept = []
    for dependency in declared + undeclared:
        name, repository = text_at(dependency, "name"), text_at(dependency, "repository")
        inner = (*scope, text_at(dependency, "alias") or name)
        linked = tree.resolve(folder, repository.removeprefix("file://")) if repository.startswith("file://") else None
        if local := (linked if linked and tree.is_chart(linked) else subcharts.get(name)):
            _copy(tree, local, f"{prefix}charts/{re.sub(r'[^A-Za-z0-9-]', '-', name)}/", inner, chart)
        elif not any(file.startswith(f"{prefix}charts/{name}-") for file in chart.files):
            chart.missing.append((inner, dependency))
            if tree.workspace.allow_remote and not scope and repository.startswith(("http", "oci://")):
                kept.append(dependency)
            continue
        # With no repository, helm looks only in charts/.
        kept.append(
            {**dependency, "repository": "", "version": ">=0.0.0-0" if local else written_at(dependency, "version")}
        )
    metadata = as_written({**described.data, "dependencies": kept})
    for key in ("version", "appVersion"):
        metadata[key] = written_at(metadata, key)
    chart.files[f"{prefix}Chart.yaml"] = as_yaml(metadata).encode()
    if defaults := values_file(tree, os.path.join(folder, "values.yaml")):
        chart.defaults.append(defaults._replace(prefix=scope))


def _subcharts(tree: Tree, folder: str) -> dict[str, str]:
    found = (tree.resolve(str(path.parent)) for path in sorted(Path(folder).glob("charts/*/Chart.yaml")))
    described = ((path, values_file(tree, os.path.join(path, "Chart.yaml"))) for path in found if path)
    return {text_at(layer.data, "name"): path for path, layer in described if layer}


def _own_files(tree: Tree, folder: str) -> list[tuple[str, str]]:
    """A schema is left out because its references can make helm fetch addresses and read other files."""
    left_out = ("values.schema.json", "requirements.yaml", "requirements.lock", "Chart.lock")
    found, seen = [], set()
    for current, folders, files in os.walk(folder, followlinks=True):
        real, inside = tree.resolve(current), os.path.relpath(current, folder).replace(os.sep, "/")
        if real is None or real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = [] if inside == "charts" else sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            path = tree.resolve(current, name)
            if path is None:
                raise RenderError(f"{tree.name(os.path.join(current, name))} is a link that leaves the repository")
            if os.path.isfile(path) and name not in left_out:
                found.append((name if inside == "." else f"{inside}/{name}", path))
        if len(found) > limits.MAX_CHART_FILES:
            raise RenderError(f"it has more than {limits.MAX_CHART_FILES:,} files")
    return found


def _content(tree: Tree, path: str) -> bytes:
    if (edited := tree.workspace.overrides.get(tree.name(path))) is not None:
        return edited
    try:
        return Path(path).read_bytes() if os.path.getsize(path) <= limits.MAX_CHART_FILE_BYTES else b""
    except OSError as error:
        raise RenderError(f"{tree.name(path)} cannot be read: {error.strerror}") from None


def _command(tree: Tree, release: Release, chart: _Chart) -> Command:
    files = {f"chart/{name}": content for name, content in chart.files.items()}
    arguments = ["--skip-tests", f"--namespace={release.namespace or 'default'}"]
    if release.values:
        files["values.yaml"] = as_yaml(data_of(merged(release.values))).encode()
        arguments.append(f"--values={INPUT}/values.yaml")
    if any(name.endswith(".tgz") for name in chart.files):
        arguments.append("--skip-schema-validation")
    fetches = tree.workspace.allow_remote and bool(chart.missing)
    if fetches:
        arguments.append("--dependency-update")
    *options, source = (f"{INPUT}/chart",) if release.chart else release.download
    name = re.sub(r"[^a-z0-9.-]+", "-", release.name.lower())[:53].strip(".-") or "release"
    return Command("helm", (*arguments, *options, "--", name, source), files, fetches or not release.chart)


def _documents(
    tree: Tree,
    release: Release,
    chart: _Chart,
    values: Ref,
    output: str,
    unit: Unit,
    substitute: Callable[[str], str],
) -> Iterator[Document]:
    source = ""
    seen: Counter[tuple[str, str]] = Counter()
    for data, text in parse_output(output, substitute):
        source = match[1] if (match := _SOURCE.search(text)) else source
        scope = tuple(re.findall(r"charts/([^/]+)/", source.partition("templates/")[0]))
        ordinal = seen[source, text_at(data, "kind")]
        seen[source, text_at(data, "kind")] += 1
        if path := chart.sources.get(source):
            origin = TemplateOrigin(
                tree.name(path), tree.plain.read(path, keep=True).text, data, values, scope, ordinal
            )
        else:
            origin = TemplateOrigin(release.ref.origin.file, "", data, values, scope, ordinal, release.ref)
        yield Document(data, Ref(origin), unit)
