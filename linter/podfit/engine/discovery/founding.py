"""The clusters that a repository has: each has a definition, an entry point or a plain environment name."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from podfit.engine.discovery.contents import Contents, covers
from podfit.engine.discovery.environments import FOR_ALL, PLAIN_VAR_FILES, Environment
from podfit.model.grouping import grouped
from podfit.model.labels.keys import ARCH
from podfit.model.settings import ClusterSettings
from podfit.readers.pools.inventory.assembly import read_inventory
from podfit.sources import cluster_folders
from podfit.sources.cluster_folders import ClusterFolder, canonical, is_below
from podfit.sources.documents import Document, Loaded
from podfit.sources.load import load
from podfit.sources.renderers.jobs import IN_CLUSTER, destination_of
from podfit.sources.renderers.shapes import text_at
from podfit.sources.survey import is_deployer
from podfit.sources.terraform.choice import address_of, clusters_by_root, names_of

_ENVIRONMENT_LISTS = cluster_folders.ENVIRONMENTS - {"accounts", "stages"}


@dataclass(eq=False)
class Candidate:
    """A cluster, while its paths are being worked out."""

    members: list[ClusterFolder]
    """What shows that it exists."""
    title: str
    is_defined: bool = False
    """Its members define its nodes."""
    choice: str = ""
    """Its name in a root module that creates several."""
    stated_names: set[str] = field(default_factory=set)
    pools: list[set[tuple[str, str]]] = field(default_factory=list)
    """Each one's labels, and the keys of its taints with an empty value."""

    @property
    def names(self) -> set[str]:
        own = {self.title, *self.stated_names, *(() if self.choice else (each.name for each in self.members))}
        return {name for name in map(canonical, own) if cluster_folders.without_generic_end(name)}


class Founding:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self.environments = {each.folder: each for each in contents.environments}
        self._definitions: dict[ClusterFolder, list[Document]] = {}
        for document in contents.pool_documents:
            for member in _whole_cluster(document):
                self._definitions.setdefault(member, []).append(document)

    def path_of(self, member: ClusterFolder) -> str:
        return self.environments[member.folder].path if member.folder in self.environments else member.folder

    def declared(self) -> list[Candidate]:
        """From definitions, `clusters` folders and Flux roots."""
        return [each for members in cluster_folders.group(self._members()) for each in self._candidates(members)]

    def destinations(self, owned: Sequence[str]) -> dict[str, list[str]]:
        """Where entry points deploy to several clusters, the files for each."""
        stated: dict[str, set[str]] = {}
        for document in self._contents.loaded.documents:
            if document.kind != "ApplicationSet" and is_deployer(document) and not document.unit.rendered:
                stated.setdefault(document.ref.origin.file, set()).add(destination_of(document) or IN_CLUSTER)
        if len({each for named in stated.values() for each in named}) < 2:
            return {}
        single = sorted(file for file, named in stated.items() if len(named) == 1 and not covers(owned, file))
        return grouped(single, lambda file: canonical(re.split("[:/]", min(stated[file]).rpartition("://")[2])[0]))

    def _members(self) -> list[ClusterFolder]:
        contents = self._contents
        with_pools = [each for each in self.environments.values() if each.path in contents.pool_roots]
        roots = {each.path for each in with_pools}
        found = cluster_folders.find_cluster_folders(contents.loaded, contents.links, contents.pool_roots)
        # A folder that holds several definitions is a layer, such as `stages/cloud`, and no cluster.
        defined = {each.folder for each in self._definitions if each.is_terraform}
        found = [
            each
            for each in found
            if each.folder not in roots and sum(is_below(one, each.folder) for one in defined) < 2
        ]
        found += (ClusterFolder(each.folder, is_terraform=True) for each in with_pools)
        taken = list(map(self.path_of, found))
        loose = sorted(each for each in self._definitions if not covers(taken, each.folder))
        # Several definitions of a whole cluster are several clusters, whatever their folders are called.
        in_one_root = any(len(self._definitions[each]) > 1 and each.is_terraform for each in loose)
        if not in_one_root:
            loose = [each for each in loose if each.folder != "."]
        return found + (loose if roots or in_one_root or len(cluster_folders.group(loose)) > 1 else [])

    def _candidates(self, members: list[ClusterFolder]) -> Iterator[Candidate]:
        defining = [each for each in members if each.is_terraform or each in self._definitions]
        whole = Candidate(members, members[0].title, bool(defining))
        if not defining:
            yield whole
            return
        root, roots = self._contents.workspace.root, self._contents.roots
        environments = [self.environments[each.folder] for each in defining if each.folder in self.environments]
        settings = ClusterSettings(
            paths=tuple(root / self.path_of(each) for each in defining),
            var_files=tuple(root / file for each in environments for file in each.var_files),
            workspace=workspace_of(environments),
        )
        loaded = self._pools_in(settings, is_evaluated=not environments)
        by_root = list(clusters_by_root(loaded.documents).values())
        several = by_root[0] if len(by_root) == 1 and len(by_root[0]) > 1 else []
        for cluster in several:
            name = names_of(cluster, several)[0]
            pools = _pools(loaded, replace(settings, terraform_cluster=address_of(cluster)))
            title = "-".join((*(each.name for each in environments[:1]), name))
            yield Candidate(list(members), title, True, name, {name, *_stated_names([cluster])}, pools)
        if not several:
            clusters = (each for each in loaded.documents if any(_whole_cluster(each)))
            # A root module's only variable file is named after what it makes.
            files = (roots[each.folder].var_files for each in defining if each.folder in roots)
            names = {*_stated_names(clusters), *(own[0].name.partition(".")[0] for own in files if len(own) == 1)}
            yield replace(whole, stated_names=names - FOR_ALL - PLAIN_VAR_FILES, pools=_pools(loaded, settings))

    def _pools_in(self, settings: ClusterSettings, *, is_evaluated: bool) -> Loaded:
        contents = self._contents
        if not is_evaluated:
            return load(contents.workspace, settings.paths, settings)
        paths = list(map(contents.workspace.name, settings.paths))
        inside = (each for each in contents.pool_documents if covers(paths, _home(each)))
        return Loaded(documents=list(inside))


def workspace_of(environments: Iterable[Environment]) -> str | None:
    return next((each.workspace for each in environments if each.workspace), None)


def plain_environments(folders: Iterable[str]) -> list[ClusterFolder]:
    """The folders that are named after an environment. An overlay's name is one if several components have it."""
    found, overlays = set(), set()
    for parts in (folder.split("/") for folder in folders):
        for index, part in enumerate(parts[1:], start=1):
            member, parent = ClusterFolder("/".join(parts[: index + 1])), parts[index - 1]
            if cluster_folders.SHARED.fullmatch(part):
                continue
            is_listed = parent == "overlays" or parent in cluster_folders.ENVIRONMENTS
            if parent in _ENVIRONMENT_LISTS or cluster_folders.is_stage(part) or (is_listed and _is_plain(member.name)):
                found.add(member)
                break
            if is_listed:
                overlays.add(member)
    uses = Counter(each.name for each in overlays)
    repeated = (each for each in overlays if uses[each.name] > 1)
    return sorted(
        {*found, *(each for each in repeated if not any(map(cluster_folders.is_stage, each.name.split("-"))))}
    )


def _is_plain(name: str) -> bool:
    """`prod`, `eu-west-1` or `prod-eu`, but not `init-db-staging` or `prod-canary`."""
    first, _, rest = name.partition("-")
    is_qualifier = cluster_folders.is_qualifier
    return is_qualifier(name) or (is_qualifier(first) and (is_qualifier(rest) or len(rest) < 3))


def _home(document: Document) -> str:
    return document.unit.name if cluster_folders.is_terraform(document) else document.ref.origin.file


def _whole_cluster(document: Document) -> Iterator[ClusterFolder]:
    if clusters_by_root([document]):
        yield ClusterFolder(document.unit.name, is_terraform=True)
    elif cluster_folders.defines_cluster(document):
        yield from (ClusterFolder(document.ref.origin.file, label=name) for name in _stated_names([document]))


def _stated_names(clusters: Iterable[Document]) -> Iterator[str]:
    in_terraform = (("values", "cluster_name"), ("values", "name"))
    for each in clusters:
        places = in_terraform if cluster_folders.is_terraform(each) else (("metadata", "name"), ("name",))
        if name := next(filter(None, (text_at(each.data, *place) for place in places)), None):
            yield name


def _pools(loaded: Loaded, settings: ClusterSettings) -> list[set[tuple[str, str]]]:
    return [
        {
            *((key, value) for key, label in pool.labels.items() if (value := label.values.single)),
            *((ARCH, value) for value in pool.machines.values(ARCH) or ("amd64", "arm64")),
            *((taint.key, "") for taint in pool.taints if isinstance(taint.key, str)),
        }
        for pool in read_inventory(loaded, settings)[0].pools
    ]
