"""Works out which paths and settings make up each cluster. Paths are relative to the repository's root."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import chain

from podfit.engine.discovery.contents import Contents, covers
from podfit.engine.discovery.environments import FOR_ALL, Environment
from podfit.engine.discovery.founding import Candidate, workspace_of
from podfit.engine.discovery.pairing import Pairing, Placed
from podfit.engine.discovery.paths import Owners, widened
from podfit.model.grouping import grouped
from podfit.model.settings import DEFAULT_CLUSTER
from podfit.sources.cluster_folders import canonical, is_below


@dataclass(frozen=True)
class ProposedCluster:
    name: str
    paths: tuple[str, ...]
    environments: tuple[Environment, ...] = ()
    guessed: bool = False
    """Nothing in the repository says that these workloads run on these pools."""
    complete: bool = False
    """Its pools explain every selector, so `inventory: complete` is proposed."""
    terraform_cluster: str | None = None
    reasons: Mapping[str, str] = field(default_factory=dict)
    """The evidence for each path. A guess ends in a question mark."""

    @property
    def workspace(self) -> str | None:
        return workspace_of(self.environments)

    def reason_for(self, path: str) -> str:
        """Also for a folder or a glob that was written in place of files."""
        inside = (why for each, why in self.reasons.items() if is_below(each, path) or fnmatchcase(each, path))
        return self.reasons.get(path) or next(inside, "")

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
    candidates, environments = pairing.clusters, pairing.founding.environments
    own = {each: [*_members(each), *pairing.placed.get(each, ())] for each in candidates}
    chosen = {each: tuple(environments[one.path] for one in own[each] if one.path in environments) for each in own}
    if len(candidates) < 2:
        return [
            ProposedCluster(candidates[0].title if own else DEFAULT_CLUSTER, (".",), tuple(chain(*chosen.values())))
        ]
    for placed in own.values():
        placed[:] = (
            each._replace(path=environments[each.path].path, anchor=environments[each.path].path)
            if each.path in environments
            else each
            for each in placed
        )
    owned = [each.path for each in chain(*own.values())]
    left = {environments[path].path if path in environments else path for path in pairing.left} - set(owned)
    left = {path for path in left if path not in contents.files}
    shared = _shared(contents, left, owned)
    # Another root module that creates a cluster is no part of these.
    if any(each.is_defined for each in candidates):
        shared -= {folder for folder in contents.pool_roots if not _is_for_all(folder)}
    is_guess = not all(map(_is_for_all, shared))
    for_all = {
        path: "for every cluster?" if is_guess and not _is_for_all(path) else "for every cluster, by its name"
        for path in widened(contents, shared, [*owned, *left - shared])
    }
    owners = Owners(contents, {each: [one.path for one in placed] for each, placed in own.items()}, left)
    clusters = []
    for name, (candidate, placed) in zip(_names(candidates), own.items(), strict=True):
        reasons: dict[str, str] = {}
        for each in sorted(placed, key=lambda each: each.is_certain):
            for path in owners.paths_for(candidate, each.path, each.anchor):
                reasons.setdefault(path, each.reason + "?" * (not each.is_certain))
        clusters.append(
            ProposedCluster(
                name,
                (*sorted(reasons), *for_all),
                chosen[candidate],
                guessed=is_guess or not all(each.is_certain for each in placed),
                terraform_cluster=candidate.choice if candidate.choice not in ("", name) else None,
                reasons=reasons | for_all,
            )
        )
    return sorted(clusters, key=lambda cluster: cluster.name)


def _members(cluster: Candidate) -> Iterator[Placed]:
    for each in cluster.members:
        is_definition = cluster.is_defined and (each.is_terraform or each.label)
        yield Placed(each.folder, "defines it" if is_definition else "its own folder", anchor=each.folder)


def _names(clusters: Sequence[Candidate]) -> Iterator[str]:
    """Where a name is reused, the parts of the path that differ tell the clusters apart."""
    namesakes = grouped(clusters, lambda each: canonical(each.title))
    seen: Counter[str] = Counter()
    for cluster in clusters:
        others = (each for each in namesakes[canonical(cluster.title)] if each is not cluster)
        rivals = [member.parts for each in others for member in each.members[:1]]
        parts = cluster.members[0].parts if cluster.members else []
        differing = [part for part in parts if any(part not in each for each in rivals)]
        common = [part for part in differing if all(part in each.parts for each in cluster.members)]
        name = "-".join((cluster.title, *(common or differing)))
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}-{seen[name]}"


def _shared(contents: Contents, left: set[str], owned: Sequence[str]) -> set[str]:
    """Those of the folders `left` that go to every cluster: by their names, or because no cluster has its own."""
    entry_points = {link.file for link in contents.links}
    homes = {*owned, *(posixpath.dirname(each) for each in owned if each in entry_points)}
    if not any(covers(homes, folder) for folder in contents.workload_folders):
        return set(left)
    shared = set(filter(_is_for_all, left))
    if not any(covers(owned, place) for place in contents.pool_folders | contents.pool_files):
        shared |= left & contents.pool_folders
    return shared


def _is_for_all(folder: str) -> bool:
    return not FOR_ALL.isdisjoint(folder.split("/"))
