"""Works out which paths and settings make up each cluster. Paths are relative to the repository's root."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from podfit.engine.discovery.contents import Contents, covers
from podfit.engine.discovery.environments import FOR_ALL, Environment
from podfit.engine.discovery.pairing import Pairing
from podfit.engine.discovery.paths import widened
from podfit.model.settings import DEFAULT_CLUSTER
from podfit.sources.cluster_folders import is_below


@dataclass(frozen=True)
class ProposedCluster:
    name: str
    paths: tuple[str, ...]
    environments: tuple[Environment, ...] = ()
    guessed: bool = False
    """Nothing in the repository says that these workloads run on these pools."""
    complete: bool = False
    """Its pools explain every selector, so `inventory: complete` is proposed."""

    @property
    def var_files(self) -> list[str]:
        return list(dict.fromkeys(file for each in self.environments for file in each.var_files))

    @property
    def helm_values(self) -> dict[str, list[str]]:
        by_chart: dict[str, list[str]] = {}
        for each in self.environments:
            for file in each.helm_values:
                by_chart.setdefault(each.path, []).append(file)
        return by_chart

    @property
    def helmfile_environment(self) -> str | None:
        return next((each.name for each in self.environments if each.is_helmfile), None)


def lay_out(contents: Contents) -> list[ProposedCluster]:
    """Some folders may be in none of these."""
    pairing = Pairing(contents)
    groups = pairing.groups
    environments = [
        tuple(pairing.environments[each.folder] for each in members if each.folder in pairing.environments)
        for members in groups
    ]
    if len(groups) < 2:
        return [ProposedCluster(groups[0][0].title if groups else DEFAULT_CLUSTER, (".",), tuple(chain(*environments)))]
    owned = pairing.paths_of(chain(*groups))
    left = {folder for folder in contents.undeployed_folders if not covers(owned, folder)}
    left -= {folder for folder in left if any(is_below(each, folder) and each in contents.files for each in owned)}
    shared = _shared(contents, left, owned)
    # Another root module that creates a cluster is no part of these.
    if any(member.is_terraform for member in chain(*groups)):
        shared -= {folder for folder in contents.pool_roots if not _is_for_all(folder)}
    shared_paths = widened(contents, shared, [*owned, *left - shared])
    clusters = [
        ProposedCluster(
            name,
            (*sorted(set(pairing.paths_of(members))), *shared_paths),
            chosen,
            guessed=not all(map(_is_for_all, shared)) or not pairing.guesses.isdisjoint(members),
        )
        for name, members, chosen in zip(pairing.names(), groups, environments, strict=True)
    ]
    return sorted(clusters, key=lambda cluster: cluster.name)


def _shared(contents: Contents, left: set[str], owned: Iterable[str]) -> set[str]:
    """Those of the folders `left` that go to every cluster: by their names, or because no cluster has its own."""
    if not any(covers(owned, folder) for folder in contents.workload_folders):
        return set(left)
    shared = set(filter(_is_for_all, left))
    if not any(covers(owned, place) for place in contents.pool_folders | contents.pool_files):
        shared |= left & contents.pool_folders
    return shared


def _is_for_all(folder: str) -> bool:
    return not FOR_ALL.isdisjoint(folder.split("/"))
