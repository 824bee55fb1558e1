"""Puts a chart together with its dependencies, as `helm dependency build` would, but with no network."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

from podfit.model.location import NOWHERE
from podfit.sources import limits, sniffing
from podfit.sources.remote.addresses import ChartAddress, chart_address
from podfit.sources.remote.versions import newest
from podfit.sources.renderers.helm import schemas
from podfit.sources.renderers.helm.chart_files import MAX_CHART_BYTES, ChartFiles
from podfit.sources.renderers.helm.finding_charts import find_chart
from podfit.sources.renderers.helm.values import values_file
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import as_written, as_yaml, at, list_at, text_at, written_at
from podfit.sources.renderers.tree import RenderError, Tree

_PARTS = ("Chart.yaml", "values.yaml", "values.schema.json", "templates", "charts", "crds", "ci", "files", "tests")
_LEFT_OUT = (schemas.FILE, "requirements.yaml", "requirements.lock", "Chart.lock")
_MOST_LEVELS = 10


class Dependency(NamedTuple):
    scope: tuple[str, ...]
    """Where its values start."""
    stated: Any
    """Its entry in Chart.yaml."""
    address: ChartAddress | None = None

    @property
    def name(self) -> str:
        return text_at(self.stated, "name")

    def is_on(self, values: Any) -> bool:
        conditions = text_at(self.stated, "condition").split(",")
        switches = [at(values, *self.scope[:-1], *each.strip().split(".")) for each in conditions]
        tags = [at(values, "tags", str(tag)) for tag in list_at(self.stated, "tags")]
        return next((each for each in switches if isinstance(each, bool)), True in tags or False not in tags)


@dataclass(eq=False)
class Chart:
    """What helm is given. Many releases may share one."""

    top: ChartFiles
    files: dict[str, bytes] = field(default_factory=dict)
    templates: dict[str, str] = field(default_factory=dict)
    """Their names in `files`, by the names that helm reports."""
    sources: dict[str, str] = field(default_factory=dict)
    """The paths of those in the repository, by the same names."""
    schema_files: dict[str, bytes] = field(default_factory=dict)
    """Apart from `files`, since only values that are all known can be held against them."""
    defaults: list[Layer] = field(default_factory=list)
    """The values.yaml files in the repository."""
    missing: list[Dependency] = field(default_factory=list)
    foreign: list[Dependency] = field(default_factory=list)
    """The dependencies of a local chart that are packed or downloaded."""
    claims: set[str] = field(default_factory=set)
    _foreign_defaults: list[Callable[[], Layer]] = field(default_factory=list)

    @cached_property
    def all_defaults(self) -> list[Layer]:
        """With those that no finding can point at. They are large, so they are parsed only when needed."""
        return [*(read() for read in self._foreign_defaults), *self.defaults]

    @cached_property
    def text(self) -> str:
        """Of all its templates."""
        return "\n".join(map(self.template_text, self.templates))

    def template_text(self, name: str) -> str:
        return self.files.get(self.templates.get(name, ""), b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")

    @cached_property
    def mentions_pools(self) -> bool:
        return sniffing.mentions_pools(self.text)


def is_part_of(file: str, chart: str) -> bool:
    """Other files in a chart's folder, such as examples and values for one cluster, stand alone."""
    return file[len(chart) + 1 :].partition(os.sep)[0] in _PARTS


def own_files(tree: Tree, folder: str) -> set[str]:
    """The parts of a local chart, which are not to be read on their own."""
    inside = (file for file in tree.files_under(folder) if is_part_of(file, folder))
    return {folder, *(os.path.join(folder, name) for name in _PARTS), *inside}


def assemble(tree: Tree, top: ChartFiles) -> Chart:
    """Raises `RenderError`."""
    return tree.once(("chart", top), lambda: _add(tree, Chart(top), top, "", ()))


def _add(tree: Tree, chart: Chart, part: ChartFiles, prefix: str, scope: tuple[str, ...]) -> Chart:
    is_large = len(chart.files) > limits.MAX_CHART_FILES or sum(map(len, chart.files.values())) > MAX_CHART_BYTES
    if len(scope) > _MOST_LEVELS or is_large:
        raise RenderError("its dependencies are too large, or form a cycle")
    if not part.metadata:
        raise RenderError(f"{tree.name(part.folder) + '/' if part.paths else prefix}Chart.yaml cannot be read")
    _add_files(tree, chart, part, prefix, scope)
    kept = []
    for index, (dependency, inner) in enumerate(_dependencies(tree, part, scope)):
        if inner is None:
            chart.missing.append(dependency)
            continue
        chart.foreign += [dependency] if part.paths and not inner.paths else []
        _add(tree, chart, inner, f"{prefix}charts/{index}/", dependency.scope)
        # With no repository, helm looks only in charts/.
        kept.append({**dependency.stated, "repository": "", "version": written_at(inner.metadata, "version")})
    metadata = as_written({**part.metadata, "dependencies": kept})
    metadata |= {key: written_at(metadata, key) for key in ("version", "appVersion")}
    # Which versions of Kubernetes it accepts has no bearing on placement, and the cluster's may be a guess.
    metadata.pop("kubeVersion", None)
    chart.files[f"{prefix}Chart.yaml"] = as_yaml(metadata).encode()
    if part.paths:
        defaults = values_file(tree, part.paths["values.yaml"]) if "values.yaml" in part.paths else None
        chart.defaults += [defaults._replace(prefix=scope)] if defaults else []
    else:
        chart._foreign_defaults.append(partial(_foreign_defaults, part, scope))
    return chart


def _foreign_defaults(part: ChartFiles, scope: tuple[str, ...]) -> Layer:
    return Layer(part.mapping("values.yaml") or {}, NOWHERE, scope)


def _add_files(tree: Tree, chart: Chart, part: ChartFiles, prefix: str, scope: tuple[str, ...]) -> None:
    chart.claims |= own_files(tree, part.folder) if part.paths else set()
    reported = "".join(f"charts/{name}/" for name in scope)
    if schema := schemas.self_contained(part.files.get(schemas.FILE, b"")):
        chart.schema_files[prefix + schemas.FILE] = schema
    for name, content in part.files.items():
        if name.startswith("charts/") or name in _LEFT_OUT:
            continue
        if len(content) > limits.MAX_CHART_FILE_BYTES:
            shown = tree.name(part.paths[name]) if part.paths else reported + name
            raise RenderError(f"{shown} is larger than {limits.MAX_CHART_FILE_BYTES // 2**20} MiB, which helm refuses")
        chart.files[prefix + name] = content
        if name.startswith("templates/"):
            chart.templates[reported + name] = prefix + name
            chart.sources |= {reported + name: part.paths[name]} if part.paths else {}


def _dependencies(tree: Tree, part: ChartFiles, scope: tuple[str, ...]) -> list[tuple[Dependency, ChartFiles | None]]:
    declared = list_at(part.metadata, "dependencies") + list_at(part.mapping("requirements.yaml"), "dependencies")
    locked = list_at(part.mapping("Chart.lock") or part.mapping("requirements.lock"), "dependencies")
    subcharts: dict[str, dict[str, ChartFiles]] = {}
    for each in part.subcharts():
        subcharts.setdefault(text_at(each.metadata, "name"), {})[written_at(each.metadata, "version")] = each
    undeclared = [{"name": name} for name in subcharts if all(at(each, "name") != name for each in declared)]
    found = []
    for stated in (each for each in declared + undeclared if text_at(each, "name")):
        name, repository, version = (written_at(stated, key) for key in ("name", "repository", "version"))
        pins = (written_at(each, "version") for each in locked if at(each, "name") == name)
        address = chart_address(repository, name, newest(pins, version) or version)
        inner = part.linked(tree, repository.removeprefix("file://")) if repository.startswith("file://") else None
        if not inner and (versions := subcharts.get(name)):
            inner = versions[newest(versions, version) or next(iter(versions))]
        dependency = Dependency((*scope, text_at(stated, "alias") or name), stated, address)
        found.append((dependency, inner or find_chart(tree, address, name, version)))
    return found
