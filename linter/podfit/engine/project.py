"""Reads what was asked for, and builds one graph for each cluster."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from podfit.engine.outcomes import Outcome, summary_of
from podfit.engine.progress import show_progress
from podfit.engine.request import Request
from podfit.model.cluster import Cluster, Inventory
from podfit.model.doubts import Doubt, Remedy, unread_input
from podfit.model.export import EXPORT
from podfit.model.reporting.coverage import ClusterSummary
from podfit.model.reporting.findings import Finding, Severity
from podfit.model.reporting.wording import did_you_mean, listed
from podfit.model.settings import ClusterSettings, Settings, UsageError
from podfit.placement.graph import Graph
from podfit.readers.cluster import read_cluster
from podfit.readers.config import read_settings
from podfit.readers.pools import stated_version
from podfit.sources.documents import Loaded
from podfit.sources.files import disk
from podfit.sources.files.ignores import exclusions, is_ignored
from podfit.sources.files.locations import repository_root
from podfit.sources.files.membership import absent_at, is_untracked
from podfit.sources.files.walk import KUSTOMIZATIONS
from podfit.sources.files.workspace import Workspace
from podfit.sources.load import load


@dataclass(frozen=True)
class ClusterPaths:
    """What a run reads for one cluster."""

    settings: ClusterSettings
    paths: tuple[Path, ...]
    unread: tuple[Doubt, ...]


@dataclass(frozen=True)
class Project:
    request: Request
    settings: Settings
    workspace: Workspace
    paths: tuple[Path, ...]
    """Absolute."""
    clusters: tuple[ClusterPaths, ...]
    """Once the project is read, each has a graph, an outcome or both."""
    graphs: tuple[Graph, ...] = ()
    outcomes: Mapping[str, Outcome] = field(default_factory=dict)
    """Of the clusters that are already judged, by name."""

    @cached_property
    def summaries(self) -> tuple[ClusterSummary, ...]:
        known = {graph.name: summary_of(graph) for graph in self.graphs}
        known |= {name: outcome.summary for name, outcome in self.outcomes.items()}
        return tuple(known[each.settings.name] for each in self.clusters)

    @property
    def is_whole(self) -> bool:
        """Whether the run covers all that the configuration does."""
        covered = any(self.settings.root.is_relative_to(path) for path in self.paths)
        return covered and len(self.clusters) == len(self.settings.clusters)


def open_project(request: Request) -> Project:
    """Raises `UsageError`, also where there is nothing to check."""
    return unless_empty(with_graphs(find_project(request)))


def find_project(request: Request) -> Project:
    """With its configuration, and none of its clusters read yet. Raises `UsageError`."""
    for path in request.paths:
        if not disk.lexists(request.cwd / path):
            raise UsageError(f"{path}: no such file or folder")
    request = _by_real_names(request)
    read = partial(read_settings, request.cwd, request.config, request.paths, request.store)
    if request.allow_remote:
        from podfit.sources.remote.downloads import with_downloads

        def attempt() -> None:
            with suppress(UsageError):
                read()

        with_downloads(request.store, attempt)
    return plan_project(request, read())


def unless_empty(project: Project) -> Project:
    if all(summary.is_empty for summary in project.summaries):
        places = [*map(str, project.request.paths), *["standard input"] * (project.request.stdin is not None)]
        raise UsageError(f"nothing to check: no workload, budget or node pool in {listed(places)}")
    return project


def _by_real_names(request: Request) -> Request:
    """A repository under a linked folder has two names, as `$PWD` shows. Its files must go by one."""
    cwd = request.cwd.resolve()
    root = repository_root(cwd) or cwd

    def inside(given: Path) -> Path:
        path = Path(os.path.abspath(cwd / given))
        if path.is_relative_to(root):
            return given
        way_in = next((each for each in (*reversed(path.parents), path) if each.resolve().is_relative_to(root)), None)
        return way_in.resolve() / path.relative_to(way_in) if way_in else given

    config = request.config and inside(request.config)
    return replace(request, cwd=cwd, paths=tuple(map(inside, request.paths)), config=config)


def read_project(request: Request, settings: Settings) -> Project:
    return with_graphs(plan_project(request, settings))


def with_graphs(project: Project) -> Project:
    """Reads the clusters that have no outcome."""

    def read() -> Project:
        unjudged = (each for each in project.clusters if each.settings.name not in project.outcomes)
        return replace(project, graphs=tuple(read_graph(project, each) for each in unjudged))

    if not project.request.allow_remote:
        return read()
    from podfit.sources.remote.downloads import with_downloads

    return with_downloads(project.request.store, read)


def plan_project(request: Request, settings: Settings) -> Project:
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
        store=request.store,
        read_kubernetes_version=stated_version,
        memo=request.memo,
    )
    clusters = []
    for cluster in _chosen(settings.clusters, request):
        own = _narrowed(paths, cluster.paths, settings.root)
        if own or request.stdin is not None:
            unread = _outside(workspace, own, paths)
            whole = cluster.paths or (settings.root,)
            cluster = replace(cluster, in_part=not all(any(map(each.is_relative_to, own)) for each in whole))
            readable = [path for path in own if path not in unread and _is_wanted(workspace, cluster, path)]
            clusters.append(ClusterPaths(cluster, tuple(readable), (*cluster.unread_paths, *unread.values())))
    if not clusters:
        raise UsageError(f"nothing to check: {listed(request.paths)} is in no cluster's paths in {settings.file}")
    return Project(request, settings, workspace, paths, tuple(clusters))


def read_graph(project: Project, cluster: ClusterPaths) -> Graph:
    show_progress(f"reading {cluster.settings.name}")
    with project.request.store.noting_choices() as chosen:
        loaded = load(project.workspace, cluster.paths, cluster.settings, project.request.stdin)
    loaded.skipped += cluster.unread
    if cluster.settings.is_unassigned:
        loaded.unreadable = list(map(_perhaps_unused, loaded.unreadable))
    hints = sorted(f"{each} was checked at {version}, the newest that is fetched." for each, version in chosen.items())
    read = _read_cluster(loaded, cluster.settings, project.settings)
    is_open = cluster.settings.neighbours and (cluster.settings.guessed or cluster.settings.is_unassigned)
    elsewhere = partial(_other_inventories, project, cluster.settings) if is_open else None
    return Graph(replace(read, hints=(*hints, *_hints_from_git(project, read)), elsewhere=elsewhere))


def _perhaps_unused(finding: Finding) -> Finding:
    """An overlay that fails to build, and that nothing ties to a cluster, is most likely left over."""
    if os.path.basename(finding.at.origin.file) not in KUSTOMIZATIONS:
        return finding
    doubt = Doubt("guess", "Nothing says that this overlay is deployed.", likely=True)
    return replace(finding, doubts=(*finding.doubts, doubt), level_if_caused=Severity.ERROR)


def _other_inventories(project: Project, own: ClusterSettings) -> dict[str, Inventory]:
    """Each is read once in a run, however many clusters ask."""
    request = replace(project.request, paths=(project.settings.root,), cluster=None, stdin=None)
    every = plan_project(request, project.settings)

    def inventory(cluster: ClusterPaths) -> Inventory:
        loaded = load(every.workspace, cluster.paths, cluster.settings)
        return _read_cluster(loaded, cluster.settings, every.settings).inventory

    others = (each for each in every.clusters if each.settings.name != own.name and not each.settings.is_unassigned)
    key = "inventory", str(every.workspace.root), *request.overrides.items()
    return {each.settings.name: request.memo.once((*key, repr(each)), partial(inventory, each)) for each in others}


def _hints_from_git(project: Project, cluster: Cluster) -> Iterator[str]:
    workspace = project.workspace
    if not disk.exists(workspace.root / ".git"):
        return
    if problem := disk.git_problem(workspace.memo, workspace.root):
        yield f"Only .gitignore files decided what belongs to the repository, since {problem.splitlines()[0]}."
    files = {
        pool.ref.span().file if pool.meta.unit.rendered else pool.ref.origin.file for pool in cluster.inventory.pools
    }
    paths = {name: Path(os.path.normpath(workspace.cwd / name)) for name in sorted(files)}
    unnamed = (name for name, path in paths.items() if path not in project.paths)
    if untracked := [name for name in unnamed if is_untracked(workspace.memo, str(paths[name]))]:
        yield f"Pools come from {listed(untracked)}, which Git does not track. A commit would lack them."


def _read_cluster(loaded: Loaded, cluster: ClusterSettings, settings: Settings) -> Cluster:
    if all(document.api_version != EXPORT for document in loaded.documents):
        return read_cluster(loaded, cluster, settings.kinds)
    from podfit.readers.exports.merging import read_with_exports

    return read_with_exports(loaded, cluster, settings.kinds)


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


def _is_wanted(workspace: Workspace, cluster: ClusterSettings, path: Path) -> bool:
    if path in cluster.globbed:
        return not is_ignored(f"{path}{os.sep * disk.isdir(path)}", exclusions(workspace))
    return disk.lexists(path) or bool(absent_at(workspace.memo, str(path)))


def _outside(workspace: Workspace, own: Sequence[Path], asked: Sequence[Path]) -> dict[Path, Doubt]:
    """A pull request can edit the configuration, so only the command line may lead podfit out of the repository."""
    outside = {}
    for path in own:
        if not any(map(path.is_relative_to, (workspace.root, *asked))) and disk.lexists(path):
            name = workspace.name(path)
            advice = f"Name it on the command line too: podfit check . {name}"
            remedy = Remedy(f"outside {name}", f"the listed path {name} is outside the repository", advice)
            outside[path] = unread_input(name, remedy.problem, pools=True, objects=True, remedy=remedy)
    return outside


def _narrowed(asked: Sequence[Path], owned: Sequence[Path], configured_in: Path) -> list[Path]:
    """Where the paths that were asked for and a cluster's own overlap. The configuration's folder stands for all."""
    if not owned:
        return list(asked)
    if any(map(configured_in.is_relative_to, asked)):
        return list(owned)
    inner = (one if one.is_relative_to(other) else other for one in asked for other in owned if _nested(one, other))
    return list(dict.fromkeys(inner))


def _nested(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)
