"""Sorts a repository's folders, environments and entry points into clusters."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from podfit.engine.discovery.contents import Contents, covers
from podfit.sources import cluster_folders
from podfit.sources.cluster_folders import ClusterFolder, canonical
from podfit.sources.documents import Document
from podfit.sources.renderers.jobs import IN_CLUSTER, destination_of
from podfit.sources.renderers.shapes import text_at
from podfit.sources.survey import is_deployer

_VARIANTS = cluster_folders.ENVIRONMENTS | {"overlays"}
_WHOLE_CLUSTER = re.compile(r"eks|aks|kubernetes-engine|\w+_(?:eks|container|kubernetes)_cluster")
_PART_OF_THE_NAME = 1


class Pairing:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self.environments = {each.folder: each for each in contents.environments}
        self.groups = cluster_folders.group(self._cluster_folders())
        """The members of each cluster."""
        self.guesses: set[ClusterFolder] = set()
        """The members that joined a cluster whose name is only like their own."""
        self._add_variants()
        self._add_entry_points()

    def paths_of(self, members: Iterable[ClusterFolder]) -> list[str]:
        folders = (member.folder for member in members)
        return [self.environments[folder].path if folder in self.environments else folder for folder in folders]

    def names(self) -> list[str]:
        """Where a name is reused, the parts of the path that differ tell the clusters apart."""
        firsts = [members[0] for members in self.groups]
        names: list[str] = []
        seen: Counter[str] = Counter()
        for member, members in zip(firsts, self.groups, strict=True):
            rivals = [other.parts for other in firsts if other.name == member.name and other is not member]
            differing = [part for part in member.parts if any(part not in parts for parts in rivals)]
            common = [part for part in differing if all(part in each.parts for each in members)]
            name = "-".join((member.title, *(common or differing)))
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name}-{seen[name]}")
        return names

    def _cluster_folders(self) -> list[ClusterFolder]:
        contents = self._contents
        with_pools = [each for each in self.environments.values() if each.path in contents.pool_roots]
        roots = {each.path for each in with_pools}
        found = cluster_folders.find_cluster_folders(contents.loaded, contents.links, contents.pool_roots)
        found = [each for each in found if each.folder not in roots]
        found += (ClusterFolder(each.folder, is_terraform=True) for each in with_pools)
        taken = self.paths_of(found)
        whole = {each for document in contents.loaded.documents for each in _whole_cluster(document)}
        # Several definitions of a whole cluster are several clusters, whatever their folders are called.
        loose = sorted(each for each in whole if each.folder != "." and not covers(taken, each.folder))
        return found + (loose if roots or len(cluster_folders.group(loose)) > 1 else [])

    def _add_variants(self) -> None:
        """Overlays and environments join the clusters that they are named after, or else found their own."""
        declared = [(members, list(members)) for members in self.groups]
        owned = [folder for folder in self.paths_of(chain(*self.groups)) if folder != "."]
        names = {
            member.name
            for members in self.groups
            for member in members
            if cluster_folders.without_generic_end(member.name)
        }
        folders = self._contents.undeployed_folders
        unmatched: list[ClusterFolder] = []
        variants = {each for folder in folders if not covers(owned, folder) for each in _variant(folder, names)}
        for variant in sorted({*variants, *self._named_environments(names)}):
            scores = [max(_affinity(variant, member) for member in first) for _, first in declared]
            if best := max(scores, default=0):
                for score, (members, _) in zip(scores, declared, strict=True):
                    members.extend([variant] * (score == best))
                if best == _PART_OF_THE_NAME:
                    self.guesses.add(variant)
            else:
                unmatched.append(variant)
        for name in sorted({variant.name for variant in unmatched}):
            self.groups.append([variant for variant in unmatched if variant.name == name])

    def _named_environments(self, names: set[str]) -> Iterator[ClusterFolder]:
        """A chart's values files are environments if one is named like a stage or a cluster. Others are examples."""
        own = [each for each in self.environments.values() if each.path not in self._contents.pool_roots]
        named = {each.path for each in own if not each.helm_values or _is_stage_or_cluster(each.name, names)}
        return (ClusterFolder(each.folder, label=each.name) for each in own if each.path in named)

    def _add_entry_points(self) -> None:
        """One that is kept apart belongs to its destination, or to the cluster whose folder it deploys."""
        owned = [member.folder for members in self.groups for member in members]
        destinations: dict[str, set[str]] = {}
        for document in self._contents.loaded.documents:
            if document.kind != "ApplicationSet" and is_deployer(document) and not document.unit.rendered:
                destinations.setdefault(document.ref.origin.file, set()).add(destination_of(document) or IN_CLUSTER)
        is_hub = len({each for stated in destinations.values() for each in stated}) > 1
        by_name = {members[0].name: members for members in self.groups}
        for file in sorted({*destinations, *(link.file for link in self._contents.links)}):
            if covers(owned, file) or (covers(self._contents.deployed, file) and not is_hub):
                continue
            targets = [link.folder for link in self._contents.links if link.file == file]
            homes = [each for each in self.groups if any(covers((one.folder for one in each), to) for to in targets)]
            stated = destinations.get(file, set())
            if not homes and len(stated) == 1 and is_hub:
                name = canonical(re.split("[:/]", min(stated).rpartition("://")[2])[0])
                if name not in by_name:
                    self.groups.append(by_name.setdefault(name, []))
                by_name[name].append(ClusterFolder(file, label=name))
            elif not homes:
                homes = [by_name[name] for to in targets for name in ClusterFolder(to).parts[-1:] if name in by_name]
            if len({id(home) for home in homes}) == 1:
                homes[0].append(ClusterFolder(file, label=homes[0][0].name))
            else:
                for members in homes:
                    members += [ClusterFolder(to) for to in targets if ClusterFolder(to).name == members[0].name]


def _whole_cluster(document: Document) -> Iterator[ClusterFolder]:
    if cluster_folders.is_terraform(document) and _WHOLE_CLUSTER.fullmatch(document.kind):
        yield ClusterFolder(document.unit.name, is_terraform=True)
    elif cluster_folders.defines_cluster(document):
        name = text_at(document.data, "metadata", "name") or text_at(document.data, "name")
        yield from [ClusterFolder(document.ref.origin.file, label=name)] if name else ()


def _is_stage_or_cluster(name: str, clusters: set[str]) -> bool:
    return canonical(name) in clusters or any(map(cluster_folders.is_stage, canonical(name).split("-")))


def _variant(folder: str, names: set[str]) -> Iterator[ClusterFolder]:
    parts = folder.split("/")
    for index, part in enumerate(parts):
        is_listed = index > 0 and parts[index - 1] in _VARIANTS and not cluster_folders.SHARED.fullmatch(part)
        if is_listed or _names_a_cluster(canonical(part), names) or (index > 0 and cluster_folders.is_stage(part)):
            yield ClusterFolder("/".join(parts[: index + 1]))
            return


def _names_a_cluster(part: str, names: set[str]) -> bool:
    """In full, or by several of the words of just one, as `shop-eu` does `acme-shop-eu`."""
    words = set(part.split("-"))
    return part in names or (len(words) > 1 and sum(words <= set(name.split("-")) for name in names) == 1)


def _affinity(variant: ClusterFolder, member: ClusterFolder) -> int:
    """The same name counts for more than a part of it, as `private` is of `private-eu`."""
    if variant.name == member.name:
        return 2 * cluster_folders.likeness(variant, member)
    words = {word for part in member.parts for word in part.split("-")}
    is_part = words.issuperset(variant.name.split("-")) and not cluster_folders.conflict(variant, member)
    return _PART_OF_THE_NAME if is_part else 0
