"""Solves the graph of evidence: which clusters each folder, environment and entry point belongs to."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple

import networkx as nx

from podfit.engine.discovery.contents import Contents, covers
from podfit.engine.discovery.environments import FOR_ALL
from podfit.engine.discovery.evidence import NAMED_AFTER_IT, Evidence, Kind, Tie
from podfit.engine.discovery.founding import Candidate, Founding, plain_environments
from podfit.model.grouping import grouped
from podfit.sources.cluster_folders import ClusterFolder, canonical, conflict, is_below, is_stage


class Placed(NamedTuple):
    path: str
    """A folder, an entry point's file, or an environment's made-up folder."""
    reason: str
    is_certain: bool = True
    anchor: str = ""


class Pairing:
    def __init__(self, contents: Contents) -> None:
        self._contents, self.founding = contents, Founding(contents)
        self.clusters = self.founding.declared()
        self.placed: dict[Candidate, list[Placed]] = {}
        """What joins each cluster's members."""
        self._deploys: nx.DiGraph[str] = nx.DiGraph()
        for link in contents.links:
            self._deploys.add_edge(link.file, link.folder)
            self._deploys.add_edge(link.file.rpartition("/")[0] or ".", link.file)
        self._join_halves()
        self._add_destinations()
        left = self._place(self._open_paths(), only_certain=True)
        self._add_environments(left)
        self.left = self._share_only_root(self._inherit(self._place(left - self._founders())))
        """What nothing ties to a cluster."""

    def _founders(self) -> set[str]:
        return {each.path for each in chain(*self.placed.values())}

    def _owned(self) -> list[str]:
        return [self.founding.path_of(each) for cluster in self.clusters for each in cluster.members]

    def _join_halves(self) -> None:
        """A cluster's folder of workloads and its definition may go by different names."""
        bare = [each for each in self.clusters if each.is_defined and len(each.members) == 1]
        halves = [each for each in self.clusters if not each.is_defined]
        evidence = Evidence(self._contents, bare, [each.members[0].folder for each in halves])
        for half in halves if bare else ():
            match list(self._solve(half.members[0].folder, evidence.kinds, bare, only_certain=True)):
                case [(defined, _)] if len(defined.members) == 1:
                    defined.members += half.members
                    defined.title = half.title
                    self.clusters.remove(half)

    def _add_destinations(self) -> None:
        owned = self._owned()
        for name, files in self.founding.destinations(owned).items():
            for file in (each for each in files if not self._homes(each)):
                self._found(name, ClusterFolder(file, label=name), Placed(file, f"deploys to {name}"))

    def _add_environments(self, left: Collection[str]) -> None:
        """An environment's name that ties to no cluster is one of its own."""
        environments = self.founding.environments
        evidence = Evidence(self._contents, self.clusters, left)
        by_name = [Kind(evidence.by_words, is_certain=False)]
        named = [ClusterFolder(path, label=environments[path].name) for path in sorted(left) if path in environments]
        members = [*plain_environments(path for path in left if path not in environments), *named]
        for member in [each for each in members if not any(self._solve(each.folder, by_name, self.clusters))]:
            environment = environments.get(member.folder)
            if environment and environment.helm_values and not self._has_stage(environment.path):
                continue
            inside = (path for path in sorted(left) if is_below(path, member.folder))
            self._found(
                member.title, member, *(Placed(path, "an environment", anchor=member.folder) for path in inside)
            )

    def _has_stage(self, chart: str) -> bool:
        """A chart's values files are environments if one is named like a stage or a cluster. Others are examples."""
        own = [each for each in self.founding.environments.values() if each.path == chart]
        placed = self._founders()
        return any(each.folder in placed or any(map(is_stage, canonical(each.name).split("-"))) for each in own)

    def _found(self, title: str, member: ClusterFolder, *placed: Placed) -> None:
        same = (each for each in self.clusters if canonical(title) in (canonical(each.title), *each.names))
        cluster = next((each for each in same if not any(conflict(member, one) for one in each.members)), None)
        if cluster is None:
            self.clusters.append(cluster := Candidate([], title))
        self.placed.setdefault(cluster, []).extend(placed)

    def _open_paths(self) -> set[str]:
        contents = self._contents
        environments = [each for each in self.founding.environments.values() if each.path not in contents.pool_roots]
        entry_points = {link.file for link in contents.links if not covers(contents.deployed, link.file)}
        folders = contents.undeployed_folders - {each.path for each in environments}
        folders -= {file.rpartition("/")[0] or "." for file in (*entry_points, *self._founders())}
        owned = [each for each in self._owned() if each != "."]
        # Where some of a folder's files define clusters, the folder belongs to none.
        folders -= {each.rpartition("/")[0] or "." for each in owned if each in contents.files}
        paths = {path for path in folders | entry_points if not covers(owned, path)}
        paths |= {each.folder for each in environments if not covers(owned, each.path)}
        return paths - self._founders() - set(self._owned())

    def _homes(self, file: str) -> list[Candidate]:
        """The clusters whose own folders an entry point deploys."""
        targets = list(self._deploys.successors(file)) if file in self._deploys else []
        return [
            each for each in self.clusters if any(covers((one.folder for one in each.members), to) for to in targets)
        ]

    def _place(self, paths: Collection[str], *, only_certain: bool = False) -> set[str]:
        """Returns the paths that it could not place."""
        kinds = (Kind(self._deployed_ties, is_certain=True), *Evidence(self._contents, self.clusters, paths).kinds)
        left = set(paths)
        for path in sorted(paths):
            for cluster, placed in self._solve(path, kinds, self.clusters, only_certain=only_certain or path == "."):
                self.placed.setdefault(cluster, []).append(placed)
                left.discard(path)
        return left

    def _inherit(self, paths: Collection[str]) -> set[str]:
        """A folder goes where the nearest one above it went. Returns the rest."""
        homes = grouped(
            ((each.path, cluster) for cluster, own in self.placed.items() for each in own), lambda each: each[0]
        )
        left = set(paths)
        for path in sorted(paths):
            above = next((str(each) for each in PurePosixPath(path).parents[:-1] if str(each) in homes), "")
            for _, cluster in homes.get(above, ()):
                self.placed[cluster].append(Placed(path, f"inside {above}", is_certain=False))
                left.discard(path)
        return left

    def _share_only_root(self, paths: set[str]) -> set[str]:
        """One root module that defines all the pools is applied once for each environment. Returns the rest."""
        roots = {each.unit.name for each in self._contents.pool_documents}
        if len(roots) != 1 or not roots <= paths & set(self._contents.pool_roots):
            return paths
        environments = [each for each in self.clusters if is_stage(canonical(each.title))]
        for cluster in environments:
            self.placed.setdefault(cluster, []).append(Placed(min(roots), "the only pools", is_certain=False))
        return paths - roots if environments else paths

    def _deployed_ties(self, file: str) -> Iterator[Tie]:
        targets = self._deploys.successors(file) if file in self._deploys and file in self._contents.files else ()
        names = {ClusterFolder(to).parts[-1] for to in targets}
        homes = self._homes(file) or [each for each in self.clusters if names and names & each.names] if names else []
        yield from (Tie(each, "deploys its folder") for each in homes)

    def _solve(
        self, path: str, kinds: Iterable[Kind], clusters: Sequence[Candidate], *, only_certain: bool = False
    ) -> Iterator[tuple[Candidate, Placed]]:
        """Each kind of evidence narrows what the stronger kinds left. Several remain only on certain evidence."""
        own, reached = ClusterFolder(path), nx.descendants(self._deploys, path) if path in self._deploys else set()
        remaining: dict[Candidate, Placed] = {}
        for kind in kinds:
            if not kind.is_certain and (only_certain or not FOR_ALL.isdisjoint(path.split("/"))):
                break
            if kind.only_narrows and not remaining:
                continue
            ties = [tie for each in (path, *sorted(reached if kind.is_inherited else ())) for tie in kind.find(each)]
            ties = [tie for tie in ties if tie.cluster in remaining or not remaining]
            ties = [tie for tie in ties if not any(conflict(own, each) for each in tie.cluster.members)]
            strongest = max((tie.strength for tie in ties), default=0)
            best = grouped((tie for tie in ties if tie.strength == strongest), lambda tie: tie.cluster)
            if best and len(best) != len(remaining):
                remaining = {
                    cluster: Placed(path, tie.reason or remaining[cluster].reason, kind.is_certain, tie.anchor)
                    for cluster, (tie, *_) in best.items()
                }
            if len(remaining) == 1:
                break
        if len(remaining) == 1 or all(each.reason == NAMED_AFTER_IT for each in remaining.values()):
            yield from remaining.items()
