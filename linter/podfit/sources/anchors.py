"""The folders that stand for a cluster, and which of them stand for the same one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from podfit.model.wording import listed
from podfit.sources.documents import Document, Loaded

SHARED = re.compile(r"[_.].*|bases?|common|shared|components?|modules?|templates?|defaults?|global|lib|charts?")

_SYNONYMS = {"production": "prod", "prd": "prod", "development": "dev", "stage": "staging", "stg": "staging"}
_QUALIFIERS = {
    "account": re.compile(r"\d{6,}"),
    "region": re.compile(r"[a-z]{2,12}-[a-z]+-?\d"),
    "stage": re.compile(r"prod|dev|staging|test|qa|uat|sandbox"),
    "cloud": re.compile(r"aws|gcp|azure"),
}
_GENERIC = re.compile(
    r"eks|gke|aks|k8s|kubernetes|cluster|terraform|tofu|opentofu|tf|eksctl|infra|nodes|(?:node-?)?pools"
)
_ENVIRONMENTS = frozenset(("envs", "env", "environments", "stages", "regions", "accounts", "live"))
_CLUSTER_KINDS = frozenset(("ClusterConfig", "Cluster"))


@dataclass(frozen=True, order=True)
class Anchor:
    folder: str
    """As it is named in output."""
    is_terraform: bool = False

    @property
    def parts(self) -> list[str]:
        return [canonical(part) for part in self.folder.split("/")]

    @property
    def name(self) -> str:
        return self.parts[-1]


def canonical(part: str) -> str:
    words = re.split(r"[-_]", part.lower())
    return "-".join(_SYNONYMS.get(word, word) for word in words)


def is_below(name: str, folder: str) -> bool:
    return folder == "." or name == folder or name.startswith(f"{folder}/")


def is_terraform(document: Document) -> bool:
    return document.api_version.startswith("podfit/terraform")


def find_anchors(loaded: Loaded, links: Iterable[tuple[str, str]]) -> list[Anchor]:
    """The children of a `clusters` folder, Flux's roots, and environments that define a cluster or its pools."""
    folders: dict[tuple[str, bool], bool] = {}
    for document in loaded.documents:
        terraform = is_terraform(document)
        folder = document.unit.name.partition(" (")[0] if terraform or document.unit.rendered else document.unit.name
        key = (folder, terraform)
        folders[key] = (
            folders.get(key, False) or terraform or (document.kind in _CLUSTER_KINDS and _defines_cluster(document))
        )
    named = [(file.rpartition("/")[0], folder) for file, folder in links]
    folders |= {(folder, False): False for folder, _ in named if (folder, False) not in folders}
    natures: dict[str, bool] = {}
    for (folder, terraform), has_pools in sorted(folders.items()):
        if anchor := _anchor_of(folder.split("/"), has_pools):
            natures[anchor] = natures.get(anchor, False) or terraform
    # What one cluster's entry point deploys is part of that cluster, wherever it is kept.
    owned = {
        inner
        for start, folder in named
        if (inner := _anchor_of(folder.split("/"), False)) and _anchor_of(start.split("/"), False) not in (None, inner)
    }
    return [Anchor(folder, terraform) for folder, terraform in sorted(natures.items()) if folder not in owned]


def _defines_cluster(document: Document) -> bool:
    return document.group in ("eksctl.io", "kops.k8s.io", "kind.x-k8s.io") and not document.unit.rendered


def _anchor_of(parts: list[str], has_pools: bool) -> str | None:
    for index in range(1, len(parts)):
        if parts[index] == "flux-system" and index == len(parts) - 1 and parts[index - 1] not in ("apps", "namespaces"):
            return "/".join(parts[:index])
        declared = parts[index - 1] == "clusters" or (has_pools and parts[index - 1] in _ENVIRONMENTS)
        if declared and not SHARED.fullmatch(parts[index]) and not parts[index].endswith((".yaml", ".yml", ".json")):
            # In clusters/prod/eu-west-1, the region is part of the cluster's identity.
            while index + 1 < len(parts) and any(
                each.fullmatch(canonical(parts[index + 1])) for each in _QUALIFIERS.values()
            ):
                index += 1
            return "/".join(parts[: index + 1])
    while has_pools and parts and _GENERIC.fullmatch(parts[-1]):
        parts = parts[:-1]
    is_staged = (
        has_pools and parts and any(_QUALIFIERS["stage"].fullmatch(word) for word in canonical(parts[-1]).split("-"))
    )
    return "/".join(parts) if is_staged else None


def conflict(left: Anchor, right: Anchor) -> bool:
    """Their paths name different accounts, regions, stages or clouds."""
    for pattern in _QUALIFIERS.values():
        ours, theirs = ({part for part in each.parts if pattern.fullmatch(part)} for each in (left, right))
        if ours and theirs and ours.isdisjoint(theirs):
            return True
    return False


def likeness(left: Anchor, right: Anchor) -> int:
    """How many parts the paths share; 0 if they cannot be the same cluster."""
    return len(set(left.parts) & set(right.parts)) if left.name == right.name and not conflict(left, right) else 0


def group(anchors: Sequence[Anchor]) -> list[list[Anchor]]:
    """Joins the closest paths first. Names are reused, so a cluster gets one anchor of a kind from each tree."""
    groups = {anchor: [anchor] for anchor in anchors}
    by_name: dict[str, list[Anchor]] = {}
    for anchor in anchors:
        by_name.setdefault(anchor.name, []).append(anchor)
    pairs = [(-likeness(*pair), *pair) for same in by_name.values() for pair in combinations(same, 2)]
    for score, left, right in sorted(pairs):
        ours, theirs = groups[left], groups[right]
        if score and ours is not theirs and not any(_are_rivals(one, other) for one in ours for other in theirs):
            ours += theirs
            groups |= dict.fromkeys(theirs, ours)
    return sorted({id(members): sorted(members) for members in groups.values()}.values())


def _are_rivals(left: Anchor, right: Anchor) -> bool:
    same_tree = left.parts[0] == right.parts[0] and len(left.parts) == len(right.parts)
    same_kind = left.is_terraform == right.is_terraform
    return conflict(left, right) or (same_kind and (same_tree or left.is_terraform))


def signs_of_several(loaded: Loaded, links: Iterable[tuple[str, str]]) -> list[str]:
    signs = []
    groups = group(find_anchors(loaded, links))
    # One folder of Terraform and one of manifests are most likely one cluster under two names.
    if any(sum(any(each.is_terraform == kind for each in members) for members in groups) > 1 for kind in (True, False)):
        signs.append(f"{listed((members[0].folder for members in groups), 3)} look like separate clusters")
    destinations = {
        each for document in loaded.documents if document.kind == "Application" for each in _destination(document)
    }
    if len(destinations) > 1:
        signs.append(f"Argo CD deploys to {listed(sorted(destinations), 3)}")
    return signs


def _destination(document: Document) -> list[str]:
    spec = document.data.get("spec")
    stated = spec.get("destination") if isinstance(spec, dict) else None
    where = (stated.get("name") or stated.get("server")) if isinstance(stated, dict) else None
    return ["in-cluster" if "kubernetes.default.svc" in where else where] if isinstance(where, str) else []
