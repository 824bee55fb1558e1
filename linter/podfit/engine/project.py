"""Reads what was asked for, and builds one graph for each cluster."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from podfit.model.objects import UnknownResource
from podfit.model.settings import ClusterSettings, Settings, UsageError
from podfit.model.wording import did_you_mean, listed
from podfit.placement.graph import Graph
from podfit.readers.cluster import document_reader, read_cluster
from podfit.readers.config import read_settings
from podfit.sources.files.workspace import Workspace, repository_root
from podfit.sources.load import load


@dataclass(frozen=True)
class Request:
    paths: tuple[Path, ...] = (Path(),)
    """As given, so relative to `cwd`."""
    stdin: bytes | None = None
    cluster: str | None = None
    config: Path | None = None
    allow_remote: bool = False
    use_cache: bool = False
    cwd: Path = field(default_factory=Path.cwd)
    overrides: Mapping[str, bytes] = field(default_factory=dict)
    """Other content for some files, by their names in output."""
    allow_exec: bool = False


@dataclass(frozen=True)
class Project:
    request: Request
    settings: Settings
    workspace: Workspace
    paths: tuple[Path, ...]
    """Absolute."""
    graphs: tuple[Graph, ...]

    @property
    def is_whole(self) -> bool:
        """Whether the run covers all that the configuration does."""
        covered = any(self.settings.root.is_relative_to(path) for path in self.paths)
        return covered and len(self.graphs) == len(self.settings.clusters)

    @property
    def is_empty(self) -> bool:
        clusters = (graph.cluster for graph in self.graphs)
        return not any(
            cluster.skipped
            or cluster.invalid
            or cluster.inventory.pools
            or len(cluster.objects) > len(cluster.all(UnknownResource))
            for cluster in clusters
        )


def open_project(request: Request) -> Project:
    """Raises `UsageError`, also where there is nothing to check."""
    for path in request.paths:
        if not os.path.lexists(request.cwd / path):
            raise UsageError(f"{path}: no such file or folder")
    project = read_project(request, read_settings(request.cwd, request.config, request.paths))
    if project.is_empty:
        places = [*map(str, request.paths), *["standard input"] * (request.stdin is not None)]
        raise UsageError(f"nothing to check: no workload, budget or node pool in {listed(places)}")
    return project


def read_project(request: Request, settings: Settings) -> Project:
    cwd = request.cwd
    paths = tuple(Path(os.path.abspath(cwd / path)) for path in request.paths)
    root = repository_root(cwd) or (settings.root if cwd.is_relative_to(settings.root) else cwd)
    workspace = Workspace(
        cwd,
        root,
        settings.exclude,
        settings.root,
        request.allow_remote,
        request.use_cache,
        request.overrides,
        request.allow_exec,
    )
    graphs = []
    for cluster in _chosen(settings.clusters, request):
        own = _narrowed(paths, cluster.paths)
        if own or request.stdin is not None:
            whole = cluster.paths or (settings.root,)
            cluster = replace(cluster, in_part=not all(any(map(each.is_relative_to, paths)) for each in whole))
            loaded = load(workspace, own, cluster, request.stdin, document_reader(settings.kinds))
            graphs.append(Graph(read_cluster(loaded, cluster, settings.kinds)))
    if not graphs:
        raise UsageError(f"nothing to check: {listed(request.paths)} is in no cluster's paths in {settings.file}")
    return Project(request, settings, workspace, paths, tuple(graphs))


def _chosen(clusters: Sequence[ClusterSettings], request: Request) -> Sequence[ClusterSettings]:
    names = sorted(cluster.name for cluster in clusters)
    if request.cluster is None:
        if request.stdin is not None and len(clusters) > 1:
            raise UsageError(f"say which cluster standard input belongs to, with --cluster: {listed(names, 20, 'or')}")
        return sorted(clusters, key=lambda cluster: cluster.name)
    if request.cluster not in names:
        guess = did_you_mean(request.cluster, names) or f"; the clusters are {listed(names, 20)}"
        raise UsageError(f"there is no cluster {request.cluster}{guess}")
    return [cluster for cluster in clusters if cluster.name == request.cluster]


def _narrowed(asked: Sequence[Path], owned: Sequence[Path]) -> list[Path]:
    """Where the paths that were asked for and a cluster's own overlap."""
    if not owned:
        return list(asked)
    inner = (one if one.is_relative_to(other) else other for one in asked for other in owned if _nested(one, other))
    return list(dict.fromkeys(inner))


def _nested(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)
