"""`podfit init`: lays out the clusters, tries the result, and adds what it would lose."""

import posixpath
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from podfit.engine.check import check
from podfit.engine.discovery.contents import Contents, covers
from podfit.engine.discovery.layout import ProposedCluster, lay_out
from podfit.engine.discovery.paths import lasting, widened
from podfit.engine.discovery.strays import strays
from podfit.engine.project import Project, plan_project, read_graph
from podfit.engine.request import Request
from podfit.model.reporting.results import Report
from podfit.model.settings import UNASSIGNED, ClusterSettings, Settings
from podfit.placement.filters.pinning import pin
from podfit.placement.graph import Graph
from podfit.sources.cluster_folders import folder_of
from podfit.sources.files.workspace import Workspace
from podfit.sources.renderers.unused import UNDEPLOYED

_GAPS_THAT_MAY_BE_EMPTY = ("karpenter-hosts",)
"""Any other gap stands for nodes that are known to exist, and that a later workload may select."""


@dataclass(frozen=True)
class Proposal:
    contents: Contents
    clusters: tuple[ProposedCluster, ...]
    graphs: tuple[Graph, ...]
    """What each cluster holds."""
    report: Report
    """What a check finds."""

    def paths_of(self, cluster: ProposedCluster) -> tuple[str, ...]:
        """As they are written."""
        return lasting(self.contents, cluster.name, cluster.paths)


def propose(workspace: Workspace) -> Proposal:
    contents = Contents(replace(workspace, cwd=workspace.root))
    clusters = lay_out(contents)
    project = _read(contents, clusters)
    if unbuilt := {graph.name for graph in project.graphs if _values_may_be_wrong(graph)}:
        clusters = [replace(each, guessed=each.guessed or each.name in unbuilt) for each in clusters]
        project = _read(contents, clusters, project, unbuilt)
    if paths := _lost(contents, clusters, project):
        name = UNASSIGNED + "-files" * any(cluster.name == UNASSIGNED for cluster in clusters)
        project = _read(
            contents, [*clusters, rest := ProposedCluster(name, tuple(paths), guessed=True)], project, {name}
        )
        if any(graph.pools or graph.workloads for graph in project.graphs if graph.name == name):
            clusters.append(rest)
        else:
            why = dict.fromkeys(paths, "holds no workload or pool")
            clusters = [
                replace(each, paths=(*each.paths, *paths), reasons={**each.reasons, **why}) for each in clusters
            ]
            project = _read(contents, clusters)
    report = check(project)
    graphs = {graph.name: graph for graph in project.graphs}
    finished = (
        replace(
            cluster,
            guessed=cluster.name in unbuilt or (cluster.guessed and _has_both_sides(graphs[cluster.name])),
            complete=not cluster.guessed and _explains_every_selector(graphs[cluster.name], report),
        )
        for cluster in clusters
    )
    return Proposal(contents, tuple(finished), tuple(graphs[cluster.name] for cluster in clusters), report)


def _values_may_be_wrong(graph: Graph) -> bool:
    """A build that fails with the values files that were guessed speaks against the guess first."""
    return bool(graph.cluster.settings.helm_values) and any(not each.doubts for each in graph.cluster.unreadable)


def _has_both_sides(graph: Graph) -> bool:
    return bool(graph.pools and graph.workloads)


def settings_for(root: Path, clusters: Sequence[ProposedCluster]) -> Settings:
    names = frozenset(cluster.name for cluster in clusters)
    settings = tuple(
        ClusterSettings(
            name=cluster.name,
            paths=tuple(root / path for path in cluster.paths),
            inventory="complete" if cluster.complete else None,
            helm_values={
                root / chart: tuple(root / file for file in files) for chart, files in cluster.helm_values.items()
            },
            var_files=tuple(root / file for file in cluster.var_files),
            helmfile_environment=cluster.helmfile_environment,
            workspace=cluster.workspace,
            terraform_cluster=cluster.terraform_cluster,
            guessed=cluster.guessed,
            neighbours=names - {cluster.name},
        )
        for cluster in clusters
    )
    return Settings(root, clusters=settings)


def _read(
    contents: Contents,
    clusters: Sequence[ProposedCluster],
    earlier: Project | None = None,
    changed: Container[str] = (),
) -> Project:
    """Of an `earlier` reading, only the `changed` clusters are read again."""
    workspace = contents.workspace
    request = Request(cwd=workspace.root, use_cache=workspace.use_cache, store=workspace.store, memo=workspace.memo)
    project = plan_project(request, settings_for(workspace.root, clusters))
    kept = {graph.name: graph for graph in earlier.graphs if graph.name not in changed} if earlier else {}
    graphs = (kept.get(each.settings.name) or read_graph(project, each) for each in project.clusters)
    return replace(project, graphs=tuple(graphs))


def _lost(contents: Contents, clusters: Sequence[ProposedCluster], project: Project) -> list[str]:
    """The paths of what a run with no configuration checks or lists, and these clusters neither hold nor lead to."""
    graphs = project.graphs
    paths = {path for cluster in clusters for path in cluster.paths}
    seen = {each.file for graph in graphs for each in graph.cluster.skipped}
    seen.update(file for graph in graphs for file in graph.cluster.reached)
    seen.update(workload.meta.ref.origin.file for graph in graphs for workload in graph.workloads)
    # In a cluster's paths these would be built and judged. Outside them, they stay listed.
    seen.update(each.file for each in contents.loaded.skipped if each.reason == UNDEPLOYED)
    # Overlays share their base's files, so each is told by its own folder.
    built = {*map(posixpath.dirname, seen)}
    rendered = (each for each in (*contents.workload_documents, *contents.pool_documents) if each.unit.rendered)
    folders = {folder for folder in set(map(folder_of, rendered)) - built if not covers(paths, folder)}
    files = {file for file in contents.relevant_files - seen if not covers(paths, file)}
    files.update(each.file for each in strays(project))
    lost = widened(contents, {*folders, *map(posixpath.dirname, files)} - {""}, paths | seen)
    return sorted({*lost, *(file for file in files if not covers(lost, file))})


def _explains_every_selector(graph: Graph, report: Report) -> bool:
    inventory = graph.cluster.inventory
    if inventory.complete or any(gap.cause not in _GAPS_THAT_MAY_BE_EMPTY for gap in inventory.doubts):
        return False
    doubts = (doubt for result in report.results if result.cluster == graph.name for doubt in result.finding.doubts)
    is_pinned = any(pin(workload.pod) for workload in graph.judged)
    return is_pinned and not any(doubt.kind in ("inventory", "clusters") for doubt in doubts)
