"""Sorts the files that were found by what has to be done with them."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from podfit.model.kinds import Role
from podfit.sources.documents import Document, Loaded
from podfit.sources.files import disk
from podfit.sources.files.walk import KUSTOMIZATIONS, TERRAFORM, top_of
from podfit.sources.plain_files import PlainFiles
from podfit.sources.unrendered import HELMFILE, UNINSTALLED, is_partial

_HELMFILE_NAME = re.compile(r"[/\\]helmfile(?:\.d[/\\][^/\\]+)?\.ya?ml(?:\.gotmpl)?$")
_FLUX_OBJECT = re.compile(r"^apiVersion: *\S*kustomize\.toolkit\.fluxcd\.io", re.MULTILINE)


class Link(NamedTuple):
    """An entry point's file and a folder that it deploys, as they are named in output."""

    file: str
    folder: str
    destination: str = ""
    """Empty for the cluster that the entry point is in."""


@dataclass
class Survey:
    """Paths are absolute."""

    files: list[str] = field(default_factory=list)
    """All but Terraform."""
    kustomizations: list[str] = field(default_factory=list)
    charts: list[str] = field(default_factory=list)
    helmfiles: dict[str, list[str]] = field(default_factory=dict)
    """Rendering leaves those that no other includes, each with the environments that it was rendered in."""
    jsonnet: list[str] = field(default_factory=list)
    """Rendering leaves those that were evaluated on their own."""
    above: list[str] = field(default_factory=list)
    """The kustomization and Chart.yaml files that are beside or above the paths."""
    needs_rendering: bool = False
    links: list[Link] = field(default_factory=list)
    """Filled in by rendering."""


def is_deployer(document: Document) -> bool:
    return document.role is Role.DEPLOYER


def is_kustomization(plain: PlainFiles, path: str) -> bool:
    """A Flux Kustomization is often saved under the same name."""
    return os.path.basename(path) in KUSTOMIZATIONS and not _FLUX_OBJECT.search(plain.read(path, keep=True).text)


def has_helmfile_name(path: str) -> bool:
    return _HELMFILE_NAME.search(path) is not None


def _is_helmfile(plain: PlainFiles, path: str) -> bool:
    return has_helmfile_name(path) or any(each.reason == HELMFILE for each in plain.load(path).skipped)


def survey(plain: PlainFiles, paths: Sequence[Path], files: Sequence[str]) -> Survey:
    found = Survey([path for path in files if not path.endswith(TERRAFORM)])
    found.kustomizations = [path for path in files if path.endswith(KUSTOMIZATIONS) and is_kustomization(plain, path)]
    found.charts = [os.path.dirname(path) for path in files if path.endswith(f"{os.sep}Chart.yaml")]
    templates = tuple(os.path.join(chart, "templates", "") for chart in found.charts)
    found.helmfiles = {path: [] for path in found.files if not path.startswith(templates) and _is_helmfile(plain, path)}
    found.jsonnet = [path for path in files if path.endswith(".jsonnet")]
    tops = {path: top_of(plain.workspace, path) for path in paths}
    parents = {parent for path in paths for parent in path.parents if parent.is_relative_to(tops[path])}
    beside = (os.path.join(folder, name) for folder in sorted(parents) for name in (*KUSTOMIZATIONS, "Chart.yaml"))
    found.above = list(filter(disk.isfile, beside))
    tools = (found.kustomizations, found.charts, found.helmfiles, found.jsonnet, found.above)
    found.needs_rendering = any((*tools, plain.cluster.helm_values, plain.cluster.render)) or any(
        _needs_more(plain.load(path)) for path in found.files
    )
    return found


def _needs_more(file: Loaded) -> bool:
    has_values = any(each.reason == UNINSTALLED for each in file.skipped)
    return has_values or any(is_deployer(each) or is_partial(each) for each in file.documents)
