"""What ties a path to a cluster, the strongest evidence first."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, TypeVar

from podfit.engine.discovery.contents import Contents
from podfit.engine.discovery.founding import Candidate
from podfit.model.grouping import grouped
from podfit.model.labels.keys import ARCH
from podfit.sources.cluster_folders import ClusterFolder, canonical, likeness, without_generic_end
from podfit.sources.files import disk

NAMED_AFTER_IT = "named after it"
_STATED_NAME = re.compile(
    r"""(?:cluster[-_]?name|karpenter\.sh/discovery|--cluster)["']?\s*[:= ]\s*["']?([\w.-]+)"""
    r"|kubernetes\.io/cluster/([\w.-]+)",
    re.IGNORECASE,
)
_CLUSTER_KEY = re.compile(r"""^\s*cluster: ["']?([\w.-]+)""", re.MULTILINE)
_DEPLOYS = re.compile(r"\b(?:kubectl|helm|helmfile|kustomize|skaffold)\b|-credentials\b|update-kubeconfig")
_SCRIPTS = ("*.sh", "Makefile", ".gitlab-ci.yml", ".github/workflows/*", "scripts/*.sh")
_EVERYWHERE = re.compile(r"(?:[\w.-]+\.)?(?:kubernetes\.io|k8s\.io|nvidia\.com)/|CriticalAddonsOnly|karpenter\.sh/cap")
_SAYS_NOTHING = frozenset(("app", "apps", "base", "config", "data", "deploy", "manifests", "overlays", "src"))


K = TypeVar("K")


class Tie(NamedTuple):
    cluster: Candidate
    reason: str
    strength: int = 1
    """Among ties of one kind, only the strongest count."""
    anchor: str = ""
    """The folder above the path that the evidence is about."""


class Kind(NamedTuple):
    find: Callable[[str], Iterator[Tie]]
    is_certain: bool
    is_inherited: bool = False
    """What holds for a deployed folder holds for its entry point."""
    only_narrows: bool = False
    """It chooses among the clusters that other evidence gave."""


class Evidence:
    def __init__(self, contents: Contents, clusters: Sequence[Candidate], paths: Collection[str]) -> None:
        self._contents, self._clusters, self._paths = contents, clusters, paths
        self._by_stated_name = _index(clusters, lambda each: each.stated_names)
        self._by_name = _index(clusters, lambda each: each.names)
        self._by_label = _index(clusters, lambda each: set().union(*each.pools))
        self._by_word = _index(clusters, _words_of)
        self._files = grouped(
            sorted({*contents.files, *contents.relevant_files}), lambda file: posixpath.dirname(file) or "."
        )
        self.kinds = (
            Kind(self._state, is_certain=True),
            Kind(self._provider, is_certain=True),
            Kind(self._folder_name, is_certain=True),
            Kind(self._stated_name, is_certain=True, is_inherited=True),
            Kind(self._script, is_certain=False),
            Kind(self._labels, is_certain=False, is_inherited=True),
            Kind(self.by_words, is_certain=False),
            Kind(self._unclaimed, is_certain=False, only_narrows=True),
        )
        """A folder that bears a cluster's whole name outranks what it holds, which may be the very mistake."""

    def _state(self, path: str) -> Iterator[Tie]:
        roots = self._contents.roots
        quoted = set(re.findall(r'"([^"]+)"', roots[path].provider_text)) if path in roots else set()
        for cluster in self._clusters if quoted else ():
            for root in (each.folder for each in cluster.members if each.folder in roots):
                if roots[root].state and roots[root].state <= quoted:
                    yield Tie(cluster, f"its provider reads the state of {root}")

    def _provider(self, path: str) -> Iterator[Tie]:
        text = self._contents.roots[path].provider_text if path in self._contents.roots else ""
        for name in self._by_stated_name if text else ():
            if re.search(rf'["_]{re.escape(name)}["_]' if "-" in name else rf'"{re.escape(name)}"', text):
                yield from (Tie(each, f"its provider names {name}") for each in self._by_stated_name[name])

    def _folder_name(self, path: str) -> Iterator[Tie]:
        for anchor, part in _steps(path):
            name = part if part in self._by_name else self._with_affix.get(anchor, "")
            # Where most clusters are called `ci-this` and `ci-that`, a folder `ci` is about them all.
            if len(self._by_word.get(name, ())) > max(2, len(self._clusters) / 2, len(self._by_name.get(name, ()))):
                continue
            for cluster in self._by_name.get(name, ()):
                closeness = max([1, *(likeness(ClusterFolder(anchor, label=one.name), one) for one in cluster.members)])
                yield Tie(cluster, NAMED_AFTER_IT, closeness, anchor)

    @cached_property
    def _with_affix(self) -> dict[str, str]:
        """Siblings that wrap several clusters' names in the same words, as `acme-east` and `acme-west` do."""
        found: dict[tuple[str, str, str], dict[str, str]] = {}
        for anchor, part in sorted({step for path in self._paths for step in _steps(path)}):
            words = part.split("-")
            for start, end in combinations(range(len(words) + 1), 2):
                if (name := "-".join(words[start:end])) in self._by_name:
                    affix = posixpath.dirname(anchor), "-".join(words[:start]), "-".join(words[end:])
                    found.setdefault(affix, {})[anchor] = name
        longest_last = sorted(
            (each for same in found.values() if len(same) > 1 for each in same.items()), key=lambda each: len(each[1])
        )
        return dict(longest_last)

    def _stated_name(self, path: str) -> Iterator[Tie]:
        stated: dict[str, str] = {}
        for file in self._files.get(path, [path]):
            text = self._contents.text(file)
            # Beside a workload, a bare `cluster` is an operator's own key.
            bare = _CLUSTER_KEY.findall(text) if posixpath.basename(file).startswith("cluster.") else ()
            names = (*map("".join, _STATED_NAME.findall(text)), *bare)
            stated |= {name: file for name in names if name in self._by_stated_name}
        for name, file in stated.items() if len(stated) == 1 else ():
            yield from (Tie(each, f"{file} names {name}") for each in self._by_stated_name[name])

    def _script(self, path: str) -> Iterator[Tie]:
        for depth, (anchor, _) in enumerate(_steps(path)):
            for script, name in self._scripts.get(anchor, ()):
                yield from (Tie(each, f"{script} names it and {name}", depth) for each in self._by_stated_name[name])

    @cached_property
    def _scripts(self) -> dict[str, list[tuple[str, str]]]:
        """For each path, the deploying scripts that mention it and just one cluster, with that cluster's name."""
        root = self._contents.workspace.root
        folders = sorted({".", *(anchor for path in self._paths for anchor, _ in _steps(path)[:2])})
        found: dict[str, list[tuple[str, str]]] = {}
        for folder, pattern in ((folder, pattern) for folder in folders for pattern in _SCRIPTS):
            inner, name = posixpath.split(posixpath.normpath(f"{folder}/{pattern}"))
            for script in (posixpath.join(inner, each) for each in disk.glob(root / inner, name)):
                text = self._contents.text(script)
                words = set(re.findall(r"[\w./-]+", text)) if _DEPLOYS.search(text) else set()
                if len(names := words & self._by_stated_name.keys()) == 1 and "-" in min(names):
                    for word in sorted(word for word in words if "/" in word):
                        found.setdefault(posixpath.normpath(f"{folder}/{word}"), []).append((script, min(names)))
        return found

    def _labels(self, path: str) -> Iterator[Tie]:
        """The cluster has a pool for at least half of the workloads there that ask for a custom label or taint."""
        asked = self._asked.get(path, [])
        fits = [(cluster, each) for each in asked for cluster in self._fitting(each)]
        for cluster, own in grouped(fits, lambda each: each[0]).items():
            if 2 * len(own) >= len(asked):
                key, value = min(own[0][1], key=lambda each: (each[0] == ARCH, len(self._by_label[each]), each))
                yield Tie(cluster, f"selects its label {key}={value}" if value else f"tolerates its taint {key}")

    def _fitting(self, labels: set[tuple[str, str]]) -> Iterator[Candidate]:
        rarest = min((self._by_label[each] for each in labels), key=len)
        return (cluster for cluster in rarest if any(labels <= pool for pool in cluster.pools))

    @cached_property
    def _asked(self) -> dict[str, list[set[tuple[str, str]]]]:
        """For each folder's workloads, what they select, or else tolerate, of all that some pool has."""
        asked: dict[str, list[set[tuple[str, str]]]] = {}
        for workload in self._contents.workloads if self._by_label else ():
            pod, unit = workload.pod, workload.meta.unit
            required = (each for each in pod.requirements if each.operator == "In" and len(each.values) == 1)
            selected = {(str(each.key), str(each.values[0])) for each in required} & self._by_label.keys()
            tolerated = {(str(each.key), "") for each in pod.tolerations} & self._by_label.keys()
            custom = ({each for each in pairs if not _EVERYWHERE.match(each[0])} for pairs in (selected, tolerated))
            if labels := next(filter(None, custom), None):
                folder = (
                    unit.name.partition(" (")[0] if unit.rendered else posixpath.dirname(workload.meta.ref.origin.file)
                )
                asked.setdefault(folder, []).append(labels | {each for each in selected if each[0] == ARCH})
        return asked

    def by_words(self, path: str) -> Iterator[Tie]:
        """The path has at least half of the words that set a cluster's name apart."""
        words = {word: anchor for anchor, part in reversed(_steps(path)) for word in part.split("-")}
        telling = set(filter(self._is_telling, words))
        for cluster in dict.fromkeys(each for word in sorted(telling) for each in self._by_word[word]):
            names = (set(filter(self._is_telling, name.split("-"))) for name in sorted(cluster.names))
            if shared := next(
                (name & telling for name in names if name and 2 * len(name & telling) >= len(name)), None
            ):
                own = telling & _words_of(cluster)
                rarest = min(sorted(own), key=lambda word: len(self._by_word[word]))
                yield Tie(
                    cluster, f"has `{rarest}` in its name", len(own), max(map(words.__getitem__, shared), key=len)
                )

    def _is_telling(self, word: str) -> bool:
        return 0 < len(self._by_word.get(word, ())) < len(self._clusters)

    def _unclaimed(self, path: str) -> Iterator[Tie]:
        """`jobs-private` beside `jobs`, or `private` inside it, shows that `jobs` is for another cluster."""
        own = {word for _, part in _steps(path) for word in part.split("-")}
        claims: dict[Candidate, int] = {}
        for depth, (anchor, _) in enumerate(_steps(path), start=1):
            words = {word for name in self._children.get(anchor, ()) for word in name.split("-")} - own
            rare = (word for word in words if 0 < 2 * len(self._by_word.get(word, ())) < len(self._clusters))
            claims |= {cluster: depth for word in rare for cluster in self._by_word[word]}
        yield from (Tie(each, "", -claims.get(each, 0)) for each in self._clusters)

    @cached_property
    def _children(self) -> dict[str, set[str]]:
        children: dict[str, set[str]] = {}
        for anchor, name in (step for path in self._contents.workload_folders for step in _steps(path)):
            children.setdefault(posixpath.dirname(anchor), set()).add(name)
        return children


def _index(clusters: Sequence[Candidate], keys: Callable[[Candidate], Collection[K]]) -> dict[K, list[Candidate]]:
    index: dict[K, list[Candidate]] = {}
    for cluster in clusters:
        for key in sorted(keys(cluster), key=str):
            index.setdefault(key, []).append(cluster)
    return index


def _steps(path: str) -> list[tuple[str, str]]:
    """Each folder from the top, with its name in the form that names are compared in."""
    parts = path.split("/")
    return [("/".join(parts[: index + 1]), name) for index, name in enumerate(ClusterFolder(path).parts)]


def _words_of(cluster: Candidate) -> set[str]:
    texts = {*cluster.names, *(part for each in cluster.members for part in each.parts)}
    words = {word for text in texts for word in canonical(text).split("-")}
    return {word for word in words - _SAYS_NOTHING if without_generic_end(word) and not word.isdigit()}
