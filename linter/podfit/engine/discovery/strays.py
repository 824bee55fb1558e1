"""Files that hold workloads or pools, but that no configured cluster covers, or that a run leaves out."""

import os
from collections.abc import Container, Iterator
from contextlib import suppress

from podfit.engine.project import ClusterPaths, Project
from podfit.model.doubts import Doubt, Remedy, unread_input
from podfit.sources import sniffing
from podfit.sources.exports import is_export
from podfit.sources.files import disk
from podfit.sources.files.walk import KUSTOMIZATIONS, MANIFESTS, TERRAFORM, is_within, walk
from podfit.sources.files.workspace import UnreadableError, Workspace

_REASON = "it is in no cluster's `paths`, and nothing that was checked leads to it"
_REMEDY = Remedy(
    "in-no-cluster",
    "files with workloads or pools are in no cluster's `paths`",
    "Add each to the `paths` of the cluster that it deploys to, or to `exclude`.",
)


def strays(project: Project) -> Iterator[Doubt]:
    """Nothing under `--cluster`, where the other clusters' entry points are not followed."""
    clusters = project.settings.clusters
    if project.request.cluster or not all(cluster.paths for cluster in clusters):
        return
    owned = tuple(str(path) for cluster in clusters for path in cluster.paths)
    outside = [path for path in project.paths if not any(is_within(str(path), each) for each in owned)]
    known = {name for cluster in project.summaries for name in cluster.reached}
    known.update(each.file for cluster in project.summaries for each in cluster.skipped)
    listing = walk(project.workspace, outside, besides=filter(disk.isdir, owned))
    yield from listing.absent
    files = listing.files
    templates = tuple(os.path.join(os.path.dirname(each), "templates", "") for each in files if _is_chart(each))
    folders = tuple(os.path.join(each, "") for each in owned)
    for file in files:
        if not (file in owned or file.startswith(folders) or file.startswith(templates)):
            name = project.workspace.name(file)
            if name not in known and _bears_on_placement(project.workspace, file):
                yield unread_input(name, _REASON, remedy=_REMEDY)


def left_out(project: Project, cluster: ClusterPaths, reached: Container[str]) -> dict[str, str]:
    """The cluster's files that the run's paths neither name nor lead to, with their text."""
    if not cluster.settings.in_part:
        return {}
    workspace, asked = project.workspace, tuple(map(str, cluster.paths))
    whole = list(filter(disk.lexists, cluster.settings.paths or (project.settings.root,)))
    files = walk(workspace, whole, besides=filter(disk.isdir, asked)).files
    others = (file for file in files if not any(is_within(file, path) for path in asked))
    unread = (file for file in others if workspace.name(file) not in reached)
    return {file: workspace.text(file) for file in unread if _bears_on_placement(workspace, file)}


def defines_pools(file: str, text: str) -> bool:
    """For a file that is `left_out`."""
    return file.endswith(TERRAFORM) or sniffing.mentions_pools(text)


def _is_chart(file: str) -> bool:
    return os.path.basename(file) == "Chart.yaml"


def _bears_on_placement(workspace: Workspace, file: str) -> bool:
    with suppress(UnreadableError):
        text = workspace.text(file)
        if _is_chart(file):
            return "type: library" not in text
        if file.endswith(TERRAFORM):
            from podfit.sources.terraform.catalog import declares_pools

            return declares_pools(text)
        if is_export(text) or os.path.basename(file) in KUSTOMIZATIONS or "kustomize.toolkit.fluxcd.io/" in text:
            return True
        return file.endswith(MANIFESTS) and (sniffing.mentions_workloads(text) or sniffing.mentions_pools(text))
    return False
