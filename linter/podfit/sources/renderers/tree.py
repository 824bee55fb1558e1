"""The files that rendering may reach: those inside the repository, each read once."""

import os
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from copy import copy
from pathlib import Path
from threading import Event, Lock
from typing import Any, TypeVar

from podfit.model.doubts import Remedy
from podfit.model.reporting.bare_urls import is_url
from podfit.model.reporting.findings import Finding
from podfit.sources.documents import Document, Job
from podfit.sources.files import disk
from podfit.sources.files.walk import KUSTOMIZATIONS, bounds_of, is_within, real_path_within, top_of, walk
from podfit.sources.files.workspace import UnreadableError
from podfit.sources.limits import MAX_FILE_BYTES
from podfit.sources.plain_files import PlainFiles

T = TypeVar("T")


class RenderError(Exception):
    """Why something could not be rendered, for the user. It has a `finding` if the repository is at fault."""

    def __init__(self, problem: str, *, remedy: Remedy | None = None, finding: Finding | None = None) -> None:
        super().__init__(problem)
        self.remedy, self.finding = remedy, finding


class BuildError(RenderError):
    """The renderer ran to its end, and refused what it was given. `said` is all that it wrote about that."""

    said = ""


class Tree:
    def __init__(self, plain: PlainFiles, paths: Sequence[Path]) -> None:
        self.plain, self.workspace, self.cluster = plain, plain.workspace, plain.cluster
        self.root = str(self.workspace.root)
        self._bounds = bounds_of(self.workspace, paths)
        # A repository may also be checked as a folder of a larger one.
        tops = (*(top_of(self.workspace, path) for path in paths), self.workspace.exclude_root, *paths)
        self._tops = [str(top) for top in dict.fromkeys(tops) if top and disk.isdir(top)]
        self.documents: list[Document] = []
        """The cluster's objects that are known so far: as written, from Terraform, and rendered in earlier waves."""
        self.jobs: dict[str, Job] = {}
        """All that the queue has taken, by key, with those of the wave that is running."""
        self.unfilled: list[tuple[RenderError, object]] = []
        """Each time that helm could not be run on the ApplicationSet that is being expanded, with what it was given."""
        self.stop = Event()
        """Set when the run is interrupted, so that programs are ended."""
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """What `compute` returns, worked out once however many threads ask."""
        with self._locks.setdefault(key, Lock()):
            if key not in self._results:
                self._results[key] = compute()
        result: T = self._results[key]
        return result

    def confined_to(self, folder: str) -> "Tree":
        """For what was downloaded to `folder`, which may refer to nothing else."""
        inner = copy(self)
        inner.root, inner._bounds, inner._tops = folder, [disk.realpath(folder)], [folder]
        return inner

    def name(self, path: str) -> str:
        return self.workspace.name(path)

    def resolve(self, folder: str, reference: str = ".") -> str | None:
        """Where a reference leads once links are followed, or None if that is outside the repository."""
        if is_url(reference):
            # Each path that is looked up is kept in the cache, and a URL may hold a credential.
            return None
        path = os.path.join(folder, reference)
        return self.workspace.memo.once(("resolve", path, self.root, *self._bounds), lambda: self._resolve(path))

    def _resolve(self, path: str) -> str | None:
        real = real_path_within(path, self._bounds)
        if real and is_within(real, self._bounds[0]):
            return os.path.normpath(os.path.join(self.root, os.path.relpath(real, self._bounds[0])))
        return real

    def from_top(self, reference: str) -> str | None:
        """An existing path, given from the top of the repository."""
        for top in self._tops:
            path = self.resolve(top, reference.lstrip("/"))
            if path and disk.exists(path):
                return path
        return None

    def files_under(self, folder: str) -> list[str]:
        """Without those that are ignored or excluded."""
        if not disk.isdir(folder):
            return []
        return self.once(("files", folder), lambda: walk(self.workspace, [Path(folder)], asked=False).files)

    def folders_above(self, path: str) -> Iterator[str]:
        """Up to the top of the repository, the nearest first."""
        while (folder := os.path.dirname(path)) != path and self.resolve(folder):
            yield (path := folder)

    def matching(self, folder: str, pattern: str) -> list[str]:
        """The sorted paths in the repository that a glob matches, ignored ones too."""
        if "\0" in pattern or self.resolve(folder, re.split(r"[*?\[]", pattern)[0] or ".") is None:
            return []
        return [path for each in disk.glob(folder, pattern) if (path := self.resolve(folder, each))]

    def kustomization_in(self, folder: str) -> str | None:
        return next(filter(disk.isfile, (os.path.join(folder, name) for name in KUSTOMIZATIONS)), None)

    def is_chart(self, folder: str) -> bool:
        return disk.isfile(os.path.join(folder, "Chart.yaml"))

    def text(self, path: str) -> str:
        """Raises `RenderError`."""
        if self.resolve(path) is None:
            raise RenderError(f"{self.name(path)} is outside the repository")
        read = self.plain.read(path, keep=True)
        if read.problem:
            raise RenderError(f"{self.name(path)} cannot be read: {read.problem}")
        if not read.dump:
            return read.text
        try:
            return self.workspace.text(path)
        except UnreadableError as error:
            raise RenderError(f"{self.name(path)} cannot be read: {error}") from None

    def content(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        """The bytes of a file that need not be text. Raises `RenderError`."""
        if self.resolve(path) is None:
            raise RenderError(f"{self.name(path)} is outside the repository")
        try:
            return self.workspace.content(path, limit)
        except UnreadableError as error:
            raise RenderError(f"{self.name(path)} cannot be read: {error}") from None
