"""The folders that stand for a cluster, and which of them stand for the same one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, dropwhile, pairwise, takewhile
from pathlib import PurePosixPath

from podfit.model.kinds import Role
from podfit.model.reporting.wording import listed
from podfit.sources.documents import Document, Loaded
from podfit.sources.survey import Link

SHARED = re.compile(r"[_.].*|bases?|common|shared|components?|modules?|templates?|defaults?|global|lib|charts?")

_SYNONYMS = {"production": "prod", "prd": "prod", "development": "dev", "stage": "staging", "stg": "staging"}
_QUALIFIERS = {
    "account": re.compile(r"\d{6,}"),
    "region": re.compile(r"[a-z]{2,12}-[a-z]+-?\d"),
    "stage": re.compile(r"prod|dev|staging|test|qa|uat|sandbox"),
    "cloud": re.compile(r"aws|gcp|azure"),
}
_GENERIC = re.compile(
    r"eks|gke|aks|k8s|kubernetes|cluster|terraform|tofu|opentofu|tf|eksctl|infra|nodes|(?:node[-_]?)?(?:pools|groups)"
)
ENVIRONMENTS = frozenset(("envs", "env", "environments", "stages", "regions", "accounts", "live"))
_CLUSTER_FILES = (
    ("eksctl.io", "ClusterConfig"),
    ("kops.k8s.io", "Cluster"),
    ("kind.x-k8s.io", "Cluster"),
    ("container.cnrm.cloud.google.com", "ContainerCluster"),
)
_EXTENSION = re.compile(r"\.(?:ya?ml|jsonnet)$")


@dataclass(frozen=True, order=True)
class ClusterFolder:
    folder: str
    """As it is named in output. A file, where one folder holds the definitions of several clusters."""
    is_terraform: bool = False
    label: str = ""
    """The cluster's name, where the path does not give it."""

    @cached_property
    def parts(self) -> list[str]:
        return [canonical(part) for part in _EXTENSION.sub("", self.folder).split("/")]

    @property
    def title(self) -> str:
        path = _EXTENSION.sub("", self.folder)
        return self.label or (without_generic_end(path) or path).rpartition("/")[2]

    @cached_property
    def name(self) -> str:
        return canonical(self.title)

    @cached_property
    def qualifiers(self) -> list[set[str]]:
        return [set(filter(pattern.fullmatch, self.parts)) for pattern in _QUALIFIERS.values()]


def canonical(part: str) -> str:
    words = re.split(r"[-_]", part.lower())
    return "-".join(_SYNONYMS.get(word, word) for word in words)


def is_below(name: str, folder: str) -> bool:
    return folder == "." or name == folder or name.startswith(f"{folder}/")


def is_terraform(document: Document) -> bool:
    return document.api_version.startswith("podfit/terraform")


def folder_of(document: Document) -> str:
    """What has to be checked for the document to be found."""
    if document.api_version == "podfit/values":
        return document.unit.name.partition(" (")[0].rpartition("/")[0] or "."
    return document.unit.name.partition(" (")[0] if document.unit.rendered else document.unit.name


def defines_cluster(document: Document) -> bool:
    is_own_file = not document.unit.rendered or document.ref.origin.file.endswith(".jsonnet")
    return (document.group, document.kind) in _CLUSTER_FILES and is_own_file


def bears_on_nodes(document: Document) -> bool:
    """It runs pods, deploys what does, or defines nodes. A `clusters` folder may also hold databases."""
    spec = document.data.get("spec")
    has_template = isinstance(spec, dict) and not {"template", "jobTemplate", "containers"}.isdisjoint(spec)
    role = document.role
    return has_template or role in (Role.WORKLOAD, Role.DEPLOYER) or document.kind in ("Node", "InstanceGroup")


def find_cluster_folders(
    loaded: Loaded, links: Sequence[Link], terraform_roots: Iterable[str] = ()
) -> list[ClusterFolder]:
    """The children of a `clusters` folder, Flux's roots, and environments that define a cluster or its pools."""
    roots = {*terraform_roots, *(each.unit.name for each in loaded.documents if is_terraform(each))}
    with_pools = roots | {each.unit.name for each in loaded.documents if defines_cluster(each)}
    folders = {
        *map(folder_of, filter(bears_on_nodes, loaded.documents)),
        *with_pools,
        *(link.file.rpartition("/")[0] for link in links),
    }
    candidates = {folder: _cluster_folder_of(folder, has_pools=folder in with_pools) for folder in folders}
    in_terraform = {candidates[root] for root in roots}
    own = set(candidates.values()) - _annexes(links)
    return sorted(ClusterFolder(folder, folder in in_terraform) for folder in own if folder)


def _annexes(links: Sequence[Link]) -> set[str | None]:
    """What a cluster's entry points deploy to that cluster is part of it, wherever it is kept."""
    owners: dict[str, str] = {}
    annexes = set()
    for link in links:
        above = (owners.get(str(parent)) for parent in PurePosixPath(link.file).parents)
        if not link.destination and (
            owner := _cluster_folder_of(link.file.rpartition("/")[0]) or next(filter(None, above), None)
        ):
            owners.setdefault(link.folder, owner)
            annexes |= {_cluster_folder_of(link.folder)} - {owner}
    return annexes


def _cluster_folder_of(folder: str, *, has_pools: bool = False) -> str | None:
    parts = folder.split("/")
    for index, (parent, part) in enumerate(pairwise(parts), start=1):
        if part == "flux-system" and index == len(parts) - 1 and parent not in ("apps", "namespaces"):
            return "/".join(parts[:index])
        is_environment = has_pools and parent in ENVIRONMENTS and not _GENERIC.fullmatch(part)
        if (parent == "clusters" or is_environment) and not SHARED.fullmatch(part):
            # In clusters/prod/eu-west-1, the region is part of the cluster's identity.
            return "/".join([*parts[: index + 1], *takewhile(is_qualifier, parts[index + 1 :])])
    trimmed = without_generic_end(folder)
    words = canonical(trimmed.rpartition("/")[2]).split("-")
    return trimmed if has_pools and any(map(_QUALIFIERS["stage"].fullmatch, words)) else None


def is_stage(part: str) -> bool:
    """`test` is left out: a folder of that name mostly holds tests."""
    return part != "test" and _QUALIFIERS["stage"].fullmatch(canonical(part)) is not None


def is_qualifier(part: str) -> bool:
    return any(pattern.fullmatch(canonical(part)) for pattern in _QUALIFIERS.values())


def without_generic_end(folder: str) -> str:
    """`infra/prod` for `infra/prod/eks`."""
    return "/".join(reversed(list(dropwhile(_GENERIC.fullmatch, reversed(folder.split("/"))))))


def conflict(left: ClusterFolder, right: ClusterFolder) -> bool:
    """Their paths name different accounts, regions, stages or clouds."""
    pairs = zip(left.qualifiers, right.qualifiers, strict=True)
    return any(ours and theirs and ours.isdisjoint(theirs) for ours, theirs in pairs)


def likeness(left: ClusterFolder, right: ClusterFolder) -> int:
    """How many parts the paths share; 0 if they cannot be the same cluster."""
    is_namesake = left.name == right.name and not conflict(left, right)
    return len({left.name, *left.parts} & {right.name, *right.parts}) if is_namesake else 0


def group(candidates: Sequence[ClusterFolder]) -> list[list[ClusterFolder]]:
    """Joins the closest paths first. Names are reused, so a cluster gets one member of a kind from each tree."""
    groups = {member: [member] for member in candidates}
    by_name: dict[str, list[ClusterFolder]] = {}
    for member in candidates:
        by_name.setdefault(member.name, []).append(member)
    pairs = [(-likeness(*pair), *pair) for same in by_name.values() for pair in combinations(same, 2)]
    for score, left, right in sorted(pairs):
        ours, theirs = groups[left], groups[right]
        if score and ours is not theirs and not any(_are_rivals(one, other) for one in ours for other in theirs):
            ours += theirs
            groups |= dict.fromkeys(theirs, ours)
    return sorted({id(members): sorted(members) for members in groups.values()}.values())


def _are_rivals(left: ClusterFolder, right: ClusterFolder) -> bool:
    if left.label and left.folder.rpartition("/")[0] == right.folder.rpartition("/")[0]:
        return False
    same_tree = left.parts[0] == right.parts[0] and len(left.parts) == len(right.parts)
    same_kind = left.is_terraform == right.is_terraform
    return conflict(left, right) or (same_kind and (same_tree or left.is_terraform))


def signs_of_several(loaded: Loaded, links: Sequence[Link]) -> list[str]:
    groups = group(find_cluster_folders(loaded, links))
    # One folder of Terraform and one of manifests are most likely one cluster under two names.
    if any(sum(any(each.is_terraform == kind for each in members) for members in groups) > 1 for kind in (True, False)):
        return [f"{listed((members[0].folder for members in groups), 3)} look like separate clusters"]
    return []
