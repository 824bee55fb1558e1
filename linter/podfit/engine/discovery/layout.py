"""Works out, from a repository's folders and entry points, which paths make up which cluster."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from podfit.model.settings import DEFAULT_CLUSTER, ClusterSettings
from podfit.readers.pools import is_pool_document
from podfit.sources import cluster_folders
from podfit.sources.cluster_folders import ClusterFolder, canonical, folder_of, is_below
from podfit.sources.documents import Document
from podfit.sources.files.walk import TERRAFORM, walk
from podfit.sources.files.workspace import Workspace
from podfit.sources.load import load_with_links
from podfit.sources.renderers.jobs import IN_CLUSTER, destination_of
from podfit.sources.renderers.shapes import text_at
from podfit.sources.survey import is_deployer

_VARIANTS = cluster_folders.ENVIRONMENTS | {"overlays"}
_WHOLE_CLUSTER = re.compile(r"eks|aks|kubernetes-engine|\w+_(?:eks|container|kubernetes)_cluster")
_FOR_ALL = frozenset(("shared", "common", "global"))
_PLAIN_VAR_FILES = frozenset(("terraform", "main", "variables", "vars", "values", "inputs", "secret", "secrets"))
_VALUES_FILE = re.compile(r"(?:values[-._/])?(.+?)(?:[-._/]values)?\.ya?ml")


@dataclass(frozen=True)
class ProposedCluster:
    name: str
    paths: tuple[str, ...]
    has_pools: bool
    helm_values: tuple[tuple[str, str], ...] = ()
    """Pairs of a chart and its values file."""
    var_files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout:
    """Paths are relative to the root."""

    clusters: tuple[ProposedCluster, ...]
    unassigned: tuple[str, ...] = ()
    """These hold workloads or pools, but nothing says for which cluster."""


def propose_layout(workspace: Workspace) -> Layout:
    return _Repository(replace(workspace, cwd=workspace.root)).layout()


def _has_pods(document: Document) -> bool:
    return cluster_folders.bears_on_nodes(document) and document.kind != "Service" and not is_pool_document(document)


def _whole_cluster(document: Document) -> Iterator[ClusterFolder]:
    if cluster_folders.is_terraform(document) and _WHOLE_CLUSTER.fullmatch(document.kind):
        yield ClusterFolder(document.unit.name, is_terraform=True)
    elif cluster_folders.defines_cluster(document):
        name = text_at(document.data, "metadata", "name") or text_at(document.data, "name")
        yield from [ClusterFolder(document.ref.origin.file, label=name)] if name else ()


def _covers(paths: Iterable[str], name: str) -> bool:
    return any(is_below(name, path) for path in paths)


class _Repository:
    def __init__(self, workspace: Workspace) -> None:
        self.loaded, found = load_with_links(workspace, [workspace.root], ClusterSettings())
        self.links, documents = found.links, self.loaded.documents
        self.files = [workspace.name(file) for file in found.files]
        self.charts = [workspace.name(chart) for chart in found.charts]
        self.terraform = _terraform_roots(workspace)
        self.choices = {
            f"{file}/{_environment(file)}": (root, file)
            for root, files in self.terraform.items()
            for file in _alternatives(files)
        }
        """A root module and the variable file that makes a cluster of it, by a made-up folder for its anchor."""
        self.pools = {*self.terraform, *(folder_of(each) for each in documents if is_pool_document(each))}
        self.workloads = {folder_of(each) for each in documents if _has_pods(each)}
        # These come along with the entry points that deploy them.
        self.deployed = {link.folder for link in self.links if not is_below(link.file, link.folder)}

    def layout(self) -> Layout:
        groups = cluster_folders.group(self._anchors())
        self._add_variants(groups)
        self._add_entry_points(groups)
        if len(groups) < 2:
            only = groups[0][0].title if groups else DEFAULT_CLUSTER
            return Layout((ProposedCluster(only, (".",), bool(self.pools), self._values_for({canonical(only)})),))
        owned = self._owned(groups)
        left = {folder for folder in (self.pools | self.workloads) - self.deployed if not _covers(owned, folder)}
        left -= {folder for folder in left if any(is_below(each, folder) and each in self.files for each in owned)}
        shared = {folder for folder in left if not _FOR_ALL.isdisjoint(folder.split("/"))}
        if not any(_covers(owned, folder) for folder in self.workloads):
            shared = left
        elif not any(_covers(owned, folder) for folder in self.pools | self._pool_files()):
            shared |= left & self.pools
        # Another root module that creates a cluster is no part of these.
        if any(anchor.is_terraform for members in groups for anchor in members):
            shared -= {folder for folder in self.terraform if _FOR_ALL.isdisjoint(folder.split("/"))}
        clusters = []
        for name, members in zip(_names(groups), groups, strict=True):
            values = self._values_for({anchor.name for anchor in members})
            charts = {chart for chart, _ in values} - self.deployed
            paths = sorted(set(self._owned([members]))) + self._widened(shared, [*owned, *left - shared])
            paths += sorted(chart for chart in charts if not _covers(paths, chart))
            has_pools = any(_covers(paths, folder) for folder in self.pools | self._pool_files())
            clusters.append(ProposedCluster(name, tuple(paths), has_pools, values, self._var_files(members)))
        assigned = [path for cluster in clusters for path in cluster.paths]
        unassigned = self._widened({folder for folder in left if not _covers(assigned, folder)}, assigned)
        return Layout(tuple(sorted(clusters, key=lambda cluster: cluster.name)), tuple(unassigned))

    def _owned(self, groups: list[list[ClusterFolder]]) -> list[str]:
        folders = (anchor.folder for members in groups for anchor in members)
        return [self.choices[folder][0] if folder in self.choices else folder for folder in folders]

    def _var_files(self, members: list[ClusterFolder]) -> tuple[str, ...]:
        own = [self.choices[anchor.folder] for anchor in members if anchor.folder in self.choices]
        shared = [file for root, _ in own for file in self.terraform[root] if (root, file) not in self.choices.values()]
        return (*shared, *(file for _, file in own))

    def _pool_files(self) -> set[str]:
        return {each.ref.origin.file for each in self.loaded.documents if is_pool_document(each)}

    def _anchors(self) -> list[ClusterFolder]:
        found = cluster_folders.find_anchors(self.loaded, self.links, self.terraform)
        found = [each for each in found if all(each.folder != root for root, _ in self.choices.values())]
        found += [ClusterFolder(folder, is_terraform=True) for folder in self.choices]
        folders = self._owned([found])
        whole = {anchor for document in self.loaded.documents for anchor in _whole_cluster(document)}
        # Several definitions of a whole cluster are several clusters, whatever their folders are called.
        loose = sorted(anchor for anchor in whole if anchor.folder != "." and not _covers(folders, anchor.folder))
        return found + (loose if self.choices or len(cluster_folders.group(loose)) > 1 else [])

    def _add_variants(self, groups: list[list[ClusterFolder]]) -> None:
        """Overlays and environments join the clusters that they are named after, or else found their own."""
        declared = [(members, list(members)) for members in groups]
        owned = [folder for folder in self._owned(groups) if folder != "."]
        names = {
            anchor.name for members in groups for anchor in members if cluster_folders.without_generic_end(anchor.name)
        }
        folders = (self.pools | self.workloads) - self.deployed
        unmatched: list[ClusterFolder] = []
        for variant in sorted(
            {each for folder in folders if not _covers(owned, folder) for each in _variant(folder, names)}
        ):
            scores = [max(_affinity(variant, anchor) for anchor in first) for _, first in declared]
            if best := max(scores, default=0):
                for score, (members, _) in zip(scores, declared, strict=True):
                    members.extend([variant] * (score == best))
            else:
                unmatched.append(variant)
        for name in sorted({variant.name for variant in unmatched}):
            groups.append([variant for variant in unmatched if variant.name == name])

    def _add_entry_points(self, groups: list[list[ClusterFolder]]) -> None:
        """One that is kept apart belongs to its destination, or to the cluster whose folder it deploys."""
        owned = [anchor.folder for members in groups for anchor in members]
        destinations: dict[str, set[str]] = {}
        for document in self.loaded.documents:
            if document.kind != "ApplicationSet" and is_deployer(document) and not document.unit.rendered:
                destinations.setdefault(document.ref.origin.file, set()).add(destination_of(document) or IN_CLUSTER)
        is_hub = len({each for stated in destinations.values() for each in stated}) > 1
        by_name = {members[0].name: members for members in groups}
        for file in sorted({*destinations, *(link.file for link in self.links)}):
            if _covers(owned, file) or (_covers(self.deployed, file) and not is_hub):
                continue
            targets = [link.folder for link in self.links if link.file == file]
            homes = [each for each in groups if any(_covers((one.folder for one in each), to) for to in targets)]
            stated = destinations.get(file, set())
            if not homes and len(stated) == 1 and is_hub:
                name = canonical(re.split("[:/]", min(stated).rpartition("://")[2])[0])
                if name not in by_name:
                    groups.append(by_name.setdefault(name, []))
                by_name[name].append(ClusterFolder(file, label=name))
            elif not homes:
                homes = [by_name[name] for to in targets for name in ClusterFolder(to).parts[-1:] if name in by_name]
            if len({id(home) for home in homes}) == 1:
                homes[0].append(ClusterFolder(file, label=homes[0][0].name))
            else:
                for members in homes:
                    members += [ClusterFolder(to) for to in targets if ClusterFolder(to).name == members[0].name]

    def _values_for(self, names: set[str]) -> tuple[tuple[str, str], ...]:
        """Values files in a chart's folder that are named after the cluster."""
        return tuple(
            (chart, file)
            for chart in self.charts
            if chart not in self.deployed
            for file in self.files
            if is_below(file, chart) and (match := _VALUES_FILE.fullmatch(file.removeprefix(f"{chart}/")))
            if canonical(match[1].rpartition("/")[2]) in names and "/templates/" not in f"/{file}"
        )

    def _widened(self, folders: set[str], others: list[str]) -> list[str]:
        """The highest folders that hold `folders` and none of `others`; where there is none, the files themselves."""
        widened = set()
        for folder in folders:
            parts = folder.split("/")
            above = ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1) if folder != ".")
            if clear := next((each for each in above if not any(is_below(other, each) for other in others)), None):
                widened.add(clear)
            else:
                own = (each for each in self.loaded.documents if folder_of(each) == folder)
                widened |= {each.ref.origin.file for each in own if not _covers(others, each.ref.origin.file)}
        return sorted(widened)


def _environment(file: str) -> str:
    """`prod` for `prod.tfvars` and for `prod/terraform.tfvars`."""
    folder, _, name = file.rpartition("/")
    stem = re.sub(r"(?:\.auto)?\.tfvars(?:\.json)?$", "", name)
    return folder.rpartition("/")[2] if folder and stem in _PLAIN_VAR_FILES else stem


def _alternatives(files: list[str]) -> list[str]:
    """Those of a root module's variable files that each make a cluster. The others apply to all of these."""
    own = [file for file in files if _environment(file) not in _FOR_ALL | _PLAIN_VAR_FILES]
    return own if len(own) > 1 else []


def _terraform_roots(workspace: Workspace) -> dict[str, list[str]]:
    files = [workspace.root / file for file in walk(workspace, [workspace.root]).files if file.endswith(TERRAFORM)]
    if not files:
        return {}
    from podfit.sources.terraform import terraform_roots

    roots = terraform_roots(workspace, files)
    return {workspace.name(root): list(map(workspace.name, options)) for root, options in roots.items()}


def _variant(folder: str, names: set[str]) -> Iterator[ClusterFolder]:
    parts = folder.split("/")
    for index, part in enumerate(parts):
        is_listed = index > 0 and parts[index - 1] in _VARIANTS and not cluster_folders.SHARED.fullmatch(part)
        if is_listed or canonical(part) in names or (index > 0 and cluster_folders.is_stage(part)):
            yield ClusterFolder("/".join(parts[: index + 1]))
            return


def _affinity(variant: ClusterFolder, anchor: ClusterFolder) -> int:
    """The same name counts for more than a part of it, as `private` is of `private-eu`."""
    if variant.name == anchor.name:
        return 2 * cluster_folders.likeness(variant, anchor)
    words = {word for part in anchor.parts for word in part.split("-")}
    return int(words.issuperset(variant.name.split("-")) and not cluster_folders.conflict(variant, anchor))


def _names(groups: list[list[ClusterFolder]]) -> list[str]:
    """Where a name is reused, the parts of the path that differ tell the clusters apart."""
    firsts = [members[0] for members in groups]
    names: list[str] = []
    seen: Counter[str] = Counter()
    for anchor, members in zip(firsts, groups, strict=True):
        rivals = [other.parts for other in firsts if other.name == anchor.name and other is not anchor]
        differing = [part for part in anchor.parts if any(part not in parts for parts in rivals)]
        common = [part for part in differing if all(part in each.parts for each in members)]
        name = "-".join((anchor.title, *(common or differing)))
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}-{seen[name]}")
    return names
