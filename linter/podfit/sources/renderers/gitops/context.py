"""What Flux and Argo CD objects refer to: other objects, and repositories that may or may not be this one."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import takewhile

from podfit.model.doubts import Doubt
from podfit.model.reporting.findings import Finding
from podfit.model.verdict import Unknown
from podfit.sources import placeholders
from podfit.sources.documents import Document, Job
from podfit.sources.files import disk
from podfit.sources.renderers.layers import Layer
from podfit.sources.renderers.shapes import at, list_at, text_at
from podfit.sources.renderers.tree import Tree

_REFERRED_TO = frozenset(("ConfigMap", "Secret", "HelmRepository", "OCIRepository", "HelmChart", "GitRepository"))
_BOOTSTRAP = "GitRepository/flux-system"

Step = Job | Doubt | Finding
"""What a deployer leads to: a job, something unknown, or a reason why it would fail."""


class Context:
    def __init__(self, tree: Tree, is_fragment: Callable[[str], bool]) -> None:
        self.tree = tree
        self.is_fragment = is_fragment
        """Whether a file is a patch or part of a chart."""
        self.left_out: dict[str, str] = {}
        """Files in a deployed folder that the deployer passes over, each with the reason."""
        self.used: set[str] = set()
        """Files that hold a deployer's own settings."""
        self._artifact_roots: dict[str, str] = {}
        self._objects: dict[tuple[str, str], list[Document]] = {}
        self._paths: set[tuple[str, str]] = set()
        self._balance: Counter[str] = Counter({_repository(_BOOTSTRAP): 10**9})

    def remember(self, documents: Iterable[Document]) -> None:
        for document in documents:
            self.tree.documents.append(document)
            if document.kind in _REFERRED_TO:
                key = document.kind, text_at(document.data, "metadata", "name")
                self._objects.setdefault(key, []).append(document)
            elif document.kind == "ArtifactGenerator":
                for artifact in list_at(document.data, "spec", "artifacts"):
                    self._objects.setdefault(("ExternalArtifact", text_at(artifact, "name")), []).append(document)

    def referred(self, reference: object, user: Document) -> Document | None:
        """By a `kind`, a `name` and perhaps a `namespace`."""
        return self.find(text_at(reference, "kind"), text_at(reference, "name"), user, text_at(reference, "namespace"))

    def find(self, kind: str, name: str, user: Document, namespace: str = "") -> Document | None:
        """The one nearest to `user`. None if there is none, or if the nearest ones disagree."""
        namespace = namespace or text_at(user.data, "metadata", "namespace")

        def is_elsewhere(document: Document) -> bool:
            # An overlay may yet move a source as it is written. Values are not worth that guess.
            own = text_at(document.data, "metadata", "namespace")
            is_final = document.unit.rendered or kind in ("ConfigMap", "Secret")
            return bool(namespace and own) and own != namespace and is_final

        def nearness(document: Document) -> tuple[bool, bool, int, bool]:
            steps = zip(document.ref.origin.file.split("/"), user.ref.origin.file.split("/"), strict=False)
            shared = list(takewhile(lambda pair: pair[0] == pair[1], steps))
            same_namespace = at(document.data, "metadata", "namespace") in (namespace, None)
            return same_namespace, document.unit == user.unit, len(shared), document.unit.rendered

        candidates = [each for each in self._objects.get((kind, name), []) if not is_elsewhere(each)]
        best = max(map(nearness, candidates), default=None)
        nearest = [each for each in candidates if nearness(each) == best]
        keys = ("data", "stringData", "spec")
        agreed = all(each.data.get(key) == nearest[0].data.get(key) for each in nearest for key in keys)
        return nearest[0] if nearest and agreed else None

    def additions(self, folder: str, stated: Layer, fields: Iterable[str]) -> tuple[Layer, ...]:
        """Those of a deployer's fields that it writes into the folder's kustomization."""
        added = {key: stated.data[key] for key in fields if stated.data.get(key)}
        if stated.data.get("ignoreMissingComponents") is True and "components" in added:
            paths = ((each, self.tree.resolve(folder, str(each))) for each in list_at(added, "components"))
            added["components"] = [each for each, path in paths if isinstance(each, Unknown) or disk.isdir(path or "")]
        return (stated._replace(data=added),) if added else ()

    def note_path(self, repository: str, path: str) -> None:
        """A repository is taken to be this one if at least half of the paths that are given for it exist here.

        Git's remotes cannot say: forks, mirrors and copies of another revision have different ones, or none.
        """
        key = _repository(repository), os.path.normpath(path).strip("/")
        if key not in self._paths and key[1] not in ("", ".") and isinstance(placeholders.mark(path), str):
            self._paths.add(key)
            self._balance[key[0]] += 1 if self.tree.from_top(path) else -1

    def local(self, repository: str, path: str) -> str | None:
        """Where a path in a repository is, if that repository is this one."""
        self.note_path(repository, path)
        key = _repository(repository)
        return self.tree.from_top(path) if key in self._balance and self._balance[key] >= 0 else None

    def top_for(self, repository: str, file: str) -> str | None:
        """The top of the repository, if it is this one. `file` is one that it should hold, or a glob."""
        self.note_path(repository, os.path.dirname(re.split(r"[*?\[]", file)[0]) or file)
        return self.local(repository, ".")

    def artifact_root(self, source: str, user: Document, path: str) -> str:
        """An artifact is often pushed from a subfolder: the nearest one above `user` that holds its paths."""
        if source not in self._artifact_roots and os.path.normpath(path) != "." and not self.tree.from_top(path):
            above = self.tree.folders_above(os.path.normpath(self.tree.workspace.cwd / user.ref.origin.file))
            if root := next((each for each in above if disk.exists(os.path.join(each, path.lstrip("/")))), None):
                self._artifact_roots[source] = os.path.relpath(root, self.tree.from_top("."))
        return self._artifact_roots.get(source, "")


def _repository(address: str) -> str:
    """The same for the SSH and HTTPS spellings."""
    return re.sub(r"^(?:\w+://)?(?:[^@/]+@)?|(?:\.git)?/*$", "", address.lower()).replace(":", "/")
